#include "lod/detail/leaf_encoders.h"

#include <string.h>

#include "lod/error/tuning.h"

/* In quanta. A span of several ticks arrives too late to follow flutter, so it carries only large departures.
 */
#define FOLLOWING_DEAD_ZONE 0.75f
#define WAITING_DEAD_ZONE 3.0f

#define DEPARTURE_SMOOTHING_S 0.3f

/* The mean square by which a unit of amplitude or of lead moves a leaf's tip, over that of a unit of pitch.
 */
#define FLUTTER_WEIGHT                                                                                       \
    (0.5f * (POSE_PITCH_OVER_TWIST * POSE_PITCH_OVER_TWIST + LEAF_TWIST_ARM * LEAF_TWIST_ARM))

static track leaf_layout(skeleton_limb limb)
{
    /* The mean moves every leaf, and the last two parts move each less than its pitch does. */
    static const float quanta[TRACK_PARTS] = {0.5f, 1, 2, 2};
    track layout = leaf_track_of(limb);
    for (int part = 0; part < TRACK_PARTS; part++)
        layout.parts[part].exponent = track_exponent_under(quanta[part] * TUNING.flutter_quantum_rad);
    return layout;
}

track_encoder *leaf_encoders_hold(leaf_encoders *set, const skeleton *s, uint32_t limb, const weather *w,
                                  encoder_store *store)
{
    set->limbs = set->limbs ? set->limbs : NEW(track_encoder *, s->limb_count);
    if (!set->limbs[limb]) {
        *(set->limbs[limb] = NEW(track_encoder, 1)) =
            track_encoder_open(leaf_layout(s->limbs[limb]), ++store->opened, w->rate_hz);
        set->held++;
        set->due_tick = 0;
    }
    set->limbs[limb]->holders++;
    return set->limbs[limb];
}

void leaf_encoders_release(leaf_encoders *set, uint32_t limb, const weather *w, encoder_store *store)
{
    if (--set->limbs[limb]->holders > 0)
        return;
    LIST_PUSH(store->retired, (retired_encoder){set->limbs[limb], w->tick});
    set->limbs[limb] = NULL;
    if (--set->held > 0)
        return;
    memory_free(set->limbs);
    *set = (leaf_encoders){0};
}

/* One update of one tree. */
typedef struct update {
    const encoded_leaves *tree;
    track_scratch *scratch;
    uint32_t span_ticks;
    float dead_zone;
    float departure_rad2, leaves; /* sums */
} update;

static void follow_limb(update *u, track_encoder *enc, uint32_t limb)
{
    const weather *w = u->tree->weather;
    const track *t = &enc->broadcast.track;
    const size_t count = u->tree->skeleton->limbs[limb].leaf_count;
    float *values = LIST_RESERVE(u->scratch->values, 2 * (size_t)t->count), misses[TRACK_PARTS];
    leaf_flutter *flutters = (leaf_flutter *)(values + t->count);
    plant_leaves_over_particles(u->tree->plant, w, limb, flutters);
    leaf_track_values(flutters, (uint32_t)count, values);
    for (size_t i = 1; i < t->count; i++)
        u->departure_rad2 += values[i] * values[i] * (i <= count ? 1.0f : FLUTTER_WEIGHT);
    u->leaves += (float)count;

    if (!track_encoder_has_begun(enc))
        track_encoder_restart(enc, w->tick - 1, values, w->tick);
    track_encoder_advance(enc, &(track_goal){values, u->span_ticks, u->dead_zone}, u->scratch, misses);
}

void leaf_encoders_update(leaf_encoders *set, const encoded_leaves *tree, track_scratch *scratch)
{
    const weather *w = tree->weather;
    const bool at_every_tick = tree->are_watched || set->is_following;
    const uint32_t every_ticks = at_every_tick
                                     ? 1
                                     : (uint32_t)clampf(roundf(TUNING.flutter_span_s * (float)w->rate_hz), 1,
                                                        TRACK_LONGEST_SPAN_TICKS);
    /* A limb that wakes falls in with the others, and trees take turns. */
    update u = {tree, scratch, every_ticks - (uint32_t)((w->tick + tree->id) % every_ticks),
                .dead_zone = at_every_tick ? FOLLOWING_DEAD_ZONE : WAITING_DEAD_ZONE};
    set->due_tick = UINT64_MAX;
    for (uint32_t limb = 0; limb < tree->skeleton->limb_count; limb++) {
        track_encoder *enc = set->limbs[limb];
        if (enc && track_encoder_is_due(enc, w->tick))
            follow_limb(&u, enc, limb);
        if (enc && enc->broadcast.track.end_tick < set->due_tick)
            set->due_tick = enc->broadcast.track.end_tick + 1;
    }
    if (u.leaves == 0)
        return;
    const float span_s = (float)(u.span_ticks / w->rate_hz);
    set->departure_rad2 =
        mixf(set->departure_rad2, u.departure_rad2 / u.leaves, span_s / (span_s + DEPARTURE_SMOOTHING_S));
    set->is_following =
        sqrtf(set->departure_rad2) > tree->allowed_rad * (set->is_following ? TUNING.hysteresis : 1.0f);
}

void leaf_encoders_keep_plain(leaf_encoders *set, const skeleton *s, const leaf_hinge *hinges, uint64_t tick)
{
    for (uint32_t i = 0; set->limbs && i < s->limb_count; i++) {
        track_encoder *enc = set->limbs[i];
        const skeleton_limb limb = s->limbs[i];
        if (!enc)
            continue;
        if (!enc->plain_hinges)
            enc->plain_hinges = NEW(leaf_hinge, (size_t)enc->memory_ticks * limb.leaf_count);
        memcpy(leaf_encoder_plain_hinges(enc, limb, tick), hinges + limb.first_leaf,
               limb.leaf_count * sizeof *hinges);
    }
}
