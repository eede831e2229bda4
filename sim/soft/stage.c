/* One implicit stage, by ADMM. The local step updates each element's turn, strain and dual; the global step
 * moves the nodes, by conjugate gradients on the model's own factor with each node's axes turned. */
#include <string.h>

#include "sim/soft/body.h"

enum {
    MOST_ROUNDS = 6,      /* of the two steps */
    MOST_ITERATIONS = 16, /* of conjugate gradients, in one round */
    STAGE_ITERATIONS = 40,
};

/* Conjugate gradients stop when the error's energy has fallen to this share. */
#define SOLVED_SHARE 1e-3f

/* A round that turns or stretches no edge by more than the first is the last, since what the linearisation
 * missed is the square of that. No round goes further than the second. */
#define CONVERGED_DISTORTION 0.03f
#define TRUSTED_DISTORTION 0.4f

float level_distortion(const soft_level *level, const four *moves_m)
{
    float most = 0;
    for (uint32_t i = 0; i < level->edge_count; i++) {
        const four apart_m = moves_m[level->edges[2 * i]] - moves_m[level->edges[2 * i + 1]];
        most = maxf(four_dot(apart_m, apart_m) * level->edge_inverses_m2[i], most);
    }
    return sqrtf(most);
}

static const block_factor *nearest_factor(const soft_dynamics *d, const soft_level *level, float stage_s)
{
    const float first_s2 = d->sway_rad_s * d->sway_rad_s, wanted_s2 = first_s2 + stage_inertia_s2(d, stage_s);
    int best = 0;
    float least = INFINITY;
    for (int i = 0; i < level->factor_count; i++) {
        const float ratio = (first_s2 + level->factor_inertias_s2[i]) / wanted_s2;
        if (ratio + 1 / ratio < least) {
            least = ratio + 1 / ratio;
            best = i;
        }
    }
    return &level->factors[best];
}

static void square_up(four turn[3])
{
    const vec3 x = vec3_unit(four_xyz(turn[0]), (vec3){1, 0, 0}), z = vec3_cross(x, four_xyz(turn[1]));
    const vec3 unit_z = vec3_dot(z, z) > 1e-30f ? vec3_unit(z, VEC3_UP) : direction_across(x);
    turn[0] = four_of(x);
    turn[1] = four_of(vec3_cross(unit_z, x));
    turn[2] = four_of(unit_z);
}

static void set_velocities(const workspace *w, float stage_s)
{
    const float rate = 1 / stage_s;
    for (uint32_t i = 0; i < w->level->mesh.node_count; i++)
        w->body->velocities_m_s[i] = (w->body->shifts_m[i] - w->base_m[i]) * rate;
}

/* Leaves the force that is out of balance at each node, and all that the global step's matrix needs. */
static void local_step(workspace *w, float stage_s)
{
    soft_body *body = w->body;
    const soft_dynamics *d = body->model->soft;
    const soft_level *level = w->level;
    const float rate = 1 / stage_s;
    for (uint32_t i = 0; i < level->mesh.node_count; i++) {
        const cage_point *p = &level->points[i];
        const four velocity_m_s = body->velocities_m_s[i];
        w->lags_m[i] = velocity_m_s * d->stiffness_damping_s;
        w->forces_n[i] =
            w->blows_n[i] - (body->shifts_m[i] + w->lags_m[i]) * p->anchor_n_m -
            ((velocity_m_s - w->base_m_s[i]) * rate + velocity_m_s * d->mass_damping_s) * p->mass_kg;
        w->diagonal_n_m[i] =
            p->mass_kg * rate * (rate + d->mass_damping_s) + p->anchor_n_m * w->pass.stiffening;
        w->turns[3 * i] = w->turns[3 * i + 1] = (four){0};
    }
    for (const cage_link *link = level->links; link < level->links + level->link_count; link++)
        tie_spread(&link->tie,
                   (tie_carry(&link->tie, body->shifts_m) + tie_carry(&link->tie, w->lags_m)) *
                       -link->stiffness_n_m,
                   w->forces_n);
    body->kernel->project_cage(&w->pass, body->shifts_m, w->lags_m, w->forces_n, w->turns);
    w->pass.fresh = false;
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        square_up(w->turns + 3 * i);
}

