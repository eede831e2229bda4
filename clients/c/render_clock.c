#include "clients/c/render_clock.h"

#include <math.h>

#define DELAY_FRAMES 2.0
#define CORRECTION_TICKS 20.0
#define MOST_SPEED_CHANGE 0.1 /* hard to see in a swaying tree */
#define JUMP_FRAMES 6.0       /* further behind than this, the frames would run out before it caught up */

void render_clock_frame(render_clock *c, uint64_t tick)
{
    const double gap_ticks = (double)tick - c->latest_tick;
    if (!c->running || gap_ticks <= 0)
        *c = (render_clock){.running = true, .tick = fmax((double)tick - DELAY_FRAMES, 0), .gap_ticks = 1};
    else
        c->gap_ticks += 0.1 * (fmin(gap_ticks, 4 * c->gap_ticks) - c->gap_ticks);
    c->latest_tick = (double)tick;
    c->ticks_since_frame = 0;
}

double render_clock_advance(render_clock *c, double elapsed_ticks)
{
    if (!c->running || !(elapsed_ticks > 0))
        return c->tick;
    const double target =
        c->latest_tick + fmin(c->ticks_since_frame, c->gap_ticks) - DELAY_FRAMES * c->gap_ticks;
    const double behind_ticks = target - (c->tick + elapsed_ticks);
    const double change = fmax(-MOST_SPEED_CHANGE, fmin(behind_ticks / CORRECTION_TICKS, MOST_SPEED_CHANGE));
    c->tick = behind_ticks > JUMP_FRAMES * c->gap_ticks ? target : c->tick + elapsed_ticks * (1 + change);
    c->tick = fmin(c->tick, c->latest_tick);
    c->ticks_since_frame += elapsed_ticks;
    return c->tick;
}
