/* What has happened in one tick, written once for all the viewers that it concerns. */
#pragma once

#include "proto/wire/world_changes.h"
#include "sim/rules/event_log.h"
#include "sim/world/wreckage.h"

typedef struct changed_tree {
    tile_key tile;
    uint32_t tree, model;
    size_t first_byte, size; /* in `tree_messages` */
} changed_tree;

typedef struct placed_fall {
    tile_key tile;
    falling_record record;
} placed_fall;

/* A place where what viewers have chosen no longer holds, if they can see a motion of that size there. */
typedef struct alarm_zone {
    sphere bounds;
    float motion_m; /* INFINITY if a tree has come or gone */
} alarm_zone;

/* Zero it and set `log`. */
typedef struct tick_events {
    LIST(sphere) field_bounds; /* where force fields may move trees more than the wind would */
    LIST(uint32_t) pushed;     /* trees that are yet to settle */
    LIST(alarm_zone) pushes;   /* how far each of those is moved */
    LIST(uint32_t) removed;    /* trees */
    LIST(alarm_zone) alarms;
    LIST(changed_tree) trees;
    buffer tree_messages;
    LIST(placed_fall) falls;
    const loose_leaves *leaves; /* or NULL */

    wind_tables wind_changes;         /* that have begun */
    LIST(force_field) stopped_fields; /* in pairs: as each was, and as it now is */
    LIST(force_field) new_fields;
    autumn last_autumn;
    bool autumn_is_news;

    const event_log *log;
    uint64_t last_event_before; /* this tick */
} tick_events;

void tick_events_close(tick_events *events);

/* Takes the world's news, and where its wreckage is. */
void tick_events_write(tick_events *events, world *w, const wreckage *wreck);

/* Once every viewer has read it. */
void tick_events_clear(tick_events *events);

/* A `tree` message. */
void tick_events_write_tree(const changes *c, const tree_change *change, buffer *out);