static void resist(const workspace *w, const four *moves_m, four *forces_n)
{
    const soft_level *level = w->level;
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        forces_n[i] = moves_m[i] * w->diagonal_n_m[i];
    for (const cage_link *link = level->links; link < level->links + level->link_count; link++)
        tie_spread(&link->tie, tie_carry(&link->tie, moves_m) * (link->stiffness_n_m * w->pass.stiffening),
                   forces_n);
    w->body->kernel->resist_cage(&w->pass, moves_m, forces_n);
    soft_contacts_resist(w, moves_m, forces_n);
}

static float field_dot(const four *a, const four *b, uint32_t count)
{
    four sum = {0};
    for (uint32_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum[0] + sum[1] + sum[2];
}

/* Leaves `change_m`, and returns the iterations that it took. The factor keeps held nodes still. */
static int global_step(const workspace *w, const block_factor *f, int most)
{
    const uint32_t count = w->level->mesh.node_count;
    memset(w->change_m, 0, count * sizeof(four));
    memset(w->search_m, 0, count * sizeof(four));
    float first = 0, before = INFINITY, gained_j = 0;
    for (int done = 0; done < most; done++) {
        w->body->kernel->solve_factor(f, w->turns, w->forces_n, w->guess_m, w->work);
        const float misfit = field_dot(w->forces_n, w->guess_m, count);
        first = done ? first : misfit;
        if (misfit <= SOLVED_SHARE * first || misfit < 1e-30f)
            return done;
        for (uint32_t i = 0; i < count; i++)
            w->search_m[i] = w->guess_m[i] + w->search_m[i] * (misfit / before);
        before = misfit;
        resist(w, w->search_m, w->image_n);
        const float curvature = field_dot(w->search_m, w->image_n, count);
        if (curvature <= 0)
            return done;
        const float stride = misfit / curvature;
        /* The masses alone would give way further, so this bounds the error without another solve. */
        four most_left_j = {0};
        for (uint32_t i = 0; i < f->count; i++) {
            const uint32_t node = f->nodes[i];
            w->change_m[node] += w->search_m[node] * stride;
            w->forces_n[node] -= w->image_n[node] * stride;
            most_left_j += w->forces_n[node] * w->forces_n[node] / w->diagonal_n_m[node];
        }
        gained_j += stride * misfit;
        if (most_left_j[0] + most_left_j[1] + most_left_j[2] <= SOLVED_SHARE * gained_j)
            return done + 1;
    }
    return most;
}

bool stage_solve(workspace *w, const vec3 winds_m_s[SKELETON_ZONES], float stage_s, float time_s)
{
    const soft_dynamics *d = w->body->model->soft;
    const block_factor *f = nearest_factor(d, w->level, stage_s);
    w->pass.stiffening = 1 + d->stiffness_damping_s / stage_s;
    soft_contacts_stiffen(w, stage_s);
    set_velocities(w, stage_s);
    bool smooth = true, converged = false;
    for (int round = 0, left = STAGE_ITERATIONS; round < MOST_ROUNDS && left > 0 && !converged; round++) {
        local_step(w, stage_s);
        air_push(w, winds_m_s, stage_s);
        const bool touched = soft_contacts_push(w, time_s);
        left -= global_step(w, f, left < MOST_ITERATIONS ? left : MOST_ITERATIONS);
        const float distortion = level_distortion(w->level, w->change_m);
        const float trusted = distortion > TRUSTED_DISTORTION ? TRUSTED_DISTORTION / distortion : 1;
        for (uint32_t i = 0; i < w->level->mesh.node_count; i++)
            w->body->shifts_m[i] += w->change_m[i] *= trusted;
        set_velocities(w, stage_s);
        converged = soft_contacts_agree(w, time_s) && distortion < CONVERGED_DISTORTION;
        smooth &= !touched && trusted == 1;
    }
    soft_contacts_report(w, stage_s);
    return smooth && converged;
}
