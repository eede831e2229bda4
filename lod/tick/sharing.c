#include "lod/tick/state.h"

void ticker_share(ticker *t, sharing terms)
{
    t->shared = true;
    t->sharing = terms;
}

uint64_t ticker_first_unsettled_tick(const ticker *t)
{
    for (size_t i = 0; t->shared && i < t->waiting.count; i++)
        if (t->waiting.items[i].edit.tick > t->sharing.settled_tick)
            return t->waiting.items[i].edit.tick;
    return UINT64_MAX;
}

typedef enum verdict {
    VERDICT_WAIT,
    VERDICT_REPORT,
    VERDICT_DROP, /* the log has it from another daemon */
} verdict;

static verdict after_waiting(const ticker *t, uint64_t since_tick, double wait_s)
{
    const double waited_s = ((double)ticker_now(t) - (double)since_tick) / t->def.rate_hz;
    return !t->sharing.cut_off && waited_s >= wait_s + t->sharing.patience_s ? VERDICT_REPORT : VERDICT_WAIT;
}

/* All that a fall did is told at once, from the last impact that its own daemon told of. */
static verdict judge_fall(const ticker *t, const deferred_report *r)
{
    const forest_event *event = &r->record.event;
    const falling_piece *piece = id_map_get(&t->wreck->falling, piece_id(r->tree, event->joint));
    if (!piece || (event->kind == EVENT_IMPACT && event->tick <= piece->heard_tick))
        return VERDICT_DROP;
    const uint64_t since_tick =
        piece->heard_tick > piece->landed_tick ? piece->heard_tick : piece->landed_tick;
    return piece->landed_tick ? after_waiting(t, since_tick, SHARING_TAKE_OVER_S) : VERDICT_WAIT;
}

static verdict judge(const ticker *t, const deferred_report *r)
{
    const forest_event *event = &r->record.event;
    if (event->kind == EVENT_IMPACT || event->kind == EVENT_REST)
        return judge_fall(t, r);
    const tree_change *change = changes_of(&t->world.changes, r->tree);
    bool is_news = event->amount > t->world.autumn.to_share;
    if (event->kind == EVENT_BREAK)
        is_news = change_has_joint(change, &world_model(&t->world, world_tree(&t->world, r->tree))->skeleton,
                                   event->joint);
    else if (event->kind == EVENT_CLEAR)
        is_news = change_piece(change, event->joint)->state == PIECE_RESTING;
    return is_news ? after_waiting(t, event->tick, 0) : VERDICT_DROP;
}

void ticker_review_deferred(ticker *t)
{
    size_t kept = 0;
    for (size_t i = 0; i < t->deferred.count; i++) {
        const deferred_report r = t->deferred.items[i];
        const verdict outcome = judge(t, &r);
        if (outcome == VERDICT_REPORT)
            LIST_PUSH(t->found, r.record);
        else if (outcome == VERDICT_WAIT)
            t->deferred.items[kept++] = r;
    }
    t->deferred.count = kept;
}

void ticker_set_distant_hand(ticker *t, uint64_t viewer_id, bytes colliders, bytes grabs)
{
    /* One that is past the limit here, or holds a tree that is yet to be planted, is tried at its next move.
     */
    error ignored;
    if (colliders.size + grabs.size == 0 || !ticker_set_colliders(t, viewer_id, colliders, &ignored) ||
        !ticker_set_grabs(t, viewer_id, grabs, &ignored))
        touches_forget_viewer(t, viewer_id);
}

void ticker_visit_concerns(const ticker *t, place_visit *visit, void *context)
{
    const float reach_m = t->world.changes.reach_m;
    for (size_t i = 0; i < t->viewers.count; i++) {
        const viewer *v = t->viewers.items[i];
        if (v->interest.has_camera)
            visit(context, (sphere){v->latest_camera.eye_m, v->latest_camera.view_distance_m + reach_m});
        for (size_t k = 0; k < v->interest.pinned.count; k++)
            visit(context,
                  (sphere){world_tree(&t->world, v->interest.pinned.items[k].tree)->position_m, reach_m});
    }
    for (size_t i = 0; i < t->wreck->falls.count; i++)
        visit(context,
              (sphere){world_tree(&t->world, t->wreck->falls.items[i]->tree)->position_m, 2 * reach_m});
}

bool ticker_find_foot(const ticker *t, uint64_t tree_id, vec3 *foot_m)
{
    const int64_t tree = changes_find_tree(&t->world.changes, tree_id);
    if (tree >= 0)
        *foot_m = world_tree(&t->world, (uint32_t)tree)->position_m;
    return tree >= 0;
}
