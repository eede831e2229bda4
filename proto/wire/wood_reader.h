/* One tree's wood as a client holds it: its track, that track's two ends as poses, and what is left of the
 * difference from the track before. Each function that returns bool fails only for want of memory. */
#pragma once

#include "proto/wire/wood_track.h"

/* Zero it, and set the form's skeleton and basis. */
typedef struct wood_reader {
    track track;
    wood_form form;
    uint32_t vectors; /* in each of the poses */
    vec3 *poses, *from, *to;
    float drawn_detail;

    bool expects_key, key_eases;
    wood_layout key_layout;

    vec3 *easing; /* or NULL */
    uint32_t easing_vectors;
    uint64_t eased_tick; /* at which all of it was left */
} wood_reader;

void wood_reader_free(wood_reader *r);

/* The next key is of another track. */
void wood_reader_expect(wood_reader *r, wood_layout layout, bool eases);

/* Before a key is read into `track` at this tick, and after it. */
bool wood_reader_end_track(wood_reader *r, uint64_t tick);
bool wood_reader_take_key(wood_reader *r, uint64_t tick, float detail, buffer *scratch);

/* After an advance has been read into `track`. */
bool wood_reader_take_advance(wood_reader *r, buffer *scratch);

static inline bool wood_reader_is_easing(const wood_reader *r, uint64_t tick)
{
    return r->easing && wood_ease_share(tick - r->eased_tick) > 0;
}

/* How many vectors wood_reader_draw() writes at this tick. */
static inline size_t wood_reader_vectors(const wood_reader *r, uint64_t tick)
{
    return wood_reader_is_easing(r, tick) && r->easing_vectors > r->vectors ? r->easing_vectors : r->vectors;
}

/* The pose at a tick of the track's span. It borrows `room`. */
pose_source wood_reader_draw(wood_reader *r, uint64_t tick, float detail, vec3 *room);
