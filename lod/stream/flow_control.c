#include "lod/stream/flow_control.h"

#include "lod/error/tuning.h"
#include "proto/base/vec.h"

enum {
    FRAMES_BEYOND_ROUND_TRIP = 2,
    /* One alone may be a lost packet, after which a slow link also delivers several frames at once. */
    LATE_READS_OF_SLOW_READER = 2,
    MOST_LATE_READS = 3,
    /* Chromium can give a page the first message of a batch one picture before the rest. */
    MOST_BURSTS = 3,
};

#define FIRST_ROUND_TRIP_S 0.2f
#define STALLED_S 2.0f
#define SMOOTHING_S 1.0f

#define LEAST_ASSET_BYTES_S 8e3f
#define FIRST_ASSET_BYTES_S 60e3f
#define MOST_ASSET_BYTES_S 12e6f

#define FIRST_LINK_BYTES_S 20e3f

#define CREDIT_S 0.5f

/* Frames this small are not what holds a viewer up, so they are made no smaller. */
#define SMALL_FRAME_BYTES 300.0f

/* A link that has lately taken less than this share of the frames is full, so what it delivers is all it can.
 */
#define FULL_LINK_SENT_SHARE 0.97f

/* Until a link has delivered this much, a joining viewer is not sent the large first frames of its trees. */
#define FAST_LINK_BYTES_S 100e3f

/* A link that has proved slow is tried with more at this rate, until it may have this many times what frames
 * need. */
#define SLOW_GROWTH_A_S 0.1f
#define MOST_SLOW_FRAMES 8.0f

/* While joining, frames come as seldom as every this many ticks, so that more of the link carries models. */
#define JOINING_TICKS_A_FRAME 2.0f

/* The room for debris grows at these rates, up to this many times what the link has been seen to deliver. */
#define SPARE_GROWTH_A_S 0.6f
#define SPARE_GROWTH_BYTES_S2 1500.0f
#define MOST_SPARE_LINKS 2.0f

/* Each time that it fills the link some frames are skipped, so after the first it grows at this share of
 * those rates. */
#define WARY_GROWTH_SHARE 0.4f

/* The measure of a slow link errs on the high side, so debris counts on only this share of it. */
#define SURE_LINK_SHARE 0.75f

static float limit_bytes(const flow_control *p, float max_kbit_s)
{
    return max_kbit_s > 0 ? max_kbit_s * 125 / p->rate_hz : INFINITY;
}

float flow_smoothing(const flow_control *p)
{
    return 1 / (1 + SMOOTHING_S * p->rate_hz);
}

flow_control flow_open(float rate_hz)
{
    return (flow_control){.rate_hz = rate_hz,
                          .asset_bytes = FIRST_ASSET_BYTES_S / rate_hz,
                          .link_bytes = FIRST_LINK_BYTES_S / rate_hz,
                          .slow_bytes = INFINITY,
                          .spare_bytes = FIRST_ASSET_BYTES_S / rate_hz,
                          .sent_share = 1};
}

/* A viewer that draws a few pictures a second reads its socket only between them. Its window fills, and
 * frames are skipped, but its link has room for models and for full detail. */
static bool is_slow_reader(const flow_control *p)
{
    return p->late_reads >= LATE_READS_OF_SLOW_READER;
}

static const sent_frame *oldest_in_flight(const flow_control *p)
{
    return &p->sent[(p->frames_acked + 1) % FLOW_FRAMES_REMEMBERED];
}

static void begin_batch(flow_control *p)
{
    const uint64_t due_tick = oldest_in_flight(p)->tick + p->round_trip_ticks;
    p->batch = (frame_batch){.last_frame = p->frames_sent,
                             .tick = due_tick > p->ack_tick ? due_tick : p->ack_tick,
                             .bytes = maxf((float)(p->bytes_sent - p->bytes_acked), 1)};
}

