/* A viewer's pacing against a simulated link and reader. Time is counted in ticks. */
#include "tests/support/check.h"

#include "lod/stream/flow_control.h"

enum {
    RATE_HZ = 30,
    TICKS = 60 * RATE_HZ,
    OUTAGE_TICKS = 9,
    FULL_FRAME_BYTES = 1500,
    MODEL_BYTES = 3000000,
};

#define LOOPBACK_KBIT_S 1e6

typedef enum reader {
    ACKS_EACH,    /* as the JavaScript client does */
    ACKS_LATEST,  /* as the SDK does */
    SPLITS_BATCH, /* as in Chromium: one message after a picture, and the rest after the next */
} reader;

typedef struct conditions {
    double kbit_s;
    int delay_ticks;      /* each way */
    int read_every_ticks; /* a page reads once for each picture that it draws */
    reader reader;
    int outage_every_ticks; /* if not 0, the link stops this often, as after a lost packet */
} conditions;

typedef struct outcome {
    int models_tick; /* when the last of their bytes was read, or TICKS */
    double model_bytes;
    double worst_age_ticks; /* of frames as they reach the viewer's socket */
    float last_frame_bytes;
} outcome;

typedef struct flight {
    double arrival_tick, model_bytes;
    int ack_tick;
} flight;

static double arrival_tick(conditions c, double left_tick)
{
    const double since_outage = c.outage_every_ticks ? fmod(left_tick, c.outage_every_ticks) : INFINITY;
    return left_tick + fmax(OUTAGE_TICKS - since_outage, 0) + c.delay_ticks;
}

static outcome run(conditions c)
{
    flight flights[TICKS + 2] = {0};
    flow_control p = flow_open(RATE_HZ);
    outcome out = {.models_tick = TICKS};
    size_t unsent_bytes = MODEL_BYTES;
    uint64_t read = 0, acked = 0;
    double link_free_tick = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        while (acked < read && flights[acked + 1].ack_tick <= tick) {
            acked++;
            if (c.reader != ACKS_LATEST || acked == read || flights[acked + 1].ack_tick > tick)
                flow_acknowledge(&p, acked, (uint64_t)tick);
        }
        if (flow_may_send(&p, 0)) {
            const size_t allowed = flow_asset_bytes(&p, 0),
                         asset_streamer = allowed < unsent_bytes ? allowed : unsent_bytes;
            out.last_frame_bytes = fminf(FULL_FRAME_BYTES, flow_frame_budget_bytes(&p, 0));
            unsent_bytes -= asset_streamer;
            flow_sent(&p, (uint64_t)tick, (size_t)out.last_frame_bytes, asset_streamer);
            link_free_tick = fmax(link_free_tick, tick) +
                             (out.last_frame_bytes + (double)asset_streamer) * RATE_HZ / (125 * c.kbit_s);
            flights[p.frames_sent] = (flight){arrival_tick(c, link_free_tick), (double)asset_streamer, 0};
            const double age_ticks = flights[p.frames_sent].arrival_tick - tick;
            out.worst_age_ticks = fmax(out.worst_age_ticks, age_ticks);
        }
        const bool is_split = c.reader == SPLITS_BATCH && tick / c.read_every_ticks % 2;
        const uint64_t readable = tick % c.read_every_ticks ? read : is_split ? read + 1 : UINT64_MAX;
        while (read < readable && read < p.frames_sent && flights[read + 1].arrival_tick < tick + 1) {
            flights[++read].ack_tick = tick + 1 + c.delay_ticks;
            out.model_bytes += flights[read].model_bytes;
        }
        if (out.model_bytes == MODEL_BYTES && out.models_tick == TICKS)
            out.models_tick = tick;
    }
    return out;
}

TEST(test_a_page_that_draws_slowly_gets_its_models_and_full_frames)
{
    for (int period = RATE_HZ / 3; period <= RATE_HZ; period += 5)
        for (int delay = 0; delay <= 3; delay += 3)
            for (reader kind = ACKS_EACH; kind <= SPLITS_BATCH; kind++) {
                const outcome o = run((conditions){LOOPBACK_KBIT_S, delay, period, kind, 0});
                /* About ten doublings, of up to two pictures each. A starved page has a tenth by the end. */
                assert_in_range(o.models_tick, 1, 30 * period);
                assert_near(o.last_frame_bytes, FULL_FRAME_BYTES, 0);
            }
}

TEST(test_a_slow_link_is_not_taken_for_a_slow_page_even_when_it_loses_packets)
{
    for (int outage_every = 0; outage_every <= 40; outage_every += 40)
        for (int kbit_s = 400; kbit_s <= 3200; kbit_s *= 2)
            for (reader kind = ACKS_EACH; kind <= ACKS_LATEST; kind++) {
                const outcome o = run((conditions){kbit_s, 1, 1, kind, outage_every});
                assert_in_range(o.worst_age_ticks, 1, 0.4 * RATE_HZ + (outage_every ? OUTAGE_TICKS : 0));
            }
}

TEST(test_a_slow_page_on_a_slow_link_uses_it_and_is_at_most_three_pictures_behind)
{
    for (int period = RATE_HZ / 3; period <= RATE_HZ; period += 10)
        for (int kbit_s = 600; kbit_s <= 4800; kbit_s *= 2) {
            const outcome o = run((conditions){kbit_s, 1, period, ACKS_LATEST, 0});
            assert_in_range(o.worst_age_ticks, 1, 3 * period);
            assert_true(o.model_bytes >= fmin(MODEL_BYTES, 0.5 * 125 * kbit_s * TICKS / RATE_HZ));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_page_that_draws_slowly_gets_its_models_and_full_frames),
        cmocka_unit_test(test_a_slow_link_is_not_taken_for_a_slow_page_even_when_it_loses_packets),
        cmocka_unit_test(test_a_slow_page_on_a_slow_link_uses_it_and_is_at_most_three_pictures_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
