/* The scratch memory through which a joint meets what is outside its own lane: other bundles, and loads. */
#pragma once

#include "sim/kernel/kernel.h"

/* A slot's quads. Its change of motion overwrites its motion. */
enum {
    ROTATION,
    SPIN,
    VELOCITY,
    CHILDREN, /* angular xx yy zz xy; linear xx yy zz xy; coupling's rows with angular xz, yz and linear xz */
    TWIST = CHILDREN + 5, /* with linear yz */
    PUSH,
    SLOT_QUADS
};

/* Before the solve, and after it. */
void slots_add_loads(const wood_step *step, quad *slots);
void slots_apply_loads(const wood_step *step, const quad *slots);

/* A bare trunk's bodies carry their limbs' drag in their own zone's wind. This adds the difference. */
void slots_correct_limb_drag(const wood_step *step, quad *slots);
