/* How much one viewer's link will take: when to skip a frame, and how many bytes to spend on what. Events are
 * never held back. Then come poses, then models and tiles, and then debris: falling pieces and loose leaves.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FLOW_FRAMES_REMEMBERED = 64
};

/* The byte counts are totals since the start, as they stood once the frame had gone. */
typedef struct sent_frame {
    uint64_t tick, bytes_sent, bytes_acked;
} sent_frame;

/* The frames that were in flight when a full window moved again. A slow link spreads their acknowledgements
 * out in proportion to their bytes. A slow reader sends them in bursts, with a silence before each. */
typedef struct frame_batch {
    uint64_t last_frame; /* 0 while none is being timed */
    uint64_t tick;       /* of its latest acknowledgement */
    uint32_t bursts;
    uint32_t steady_ticks; /* since it ended, on which acknowledgements came before the window was full */
    float silent_ticks, longest_silence_ticks, busy_ticks;
    float bytes, leading_bytes; /* the second of the frames that ended a silence */
    float burst_bytes, largest_burst_bytes;
} frame_batch;

typedef struct flow_control {
    float rate_hz;
    uint64_t frames_sent, frames_acked;
    uint64_t bytes_sent, bytes_acked;
    sent_frame sent[FLOW_FRAMES_REMEMBERED];
    float link_bytes;          /* a tick: the best that the link has lately delivered */
    uint32_t round_trip_ticks; /* the shortest seen, or 0 */
    uint32_t skipped_in_a_row;
    float asset_bytes;  /* for models and tiles, a tick: grows while the link keeps up */
    float credit_bytes; /* under the viewer's own limit */
    float frame_bytes;  /* smoothed, of the frames that were sent */
    float other_bytes;  /* likewise, of the events, models and tiles that went with them */
    float slow_bytes;   /* a tick: what a link that has proved slow is held to, or INFINITY */
    float spare_bytes;  /* for debris, a tick: grows slowly while the link keeps up */
    bool has_been_full;
    bool is_joining;  /* set by the viewer: models and tiles matter more than exact poses */
    float sent_share; /* smoothed share of ticks on which the link took a frame */
    uint64_t ack_tick;
    frame_batch batch;
    uint32_t late_reads; /* rises with each batch that waited for the viewer, and falls with each that waited
                            for the link */
    float read_bytes;    /* the largest burst of the last batch: what a slow reader takes at once */
} flow_control;

flow_control flow_open(float rate_hz);
void flow_acknowledge(flow_control *p, uint64_t frame_number, uint64_t tick);

/* The share of the way to a new frame's size that `frame_bytes` moves. */
float flow_smoothing(const flow_control *p);

/* Call once a tick. `max_kbit_s` is 0 for no limit. */
bool flow_may_send(flow_control *p, float max_kbit_s);

/* Whether the viewer has been silent for so long that its trees are not worth simulating. */
bool flow_is_stalled(const flow_control *p);

size_t flow_asset_bytes(const flow_control *p, float max_kbit_s);

/* What a tick may take, by the viewer's limit or because its link has proved slow; or INFINITY. */
float flow_capacity_bytes(const flow_control *p, float max_kbit_s);

/* Whether the link has been seen to deliver much, and has lately kept up. */
bool flow_link_is_fast(const flow_control *p);

/* Whether the viewer is joining under a limit, or over a link that is not known to be fast. */
bool flow_is_saving_for_join(const flow_control *p, float max_kbit_s);

/* The size to aim each frame at, or INFINITY. */
float flow_frame_budget_bytes(const flow_control *p, float max_kbit_s);

/* What poses, models and tiles leave of a tick. */
float flow_spare_bytes(const flow_control *p, float max_kbit_s);

/* That, or the share that falling pieces may always have. */
float flow_falling_bytes(const flow_control *p, float max_kbit_s);

/* Before flow_sent(), for the debris that goes with the frame. */
void flow_sent_debris(flow_control *p, size_t debris_bytes);

void flow_sent(flow_control *p, uint64_t tick, size_t frame_bytes, size_t asset_bytes);
