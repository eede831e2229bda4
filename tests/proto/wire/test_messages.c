#include "tests/support/check.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/wire/answer.h"
#include "proto/wire/read_stream.h"
#include "proto/wire/request.h"
#include "tests/support/stream.h"

static void write_requests(buffer *out)
{
    pin pins[] = {{.tree = UINT64_MAX}, {.centre_m = {1, 2, 3}, .radius_m = 4, .tolerance_m = 0.5f}};
    edit speed = edit_blank(EDIT_WIND), direction = edit_blank(EDIT_WIND);
    speed.id = UINT64_MAX, speed.tick = 90, speed.speed_m_s = 7;
    direction.id = 1, direction.direction_deg = 45;
    const request all[] = {
        {REQUEST_HELLO, .hello = {.protocol = 1, .encoding = ENCODING_PLAIN}},
        {REQUEST_ACK, .acknowledged_frame = UINT64_MAX},
        {REQUEST_CAMERA, .camera = {{1, 2, 3}, {1, 0, 0}, {0, 0, 1}, 30, 640, 480, 90, 0.5f, false, 0.6f}},
        {REQUEST_CAMERA, .camera = camera_default()},
        {REQUEST_OPTIONS, .options = {-1, LEAVES_OFF, 2, 500}},
        {REQUEST_OPTIONS, .options = view_default_options()},
        {REQUEST_PINS, true, 1, .pins = {pins, 2}},
        {REQUEST_STATS, true, .id = 2},
        {REQUEST_STEP, true, 3, .step_ticks = 70000},
        {REQUEST_RESET, true, .id = 4},
        {REQUEST_EDIT, true, 5, .edit = speed},
        {REQUEST_EDIT, true, 6, .edit = direction},
        {REQUEST_CONFIGURE, true, 7, .lod_window_ticks = 30},
        {REQUEST_INSPECT, true, 8, .inspected_tree = 90017},
        {REQUEST_MESH, true, 9, .mesh = {4, 2, true}},
        {REQUEST_VISIBILITY, true, .id = 10},
    };
    for (size_t i = 0; i < COUNT_OF(all); i++)
        wire_write_request(out, &all[i]);
}

static void write_rigged_model(buffer *out, uint32_t names_size)
{
    char names[] = "trunk\0top\0";
    skeleton_joint joints[] = {{.parent = -1}, {.parent = 0}};
    joint_bind binds[] = {{QUAT_IDENTITY, {1, 1, 1}}, {{0, 1, 0, 0}, {2, 2, 2}}};
    wire_write_model(out, 1, "own",
                     &(skeleton){.joint_count = 2,
                                 .joints = joints,
                                 .air = {1, 1, 0, 0},
                                 .binds = binds,
                                 .names = names,
                                 .names_size = names_size});
}

static buffer every_message(void)
{
    buffer out = {0};
    write_requests(&out);
    wire_write_welcome(&out, &(welcome){.rate_hz = 30, .tile_m = 64});
    sample_model(&out);
    write_rigged_model(&out, 10);
    sample_tile(&out);
    sample_frame(&out, 1, 0.1f, 4);
    wire_write_drop_tile(&out, -1, 0);
    wire_write_part(&out, (bytes){(const uint8_t *)"abc", 3}, true, false);
    wire_write_stats(&out, 1, &(daemon_stats){.forest.level_count = 2});
    wire_write_visibility(&out, 1, 5, 256, &(shown_tree){UINT64_MAX, .share = 0.5f}, 1);
    wire_write_error(&out, 1, "refused", "no");
    wire_write_goodbye(&out, "shutdown", "bye");
    return out;
}

static void decode_by_type(const fields *f)
{
    buffer storage = {0};
    pin pins[WIRE_MAX_PINS];
    const message_type type = wire_message_type(f);
    if (type == MESSAGE_MODEL)
        free(wire_read_model(f, 0));
    else if (type == MESSAGE_TILE)
        free(wire_read_tile(f));
    else if (type == MESSAGE_FRAME)
        wire_read_frame(f, &storage, &(frame){0});
    else if (type == MESSAGE_PART)
        wire_read_part(f, &(bytes){0}, &(bool){false});
    else if (type == MESSAGE_WELCOME)
        wire_read_welcome(f, &(welcome){0});
    else if (type == MESSAGE_REPLY)
        wire_reply_as_json(f, &storage);
    else
        wire_read_request(f, pins, &(request){0});
    buffer_free(&storage);
}

