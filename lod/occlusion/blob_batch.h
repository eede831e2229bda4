/* Where blobs fall in a panorama, and how much they cover there. Many are projected at once, with an array
 * for each of their values, so that the loop is vectorised. */
#pragma once

#include <stddef.h>

#include "lod/occlusion/panorama.h"

enum {
    BATCH_BLOBS = 128
};

typedef struct blob_batch {
    size_t count;
    /* Given. A blob's centre is from the eye. */
    float x_m[BATCH_BLOBS], y_m[BATCH_BLOBS], z_m[BATCH_BLOBS];
    float half_width_m[BATCH_BLOBS], half_height_m[BATCH_BLOBS], area_m2[BATCH_BLOBS];
    /* Found. */
    patch patches[BATCH_BLOBS];
    float opacity[BATCH_BLOBS]; /* over that patch */
    float covered_m2[BATCH_BLOBS], solid_angle_sr[BATCH_BLOBS];
    float distance_m[BATCH_BLOBS]; /* over the ground */
} blob_batch;

static inline void blob_batch_add(blob_batch *b, vec3 to_m, float half_width_m, float half_height_m,
                                  float area_m2)
{
    const size_t i = b->count++;
    b->x_m[i] = to_m.x;
    b->y_m[i] = to_m.y;
    b->z_m[i] = to_m.z;
    b->half_width_m[i] = half_width_m;
    b->half_height_m[i] = half_height_m;
    b->area_m2[i] = area_m2;
}

/* The eye may be about `blur_m` from where it is taken to be. */
void blob_batch_project(blob_batch *b, float blur_m);

/* Corrects one projected blob that is a trunk near by. */
void blob_batch_project_trunk(blob_batch *b, size_t i, float blur_m);

/* The solid angle of some projected blobs together, which overlap within a box of this area. */
float blob_batch_outline_sr(const blob_batch *b, size_t first, size_t end, float box_m2);
