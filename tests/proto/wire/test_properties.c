/* What must hold of the codecs for any input, tried on seeded random ones. */
#include "tests/support/check.h"

#include <string.h>

#include "proto/base/random.h"
#include "proto/wire/bits.h"
#include "proto/wire/compress.h"
#include "proto/wire/read_stream.h"
#include "proto/wire/request.h"
#include "proto/wire/write_stream.h"

enum {
    SEEDS = 200
};

/* As likely to be short as long, so that every width of MessagePack's integers is met. */
static uint64_t any_width(random_stream *random, unsigned most_bits)
{
    const uint64_t value = random_next(random) >> (64 - most_bits);
    return value >> random_next(random) % most_bits;
}

static vec3 any_point(random_stream *random)
{
    return (vec3){random_between(random, -1e4f, 1e4f), random_between(random, -1, 1),
                  random_between(random, 0, 1e6f)};
}

static fields open_message(unpacker *u, const buffer *message, error *err)
{
    bytes stream = {message->data, message->size}, body = {0};
    fields f = {0};
    assert_int_equal(framing_take(&stream, SIZE_MAX, &body), FRAMING_WHOLE);
    assert_true(stream.size == 0 && unpack_message(u, body, &f, err));
    return f;
}

TEST(test_bits_and_numbers_come_back_in_any_mix)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        random_stream random = random_seeded(seed, 0);
        struct {
            uint32_t width, order, value;
        } items[SEEDS];
        bit_writer w = {0};
        for (uint64_t i = 0; i <= seed; i++) {
            items[i].width = 1 + random_next(&random) % 26;
            items[i].order = random_next(&random) % 12;
            items[i].value = (uint32_t)any_width(&random, items[i].width);
            bits_put(&w, items[i].value, items[i].width);
            bits_put_number(&w, items[i].value, items[i].order);
        }
        bit_reader r = {.from = bits_finish(&w)};
        if (!r.from.data)
            abort();
        for (uint64_t i = 0; i <= seed; i++) {
            assert_int_equal(bits_get(&r, items[i].width), items[i].value);
            assert_int_equal(bits_get_number(&r, items[i].order), items[i].value);
        }
        assert_false(r.faulty);
        buffer_free(&w.words);
    }
}

static request any_request(random_stream *random, pin *pins, uint8_t *noise)
{
    for (size_t i = 0; i < WIRE_MAX_TOKEN_BYTES; i++)
        noise[i] = (uint8_t)random_next(random);
    const size_t pin_count = any_width(random, 8);
    for (size_t i = 0; i < pin_count; i++)
        pins[i] =
            i % 2 ? (pin){.tree = any_width(random, 64)}
                  : (pin){0, any_point(random), random_between(random, 1, 9), random_between(random, 0, 1)};
    edit change = edit_blank(EDIT_WIND);
    change.id = any_width(random, 64);
    change.tick = any_width(random, 53);
    change.speed_m_s = random_between(random, 0, 100);
    const request choices[] = {
        {REQUEST_HELLO,
         .hello = {1, 1, true, {noise, 8 * any_width(random, 8)}, .token = {noise, any_width(random, 11)}}},
        {REQUEST_ACK, .acknowledged_frame = any_width(random, 64)},
        {REQUEST_CAMERA, .camera = {any_point(random),
                                    {1, 0, 0},
                                    VEC3_UP,
                                    random_between(random, 1, 170),
                                    1,
                                    9,
                                    99,
                                    2,
                                    random_next(random) % 2,
                                    random_between(random, 0, 1)}},
        {REQUEST_PINS, .pins = {pins, pin_count}},
        {REQUEST_STEP, .step_ticks = any_width(random, 29)},
        {REQUEST_EDIT, .edit = change},
    };
    request r = choices[random_next(random) % (sizeof choices / sizeof *choices)];
    r.has_id = random_next(random) % 2;
    r.id = any_width(random, 64);
    return r;
}

TEST(test_a_request_that_is_read_is_written_as_the_same_bytes)
{
    unpacker u = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        random_stream random = random_seeded(seed, 1);
        pin pins[WIRE_MAX_PINS], read_pins[WIRE_MAX_PINS];
        uint8_t noise[WIRE_MAX_TOKEN_BYTES];
        const request sent = any_request(&random, pins, noise);
        buffer first = {0}, second = {0};
        wire_write_request(&first, &sent);
        error err;
        const fields f = open_message(&u, &first, &err);
        request got;
        assert_true(wire_read_request(&f, read_pins, &got));
        wire_write_request(&second, &got);
        assert_int_equal(first.size, second.size);
        assert_memory_equal(first.data, second.data, first.size);
        buffer_free(&first);
        buffer_free(&second);
    }
    unpacker_free(&u);
}

TEST(test_a_tile_is_exact_whether_or_not_it_is_compressed)
{
    unpacker u = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        random_stream random = random_seeded(seed, 2);
        placement trees[64];
        memset(trees, 0, sizeof trees);
        tile sent = {(int32_t)any_width(&random, 16) - 99, -7, (uint32_t)any_width(&random, 6),
                     .trees = trees};
        for (uint32_t i = 0; i < sent.tree_count; i++)
            trees[i] = (placement){any_width(&random, 64), i, any_point(&random), QUAT_IDENTITY, 1, 0.5f};
        for (size_t i = 0; i < sizeof sent.ground_m / sizeof(float); i++)
            sent.ground_m[i] = random_between(&random, -50, 3000);
        buffer message = {0}, storage = {0};
        wire_write_tile(&message, &sent);
        if (seed % 2)
            wire_compress_quickly(&message);
        error err;
        fields f = open_message(&u, &message, &err);
        assert_true(seed % 2 == 0 || wire_expand(&f, &storage, &u));
        tile *got = wire_read_tile(&f);
        assert_true(got && got->x == sent.x && got->z == sent.z && got->tree_count == sent.tree_count);
        assert_memory_equal(got->trees, trees, sent.tree_count * sizeof *trees);
        assert_memory_equal(got->ground_m, sent.ground_m, sizeof sent.ground_m);
        free(got);
        buffer_free(&message);
        buffer_free(&storage);
    }
    unpacker_free(&u);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bits_and_numbers_come_back_in_any_mix),
        cmocka_unit_test(test_a_request_that_is_read_is_written_as_the_same_bytes),
        cmocka_unit_test(test_a_tile_is_exact_whether_or_not_it_is_compressed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
