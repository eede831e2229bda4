#include <string.h>

#include "lod/tick/state.h"

/* Longer than a query can look back. */
#define SLOT_KEPT_S 2.0

static void let_go_of_removed(ticker *t)
{
    const world *w = &t->rules.world;
    const edit_effects *done = &t->rules.effects;
    for (size_t i = 0; i < t->viewers.count && done->removed.count; i++)
        viewer_let_go_of_removed(t->viewers.items[i], done->removed.items, done->removed.count);
    for (size_t i = 0; i < done->removed.count; i++)
        if (changes_is_planted(&w->changes, done->removed.items[i]))
            LIST_PUSH(t->removed, (removed_tree){done->removed.items[i], ticker_now(t)});
}

static void free_slots(ticker *t)
{
    removed_tree *all = t->removed.items;
    size_t due = 0, kept = 0;
    for (; due < t->removed.count && ticker_now(t) - all[due].tick > rules_ticks_in(&t->rules, SLOT_KEPT_S);
         due++) {
        if (lod_table_find(&t->lods, all[due].tree)) {
            all[kept++] = all[due];
            continue;
        }
        query_context_forget_tree(t->queries, all[due].tree);
        rules_free_tree(&t->rules, all[due].tree);
    }
    if (due > kept)
        memmove(all + kept, all + due, (t->removed.count - due) * sizeof *all);
    t->removed.count -= due - kept;
}

void ticker_take_effects(ticker *t)
{
    const world *w = &t->rules.world;
    const edit_effects *done = &t->rules.effects;
    for (size_t i = 0; i < done->planted.count; i++)
        forecast_admit(&t->forecast, world_tree(w, done->planted.items[i]));
    for (size_t i = 0; i < done->disturbed.count; i++) {
        tree_lod *lod = lod_table_find(&t->lods, done->disturbed.items[i]);
        if (lod)
            lod_table_disturb(&t->lods, lod);
    }
    for (size_t i = 0; i < done->places.count; i++)
        LIST_PUSH(t->news.alarms, (alarm_zone){done->places.items[i], INFINITY});
    let_go_of_removed(t);
    free_slots(t);
}
