#include "lod/detail/governor.h"

#include "proto/base/vec.h"
#include "sim/cost/work.h"

/* Between these the cap is left alone, so that it does not hunt. */
#define TOO_BUSY 0.8f
#define ROOM_TO_SPARE 0.62f

/* Pruned levels blend out before they stop costing, so a cut is given this long to show. */
#define HOLD_S 0.3f

#define CATCH_UP_UNTIL 0.82f
#define GROWTH_A_SECOND 0.5f
#define SMOOTHING_S 0.15f

/* As shares of the nominal tick: the cap before anything is known, and the least that a viewer keeps. */
#define FIRST_ALLOWANCE 0.3f
#define LEAST_ALLOWANCE 0.002f

/* Likewise, for catching up when the tick is full. */
#define LEAST_CATCH_UP 0.02f

/* However much edits, colliders and queries take, viewers divide this share of the tick among them. */
#define VIEWERS_SHARE 0.2f

/* A tick is pressed if stepping would take a nominal tick more than this many times the usual. */
#define PRESSING_STEP_RATIO 1.5f
#define USUAL_STEP_S 2.0f
#define MOST_PRESSED_CUT 0.25f

governor governor_open(float rate_hz, int threads)
{
    const float nominal_cost = WORK_A_THREAD_SECOND * (float)threads / rate_hz;
    return (governor){
        .allowance = FIRST_ALLOWANCE * nominal_cost, .nominal_cost = nominal_cost, .dt_s = 1 / rate_hz};
}

governor governor_off(void)
{
    return (governor){.allowance = INFINITY, .catch_up_budget = INFINITY, .nominal_cost = INFINITY};
}

void governor_update(governor *g, tick_load last)
{
    if (isinf(g->allowance))
        return;
    /* One long tick is more often the system's doing than ours. */
    g->busy_share = mixf(g->busy_share, minf(last.busy_share, 1.5f), g->dt_s / (g->dt_s + SMOOTHING_S));
    g->work = mixf(g->work, last.work, g->dt_s / (g->dt_s + SMOOTHING_S));
    /* What the last tick spent on catching up, and most of what it had to spare. */
    const float spare = last.caught_up_cost / g->nominal_cost + 0.7f * (CATCH_UP_UNTIL - last.busy_share);
    g->catch_up_budget = g->nominal_cost * clampf(spare, LEAST_CATCH_UP, GOVERNOR_MOST_CATCH_UP);
    g->hold_s -= g->dt_s;

    const float first = FIRST_ALLOWANCE * g->nominal_cost;
    if (g->busy_share > TOO_BUSY && g->hold_s <= 0) {
        const float aim = 0.5f * (TOO_BUSY + ROOM_TO_SPARE) / g->busy_share;
        g->allowance = maxf(minf(g->allowance, last.largest_cost) * aim, LEAST_ALLOWANCE * g->nominal_cost);
        g->hold_s = HOLD_S;
    } else if (g->busy_share < ROOM_TO_SPARE) {
        const float room = 1 - g->busy_share / ROOM_TO_SPARE;
        g->allowance *= 1 + GROWTH_A_SECOND * g->dt_s * (0.1f + 2 * room);
        /* Never so far above what is in use that one camera could overrun a tick. */
        g->allowance = minf(g->allowance, maxf(first, last.largest_cost * 1.5f));
    }
    const float capacity = minf(g->work / (g->busy_share + 1e-6f), g->nominal_cost);
    g->allowance = maxf(g->allowance, VIEWERS_SHARE * capacity / maxf(last.viewers, 1));
}

void governor_foresee(governor *g, float step_work)
{
    const float most_work = g->nominal_cost + PRESSING_STEP_RATIO * g->usual_step_work;
    g->is_pressed = step_work > most_work && !isinf(g->allowance);
    if (g->is_pressed)
        g->allowance = maxf(g->allowance * maxf(most_work / step_work, MOST_PRESSED_CUT),
                            LEAST_ALLOWANCE * g->nominal_cost);
    else
        g->usual_step_work = mixf(g->usual_step_work, step_work, g->dt_s / (g->dt_s + USUAL_STEP_S));
}

float governor_spare_share(const governor *g)
{
    return maxf(1 - g->busy_share / ROOM_TO_SPARE, 0);
}