static void add_to_batch(flow_control *p, uint64_t frame_number, uint64_t tick)
{
    frame_batch *b = &p->batch;
    const float gap_ticks = tick > b->tick ? (float)(tick - b->tick) : 0.0f;
    b->tick = tick;
    if (gap_ticks > maxf(1, TUNING.shortest_silence_share * b->longest_silence_ticks)) {
        b->bursts++;
        b->burst_bytes = 0;
        b->silent_ticks += gap_ticks;
        b->longest_silence_ticks = maxf(b->longest_silence_ticks, gap_ticks);
        b->leading_bytes += (float)(oldest_in_flight(p)->bytes_sent - p->bytes_acked);
    } else {
        b->busy_ticks += gap_ticks;
    }
    b->burst_bytes += (float)(p->sent[frame_number % FLOW_FRAMES_REMEMBERED].bytes_sent - p->bytes_acked);
    b->largest_burst_bytes = maxf(b->largest_burst_bytes, b->burst_bytes);
}

static void end_batch(flow_control *p)
{
    const frame_batch *b = &p->batch;
    /* The link can be timed only on the frames that followed another within a burst. */
    const float timed_share = 1 - b->leading_bytes / b->bytes, timed_ticks = b->busy_ticks + (float)b->bursts;
    const float waited_ticks = b->silent_ticks + b->busy_ticks;
    if (b->bursts <= MOST_BURSTS &&
        timed_ticks < TUNING.link_share_of_late_read * waited_ticks * timed_share) {
        p->late_reads += p->late_reads < MOST_LATE_READS;
        p->read_bytes = b->largest_burst_bytes;
    } else if (timed_ticks > MOST_BURSTS) { /* a quicker batch shows nothing either way */
        p->late_reads -= p->late_reads > 0;
        p->read_bytes = minf(p->read_bytes, b->largest_burst_bytes);
    }
    p->batch.last_frame = 0;
}

static void time_batch(flow_control *p, uint64_t frame_number, uint64_t tick)
{
    if (!p->batch.last_frame && p->skipped_in_a_row > 0)
        begin_batch(p);
    if (p->batch.last_frame) {
        add_to_batch(p, frame_number, tick);
        if (frame_number >= p->batch.last_frame)
            end_batch(p);
    } else if (tick != p->ack_tick && ++p->batch.steady_ticks > MOST_BURSTS) {
        p->late_reads = 0;
    }
    p->ack_tick = tick;
}

void flow_acknowledge(flow_control *p, uint64_t frame_number, uint64_t tick)
{
    if (frame_number <= p->frames_acked || frame_number > p->frames_sent)
        return;
    time_batch(p, frame_number, tick);
    p->frames_acked = frame_number;
    const sent_frame *sent = &p->sent[frame_number % FLOW_FRAMES_REMEMBERED];
    const uint64_t sent_tick = sent->tick;
    p->bytes_acked = sent->bytes_sent;
    if (p->frames_sent - frame_number >= FLOW_FRAMES_REMEMBERED || tick < sent_tick)
        return;
    const uint32_t trip_ticks = (uint32_t)(tick - sent_tick) + 1;
    if (p->round_trip_ticks == 0 || trip_ticks < p->round_trip_ticks)
        p->round_trip_ticks = trip_ticks;
    /* A low figure says something of the link only if the frame had to queue. */
    const float delivered = (float)(sent->bytes_sent - sent->bytes_acked) / (float)trip_ticks;
    const bool queued = (float)(trip_ticks - p->round_trip_ticks) > TUNING.link_queue_s * p->rate_hz;
    p->link_bytes = maxf(delivered, p->link_bytes * (queued ? 1 - 3 * flow_smoothing(p) : 1));
}

static float round_trip_ticks(const flow_control *p)
{
    return p->round_trip_ticks ? (float)p->round_trip_ticks : FIRST_ROUND_TRIP_S * p->rate_hz;
}

static float window_frames(const flow_control *p)
{
    return minf(round_trip_ticks(p) + FRAMES_BEYOND_ROUND_TRIP, FLOW_FRAMES_REMEMBERED);
}

