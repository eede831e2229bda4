/* The vectorised loops of a pose give the same bits as the plain formulas, at every length. */
#include "tests/support/check.h"

#include "proto/base/random.h"
#include "proto/pose/pose.h"
#include "proto/pose/shapes.h"

static vec3 any_vector(random_stream *random, float most)
{
    return (vec3){random_between(random, -most, most), random_between(random, -most, most),
                  random_between(random, -most, most)};
}

TEST(test_a_batch_leans_as_each_joint_does)
{
    random_stream random = random_seeded(1, 0);
    skeleton_joint joints[POSE_BATCH_JOINTS];
    uint32_t indices[POSE_BATCH_JOINTS];
    vec3 loads[SKELETON_ZONES], bends[POSE_BATCH_JOINTS];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        loads[zone] = any_vector(&random, 50);
    for (uint32_t i = 0; i < POSE_BATCH_JOINTS; i++) {
        joints[i] = (skeleton_joint){
            .zone = i % SKELETON_ZONES, .lean = any_vector(&random, 0.01f), any_vector(&random, 0.05f)};
        indices[i] = 5 * i % POSE_BATCH_JOINTS;
    }
    for (uint32_t count = 0; count <= POSE_BATCH_JOINTS; count++) {
        pose_lean_batch(&(skeleton){.joints = joints}, indices, count, loads, bends);
        for (uint32_t i = 0; i < count; i++) {
            const vec3 expected = pose_lean(&joints[indices[i]], loads[joints[indices[i]].zone]);
            assert_memory_equal(&bends[i], &expected, sizeof expected);
        }
    }
}

TEST(test_a_shape_of_any_length_is_added_once_to_each_value)
{
    enum {
        MOST_VALUES = 40
    };
    int8_t values[MOST_VALUES];
    for (int i = 0; i < MOST_VALUES; i++)
        values[i] = (int8_t)(5 * i - 99);
    for (uint32_t count = 1; count < MOST_VALUES; count++) {
        const shape_basis basis = {.whole = {.count = 1, .scales = &(float){0.5f}, .values = values},
                                   .sets[0].count = count};
        float sums[MOST_VALUES];
        for (uint32_t i = 0; i < MOST_VALUES; i++)
            sums[i] = (float)i;
        shapes_add_whole(&basis, &(float){3}, sums);
        for (uint32_t i = 0; i < MOST_VALUES; i++)
            assert_true(sums[i] == (float)i + (i < count ? 1.5f * (float)values[i] : 0.0f));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_batch_leans_as_each_joint_does),
        cmocka_unit_test(test_a_shape_of_any_length_is_added_once_to_each_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