/* An exact-size copy lets AddressSanitizer catch a read past the end. */
static bool decodes(const void *data, size_t size)
{
    uint8_t *copy = memory_copy(data, size, 1);
    unpacker u = {0};
    fields f;
    error err;
    if (unpack_message(&u, (bytes){copy, size}, &f, &err))
        decode_by_type(&f);
    unpacker_free(&u);
    free(copy);
    return err.text[0] == '\0';
}

TEST(test_requests_survive_a_round_trip)
{
    buffer first = {0}, second = {0};
    write_requests(&first);
    unpacker u = {0};
    bytes stream = {first.data, first.size};
    for (bytes body; framing_take(&stream, WIRE_MAX_REQUEST_BYTES, &body) == FRAMING_WHOLE;) {
        fields f;
        error err;
        pin pins[WIRE_MAX_PINS];
        request r;
        assert_true(unpack_message(&u, body, &f, &err) && wire_read_request(&f, pins, &r));
        wire_write_request(&second, &r);
    }
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.data, second.data, first.size);
    unpacker_free(&u);
    buffer_free(&first);
    buffer_free(&second);
}

TEST(test_every_truncation_and_any_extra_byte_is_refused)
{
    buffer all = every_message();
    buffer_append(&all, "", 1);
    bytes stream = {all.data, all.size};
    int count = 0;
    for (bytes body; framing_take(&stream, WIRE_MAX_MESSAGE_BYTES, &body) == FRAMING_WHOLE; count++) {
        for (size_t size = 0; size < body.size; size++)
            assert_false(decodes(body.data, size));
        assert_true(decodes(body.data, body.size));
        assert_false(decodes(body.data, body.size + 1));
    }
    assert_int_equal(count, 27);
    buffer_free(&all);
}

TEST(test_damaged_messages_are_read_safely)
{
    buffer all = every_message();
    random_stream random = random_seeded(1, 0);
    bytes stream = {all.data, all.size};
    int refused = 0, tried = 0;
    for (bytes body; framing_take(&stream, WIRE_MAX_MESSAGE_BYTES, &body) == FRAMING_WHOLE;)
        for (size_t i = 0; i < 8 * body.size; i++, tried++) {
            uint8_t *byte = all.data + (body.data - all.data) + i / 8, sound = *byte;
            *byte = (uint8_t)random_next(&random);
            refused += !decodes(body.data, body.size);
            *byte = sound;
        }
    assert_in_range(refused, tried / 10, tried - 1);
    buffer_free(&all);
}

#define DECODES(literal) decodes(literal, sizeof(literal) - 1)
#define ACK_WITH(value) "\x82\xa4type\xa3\x61\x63k\xa5\x66rame" value
#define UNKNOWN_WITH(value) "\x82\xa4type\xa1z\xa1x" value

TEST(test_numbers_may_come_in_any_form)
{
    assert_true(DECODES(ACK_WITH("\x01")));
    assert_true(DECODES(ACK_WITH("\xd1\x00\x01")));
    assert_true(DECODES(ACK_WITH("\xca\x3f\x80\x00\x00")));
    assert_true(DECODES(ACK_WITH("\xcb\x3f\xf0\x00\x00\x00\x00\x00\x00")));
    assert_false(DECODES(ACK_WITH("\xca\x3f\xc0\x00\x00"))); /* 1.5 */
    assert_false(DECODES(ACK_WITH("\xca\x7f\xc0\x00\x00"))); /* NaN */
    assert_false(DECODES(ACK_WITH("\xff")));
    assert_false(DECODES(ACK_WITH("\xa1\x31")));
}

