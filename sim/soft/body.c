/* A soft plant between steps: changing its cut, and reading it. */
#include "sim/soft/body.h"

#include <string.h>

#include "proto/base/memory.h"

soft_body *soft_open(const tree_model *model, const kernel *k, soft_ground ground)
{
    soft_body *body = NEW(soft_body, 1);
    *body = (soft_body){.model = model, .kernel = k, .ground = ground, .cut = -1};
    return body;
}

void soft_close(soft_body *body)
{
    if (body)
        memory_free(body->memory);
    memory_free(body);
}

uint32_t soft_step_cost(const tree_model *model, int cut)
{
    if (cut < 0)
        return 0;
    const soft_level *level = &model->soft->levels[cut];
    const block_factor *f = &level->factors[0];
    /* Fitted to timings in a breeze. */
    return 30 + 3 * level->mesh.node_count + (level->crease_rows ? 32 : 20) * level->element_rows +
           f->starts[f->count] / 4;
}

float soft_memory_s(const tree_model *model, int level)
{
    /* Every cage has the first sway in it, and no other is damped less. */
    (void)level;
    const float ratio = maxf(model->soft->traits.damping_ratio, 0.01f);
    return maxf(maxf(1 / ratio, 2 * ratio) / model->soft->sway_rad_s, 0.15f);
}

void body_split(const soft_body *body, const four *shifts_m, vec3 load, four *bends, four *work)
{
    const soft_level *levels = body->model->soft->levels, *own = body_level(body);
    for (uint32_t i = 0; i < own->mesh.node_count; i++)
        bends[own->first_joint + i] = shifts_m[i] + four_of(yielding_under(&own->points[i].offset, load));
    for (const soft_level *level = own; level > levels; level--) {
        four *finer_m = bends + level->first_joint, *coarser_m = bends + level[-1].first_joint;
        level_restrict(body->kernel, level, finer_m, coarser_m, work);
        for (uint32_t i = 0; i < level->mesh.node_count; i++)
            if (!level->held[i])
                finer_m[i] -= tie_carry(&level->coarser[i], coarser_m);
    }
}

static void find_headroom(soft_body *body)
{
    const soft_dynamics *d = body->model->soft;
    const soft_level *level = body_level(body);
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        body->headroom_m[i] = INFINITY;
    for (uint32_t i = 0; i < d->touch_count; i++) {
        const cage_tie *tie = &level->touch_ties[i];
        float free_share = 1e-6f;
        for (int k = 0; k < 4; k++)
            free_share += level->held[tie->joints[k]] ? 0 : tie->weights[k];
        const float room_m = body_depth_allowed_m(body, d->touches[i].position_m) / free_share;
        for (int k = 0; k < 4; k++)
            if (tie->weights[k] > 0)
                body->headroom_m[tie->joints[k]] = minf(body->headroom_m[tie->joints[k]], room_m);
    }
}

static void house(soft_body *body)
{
    const soft_level *level = body_level(body);
    const size_t nodes = level->mesh.node_count, joints = level->first_joint + nodes;
    body->memory = memory_new_aligned(1, level->element_rows * sizeof(element_memory) +
                                             (5 * nodes + 2 * joints) * sizeof(four) + nodes * sizeof(float));
    body->memories = body->memory;
    body->shifts_m = (four *)(body->memories + level->element_rows);
    body->velocities_m_s = body->shifts_m + nodes;
    body->earlier_shifts_m = body->velocities_m_s + nodes;
    body->earlier_velocities_m_s = body->earlier_shifts_m + nodes;
    body->self_normals = body->earlier_velocities_m_s + nodes;
    body->bends = body->self_normals + nodes;
    body->earlier_bends = body->bends + joints;
    body->headroom_m = (float *)(body->earlier_bends + joints);
    find_headroom(body);
}

/* Adds up the levels' bends, in `sums`, into shifts of the cage at the cut less its offsets. */
static void join(const soft_body *body, const four *bends, vec3 load, four *sums, four *shifts_m)
{
    const soft_level *own = body_level(body);
    memmove(sums, bends, (own->first_joint + own->mesh.node_count) * sizeof *sums);
    for (const soft_level *level = body->model->soft->levels + 1; level <= own; level++)
        for (uint32_t i = 0; i < level->mesh.node_count; i++)
            if (!level->held[i])
                sums[level->first_joint + i] += tie_carry(&level->coarser[i], sums + level[-1].first_joint);
    for (uint32_t i = 0; i < own->mesh.node_count; i++)
        shifts_m[i] = sums[own->first_joint + i] - four_of(yielding_under(&own->points[i].offset, load));
}

