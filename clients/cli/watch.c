/* `sough watch`: a viewer with no picture. */
#include <inttypes.h>
#include <sough_core.h>
#include <string.h>

#include "clients/cli/base/link.h"
#include "clients/cli/base/model_file.h"
#include "clients/cli/base/output.h"
#include "clients/cli/cache.h"
#include "clients/cli/commands.h"
#include "clients/cli/rows.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/wire/layout.h"
#include "proto/wire/request.h"

/* A stepped daemon's first frame takes real time, however little of the forest's is asked for. */
#define LEAST_PATIENCE_S 10.0

#define WARM_UP_S 5.0 /* models and tiles arrive meanwhile, so the figures leave it out */

typedef struct watch_settings {
    host_port daemon;
    vec3 eye_m, look_m;
    double tolerance_px, leaf_opacity, fov_deg, seconds;
    int64_t every, cut;
    int leaves;
    id_list trees, pinned;
    const char *csv_path, *cache_folder, *models_path;
    bool without_occlusion, plain, local, json;
} watch_settings;

/* The span of time that the figures are for. */
typedef struct tally {
    double from_s;
    uint64_t from_bytes;
    float loosest_px, most_missing_share;
} tally;

typedef struct watcher {
    const watch_settings *settings;
    sough_client *client;
    sough_info info;
    uint64_t frames;
    double elapsed_s;
    tally tally;
    rows rows;
    LIST(sough_tree) trees;
    LIST(sough_transform) joints;
    LIST(sough_piece) pieces;
    LIST(int32_t) owners;
    LIST(bool) gone;
} watcher;

static int read_settings(watch_settings *s, int argc, char **argv)
{
    *s = (watch_settings){.tolerance_px = 2,
                          .leaf_opacity = sough_default_camera().leaf_opacity,
                          .fov_deg = 60,
                          .every = 1,
                          .cut = SOUGH_CUT_AUTOMATIC};
    const arg args[] = {
        ARG_DAEMON(&s->daemon),
        {"--eye", "X,Y,Z", "where the camera is", .vector = &s->eye_m, .required = true},
        {"--look", "X,Y,Z", "a point that it looks at", .vector = &s->look_m, .required = true},
        {"--seconds", "S", "how long; with --clock step, forest time, or this long without a frame",
         .number = &s->seconds, .low = 0.01, .high = 1e7, .required = true},
        {"--tolerance", "PX", "the error accepted (2)", .number = &s->tolerance_px, .low = 0.05,
         .high = WIRE_MAX_TOLERANCE_PX},
        {"--no-occlusion", .help = "hold every tree in view to the tolerance, hidden or not",
         .flag = &s->without_occlusion},
        {"--leaf-opacity", "SHARE", "how much of each leaf's rectangle is drawn (0.3)",
         .number = &s->leaf_opacity, .high = 1},
        {"--fov", "DEG", "vertical field of view (60)", .number = &s->fov_deg, .low = 0.1, .high = 170},
        {"--cut", "N", "simulate levels up to N whatever the error; -1 for none", .integer = &s->cut,
         .low = -1, .high = SKELETON_MAX_LEVELS - 1},
        {"--leaves", WIRE_LEAF_MODES, "force what leaves are", .choice = &s->leaves},
        {"--pin", "ID,..", "prune nothing of these trees, wherever they are", .ids = &s->pinned},
        {"--local", .help = "simulate the sway here, and be streamed only what is pushed", .flag = &s->local},
        {"--cache", "DIR", "keep models here, and do not download them again", .text = &s->cache_folder},
        ARG_MODELS(&s->models_path),
        {"--csv", "OUT", "write each segment's far end, as a renderer would draw it", .text = &s->csv_path},
        {"--every", "N", "only at ticks that N divides (1)", .integer = &s->every, .low = 1, .high = 1e9},
        {"--trees", "ID,..", "only these trees (all that have arrived)", .ids = &s->trees},
        {"--plain", .help = "ask for plain poses rather than compact ones", .flag = &s->plain},
        ARG_JSON(&s->json),
    };
    const int status = args_parse("sough watch", "Subscribes to a daemon as a renderer would.", args,
                                  COUNT_OF(args), argc, argv);
    if (status == STATUS_GO_ON && vec3_distance(s->eye_m, s->look_m) < 1e-6f)
        return args_wrong_call("sough watch", "--eye and --look are the same point; move one");
    return status;
}

