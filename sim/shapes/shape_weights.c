#include "sim/shapes/shape_weights.h"

#include <string.h>

void shape_scratch_free(shape_scratch *scratch)
{
    FREE_ALL(scratch->bends.items, scratch->values.items, scratch->clues.items, scratch->added.items);
}

void shape_weights_close(shape_weights *sw)
{
    memory_free(sw->memory);
    *sw = (shape_weights){0};
}

/* One plant, and what is wanted of it. */
typedef struct source {
    const model_shapes *shapes;
    const plant *plant;
    const weather *weather;
    shape_scratch *scratch;
    shape_tier tier;
    uint32_t count;
} source;

static void project(const source *from, bool earlier, float *weights, vec3 *loads_m2_s2)
{
    const model_shapes *shapes = from->shapes;
    const int cut = from->tier == TIER_TRUNK ? 0 : plant_cut(from->plant);
    vec3 *bends = LIST_RESERVE(from->scratch->bends, shapes->model->skeleton.joint_count + ROW_BLOCK);
    for (int level = 0; level <= cut; level++)
        plant_read_level(from->plant, from->weather, level, earlier, bends);
    shape_pose pose = {.values = LIST_RESERVE(from->scratch->values, shapes->width)};
    shape_pose_set(&pose, shapes, cut, bends, plant_lean_winds(from->plant, earlier));
    shapes_project(shapes, &pose, from->count, weights);
    memcpy(loads_m2_s2, pose.loads_m2_s2, sizeof pose.loads_m2_s2);
}

/* Sets what the pruned levels add, and returns to how many of the weights. */
static uint32_t infer(const source *from, const shape_step *step)
{
    const model_shapes *shapes = from->shapes;
    const int cut = plant_cut(from->plant);
    if (cut >= INFERRED_CUTS || !shapes->inference[0][cut].values)
        return 0;
    const uint32_t known = shapes->inference[0][cut].count, count = from->count < known ? from->count : known;
    const uint32_t groups = from->tier == TIER_TRUNK ? shapes->trunk_group_count : shapes->basis.group_count;
    const matrix clues = {LIST_RESERVE(from->scratch->clues, (size_t)groups * CLUES), groups, CLUES};
    shapes_gather_clues(shapes, step, clues);
    shapes_infer(shapes, cut, step, clues, count, LIST_RESERVE(from->scratch->added, count));
    return count;
}

/* Takes the start of the plant's last step as though it were the end of one before. */
static void start_again(shape_weights *sw, const source *from)
{
    const bool is_new = !sw->memory;
    if (is_new || from->count > sw->count) {
        memory_free(sw->memory);
        sw->memory = NEW(float, 3 * (size_t)from->count);
        sw->earlier = sw->memory;
        sw->later = sw->memory + from->count;
        sw->projected = sw->memory + 2 * (size_t)from->count;
    }
    project(from, true, sw->projected, sw->loads_m2_s2);
    if (is_new)
        memcpy(sw->slow_loads_m2_s2, sw->loads_m2_s2, sizeof sw->loads_m2_s2);
    sw->jumps += !is_new && sw->cut != plant_cut(from->plant);
    sw->cut = plant_cut(from->plant);
}

void shape_weights_follow(shape_weights *sw, const model_shapes *shapes, shape_tier tier, const plant *p,
                          const weather *w, shape_scratch *scratch)
{
    const source from = {shapes, p, w, scratch, tier, shape_local_count(&shapes->basis, tier)};
    const plant_span span = plant_last_step(p);
    const bool suits = sw->memory && from.count <= sw->count && sw->cut == plant_cut(p);
    const bool is_same_step = sw->step.start_tick == span.start_tick && sw->step.end_tick == span.end_tick;
    if (suits && is_same_step)
        return;
    const bool follows_on = suits && sw->step.end_tick == span.start_tick;
    if (!follows_on)
        start_again(sw, &from);
    sw->step = span;
    sw->count = from.count;

    float *projected = sw->earlier, *last_projected = sw->projected;
    vec3 last_loads_m2_s2[WHOLE_CROWN + 1];
    memcpy(last_loads_m2_s2, sw->loads_m2_s2, sizeof last_loads_m2_s2);
    project(&from, false, projected, sw->loads_m2_s2);
    const shape_step step = {projected,
                             last_projected,
                             sw->loads_m2_s2,
                             last_loads_m2_s2,
                             sw->slow_loads_m2_s2,
                             (float)((double)(span.end_tick - span.start_tick) / w->rate_hz) /
                                 plant_scale(p)};
    if (!is_same_step)
        shape_step_follow_loads(&step);
    const uint32_t inferred = infer(&from, &step);

    sw->projected = projected;
    sw->earlier = follows_on ? sw->later : last_projected;
    sw->later = follows_on ? last_projected : sw->later;
    memcpy(sw->later, projected, from.count * sizeof *projected);
    for (uint32_t i = 0; i < inferred; i++)
        sw->later[i] += scratch->added.items[i];
    for (uint32_t i = 0; i < inferred && !follows_on; i++)
        sw->earlier[i] += scratch->added.items[i];
}

void shape_weights_at(const shape_weights *sw, uint64_t tick, uint32_t count, float *out)
{
    if (tick == sw->step.end_tick) {
        memcpy(out, sw->later, count * sizeof *out);
        return;
    }
    const float share =
        (float)(tick - sw->step.start_tick) / (float)(sw->step.end_tick - sw->step.start_tick);
    for (uint32_t i = 0; i < count; i++)
        out[i] = mixf(sw->earlier[i], sw->later[i], share);
}
