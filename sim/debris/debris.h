/* Broken wood: rigid bodies that fall, strike things and come to rest. docs/debris.md has the method. One
 * thread at a time may call a field. */
#pragma once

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
    capsule wood; /* a tree may give several */
} standing_trunk;

typedef struct debris_def {
    void *context;
    ground_height *ground_m;
    /* Writes at most `capacity` trunks that may reach into the box, and returns how many it wrote. It takes
     * its work from `work_left`, and may stop once that is spent. This and the next are called only on the
     * thread that steps, and may be NULL. */
    size_t (*trunks)(void *context, aabb within, standing_trunk *out, size_t capacity, float *work_left);
    vec3 (*wind_m_s)(void *context, vec3 point_m);
    const static_meshes *meshes; /* borrowed */
    float gravity_m_s2, air_kg_m3;
    float restitution, friction; /* against all but colliders, which bring their own friction */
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

/* In the order in which the bodies were launched. Good until the next step. */
typedef struct debris_news {
    const debris_impact *impacts;
    const uint64_t *rested; /* ids, each reported once */
    size_t impact_count, rested_count;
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

/* A pose on the ground near where the piece would land, found in microseconds. It heeds `fell_toward` or
 * else the wind, and no obstacle. The piece, whose joint must exist, is not added. */
transform debris_guess_rest(debris_field *field, const debris_piece *piece, vec3 fell_toward, vec3 wind_m_s);

/* `colliders` are as at the start of the step, and move through it at their velocities. The result is the
 * same on any number of threads. */
debris_news debris_step(debris_field *field, float dt_s, const solid *colliders, size_t collider_count,
                        const parallel *workers);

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
