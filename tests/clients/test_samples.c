/* Bytes that a daemon of protocol 1 once sent must always give the same tree. */
#include "tests/support/check.h"

#include <stdio.h>

#include "clients/c/replica.h"
#include "proto/wire/asset.h"

static buffer file_bytes(const char *path)
{
    buffer all = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    for (int byte; (byte = fgetc(file)) != EOF;)
        buffer_append(&all, &(uint8_t){(uint8_t)byte}, 1);
    fclose(file);
    return all;
}

/* With a `last_tick` of 0 it has no frames. */
static replica replayed(const char *path, uint64_t last_tick)
{
    replica r = {0};
    buffer stream = file_bytes(path);
    for (size_t at = 0; at < stream.size; at++)
        if (!replica_feed(&r, stream.data + at, 1))
            fail_msg("%s", r.error.text);
    assert_int_equal(r.frame_count ? replica_frame(&r, 0)->tick : 0, last_tick);
    buffer_free(&stream);
    return r;
}

/* Of tree 0. Frees `r`. */
static void assert_has_tips(replica r, const char *path, double margin_m)
{
    FILE *tips = fopen(path, "r");
    assert_non_null(tips);
    drawn_pose posed;
    assert_true(replica_pose(&r, 0, (double)replica_frame(&r, 0)->tick, &posed));
    uint32_t joint = 0;
    float bent = 0;
    for (vec3 tip_m; fscanf(tips, "%f %f %f", &tip_m.x, &tip_m.y, &tip_m.z) == 3; joint++) {
        const vec3 rest_m = posed.skeleton->joints[joint].tip_m;
        const vec3 drawn_m = pose_point(posed.skeleton, posed.place, posed.joints, joint, rest_m);
        assert_at_most(vec3_distance(drawn_m, tip_m), margin_m);
        bent = maxf(bent, vec3_length(posed.bends[joint]));
    }
    assert_true(joint == posed.skeleton->joint_count && bent > 0);
    fclose(tips);
    replica_free(&r);
}

/* Of a stream whose frames are `packed`, which no client reads now. Users still have its models in caches. */
static replica without_frames(const char *path)
{
    replica r = {0};
    buffer stream = file_bytes(path);
    unpacker u = {0};
    fields f;
    for (bytes left = {stream.data, stream.size}, body;
         framing_take(&left, SIZE_MAX, &body) == FRAMING_WHOLE;) {
        assert_true(unpack_message(&u, body, &f, &(error){0}));
        if (wire_message_type(&f) != MESSAGE_FRAME &&
            !replica_feed(&r, body.data - WIRE_PREFIX_BYTES, body.size + WIRE_PREFIX_BYTES))
            fail_msg("%s", r.error.text);
    }
    unpacker_free(&u);
    buffer_free(&stream);
    return r;
}

TEST(test_a_soft_plant_in_protocol_1)
{
    replica r = without_frames("tests/samples/soft-1/server_packed.bin");
    const skeleton *s = replica_skeleton(&r, replica_tree(&r, 0)->model);
    FILE *tips = fopen("tests/samples/soft-1/tips.txt", "r");
    uint32_t joint = 0;
    /* The recorded nodes are bent, and their plant is scaled. */
    for (vec3 tip_m; fscanf(tips, "%f %f %f", &tip_m.x, &tip_m.y, &tip_m.z) == 3; joint++)
        assert_near(tip_m.y, replica_tree(&r, 0)->scale * s->joints[joint].tip_m.y, 0.05);
    assert_true(s->cage && s->cage->triangle_count > 0 && joint == s->joint_count);
    fclose(tips);
    replica_free(&r);
}

TEST(test_plain_bytes_of_protocol_1)
{
    const replica r = replayed("tests/samples/1/server_plain.bin", 12);
    assert_near(replica_tree(&r, 90017)->scale, 1.2, 1e-6);
    assert_has_tips(r, "tests/samples/1/tips.txt", 1e-4);
}

TEST(test_compressed_bytes_of_protocol_1)
{
    replica plain = replayed("tests/samples/1/server_plain.bin", 12),
            compressed = without_frames("tests/samples/1/server_packed.bin");
    const skeleton *s = replica_skeleton(&plain, 0);
    assert_memory_equal(replica_skeleton(&compressed, 0)->joints, s->joints,
                        s->joint_count * sizeof *s->joints);
    assert_memory_equal(replica_tree(&compressed, 90017), replica_tree(&plain, 90017), sizeof(placement));
    replica_free(&plain);
    replica_free(&compressed);
}

/* At 6 m, a pixel is 6 mm. That is an RMS over the tips, and this is the worst of all segments. */
TEST(test_shapes_in_coding_1_and_compact_frames)
{
    const replica r = replayed("tests/samples/compact-1/server.bin", 90);
    assert_at_least(shape_top_tier(id_map_get(&r.shapes, 0)), TIER_FIRST_SET);
    assert_has_tips(r, "tests/samples/compact-1/tips.txt", 0.018);
}

static void assert_has_the_model(const replica *r, const skeleton *exact)
{
    const skeleton *coded = replica_skeleton(r, 0);
    assert_true(exact->leaf_count > 0);
    assert_true(coded->joint_count == exact->joint_count && coded->leaf_count == exact->leaf_count);
    for (uint32_t i = 0; i < exact->joint_count; i++) {
        assert_at_most(vec3_distance(coded->joints[i].tip_m, exact->joints[i].tip_m), 1e-3);
        assert_near(coded->packing[i].own_bend_m / exact->packing[i].own_bend_m, 1, 1e-4);
    }
    for (uint32_t i = 0; i < exact->leaf_count; i++) {
        assert_at_most(vec3_distance(quat_rotate(coded->leaves[i].rotation, VEC3_UP),
                                     quat_rotate(exact->leaves[i].rotation, VEC3_UP)),
                       0.04);
        assert_true(coded->leaves[i].flutter_phase == exact->leaves[i].flutter_phase);
    }
}

TEST(test_coding_1_and_a_file_of_models_in_format_1)
{
    replica exact = replayed("tests/samples/models-1/exact.bin", 0),
            coded = replayed("tests/samples/models-1/coded.bin", 0), shipped = {0};
    assert_has_the_model(&coded, replica_skeleton(&exact, 0));
    for (uint64_t tree = 0; tree < 5; tree++)
        assert_at_most(
            vec3_distance(replica_tree(&coded, tree)->position_m, replica_tree(&exact, tree)->position_m),
            1e-3);

    buffer file = file_bytes("tests/samples/models-1/streamed.sough"), cached = {0};
    for (size_t size = 0; size <= file.size; size++) {
        assert_at_most(shipped.cache.saved.count, 1); /* the model, without its shapes */
        model_cache_add(&shipped.cache, (bytes){file.data, size});
    }
    assert_int_equal(shipped.cache.saved.count, 2);
    wire_write_cached(&cached, 0, *(const uint64_t *)shipped.cache.hashes.data);
    assert_true(replica_feed(&shipped, cached.data, cached.size));
    assert_has_the_model(&shipped, replica_skeleton(&exact, 0));
    buffer_free(&file);
    buffer_free(&cached);
    replica_free(&exact);
    replica_free(&coded);
    replica_free(&shipped);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plain_bytes_of_protocol_1),
        cmocka_unit_test(test_a_soft_plant_in_protocol_1),
        cmocka_unit_test(test_compressed_bytes_of_protocol_1),
        cmocka_unit_test(test_shapes_in_coding_1_and_compact_frames),
        cmocka_unit_test(test_coding_1_and_a_file_of_models_in_format_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
