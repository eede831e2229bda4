/* Makes each coarse cage move as the finest does, and factors them all. A coarse cage locks, so it is
 * softened until it stores the same energy in the same places under the same loads, and then weighed to ring
 * alike. */
#include <string.h>

#include "proto/base/memory.h"
#include "sim/soft/dynamics.h"

enum {
    TUNING_ROUNDS = 5,
    MODE_ROUNDS = 16,
};

/* Of one factorisation. A large cage makes do with fewer factors, and a larger one is refused. */
#define CHEAP_FLOPS 1e6
#define COSTLY_FLOPS 3e8
#define MOST_FLOPS 1.2e10

/* The same on every processor of a kind, so that they all make the same model. */
static void solve(const block_factor *f, four *field)
{
    four *work = memory_new_aligned(f->count, sizeof(four));
    kernel_of(KERNEL_PORTABLE)->solve_factor(f, NULL, field, field, work);
    memory_free(work);
}

void level_restrict(const kernel *k, const soft_level *finer, const four *finer_m, four *coarser_m,
                    four *work)
{
    const soft_level *level = finer - 1;
    memset(coarser_m, 0, level->mesh.node_count * sizeof *coarser_m);
    for (uint32_t i = 0; i < finer->mesh.node_count; i++)
        tie_spread(&finer->coarser[i], finer_m[i] * finer->points[i].share, coarser_m);
    k->solve_factor(&level->fit, NULL, coarser_m, coarser_m, work);
}

/* Least squares over the finer cage's free nodes. A little smoothness settles the nodes that carry few. */
static bool factor_fit(soft_level *level, level_draft *own)
{
    const soft_level *finer = level + 1;
    block_matrix *m = &own->stiffness; /* whose pattern has every element's nodes */
    matrix_clear(m);
    for (uint32_t i = 0; i < finer->mesh.node_count; i++)
        for (int at = 0; at < 16 && !finer->held[i]; at++) {
            const cage_tie *tie = &finer->coarser[i];
            const block b =
                block_diagonal(finer->points[i].share * tie->weights[at / 4] * tie->weights[at % 4]);
            if (b.at[0][0] != 0)
                matrix_add(m, tie->joints[at / 4], tie->joints[at % 4], &b);
        }
    const double smoothness = 1e-4 / level->mesh.node_count;
    const block own_end = block_diagonal(1.001 * smoothness), other_end = block_diagonal(-smoothness);
    for (uint32_t i = 0; i < 2 * level->edge_count; i++) {
        matrix_add(m, level->edges[i], level->edges[i], &own_end);
        matrix_add(m, level->edges[i], level->edges[i ^ 1], &other_end);
    }
    return matrix_factor(m, NULL, 0, &level->fit);
}

static bool respond(const soft_dynamics *d, soft_level *level, level_draft *own)
{
    stiffness_assemble(d, level, own);
    level->factor_count = 1;
    if (!matrix_factor(&own->stiffness, NULL, 0, &level->factors[0]))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        level_unit_load(d, level, axis, own->response[axis]);
        solve(&level->factors[0], own->response[axis]);
    }
    return true;
}

/* The slowest sway that the wind stirs, by inverse iteration. 0 if nothing can move. */
static float find_sway_rad_s(const soft_level *level, const level_draft *own)
{
    const uint32_t count = level->mesh.node_count;
    four *shape = memory_new_aligned(2 * count, sizeof(four)), *next = shape + count;
    for (uint32_t i = 0; i < count; i++)
        shape[i] = own->response[0][i] + own->response[1][i] * 0.7f + own->response[2][i] * 1.3f;
    double square_s2 = 0;
    for (int round = 0; round < MODE_ROUNDS; round++) {
        float largest = 1e-30f;
        for (uint32_t i = 0; i < count; i++)
            largest = maxf(largest, fabsf(shape[i][0]) + fabsf(shape[i][1]) + fabsf(shape[i][2]));
        for (uint32_t i = 0; i < count; i++) {
            shape[i] /= largest;
            next[i] = shape[i] * level->points[i].mass_kg;
        }
        solve(&level->factors[0], next);
        double stiff = 0, heavy = 1e-300;
        for (uint32_t i = 0; i < count; i++) {
            stiff += (double)level->points[i].mass_kg * four_dot(next[i], shape[i]);
            heavy += (double)level->points[i].mass_kg * four_dot(next[i], next[i]);
            shape[i] = next[i];
        }
        square_s2 = stiff / heavy;
    }
    memory_free(shape);
    return (float)sqrt(square_s2);
}

