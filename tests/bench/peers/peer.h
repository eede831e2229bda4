/* Another engine's solver, given a tree as rigid bodies on ball joints. Bullet's side is C++, so this header
 * uses nothing of sough's. */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* At rest every body has the world's axes. Y is up. */
typedef struct peer_body {
    int parent;         /* an earlier body, or -1 */
    double offset_m[3]; /* of its joint from its parent's */
    double centre_m[3]; /* of its mass from its joint */
    double mass_kg;
    double inertia_kg_m2[6]; /* about that centre: xx, yy, zz, xy, xz, yz */
    double stiffness_nm, damping_nms;
} peer_body;

/* Vectors are in the body's own frame. */
typedef struct peer_joint {
    float rotation[4]; /* from the parent's frame: x y z w */
    float rate_rad_s[3];
    float torque_nm[3]; /* of the spring and the wind; the damper and gravity are the engine's */
} peer_joint;

typedef struct peer_def {
    const peer_body *bodies;
    int count;
    double gravity_m_s2, dt_s;
    double
        sway_damping_per_s; /* the drag on each kilogram that would damp the first sway as the dampers do */
} peer_def;

typedef struct peer {
    const char *name;
    const int *steps_a_tick;            /* worth trying, cheapest first, and ending with 0 */
    void *(*open)(const peer_def *def); /* NULL once it has printed why not */
    /* Applies the joints' torques for one step, and updates the rest. Returns 0 if the engine gave up. */
    int (*step)(void *engine, peer_joint *joints);
    void (*close)(void *engine);
} peer;

extern const peer mujoco_peer, bullet_peer;

#ifdef __cplusplus
}
#endif
