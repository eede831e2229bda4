#include "lod/detail/tree_encoders.h"

#include "lod/error/tuning.h"

void encoder_scratch_free(encoder_scratch *s)
{
    track_scratch_free(&s->track);
    shape_scratch_free(&s->shapes);
    FREE_ALL(s->start_values.items, s->bends[0].items, s->bends[1].items, s->bends[2].items);
}

void tree_encoders_close(tree_encoders *set)
{
    memory_free(set->wood.items);
    shape_weights_close(&set->weights);
    *set = (tree_encoders){0};
}

wood_encoder *tree_encoders_hold_wood(tree_encoders *set, const skeleton *s, const model_shapes *shapes,
                                      wood_format format, const weather *w, encoder_store *store)
{
    size_t place = set->wood.count;
    for (size_t i = 0; i < set->wood.count; i++) {
        wood_encoder *shared = set->wood.items[i];
        if (wood_format_equals(shared->format, format)) {
            shared->encoder.holders++;
            return shared;
        }
        place = wood_layout_equals(shared->format.layout, format.layout) ? i : place;
    }
    wood_encoder **all = LIST_RESERVE(set->wood, set->wood.count + 1), *opened = NEW(wood_encoder, 1);
    memmove(all + place + 1, all + place, (set->wood.count++ - place) * sizeof(wood_encoder *));
    const wood_form form = {s, shapes ? &shapes->basis : NULL, format.layout};
    *opened = (wood_encoder){track_encoder_open(wood_track_of(&form), ++store->opened, w->rate_hz),
                             .format = format};
    opened->encoder.broadcast.layout = format.layout;
    opened->encoder.holders = 1;
    return all[place] = opened;
}

void tree_encoders_release_wood(tree_encoders *set, wood_encoder *held, const weather *w,
                                encoder_store *store)
{
    if (!held || --held->encoder.holders > 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < set->wood.count; i++)
        if (set->wood.items[i] != held)
            set->wood.items[kept++] = set->wood.items[i];
    set->wood.count = kept;
    LIST_PUSH(store->retired, (retired_encoder){&held->encoder, w->tick});
}

/* One update of one tree. */
typedef struct reading {
    tree_encoders *set;
    const encoded_tree *tree;
    encoder_scratch *scratch;
    plant_span step;
    const float *values; /* at the step's end, or NULL */
    wood_layout layout;  /* of those */
} reading;

/* What the shapes' weights leave of the joints. */
static void read_joints(const reading *r, const wood_form *form, float share, const float *weights,
                        vec3 *values)
{
    const encoded_tree *tree = r->tree;
    const uint32_t all = form->skeleton->joint_count,
                   count = form->skeleton->level_end[form->layout.levels - 1];
    vec3 *bends = LIST_RESERVE(r->scratch->bends[0], all), *other = LIST_RESERVE(r->scratch->bends[1], all);
    for (int level = 0; level < form->layout.levels; level++) {
        plant_read_level(tree->plant, tree->weather, level, false, bends);
        if (share < 1)
            plant_read_level(tree->plant, tree->weather, level, true, other);
    }
    for (uint32_t i = 0; i < count && share < 1; i++)
        bends[i] = vec3_mix(other[i], bends[i], share);
    if (form->layout.tier != TIER_NONE) {
        shapes_expand(form->basis, form->skeleton, form->layout.tier, weights,
                      LIST_RESERVE(r->scratch->bends[2], all), other);
        for (uint32_t i = 0; i < count; i++)
            bends[i] = vec3_sub(bends[i], other[i]);
    }
    wood_fold_joints(form, bends, values);
}

