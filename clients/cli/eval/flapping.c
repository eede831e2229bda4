#include "clients/cli/eval/flapping.h"

#include "proto/base/memory.h"

#define SLOWEST_FLAP_HZ 2.0f
#define SIZE_OVER_S 1.0f

flapping flapping_open(uint32_t count)
{
    return (flapping){count, NEW(follower, count), .full = NEW(follower, count)};
}

void flapping_close(flapping *f)
{
    FREE_ALL(f->drawn, f->full);
}

/* A Butterworth low-pass filter. Returns the square of what it leaves out. */
static float follow(follower *slow, vec3 point_m, const flapping_tick *now)
{
    const float rate_rad_s = (float)(2 * PI) * SLOWEST_FLAP_HZ;
    if (now->is_first)
        *slow = (follower){point_m, VEC3_ZERO};
    const vec3 quick_m =
        vec3_add_scaled(vec3_sub(point_m, slow->at_m), slow->velocity_m_s, -sqrtf(2) / rate_rad_s);
    slow->velocity_m_s = vec3_add_scaled(slow->velocity_m_s, quick_m, rate_rad_s * rate_rad_s * now->dt_s);
    slow->at_m = vec3_add_scaled(slow->at_m, slow->velocity_m_s, now->dt_s);
    return vec3_dot(quick_m, quick_m);
}

float flapping_split(flapping *f, const flapping_tick *now, vec3 *errors_m)
{
    float drawn_px2 = 0, full_px2 = 0;
    for (uint32_t i = 0; i < f->count; i++) {
        const float weight = now->px_per_m[i] * now->px_per_m[i] / (float)f->count;
        drawn_px2 += weight * follow(&f->drawn[i], now->drawn_m[i], now);
        full_px2 += weight * follow(&f->full[i], now->full_m[i], now);
        errors_m[i] = vec3_sub(f->drawn[i].at_m, f->full[i].at_m);
    }
    const float share = now->is_first ? 1 : now->dt_s / SIZE_OVER_S;
    f->drawn_px2 = mixf(f->drawn_px2, drawn_px2, share);
    f->full_px2 = mixf(f->full_px2, full_px2, share);
    return fabsf(sqrtf(f->drawn_px2) - sqrtf(f->full_px2));
}
