/* One body from its launch until it rests. Positions are from `around.origin_m`. */
#pragma once

#include "sim/debris/contact.h"

enum {
    FALL_MAX_IMPACTS = 4, /* things reported as struck in one step */
    FALL_MAX_TANGLES = 16,
};

/* A felled tree turns about a line on its stump, as the uncut wood there makes it. */
typedef struct stump_hinge {
    bool holds;
    vec3 pivot_m, axis;
    float angle_rad, rate_rad_s;
    rigid_state start;
} stump_hinge;

/* Something that a body overlapped at its launch, such as the trunk it grew from, and is not yet clear of. */
typedef struct tangle {
    struck_kind kind;
    uint64_t id;
} tangle;

typedef struct fall {
    rigid_mass mass;
    rigid_state state;
    stump_hinge hinge;
    uint32_t capsule_count;
    capsule capsules[PIECE_MAX_CAPSULES]; /* in the body's frame */
    vec3 axis;
    float reach_m, rolling_m;

    surroundings around; /* the caller fills these two before each step */
    rigid_air air;

    int tangle_count;
    tangle tangles[FALL_MAX_TANGLES];
    float age_s, held_s, still_s; /* since the launch; held up by something; without moving */
    rigid_state still_at;
    bool leans_on_trunk, rests;
    int impact_count;
    debris_impact impacts[FALL_MAX_IMPACTS]; /* of the last step, in the world, with no `body_id` */
} fall;

/* Borrows `def`. The caller frees the lists in `around`. */
void fall_start(fall *f, const debris_def *def, piece_shape *shape, const debris_piece *piece,
                const debris_launch *launch);

/* A box in the world that holds the body through a step in which nothing faster than this strikes it. */
aabb fall_range(const fall *f, float dt_s, float striker_m_s);

/* A body that has used its share of the work takes the rest of the step in one part, and one that has too
 * much around it even for that is laid down. */
void fall_step(fall *f, float dt_s);

/* The pose of a debris_body. */
transform fall_pose(const fall *f);

/* Lays a body that has not yet been stepped, or that has run out of time, on the ground. */
void fall_lay_down(fall *f, vec3 wind_m_s);

/* Its capsules where it now is. */
void fall_place_capsules(const fall *f, capsule *out);
