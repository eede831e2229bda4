#include "lod/detail/tree_encoders.h"

#include "lod/error/tuning.h"

static void free_encoder(track_encoder *enc)
{
    track_encoder_close(enc);
    free(enc);
}

void encoder_store_sweep(encoder_store *store, uint64_t tick)
{
    for (size_t i = store->retired.count;
         i-- > store->first_retired && store->retired.items[i].tick + 1 >= tick;)
        if (store->retired.items[i].tick < tick)
            track_encoder_keep_only_log(store->retired.items[i].encoder);
    for (; store->first_retired < store->retired.count; store->first_retired++) {
        const retired_encoder *oldest = &store->retired.items[store->first_retired];
        if (tick - oldest->tick <= oldest->encoder->memory_ticks)
            break;
        free_encoder(oldest->encoder);
    }
    if (store->first_retired > store->retired.count / 2) {
        store->retired.count -= store->first_retired;
        memmove(store->retired.items, store->retired.items + store->first_retired,
                store->retired.count * sizeof(retired_encoder));
        store->first_retired = 0;
    }
}

void encoder_store_close(encoder_store *store)
{
    encoder_store_sweep(store, UINT64_MAX);
    free(store->retired.items);
}

void tree_encoders_close(tree_encoders *set)
{
    free(set->all.items);
    *set = (tree_encoders){0};
}

track_encoder *tree_encoders_hold(tree_encoders *set, const skeleton *s, uint32_t slot, int exponent,
                                  const weather *w, encoder_store *store)
{
    size_t place = 0;
    for (; place < set->all.count && set->all.items[place]->slot <= slot; place++) {
        track_encoder *shared = set->all.items[place];
        if (shared->slot == slot && shared->broadcast.track.exponent == exponent) {
            shared->holders++;
            return shared;
        }
    }
    track_encoder **all = LIST_RESERVE(set->all, set->all.count + 1), *opened = NEW(track_encoder, 1);
    memmove(all + place + 1, all + place, (set->all.count++ - place) * sizeof(track_encoder *));
    *opened = track_encoder_open(track_layout_count(s, slot), exponent, ++store->opened, w->rate_hz);
    opened->slot = slot;
    opened->holders = 1;
    return all[place] = opened;
}

void tree_encoders_release(tree_encoders *set, track_encoder *held, const weather *w, encoder_store *store)
{
    if (!held || --held->holders > 0)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < set->all.count; i++)
        if (set->all.items[i] != held)
            set->all.items[kept++] = set->all.items[i];
    set->all.count = kept;
    LIST_PUSH(store->retired, (retired_encoder){held, w->tick});
}

void tree_encoders_hurry(tree_encoders *set)
{
    for (size_t i = 0; i < set->all.count; i++)
        set->all.items[i]->spare_ticks = 0;
}

/* Encoders of one slot are side by side, and share what has been read. */
typedef struct reading {
    const skeleton *skeleton;
    const plant *plant;
    const weather *weather;
    encoder_scratch *scratch;
    int64_t slots[2]; /* whose values the scratch holds, for the step's end and its start */
} reading;

static const float *read_wood(reading *r, const track_encoder *enc, bool earlier)
{
    encoder_scratch *scratch = r->scratch;
    const uint32_t count = enc->broadcast.track.count;
    float *values =
        earlier ? LIST_RESERVE(scratch->earlier_values, count) : LIST_RESERVE(scratch->values, count);
    if (r->slots[earlier] == enc->slot)
        return values;
    r->slots[earlier] = enc->slot;
    if (enc->slot == SLOT_WINDS) {
        plant_read_winds(r->plant, earlier, (vec3 *)values);
        return values;
    }
    vec3 *bends = LIST_RESERVE(scratch->bends, r->skeleton->joint_count);
    plant_read_level(r->plant, r->weather, (int)enc->slot - SLOT_FIRST_LEVEL, earlier, bends);
    track_layout_fold(r->skeleton, enc->slot - SLOT_FIRST_LEVEL, bends, (vec3 *)values);
    return values;
}

/* The values `steps` past the end of the plant's last step. */
static const float *wood_at(reading *r, const track_encoder *enc, float steps)
{
    const float *later = read_wood(r, enc, false);
    if (steps == 0)
        return later;
    const float *earlier = read_wood(r, enc, true);
    float *mixed = (float *)LIST_RESERVE(r->scratch->bends, enc->broadcast.track.count / 3);
    for (uint32_t i = 0; i < enc->broadcast.track.count; i++)
        mixed[i] = later[i] + steps * (later[i] - earlier[i]);
    return mixed;
}

static void adapt_span(track_encoder *enc, float surprise, uint32_t step_ticks, const weather *w)
{
    const uint32_t longest_ticks = (uint32_t)(TUNING.longest_guessing_span_s * w->rate_hz);
    if (surprise > TUNING.shorten_surprise)
        enc->spare_ticks = surprise > 3 * TUNING.shorten_surprise || enc->spare_ticks < step_ticks
                               ? enc->spare_ticks / 2
                               : enc->spare_ticks - step_ticks;
    else if (surprise < TUNING.lengthen_surprise && enc->spare_ticks + 2 * step_ticks <= longest_ticks)
        enc->spare_ticks += step_ticks;
}

static void follow_wood(reading *r, track_encoder *enc)
{
    const uint64_t now = r->weather->tick;
    const plant_span step = plant_last_step(r->plant);
    const uint32_t step_ticks = (uint32_t)(step.end_tick - step.start_tick);
    if (!track_encoder_has_begun(enc))
        track_encoder_begin(enc, now - 1,
                            wood_at(r, enc, -(float)(step.end_tick - now + 1) / (float)step_ticks));
    const uint32_t spare_steps = enc->spare_ticks / step_ticks;
    const float surprise =
        track_encoder_lead_to(enc, step.end_tick + (uint64_t)spare_steps * step_ticks,
                              wood_at(r, enc, TUNING.persistence * (float)spare_steps), r->scratch);
    adapt_span(enc, surprise, step_ticks, r->weather);
}

/* Flutter is too quick to foretell, so a span ends where the leaves are at its start. */
static void follow_limb(reading *r, track_encoder *enc)
{
    const uint64_t now = r->weather->tick;
    float *hinges = LIST_RESERVE(r->scratch->values, enc->broadcast.track.count);
    if (r->slots[0] != enc->slot)
        plant_leaves_over_particles(r->plant, r->weather, enc->slot - SLOT_FIRST_LIMB, (leaf_hinge *)hinges);
    r->slots[0] = enc->slot;
    if (!track_encoder_has_begun(enc))
        track_encoder_begin(enc, now - 1, hinges);
    adapt_span(enc, track_encoder_lead_to(enc, now + enc->spare_ticks, hinges, r->scratch), 1, r->weather);
}

uint64_t tree_encoders_update(tree_encoders *set, const skeleton *s, const plant *p, const weather *w,
                              encoder_scratch *scratch)
{
    reading r = {s, p, w, scratch, {-1, -1}};
    uint64_t due_tick = UINT64_MAX;
    for (size_t i = 0; i < set->all.count; i++) {
        track_encoder *held = set->all.items[i];
        if (track_encoder_is_due(held, w->tick))
            (held->slot < SLOT_FIRST_LIMB ? follow_wood : follow_limb)(&r, held);
        if (held->broadcast.track.end_tick < due_tick)
            due_tick = held->broadcast.track.end_tick + 1;
    }
    return due_tick;
}
