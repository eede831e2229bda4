/* One solid of 2,016 tetrahedra, set swinging in sough and in Bullet. Each is measured against its own run in
 * small steps, and Bullet gets the cheapest of its methods and steps that is accurate enough. Prints JSON. */
#include "proto/base/clock.h"
#include "sim/soft/body.h"
#include "tests/bench/peers/bullet_soft.h"
#include "tests/support/made_soft.h"

#define TICK_S (1.0f / 30)
#define PEER_SHARE 0.1 /* of the swing */

enum {
    TICKS = 24,
    SMALL_STEPS = 64, /* a tick */
};

typedef struct run {
    vec3 *shifts_m; /* of each node at each tick */
    double tick_s;
} run;

static const soft_level *finest_level(const tree_model *model)
{
    return &model->soft->levels[model->soft->level_count - 1];
}

static vec3 first_velocity_m_s(vec3 rest_m)
{
    return (vec3){0.3f * rest_m.y, 0, 0.6f * rest_m.y};
}

static run run_sough(const tree_model *model, int steps)
{
    const cage_mesh *m = &finest_level(model)->mesh;
    const vec3 still_m_s[SKELETON_ZONES] = {0};
    soft_body *plant = soft_open(model, kernel_fastest(), (soft_ground){{0, -10, 0}, VEC3_UP});
    solver_scratch scratch = {0};
    soft_set_cut(plant, model->soft->level_count - 1, still_m_s);
    plant->resting = false;
    for (uint32_t i = 0; i < m->node_count; i++)
        plant->velocities_m_s[i] = four_of(first_velocity_m_s(m->nodes_m[i]));
    run r = {NEW(vec3, TICKS * m->node_count), -clock_thread_s()};
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < steps; i++)
            soft_step(plant, &(soft_move){.winds_m_s = still_m_s, .dt_s = TICK_S / (float)steps}, &scratch);
        for (uint32_t i = 0; i < m->node_count; i++)
            r.shifts_m[tick * m->node_count + i] = four_xyz(plant->shifts_m[i]);
    }
    r.tick_s = (r.tick_s + clock_thread_s()) / TICKS;
    soft_close(plant);
    free(scratch.memory);
    return r;
}

static run run_bullet(const tree_model *model, bool implicit, int steps)
{
    const soft_dynamics *d = model->soft;
    const soft_level *level = finest_level(model);
    const cage_mesh *m = &level->mesh;
    vec3 *velocities_m_s = NEW(vec3, m->node_count);
    float *masses_kg = NEW(float, m->node_count);
    for (uint32_t i = 0; i < m->node_count; i++) {
        velocities_m_s[i] = first_velocity_m_s(m->nodes_m[i]);
        masses_kg[i] = level->held[i] ? 0 : level->points[i].mass_kg;
    }
    void *engine = bullet_solid_open(&(bullet_solid_def){
        (int)m->node_count, (int)m->count, &m->nodes_m->x, &velocities_m_s->x, masses_kg, m->corners,
        d->shear, d->shear * d->bulk, d->mass_damping_s, d->stiffness_damping_s, implicit});
    run r = {NEW(vec3, TICKS * m->node_count), -clock_thread_s()};
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        vec3 *shifts_m = r.shifts_m + tick * m->node_count;
        for (int i = 0; i < steps; i++)
            bullet_solid_step(engine, TICK_S / (float)steps);
        bullet_solid_read(engine, &shifts_m->x);
        for (uint32_t i = 0; i < m->node_count; i++)
            shifts_m[i] = vec3_sub(shifts_m[i], m->nodes_m[i]);
    }
    r.tick_s = (r.tick_s + clock_thread_s()) / TICKS;
    bullet_solid_close(engine);
    free(velocities_m_s);
    free(masses_kg);
    return r;
}

/* RMS, over the swing. */
static double gap_of(const tree_model *model, run r, run truth)
{
    double gap = 0, swing = 0;
    for (uint32_t i = 0; i < TICKS * finest_level(model)->mesh.node_count; i++) {
        gap += pow(vec3_distance(r.shifts_m[i], truth.shifts_m[i]), 2);
        swing += pow(vec3_length(truth.shifts_m[i]), 2);
    }
    return sqrt(gap / swing);
}

int main(void)
{
    static const int steps[] = {1, 2, 3, 4, 6, 8, 12, 16};
    soft_traits traits = soft_default_traits(SOFT_LATTICE);
    traits.kind = SOFT_TETS;
    traits.drag = 1e-3f; /* Bullet has no air */
    tree_model *model = made_soft_model(made_solid_hedge(), traits);
    const run our_truth = run_sough(model, SMALL_STEPS), ours = run_sough(model, 1);
    const run truth = run_bullet(model, false, SMALL_STEPS);
    double best_s = INFINITY, best_error = NAN;
    for (int implicit = 0; implicit < 2; implicit++)
        for (size_t i = 0; i < COUNT_OF(steps); i++) {
            const run r = run_bullet(model, implicit, steps[i]);
            const double share = gap_of(model, r, truth);
            free(r.shifts_m);
            fprintf(stderr, "soft: Bullet, %s at 1/%d s, takes %.1f ms a tick and is %.3g of the swing off\n",
                    implicit ? "implicit" : "explicit", 30 * steps[i], 1e3 * r.tick_s, share);
            if (share <= PEER_SHARE && r.tick_s < best_s) {
                best_s = r.tick_s;
                best_error = share;
            }
            if (share <= PEER_SHARE || (share < 1 && r.tick_s > best_s))
                break;
        }
    const double apart = gap_of(model, our_truth, truth);
    printf("{\"sough_tick_s\": %.4g, \"sough_error\": %.4g", ours.tick_s, gap_of(model, ours, our_truth));
    if (isfinite(best_s))
        printf(", \"bullet_tick_s\": %.4g, \"bullet_error\": %.4g, \"apart\": %.4g", best_s, best_error,
               apart);
    puts("}");
    free(ours.shifts_m);
    free(our_truth.shifts_m);
    free(truth.shifts_m);
    tree_model_free(model);
    return apart <= PEER_SHARE ? 0 : 1;
}
