/* Leaves that have left their tree: they tumble, drift with the wind, land, lie a while and expire. */
#pragma once

#include "sim/debris/debris.h"
#include "sim/kernel/kernel.h"

typedef struct loose_leaves loose_leaves;

typedef struct loose_leaves_def {
    uint32_t capacity;
    float lying_s; /* from landing to expiry */
    void *context;
    ground_height *ground_m;
    /* The wind at LANES points, which are `heights_m` above the ground. Any thread may be the caller. */
    void (*winds)(void *context, const point_row *points_m, const float *heights_m, point_row *winds_m_s);
} loose_leaves_def;

typedef struct loose_leaf {
    uint64_t serial; /* from 1, and never used again */
    uint32_t model;
    float length_m, width_m;
    transform pose; /* of its stalk, as from pose_leaf() */
    bool landed;
} loose_leaf;

loose_leaves *loose_leaves_new(const loose_leaves_def *def);
void loose_leaves_free(loose_leaves *all);

/* Ignores `serial` and `landed`, and returns the new serial. At capacity the leaf that has lain longest makes
 * room; if all are in the air, the result is 0 and nothing is added. */
uint64_t loose_leaves_add(loose_leaves *all, const loose_leaf *leaf, vec3 velocity_m_s);

/* The result is the same on any number of threads. */
void loose_leaves_step(loose_leaves *all, float dt_s, const parallel *workers);

uint32_t loose_leaves_count(const loose_leaves *all);

/* Writes at most `capacity` of the leaves within `radius_m`, those in the air first, and returns how many.
 * Threads may call it together. */
size_t loose_leaves_near(const loose_leaves *all, vec3 point_m, float radius_m, loose_leaf *out,
                         size_t capacity);
