/* One tree in sough, MuJoCo and Bullet: what each costs, and how far each is from a run in small steps. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/base/memory.h"
#include "sim/import/species.h"
#include "tests/bench/peers/trace.h"
#include "util/args/args.h"

/* Sough must follow the oracle to this share of the swing. A peer may take any step that keeps within twice
 * that. */
#define ORACLE_SHARE 0.05
#define PEER_SHARE (2 * ORACLE_SHARE)

enum {
    SMALL_STEPS = 8, /* a tick */
    TIMINGS = 2,
};

static const peer *const peers[] = {
#ifdef SOUGH_WITH_MUJOCO
    &mujoco_peer,
#endif
#ifdef SOUGH_WITH_BULLET
    &bullet_peer,
#endif
    NULL};

#ifdef SOUGH_WITH_MUJOCO
static const peer *const oracle = &mujoco_peer;
#else
static const peer *const oracle = NULL;
#endif

typedef struct contest {
    const tree_model *model;
    trace truth;
    double swing_m;
} contest;

typedef struct score {
    int steps;
    double cpu_s, error_m;
} score;

/* `p` is NULL for sough. */
static trace run(const tree_model *model, const peer *p, int steps)
{
    return p ? trace_peer(model, p, steps) : trace_sough(model, steps);
}

static score attempt(const contest *c, const peer *p, int steps)
{
    const trace t = run(c->model, p, steps);
    const score s = {steps, t.cpu_s, t.tips_m ? trace_gap_m(c->model, &t, &c->truth) : INFINITY};
    free(t.tips_m);
    return s;
}

/* The longest step that is accurate enough, or else that a shorter one hardly improves on. */
static score tune(const contest *c, const peer *p)
{
    score best = {.error_m = INFINITY};
    for (const int *steps = p->steps_a_tick; *steps && best.error_m > PEER_SHARE * c->swing_m; steps++) {
        const score s = attempt(c, p, *steps);
        fprintf(stderr, "peers: %s at 1/%d s ", p->name, TRACE_RATE_HZ * *steps);
        if (isfinite(s.error_m))
            fprintf(stderr, "is %.2f cm off\n", 100 * s.error_m);
        else
            fputs("diverges\n", stderr);
        if (s.error_m > 0.9 * best.error_m)
            break;
        best = s;
    }
    return best;
}

static void print_score(const contest *c, const peer *p, score s)
{
    if (!isfinite(s.error_m))
        return;
    for (int i = 1; i < TIMINGS; i++)
        s.cpu_s = fmin(s.cpu_s, attempt(c, p, s.steps).cpu_s);
    const char *name = p ? p->name : "sough";
    printf(", \"%s_cpu_s\": %.4g, \"%s_error_m\": %.4g, \"%s_step_hz\": %d", name, s.cpu_s, name, s.error_m,
           name, TRACE_RATE_HZ * s.steps);
}

static int compete(const tree_model *model)
{
    fprintf(stderr, "peers: running %s at 1/%d s, to compare with\n", oracle ? oracle->name : "sough",
            TRACE_RATE_HZ * SMALL_STEPS);
    contest c = {model, run(model, oracle, SMALL_STEPS), 0};
    if (!c.truth.tips_m) {
        fputs("peers: the run in small steps failed\n", stderr);
        return STATUS_FAILED;
    }
    c.swing_m = trace_swing_m(model, &c.truth);
    const score ours = attempt(&c, NULL, 1);
    printf("{\"joints\": %u, \"swing_m\": %.4g", model->skeleton.joint_count, c.swing_m);
    print_score(&c, NULL, ours);
    for (const peer *const *p = peers; *p; p++)
        print_score(&c, *p, tune(&c, *p));
    const double share = ours.error_m / c.swing_m;
    if (isfinite(share) && oracle)
        printf(", \"oracle_share\": %.4g", share);
    puts("}");
    free(c.truth.tips_m);
    if (!oracle || share <= ORACLE_SHARE)
        return STATUS_OK;
    fprintf(stderr, "peers: sough is %.1f%% of the swing from MuJoCo, which is over %g%%\n", 100 * share,
            100 * ORACLE_SHARE);
    return STATUS_FAILED;
}

int main(int argc, char **argv)
{
    const char *preset = "birch";
    const arg args[] = {{"--preset", "NAME", "the species (birch)", .text = &preset}};
    int status = args_parse("sough_bench_peers", "Runs one tree in sough and in its peers, and prints JSON.",
                            args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    error err;
    scene_model grown;
    species *s = species_from_preset(preset, &err);
    const growth g = s ? species_default_growth(s) : (growth){0};
    if (s && species_grow(s, preset, &g, &grown, &err)) {
        const wind_settings open_ground = wind_default_settings();
        tree_model_shelter(grown.model, &open_ground);
        status = compete(grown.model);
        scene_model_free(&grown);
    } else {
        fprintf(stderr, "peers: %s\n", err.text);
        status = STATUS_FAILED;
    }
    species_free(s);
    return status;
}
