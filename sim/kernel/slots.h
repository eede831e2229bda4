/* The scratch memory through which a joint meets what is outside its own lane: other bundles, and loads. */
#pragma once

#include "sim/kernel/kernel.h"

/* A slot's quads. Its change of motion overwrites its motion. */
enum {
    ROTATION,
    SPIN,
    VELOCITY,
    /* On a cache line: angular xx yy zz xy; linear xx yy zz xy; coupling's rows with angular xz, yz and
     * linear xz. */
    CHILDREN = 4,
    TWIST = CHILDREN + 5, /* with linear yz */
    PUSH,
    SLOT_QUADS = CHILDREN + 8
};

/* Before the solve, and after it. */
void slots_add_loads(const wood_step *step, quad *slots);
void slots_apply_loads(const wood_step *step, const quad *slots);
