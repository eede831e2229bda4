/* Bytes that a daemon of protocol 1 once sent must always give the same tree. */
#include "tests/support/check.h"

#include <stdio.h>

#include "clients/c/replica.h"

static void assert_gives_the_recorded_tips(const char *path, double margin_m)
{
    replica r = {0};
    FILE *stream = fopen(path, "rb"), *tips = fopen("tests/samples/1/tips.txt", "r");
    assert_true(stream && tips);
    for (int byte; (byte = fgetc(stream)) != EOF;)
        if (!replica_feed(&r, &(uint8_t){(uint8_t)byte}, 1))
            fail_msg("%s", r.error.text);
    assert_int_equal(replica_frame(&r, 0)->tick, 12);
    assert_near(replica_tree(&r, 90017)->scale, 1.2, 1e-6);

    drawn_pose posed;
    assert_true(replica_pose(&r, 0, 12, &posed));
    uint32_t joint = 0;
    float bent = 0;
    for (vec3 tip_m; fscanf(tips, "%f %f %f", &tip_m.x, &tip_m.y, &tip_m.z) == 3; joint++) {
        const vec3 rest_m = posed.skeleton->joints[joint].tip_m;
        const vec3 drawn_m = pose_point(posed.skeleton, posed.place, posed.joints, joint, rest_m);
        assert_at_most(vec3_distance(drawn_m, tip_m), margin_m);
        bent = maxf(bent, vec3_length(posed.bends[joint]));
    }
    assert_true(joint == posed.skeleton->joint_count && bent > 0);
    fclose(stream);
    fclose(tips);
    replica_free(&r);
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
        cmocka_unit_test(test_packed_and_compressed_bytes_of_protocol_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
