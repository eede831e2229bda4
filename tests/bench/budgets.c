/* One greedy client at a time beside a walker's camera, on one thread. It sets the work that ticks are
 * counted to do beside the time that they take, which shows any work that is not counted. */
#include "tests/bench/bench.h"
#include "tests/support/greedy.h"
#include "tests/support/heap.h"

enum {
    VIEWER = 1,
    GREEDY,
    SETTLING_TICKS = 60,
    TICKS = 150,
};

static void count_answer(void *context, uint64_t client, const fields *message)
{
    greedy_client *g = context;
    g->unanswered -= client == GREEDY && value_word(field(message, "type"), "reply|error") >= 0;
}

static void run(bench *b, ticker_def def, greed kind, float spread_m)
{
    driven d;
    if (!driven_open(&d, def, NULL, &(error){0}))
        abort();
    greedy_client g = {&d, GREEDY, ROLE_ADMIN, random_seeded(1, kind), {0, 0, -60}, .spread_m = spread_m};
    request look = {REQUEST_CAMERA, .camera = camera_default()};
    look.camera.eye_m.y = 1.7f;
    d.listener = count_answer;
    d.context = &g;
    driven_join(&d, VIEWER);
    driven_join(&d, GREEDY);
    driven_send(&d, VIEWER, ROLE_VIEW, look);
    driven_run(&d, SETTLING_TICKS);
    const double start_mib = heap_mib(), nominal = ticker_nominal_work(d.host->ticker);
    double most_work = 0, most_s = 0, work = 0, took_s = 0, most_mib = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        /* It dwells on every other request, since some cost most as they change and others as they stand. */
        if (kind < GREEDS && (tick < TICKS / 2 || kind > GREED_GRABS || kind < GREED_CAMERA))
            greedy_ask(&g, kind);
        driven_tick(&d);
        work += d.tick_work;
        took_s += d.tick_s;
        most_work = fmax(most_work, d.tick_work);
        most_s = fmax(most_s, d.tick_s);
        most_mib = tick % 10 ? most_mib : fmax(most_mib, heap_mib() - start_mib);
    }
    char name[64];
    snprintf(name, sizeof name, "%s within %.0f m", kind < GREEDS ? greed_name(kind) : "nothing", spread_m);
    bench_row(b, work / TICKS / nominal, "budgets", "%s: a tick's work", name);
    bench_row(b, most_work / nominal, "budgets", "%s: the most", name);
    bench_row(b, 1e3 * took_s / TICKS, "ms", "%s: a tick's time", name);
    bench_row(b, 1e3 * most_s, "ms", "%s: the longest", name);
    bench_row(b, most_mib, "MiB", "%s: more memory", name);
    driven_close(&d);
}

void bench_budgets(bench *b)
{
    scene *s = bench_load(b, FOREST_PATH);
    ticker_def def = ticker_default_def(s);
    def.parallel = b->workers;
    ticker *measured = ticker_new(&def);
    def.parallel = (parallel){0};
    def.sibling = measured;
    run(b, def, GREEDS, 0);
    for (greed kind = 0; kind < GREEDS; kind++) {
        run(b, def, kind, 30);
        run(b, def, kind, 2000);
    }
    ticker_free(measured);
    scene_free(s);
}
