/* Local winds that add to the weather's. Each is a function of place and time, so trees can replay them. */
#pragma once

#include "proto/base/vec.h"

typedef enum force_field_kind {
    FIELD_GUST,     /* blows one way */
    FIELD_BLAST,    /* outward, at once, and dies away */
    FIELD_DOWNWASH, /* down a column under a rotor, and outward along the ground */
    FIELD_VORTEX,   /* round an upright axis, anticlockwise from above */
    FIELD_ATTRACTOR,
} force_field_kind;

typedef struct force_field {
    force_field_kind kind;
    vec3 centre_m, velocity_m_s; /* of the centre, from the start */
    vec3 direction;              /* of a gust; of length 1 */
    float ground_m;              /* under the centre */
    float radius_m, speed_m_s;
    float duration_s;
    double start_s;
} force_field;

/* Nothing is felt further than this from the centre, over the ground. */
static inline float force_field_reach_m(const force_field *f)
{
    return f->kind == FIELD_DOWNWASH ? 3 * f->radius_m : f->radius_m;
}

bool force_fields_are_equal(const force_field *a, const force_field *b);

/* The same field, but dying away from this time if it would have gone on for longer. */
force_field force_field_stopped(const force_field *f, double time_s);

vec3 force_field_centre_m(const force_field *f, double time_s);

/* From 0 to 1: how strongly it blows, on average from `from_s` to `to_s`. */
float force_field_strength(const force_field *f, double from_s, double to_s);

/* Its wind at full strength, when its centre is at `centre_m`. */
vec3 force_field_wind_m_s(const force_field *f, vec3 centre_m, vec3 point_m);

/* About the most that it gives anywhere within `radius_m` of a point, between two times. */
float force_field_peak_m_s(const force_field *f, vec3 point_m, float radius_m, double from_s, double to_s);
