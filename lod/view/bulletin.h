/* What has happened in one tick, written once for all the viewers that it concerns. */
#pragma once

#include "proto/wire/news.h"
#include "sim/world/wreckage.h"

enum {
    BULLETIN_EVENTS_KEPT = 1 << 17
};

typedef struct bulletin_tree {
    tile_key tile;
    uint32_t model;
    size_t first_byte, size; /* in `tree_messages` */
} bulletin_tree;

typedef struct placed_event {
    tile_key tile; /* of its tree */
    forest_event event;
} placed_event;

typedef struct placed_fall {
    tile_key tile;
    falling_record record;
} placed_fall;

/* A place where what viewers have chosen no longer holds, if they can see a motion of that size there. */
typedef struct alarm_zone {
    sphere bounds;
    float motion_m; /* INFINITY if a tree has come or gone */
} alarm_zone;

/* A zeroed one is ready. */
typedef struct bulletin {
    LIST(sphere) stirs; /* where trees may move more than the wind would have them */
    LIST(alarm_zone) alarms;
    LIST(bulletin_tree) trees;
    buffer tree_messages;
    LIST(placed_fall) falls;
    const loose_leaves *leaves; /* or NULL */

    placed_event *events;                   /* a ring, by sequence */
    uint64_t last_event, last_event_before; /* this tick */
    uint64_t last_forgotten;                /* by the snapshot that the world began from */
} bulletin;

void bulletin_close(bulletin *b);

/* Gives it the next sequence number. */
void bulletin_add_event(bulletin *b, tile_key where, forest_event event);

static inline uint64_t bulletin_oldest_event(const bulletin *b)
{
    const bool is_full = b->last_event - b->last_forgotten > BULLETIN_EVENTS_KEPT;
    return (is_full ? b->last_event - BULLETIN_EVENTS_KEPT : b->last_forgotten) + 1;
}

/* Takes the world's news, and where its wreckage is. */
void bulletin_write(bulletin *b, world *w, const wreckage *wreck);

/* Once every viewer has read it. */
void bulletin_clear(bulletin *b);

/* A `tree` message. */
void bulletin_write_tree(const changes *c, const tree_change *change, buffer *out);
