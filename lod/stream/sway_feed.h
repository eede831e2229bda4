/* What a viewer that sways locally is sent in place of most frames: the clock and the weather, in one `sway`
 * message with all else that the tick has for it. */
#pragma once

#include "lod/stream/tick_events.h"

/* A zeroed one is that of a streamed viewer. */
typedef struct sway_feed {
    bool is_local, is_stepped;
    bool has_begun;    /* it has had a camera or a pin */
    bool is_fresh;     /* it is yet to be told the whole weather */
    bool has_old_news; /* in this tick */
    bool is_awake;     /* it is sent frames, of what is pushed or falling */
    bool has_content;  /* its last frame had, or its next is to have */
} sway_feed;

/* Replaces the messages in `out` with a `sway` that holds them, if there is anything to say or the clock is
 * due. Viewers take turns at that by their ids. */
void sway_feed_wrap(sway_feed *feed, uint64_t viewer_id, const world *w, const tick_events *events,
                    buffer *out);
