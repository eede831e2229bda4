/* From a viewer's choices to its requests of each tree, and to the list that its frames are made from. */
#pragma once

#include "lod/view/relevancy.h"

void relevancy_drop_replicated(relevancy *rel, replicated_tree *sent, uint64_t tick);

/* After a scan or a clear, one viewer at a time: takes and gives up its hold on LOD records. */
void relevancy_attach(relevancy *rel, lod_table *table);

/* Moves each tree's detail a tick toward its cut, or with `is_abrupt` all the way. */
void relevancy_blend(relevancy *rel, const relevancy_context *c, bool is_abrupt);

/* One viewer at a time: makes the requests that have changed. */
void relevancy_send_requests(relevancy *rel, lod_table *table);

/* After the step: brings `entries` up to date. */
void relevancy_draw(relevancy *rel, const weather *w);

static inline compact_entry relevancy_entry_of(const replicated_tree *sent)
{
    return (compact_entry){sent->tree, sent->revision, sent->request.held ? &sent->drawn : NULL};
}
