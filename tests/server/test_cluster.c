/* The parts of a cluster that need no NATS. */
#include "tests/support/check.h"

#include <string.h>

#include "server/cluster/log_order.h"
#include "server/cluster/nats_urls.h"
#include "server/cluster/roster.h"
#include "server/cluster/shared_clock.h"
#include "server/log/compression.h"

enum {
    WORLD = 77
};

static buffer batch_of(uint64_t world, uint64_t id, uint64_t tick, log_entry *entries, size_t count)
{
    buffer out = {0};
    batch_write(&(batch){world, id, tick, {entries, count, count}}, &out);
    return out;
}

static log_entry entry_of(uint64_t id, uint64_t tick)
{
    return (log_entry){id, tick, .data = {(const uint8_t *)"edit", 4}};
}

static size_t take(order *o, buffer message, batch *out)
{
    assert_int_equal(order_take(o, bytes_of(&message), out, &(error){0}), RECORD_READ);
    buffer_free(&message);
    return out->entries.count;
}

TEST(test_ticks_never_go_back_and_no_batch_counts_twice)
{
    order o = {.world = WORLD}, restored = {.world = WORLD};
    batch b = {0};
    log_entry first[] = {entry_of(5, 10), entry_of(0, 10), entry_of(6, 900)};
    assert_int_equal(take(&o, batch_of(WORLD, 1, 50, first, 3), &b), 3);
    assert_int_equal(b.entries.items[1].tick, 50);
    assert_int_equal(b.entries.items[2].tick, 900);

    buffer snapshot = {0};
    entry_list forest = {0};
    error err;
    order_write_snapshot(&o, (bytes){(const uint8_t *)"trees", 5}, &snapshot);
    assert_true(snapshot_compress(&snapshot, &err) && snapshot_expand(&snapshot, &err));
    assert_true(order_take_snapshot(&restored, bytes_of(&snapshot), &forest, &err));
    assert_memory_equal(forest.items[0].data.data, "trees", 5);
    free(forest.items);

    for (order *each = &o; each; each = each == &o ? &restored : NULL) {
        assert_int_equal(take(each, batch_of(WORLD, 1, 60, first, 3), &b), 0);
        assert_int_equal(take(each, batch_of(WORLD + 1, 2, 60, first, 3), &b), 0);
        assert_int_equal(take(each, batch_of(WORLD, 3, 45, first, 2), &b), 2);
        assert_int_equal(b.entries.items[0].tick, 50);
        assert_int_equal(b.entries.items[1].tick, 50);
        order_free(each);
    }
    buffer_free(&snapshot);
    free(b.entries.items);
}

TEST(test_every_truncation_of_a_batch_and_every_flipped_byte_of_a_snapshot_is_refused)
{
    order o = {.world = WORLD};
    batch b = {0};
    error err;
    buffer message = batch_of(WORLD, 1, 50, (log_entry[]){entry_of(5, 10)}, 1), snapshot = {0};
    for (size_t size = 0; size < message.size; size++) {
        uint8_t *cut = memory_copy(message.data, size, 1);
        assert_int_equal(order_take(&o, (bytes){cut, size}, &b, &err), RECORD_DAMAGED);
        free(cut);
    }
    assert_true(o.complete_tick == 0);
    order_write_snapshot(&o, bytes_of(&message), &snapshot);
    assert_true(snapshot_compress(&snapshot, &err));
    for (size_t at = 0; at < snapshot.size; at++) {
        buffer flipped = {0};
        buffer_append(&flipped, snapshot.data, snapshot.size);
        flipped.data[at] ^= 0xff;
        assert_false(snapshot_expand(&flipped, &err));
        buffer_free(&flipped);
    }
    buffer_free(&snapshot);
    buffer_free(&message);
    free(b.entries.items);
    order_free(&o);
}

/* An answer takes a millisecond to come back, or with `delay_s` longer. */
static void measure(shared_clock *c, double now_s, double offset_s, double delay_s)
{
    shared_clock_measure(c, now_s, now_s + 0.001 + offset_s, now_s + 0.002 + delay_s);
}

TEST(test_the_clock_is_corrected_without_a_jump_and_a_slow_answer_moves_nothing)
{
    const double steps_s[] = {0.4, -0.4, -20};
    for (size_t i = 0; i < COUNT_OF(steps_s); i++) {
        shared_clock c;
        shared_clock_init(&c, 30);
        measure(&c, 100, 5000, 0);
        measure(&c, 100, 5000, 0.8);
        shared_clock_start(&c, 5040, 100);
        assert_near(shared_clock_origin_s(&c, 100), 40, 1e-9);
        assert_int_equal(shared_clock_tick(&c, 100.01), 1800);

        measure(&c, 100.01, 5000 + steps_s[i], 0.001);
        assert_near(shared_clock_error_s(&c), -steps_s[i], 0.001);
        double age_s = 100.01 - shared_clock_origin_s(&c, 100.01);
        for (int step = 2; step < 7000; step++) {
            const double now_s = 100 + 0.01 * step, later_s = now_s - shared_clock_origin_s(&c, now_s);
            assert_near(later_s - age_s, 0.01, fabs(steps_s[i]) < 1 ? 0.00051 : 0.0051);
            age_s = later_s;
        }
        assert_near(shared_clock_origin_s(&c, 170), 40 - steps_s[i], 0.001);

        /* As after the machine has been asleep. */
        measure(&c, 170, 9000, 0);
        assert_near(shared_clock_origin_s(&c, 170), 5040 - 9000, 0.001);
        shared_clock_free(&c);
    }
}

