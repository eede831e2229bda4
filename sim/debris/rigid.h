/* A rigid body under gravity and drag. Its own frame is its model's, moved to its centre of mass. */
#pragma once

#include "sim/debris/integrate.h"
#include "sim/debris/piece.h"

typedef struct rigid_mass {
    moments mass_kg;    /* about its centre */
    vec3 compliance[3]; /* the rows of the inverse of the inertia tensor */
    moments drag_kg_m;  /* about `drag_centre_m` */
    vec3 drag_centre_m;
    skeleton_air air;
    vec3 centre_m; /* in the scaled model's frame */
} rigid_mass;

typedef struct rigid_state {
    vec3 position_m, velocity_m_s;
    quat rotation;
    vec3 spin_rad_s; /* in the world */
} rigid_state;

typedef struct rigid_air {
    float gravity_m_s2;
    vec3 wind_m_s;
} rigid_air;

/* `air_kg_m3` scales the drag. */
rigid_mass rigid_weigh(piece_shape *shape, float scale, float shed_share, float air_kg_m3);

/* The change of spin that an angular impulse gives. Both are in the world. */
vec3 rigid_spin_from(const rigid_mass *m, quat rotation, vec3 impulse_nm_s);

/* Weight and drag, in the world and about the centre of mass. */
void rigid_loads(const rigid_mass *m, const rigid_state *s, const rigid_air *air, vec3 *force_n,
                 vec3 *torque_nm);

/* Free flight. The fixed methods take one step, and are there to be measured against. */
void rigid_fly(integrate_method method, const rigid_mass *m, rigid_state *s, const rigid_air *air,
               float dt_s);

static inline vec3 rigid_velocity_at(const rigid_state *s, vec3 point_m)
{
    return vec3_add(s->velocity_m_s, vec3_cross(s->spin_rad_s, vec3_sub(point_m, s->position_m)));
}