static bool subscribe(sough_client *client, const watch_settings *s)
{
    sough_options options = sough_default_options();
    options.cut = (int32_t)s->cut;
    options.leaves = (sough_leaves)s->leaves;
    sough_pin pins[ARGS_MAX_IDS];
    for (size_t i = 0; i < s->pinned.count; i++)
        pins[i] = (sough_pin){.tree = s->pinned.ids[i]};
    sough_camera view = sough_default_camera();
    const vec3 forward = vec3_unit(vec3_sub(s->look_m, s->eye_m), VEC3_ZERO);
    memcpy(view.eye_m, &s->eye_m, sizeof view.eye_m);
    memcpy(view.forward, &forward, sizeof view.forward);
    view.fov_deg = (float)s->fov_deg;
    view.tolerance_px = (float)s->tolerance_px;
    view.occlusion = !s->without_occlusion;
    view.leaf_opacity = (float)s->leaf_opacity;
    return sough_set_camera(client, &view) == SOUGH_OK && sough_set_options(client, &options) == SOUGH_OK &&
           (s->pinned.count == 0 || sough_set_pins(client, pins, s->pinned.count, NULL) == SOUGH_OK);
}

static int compare_ids(const void *a, const void *b)
{
    const uint64_t left = ((const sough_tree *)a)->id, right = ((const sough_tree *)b)->id;
    return (left > right) - (left < right);
}

static void list_wanted_trees(watcher *w)
{
    const size_t held = sough_list_trees(w->client, NULL, 0);
    sough_list_trees(w->client, LIST_RESERVE(w->trees, held), held);
    w->trees.count = 0;
    for (size_t i = 0; i < held; i++)
        if (id_list_admits(&w->settings->trees, w->trees.items[i].id))
            w->trees.items[w->trees.count++] = w->trees.items[i];
    qsort(w->trees.items, w->trees.count, sizeof *w->trees.items, compare_ids);
}

/* A flag for each joint that has been cleared away, or NULL. */
static const bool *find_gone(watcher *w, uint64_t tree, uint32_t joint_count)
{
    const size_t count = sough_get_pieces(w->client, tree, 0, NULL, 0);
    if (count == 0)
        return NULL;
    sough_get_pieces(w->client, tree, 0, LIST_RESERVE(w->pieces, count), count);
    sough_get_owners(w->client, tree, LIST_RESERVE(w->owners, joint_count), joint_count);
    bool *gone = LIST_RESERVE(w->gone, joint_count);
    for (uint32_t i = 0; i < joint_count; i++)
        gone[i] = w->owners.items[i] >= 0 && w->pieces.items[w->owners.items[i]].state == SOUGH_PIECE_GONE;
    return gone;
}

static bool write_rows(watcher *w, uint64_t tick)
{
    list_wanted_trees(w);
    for (const sough_tree *tree = w->trees.items; tree < w->trees.items + w->trees.count; tree++) {
        sough_model model = {.size = sizeof model};
        if (sough_get_model(w->client, tree->model, &model) != SOUGH_OK ||
            sough_set_origin(w->client, tree->position_m) != SOUGH_OK ||
            sough_pose(w->client, tree->id, (double)tick, LIST_RESERVE(w->joints, model.joint_count),
                       model.joint_count, NULL, 0) != SOUGH_OK)
            continue;
        const skeleton s = {.joint_count = model.joint_count, .joints = (skeleton_joint *)model.joints};
        const placement place = {
            tree->id, .position_m = {tree->position_m[0], tree->position_m[1], tree->position_m[2]},
            .scale = tree->scale};
        if (!rows_write_tree(&w->rows, tick, &s, &place, (const transform *)w->joints.items,
                             find_gone(w, tree->id, model.joint_count)))
            return false;
    }
    return true;
}

static bool take_frame(watcher *w, uint64_t tick)
{
    sough_get_info(w->client, &w->info);
    w->frames++;
    w->tally.loosest_px = maxf(w->tally.loosest_px, w->info.tolerance_px);
    w->tally.most_missing_share = maxf(w->tally.most_missing_share, w->info.missing_share);
    if (w->info.stepped)
        w->elapsed_s = (double)w->frames / w->info.tick_rate_hz;
    return !w->rows.file || tick % (uint64_t)w->settings->every != 0 || write_rows(w, tick);
}

/* Starts the figures afresh before the first frame past the warm-up. `w->info` is the last frame's. */
static void end_warm_up(watcher *w, double frame_s)
{
    if (w->tally.from_s == 0 && frame_s > WARM_UP_S)
        w->tally = (tally){.from_s = w->elapsed_s, .from_bytes = w->info.bytes_received};
}

