/* The contract over a set of woods and winds, and the policies compared over the same set. */
#include "clients/cli/eval/evaluation.h"
#include "clients/cli/eval/plot.h"
#include "clients/cli/eval/rivals.h"
#include "tests/bench/bench.h"

enum {
    WINDS = 3,
    SETTINGS = 5,
    RIVALS = 6
};

#define CORPUS_SPECIES(name, file) "  " name ": {file: '%1$s/lparser/" file ".ls', height: 16, variants: 1}\n"
#define CORPUS_WOOD                                                                                          \
    "sough: 1\nseed: 7\nwind: {speed: 4, canopy_height: 0}\nspecies:\n" CORPUS_SPECIES(                      \
        "a", "k3d-abop-monopodial-tree") CORPUS_SPECIES("b", "k3d-abop-ternary-tree")                        \
        CORPUS_SPECIES("c", "k3d-best-tree") CORPUS_SPECIES("d", "k3d-tree")                                 \
            CORPUS_SPECIES("e", "k3d-palm-tree") CORPUS_SPECIES("f", "v2-abop2")                             \
                CORPUS_SPECIES("g", "v2-tree1") "stands: [{species: [a, b, c, d, e, f, g], scatter: "        \
                                                "{size: [1200, 1200], per_hectare: 100}}]\n"

typedef struct trial {
    const char *wood;
    float wind_m_s;
    double joint_steps_in_view;
} trial;

typedef void trial_reporter(bench *b, const trial *t, const contender *contenders, void *context);

static scene *load_wood(const bench *b, int which)
{
    const char *corpus = getenv("SOUGH_CORPUS");
    if (which == 0)
        return bench_load(b, FOREST_PATH);
    char *yaml = NULL;
    if (!corpus || asprintf(&yaml, CORPUS_WOOD, corpus) < 0) {
        fputs("bench: leaving out the Lparser trees, since SOUGH_CORPUS is not set\n", stderr);
        return NULL;
    }
    scene *s = bench_load_text(b, yaml);
    free(yaml);
    return s;
}

/* Walks through each wood at half, once and twice its wind. */
static void run_trials(bench *b, evaluation e, contender *contenders, size_t count, trial_reporter *report,
                       void *context)
{
    for (int which = 0; which < 2; which++) {
        scene *s = load_wood(b, which);
        if (!s)
            continue;
        camera_path path = {0};
        error err;
        path_open(&path, "walking", s, e.seconds, &err);
        const float own_m_s = s->wind.speed_m_s;
        for (int i = 0; i < WINDS; i++) {
            s->wind.speed_m_s = ldexpf(own_m_s, i - 1);
            e.scene = s;
            e.path = &path;
            e.workers = b->workers;
            b->failed |= !evaluation_run(&e, contenders, count, &err);
            report(b, &(trial){which ? "Lparser" : "forest", s->wind.speed_m_s, e.joint_steps_in_view},
                   contenders, context);
            contenders_free(contenders, count);
        }
        free(path.items);
        scene_free(s);
    }
}

static void report_contract(bench *b, const trial *t, const contender *contenders, void *context)
{
    for (const contender *c = contenders; c < contenders + *(const size_t *)context; c++) {
        char name[64];
        snprintf(name, sizeof name, "%s, %g m/s, %g px", t->wood, t->wind_m_s, c->tolerance_px);
        bench_row(b, c->score.p95_px, "px", "%s: 95th percentile of the worst band", name);
        bench_row(b, c->score.jump_px, "px", "%s: jump", name);
        bench_row(b, t->joint_steps_in_view / fmax(c->joint_steps, 1), "times",
                  "%s: fewer joint-steps than all in view", name);
        bench_row(b, c->kbit_s, "kbit/s", "%s: bandwidth", name);
        b->failed |= !contender_passes(c);
    }
}

void bench_contract(bench *b)
{
    contender contenders[] = {{.tolerance_px = 1}, {.tolerance_px = 2}, {.tolerance_px = 8}};
    size_t count = COUNT_OF(contenders);
    run_trials(b, (evaluation){.seconds = 12, .trees_per_ring = 16}, contenders, count, report_contract,
               &count);
}

/* One setting must serve every trial, so its cost is their sum and its error their worst. */
static void add_trial(bench *b, const trial *t, const contender *contenders, void *context)
{
    (void)b;
    fprintf(stderr, "bench: compared in the %s wood at %g m/s\n", t->wood, t->wind_m_s);
    plot_point *totals = context;
    for (int i = 0; i < RIVALS * SETTINGS; i++)
        totals[i] = (plot_point){totals[i].x + contenders[i].joint_steps,
                                 fmax(totals[i].y, contenders[i].score.p95_px)};
}

/* The least cost at which a curve meets the tolerance, between its settings as a power law. NaN if none does.
 */
static double cost_at(const plot_point *curve, double tolerance_px, double *setting)
{
    for (int i = 0; i < SETTINGS; i++) {
        if (curve[i].y > tolerance_px)
            continue;
        const double back = i ? log(tolerance_px / curve[i].y) / log(curve[i - 1].y / curve[i].y) : 0;
        *setting = i - back;
        return i ? curve[i].x * pow(curve[i - 1].x / curve[i].x, back) : curve[i].x;
    }
    *setting = NAN;
    return NAN;
}

void bench_policies(bench *b)
{
    static const struct {
        const char *name;
        float step; /* between settings */
    } rivals[RIVALS] = {{"error", 1.2f}, {"speed", 1.3f},    {"l1", 1.2f},
                        {"peak", 1.25f}, {"distance", 1.7f}, {"distance, narrow", 1.7f}};
    const float tolerance_px = camera_default().tolerance_px, built_in = SETTINGS - 2;
    contender contenders[RIVALS * SETTINGS];
    for (int i = 0; i < RIVALS * SETTINGS; i++) {
        contenders[i] = (contender){.tolerance_px = tolerance_px};
        if (i / SETTINGS == RIVALS - 1)
            contenders[i].policy = rival_with_bands(0.85f);
        else if (!rival_parse(rivals[i / SETTINGS].name, &contenders[i].policy, &(error){0}))
            abort();
        contenders[i].policy.caution = powf(rivals[i / SETTINGS].step, (float)(i % SETTINGS) - built_in);
    }
    plot_point totals[RIVALS][SETTINGS] = {0};
    run_trials(b, (evaluation){.seconds = 8, .trees_per_ring = 10, .sampled_only = true}, contenders,
               COUNT_OF(contenders), add_trial, totals);

    plot p = {"Error against cost, over all woods and winds",
              "joint-steps",
              "95th percentile of the worst band, px",
              true,
              tolerance_px,
              "tolerance",
              .series_count = RIVALS};
    for (int i = 0; i < RIVALS; i++) {
        double setting;
        bench_row(b, cost_at(totals[i], tolerance_px, &setting) / 1e6, "million",
                  "%s: joint-steps at a worst error of %g px", rivals[i].name, tolerance_px);
        bench_row(b, pow(rivals[i].step, setting - built_in), "times",
                  "%s: the caution that takes, over the built-in one", rivals[i].name);
        bench_row(b, totals[i][(int)built_in].y, "px", "%s: worst error as built in", rivals[i].name);
        p.series[i] = (plot_series){rivals[i].name, totals[i], SETTINGS};
    }
    FILE *out = b->plot_path ? fopen(b->plot_path, "we") : NULL;
    if (out)
        plot_write(out, &p);
    if (b->plot_path && (!out || fclose(out) != 0)) {
        perror(b->plot_path);
        b->failed = true;
    }
}
