/* Edits that the log has handed back, waiting in order for their ticks. */
#include <string.h>

#include "lod/tick/edits.h"

void edit_free_copy(const edit *e)
{
    free((void *)e->positions.data);
    free((void *)e->indices.data);
    free((void *)e->records.data);
}

static bytes copy_of(bytes bulk)
{
    return bulk.size ? (bytes){memory_copy(bulk.data, bulk.size, 1), bulk.size} : (bytes){0};
}

edit edit_copy(const edit *e)
{
    edit copy = *e;
    copy.positions = copy_of(e->positions);
    copy.indices = copy_of(e->indices);
    copy.records = copy_of(e->records);
    return copy;
}

static void apply_through(ticker *t, uint64_t tick)
{
    size_t done = 0;
    bool past_has_changed = false;
    for (; done < t->waiting.count && t->waiting.items[done].edit.tick <= tick; done++) {
        const waiting_edit *next = &t->waiting.items[done];
        past_has_changed |= next->edit.kind == EDIT_WIND && next->edit.tick < ticker_now(t);
        ticker_apply_edit(t, &next->edit, next->ours);
        edit_free_copy(&next->edit);
    }
    if (past_has_changed && !t->loading)
        weather_recall(&t->world.weather);
    t->waiting.count -= done;
    if (done)
        memmove(t->waiting.items, t->waiting.items + done, t->waiting.count * sizeof(waiting_edit));
}

void ticker_apply_due_edits(ticker *t)
{
    const bool is_held = t->shared && t->sharing.settled_tick < ticker_now(t);
    apply_through(t, is_held ? t->sharing.settled_tick : ticker_now(t));
}

void ticker_take_edit(ticker *t, const edit *e, uint64_t made_tick, bool ours)
{
    /* All that was due when this one was made had been applied by then, and nothing later had. */
    if (t->loading)
        apply_through(t, made_tick < ticker_now(t) ? made_tick : ticker_now(t));
    /* A shared log may yet bring an earlier change, so there the wind waits its turn like all else. */
    if (e->kind == EDIT_WIND && !t->shared)
        ticker_change_wind(t, e, made_tick);
    else
        ticker_queue_edit(t, e, ours);
}

void ticker_queue_edit(ticker *t, const edit *e, bool ours)
{
    size_t place = t->waiting.count;
    while (place > 0 && t->waiting.items[place - 1].edit.tick > e->tick)
        place--;
    waiting_edit *all = LIST_RESERVE(t->waiting, t->waiting.count + 1);
    memmove(all + place + 1, all + place, (t->waiting.count++ - place) * sizeof *all);
    all[place] = (waiting_edit){edit_copy(e), ours};
}

void ticker_begin_loading(ticker *t)
{
    t->loading = true;
}

void ticker_end_loading(ticker *t)
{
    ticker_apply_due_edits(t);
    t->loading = false;
    changes_clear_news(&t->world.changes);
    bulletin_clear(&t->bulletin);
    weather_recall(&t->world.weather);
    outlook_forget(&t->outlook);
}

void ticker_drop_edits(ticker *t)
{
    for (size_t i = 0; i < t->waiting.count; i++)
        edit_free_copy(&t->waiting.items[i].edit);
    for (size_t i = 0; i < t->mesh_edits.count; i++)
        edit_free_copy(&t->mesh_edits.items[i]);
    t->mesh_edits.count = t->deferred.count = 0;
    t->waiting.count = t->found.count = t->expiries.count = t->first_expiry = 0;
    t->edits_unapplied = 0;
    t->stripped_share = 0;
}
