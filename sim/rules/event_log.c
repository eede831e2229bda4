#include "sim/rules/event_log.h"

#include "proto/base/memory.h"

void event_log_add(event_log *log, tile_key where, forest_event event)
{
    log->ring = log->ring ? log->ring : NEW(placed_event, EVENTS_KEPT);
    event.sequence = ++log->last;
    log->ring[event.sequence % EVENTS_KEPT] = (placed_event){where, event};
}