static void adjust_spare(flow_control *p, bool link_is_full)
{
    const float growth =
        (SPARE_GROWTH_A_S * p->spare_bytes + SPARE_GROWTH_BYTES_S2 / p->rate_hz) / p->rate_hz;
    p->has_been_full |= link_is_full;
    if (link_is_full)
        p->spare_bytes *= p->skipped_in_a_row == 0 ? 0.5f : 1.0f;
    else if (p->spare_bytes < MOST_SPARE_LINKS * p->link_bytes || is_slow_reader(p))
        p->spare_bytes = minf(p->spare_bytes + (p->has_been_full ? WARY_GROWTH_SHARE : 1.0f) * growth,
                              MOST_ASSET_BYTES_S / p->rate_hz);
}

/* It is let go gradually, since a sudden return to full detail would fill the link again at once. */
static void adjust_slow(flow_control *p, bool link_is_full)
{
    /* A join fills any link that is slow, which saves finding that out with frames. */
    if (link_is_full && (p->sent_share < TUNING.enough_sent_share || p->is_joining || !isinf(p->slow_bytes)))
        p->slow_bytes = minf(p->slow_bytes, p->link_bytes);
    else
        p->slow_bytes = maxf(p->slow_bytes * (1 + SLOW_GROWTH_A_S / p->rate_hz), p->link_bytes);
    if (is_slow_reader(p) || p->slow_bytes > MOST_SLOW_FRAMES * maxf(p->frame_bytes, SMALL_FRAME_BYTES))
        p->slow_bytes = INFINITY;
}

float flow_capacity_bytes(const flow_control *p, float max_kbit_s)
{
    return minf(limit_bytes(p, max_kbit_s), p->slow_bytes);
}

bool flow_may_send(flow_control *p, float max_kbit_s)
{
    const float limit = limit_bytes(p, max_kbit_s);
    p->credit_bytes = isinf(limit) ? 0.0f : minf(p->credit_bytes + limit, limit * CREDIT_S * p->rate_hz);

    /* Skip rather than queue: these poses would be stale before a slow viewer read them. Count
     * acknowledgements, because the kernel hides seconds of backlog. */
    const bool window_is_full = (float)(p->frames_sent - p->frames_acked) >= window_frames(p);
    const bool link_is_full = window_is_full && !is_slow_reader(p);
    p->sent_share = mixf(p->sent_share, link_is_full ? 0.0f : 1.0f, flow_smoothing(p));
    if (link_is_full && p->skipped_in_a_row == 0)
        p->asset_bytes = maxf(0.5f * p->asset_bytes, LEAST_ASSET_BYTES_S / p->rate_hz);
    adjust_spare(p, link_is_full);
    adjust_slow(p, link_is_full);
    p->skipped_in_a_row = window_is_full ? p->skipped_in_a_row + 1 : 0;
    return !window_is_full && p->credit_bytes >= 0;
}

bool flow_is_stalled(const flow_control *p)
{
    return (float)p->skipped_in_a_row > STALLED_S * p->rate_hz;
}

static float link_asset_bytes(const flow_control *p)
{
    const float room = p->link_bytes * (round_trip_ticks(p) + TUNING.link_queue_s * p->rate_hz) -
                       (float)(p->bytes_sent - p->bytes_acked);
    const float asset_bytes = minf(p->asset_bytes, maxf(room, LEAST_ASSET_BYTES_S / p->rate_hz));
    if (!is_slow_reader(p))
        return asset_bytes;
    const float share_bytes = TUNING.reads_in_flight * p->read_bytes / window_frames(p) - p->frame_bytes;
    return clampf(share_bytes, asset_bytes, MOST_ASSET_BYTES_S / p->rate_hz);
}

bool flow_link_is_fast(const flow_control *p)
{
    return is_slow_reader(p) ||
           (p->sent_share >= FULL_LINK_SENT_SHARE && p->link_bytes * p->rate_hz >= FAST_LINK_BYTES_S);
}

/* What a joining viewer can be sent in a tick, or INFINITY if there is no need to save. */
static float joining_capacity_bytes(const flow_control *p, float max_kbit_s)
{
    return p->is_joining ? minf(limit_bytes(p, max_kbit_s), flow_link_is_fast(p) ? INFINITY : p->link_bytes)
                         : INFINITY;
}

