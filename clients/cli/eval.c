/* `sough eval`: holds policies against the full simulation of a scene. */
#include <string.h>

#include "clients/cli/base/output.h"
#include "clients/cli/commands.h"
#include "clients/cli/eval/report.h"
#include "clients/cli/eval/rivals.h"
#include "util/pool/pool.h"
#include "util/text/text.h"

#define DEFAULT_SECONDS 20

/* --tune tries this many settings, each this much more cautious than the last, around the built-in one. */
enum {
    TUNE_SETTINGS = 9
};
#define TUNE_STEP 1.3f

typedef struct eval_call {
    const char *scene_path, *policies, *path, *html_path;
    double tolerance_px, seconds, wind_m_s, leaf_opacity, autumn_share;
    int64_t trees_per_ring, threads;
    bool tune, as_json, without_occlusion;
    LIST(contender) contenders;
    report report;
} eval_call;

static bool enter_policy(eval_call *call, const char *name, size_t length, error *err)
{
    contender c = {.tolerance_px = (float)call->tolerance_px};
    snprintf(c.name, sizeof c.name, "%.*s", (int)length, name);
    if (!rival_parse(c.name, &c.policy, err))
        return false;
    for (size_t i = 0; i < call->contenders.count; i++)
        if (strcmp(call->contenders.items[i].name, c.name) == 0)
            return true;
    const int settings = call->tune && !isinf(c.policy.level_reach_m[0]) ? TUNE_SETTINGS : 1;
    for (int i = 0; i < settings; i++) {
        c.policy.caution = powf(TUNE_STEP, (float)i - 0.5f * (float)(settings - 1));
        LIST_PUSH(call->contenders, c);
    }
    call->report.standings[call->report.count++].tried_count = (size_t)settings;
    return true;
}

static bool enter_policies(eval_call *call, error *err)
{
    _Static_assert((int)RIVALS_MOST <= PLOT_MAX_SERIES, "every policy fits a report");
    for (const char *name = call->policies;; name++) {
        name += strspn(name, " ");
        const size_t length = strcspn(name, ",");
        if (!enter_policy(call, name, length, err))
            return false;
        name += length;
        if (!*name)
            return true;
    }
}

/* Each policy's cheapest setting that keeps the contract, or else its most cautious. */
static void choose_settings(eval_call *call)
{
    const contender *next = call->contenders.items;
    for (standing *s = call->report.standings; s < call->report.standings + call->report.count; s++) {
        s->tried = next;
        next += s->tried_count;
        s->chosen = next - 1;
        for (size_t i = s->tried_count; i-- > 0;) {
            const contender *c = &s->tried[i];
            if (contender_passes(c) &&
                (!contender_passes(s->chosen) || c->joint_steps <= s->chosen->joint_steps))
                s->chosen = c;
        }
    }
}

static json_t *describe(const contender *c)
{
    json_t *bands = json_array();
    for (int band = 0; band < BANDS; band++) {
        const band_score *b = &c->score.bands[band];
        if (b->observations)
            json_array_append_new(
                bands,
                json_pack("{ss so so so so so so so}", "distance", band_name(band), "pixel_share",
                          output_number(b->pixel_share), "pixels_p95_px", output_number(b->pixels_p95_px),
                          "pixels_within_reported", output_number(b->pixels_kept_share), "median_px",
                          output_number(b->median_px), "p95_px", output_number(b->p95_px), "worst_px",
                          output_number(b->worst_px), "within_reported", output_number(b->kept_share)));
    }
    return json_pack("{sb so so so? so so sI so so so so}", "kept", contender_passes(c), "pixels_p95_px",
                     output_number(c->score.pixels_p95_px), "pixels_within_reported",
                     output_number(c->score.pixels_kept_share), "trees_streamed",
                     isnan(c->trees_streamed) ? NULL : output_number(c->trees_streamed), "p95_px",
                     output_number(c->score.p95_px), "jump_px", output_number(c->score.jump_px),
                     "joint_steps", (json_int_t)c->joint_steps, "kbit_s", output_number(c->kbit_s),
                     "tolerance_px", output_number(c->reported_px), "caution",
                     output_number(c->policy.caution), "bands", bands);
}

static int write_html(const eval_call *call)
{
    char *page = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&page, &size);
    if (!out)
        return output_failure("out of memory for the report");
    report_write_html(out, &call->report);
    fclose(out);
    const int status = output_file(call->html_path, page, size);
    free(page);
    return status;
}