TEST(test_claims_are_checked_before_memory_is_reserved)
{
    assert_true(DECODES(UNKNOWN_WITH("\x92\xd5\x01\x02\x03\xc7\x01\x05\x06"))); /* extensions are skipped */
    assert_false(DECODES(UNKNOWN_WITH("\xdd\xff\xff\xff\xff")));
    assert_false(DECODES(UNKNOWN_WITH("\xdf\x7f\xff\xff\xff")));
    assert_true(DECODES(UNKNOWN_WITH("\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x00")));
    assert_false(
        DECODES(UNKNOWN_WITH("\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x91\x00")));
}

TEST(test_a_camera_is_squared_up_or_refused)
{
    error err;
    request r = {REQUEST_CAMERA, .camera = camera_default()};
    r.camera.forward = (vec3){0, -5, 0};
    assert_true(request_check(&r, &err));
    assert_near(vec3_length(r.camera.forward), 1, 1e-6);
    assert_near(vec3_length(r.camera.up), 1, 1e-6);
    assert_near(vec3_dot(r.camera.up, r.camera.forward), 0, 1e-6);
    r.camera.fov_deg = 171;
    assert_false(request_check(&r, &err));
    assert_non_null(strstr(err.text, "fov_deg"));
    r.camera = camera_default();
    r.camera.eye_m.y = NAN;
    assert_false(request_check(&r, &err));
}

TEST(test_leaf_opacity_is_a_share)
{
    static const struct {
        float opacity;
        bool is_sound;
    } cases[] = {{0, true}, {1, true}, {-0.01f, false}, {1.01f, false}, {NAN, false}, {INFINITY, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        error err;
        request r = {REQUEST_CAMERA, .camera = camera_default()};
        r.camera.leaf_opacity = cases[i].opacity;
        assert_int_equal(request_check(&r, &err), cases[i].is_sound);
        assert_true(cases[i].is_sound || (strstr(err.text, "leaf_opacity") && strstr(err.text, "0 to 1")));
    }
}

TEST(test_a_rig_has_exactly_one_name_for_each_joint)
{
    for (uint32_t names_size = 1; names_size <= 11; names_size++) {
        buffer out = {0};
        write_rigged_model(&out, names_size);
        unpacker u = {0};
        bytes stream = {out.data, out.size}, body = {0};
        fields f;
        error err;
        assert_int_equal(framing_take(&stream, WIRE_MAX_REQUEST_BYTES, &body), FRAMING_WHOLE);
        assert_true(unpack_message(&u, body, &f, &err));
        wire_model *model = wire_read_model(&f, 0);
        assert_int_equal(model != NULL, names_size == 10);
        if (model) {
            assert_string_equal(model->joint_names[1], "top");
            assert_near(model->skeleton.binds[1].rotation.y, 1, 0);
        }
        free(model);
        unpacker_free(&u);
        buffer_free(&out);
    }
}

TEST(test_a_reply_keeps_its_text_in_json)
{
    buffer out = {0}, json = {0};
    packer p = pack_begin(&out, "reply");
    put_unsigned(&p, "id", 7);
    put_array(&p, "nodes", 1);
    packer node = pack_map(&p, 1);
    put_text(&node, "address", "forêt\"\\\n");
    pack_end(&p);
    unpacker u = {0};
    fields f;
    error err;
    assert_true(unpack_message(&u, (bytes){out.data + 4, out.size - 4}, &f, &err));
    wire_reply_as_json(&f, &json);
    assert_string_equal(json.data, "{\"nodes\":[{\"address\":\"forêt\\u0022\\u005c\\u000a\"}]}");
    unpacker_free(&u);
    buffer_free(&out);
    buffer_free(&json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_requests_survive_a_round_trip),
        cmocka_unit_test(test_every_truncation_and_any_extra_byte_is_refused),
        cmocka_unit_test(test_damaged_messages_are_read_safely),
        cmocka_unit_test(test_numbers_may_come_in_any_form),
        cmocka_unit_test(test_claims_are_checked_before_memory_is_reserved),
        cmocka_unit_test(test_a_rig_has_exactly_one_name_for_each_joint),
        cmocka_unit_test(test_a_camera_is_squared_up_or_refused),
        cmocka_unit_test(test_leaf_opacity_is_a_share),
        cmocka_unit_test(test_a_reply_keeps_its_text_in_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