bool flow_is_saving_for_join(const flow_control *p, float max_kbit_s)
{
    return !isinf(joining_capacity_bytes(p, max_kbit_s));
}

size_t flow_asset_bytes(const flow_control *p, float max_kbit_s)
{
    const float limit = limit_bytes(p, max_kbit_s), capacity = joining_capacity_bytes(p, max_kbit_s);
    const float usual_bytes =
        minf(link_asset_bytes(p), maxf(limit - p->frame_bytes, (1 - TUNING.pose_share_of_limit) * limit));
    if (isinf(capacity))
        return (size_t)usual_bytes;
    /* Where frames cannot shrink to their share, this overfills the link, and some of them are skipped. */
    const float owed_bytes = p->frame_bytes * (1 / TUNING.joining_pose_share - 1);
    return (size_t)maxf(usual_bytes, minf(owed_bytes, JOINING_TICKS_A_FRAME * capacity - p->frame_bytes));
}

static float credit_share(const flow_control *p, float max_kbit_s)
{
    const float limit = limit_bytes(p, max_kbit_s);
    return isinf(limit) ? 1.0f : clampf(p->credit_bytes / (limit * CREDIT_S * p->rate_hz), 0, 1);
}

float flow_frame_budget_bytes(const flow_control *p, float max_kbit_s)
{
    const float link_bytes = p->sent_share < TUNING.enough_sent_share
                                 ? p->frame_bytes * p->sent_share / TUNING.enough_sent_share
                                 : INFINITY;
    const float joining_bytes =
        TUNING.joining_pose_share * JOINING_TICKS_A_FRAME * joining_capacity_bytes(p, max_kbit_s);
    /* A frame after a skipped one has keys for most trees, so frames shrink before the credit is gone. */
    const float pose_share = TUNING.pose_share_of_limit * mixf(0.5f, 1, credit_share(p, max_kbit_s));
    return minf(minf(pose_share * flow_capacity_bytes(p, max_kbit_s), joining_bytes),
                maxf(link_bytes, SMALL_FRAME_BYTES));
}

float flow_spare_bytes(const flow_control *p, float max_kbit_s)
{
    if (flow_is_saving_for_join(p, max_kbit_s))
        return 0;
    /* The credit is for frames that are larger than usual, so debris leaves it time to come back. */
    const float limit = limit_bytes(p, max_kbit_s);
    const float slow_bytes =
        isinf(p->slow_bytes) ? INFINITY : SURE_LINK_SHARE * minf(p->slow_bytes, p->link_bytes);
    return credit_share(p, max_kbit_s) *
           clampf(minf(limit, slow_bytes) - p->frame_bytes - p->other_bytes, 0, p->spare_bytes);
}

float flow_falling_bytes(const flow_control *p, float max_kbit_s)
{
    return maxf(flow_spare_bytes(p, max_kbit_s),
                TUNING.falling_share * minf(limit_bytes(p, max_kbit_s), p->link_bytes));
}

void flow_sent_debris(flow_control *p, size_t debris_bytes)
{
    p->bytes_sent += debris_bytes;
    p->credit_bytes -= (float)debris_bytes;
}

void flow_sent(flow_control *p, uint64_t tick, size_t frame_bytes, size_t asset_bytes)
{
    const bool prompt = p->round_trip_ticks && p->frames_sent - p->frames_acked <= p->round_trip_ticks;
    if (prompt && (float)asset_bytes > 0.5f * p->asset_bytes)
        p->asset_bytes =
            minf(p->asset_bytes * (1 + 1.0f / (float)p->round_trip_ticks), MOST_ASSET_BYTES_S / p->rate_hz);
    p->bytes_sent += frame_bytes + asset_bytes;
    p->sent[++p->frames_sent % FLOW_FRAMES_REMEMBERED] = (sent_frame){tick, p->bytes_sent, p->bytes_acked};
    p->credit_bytes -= (float)(frame_bytes + asset_bytes);
    p->frame_bytes = mixf(p->frame_bytes, (float)frame_bytes, flow_smoothing(p));
    p->other_bytes = mixf(p->other_bytes, (float)asset_bytes, flow_smoothing(p));
}
