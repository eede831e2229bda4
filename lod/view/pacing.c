#include "lod/view/pacing.h"

#include "proto/base/vec.h"

enum {
    FRAMES_BEYOND_ROUND_TRIP = 2
};

#define FIRST_ROUND_TRIP_S 0.2f
#define STALLED_S 2.0f
#define SMOOTHING_S 1.0f

#define LEAST_SUPPLY_BYTES_S 8e3f
#define FIRST_SUPPLY_BYTES_S 60e3f
#define MOST_SUPPLY_BYTES_S 12e6f

/* Models and tiles may keep a frame waiting in the link's queue for this long. */
#define QUEUE_S 0.1f
#define FIRST_LINK_BYTES_S 20e3f

/* Poses aim for this share of a stated limit. The rest is for models, tiles and gusts. */
#define POSE_SHARE_OF_LIMIT 0.8f
#define CREDIT_S 0.5f

/* A link that takes fewer frames than this is given smaller ones. */
#define ENOUGH_SENT_SHARE 0.7f

/* Frames this small are not what holds a viewer up, so they are made no smaller. */
#define SMALL_FRAME_BYTES 700.0f

static float limit_bytes(const pacing *p, float max_kbit_s)
{
    return max_kbit_s > 0 ? max_kbit_s * 125 / p->rate_hz : INFINITY;
}

float pacing_smoothing(const pacing *p)
{
    return 1 / (1 + SMOOTHING_S * p->rate_hz);
}

pacing pacing_open(float rate_hz)
{
    return (pacing){.rate_hz = rate_hz,
                    .supply_bytes = FIRST_SUPPLY_BYTES_S / rate_hz,
                    .link_bytes = FIRST_LINK_BYTES_S / rate_hz,
                    .sent_share = 1};
}

void pacing_acknowledge(pacing *p, uint64_t frame_number, uint64_t tick)
{
    if (frame_number <= p->frames_acked || frame_number > p->frames_sent)
        return;
    p->frames_acked = frame_number;
    const sent_frame *sent = &p->sent[frame_number % PACING_FRAMES_REMEMBERED];
    const uint64_t sent_tick = sent->tick;
    p->bytes_acked = sent->bytes_sent;
    if (p->frames_sent - frame_number >= PACING_FRAMES_REMEMBERED || tick < sent_tick)
        return;
    const uint32_t trip_ticks = (uint32_t)(tick - sent_tick) + 1;
    if (p->round_trip_ticks == 0 || trip_ticks < p->round_trip_ticks)
        p->round_trip_ticks = trip_ticks;
    /* A low figure says something of the link only if the frame had to queue. */
    const float delivered = (float)(sent->bytes_sent - sent->bytes_acked) / (float)trip_ticks;
    const bool queued = (float)(trip_ticks - p->round_trip_ticks) > QUEUE_S * p->rate_hz;
    p->link_bytes = maxf(delivered, p->link_bytes * (queued ? 1 - 3 * pacing_smoothing(p) : 1));
}

static float round_trip_ticks(const pacing *p)
{
    return p->round_trip_ticks ? (float)p->round_trip_ticks : FIRST_ROUND_TRIP_S * p->rate_hz;
}

bool pacing_may_send(pacing *p, float max_kbit_s)
{
    const float limit = limit_bytes(p, max_kbit_s);
    p->credit_bytes = isinf(limit) ? 0.0f : minf(p->credit_bytes + limit, limit * CREDIT_S * p->rate_hz);

    /* Skip rather than queue: these poses would be stale before a slow viewer read them. Count
     * acknowledgements, because the kernel hides seconds of backlog. */
    const float window = minf(round_trip_ticks(p) + FRAMES_BEYOND_ROUND_TRIP, PACING_FRAMES_REMEMBERED);
    const bool link_is_full = (float)(p->frames_sent - p->frames_acked) >= window;
    p->sent_share = mixf(p->sent_share, link_is_full ? 0.0f : 1.0f, pacing_smoothing(p));
    if (link_is_full && p->skipped_in_a_row == 0)
        p->supply_bytes = maxf(0.5f * p->supply_bytes, LEAST_SUPPLY_BYTES_S / p->rate_hz);
    p->skipped_in_a_row = link_is_full ? p->skipped_in_a_row + 1 : 0;
    return !link_is_full && p->credit_bytes >= 0;
}

bool pacing_is_stalled(const pacing *p)
{
    return (float)p->skipped_in_a_row > STALLED_S * p->rate_hz;
}

size_t pacing_supply_bytes(const pacing *p, float max_kbit_s)
{
    const float limit = limit_bytes(p, max_kbit_s);
    const float room = p->link_bytes * (round_trip_ticks(p) + QUEUE_S * p->rate_hz) -
                       (float)(p->bytes_sent - p->bytes_acked);
    const float supply_bytes = minf(p->supply_bytes, maxf(room, LEAST_SUPPLY_BYTES_S / p->rate_hz));
    return (size_t)minf(supply_bytes, maxf(limit - p->frame_bytes, (1 - POSE_SHARE_OF_LIMIT) * limit));
}

float pacing_frame_budget_bytes(const pacing *p, float max_kbit_s)
{
    const float link_bytes =
        p->sent_share < ENOUGH_SENT_SHARE ? p->frame_bytes * p->sent_share / ENOUGH_SENT_SHARE : INFINITY;
    return minf(POSE_SHARE_OF_LIMIT * limit_bytes(p, max_kbit_s), maxf(link_bytes, SMALL_FRAME_BYTES));
}

void pacing_sent(pacing *p, uint64_t tick, size_t frame_bytes, size_t supply_bytes)
{
    const bool prompt = p->round_trip_ticks && p->frames_sent - p->frames_acked <= p->round_trip_ticks;
    if (prompt && (float)supply_bytes > 0.5f * p->supply_bytes)
        p->supply_bytes =
            minf(p->supply_bytes * (1 + 1.0f / (float)p->round_trip_ticks), MOST_SUPPLY_BYTES_S / p->rate_hz);
    p->bytes_sent += frame_bytes + supply_bytes;
    p->sent[++p->frames_sent % PACING_FRAMES_REMEMBERED] = (sent_frame){tick, p->bytes_sent, p->bytes_acked};
    p->credit_bytes -= (float)(frame_bytes + supply_bytes);
    p->frame_bytes = mixf(p->frame_bytes, (float)frame_bytes, pacing_smoothing(p));
}
