/* Turns frames that arrive unevenly into a tick that moves evenly. A zeroed one has seen no frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct render_clock {
    bool running;
    double tick, latest_tick;
    double ticks_since_frame;
    double gap_ticks; /* between frames, smoothed */
} render_clock;

void render_clock_frame(render_clock *c, uint64_t tick);

/* `elapsed_ticks` is the caller's time times the tick rate. Never passes the latest frame, and goes back only
 * after a reset. */
double render_clock_advance(render_clock *c, double elapsed_ticks);
