/* Broken wood: rigid bodies that fall, strike things and come to rest. docs/debris.md has the method. One
 * thread at a time may call a field. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/base/memory.h"
#include "proto/base/parallel.h"
#include "sim/debris/static_mesh.h"
#include "sim/geometry/solid.h"
#include "sim/model/model.h"

/* No body moves for longer. */
#define DEBRIS_LONGEST_FALL_S 30.0f

typedef struct debris_field debris_field;

/* The height of the ground. Any thread may be the caller. */
typedef float ground_height(void *context, float x_m, float z_m);

typedef struct standing_trunk {
    uint64_t tree;
    capsule wood;  /* a tree may give several */
    bool is_stump; /* nothing more of its tree stands, so it does not give way */
} standing_trunk;

typedef struct debris_collider {
    solid solid;
    float most_n;     /* that it gives any one body; may be infinite */
    bool is_harmless; /* it feels wood, and moves none */
    bool is_remote;   /* for the caller: it is another daemon's */
} debris_collider;

/* Writes at most `capacity` trunks that may reach into the box, and returns how many it wrote. It takes its
 * work from `work_left`, and may stop once that is spent. */
typedef size_t trunk_finder(void *context, aabb within, standing_trunk *out, size_t capacity,
                            float *work_left);

typedef struct debris_def {
    void *context;
    ground_height *ground_m;
    /* These and `stumps` are called only on the thread that steps, and may be NULL. */
    trunk_finder *trunks;
    vec3 (*wind_m_s)(void *context, vec3 point_m);
    const static_meshes *meshes; /* borrowed */
    float gravity_m_s2, air_kg_m3;
    float restitution, friction; /* against all but colliders, which bring their own friction */
    trunk_finder *stumps;
} debris_def;

/* A joint and all that grows from it, less what was severed before. */
typedef struct debris_piece {
    uint64_t id;             /* the caller's name for the body */
    const tree_model *model; /* borrowed for the field's life */
    placement tree;
    uint32_t joint; /* 0 is the whole tree */
    const uint64_t
        *severed;     /* a joint set, which is copied; joints outside the piece, and its own, are ignored */
    float shed_share; /* of its leaves, as for pose_leaf_is_shed() */
    wood_spans spans; /* the parts that it has of cut segments, which are copied */
} debris_piece;

/* How a piece starts to move. A zeroed one drops it from where it grew. */
typedef struct debris_launch {
    transform joint; /* its joint's base and rotation, from pose_joints(); a zeroed rotation means at rest */
    vec3 velocity_m_s, spin_rad_s; /* of its centre of mass, in the world */
    vec3 fell_toward; /* unless its x and z are 0, it hinges that way instead, and then lets go */
} debris_launch;

/* A point p of the model at rest is drawn at transform_point(pose, p * scale). */
typedef struct debris_body {
    uint64_t id, tree;
    const tree_model *model;
    uint32_t joint;
    float scale, shed_share;
    transform pose;
    sphere bounds; /* in the world, of wood and leaves */
    bool resting;
    bool touches_collider; /* when it last moved */
} debris_body;

typedef enum struck_kind {
    STRUCK_GROUND,
    STRUCK_TRUNK,
    STRUCK_COLLIDER,
    STRUCK_MESH,
    STRUCK_DEBRIS,
} struck_kind;

/* One body's blows on one thing during a step, at a closing speed of 1 m/s or more. */
typedef struct debris_impact {
    uint64_t body_id;
    struck_kind struck;
    uint64_t struck_id; /* of the tree, collider, mesh or body */
    vec3 point_m;
    vec3 impulse_n_s; /* on the body */
    float speed_m_s;
} debris_impact;

/* What wood gave one collider during a step. */
typedef struct debris_push {
    uint64_t collider_id;
    vec3 impulse_n_s, moment_n_m_s; /* the second about its centre */
} debris_push;

