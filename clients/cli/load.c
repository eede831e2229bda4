/* `sough load`: many scripted viewers from one process. */
#include <sys/resource.h>

#include "clients/cli/base/link.h"
#include "clients/cli/base/model_file.h"
#include "clients/cli/base/output.h"
#include "clients/cli/commands.h"
#include "clients/cli/load/verdict.h"
#include "proto/wire/request.h"

#define SETTLING_S 5.0
#define RAMP_PRECISION 0.1

enum {
    SPARE_FILES = 16
};

typedef struct load_settings {
    host_port daemon;
    const char *script_name, *models_path;
    sough_saved_model shipped;
    int64_t viewers, decoders, most_viewers;
    double seconds, settle_s, tolerance_px, leaf_opacity;
    double thresholds[THRESHOLD_COUNT];
    bool without_occlusion, local, roam, ramp, json;
} load_settings;

static int check_settings(load_settings *s)
{
    if (isnan(s->settle_s))
        s->settle_s = s->seconds > SETTLING_S ? SETTLING_S : 0;
    if (s->settle_s >= s->seconds)
        return args_wrong_call("sough load", "--settle leaves nothing to measure; raise --seconds");
    bool has_threshold = false;
    for (int i = 0; i < THRESHOLD_ERRORS; i++)
        has_threshold |= !isnan(s->thresholds[i]);
    if (s->ramp && !has_threshold)
        return args_wrong_call("sough load",
                               "--ramp needs a threshold, such as --min-on-time 0.99 --max-tolerance 2");
    return STATUS_GO_ON;
}

static int read_settings(load_settings *s, int argc, char **argv)
{
    *s = (load_settings){.script_name = "apart",
                         .decoders = 2,
                         .most_viewers = 4096,
                         .seconds = 20,
                         .settle_s = NAN,
                         .tolerance_px = 2,
                         .leaf_opacity = sough_default_camera().leaf_opacity,
                         .thresholds = {NAN, NAN, NAN, NAN, NAN, 0}};
    double *limits = s->thresholds;
    const arg args[] = {
        ARG_DAEMON(&s->daemon),
        {"--viewers", "N", "how many (1, or a file's counts)", .integer = &s->viewers, .low = 1,
         .high = SCRIPT_MAX_VIEWERS},
        {"--script", "NAME|FILE", SCRIPT_ROUTES ", or a YAML file (apart)", .text = &s->script_name},
        {"--seconds", "S", "how long (20)", .number = &s->seconds, .low = 0.1, .high = SCRIPT_MAX_SECONDS},
        {"--settle", "S", "leave each viewer's first seconds out of the figures (5)", .number = &s->settle_s,
         .high = SCRIPT_MAX_SECONDS},
        {"--tolerance", "PX", "the error accepted (2)", .number = &s->tolerance_px, .low = 0.05,
         .high = WIRE_MAX_TOLERANCE_PX},
        {"--no-occlusion", .help = "hold every tree in view to the tolerance, hidden or not",
         .flag = &s->without_occlusion},
        {"--leaf-opacity", "SHARE", "how much of each leaf's rectangle is drawn (0.3)",
         .number = &s->leaf_opacity, .high = 1},
        {"--decode", "N", "viewers that decode in full; the rest only acknowledge (2)",
         .integer = &s->decoders, .high = SCRIPT_MAX_VIEWERS},
        {"--local", .help = "sway locally; only the viewers that --decode counts really simulate",
         .flag = &s->local},
        ARG_MODELS(&s->models_path),
        {"--roam", .help = "in a cluster, let viewers be sent to other daemons, and fail over",
         .flag = &s->roam},
        {"--min-frame-rate", "HZ", "fail if the slowest viewer gets fewer frames",
         .number = &limits[THRESHOLD_FRAME_RATE], .high = 1e6},
        {"--min-on-time", "SHARE", "fail if fewer of the daemon's ticks are on time, such as 0.99",
         .number = &limits[THRESHOLD_ON_TIME], .high = 1},
        {"--max-age", "MS", "fail if the 99th percentile of pose age is higher",
         .number = &limits[THRESHOLD_AGE], .high = 1e9},
        {"--max-kbit-s", "N", "fail if the mean bandwidth is higher", .number = &limits[THRESHOLD_BANDWIDTH],
         .high = 1e9},
        {"--max-tolerance", "PX", "fail if a frame reports a looser tolerance",
         .number = &limits[THRESHOLD_TOLERANCE], .high = 1e9},
        {"--max-errors", "N", "fail if more viewers do (0)", .number = &limits[THRESHOLD_ERRORS],
         .high = 1e9},
        {"--ramp", .help = "add viewers until a threshold is missed, and report the capacity",
         .flag = &s->ramp},
        {"--max-viewers", "N", "where --ramp stops regardless (4096)", .integer = &s->most_viewers, .low = 1,
         .high = SCRIPT_MAX_VIEWERS},
        ARG_JSON(&s->json),
    };
    const int status =
        args_parse("sough load", "Runs scripted viewers against a daemon.", args, COUNT_OF(args), argc, argv);
    return status == STATUS_GO_ON ? check_settings(s) : status;
}

