#include "lod/tick/state.h"

uint64_t ticker_first_unsettled_tick(const ticker *t)
{
    return edit_queue_next_tick(&t->rules.queue, t->rules.log.settled_tick);
}

void ticker_set_distant_hand(ticker *t, uint64_t viewer_id, bytes colliders, bytes grabs)
{
    /* One that is past the limit here, or holds a tree that is yet to be planted, is tried at its next move.
     */
    error ignored;
    if (colliders.size + grabs.size == 0 || !ticker_set_colliders(t, viewer_id, colliders, &ignored) ||
        !ticker_set_grabs(t, viewer_id, grabs, &ignored))
        touches_forget_client(t, viewer_id);
}

void ticker_visit_concerns(const ticker *t, place_visit *visit, void *context)
{
    const float reach_m = t->rules.world.changes.reach_m;
    for (size_t i = 0; i < t->viewers.count; i++) {
        const viewer *v = t->viewers.items[i];
        if (v->interest.has_camera)
            visit(context, (sphere){v->latest_camera.eye_m, v->latest_camera.view_distance_m + reach_m});
        for (size_t k = 0; k < v->interest.pinned.count; k++)
            visit(context, (sphere){world_tree(&t->rules.world, v->interest.pinned.items[k].tree)->position_m,
                                    reach_m});
    }
    for (size_t i = 0; i < t->rules.wreck->falls.count; i++)
        visit(context, (sphere){world_tree(&t->rules.world, t->rules.wreck->falls.items[i]->tree)->position_m,
                                2 * reach_m});
}

bool ticker_find_foot(const ticker *t, uint64_t tree_id, vec3 *foot_m)
{
    const int64_t tree = changes_find_tree(&t->rules.world.changes, tree_id);
    if (tree >= 0)
        *foot_m = world_tree(&t->rules.world, (uint32_t)tree)->position_m;
    return tree >= 0;
}
