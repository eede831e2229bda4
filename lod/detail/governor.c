#include "lod/detail/governor.h"

#include "lod/error/tuning.h"
#include "proto/base/vec.h"
#include "sim/cost/work.h"

governor governor_open(float rate_hz, float threads)
{
    const float nominal_cost = WORK_A_THREAD_SECOND * threads / rate_hz;
    return (governor){.allowance = TUNING.first_allowance * nominal_cost,
                      .nominal_cost = nominal_cost,
                      .dt_s = 1 / rate_hz};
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
    g->busy_share =
        mixf(g->busy_share, minf(last.busy_share, 1.5f), g->dt_s / (g->dt_s + TUNING.load_smoothing_s));
    g->work = mixf(g->work, last.work, g->dt_s / (g->dt_s + TUNING.load_smoothing_s));
    /* What the last tick spent on catching up, and most of what it had to spare. */
    const float spare =
        last.caught_up_cost / g->nominal_cost + 0.7f * (TUNING.catch_up_until - last.busy_share);
    g->catch_up_budget = g->nominal_cost * clampf(spare, TUNING.least_catch_up, TUNING.most_catch_up);
    g->hold_s -= g->dt_s;

    const float first = TUNING.first_allowance * g->nominal_cost;
    if (g->busy_share > TUNING.too_busy && g->hold_s <= 0) {
        const float aim = 0.5f * (TUNING.too_busy + TUNING.room_to_spare) / g->busy_share;
        g->allowance =
            maxf(minf(g->allowance, last.largest_cost) * aim, TUNING.least_allowance * g->nominal_cost);
        g->hold_s = TUNING.governor_hold_s;
    } else if (g->busy_share < TUNING.room_to_spare) {
        const float room = 1 - g->busy_share / TUNING.room_to_spare;
        g->allowance *= 1 + TUNING.allowance_growth_a_second * g->dt_s * (0.1f + 2 * room);
        /* Never so far above what is in use that one camera could overrun a tick. */
        g->allowance = minf(g->allowance, maxf(first, last.largest_cost * 1.5f));
    }
    const float capacity = minf(g->work / (g->busy_share + 1e-6f), g->nominal_cost);
    g->allowance = maxf(g->allowance, TUNING.viewers_share * capacity / maxf(last.viewers, 1));
}

void governor_foresee(governor *g, float step_work)
{
    const float most_work = g->nominal_cost + TUNING.pressing_step_ratio * g->usual_step_work;
    g->is_pressed = step_work > most_work && !isinf(g->allowance);
    if (g->is_pressed)
        g->allowance = maxf(g->allowance * maxf(most_work / step_work, TUNING.least_pressed_share),
                            TUNING.least_allowance * g->nominal_cost);
    else
        g->usual_step_work = mixf(g->usual_step_work, step_work, g->dt_s / (g->dt_s + TUNING.usual_step_s));
}

float governor_spare_share(const governor *g)
{
    return maxf(1 - g->busy_share / TUNING.room_to_spare, 0);
}
