/* Where a body's capsules touch or are about to touch other things, and the impulses that keep them out.
 * Positions are from an origin near the body, so that a float resolves them anywhere in the world. */
#pragma once

#include "proto/base/memory.h"
#include "sim/debris/debris.h"
#include "sim/debris/rigid.h"

/* Things closer than this are touching. */
#define CONTACT_SKIN_M 0.004f

/* Slower meetings do not bounce, and are not news. */
#define CONTACT_IMPACT_M_S 1.0f

#define CONTACT_MOST_OVERRUN_WORK 2000.0f

enum {
    CONTACT_MAX = 64
};

/* A standing trunk, or part of a body at rest. */
typedef struct obstacle {
    struck_kind kind;
    uint64_t id;
    capsule wood;
} obstacle;

/* All that one body could meet during one step. */
typedef struct surroundings {
    const debris_def *def;
    vec3 origin_m;
    uint32_t stem_count; /* of the body's first capsules */
    bool slips_free;     /* only those meet standing trunks, and without friction */
    LIST(obstacle) obstacles;
    LIST(solid) colliders; /* at the start of the step */
    float work_left;       /* of the body's share of the step */
} surroundings;

static inline bool surroundings_are_too_many(const surroundings *around)
{
    return around->work_left <= -CONTACT_MOST_OVERRUN_WORK;
}

typedef struct contact {
    struck_kind struck;
    uint64_t struck_id;
    vec3 point_m, normal; /* toward the body */
    vec3 surface_m_s;     /* the velocity of the thing struck */
    float gap_m, closing_m_s, friction;
    vec3 impulse_n_s;
} contact;

typedef struct contact_list {
    int count;
    contact items[CONTACT_MAX];
} contact_list;

/* How the ground lies under a point of the world. */
vec3 ground_normal(ground_height *ground_m, void *context, float x_m, float z_m);

/* The gap between two capsules, and the point and normal on `other`. */
surface_point capsule_gap(const capsule *own, const capsule *other);

/* The nearest contacts that could close within `ahead_s`, when `elapsed_s` of the step has gone. It gives up
 * once it is CONTACT_MOST_OVERRUN_WORK over the body's share. */
void contacts_find(surroundings *around, const rigid_state *s, const capsule *placed, uint32_t count,
                   float elapsed_s, float ahead_s, contact_list *out);

typedef struct contact_rules {
    /* Above 0, impulses are such that no gap has closed after this long. At 0 they are those of an impact,
     * on the contacts that touch. */
    float dt_s;
    float restitution;
    vec3 roll_axis;
    float rolling_m; /* the most torque against rolling, for each newton that presses the body down */
} contact_rules;

/* Changes the velocity and spin, and sets each contact's impulse. */
void contacts_resolve(contact_list *contacts, const rigid_mass *m, rigid_state *s,
                      const contact_rules *rules);
