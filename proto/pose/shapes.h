/* A model's principal shapes: the few ways in which its joints mostly bend together. A pose is its lean plus
 * a weighted sum of them.
 *
 * Joints are divided into groups, of about a limb each. A local shape bends one group, so it is small to send
 * and quick to add. A whole shape is a sum of the first set's local shapes, and so bends the whole tree. A
 * weight of 1 moves the tree's tips by about a metre RMS. */
#pragma once

#include "proto/pose/skeleton.h"

enum {
    SHAPE_SETS = 4,
    MOST_WHOLE_SHAPES = 32,
    MOST_LOCAL_SHAPES = 16384, /* in one set */
};

/* How many of a model's shapes a pose uses. Each tier has all of the one before. */
typedef enum shape_tier {
    TIER_NONE,
    TIER_TRUNK,     /* the first set's leading shapes, which bend only the trunk */
    TIER_FIRST_SET, /* all of that set, and the whole shapes; each later tier adds a set */
    SHAPE_TIERS = TIER_FIRST_SET + SHAPE_SETS,
} shape_tier;

/* Shapes as small whole numbers, each with a scale. */
typedef struct shape_set {
    uint32_t count;
    uint16_t *groups; /* of each local shape */
    float *scales;
    int8_t *values; /* each shape's in turn: three for each joint of its group, or one for each local shape */
} shape_set;

/* A zeroed one has no shapes. It owns its arrays. */
typedef struct shape_basis {
    uint32_t set_count, trunk_shape_count, group_count;
    uint32_t *joints;      /* in order of group, and the trunk's first */
    uint32_t *group_first; /* a place in `joints` for each group, and one for the end */
    shape_set whole, sets[SHAPE_SETS];
} shape_basis;

void shape_set_free(shape_set *set);
void shape_basis_free(shape_basis *b);

/* Sets `joints` and `group_first` from each joint's group, which is under `group_count`. Returns false if out
 * of memory. */
bool shape_basis_list_groups(shape_basis *b, const uint16_t *joint_groups, uint32_t joint_count);

static inline uint32_t shape_group_values(const shape_basis *b, uint32_t group)
{
    return 3 * (b->group_first[group + 1] - b->group_first[group]);
}

/* `b` may be NULL. */
static inline shape_tier shape_top_tier(const shape_basis *b)
{
    return b && b->set_count ? (shape_tier)(TIER_TRUNK + b->set_count) : TIER_NONE;
}

uint32_t shape_local_count(const shape_basis *b, shape_tier tier);

/* How many joints the shapes of a tier bend. */
static inline uint32_t shape_joint_count(const skeleton *s, shape_tier tier)
{
    return tier == TIER_NONE ? 0 : tier == TIER_TRUNK ? s->level_end[0] : s->joint_count;
}

/* Adds what the whole shapes stand for to the first set's weights. */
void shapes_add_whole(const shape_basis *b, const float *whole_weights, float *local_weights);

/* Sets the bends of shape_joint_count() joints. `scratch` has room for as many. */
void shapes_expand(const shape_basis *b, const skeleton *s, shape_tier tier, const float *local_weights,
                   vec3 *scratch, vec3 *bends);
