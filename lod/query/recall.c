#include "lod/query/recall.h"

#include "sim/cost/work.h"

/* Each earlier track counts for less, and is not worth recalling under this. */
#define LEAST_EASED_SHARE 0.01f

void recall_scratch_free(recall_scratch *scratch)
{
    FREE_ALL(scratch->values.items, scratch->pose.items, scratch->span.items, scratch->bends.items,
             scratch->hinges.items);
}

compact_tree recall_sent(const recalled_tree *t, uint64_t tick)
{
    if (!t->viewer)
        return lod_request_as_drawn(t->request);
    const relevant_tree *relevant = relevancy_find(t->viewer, t->tree);
    const replicated_tree *now = relevant ? relevant->replicated : NULL;
    compact_tree sent = now ? now->drawn : (compact_tree){0};
    sent_history_tree(&t->viewer->history, t->tree, tick, &sent);
    if (!t->viewer->plain)
        sent.detail = ceilf(sent.detail * COMPACT_DETAIL_STEPS) / COMPACT_DETAIL_STEPS;
    return sent;
}

static wood_form form_of(const recalled_tree *t, const compact_tree *sent)
{
    return (wood_form){t->skeleton, t->shapes ? &t->shapes->basis : NULL, sent->wood->layout};
}

static bool has_trunk(const recalled_tree *t, const compact_tree *sent)
{
    const wood_form form = sent->wood ? form_of(t, sent) : (wood_form){.skeleton = t->skeleton};
    return wood_joint_count(&form) > 0;
}

/* Adds a share of what a track stood for at `tick`, on the span that held `span_tick`, to the scratch's pose.
 * Returns when its encoder had last restarted. */
static uint64_t add_span(const recalled_tree *t, const compact_tree *sent, uint64_t span_tick, uint64_t tick,
                         float share, recall_scratch *scratch)
{
    const wood_form form = form_of(t, sent);
    const uint32_t joints = wood_joint_count(&form);
    float *values = LIST_RESERVE(scratch->values, sent->wood->track.count);
    vec3 *span = LIST_RESERVE(scratch->span, SKELETON_ZONES + joints), *pose = scratch->pose.items;
    const uint64_t restart_tick = track_encoder_recall(encoder_of(sent->wood), span_tick, tick, values);
    wood_expand(&form, values, LIST_RESERVE(scratch->bends, joints), span);
    wood_mix(&form, span, span, 0, sent->detail, span);
    for (; scratch->pose.count < SKELETON_ZONES + joints; scratch->pose.count++)
        pose[scratch->pose.count] = VEC3_ZERO;
    for (uint32_t i = 0; i < SKELETON_ZONES + joints; i++)
        pose[i] = vec3_add_scaled(pose[i], span[i], share);
    scratch->work += REPLAY_WORK_A_JOINT * (float)joints;
    return restart_tick;
}

/* As wood_reader draws it: its track, and what is left of the difference from before the latest key. */
pose_source recall_wood(const recalled_tree *t, uint64_t tick, recall_scratch *scratch)
{
    compact_tree sent = recall_sent(t, tick);
    const float detail = sent.detail;
    if (!sent.wood)
        return (pose_source){0};
    LIST_RESERVE(scratch->pose, SKELETON_ZONES + t->skeleton->joint_count);
    scratch->pose.count = 0;
    for (float share = 1;;) {
        const uint64_t restart_tick = add_span(t, &sent, tick, tick, share, scratch);
        const uint64_t key_tick = restart_tick > sent.first_tick ? restart_tick : sent.first_tick;
        const bool eases = t->viewer && !t->viewer->plain && (key_tick > sent.first_tick || sent.eases);
        share *= eases ? wood_ease_share(tick - (key_tick - 1)) : 0.0f;
        if (share < LEAST_EASED_SHARE)
            break;
        const compact_tree keyed = recall_sent(t, key_tick);
        sent = recall_sent(t, tick = key_tick - 1);
        if (!has_trunk(t, &keyed) || !has_trunk(t, &sent))
            break;
        add_span(t, &keyed, key_tick, tick, -share, scratch);
    }
    return wood_pose_source(scratch->pose.items, (uint32_t)scratch->pose.count - SKELETON_ZONES, detail);
}

const leaf_hinge *recall_hinges(const skeleton *s, const compact_limb *limb, uint64_t tick, double rate_hz,
                                recall_scratch *scratch)
{
    const skeleton_limb leaves = s->limbs[limb->limb];
    float *values = LIST_RESERVE(scratch->values, limb->flutter->track.count);
    track_encoder_recall(encoder_of(limb->flutter), tick, tick, values);
    leaf_track_hinges(s, leaves, values, (double)tick / rate_hz,
                      LIST_RESERVE(scratch->hinges, leaves.leaf_count));
    scratch->work += REPLAY_WORK_A_JOINT * (float)leaves.leaf_count;
    return scratch->hinges.items;
}
