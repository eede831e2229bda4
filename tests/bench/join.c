/* Joining the reference forest over a simulated slow link, and the tiles that a walker then needs. */
#include "lod/tick/bake.h"
#include "proto/base/clock.h"
#include "tests/bench/bench.h"
#include "tests/support/slow_link.h"

#define LINK_KBIT_S 256.0
#define LONGEST_S 90.0
#define EYE_HEIGHT_M 1.7f
#define WALK_M_S 1.5f

enum {
    NEAREST = 25,
    DELAY_TICKS = 1,
    HANDSHAKE_TICKS = 3 * DELAY_TICKS, /* TCP's round trip, and then the hello's way to the daemon */
    PLACES = 5,
};

static camera camera_on_ground(const scene *s, float x_m, float z_m)
{
    camera c = camera_default();
    c.eye_m = (vec3){x_m, scene_ground_m(s, x_m, z_m) + EYE_HEIGHT_M, z_m};
    return c;
}

/* The first is at the corner of four tiles. */
static camera camera_at_place(const scene *s, int place)
{
    return camera_on_ground(s, 417.0f * (float)place, -283.0f * (float)place);
}

typedef struct join_figures {
    double near_s, picture_s, frames_s;
} join_figures;

static join_figures time_join(ticker *t, camera c, const buffer *shipped)
{
    const placement *nearest[NEAREST];
    find_nearest_trees(t->def.scene, c.eye_m, nearest, NEAREST);
    slow_link l = {0};
    model_cache_add(&l.replica.cache, (bytes){shipped->data, shipped->size});
    slow_link_open(&l, t, LINK_KBIT_S, DELAY_TICKS);
    viewer_set_camera(l.viewer, &c);
    join_figures out = {LONGEST_S, LONGEST_S, 0};
    for (double now_s = 0; now_s < fmax(out.near_s, out.picture_s);) {
        slow_link_tick(&l);
        now_s = (double)(l.ticks + HANDSHAKE_TICKS) / t->def.rate_hz;
        int drawable = 0;
        for (int i = 0; i < NEAREST; i++)
            drawable += slow_link_can_draw(&l, nearest[i]);
        if (drawable == NEAREST)
            out.near_s = fmin(out.near_s, now_s);
        if (l.frames && replica_frame(&l.replica, 0)->missing_share < 0.01f)
            out.picture_s = fmin(out.picture_s, now_s);
        out.frames_s = (double)l.frames / now_s;
    }
    slow_link_close(&l);
    return out;
}

static void time_joins(bench *b, ticker *t, const buffer *shipped, const char *name)
{
    join_figures worst = {0, 0, INFINITY};
    for (int place = 0; place < PLACES; place++) {
        const join_figures next = time_join(t, camera_at_place(t->def.scene, place), shipped);
        worst = (join_figures){fmax(worst.near_s, next.near_s), fmax(worst.picture_s, next.picture_s),
                               fmin(worst.frames_s, next.frames_s)};
    }
    bench_row(b, worst.near_s, "s", "%s: the 25 nearest trees, at the worst place", name);
    bench_row(b, worst.picture_s, "s", "%s: 99%% of the picture, at the worst place", name);
    bench_row(b, worst.frames_s, "Hz", "%s: frames meanwhile", name);
}

/* The bytes of all the tiles and models that a viewer with this camera lacks. */
static double asset_bytes(viewer *v, camera c)
{
    buffer out = {0};
    viewer_set_camera(v, &c);
    v->interest.predicted.camera = c;
    asset_streamer_send(&v->assets, &v->interest,
                        (asset_priorities){&v->visibility, v->relevancy.missing_pixels, false},
                        (asset_budget){SIZE_MAX, UINT32_MAX}, &out);
    const double size = (double)out.size;
    buffer_free(&out);
    return size;
}

static void weigh_join(bench *b, ticker *t, hello_request hello, const char *name)
{
    enum {
        WALK_S = 1000
    };
    const scene *s = t->def.scene;
    viewer *v = ticker_join(t, 1, &hello);
    double start_s = clock_thread_s(), walk_bytes = 0;
    const double join_bytes = asset_bytes(v, camera_at_place(s, 0));
    bench_row(b, 1e3 * (clock_thread_s() - start_s), "ms", "%s: CPU for the first join", name);
    bench_row(b, join_bytes / 1e3, "kB", "%s: a whole join", name);
    start_s = clock_thread_s();
    for (int second = 1; second <= WALK_S; second++)
        walk_bytes += asset_bytes(
            v, camera_on_ground(s, 0.6f * WALK_M_S * (float)second, 0.8f * WALK_M_S * (float)second));
    bench_row(b, 1e6 * (clock_thread_s() - start_s) / WALK_S, "us", "%s: CPU for a walker's tiles, a second",
              name);
    bench_row(b, walk_bytes / 125 / WALK_S, "kbit/s", "%s: a walker's tiles", name);
    ticker_leave(t, v);
}

void bench_join(bench *b)
{
    scene *s = bench_load(b, FOREST_PATH);
    ticker_def def = ticker_default_def(s);
    def.parallel = b->workers;
    ticker *t = ticker_new(&def);
    weigh_join(b, t, (hello_request){.encoding = ENCODING_PLAIN, .compressed = true}, "exact, with zstd");
    weigh_join(b, t, (hello_request){.encoding = ENCODING_COMPACT}, "coded");
    buffer shipped = {0};
    ticker_bake_file(t, true, &shipped);
    bench_row(b, (double)shipped.size / 1e3, "kB", "coded: the models alone");
    time_joins(b, t, &(buffer){0}, "nothing cached");
    time_joins(b, t, &shipped, "models shipped");
    buffer_free(&shipped);
    ticker_free(t);
    scene_free(s);
}