void soft_set_cut(soft_body *body, int cut, const vec3 winds_m_s[SKELETON_ZONES])
{
    if (cut == body->cut)
        return;
    const soft_body old = *body;
    const skeleton *s = &body->model->skeleton;
    if (cut < 0) {
        memory_free(body->memory);
        *body = (soft_body){.model = old.model, .kernel = old.kernel, .ground = old.ground, .cut = -1};
        return;
    }
    const vec3 load = cage_load(s, winds_m_s);
    if (old.cut < 0) {
        body->load = body->earlier_load = load;
        memcpy(body->winds_m_s, winds_m_s, sizeof body->winds_m_s);
    }
    body->resting = (old.cut < 0 || old.resting) && vec3_dot(load, load) == 0;
    body->fresh = true;
    body->cut = cut;
    house(body);
    const uint32_t had = old.cut < 0 ? 0 : s->level_end[old.cut];
    for (uint32_t i = 0; i < s->level_end[cut]; i++) {
        body->bends[i] = i < had ? old.bends[i] : four_of(cage_lean(&s->cage->nodes[i], load));
        body->earlier_bends[i] = i < had ? old.earlier_bends[i] : body->bends[i];
    }
    four *sums = memory_new_aligned(2 * s->joint_count, sizeof(four)), *work = sums + s->joint_count;
    if (old.cut >= 0) {
        body_split(&old, old.velocities_m_s, VEC3_ZERO, sums, work);
        join(body, sums, VEC3_ZERO, sums, body->velocities_m_s);
        memcpy(body->earlier_velocities_m_s, body->velocities_m_s,
               body_level(body)->mesh.node_count * sizeof(four));
    }
    join(body, body->bends, body->load, sums, body->shifts_m);
    join(body, body->earlier_bends, body->earlier_load, sums, body->earlier_shifts_m);
    FREE_ALL(sums, old.memory);
}

static void interpolate(four *earlier, four *later, uint32_t count, float share)
{
    for (uint32_t i = 0; i < count; i++)
        later[i] = earlier[i] += (later[i] - earlier[i]) * share;
}

void soft_rewind(soft_body *body, float share)
{
    if (body->cut < 0)
        return;
    const uint32_t nodes = body_level(body)->mesh.node_count;
    interpolate(body->earlier_shifts_m, body->shifts_m, nodes, share);
    interpolate(body->earlier_velocities_m_s, body->velocities_m_s, nodes, share);
    interpolate(body->earlier_bends, body->bends, body->model->skeleton.level_end[body->cut], share);
    body->load = body->earlier_load = vec3_mix(body->earlier_load, body->load, share);
}

void soft_read_bends(const soft_body *body, float share, vec3 *bends)
{
    for (uint32_t i = 0; body->cut >= 0 && i < body->model->skeleton.level_end[body->cut]; i++)
        bends[i] = four_xyz(body->earlier_bends[i] * (1 - share) + body->bends[i] * share);
}

void soft_read_level(const soft_body *body, int level, bool earlier, const vec3 winds_m_s[SKELETON_ZONES],
                     vec3 *bends)
{
    const skeleton *s = &body->model->skeleton;
    const vec3 load = level > 0 ? cage_load(s, winds_m_s) : VEC3_ZERO;
    for (uint32_t i = body->model->soft->levels[level].first_joint; i < s->level_end[level]; i++)
        bends[i] = vec3_sub(four_xyz((earlier ? body->earlier_bends : body->bends)[i]),
                            cage_lean(&s->cage->nodes[i], load));
}

/* At a sample of the vertices, of the level's bends less their lean under `load`, or else less the earlier.
 */
static tip_motion gauge(const soft_body *body, int level, const vec3 *load, float scale)
{
    const soft_dynamics *d = body->model->soft;
    const soft_level *own = &d->levels[level];
    const cage_node *nodes = body->model->skeleton.cage->nodes + own->first_joint;
    float squares = 0, lengths = 0, peak = 0;
    for (uint32_t i = 0; i < d->gauge_count; i++) {
        const cage_tie *tie = &own->gauge_ties[i];
        four moved_m = tie_carry(tie, body->bends + own->first_joint);
        if (!load)
            moved_m -= tie_carry(tie, body->earlier_bends + own->first_joint);
        for (int k = 0; load && k < 4; k++)
            moved_m -= four_of(cage_lean(&nodes[tie->joints[k]], *load)) * tie->weights[k];
        const float square = four_dot(moved_m, moved_m);
        squares += square;
        lengths += sqrtf(square);
        peak = maxf(peak, square);
    }
    const float count = (float)d->gauge_count;
    return (tip_motion){scale * sqrtf(squares / count), scale * lengths / count, scale * sqrtf(peak)};
}

tip_motion soft_level_loss(const soft_body *body, int level, const vec3 winds_m_s[SKELETON_ZONES])
{
    const vec3 load = cage_load(&body->model->skeleton, winds_m_s);
    return gauge(body, level, &load, 1);
}

tip_motion soft_level_movement(const soft_body *body, int level, float dt_s)
{
    return gauge(body, level, NULL, body->last_dt_s > 0 ? dt_s / body->last_dt_s : 0);
}