/* A collider pressed a body at rest hard enough to shift it, directly or through moving bodies. */
typedef struct debris_shove {
    uint64_t body_id, collider_id;
} debris_shove;

/* A body at rest should lose this joint and all that grows from it, which is inside stronger wood. */
typedef struct debris_crush {
    uint64_t body_id;
    uint32_t joint;
} debris_crush;

typedef LIST(debris_crush) debris_crushes;

/* What keeps a body at rest where it is. */
typedef enum debris_support {
    SUPPORT_NONE,
    SUPPORT_COLLIDER, /* among other things */
    SUPPORT_FIXED,    /* the ground, meshes, trunks or other bodies at rest */
} debris_support;

/* In the order in which the bodies were launched. Good until the next step. */
typedef struct debris_news {
    const debris_impact *impacts;
    const uint64_t *rested; /* ids, each reported once */
    const debris_push *pushes;
    const debris_shove *shoves;
    const uint64_t
        *left_out; /* ids of colliders that ran out of work before they had met all bodies at rest */
    size_t impact_count, rested_count, push_count, shove_count, left_out_count;
    float work; /* that the step took */
} debris_news;

/* Earth's gravity and air, and green wood on a forest floor. The caller sets the callbacks. */
debris_def debris_default_def(void);

debris_field *debris_new(const debris_def *def);
void debris_free(debris_field *field);

/* Each returns false if the id is in use or the model has no such joint. The caller limits how many move. */
bool debris_launch_piece(debris_field *field, const debris_piece *piece, const debris_launch *launch);
bool debris_add_resting(debris_field *field, const debris_piece *piece, transform pose);

/* Puts a body, moving or not, to rest at `pose`, with no news. Each returns false if the id is unknown. */
bool debris_put_to_rest(debris_field *field, uint64_t id, transform pose);
bool debris_remove(debris_field *field, uint64_t id);

/* Lets a body at rest move again, from where it lies. Does nothing to any other. */
void debris_wake(debris_field *field, uint64_t id);

/* How a body could be launched to go on as it is. */
debris_launch debris_motion(const debris_field *field, uint64_t id);

/* Of a body at rest. Moving bodies hold nothing up. Adds to `work`. */
debris_support debris_find_support(debris_field *field, uint64_t id, const debris_collider *colliders,
                                   size_t collider_count, float *work);

/* Adds the limbs that must break for a body at rest to be clear of stumps and of others at rest, but for
 * those in `ignored`. It heeds what `out` holds already, and tries a body once for each time that it rests.
 * Returns its work. */
float debris_find_crushes(debris_field *field, uint64_t id, const id_map *ignored, debris_crushes *out);

/* A pose on the ground near where the piece would land, found in microseconds. It heeds `fell_toward` or
 * else the wind, and no obstacle. The piece, whose joint must exist, is not added. */
transform debris_guess_rest(debris_field *field, const debris_piece *piece, vec3 fell_toward, vec3 wind_m_s);

/* `colliders` are as at the start of the step, and move through it at their velocities. The result is the
 * same on any number of threads. */
debris_news debris_step(debris_field *field, float dt_s, const debris_collider *colliders,
                        size_t collider_count, const parallel *workers);

/* A body is borrowed until it is removed. NULL if there is none. */
const debris_body *debris_find(const debris_field *field, uint64_t id);

/* Has queries find a moving body at another pose, until the next call or step. */
void debris_show_at(debris_field *field, uint64_t id, transform pose);

size_t debris_count(const debris_field *field);
size_t debris_moving_count(const debris_field *field);

/* Visits each body, moving or resting, whose bounds reach into the box. `visit` adds and removes none. */
typedef void debris_visitor(void *context, const debris_body *found);
void debris_visit(const debris_field *field, aabb within, debris_visitor *visit, void *context);

/* The set of joints that a body is made of, borrowed until it is removed. */
const uint64_t *debris_joints(const debris_body *of);

/* Likewise its parts of cut segments. */
wood_spans debris_spans(const debris_body *of);
