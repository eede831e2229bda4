/* The inner loops. Each is written once, in wide/, and compiled for three widths. */
#pragma once

#include <stddef.h>

#include "sim/kernel/lanes.h"

/* Four floats that a kernel loads as one. */
typedef struct quad {
    _Alignas(16) vec3 v;
    float w;
} quad;

/* All that a row of joints remembers between steps. */
typedef struct state_row {
    LANE_ALIGNED float bend[3][LANES];
    float rate_rad_s[3][LANES]; /* over the last step, against the parent, in the model's frame */
} state_row;

enum {
    WOOD_SCRATCH_ROW_BYTES = 80 * LANES * sizeof(float)
};

/* Everything is in the model's frame and units. */
typedef struct wood_step {
    const lane_layout *lanes;
    int cut;
    state_row *state;
    void *scratch; /* WOOD_SCRATCH_ROW_BYTES for each row up to the cut, on a cache line */
    quad winds_m_s[SKELETON_ZONES];
    float streamline_m_s, gravity_m_s2, dt_s;
} wood_step;

/* Norms over the tips of how far one level moves them. */
typedef struct tip_motion {
    float rms_m, mean_m, peak_m;
} tip_motion;

typedef struct level_survey {
    const lane_layout *lanes;
    int level;
    const state_row *state;
    quad loads[SKELETON_ZONES]; /* what is measured is the bends less their lean under these, */
    float rate_dt_s;            /* or, if this is above 0, the rates times it */
} level_survey;

typedef struct hinge_row {
    LANE_ALIGNED float pitch[LANES];
    float twist[LANES];
    float pitch_swing[LANES], twist_swing[LANES]; /* rates over the leaf's own angular frequency */
} hinge_row;

/* A blade is about half as wide as long, so a twist moves its edge by this share of its length. */
#define LEAF_TWIST_ARM 0.25f

typedef struct leaf_step {
    const leaf_row *rows;
    hinge_row *hinges;
    uint32_t row_count;
    const quad *twig_winds_m_s; /* for each joint, the air's velocity past it, in its own frame */
    skeleton_air air;
    float dt_s;
} leaf_step;

/* One travelling wave of the turbulence, at one moment. */
typedef struct gust_wave {
    vec3 cycles_m;
    float phase_cycles;
    vec3 amplitude_m_s;
} gust_wave;

typedef struct point_row {
    LANE_ALIGNED float xyz[3][LANES];
} point_row;

typedef struct kernel {
    const char *name;
    void (*step_wood)(const wood_step *step);
    tip_motion (*survey_level)(const level_survey *survey);
    /* Returns the sum over the leaves of the squared distance by which flutter moves their ends. */
    float (*step_leaves)(const leaf_step *step);
    void (*sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m, point_row *winds_m_s);
} kernel;

typedef enum kernel_kind {
    KERNEL_AVX2,
    KERNEL_PORTABLE,
    KERNEL_ONE_LANE, /* for a lone trunk, and as a baseline */
    KERNEL_KINDS,
} kernel_kind;

/* NULL if this processor cannot run it. */
const kernel *kernel_of(kernel_kind kind);
const kernel *kernel_fastest(void);

/* Denormals, which a settling tree is full of, are many times slower. Each call to the first, which sets this
 * thread to flush them, is paired with one to the second, with its result. */
uint64_t kernel_flush_denormals(void);
void kernel_restore_denormals(uint64_t saved);