/* At a tick of the step. `values` has room for a row's width more than the track. */
static const float *read_wood(const reading *r, const wood_encoder *enc, uint64_t tick, float *values)
{
    const encoded_tree *tree = r->tree;
    const track_part *parts = enc->encoder.broadcast.track.parts;
    const wood_form form = {&tree->model->skeleton, tree->shapes ? &tree->shapes->basis : NULL,
                            enc->format.layout};
    const float share = (float)(tick - r->step.start_tick) / (float)(r->step.end_tick - r->step.start_tick);
    plant_show_winds(tree->plant, tick, (vec3 *)values);
    wood_mix_winds((vec3 *)values);

    float *whole = values + WOOD_WIND_VALUES, *locals = whole + parts[PART_WHOLE_SHAPES].count;
    float *joints = locals + parts[PART_LOCAL_SHAPES].count;
    if (form.layout.tier != TIER_NONE)
        shape_weights_at(&r->set->weights, tick, parts[PART_LOCAL_SHAPES].count, locals);
    if (form.layout.levels > 0)
        read_joints(r, &form, share, locals, (vec3 *)joints);
    if (form.layout.tier >= TIER_FIRST_SET) {
        float weights[MOST_WHOLE_SHAPES];
        memset(joints + parts[PART_JOINTS].count, 0, ROW_BLOCK * sizeof *joints);
        shapes_split_whole(tree->shapes, locals, weights);
        memcpy(whole, weights, parts[PART_WHOLE_SHAPES].count * sizeof *weights);
    }
    return values;
}

static wood_budget budget_of(const encoded_tree *tree, wood_format format)
{
    const float target_m = wood_rank_error_m(format.rank);
    const float missed_m = format.layout.levels ? 0.0f : tree->missed_m[format.layout.tier];
    const float left_m =
        sqrtf(maxf(target_m * target_m - missed_m * missed_m,
                   TUNING.least_rounding_share * TUNING.least_rounding_share * target_m * target_m));
    return (wood_budget){left_m / plant_scale(tree->plant), tree->wind_gain_s, tree->wind_m_s,
                         tree->model->bounds.radius_m};
}

static void follow_wood(reading *r, wood_encoder *enc)
{
    const size_t room = enc->encoder.broadcast.track.count + ROW_BLOCK;
    const uint64_t tick = r->tree->weather->tick;
    if (!r->values || !wood_layout_equals(r->layout, enc->format.layout))
        r->values = read_wood(r, enc, r->step.end_tick, LIST_RESERVE(r->scratch->track.values, room));
    r->layout = enc->format.layout;
    const wood_budget budget = budget_of(r->tree, enc->format);
    /* A key has clients ease a jump, where an advance would show it. */
    const bool has_jumped =
        enc->has_jumped || (r->layout.tier >= TIER_FIRST_SET && enc->jumps != r->set->weights.jumps);
    enc->has_jumped = false;
    enc->jumps = r->set->weights.jumps;
    if (!track_encoder_has_begun(&enc->encoder) || has_jumped || wood_encoder_is_strained(enc, &budget)) {
        wood_encoder_choose_quanta(enc, &budget, r->values);
        /* Over only the rest of the step, the change of rounding would be a jump. A replay's last step may
         * have begun before the first tick. */
        const uint64_t start_tick = r->step.start_tick < tick ? r->step.start_tick : tick - 1;
        track_encoder_restart(&enc->encoder, start_tick,
                              read_wood(r, enc, start_tick, LIST_RESERVE(r->scratch->start_values, room)),
                              tick);
    }
    wood_encoder_lead_to(enc, r->step.end_tick, r->values, &budget, &r->scratch->track);
}

static void follow_shapes(const reading *r)
{
    tree_encoders *set = r->set;
    shape_tier tier = TIER_NONE;
    bool is_due = false;
    for (size_t i = 0; i < set->wood.count; i++) {
        const wood_encoder *enc = set->wood.items[i];
        tier = enc->format.layout.tier > tier ? enc->format.layout.tier : tier;
        is_due |= track_encoder_is_due(&enc->encoder, r->tree->weather->tick);
    }
    if (tier == TIER_NONE)
        shape_weights_close(&set->weights);
    else if (is_due)
        shape_weights_follow(&set->weights, r->tree->shapes, tier, r->tree->plant, r->tree->weather,
                             &r->scratch->shapes);
}

uint64_t tree_encoders_update(tree_encoders *set, const encoded_tree *tree, encoder_scratch *scratch)
{
    reading r = {set, tree, scratch, .step = plant_last_step(tree->plant)};
    uint64_t due_tick = UINT64_MAX;
    follow_shapes(&r);
    for (size_t i = 0; i < set->wood.count; i++) {
        wood_encoder *enc = set->wood.items[i];
        enc->has_jumped |= tree->has_jumped;
        if (track_encoder_is_due(&enc->encoder, tree->weather->tick))
            follow_wood(&r, enc);
        if (enc->encoder.broadcast.track.end_tick < due_tick)
            due_tick = enc->encoder.broadcast.track.end_tick + 1;
    }
    return due_tick;
}
