/* One body from its launch until it rests. Positions are from `around.origin_m`. */
#pragma once

#include "sim/debris/contact.h"

enum {
    FALL_MAX_IMPACTS = 4, /* things reported as struck in one step */
    FALL_MAX_TANGLES = 32,
    FALL_MAX_SHOVES = 4, /* bodies at rest that it shoves in one step */
};

/* A body is shoved by a level force of this share of its weight, which is about what rolls a log or swings it
 * round by one end. */
#define FALL_SHOVING_SHARE 0.2f

/* A collider that is slower than this only stands in the way. */
#define FALL_SHOVING_M_S 0.005f

/* A body whose mass is under this share of another's neither tears its hinge nor keeps it from resting. */
#define FALL_SLIGHT_SHARE 0.05f

/* A felled tree turns about a line on its stump, as the uncut wood there makes it. */
typedef struct stump_hinge {
    bool holds;
    vec3 pivot_m, axis;
    float angle_rad, rate_rad_s;
    rigid_state start;
} stump_hinge;

/* Something that a body overlapped at its launch, such as the trunk it grew from, and is not yet clear of. */
typedef struct tangle {
    uint64_t id;
    struck_kind kind;
    bool of_stems; /* or else the two stems still meet */
} tangle;

/* The force at a lasting contact in the last step. Starting from it, the solver carries a pile's weight to
 * the ground over several steps, which it could not in one. */
typedef struct lasting_force {
    struck_kind struck;
    uint32_t feature;
    uint64_t struck_id;
    vec3 force_n;
} lasting_force;

struct fall {
    rigid_mass mass;
    rigid_state state;
    stump_hinge hinge;
    uint32_t capsule_count;
    capsule *capsules; /* in the body's frame */
    vec3 axis;
    float reach_m, rolling_m;

    surroundings around; /* the caller fills these two before each step */
    rigid_air air;

    LIST(lasting_force) forces;
    float rolling_nm;

    int tangle_count;
    tangle tangles[FALL_MAX_TANGLES];
    LIST(uint64_t) neighbours;    /* the bodies around it in the last step whose limbs it could meet */
    float age_s, held_s, still_s; /* since the launch; held up by something; without moving */
    rigid_state still_at;
    bool leans_on_trunk, is_on_wood; /* in the last step */
    bool was_felled, is_hung_up;
    bool crushes_limbs; /* only its stem meets fallen wood, and only stems */
    bool has_lain;      /* it began from rest */
    bool rests, must_rest;
    int impact_count;
    debris_impact impacts[FALL_MAX_IMPACTS]; /* of the last step, in the world, with no `body_id` */
    int shove_count;
    uint64_t shoved[FALL_MAX_SHOVES]; /* bodies at rest that it pressed hard enough in the last step */
    size_t place;                     /* among the moving bodies */
};

/* Borrows `def`. */
void fall_start(fall *f, const debris_def *def, piece_shape *shape, const debris_piece *piece,
                const debris_launch *launch);
void fall_end(fall *f);

static inline float fall_weight_n(const fall *f)
{
    return f->mass.mass_kg.total * f->air.gravity_m_s2;
}

/* Of the part of it that moves fastest, or more. */
float fall_speed_m_s(const fall *f);

/* Whether a force on a body of that weight could shift it or lift its end. */
static inline bool force_shoves(vec3 force_n, float weight_n)
{
    return vec3_length((vec3){force_n.x, maxf(force_n.y, 0), force_n.z}) > FALL_SHOVING_SHARE * weight_n;
}

/* A box in the world that holds the body through a step in which nothing faster than this strikes it. */
aabb fall_range(const fall *f, float dt_s, float striker_m_s);

/* Once its surroundings have been gathered, and before it is stepped. */
void fall_begin_step(fall *f);

/* For a body that meets no other that moves. One that has used its share of the work takes the rest of the
 * step in one part, and one that has too much around it even for that is laid down. */
void fall_step(fall *f, float dt_s);

/* The stages of a step against things that hold a body up, for bodies that are stepped together. */
void fall_find_contacts(fall *f, float elapsed_s, float ahead_s, contact_list *out);
void fall_add_loads(fall *f, float dt_s);
contact_body fall_begin_contacts(fall *f, contact_list *contacts, float dt_s);
void fall_end_contacts(fall *f, const contact_body *solved, float dt_s);
void fall_move(fall *f, float dt_s);
void fall_limit_speed(rigid_state *s);

/* Whether a contact, whose point is given from the body's own origin, is too near the stump to tear its
 * hinge. */
bool fall_is_at_hinge(const fall *f, vec3 point_m, struck_kind struck);

/* After it has been stepped. Sets `rests`. */
void fall_end_step(fall *f, float dt_s);

/* The collider that shoved it in the last step, or NULL. */
const near_collider *fall_shover(const fall *f, float dt_s);

/* The pose of a debris_body. */
transform fall_pose(const fall *f);

/* Lays a body that has not yet been stepped, or that has run out of time, on the ground. */
void fall_lay_down(fall *f, vec3 wind_m_s);

/* Its capsules where it now is. */
void fall_place_capsules(const fall *f, capsule *out);
