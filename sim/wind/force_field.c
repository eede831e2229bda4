#include "sim/wind/force_field.h"

/* All but a blast rise and fall over this, or over half their life if that is shorter. */
#define RAMP_S 0.3f

/* A vortex turns as a solid out to this share of its radius, and draws in and lifts by these shares of its
 * speed. */
#define VORTEX_CORE 0.3f
#define VORTEX_INFLOW 0.3f
#define VORTEX_LIFT 0.4f

bool force_fields_are_equal(const force_field *a, const force_field *b)
{
    return a->kind == b->kind && a->start_s == b->start_s && a->duration_s == b->duration_s &&
           a->radius_m == b->radius_m && a->speed_m_s == b->speed_m_s &&
           vec3_distance(a->centre_m, b->centre_m) == 0 &&
           vec3_distance(a->velocity_m_s, b->velocity_m_s) == 0 &&
           vec3_distance(a->direction, b->direction) == 0;
}

force_field force_field_stopped(const force_field *f, double time_s)
{
    force_field stopped = *f;
    /* It finishes rising first, so that what has blown already is still the same when trees replay it. */
    stopped.duration_s = minf(maxf((float)(time_s - f->start_s), RAMP_S) + RAMP_S, f->duration_s);
    return stopped;
}

vec3 force_field_centre_m(const force_field *f, double time_s)
{
    return vec3_add_scaled(f->centre_m, f->velocity_m_s,
                           clampf((float)(time_s - f->start_s), 0, f->duration_s));
}

/* The integral of its strength since the start. */
static float blown_s(const force_field *f, double time_s)
{
    const float age_s = clampf((float)(time_s - f->start_s), 0, f->duration_s),
                left_s = f->duration_s - age_s;
    if (f->kind == FIELD_BLAST)
        return age_s - 0.5f * age_s * age_s / f->duration_s;
    const float ramp_s = minf(RAMP_S, 0.5f * f->duration_s);
    if (age_s < ramp_s)
        return 0.5f * age_s * age_s / ramp_s;
    return left_s < ramp_s ? f->duration_s - ramp_s - 0.5f * left_s * left_s / ramp_s : age_s - 0.5f * ramp_s;
}

float force_field_strength(const force_field *f, double from_s, double to_s)
{
    return (blown_s(f, to_s) - blown_s(f, from_s)) / (float)(to_s - from_s);
}

/* From 1 at the centre to 0 at the edge, with no corner at either. */
static float fading(float share)
{
    const float inside = maxf(1 - share * share, 0);
    return inside * inside;
}

static vec3 downwash(const force_field *f, vec3 from_m, float height_m)
{
    const vec3 level_m = {from_m.x, 0, from_m.z};
    const float out = vec3_length(level_m) / f->radius_m;
    const float below = clampf(1 - from_m.y / f->radius_m, 0, 1);
    /* The column turns outward within a rotor's radius of the ground. */
    const float turned = fading(maxf(height_m, 0) / (2 * f->radius_m));
    const vec3 spread = vec3_scale(vec3_unit(level_m, VEC3_ZERO), turned * minf(out, 1) * fading(out / 3));
    return vec3_scale((vec3){spread.x, -fading(out / 1.5f) * (1 - 0.8f * turned), spread.z}, below);
}

static vec3 vortex(const force_field *f, vec3 from_m)
{
    const vec3 level_m = {from_m.x, 0, from_m.z}, outward = vec3_unit(level_m, VEC3_ZERO);
    const float out = vec3_length(level_m) / f->radius_m;
    const float spin = out < VORTEX_CORE ? out / VORTEX_CORE : maxf((1 - out) / (1 - VORTEX_CORE), 0);
    const vec3 around = vec3_add_scaled(vec3_cross(VEC3_UP, outward), outward, -VORTEX_INFLOW);
    return vec3_add_scaled(vec3_scale(around, spin), VEC3_UP, VORTEX_LIFT * fading(out / (2 * VORTEX_CORE)));
}

vec3 force_field_wind_m_s(const force_field *f, vec3 centre_m, vec3 point_m)
{
    const vec3 from_m = vec3_sub(point_m, centre_m);
    const float out = vec3_length(from_m) / f->radius_m;
    switch (f->kind) {
    case FIELD_GUST:
        return vec3_scale(f->direction, f->speed_m_s * fading(out));
    case FIELD_BLAST:
        return vec3_scale(vec3_unit(from_m, VEC3_UP), f->speed_m_s * maxf(1 - out, 0));
    case FIELD_DOWNWASH:
        return vec3_scale(downwash(f, from_m, point_m.y - f->ground_m), f->speed_m_s);
    case FIELD_VORTEX:
        return vec3_scale(vortex(f, from_m), f->speed_m_s);
    case FIELD_ATTRACTOR:
        return vec3_scale(vec3_unit(from_m, VEC3_ZERO), -f->speed_m_s * fading(out) * minf(10 * out, 1));
    }
    return VEC3_ZERO;
}

float force_field_peak_m_s(const force_field *f, vec3 point_m, float radius_m, double from_s, double to_s)
{
    if (to_s < f->start_s || from_s > f->start_s + f->duration_s)
        return 0;
    const vec3 first_m = force_field_centre_m(f, from_s),
               path_m = vec3_sub(force_field_centre_m(f, to_s), first_m);
    const float along = vec3_dot(vec3_sub(point_m, first_m), path_m) / (vec3_dot(path_m, path_m) + 1e-9f);
    vec3 apart_m = vec3_sub(point_m, vec3_add_scaled(first_m, path_m, clampf(along, 0, 1)));
    apart_m.y = f->kind == FIELD_DOWNWASH || f->kind == FIELD_VORTEX ? 0 : apart_m.y;
    const float out = maxf(vec3_length(apart_m) - radius_m, 0) / force_field_reach_m(f);
    return f->speed_m_s * clampf(1.4f * (1 - out), 0, 1);
}
