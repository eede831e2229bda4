/* One viewer's share of each tick's events. None of it but the loose leaves is ever skipped. */
#pragma once

#include "lod/stream/asset_streamer.h"
#include "lod/stream/tick_events.h"

/* A zeroed one is ready. */
typedef struct event_reader {
    bool follows_all;    /* events, wherever they are */
    uint64_t last_event; /* that it has been sent, if so */
    LIST(forest_event) events;
    float loose_radius_m;
    bool has_loose;
    bool is_sparing; /* of loose leaves, which it is then sent half as often */
    uint64_t loose_tick;
} event_reader;

void reader_close(event_reader *r);

/* Whether something has happened that the viewer should look at its trees again for. */
bool reader_is_alarmed(const tick_events *events, const interest *in);

void reader_write_events(event_reader *r, const tick_events *events, const asset_streamer *had, buffer *out);

/* The trees that have changed in its tiles, and its events. */
void reader_write_news(event_reader *r, const tick_events *events, asset_streamer *had, buffer *out);

/* Now and then, the nearest loose leaves: as many as take `bytes_a_tick`. Viewers take turns by their ids. */
void reader_write_loose(event_reader *r, const tick_events *events, vec3 eye_m, const weather *now,
                        uint64_t viewer_id, float bytes_a_tick, buffer *out);