/* Two numbers for each node, by which cages are compared. */
typedef struct portrait {
    float *energies_j, *inertias; /* mass times shift squared */
} portrait;

static portrait portray(const soft_dynamics *d, const soft_level *level, const level_draft *own)
{
    const portrait p = {NEW(float, level->mesh.node_count), NEW(float, level->mesh.node_count)};
    stiffness_energies(d, level, own, own->response, p.energies_j);
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        for (int axis = 0; axis < 3; axis++)
            p.inertias[i] +=
                level->points[i].mass_kg * four_dot(own->response[axis][i], own->response[axis][i]);
    return p;
}

static void portrait_free(portrait p)
{
    FREE_ALL(p.energies_j, p.inertias);
}

/* Frees the finer one. */
static portrait portrait_coarsen(portrait fine, const soft_level *finer)
{
    const uint32_t count = finer[-1].mesh.node_count;
    const portrait p = {NEW(float, count), NEW(float, count)};
    for (uint32_t i = 0; i < finer->mesh.node_count; i++)
        for (int k = 0; k < 4; k++) {
            const cage_tie *tie = &finer->coarser[i];
            p.energies_j[tie->joints[k]] += tie->weights[k] * fine.energies_j[i];
            p.inertias[tie->joints[k]] += tie->weights[k] * fine.inertias[i];
        }
    portrait_free(fine);
    return p;
}

/* For each node, its island's sum of one thing over its sum of another. The caller frees. */
static float *island_ratios(const cage_mesh *m, const float *over, const float *under)
{
    uint32_t *islands = cage_islands(m);
    double *sums = NEW(double, 2 * m->node_count);
    float *ratios = NEW(float, m->node_count);
    for (uint32_t i = 0; i < m->node_count; i++) {
        sums[2 * islands[i]] += over[i];
        sums[2 * islands[i] + 1] += under[i];
    }
    for (uint32_t i = 0; i < m->node_count; i++) {
        const double *sum = sums + 2 * islands[i];
        ratios[i] = sum[0] > 0 && sum[1] > 0 ? (float)(sum[0] / sum[1]) : 1;
    }
    FREE_ALL(islands, sums);
    return ratios;
}

/* Under a given load, energy goes inversely as stiffness. `locally` is how far to trust that within an
 * island.
 */
static void soften(const cage_mesh *m, level_draft *own, const float *have_j, const float *want_j,
                   float locally)
{
    float *ratios = island_ratios(m, have_j, want_j), floor_j = 1e-30f;
    for (uint32_t i = 0; i < m->node_count; i++)
        floor_j += 0.1f * want_j[i] / (float)m->node_count;
    for (uint32_t e = 0; e < m->count; e++) {
        const uint32_t *c = cage_corners(m, e);
        float have = floor_j, want = floor_j;
        for (uint32_t i = 0; i < m->corners_each; i++) {
            have += have_j[c[i]] / ratios[c[0]];
            want += want_j[c[i]];
        }
        own->firmness[e] = clampf(
            own->firmness[e] * ratios[c[0]] * powf(clampf(have / want, 0.4f, 2.5f), locally), 1e-4f, 100);
    }
    memory_free(ratios);
}

static bool match(const soft_dynamics *d, soft_level *level, level_draft *own, portrait wanted)
{
    for (int round = 0; round <= TUNING_ROUNDS; round++) {
        if (!respond(d, level, own))
            return false;
        const portrait p = portray(d, level, own);
        if (round < TUNING_ROUNDS) {
            soften(&level->mesh, own, p.energies_j, wanted.energies_j, round < TUNING_ROUNDS - 2 ? 0.7f : 0);
        } else {
            float *ratios = island_ratios(&level->mesh, wanted.inertias, p.inertias);
            for (uint32_t i = 0; i < level->mesh.node_count; i++)
                level->points[i].mass_kg *= clampf(ratios[i], 0.3f, 2);
            memory_free(ratios);
        }
        portrait_free(p);
    }
    return true;
}

