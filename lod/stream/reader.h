/* One viewer's share of each tick's bulletin. None of it but the loose leaves is ever skipped. */
#pragma once

#include "lod/stream/bulletin.h"
#include "lod/stream/supply.h"

/* A zeroed one is ready. */
typedef struct bulletin_reader {
    bool follows_all;    /* events, wherever they are */
    uint64_t last_event; /* that it has been sent, if so */
    LIST(forest_event) events;
    LIST(falling_record) falling;
    float loose_radius_m;
    bool has_loose;
} bulletin_reader;

void reader_close(bulletin_reader *r);

/* Whether something has happened that the viewer should look at its trees again for. */
bool reader_is_alarmed(const bulletin *b, const interest *in);

void reader_write_events(bulletin_reader *r, const bulletin *b, const supply *had, buffer *out);

/* The trees that have changed in its tiles, and its events. */
void reader_write_news(bulletin_reader *r, const bulletin *b, supply *had, buffer *out);

/* Gives a frame the pieces that are falling in its tiles. They are good until the next call. */
void reader_list_falling(bulletin_reader *r, const bulletin *b, const supply *had, frame *header);

void reader_write_loose(bulletin_reader *r, const bulletin *b, vec3 eye_m, uint64_t tick, buffer *out);
