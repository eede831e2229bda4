/* What a load works out before and after it touches a socket: routes, shares and percentiles. */
#include "clients/cli/load/histogram.h"
#include "clients/cli/load/route.h"
#include "tests/support/check.h"

static const bounds forest = {{-2500, -20, -2500}, {2500, 20, 2500}};

static route *plan(route_kind kind, size_t count)
{
    route *routes = NEW(route, count);
    for (size_t i = 0; i < count; i++)
        routes[i] = route_plan(&(viewer_group){.route = kind}, &forest, i, count);
    return routes;
}

static void free_routes(route *routes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(routes[i].keys.items);
    free(routes);
}

static float closest_m(size_t count)
{
    route *routes = plan(ROUTE_APART, count);
    vec3 *eyes_m = NEW(vec3, count);
    float least_m = INFINITY;
    for (int second = 0; second < 300; second++)
        for (size_t i = 0; i < count; i++) {
            eyes_m[i] = route_camera(&routes[i], second).eye_m;
            assert_true(fabsf(eyes_m[i].x) < 2510 && fabsf(eyes_m[i].z) < 2510);
            for (size_t k = 0; k < i; k++)
                least_m = minf(least_m, vec3_distance(eyes_m[i], eyes_m[k]));
        }
    free(eyes_m);
    free_routes(routes, count);
    return least_m;
}

TEST(test_walkers_keep_as_far_apart_as_is_claimed)
{
    assert_true(route_apart_m(&forest, 72) >= ROUTE_APART_M && closest_m(72) >= ROUTE_APART_M);
    assert_true(route_apart_m(&forest, 73) < ROUTE_APART_M);
    assert_true(closest_m(256) >= route_apart_m(&forest, 256) && route_apart_m(&forest, 256) > 300);
}

TEST(test_walkers_walk_and_turn_with_no_jump_where_the_route_repeats)
{
    route *r = plan(ROUTE_APART, 1);
    for (int second = 0; second < 600; second++) {
        const camera from = route_camera(r, second), to = route_camera(r, second + 1);
        assert_true(fabsf(vec3_distance(from.eye_m, to.eye_m) - 1.5f) < 0.01f);
        assert_true(fabsf(vec3_dot(from.forward, to.forward) - (second % 5 == 4 ? 0.5f : 1.0f)) < 1e-3f);
    }
    free_routes(r, 1);
}

TEST(test_a_crowd_fills_its_circle_and_stays_in_it)
{
    route *routes = plan(ROUTE_CROWD, 200);
    float furthest_m = 0;
    for (size_t i = 0; i < 200; i++)
        for (int second = 0; second < 40; second++) {
            const vec3 eye_m = route_camera(&routes[i], second).eye_m;
            furthest_m = maxf(furthest_m, hypotf(eye_m.x, eye_m.z));
        }
    assert_true(furthest_m > 23 && furthest_m <= 25);
    free_routes(routes, 200);
}

TEST(test_shares_add_up)
{
    viewer_group groups[] = {{.count = 1}, {.count = 7}, {.count = 2}};
    const script s = {.groups = {groups, 3, 3}};
    for (size_t viewers = 1; viewers < 40; viewers++)
        assert_int_equal(script_share(&s, 0, viewers) + script_share(&s, 1, viewers) +
                             script_share(&s, 2, viewers),
                         viewers);
    assert_int_equal(script_share(&s, 1, 20), 14);
}

TEST(test_percentiles_are_never_low_and_under_a_hundredth_high)
{
    histogram *h = NEW(histogram, 1);
    assert_true(isnan(histogram_percentile(h, 0.5)) && isnan(histogram_mean(h)));
    for (int value = 1000; value > 0; value--)
        histogram_add(h, value);
    for (int percent = 1; percent < 100; percent++) {
        const double found = histogram_percentile(h, percent / 100.0);
        assert_true(found >= 10 * percent && found < 10.1 * percent + 1);
    }
    assert_true(histogram_percentile(h, 0) == 1 && histogram_percentile(h, 1) == 1000);
    assert_true(histogram_mean(h) == 500.5);
    free(h);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_walkers_keep_as_far_apart_as_is_claimed),
        cmocka_unit_test(test_walkers_walk_and_turn_with_no_jump_where_the_route_repeats),
        cmocka_unit_test(test_a_crowd_fills_its_circle_and_stays_in_it),
        cmocka_unit_test(test_shares_add_up),
        cmocka_unit_test(test_percentiles_are_never_low_and_under_a_hundredth_high),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
