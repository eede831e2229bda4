#include "clients/cli/load/verdict.h"

#include <inttypes.h>

#include "clients/cli/base/output.h"

#define BUSIEST_SHARE 0.85

static void put_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, output_number(value));
}

static void put_count(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static void put_figures(json_t *out, const figures *f)
{
    const struct {
        const char *key;
        const histogram *values;
        double share; /* NaN for the mean */
    } rows[] = {
        {"frames_per_s_min", &f->frames_per_s, 0},
        {"frames_per_s_p1", &f->frames_per_s, 0.01},
        {"frames_per_s_p50", &f->frames_per_s, 0.5},
        {"age_ms_p50", &f->age_ms, 0.5},
        {"age_ms_p99", &f->age_ms, 0.99},
        {"age_ms_max", &f->age_ms, 1},
        {"kbit_s_mean", &f->kbit_s, NAN},
        {"kbit_s_p50", &f->kbit_s, 0.5},
        {"kbit_s_p99", &f->kbit_s, 0.99},
        {"tolerance_px_p50", &f->tolerance_px, 0.5},
        {"tolerance_px_p99", &f->tolerance_px, 0.99},
        {"tolerance_px_max", &f->tolerance_px, 1},
        {"first_tree_s_p50", &f->first_tree_s, 0.5},
        {"first_tree_s_max", &f->first_tree_s, 1},
        {"outage_s_max", &f->outage_s, 1},
        {"decode_ms_mean", &f->decode_ms, NAN},
        {"decode_ms_p99", &f->decode_ms, 0.99},
        {"fill_ms_mean", &f->fill_ms, NAN},
        {"fill_ms_p99", &f->fill_ms, 0.99},
        {"trees_drawn_mean", &f->trees_drawn, NAN},
        {"rows_drawn_mean", &f->rows_drawn, NAN},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        put_number(out, rows[i].key,
                   isnan(rows[i].share) ? histogram_mean(rows[i].values)
                                        : histogram_percentile(rows[i].values, rows[i].share));
    put_number(out, "on_time_share", f->ticks ? 1 - (double)f->late_ticks / (double)f->ticks : NAN);
    put_number(out, "tick_ms_p50", f->tick_ms_p50);
    put_number(out, "tick_ms_p99", f->tick_ms_p99);
}

/* It was if it seldom got to wait, or if frames lay unread for over a tick and for much of their age. */
static void judge_generator(json_t *out, const figures *f)
{
    const double pass_ms = histogram_percentile(&f->pass_ms, 0.99);
    const bool limited = f->busy_share > BUSIEST_SHARE ||
                         pass_ms > fmax(f->period_ms, 0.25 * histogram_percentile(&f->age_ms, 0.99));
    put_number(out, "generator_busy_share", f->busy_share);
    json_object_set_new(out, "generator_limited", json_boolean(limited));
    if (limited)
        fprintf(stderr,
                "sough: this generator was the limit (busy %.0f%% of the time, up to %.0f ms behind), so the "
                "daemon may do better; lower --decode, or run it on other cores\n",
                100 * f->busy_share, pass_ms);
}

static json_t *list_missed(const json_t *out, const double thresholds[THRESHOLD_COUNT])
{
    static const struct {
        const char *key;
        bool is_floor;
    } held[THRESHOLD_COUNT] = {{"frames_per_s_min", true}, {"on_time_share", true},     {"age_ms_p99", false},
                               {"kbit_s_mean", false},     {"tolerance_px_max", false}, {"errors", false}};
    json_t *missed = json_array();
    for (int i = 0; i < THRESHOLD_COUNT; i++) {
        const json_t *figure = json_object_get(out, held[i].key);
        const double value = json_is_number(figure) ? json_number_value(figure) : NAN;
        /* As floats, which is how a tolerance travels. */
        const float found = (float)value, limit = (float)thresholds[i];
        if (isnan(limit) || (held[i].is_floor ? found >= limit : found <= limit))
            continue;
        json_array_append_new(missed, json_string(held[i].key));
        if (isnan(value))
            fprintf(stderr, "sough: %s could not be measured\n", held[i].key);
        else
            fprintf(stderr, "sough: %s is %g, which is %s %g\n", held[i].key, value,
                    held[i].is_floor ? "under" : "over", thresholds[i]);
    }
    return missed;
}

json_t *verdict_of(const figures *f, const double thresholds[THRESHOLD_COUNT])
{
    json_t *out = json_object();
    put_count(out, "viewers", f->viewers);
    put_count(out, "viewers_decoding", f->decoders);
    put_count(out, "viewers_local", f->local);
    put_count(out, "viewers_hindered", f->hindered);
    put_count(out, "viewers_dropped", f->dropped);
    put_count(out, "moves", f->moves);
    put_count(out, "failovers", f->failovers);
    put_figures(out, f);
    put_count(out, "errors", f->errors);
    if (f->errors)
        fprintf(stderr, "sough: %" PRIu64 " viewers failed; the first: %s\n", f->errors, f->first_error.text);
    judge_generator(out, f);
    json_object_set_new(out, "missed", list_missed(out, thresholds));
    return out;
}