static bool factor_steps(const soft_dynamics *d, soft_level *level, const level_draft *own)
{
    static const float steps_s[MOST_FACTORS - 1] = {1.0f / 30, 1.0f / 120, 1.0f / 9,  1.0f / 16,
                                                    1.0f / 60, 1.0f / 4,   1.0f / 240};
    const double flops = own->stiffness.factor_flops;
    const int count = flops < CHEAP_FLOPS ? MOST_FACTORS - 1 : flops < COSTLY_FLOPS ? 3 : 1;
    float *masses_kg = NEW(float, level->mesh.node_count);
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        masses_kg[i] = level->points[i].mass_kg;
    bool definite = true;
    for (int i = 0; i < count; i++) {
        const float inertia_s2 = stage_inertia_s2(d, STAGE_SHARE * steps_s[i]);
        level->factor_inertias_s2[level->factor_count] = inertia_s2;
        definite &=
            matrix_factor(&own->stiffness, masses_kg, inertia_s2, &level->factors[level->factor_count++]);
    }
    memory_free(masses_kg);
    return definite;
}

static bool tune_coarser(soft_draft *draft)
{
    soft_dynamics *d = draft->d;
    const int finest = d->level_count - 1;
    portrait wanted = portray(d, &d->levels[finest], &draft->levels[finest]);
    bool sound = true;
    for (int i = finest - 1; i >= 0 && sound; i--) {
        soft_level *level = &d->levels[i];
        level_draft *own = &draft->levels[i];
        wanted = portrait_coarsen(wanted, level + 1);
        sound = factor_fit(level, own) && match(d, level, own, wanted);
        four *work = memory_new_aligned(level->mesh.node_count, sizeof(four));
        for (int axis = 0; axis < 3 && sound; axis++) {
            level_restrict(kernel_of(KERNEL_PORTABLE), level + 1, own[1].wanted[axis], own->wanted[axis],
                           work);
            for (uint32_t node = 0; node < level->mesh.node_count; node++)
                level->points[node].offset.along[axis] =
                    four_xyz(own->wanted[axis][node] - own->response[axis][node]);
        }
        memory_free(work);
    }
    portrait_free(wanted);
    return sound;
}

static bool refuse_singular(error *err)
{
    return error_set(err,
                     "its stiffness is too uneven to solve; check its modulus and density against its size");
}

bool draft_tune(soft_draft *draft, error *err)
{
    soft_dynamics *d = draft->d;
    for (int i = 0; i < d->level_count; i++) {
        level_draft *own = &draft->levels[i];
        stiffness_open(d, &d->levels[i], own);
        if (!(own->stiffness.factor_flops <= MOST_FLOPS))
            return error_set(err, "its cage of %u elements is too closely knit to factor; use fewer",
                             d->levels[i].mesh.count);
        for (int axis = 0; axis < 3; axis++) {
            own->response[axis] = memory_new_aligned(d->levels[i].mesh.node_count, sizeof(four));
            own->wanted[axis] = memory_new_aligned(d->levels[i].mesh.node_count, sizeof(four));
        }
    }
    soft_level *finest = &d->levels[d->level_count - 1];
    level_draft *own = &draft->levels[d->level_count - 1];
    if (!own->stiffness.count)
        return error_set(err, "its pins hold every node of its cage; pin less of it, or use more elements");
    if (!respond(d, finest, own))
        return refuse_singular(err);
    for (int axis = 0; axis < 3; axis++)
        memcpy(own->wanted[axis], own->response[axis], finest->mesh.node_count * sizeof(four));

    /* Half from each, which damps no sway less than the first. */
    d->sway_rad_s = find_sway_rad_s(finest, own);
    if (!(d->sway_rad_s > 0 && d->sway_rad_s < 1e9f))
        return error_set(err, "the wind cannot move it; pin less of it, or check its modulus and density");
    d->mass_damping_s = d->traits.damping_ratio * d->sway_rad_s;
    d->stiffness_damping_s = d->traits.damping_ratio / d->sway_rad_s;
    if (!tune_coarser(draft))
        return refuse_singular(err);
    for (int i = 0; i < d->level_count; i++) {
        if (!factor_steps(d, &d->levels[i], &draft->levels[i]))
            return refuse_singular(err);
        stiffness_fill_rows(d, &d->levels[i], &draft->levels[i]);
    }
    return true;
}
