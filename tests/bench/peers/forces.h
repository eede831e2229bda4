/* A model as a peer's bodies, and the torques of sough's springs and drag on them. */
#pragma once

#include "proto/pose/pose.h"
#include "sim/model/model.h"
#include "sim/wind/wind.h"
#include "tests/bench/peers/peer.h"

/* In the world, and about the joint's base. */
typedef struct link_motion {
    vec3 velocity_m_s, spin_rad_s;
    vec3 push_n, twist_nm; /* of the wind on its whole subtree */
} link_motion;

/* Each array has an item for every joint. */
typedef struct forces {
    const tree_model *model;
    float gravity_m_s2;
    peer_body *bodies;
    peer_joint *joints;
    transform *poses;
    link_motion *motions;
} forces;

/* At rest. Borrows `model`. */
forces forces_open(const tree_model *model);
void forces_close(forces *f);

/* Sets every joint's torque. */
void forces_apply(forces *f, const wind *blowing, double time_s);

/* Follows the joints' new rotations and rates. Returns false if one has been thrown past its spring's limit.
 */
bool forces_follow(forces *f);
