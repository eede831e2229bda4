/* Bytes that a daemon of protocol 1 once sent must always give the same tree. */
#include "tests/support/check.h"

#include <stdio.h>

#include "clients/c/replica.h"

static replica replayed(const char *path, uint64_t last_tick)
{
    replica r = {0};
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    for (int byte; (byte = fgetc(stream)) != EOF;)
        if (!replica_feed(&r, &(uint8_t){(uint8_t)byte}, 1))
            fail_msg("%s", r.error.text);
    assert_int_equal(replica_frame(&r, 0)->tick, last_tick);
    fclose(stream);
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

static void assert_gives_the_recorded_tips(const char *path, double margin_m)
{
    const replica r = replayed(path, 12);
    assert_near(replica_tree(&r, 90017)->scale, 1.2, 1e-6);
    assert_has_tips(r, "tests/samples/1/tips.txt", margin_m);
}

TEST(test_a_soft_plant_in_protocol_1)
{
    assert_has_tips(replayed("tests/samples/soft-1/server_packed.bin", 60), "tests/samples/soft-1/tips.txt",
                    3e-3);
}

TEST(test_plain_bytes_of_protocol_1)
{
    assert_gives_the_recorded_tips("tests/samples/1/server_plain.bin", 1e-4);
}

/* A pinned tree is quantised to about a millimetre. */
TEST(test_packed_and_compressed_bytes_of_protocol_1)
{
    assert_gives_the_recorded_tips("tests/samples/1/server_packed.bin", 2e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plain_bytes_of_protocol_1),
        cmocka_unit_test(test_a_soft_plant_in_protocol_1),
        cmocka_unit_test(test_packed_and_compressed_bytes_of_protocol_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
