/* The contract with occlusion, on every path through five kinds of wood; and what occlusion saves. */
#include "clients/cli/eval/evaluation.h"
#include "proto/base/clock.h"
#include "tests/bench/bench.h"

#define WOOD(seed, species, per_hectare, wind)                                                               \
    "sough: 1\nwind: {" wind "}\nseed: " #seed                                                               \
    "\nterrain: {relief: 45, spacing: 900}\nstands:\n  - species: [" species "]\n"                           \
    "    height: [12, 25]\n    scatter: {size: [2000, 2000], per_hectare: " #per_hectare "}\n"

#define OPEN "canopy_height: 0"

#define AIR_HEIGHT_M 45.0f
#define AIR_PITCH_RAD 0.35f

/* No number has been tuned on the seeds of the middle three. Keep it so. */
static const struct wood {
    const char *name, *yaml; /* the second is NULL for the reference forest */
    float autumn_share;
    bool from_air;
} woods[] = {
    {.name = "forest"},
    {"sparse", .yaml = WOOD(9205, "spruce, pine, birch, aspen, oak", 60, OPEN)},
    {"leafless", WOOD(9206, "birch, aspen, oak", 400, OPEN), .autumn_share = 1},
    {"sheltered", .yaml = WOOD(9207, "spruce, pine, birch, aspen, oak", 400, "")},
    {"air", .from_air = true},
};

static scene *load_wood(const bench *b, const struct wood *w)
{
    return w->yaml ? bench_load_text(b, w->yaml) : bench_load(b, FOREST_PATH);
}

static camera_path open_path(const struct wood *w, const char *name, const scene *s, float seconds)
{
    camera_path path = {0};
    path_open(&path, name, s, seconds, &(error){0});
    for (path_key *key = path.items; w->from_air && key < path.items + path.count; key++) {
        key->eye_m.y = scene_ground_m(s, key->eye_m.x, key->eye_m.z) + AIR_HEIGHT_M;
        key->forward =
            vec3_add_scaled(vec3_scale(key->forward, cosf(AIR_PITCH_RAD)), VEC3_UP, -sinf(AIR_PITCH_RAD));
    }
    return path;
}

static void check_path(bench *b, const struct wood *w, const ticker *calibrated, const char *name)
{
    const scene *s = calibrated->def.scene;
    contender c = {.tolerance_px = camera_default().tolerance_px};
    evaluation e = {s, .seconds = 8,
                    /* With fewer, one tree stands for more than the 5% of a band that may be over. */
                    .trees_per_ring = 40, .autumn_share = w->autumn_share, .workers = b->workers,
                    .sibling = calibrated};
    camera_path path = open_path(w, name, s, e.seconds);
    e.path = &path;
    b->failed |= !evaluation_run(&e, &c, 1, &(error){0});
    char trial[64];
    snprintf(trial, sizeof trial, "%s, %g m/s, %s", w->name, s->wind.speed_m_s, name);
    bench_row(b, c.score.p95_px, "px", "%s: worst 95th percentile", trial);
    bench_row(b, c.score.jump_px, "px", "%s: jump", trial);
    bench_row(b, 100 * c.score.kept_share, "%", "%s: within the reported", trial);
    b->failed |= c.score.kept_share < CONTRACT_SHARE || c.score.jump_px >= 0.5f * c.tolerance_px;
    contenders_free(&c, 1);
    free(path.items);
}

void bench_paths(bench *b)
{
    static const char *const paths[] = {"standing", "walking",     "flying",       "turning",
                                        "zooming",  "teleporting", "sidestepping", "leaving"};
    static const float winds_m_s[] = {2, 4, 8, 14};
    for (const struct wood *w = woods; w < woods + COUNT_OF(woods); w++) {
        scene *s = load_wood(b, w);
        ticker_def def = ticker_default_def(s);
        def.parallel = b->workers;
        ticker *calibrated = ticker_new(&def);
        for (size_t i = 0; i < COUNT_OF(winds_m_s) * COUNT_OF(paths); i++) {
            s->wind.speed_m_s = winds_m_s[i / COUNT_OF(paths)];
            check_path(b, w, calibrated, paths[i % COUNT_OF(paths)]);
        }
        ticker_free(calibrated);
        scene_free(s);
    }
}

typedef struct walker {
    ticker *ticker;
    double cpu_s, trees, bytes;
} walker;

static void count_bytes(void *context, uint64_t viewer_id, buffer messages)
{
    (void)viewer_id;
    ((walker *)context)->bytes += (double)messages.size;
    buffer_free(&messages);
}

/* The two take each tick in turn, so that a change in the machine's speed meets both alike. */
static void compare_walkers(bench *b, const struct wood *w, const scene *s)
{
    enum {
        JOINING_TICKS = 90,
        TICKS = 900
    };
    camera_path path = open_path(w, "walking", s, (JOINING_TICKS + TICKS) / 30.0f);
    ticker_def def = ticker_default_def(s);
    def.stepped = true;
    walker both[2] = {0};
    for (int on = 0; on < 2; on++) {
        def.sibling = both[on].ticker = ticker_new(&def);
        both[on].ticker->rules.world.autumn = (autumn){w->autumn_share, .to_share = w->autumn_share};
        ticker_join(both[on].ticker, 1, &(hello_request){.encoding = ENCODING_COMPACT});
    }
    for (int i = 0; i < 2 * (JOINING_TICKS + TICKS); i++) {
        const int tick = i / 2;
        walker *next = &both[i % 2];
        *next = tick == JOINING_TICKS ? (walker){.ticker = next->ticker} : *next;
        camera c = path_camera(&path, (float)tick / 30);
        c.occlusion = i % 2;
        viewer_set_camera(next->ticker->viewers.items[0], &c);
        const double start_s = clock_thread_s();
        ticker_advance(next->ticker, 0, count_bytes, next);
        next->cpu_s += clock_thread_s() - start_s;
        next->trees += (double)ticker_stats(next->ticker).trees_simulated;
    }
    for (int on = 0; on < 2; on++) {
        char trial[64];
        snprintf(trial, sizeof trial, "%s, %g m/s, occlusion %s", w->name, s->wind.speed_m_s,
                 on ? "on" : "off");
        bench_row(b, 1e3 * both[on].cpu_s / TICKS, "ms", "%s: CPU a tick", trial);
        bench_row(b, both[on].trees / TICKS, "trees", "%s: streamed", trial);
        bench_row(b, both[on].bytes * 30 / 125 / TICKS, "kbit/s", "%s: bandwidth", trial);
        ticker_free(both[on].ticker);
    }
    free(path.items);
}

void bench_occlusion(bench *b)
{
    for (const struct wood *w = woods; w < woods + COUNT_OF(woods); w++) {
        scene *s = load_wood(b, w);
        for (int wind_m_s = 4; wind_m_s <= 8; wind_m_s *= 2) {
            s->wind.speed_m_s = (float)wind_m_s;
            compare_walkers(b, w, s);
        }
        scene_free(s);
    }
}
