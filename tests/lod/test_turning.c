/* What a viewer is sent while its camera turns fast. */
#include "lod/camera/predicted_camera.h"
#include "tests/support/stage.h"

#define DEG_A_TICK 12.0f

static camera facing(float bearing_deg)
{
    camera c = camera_at(0, 2, 0);
    const float bearing_rad = bearing_deg * (float)RAD_PER_DEG;
    c.forward = (vec3){sinf(bearing_rad), 0, -cosf(bearing_rad)};
    return c;
}

static sphere ball_at(float bearing_deg)
{
    return (sphere){vec3_scale(facing(bearing_deg).forward, 100), 1};
}

TEST(test_the_picture_is_expected_on_the_side_that_it_turns_to)
{
    for (int way = -1; way <= 1; way += 2) {
        const float side = (float)way;
        predicted_camera cam = {0};
        for (int tick = 0; tick < 2; tick++) {
            const camera c = facing(side * DEG_A_TICK * (float)tick);
            predicted_camera_follow(&cam, &c, 1.0f / 30);
        }
        assert_true(cam.is_turning_fast);
        assert_true(frustum_touches(&cam.heading, ball_at(side * 120)));
        assert_false(frustum_touches(&cam.heading, ball_at(side * -60)));
        /* The client is a frame ahead of this camera, which sees 46 degrees to each side. */
        assert_true(predicted_camera_may_have_shown(&cam, ball_at(side * 68)));
        assert_false(predicted_camera_may_have_shown(&cam, ball_at(side * 90)));
        assert_false(predicted_camera_may_have_shown(&cam, ball_at(side * -45)));
    }
}

/* One birch 40 m away, and a viewer that has been looking north. */
static stage open_birch_at(float bearing_deg, float catch_up_budget)
{
    const vec3 at_m = vec3_scale(facing(bearing_deg).forward, 40);
    char yaml[200];
    snprintf(yaml, sizeof yaml, "sough: 1\nwind: {speed: 10}\ntrees: [{species: birch, at: [%g, %g]}]\n",
             at_m.x, at_m.z);
    stage s = stage_open(stage_def(yaml));
    s.ticker->governor.catch_up_budget = catch_up_budget;
    stage_aim(&s, 0, facing(0));
    stage_run(&s, 5);
    return s;
}

static void turn_to(stage *s, float bearing_deg)
{
    stage_aim(s, 0, facing(bearing_deg));
    stage_run(s, 1);
}

/* The time in which the tree's last catch-up was eased into, if it woke a tick before it could catch up. */
static float ease_s_at(float bearing_deg)
{
    stage s = open_birch_at(bearing_deg, 0);
    for (int tick = 1; tick <= 2; tick++) {
        s.ticker->governor.catch_up_budget = tick == 1 ? 0 : INFINITY;
        turn_to(&s, DEG_A_TICK * (float)tick);
    }
    tree_lod *t = lod_table_find(&s.ticker->lods, 0);
    assert_non_null(t);
    /* It catches up when its next step is due. */
    for (int tick = 0; tick < 3 && t->levels[0].transient > 0.5f; tick++)
        stage_run(&s, 1);
    assert_at_most(t->levels[0].transient, 0.5);
    const float ease_s = t->ease_s;
    stage_close(&s);
    return ease_s;
}

TEST(test_a_tree_catches_up_at_once_only_if_the_turn_has_yet_to_reach_it)
{
    assert_at_least(ease_s_at(20), 0.5);
    assert_at_most(ease_s_at(120), 0);
}

TEST(test_a_client_does_not_ease_a_catch_up_that_it_has_not_seen)
{
    stage s = open_birch_at(120, 0);
    turn_to(&s, DEG_A_TICK);
    s.ticker->governor.catch_up_budget = INFINITY;
    turn_to(&s, 2 * DEG_A_TICK);
    const tree_lod *t = lod_table_find(&s.ticker->lods, 0);
    for (int tick = 0; tick < 3 && t->levels[0].transient > 0.5f; tick++)
        stage_run(&s, 1);
    assert_at_most(t->levels[0].transient, 0.5);
    assert_true(replica_record(&s.seats[0].replica, 0, 0)->is_switching);
    stage_run(&s, 1);
    assert_false(replica_record(&s.seats[0].replica, 0, 0)->is_switching);
    stage_close(&s);
}

TEST(test_a_tree_that_a_fast_turn_has_shown_keeps_its_detail_until_the_turn_ends)
{
    stage s = open_birch_at(72, INFINITY);
    assert_true(stage_detail(&s, 0, 0) == 0);
    for (int tick = 1; tick <= 5; tick++) {
        turn_to(&s, DEG_A_TICK * (float)(tick + 1));
        assert_true(stage_detail(&s, 0, 0) == 0);
    }
    assert_at_least(stage_frame(&s, 0)->tolerance_px, 2.1);
    stage_run(&s, 8);
    assert_between(stage_detail(&s, 0, 0), 0.01, 1);
    stage_close(&s);
}

TEST(test_a_camera_that_shakes_for_ever_still_gets_its_detail)
{
    stage s = open_birch_at(72, INFINITY);
    for (int tick = 0; tick < 120; tick++)
        turn_to(&s, 2 * DEG_A_TICK * (float)(tick < 3 ? tick + 1 : 3 + tick % 2));
    assert_at_least(stage_detail(&s, 0, 0), 1);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_picture_is_expected_on_the_side_that_it_turns_to),
        cmocka_unit_test(test_a_tree_catches_up_at_once_only_if_the_turn_has_yet_to_reach_it),
        cmocka_unit_test(test_a_client_does_not_ease_a_catch_up_that_it_has_not_seen),
        cmocka_unit_test(test_a_tree_that_a_fast_turn_has_shown_keeps_its_detail_until_the_turn_ends),
        cmocka_unit_test(test_a_camera_that_shakes_for_ever_still_gets_its_detail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