static bool allow_sockets(size_t count)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || files.rlim_cur >= count + SPARE_FILES)
        return true;
    files.rlim_cur = count + SPARE_FILES;
    if (setrlimit(RLIMIT_NOFILE, &files) == 0)
        return true;
    output_failure("%zu viewers need more open files than the %llu allowed; raise \"ulimit -Hn\"", count,
                   (unsigned long long)files.rlim_max);
    return false;
}

/* NULL once it has printed why the run could not be made. */
static json_t *try_viewers(const load_settings *s, const script *plan, size_t viewers)
{
    const trial_def def = {.daemon = s->daemon,
                           .script = plan,
                           .viewers = viewers,
                           .decoders = (size_t)s->decoders,
                           .seconds = s->seconds,
                           .settle_s = s->settle_s,
                           .tolerance_px = (float)s->tolerance_px,
                           .occlusion = !s->without_occlusion,
                           .leaf_opacity = (float)s->leaf_opacity,
                           .roams = s->roam,
                           .sways_locally = s->local,
                           .shipped = s->shipped};
    figures *found = NEW(figures, 1);
    json_t *verdict =
        allow_sockets(viewers) && trial_run(&def, found) ? verdict_of(found, s->thresholds) : NULL;
    free(found);
    return verdict;
}

/* Doubles until a run fails, and then halves the gap. Returns 0 when the capacity is known well enough. */
static size_t next_stage(size_t held, size_t failed, size_t most)
{
    if (!failed)
        return held >= most ? 0 : 2 * held < most ? 2 * held : most;
    return (double)(failed - held) > fmax(1, RAMP_PRECISION * (double)held) ? (held + failed) / 2 : 0;
}

/* The figures of the largest run that passed, or else of the smallest. */
static json_t *ramp(const load_settings *s, const script *plan, size_t viewers)
{
    size_t held = 0, failed = 0;
    json_t *best = NULL, *stages = json_array();
    for (; viewers; viewers = next_stage(held, failed, (size_t)s->most_viewers)) {
        json_t *verdict = try_viewers(s, plan, viewers);
        if (!verdict) {
            json_decref(best);
            json_decref(stages);
            return NULL;
        }
        const bool passed = verdict_passed(verdict);
        fprintf(stderr, "sough: %zu viewers %s\n", viewers, passed ? "passed" : "failed");
        *(passed ? &held : &failed) = viewers;
        json_array_append_new(stages, json_pack("{s:I,s:O,s:O}", "viewers", (json_int_t)viewers, "missed",
                                                json_object_get(verdict, "missed"), "generator_limited",
                                                json_object_get(verdict, "generator_limited")));
        const bool better = passed || !held;
        json_decref(better ? best : verdict);
        best = better ? verdict : best;
    }
    if (!failed)
        fprintf(stderr,
                "sough: no threshold was missed, so the capacity may be higher; raise --max-viewers\n");
    json_object_set_new(best, "stages", stages);
    json_object_set_new(best, "capacity", json_integer((json_int_t)held));
    return best;
}

static int run(const load_settings *s, const script *plan)
{
    const size_t viewers = s->viewers ? (size_t)s->viewers : script_viewers(plan);
    json_t *verdict = (s->ramp ? ramp : try_viewers)(s, plan, viewers);
    if (!verdict)
        return STATUS_FAILED;
    const bool passed = verdict_passed(verdict);
    return output_result(verdict, s->json) == STATUS_OK && passed ? STATUS_OK : STATUS_FAILED;
}

int command_load(int argc, char **argv)
{
    load_settings s;
    int status = read_settings(&s, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    if (s.models_path && !model_file_load(s.models_path, &s.shipped))
        return STATUS_FAILED;
    script plan;
    error err;
    status = script_open(&plan, s.script_name, &err) ? run(&s, &plan) : output_failure("%s", err.text);
    script_free(&plan);
    free((void *)s.shipped.data);
    return status;
}
