/* The weights of one plant's local shapes, at both ends of its last step. */
#pragma once

#include "sim/shapes/reading.h"

/* Working memory for one thread. A zeroed one is ready. */
typedef struct shape_scratch {
    LIST(vec3) bends;
    LIST(int16_t) values;
    LIST(float) clues, added;
} shape_scratch;

void shape_scratch_free(shape_scratch *scratch);

/* A zeroed one is ready. */
typedef struct shape_weights {
    plant_span step;
    int cut;
    uint32_t jumps;                     /* how often they have not followed on, because the cut has changed */
    uint32_t count;                     /* of each of these */
    float *memory;                      /* that holds them */
    float *earlier, *later, *projected; /* the last is `later` with no level inferred */
    vec3 loads_m2_s2[WHOLE_CROWN + 1], slow_loads_m2_s2[WHOLE_CROWN + 1];
} shape_weights;

void shape_weights_close(shape_weights *sw);

/* Brings them up to the plant's last step. Its trunk is simulated, and so are its limbs for any higher tier.
 */
void shape_weights_follow(shape_weights *sw, const model_shapes *shapes, shape_tier tier, const plant *p,
                          const weather *w, shape_scratch *scratch);

/* The first `count`, at a tick of that step. */
void shape_weights_at(const shape_weights *sw, uint64_t tick, uint32_t count, float *out);
