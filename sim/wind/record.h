/* A measured wind, evenly sampled, that loops. */
#pragma once

#include <stdint.h>

#include "proto/base/vec.h"

/* A record with samples further apart than this holds means, and no gusts. */
#define RECORD_GUST_INTERVAL_S 5.0

typedef struct wind_record {
    uint32_t count;
    double interval_s;
    vec3 mean_m_s; /* level; toward the mean wind, and as long as the mean speed, at which the record travels
                    */
    float turbulence;       /* as in wind_settings */
    const vec3 *coarse_m_s; /* the same without the eddies that are too small to move a whole crown */
    vec3 samples_m_s[];
} wind_record;

/* Copies the samples, and eases the last of them into the first. Release with memory_free(). */
wind_record *wind_record_new(const vec3 *samples_m_s, uint32_t count, double interval_s);

/* `place` counts samples, and may be anywhere. */
static inline vec3 wind_record_at(const vec3 *samples_m_s, uint32_t count, double place)
{
    place -= count * floor(place / count);
    const uint32_t before = (uint32_t)place < count ? (uint32_t)place : count - 1;
    return vec3_mix(samples_m_s[before], samples_m_s[before + 1 < count ? before + 1 : 0],
                    (float)(place - before));
}