static int publish(eval_call *call, const evaluation *e)
{
    char *scene_name = text_to_utf8(call->scene_path), *path_name = text_to_utf8(call->path);
    report *r = &call->report;
    r->scene_name = scene_name;
    r->path_name = path_name;
    r->seconds = e->seconds;
    r->wind_m_s = e->scene->wind.speed_m_s;
    r->trees_sampled = e->trees_sampled;
    r->joint_steps_in_view = e->joint_steps_in_view;
    choose_settings(call);
    int status = STATUS_OK;
    if (call->as_json) {
        json_t *policies = json_object();
        for (size_t i = 0; i < r->count; i++)
            json_object_set_new(policies, r->standings[i].chosen->name, describe(r->standings[i].chosen));
        status = output_result(json_pack("{so sI}", "policies", policies, "joint_steps_in_view",
                                         (json_int_t)e->joint_steps_in_view),
                               true);
    } else {
        report_write_table(stdout, r);
    }
    if (call->html_path && status == STATUS_OK)
        status = write_html(call);
    FREE_ALL(path_name, scene_name);
    return status;
}

static void show_progress(void *context, double share_done)
{
    progress_show(context, share_done);
}

static int evaluate(eval_call *call, const scene *s, const parallel *workers)
{
    error err;
    camera_path path = {0};
    progress shown = progress_begin("evaluating");
    evaluation e = {.scene = s,
                    .path = &path,
                    .seconds = call->seconds > 0 ? (float)call->seconds : DEFAULT_SECONDS,
                    .trees_per_ring = (uint32_t)call->trees_per_ring,
                    .without_occlusion = call->without_occlusion,
                    .leaf_opacity = (float)call->leaf_opacity,
                    .autumn_share = (float)call->autumn_share,
                    .workers = *workers,
                    .progress = show_progress,
                    .progress_context = &shown};
    bool ok = path_open(&path, call->path, s, e.seconds, &err);
    if (ok && call->seconds == 0 && path.items[path.count - 1].time_s > JOIN_GRACE_S)
        e.seconds = path.items[path.count - 1].time_s;
    ok = ok && evaluation_run(&e, call->contenders.items, call->contenders.count, &err);
    progress_end(&shown);
    free(path.items);
    return ok ? publish(call, &e) : output_failure("%s", err.text);
}

int command_eval(int argc, char **argv)
{
    eval_call call = {.policies = "error",
                      .path = "walking",
                      .tolerance_px = camera_default().tolerance_px,
                      .wind_m_s = -1,
                      .trees_per_ring = 40,
                      .threads = pool_default_threads()};
    const arg args[] = {
        {"SCENE", .help = "a YAML scene", .text = &call.scene_path},
        {"--policy", "NAME,..", "any of error (the default), speed, l1, peak, distance, fixed:N and none",
         .text = &call.policies},
        {"--path", "NAME|FILE", PATH_NAMES "; walking by default", .text = &call.path},
        {"--tolerance", "PX", "the error that the viewer accepts; 2 by default", .number = &call.tolerance_px,
         .low = 0.05, .high = 1000},
        {"--seconds", "S", "how long to run: 20 by default, or a file's length", .number = &call.seconds,
         .low = JOIN_GRACE_S + 0.1, .high = PATH_MAX_SECONDS},
        {"--wind", "V", "a wind speed in place of the scene's", .number = &call.wind_m_s, .low = 0,
         .high = WIND_MAX_SPEED_M_S},
        {"--autumn", "SHARE", "the share of their leaves that broadleaves have shed",
         .number = &call.autumn_share, .low = 0, .high = 1},
        {"--leaf-opacity", "SHARE",
         "how much of each leaf's rectangle is drawn, in place of sough's textures",
         .number = &call.leaf_opacity, .low = 0.001, .high = 1},
        {"--no-occlusion", .help = "hold every tree in view to the tolerance, hidden or not",
         .flag = &call.without_occlusion},
        {"--tune",
         .help = "try each policy at several settings, and report its cheapest that keeps the contract",
         .flag = &call.tune},
        {"--sample", "N", "trees to check in each of eight rings of distance; 40 by default",
         .integer = &call.trees_per_ring, .low = 1, .high = 2000},
        {"--html", "OUT", "also write a report with plots", .text = &call.html_path},
        {"--threads", "N", "threads to run on; the result is the same", .integer = &call.threads, .low = 1,
         .high = POOL_MAX_THREADS},
        ARG_JSON(&call.as_json),
    };
    int status =
        args_parse("sough eval", "Holds level of detail against the full simulation, along a camera's path.",
                   args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    error err;
    if (enter_policies(&call, &err)) {
        parallel workers = pool_start((int)call.threads);
        scene *s = command_load_scene(call.scene_path, &workers, &err);
        if (s && call.wind_m_s >= 0)
            s->wind.speed_m_s = (float)call.wind_m_s;
        status = s ? evaluate(&call, s, &workers) : output_failure("%s", err.text);
        scene_free(s);
        pool_stop(&workers);
    } else {
        status = args_wrong_call("sough eval", "%s", err.text);
    }
    contenders_free(call.contenders.items, call.contenders.count);
    free(call.contenders.items);
    return status;
}
