#include "lod/stream/tick_events.h"

void tick_events_close(tick_events *b)
{
    free(b->field_bounds.items);
    free(b->alarms.items);
    free(b->trees.items);
    free(b->falls.items);
    free(b->pushed.items);
    free(b->removed.items);
    buffer_free(&b->tree_messages);
    *b = (tick_events){.log = b->log};
}

void tick_events_write_tree(const changes *c, const tree_change *change, buffer *out)
{
    const placement *place = changes_placement(c, change->tree);
    const tile_key home = tile_at(place->position_m);
    wire_write_tree(out,
                    &(tree_news){place->id, home.x, home.z,
                                 changes_is_planted(c, change->tree) ? place : NULL, change->removed,
                                 change->shed_share, (uint32_t)change->pieces.count, change->pieces.items});
}

void tick_events_write(tick_events *b, world *w, const wreckage *wreck)
{
    for (size_t i = 0; i < w->changes.news.count; i++) {
        const placement *place = world_tree(w, w->changes.news.items[i]->tree);
        const size_t first_byte = b->tree_messages.size;
        tick_events_write_tree(&w->changes, w->changes.news.items[i], &b->tree_messages);
        LIST_PUSH(b->trees, (changed_tree){tile_at(place->position_m), place->model, first_byte,
                                           b->tree_messages.size - first_byte});
    }
    changes_clear_news(&w->changes);
    for (size_t i = 0; i < wreck->falls.count; i++) {
        const falling_piece *piece = wreck->falls.items[i];
        const placement *place = world_tree(w, piece->tree);
        LIST_PUSH(b->falls, (placed_fall){tile_at(place->position_m),
                                          {place->id, piece->joint,
                                           wreckage_pose_at(wreck, piece, (double)w->weather.tick)}});
    }
    b->leaves = wreck->leaves;
}

void tick_events_clear(tick_events *b)
{
    b->field_bounds.count = b->pushed.count = b->removed.count = b->alarms.count = b->trees.count =
        b->falls.count = b->tree_messages.size = 0;
    b->last_event_before = b->log->last;
}
