#include "sim/debris/loose_leaves.h"
#include "tests/support/check.h"

#define TICK_S (1.0f / 30)
#define LENGTH_M 0.1f

enum {
    COUNT = 601
};

static float ground_m(void *context, float x_m, float z_m)
{
    (void)context;
    return 0.2f * x_m - 0.1f * z_m;
}

/* Toward +x, at the speed that `context` points to. */
static void winds(void *context, const point_row *points_m, const float *heights_m, point_row *winds_m_s)
{
    (void)points_m;
    *winds_m_s = (point_row){0};
    for (int lane = 0; lane < LANES; lane++)
        winds_m_s->xyz[0][lane] = heights_m[lane] > 0 ? *(const float *)context : 0;
}

static uint64_t drop(loose_leaves *all, uint32_t model, float height_m)
{
    return loose_leaves_add(
        all, &(loose_leaf){0, model, LENGTH_M, 0.05f, .pose = {{0, height_m, 0}, QUAT_IDENTITY}}, VEC3_ZERO);
}

static void pass(loose_leaves *all, float time_s, float dt_s)
{
    for (long i = lroundf(time_s / dt_s); i > 0; i--)
        loose_leaves_step(all, dt_s, &(parallel){0});
}

/* Each at its serial less one. */
static void list(const loose_leaves *all, loose_leaf *out)
{
    loose_leaf found[COUNT];
    assert_int_equal(loose_leaves_near(all, VEC3_ZERO, 1e4f, found, COUNT), COUNT);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(found[i].model + 1, found[i].serial);
        out[found[i].serial - 1] = found[i];
    }
}

static vec3 middle_of(const loose_leaf *leaf)
{
    return transform_point(leaf->pose, (vec3){0, 0.5f * LENGTH_M, 0});
}

TEST(test_leaves_fall_at_a_leafs_speed_and_drift_with_the_wind)
{
    const float speeds_m_s[] = {0, 5, 60}, ticks_s[] = {TICK_S, 0.25f, TICK_S};
    for (int trial = 0; trial < 3; trial++) {
        float wind_m_s = speeds_m_s[trial];
        loose_leaves *all = loose_leaves_new(&(loose_leaves_def){COUNT, 5, &wind_m_s, ground_m, winds});
        for (uint32_t i = 0; i < COUNT; i++)
            assert_int_equal(drop(all, i, 200), i + 1);
        loose_leaf before[COUNT] = {0}, after[COUNT] = {0};
        pass(all, 2, ticks_s[trial]);
        list(all, before);
        pass(all, 4, ticks_s[trial]);
        list(all, after);
        float turned = 0;
        for (int i = 0; i < COUNT; i++) {
            const vec3 velocity_m_s =
                vec3_scale(vec3_sub(middle_of(&after[i]), middle_of(&before[i])), 0.25f);
            assert_between(-velocity_m_s.y, 1.0, 1.7);
            assert_near(velocity_m_s.x, wind_m_s, 1);
            turned += vec3_distance(quat_rotate(after[i].pose.rotation, VEC3_UP),
                                    quat_rotate(before[i].pose.rotation, VEC3_UP));
        }
        assert_at_least(turned / COUNT, 0.5);
        loose_leaves_free(all);
    }
}

TEST(test_leaves_land_lie_flat_and_expire)
{
    loose_leaves *all = loose_leaves_new(&(loose_leaves_def){COUNT, 10, &(float){3}, ground_m, winds});
    for (uint32_t i = 0; i < COUNT; i++)
        drop(all, i, 1 + 0.005f * (float)i);
    loose_leaf lying[COUNT] = {0}, later[COUNT] = {0};
    pass(all, 5, TICK_S);
    list(all, lying);
    pass(all, 4, TICK_S);
    list(all, later);
    const vec3 up = vec3_unit((vec3){-0.2f, 1, 0.1f}, VEC3_UP);
    size_t within = 0;
    for (int i = 0; i < COUNT; i++) {
        const vec3 at_m = middle_of(&lying[i]);
        assert_true(lying[i].landed);
        assert_between(at_m.y - ground_m(NULL, at_m.x, at_m.z), 0, 0.03);
        assert_at_least(fabsf(vec3_dot(quat_rotate(lying[i].pose.rotation, (vec3){0, 0, 1}), up)), 0.999);
        assert_memory_equal(&lying[i].pose, &later[i].pose, sizeof(transform));
        within += vec3_length(at_m) <= 4;
    }
    assert_between(within, 11, COUNT - 1);
    assert_int_equal(loose_leaves_near(all, VEC3_ZERO, 4, later, COUNT), within);
    assert_int_equal(loose_leaves_near(all, VEC3_ZERO, 4, later, 10), 10);
    pass(all, 6, TICK_S);
    assert_int_equal(loose_leaves_count(all), 0);
    loose_leaves_free(all);
}

TEST(test_only_a_lying_leaf_makes_room)
{
    loose_leaves *all = loose_leaves_new(&(loose_leaves_def){2, 100, &(float){0}, ground_m, winds});
    assert_int_equal(drop(all, 0, 1), 1);
    assert_int_equal(drop(all, 0, 500), 2);
    assert_int_equal(drop(all, 0, 500), 0);
    pass(all, 3, TICK_S);
    assert_int_equal(drop(all, 0, 500), 3);
    assert_int_equal(loose_leaves_count(all), 2);
    pass(all, 61, TICK_S);
    assert_int_equal(loose_leaves_count(all), 0);
    loose_leaves_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_leaves_fall_at_a_leafs_speed_and_drift_with_the_wind),
        cmocka_unit_test(test_leaves_land_lie_flat_and_expire),
        cmocka_unit_test(test_only_a_lying_leaf_makes_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
