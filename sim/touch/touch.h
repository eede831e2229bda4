/* Colliders, grabs and blows on one tree, as loads for its next step, and the forces that they feel in
 * return. docs/interaction.md describes them. */
#pragma once

#include "proto/base/memory.h"
#include "sim/debris/solid.h"
#include "sim/plant.h"

/* `source` is the caller's name for whatever is to be told the force. */
typedef struct touch_collider {
    solid solid; /* at the start of the step */
    uint64_t source;
} touch_collider;

typedef struct touch_grab {
    uint64_t source;
    uint32_t joint;
    float along;
    vec3 goal_m;
    float most_n;
} touch_grab;

typedef struct touch_blow {
    uint32_t joint; /* past the last for the nearest */
    vec3 point_m, impulse_n_s;
} touch_blow;

typedef struct touch_contact {
    uint64_t source; /* 0 for a blow */
    uint32_t joint;
    bool may_pull;
    vec3 point_m, normal;
    float urgency_m_s;
    point_load load;  /* in the world's frame and units */
    vec3 impulse_n_s; /* on the tree, once the step is made */
} touch_contact;

typedef LIST(touch_contact) contact_list;

/* Zero it, and set `model`, `place` and `strength`. */
typedef struct touch {
    const tree_model *model;
    const placement *place;
    float strength; /* over that of sound wood */

    /* For the next step, which empties them. */
    LIST(touch_collider) colliders;
    LIST(touch_grab) grabs;
    LIST(touch_blow) blows;

    /* From the last step. */
    contact_list contacts, last_contacts;
    int32_t broken_joint; /* or -1 */
    float overloaded_s;
    transform broken_pose;
    vec3 broken_m_s;

    LIST(point_load) loads;
    LIST(leaf_push) leaf_pushes;
    vec3 *bends;
    transform *joints, *last_joints;
    uint64_t posed_tick;
    uint32_t posed_joints;
} touch;

void touch_close(touch *t);

/* Before a step from `pose` of the joints up to `cut`: sets `loads` and `leaf_pushes`. `severed` may be NULL.
 */
void touch_prepare(touch *t, const pose_source *pose, int cut, const uint64_t *severed, const weather *w);

/* After it, in the new pose: sets each contact's impulse, and any joint that has broken. */
void touch_finish(touch *t, const pose_source *pose, const weather *w);

/* How far each level of a model reaches from its axis, by height: enough to tell what a collider may touch.
 */
typedef struct touch_envelope touch_envelope;
touch_envelope *touch_envelope_new(const tree_model *model);

/* The highest level that may come within a ball if wood sways by `sway_share` of its height, or -1. */
int touch_envelope_cut(const touch_envelope *e, const placement *place, sphere ball, float sway_share);