static bool follow(watcher *w)
{
    const double seconds = w->settings->seconds, start_s = clock_now_s();
    const bool stepped = w->info.stepped;
    const double patience_s = stepped ? fmax(seconds, LEAST_PATIENCE_S) : seconds;
    double deadline_s = start_s + patience_s;
    progress shown = progress_begin("watching");
    link_outcome outcome = LINK_EVENT;
    while (outcome == LINK_EVENT && w->elapsed_s < seconds - 1e-9) {
        sough_event event;
        outcome = link_next(w->client, deadline_s, &event);
        if (!stepped)
            w->elapsed_s = clock_now_s() - start_s;
        if (outcome == LINK_EVENT && (event.kind == SOUGH_EVENT_MODEL || event.kind == SOUGH_EVENT_ASSET) &&
            w->settings->cache_folder)
            cache_write(w->settings->cache_folder, &event);
        if (outcome != LINK_EVENT || event.kind != SOUGH_EVENT_FRAME)
            continue;
        const double frame_s = stepped ? w->elapsed_s + 1 / w->info.tick_rate_hz - 1e-6 : w->elapsed_s;
        if (seconds > WARM_UP_S)
            end_warm_up(w, frame_s);
        if (!take_frame(w, event.tick))
            break;
        if (stepped)
            deadline_s = clock_now_s() + patience_s;
        progress_show(&shown, w->elapsed_s / seconds);
    }
    progress_end(&shown);
    return outcome != LINK_FAILED;
}

static int report(watcher *w)
{
    const id_list *wanted = &w->settings->trees;
    for (size_t i = 0; i < wanted->count; i++)
        if (sough_get_tree(w->client, wanted->ids[i], &(sough_tree_state){.size = sizeof(sough_tree_state)}))
            fprintf(stderr, "sough: tree %" PRIu64 " was not sent; look toward it, or --pin it\n",
                    wanted->ids[i]);
    if (w->frames == 0 && w->info.stepped)
        fprintf(stderr, "sough: no frame came; advance this daemon with \"sough ctl HOST:PORT step\"\n");
    const double span_s = w->elapsed_s - w->tally.from_s;
    const double kbit = 8e-3 * (double)(w->info.bytes_received - w->tally.from_bytes);
    return output_result(json_pack("{s:I,s:o,s:o,s:o,s:b}", "frames", (json_int_t)w->frames, "kbit_s",
                                   output_number(span_s > 0 ? kbit / span_s : 0), "tolerance_px",
                                   output_number(w->tally.loosest_px), "missing_share",
                                   output_number(w->tally.most_missing_share), "local", w->info.local),
                         w->settings->json);
}

static int run(watcher *w)
{
    const watch_settings *s = w->settings;
    error err;
    sough_get_info(w->client, &w->info);
    if (s->local && !w->info.local)
        fprintf(stderr,
                "sough: the daemon has another solver, so it streams the sway; use one version of both\n");
    if (!subscribe(w->client, s))
        return output_failure("%s", sough_error(w->client));
    if (s->csv_path && !rows_open(&w->rows, s->csv_path, &err))
        return output_failure("%s", err.text);
    const bool followed = follow(w);
    const bool rows_took_stdout = w->rows.file == stdout;
    if (w->rows.file && !rows_close(&w->rows, &err))
        return output_failure("%s", err.text);
    if (!followed)
        return STATUS_FAILED;
    return rows_took_stdout ? STATUS_OK : report(w);
}

int command_watch(int argc, char **argv)
{
    watch_settings s;
    int status = read_settings(&s, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    sough_client_def def = sough_default_client_def();
    def.plain_poses = s.plain;
    def.local_sway = s.local ? sough_sway_locally() : NULL;
    def.kinds = 1 << SOUGH_KIND_SOFT;
    sough_saved_model shipped = {0};
    if (s.models_path && !model_file_load(s.models_path, &shipped))
        return STATUS_FAILED;
    saved_models saved = s.cache_folder ? cache_read(s.cache_folder) : (saved_models){0};
    if (shipped.data)
        LIST_PUSH(saved, shipped);
    def.saved_models = saved.items;
    def.saved_model_count = saved.count;
    watcher w = {.settings = &s, .client = link_open_with(&s.daemon, def), .info.size = sizeof w.info};
    cache_free(&saved);
    status = w.client ? run(&w) : STATUS_FAILED;
    sough_close(w.client);
    FREE_ALL(w.trees.items, w.joints.items, w.pieces.items, w.owners.items, w.gone.items);
    return status;
}
