/* The wind, tick by tick, with its last few seconds kept for trees that must catch up. */
#pragma once

#include "proto/base/memory.h"
#include "sim/wind/field_index.h"
#include "sim/wind/wind.h"

#define WEATHER_HISTORY_S 12.0f

/* A long step would take quick eddies for slow ones, so each moment is also kept smoothed for three lengths.
 */
enum {
    WEATHER_SMOOTHINGS = 4
};

typedef struct weather {
    wind *wind;
    wind_settings settings; /* as the scene gave them */
    const kernel *kernel;
    double rate_hz;
    uint64_t tick;
    uint32_t history_ticks, ring_size;
    LIST(force_field) fields; /* that blow, or did within the history */
    field_index field_index;
    wind_moment *moments; /* a ring, each in all its smoothings */
    wind_moment gusts;    /* this tick's, without the eddies that pass in a moment */
} weather;

/* Takes ownership of `blowing`. It has always been blowing, so even tick 0 has a past. */
weather weather_open(wind *blowing, double rate_hz, uint64_t tick, float history_s);
void weather_close(weather *w);
void weather_advance(weather *w);

/* A field is not felt until the fields have been indexed, which weather_advance() also does. */
void weather_add_field(weather *w, const force_field *field);

/* Does nothing unless it has a field that is exactly `old`. */
void weather_replace_field(weather *w, const force_field *old, const force_field *field);

void weather_index_fields(weather *w);

/* Works out the history again, after changes to the wind that began in the past. */
void weather_recall(weather *w);

/* A view of it as it was, with less history. It borrows all that `w` has, until `w` advances. */
weather weather_as_of(const weather *w, uint32_t ticks_ago);

/* What the force fields add at a point, over a step of `step_ticks` that starts then. */
vec3 weather_fields_m_s(const weather *w, vec3 point_m, uint32_t ticks_ago, uint32_t step_ticks);

/* What the first few that blow there add now, for things that are many and only for show. */
vec3 weather_few_fields_m_s(const weather *w, vec3 point_m);

static inline double weather_time_s(const weather *w)
{
    return (double)w->tick / w->rate_hz;
}

/* `ticks_ago` is at most history_ticks. */
const wind_moment *weather_moment(const weather *w, uint32_t ticks_ago);

/* The same for a step of `step_ticks` that starts then. */
const wind_moment *weather_moment_over(const weather *w, uint32_t ticks_ago, uint32_t step_ticks);

/* How hard the wind blows at a point over the last few seconds and the next, each over the mean speed. */
typedef struct gustiness {
    float lately, soon;
} gustiness;

gustiness weather_gustiness(const weather *w, vec3 point_m, float ahead_s);
