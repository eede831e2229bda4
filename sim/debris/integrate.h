/* Explicit methods for small systems of ordinary differential equations. They are inlined, so that a caller's
 * equations are compiled into them. docs/debris.md says which is used for what, and why. */
#pragma once

#include <string.h>

#include "proto/base/vec.h"

enum {
    INTEGRATE_MAX_SIZE = 48,
    INTEGRATE_MAX_STEPS = 64, /* an adaptive step is never shorter than the whole over this */
};

typedef enum integrate_method {
    INTEGRATE_EULER,
    INTEGRATE_MIDPOINT,
    INTEGRATE_RK4,
    INTEGRATE_ADAPTIVE, /* integrate_adaptive(); not for integrate_step() */
} integrate_method;

typedef struct equations {
    void (*rates)(const void *context, const float *restrict state, float *restrict rates);
    const void *context;
    int size;
} equations;

#define INTEGRATE_INLINE static inline __attribute__((always_inline))

/* The rates at `state` moved along `rates` for `dt_s`. */
INTEGRATE_INLINE void integrate_probe(equations e, const float *state, const float *rates, float dt_s,
                                      float *out)
{
    float probe[INTEGRATE_MAX_SIZE];
    for (int i = 0; i < e.size; i++)
        probe[i] = state[i] + dt_s * rates[i];
    e.rates(e.context, probe, out);
}

INTEGRATE_INLINE void integrate_step(integrate_method method, equations e, float *state, float dt_s)
{
    float k[4][INTEGRATE_MAX_SIZE];
    e.rates(e.context, state, k[0]);
    if (method != INTEGRATE_EULER)
        integrate_probe(e, state, k[0], 0.5f * dt_s, k[1]);
    if (method == INTEGRATE_RK4) {
        integrate_probe(e, state, k[1], 0.5f * dt_s, k[2]);
        integrate_probe(e, state, k[2], dt_s, k[3]);
    }
    for (int i = 0; i < e.size; i++)
        state[i] +=
            dt_s * (method == INTEGRATE_EULER      ? k[0][i]
                    : method == INTEGRATE_MIDPOINT ? k[1][i]
                                                   : (k[0][i] + 2 * (k[1][i] + k[2][i]) + k[3][i]) / 6);
}

/* RK4 in as many steps as keep each one's estimated error, in every component, within `tolerance`. The
 * estimate is a third-order formula that needs only the next step's first rates. Returns the steps tried. */
INTEGRATE_INLINE int integrate_adaptive(equations e, float *state, float dt_s, float tolerance)
{
    const float shortest_s = dt_s / INTEGRATE_MAX_STEPS;
    float k[5][INTEGRATE_MAX_SIZE], next[INTEGRATE_MAX_SIZE];
    e.rates(e.context, state, k[0]);
    int tries = 0;
    for (float left_s = dt_s, h_s = dt_s; left_s > 0; tries++) {
        h_s = minf(h_s, left_s);
        integrate_probe(e, state, k[0], 0.5f * h_s, k[1]);
        integrate_probe(e, state, k[1], 0.5f * h_s, k[2]);
        integrate_probe(e, state, k[2], h_s, k[3]);
        for (int i = 0; i < e.size; i++)
            next[i] = state[i] + h_s * (k[0][i] + 2 * (k[1][i] + k[2][i]) + k[3][i]) / 6;
        e.rates(e.context, next, k[4]);
        float worst = 0;
        for (int i = 0; i < e.size; i++)
            worst = maxf(worst, fabsf(k[3][i] - k[4][i]) * h_s / 6);
        if (!(worst > tolerance) || h_s <= shortest_s) { /* a NaN passes, or it would never end */
            memcpy(state, next, e.size * sizeof(float));
            memcpy(k[0], k[4], e.size * sizeof(float));
            left_s -= h_s;
        }
        const float growth = 0.9f * sqrtf(sqrtf(tolerance / maxf(worst, 1e-30f)));
        h_s = maxf(h_s * clampf(growth, 0.2f, 4), shortest_s);
    }
    return tries;
}
