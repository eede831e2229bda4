#include "sim/wind/record.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/wind/wind.h"

#define SLOWEST_TRAVEL_M_S 0.1f
#define CROWN_M 6.0

/* The variance of all three parts of the wind, over that of the part along it. */
#define WHOLE_VARIANCE 1.89

static void close_loop(vec3 *samples_m_s, uint32_t count, double interval_s)
{
    const uint32_t eased = (uint32_t)fmin(WIND_RAMP_S / interval_s, count / 4.0);
    for (uint32_t i = 1; i <= eased; i++) {
        const float x = (float)i / (float)(eased + 1);
        vec3 *sample = &samples_m_s[count - 1 - eased + i];
        *sample = vec3_mix(*sample, samples_m_s[0], x * x * (3 - 2 * x));
    }
}

static void measure(wind_record *r)
{
    double x = 0, z = 0, speed = 0, variance = 0;
    for (const vec3 *v = r->samples_m_s; v < r->samples_m_s + r->count; v++) {
        x += v->x;
        z += v->z;
        speed += hypotf(v->x, v->z);
    }
    const float mean_m_s = maxf((float)(speed / r->count), SLOWEST_TRAVEL_M_S);
    r->mean_m_s = vec3_scale(vec3_unit((vec3){(float)x, 0, (float)z}, (vec3){1, 0, 0}), mean_m_s);
    for (const vec3 *v = r->samples_m_s; v < r->samples_m_s + r->count; v++)
        variance += pow(vec3_distance(*v, r->mean_m_s), 2) / r->count;
    r->turbulence = minf((float)sqrt(variance / WHOLE_VARIANCE) / mean_m_s, 1);
}

/* Each sample's mean over the time that a gust takes to cross a crown. */
static void coarsen(const wind_record *r, vec3 *out)
{
    const size_t count = r->count,
                 reach = (size_t)fmin(CROWN_M / 2 / vec3_length(r->mean_m_s) / r->interval_s, r->count / 4.0);
    double sum[3] = {0};
    for (size_t i = 0; i < count + 2 * reach; i++) {
        const vec3 in = r->samples_m_s[(i + count - reach) % count];
        const vec3 gone = i > 2 * reach ? r->samples_m_s[(i + count - 3 * reach - 1) % count] : VEC3_ZERO;
        sum[0] += (double)in.x - gone.x;
        sum[1] += (double)in.y - gone.y;
        sum[2] += (double)in.z - gone.z;
        if (i >= 2 * reach)
            out[i - 2 * reach] =
                vec3_scale((vec3){(float)sum[0], (float)sum[1], (float)sum[2]}, 1 / (float)(2 * reach + 1));
    }
}

wind_record *wind_record_new(const vec3 *samples_m_s, uint32_t count, double interval_s)
{
    wind_record *r = memory_new(1, sizeof *r + 2 * sizeof(vec3) * count);
    *r = (wind_record){.count = count, .interval_s = interval_s, .coarse_m_s = r->samples_m_s + count};
    memcpy(r->samples_m_s, samples_m_s, count * sizeof(vec3));
    measure(r);
    close_loop(r->samples_m_s, count, interval_s);
    coarsen(r, r->samples_m_s + count);
    return r;
}
