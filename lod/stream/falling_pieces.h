/* Which falling pieces one viewer's frame holds. If not all fit, it holds those that the viewer draws
 * furthest from where they are, and the viewer leaves the others where it last had them. */
#pragma once

#include "lod/stream/asset_streamer.h"
#include "lod/stream/tick_events.h"

typedef struct held_fall {
    falling_record now;
    transform held; /* as the viewer has it */
    float error_rad;
} held_fall;

typedef LIST(held_fall) held_fall_list;

/* A zeroed one is ready. */
typedef struct falling_pieces {
    held_fall_list all, last;
    id_map last_by_piece;
    LIST(falling_record) chosen;
} falling_pieces;

void falling_pieces_close(falling_pieces *f);

/* Gives a frame about `most_bytes` of the pieces that are falling in the viewer's tiles, and at least one.
 * They are good until the next call. */
void falling_pieces_choose(falling_pieces *f, const tick_events *events, const asset_streamer *had,
                           const interest *in, float most_bytes, frame *header);
