/* A place to look from, and how one tree looks from there. */
#pragma once

#include <stdint.h>

#include "lod/error/tuning.h"
#include "lod/occlusion/panorama.h"

/* How one tree looks from a viewpoint, in two bytes. A zeroed one is hidden. */
typedef struct sighting {
    uint8_t share; /* of it that shows, with most of its steps near 0 */
    uint8_t size;  /* the solid angle that it would cover with nothing in front, in tenths of an octave */
} sighting;

#define SIGHTING_WHOLE ((sighting){UINT8_MAX, 0})

static inline sighting sighting_of(float share, float size_sr)
{
    if (share < TUNING.least_shown_share)
        return (sighting){0};
    return (sighting){(uint8_t)(UINT8_MAX * sqrtf(minf(share, 1)) + 0.5f),
                      (uint8_t)clampf(UINT8_MAX + 0.5f + 10 * log2f(size_sr + 1e-20f), 1, UINT8_MAX)};
}

static inline float sighting_share(sighting s)
{
    return (float)(s.share * s.share) * (1.0f / (UINT8_MAX * UINT8_MAX));
}

static inline float sighting_size_sr(sighting s)
{
    /* A scan asks this of every tree that shows, and exp2f() took a tenth of its time. */
    static const float tenths[10] = {1,          0.9330330f, 0.8705506f, 0.8122524f, 0.7578583f,
                                     0.7071068f, 0.6597540f, 0.6155722f, 0.5743492f, 0.5358867f};
    const unsigned steps = UINT8_MAX - s.size;
    return tenths[steps % 10] * 0x1p-30f * (float)(1 << (30 - steps / 10));
}

static inline float sighting_shown_sr(sighting s)
{
    return sighting_share(s) * sighting_size_sr(s);
}

/* All that a map depends on, besides the trees. */
typedef struct viewpoint {
    vec3 eye_m;
    float blur_m; /* the eye may be about this far from there, over the ground */
    float low_row,
        high_row; /* of the panorama: what is not between them is outside the picture, and does not show */
    float leaf_opacity, autumn_share;
    uint32_t unknown_kinds; /* of plant, which the viewer does not draw */
} viewpoint;

static inline float length_over_ground_m(vec3 span_m)
{
    return sqrtf(span_m.x * span_m.x + span_m.z * span_m.z);
}

/* The part of a patch that is as high and as low as the picture. Multiplies `*size_sr` by its share. A patch
 * that is outside stays as it is, and counts for little. */
static inline patch viewpoint_crop(const viewpoint *from, patch whole, float *size_sr)
{
    const patch part = {whole.left, whole.right, maxf(whole.low, from->low_row),
                        minf(whole.high, from->high_row)};
    const bool is_inside = part.high > part.low;
    *size_sr *= maxf(is_inside ? (part.high - part.low) / (whole.high - whole.low) : 0.0f,
                     TUNING.outside_picture_weight);
    return (patch){whole.left, whole.right, is_inside ? part.low : whole.low,
                   is_inside ? part.high : whole.high};
}
