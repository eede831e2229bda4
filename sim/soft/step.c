/* One step, in two implicit stages: a diagonally implicit Runge-Kutta method of second order, which leaves a
 * sway its energy and takes all from what is too quick for the step. */
#include <string.h>

#include "proto/base/memory.h"
#include "sim/soft/body.h"

/* As the wind that pruned levels lean by. */
#define LOAD_SMOOTHING_S 0.15f

/* A first guess turns no edge further than this. */
#define BOLDEST_GUESS 0.3f

/* With no memory, it only counts. */
typedef struct carver {
    char *memory;
    size_t used;
} carver;

static void *carve(carver *c, size_t count, size_t item_size)
{
    const size_t at = c->used;
    c->used += (count * item_size + 31) / 32 * 32;
    return c->memory ? c->memory + at : NULL;
}

static void carve_all(workspace *w, carver *c)
{
    const size_t nodes = w->level->mesh.node_count;
    four **fields[] = {&w->base_m,   &w->base_m_s, &w->blows_n,  &w->forces_n, &w->lags_m,
                       &w->change_m, &w->guess_m,  &w->search_m, &w->image_n,  &w->work};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = carve(c, nodes, sizeof(four));
    w->turns = carve(c, 3 * nodes, sizeof(four));
    w->diagonal_n_m = carve(c, nodes, sizeof(float));
    w->crowding = carve(c, nodes, sizeof(float));
    w->chains = carve(c, 3 * nodes, sizeof(uint32_t));
    w->pass.frames = carve(c, w->level->element_rows, sizeof(element_frame));
    w->pass.crease_frames = carve(c, w->level->crease_rows, sizeof(crease_frame));
    w->touches_m = carve(c, w->body->model->soft->touch_count, sizeof(four));
    w->contacts = carve(c, w->contact_room, sizeof(contact));
}

static workspace workspace_open(soft_body *body, const soft_move *move, solver_scratch *scratch)
{
    const soft_dynamics *d = body->model->soft;
    const soft_level *level = body_level(body);
    workspace w = {
        .body = body,
        .level = level,
        .move = move,
        .pass = {.elements = level->elements,
                 .memories = body->memories,
                 .creases = level->creases,
                 .element_rows = level->element_rows,
                 .crease_rows = level->crease_rows,
                 .flat = d->traits.kind == SOFT_CLOTH,
                 .neo_hookean = d->traits.material == SOFT_NEO_HOOKEAN,
                 .fresh = body->fresh,
                 .bulk = d->bulk},
        .contact_room = move->goal_count + 2 * d->touch_count + 4 * level->mesh.node_count,
    };
    carver needed = {0};
    carve_all(&w, &needed);
    carve_all(&w, &(carver){solver_scratch_reserve(scratch, needed.used), 0});
    return w;
}

static bool stays_at_rest(const workspace *w)
{
    bool still = w->body->resting && !w->move->blow_count;
    for (int zone = 0; still && zone < SKELETON_ZONES; zone++)
        still = vec3_dot(w->move->winds_m_s[zone], w->move->winds_m_s[zone]) == 0;
    return still && !w->contact_count;
}

/* The body coasts for a while, though not for much of a sway. */
static void guess(const workspace *w, float ahead_s)
{
    soft_body *body = w->body;
    const float phase = ahead_s * body->model->soft->sway_rad_s;
    const float coast_s = minf(ahead_s / (1 + phase * phase),
                               BOLDEST_GUESS / (level_distortion(w->level, body->velocities_m_s) + 1e-12f));
    for (uint32_t i = 0; i < w->level->mesh.node_count; i++)
        body->shifts_m[i] += body->velocities_m_s[i] * coast_s;
}

static void advance(workspace *w)
{
    soft_body *body = w->body;
    const uint32_t count = w->level->mesh.node_count;
    const float dt_s = w->move->dt_s, first_s = STAGE_SHARE * dt_s, rest_s = dt_s - first_s;
    /* The wind is given at the step's start, and is carried on to its middle. */
    const float onward = body->last_dt_s > 0 ? 0.5f * minf(dt_s / body->last_dt_s, 1) : 0;
    vec3 winds_m_s[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = vec3_mix(body->winds_m_s[zone], w->move->winds_m_s[zone], 1 + onward);
    memcpy(w->base_m, body->shifts_m, count * sizeof(four));
    memcpy(w->base_m_s, body->velocities_m_s, count * sizeof(four));
    guess(w, first_s);
    /* The second stage carries on the first one's change, which after a jolt would overshoot. Backward Euler
     * then takes the rest of the step. */
    const bool smooth = stage_solve(w, winds_m_s, first_s, first_s) && !body->fresh;
    const float carried = smooth ? rest_s / first_s : 1;
    for (uint32_t i = 0; i < count; i++) {
        w->base_m[i] += (body->shifts_m[i] - w->base_m[i]) * carried;
        w->base_m_s[i] += (body->velocities_m_s[i] - w->base_m_s[i]) * carried;
    }
    guess(w, rest_s);
    stage_solve(w, winds_m_s, smooth ? first_s : rest_s, dt_s);
    body->fresh = body->resting = false;
}

static void begin(soft_body *body, const soft_move *move)
{
    const uint32_t count = body_level(body)->mesh.node_count;
    memcpy(body->earlier_shifts_m, body->shifts_m, count * sizeof(four));
    memcpy(body->earlier_velocities_m_s, body->velocities_m_s, count * sizeof(four));
    memcpy(body->earlier_bends, body->bends, body->model->skeleton.level_end[body->cut] * sizeof(four));
    body->earlier_load = body->load;
    body->load = vec3_mix(body->load, cage_load(&body->model->skeleton, move->winds_m_s),
                          1 - expf(-move->dt_s / LOAD_SMOOTHING_S));
}

static bool is_finite(const soft_body *body)
{
    four sum = {0};
    for (uint32_t i = 0; i < body_level(body)->mesh.node_count; i++)
        sum += body->shifts_m[i] + body->velocities_m_s[i];
    return vec3_is_finite(four_xyz(sum)) && vec3_is_finite(body->load);
}

bool soft_step(soft_body *body, const soft_move *move, solver_scratch *scratch)
{
    for (uint32_t i = 0; i < move->obstacle_count; i++)
        move->obstacles[i].impulse_n_s = move->obstacles[i].moment_n_m_s = VEC3_ZERO;
    for (uint32_t i = 0; i < move->goal_count; i++)
        move->goals[i].impulse_n_s = VEC3_ZERO;
    if (body->cut < 0 || !(move->dt_s > 0))
        return true;
    const uint64_t saved = kernel_flush_denormals();
    workspace w = workspace_open(body, move, scratch);
    begin(body, move);
    soft_contacts_find(&w);
    if (!stays_at_rest(&w)) {
        if (!soft_unstick(&w))
            advance(&w);
        soft_contacts_remember_self(&w);
        body_split(body, body->shifts_m, body->load, body->bends, w.work);
    }
    memcpy(body->winds_m_s, move->winds_m_s, sizeof body->winds_m_s);
    body->last_dt_s = move->dt_s;
    const bool sound = is_finite(body);
    kernel_restore_denormals(saved);
    return sound;
}
