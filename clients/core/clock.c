/* The game's time as ticks, and the real time that they may take. */
#include "clients/core/forest.h"

#define LONGEST_ADVANCE_S 3600.0

/* So that a game's 1.0f / 30 is one tick, and not now and then two. */
#define ROUNDING_TICKS 1e-4

enum {
    ENOUGH_UNREAD_BYTES = 4 << 20,
    FRAMES_DRAWN = 2, /* the game's time lies between the last two */
};

void forest_note_time(sough_forest *f)
{
    f->port.render_tick = fmax((double)ticker_now(f->host->ticker) - f->lead_ticks, 0);
}

void forest_tick(sough_forest *f, size_t ticks_in_frame)
{
    const double began_s = f->budget_s > 0 ? f->now_s(f->clock_context) : 0;
    host_tick(f->host, f->busy_share);
    if (f->budget_s > 0)
        f->busy_share =
            maxf((float)((f->now_s(f->clock_context) - began_s) * (double)ticks_in_frame / f->budget_s), 0);
}

/* Nobody can poll during an advance, and a minute of the reference forest's frames takes a gigabyte. */
static void hold_back_frames(sough_forest *f, size_t ticks_left)
{
    const viewer_list *viewers = &f->host->ticker->viewers;
    for (size_t i = 0; i < viewers->count; i++) {
        const buffer *unread = id_map_get(&f->unread, viewers->items[i]->id);
        viewers->items[i]->is_held_back =
            ticks_left > FRAMES_DRAWN && unread && unread->size > ENOUGH_UNREAD_BYTES;
    }
}

/* It runs up to a tick ahead, so that the game's time always lies between two frames. */
static sough_result advance(sough_forest *f, void *elapsed_s)
{
    const double behind_ticks = *(const double *)elapsed_s * f->host->def.ticker.rate_hz - f->lead_ticks;
    const size_t due = (size_t)fmax(ceil(behind_ticks - ROUNDING_TICKS), 0);
    for (size_t i = 0; i < due; i++) {
        hold_back_frames(f, due - i);
        forest_tick(f, due);
    }
    f->lead_ticks = fmax((double)due - behind_ticks, 0);
    forest_note_time(f);
    return SOUGH_OK;
}

sough_result sough_forest_advance(sough_forest *forest, double elapsed_s)
{
    if (elapsed_s >= 0 && elapsed_s <= LONGEST_ADVANCE_S)
        return forest_run(forest, advance, &elapsed_s);
    error_set(&forest->error, "cannot advance by %g s; give from 0 to %g", elapsed_s, LONGEST_ADVANCE_S);
    return SOUGH_INVALID;
}

static sough_result set_budget(sough_forest *f, void *context)
{
    const float budget_s = *(const float *)context;
    if (budget_s != f->budget_s)
        ticker_set_budget(f->host->ticker, budget_s);
    f->budget_s = budget_s;
    return SOUGH_OK;
}

sough_result sough_forest_set_budget(sough_forest *forest, float budget_s)
{
    if (!isfinite(budget_s) || budget_s < 0)
        return forest_refuse(forest, "the budget is negative or not finite; give seconds, or 0 for no limit");
    if (budget_s > 0 && !forest->now_s)
        return forest_refuse(forest, "a budget needs a clock; set now_s in the forest's def");
    return forest_run(forest, set_budget, &budget_s);
}