static node node_of(uint64_t id, const char *state, float load, const tile_key *region)
{
    node n = {.id = id, .load = load, .address = {(char)('a' + id)}};
    memcpy(n.state, state, strlen(state));
    if (region)
        region_set_add(&n.regions, *region);
    return n;
}

static void hear(roster *r, node n, double now_s)
{
    buffer sent = {0};
    node_write(&n, &sent);
    assert_true(node_read(bytes_of(&sent), &n, &(error){0}));
    buffer_free(&sent);
    roster_hear(r, &n, now_s);
}

static int place(roster *r, tile_key region, roster_choice choice)
{
    char address[NODE_ADDRESS_CHARS];
    roster_place(r, &region, choice, address);
    return address[0] - 'a';
}

TEST(test_a_viewer_goes_to_its_neighbours_while_they_have_room_and_a_burst_is_spread)
{
    roster r;
    roster_init(&r, 0);
    const tile_key town = {3, -2};
    const node own = node_of(0, NODE_READY, 0, NULL);
    roster_describe(&r, &own, 0);
    hear(&r, node_of(1, NODE_READY, 0.4f, &town), 0);
    hear(&r, node_of(2, NODE_READY, 0, NULL), 0);
    hear(&r, node_of(3, NODE_CUT_OFF, 0, &town), 0);
    int counts[4] = {0};
    for (int i = 0; i < 6; i++)
        counts[place(&r, (tile_key){10 + i, 0}, ROSTER_ANYWHERE)]++;
    assert_memory_equal(counts, ((int[]){3, 0, 3, 0}), sizeof counts);
    assert_int_equal(place(&r, town, ROSTER_ANYWHERE), 1);
    hear(&r, node_of(1, NODE_READY, 0.7f, &town), 0);
    assert_int_equal(place(&r, town, ROSTER_ANYWHERE), 0);
    assert_int_equal(place(&r, town, ROSTER_ELSEWHERE), 2);
    assert_int_equal(place(&r, (tile_key){11, 0}, ROSTER_HERE), 0);
    roster_free(&r);
}

TEST(test_a_silent_daemon_is_forgotten_unless_it_is_we_who_were_deaf)
{
    roster r;
    roster_init(&r, 5);
    const node own = node_of(5, NODE_READY, 0, NULL);
    hear(&r, node_of(1, NODE_READY, 0, NULL), 100);
    hear(&r, node_of(9, NODE_READY, 0, NULL), 100);
    hear(&r, own, 100);
    hear(&r, own, 200);
    assert_true(roster_count(&r) == 3 && roster_rank(&r) == 1);
    for (int second = 201; second <= 205; second++) {
        hear(&r, node_of(9, NODE_READY, 0, NULL), second);
        hear(&r, own, second);
    }
    assert_true(roster_count(&r) == 2 && roster_rank(&r) == 0);
    roster_free(&r);
}

TEST(test_a_secret_is_taken_out_of_a_url_and_is_in_no_error)
{
    server_list s;
    error err;
    assert_true(servers_parse("nats://ada:p@ss%2Cword%2@one:4222,tls://[::1]:5/", "x:y", &s, &err));
    assert_true(s.count == 2 && s.secure && s.has_password);
    assert_string_equal(s.urls[0], "nats://one:4222");
    assert_string_equal(s.urls[1], "tls://[::1]:5");
    assert_string_equal(s.password, "p@ss,word%2");
    assert_true(servers_parse("one,two:1", "to%41ken", &s, &err) && !s.has_password);
    assert_string_equal(s.user, "to%41ken");
    const char *const faulty[] = {"",
                                  "one,",
                                  "http://ada:secret@one",
                                  "nats://ada:secret",
                                  "nats://ada:12,secret@one",
                                  "nats://ada:secret@one:99999",
                                  "nats://secret@",
                                  "nats://secret@[::1"};
    for (size_t i = 0; i < COUNT_OF(faulty); i++) {
        assert_false(servers_parse(faulty[i], NULL, &s, &err));
        assert_null(strstr(err.text, "secret"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ticks_never_go_back_and_no_batch_counts_twice),
        cmocka_unit_test(test_every_truncation_of_a_batch_and_every_flipped_byte_of_a_snapshot_is_refused),
        cmocka_unit_test(test_the_clock_is_corrected_without_a_jump_and_a_slow_answer_moves_nothing),
        cmocka_unit_test(test_a_viewer_goes_to_its_neighbours_while_they_have_room_and_a_burst_is_spread),
        cmocka_unit_test(test_a_silent_daemon_is_forgotten_unless_it_is_we_who_were_deaf),
        cmocka_unit_test(test_a_secret_is_taken_out_of_a_url_and_is_in_no_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
