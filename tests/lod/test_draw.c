/* Which trees get an instance, and what happens when the caller's buffers are too small. */
#include "clients/c/client.h"
#include "tests/support/stage.h"

static const char scene_yaml[] =
    "sough: 1\nwind: {canopy_height: 0}\n"
    "terrain: {relief: 30, spacing: 200}\n"
    "species: {mine: {file: mine.ls, height: 12}}\n"
    "stands: [{species: [mine], scatter: {size: [400, 400], per_hectare: 100}}]\n";

static sough_camera public_camera(float x, float y, float z)
{
    sough_camera view = sough_default_camera();
    memcpy(view.eye_m, &(vec3){0, 8, 0}, sizeof view.eye_m);
    memcpy(view.forward, &(vec3){x, y, z}, sizeof view.forward);
    view.view_distance_m = 150;
    return view;
}

static bool is_on_screen(const sough_camera *view, vec3 point_m)
{
    const vec3 forward = vec3_unit((vec3){view->forward[0], view->forward[1], view->forward[2]}, VEC3_UP);
    const vec3 right = vec3_unit(vec3_cross(forward, VEC3_UP), VEC3_UP),
               to_m = vec3_sub(point_m, (vec3){0, 8, 0});
    const float half_height_m = vec3_dot(to_m, forward) * tanf((float)(30 * RAD_PER_DEG));
    return fabsf(vec3_dot(to_m, vec3_cross(right, forward))) < half_height_m &&
           fabsf(vec3_dot(to_m, right)) < half_height_m * 16 / 9 && vec3_length(to_m) < view->view_distance_m;
}

static bool shows(sough_client *c, const sough_camera *view, uint64_t tree)
{
    drawn_pose posed;
    assert_true(replica_pose(&c->replica, tree, 3, &posed));
    for (uint32_t i = 0; i < posed.skeleton->joint_count; i++)
        if (is_on_screen(view, pose_point(posed.skeleton, posed.place, posed.joints, i,
                                          posed.skeleton->joints[i].tip_m)))
            return true;
    return false;
}

static void check_view(sough_client *c, const scene *s, sough_camera view)
{
    sough_draw draw = {.size = sizeof draw};
    assert_int_equal(sough_fill(c, &view, 3, &draw), SOUGH_TOO_SMALL);
    draw.instances = NEW(sough_instance, draw.instance_capacity = draw.instance_count);
    draw.rows = NEW(sough_row, draw.row_capacity = draw.row_count);
    assert_int_equal(sough_fill(c, &view, 3, &draw), SOUGH_OK);

    int *drawn = NEW(int, s->tree_count);
    for (size_t i = 0; i < draw.instance_count; i++)
        assert_int_equal(++drawn[draw.instances[i].id], 1);
    size_t shown = 0;
    for (uint64_t id = 0; id < s->tree_count; id++)
        if (shows(c, &view, id)) {
            assert_true(drawn[id]);
            shown++;
        }
    /* The rest stand within a tree's height of the picture's edge. */
    assert_in_range(draw.instance_count, shown, 2 * shown);
    free(drawn);
    free(draw.instances);
    free(draw.rows);
}

TEST(test_every_tree_on_screen_has_one_instance_and_few_others_do)
{
    stage s = stage_open(stage_def(scene_yaml));
    stage_aim(&s, 0, camera_at(0, 8, 0));
    stage_run(&s, 3);
    sough_client c = {.replica = s.seats[0].replica};
    for (int i = 0; i < 8; i++)
        check_view(&c, s.scene, public_camera(sinf((float)i), 0.1f * (float)(i % 3 - 1), -cosf((float)i)));

    /* Exact sizes, so that AddressSanitizer sees any write past them. */
    const sough_camera view = public_camera(0, 0, -1);
    sough_draw few = {sizeof few, NEW(sough_instance, 5), 5, NEW(sough_row, 20), .row_capacity = 20};
    assert_int_equal(sough_fill(&c, &view, 2.5, &few), SOUGH_TOO_SMALL);
    assert_true(few.instance_count > 5 && few.row_count > 20);
    assert_int_equal(sough_fill(&c, &view, NAN, &few), SOUGH_INVALID);
    free(few.instances);
    free(few.rows);
    s.seats[0].replica = c.replica;
    stage_close(&s);
}

/* Of the instances, each of which must have the wind that poses its tree. */
static float mean_wind_m_s(stage *s)
{
    sough_client c = {.replica = s->seats[0].replica};
    const sough_camera view = public_camera(0, 0, -1);
    const double tick = (double)replica_frame(&c.replica, 0)->tick;
    sough_draw draw = {sizeof draw, NEW(sough_instance, 2000), 2000, NEW(sough_row, 1 << 18),
                       .row_capacity = 1 << 18};
    assert_int_equal(sough_fill(&c, &view, tick, &draw), SOUGH_OK);
    float sum_m_s = 0;
    for (const sough_instance *next = draw.instances; next < draw.instances + draw.instance_count; next++) {
        drawn_pose posed;
        assert_true(replica_pose(&c.replica, next->id, tick, &posed));
        const vec3 wind_m_s = {next->wind_m_s[0], 0, next->wind_m_s[1]};
        assert_at_most(
            vec3_distance(vec3_scale(wind_m_s, posed.skeleton->zone_exposure[0]), posed.winds_m_s[0]), 1e-3);
        sum_m_s += vec3_length(wind_m_s);
    }
    FREE_ALL(draw.instances, draw.rows);
    s->seats[0].replica = c.replica;
    return sum_m_s / (float)draw.instance_count;
}

TEST(test_a_bare_trees_instance_has_the_lesser_wind_that_poses_it)
{
    float means_m_s[2];
    for (int is_bare = 0; is_bare < 2; is_bare++) {
        stage s = stage_open(
            stage_def("sough: 1\ntrees: [{species: birch, at: [0, -40]}, {species: birch, at: [9, -90]}]\n"));
        camera coarse = camera_at(0, 8, 0);
        coarse.tolerance_px = 1000;
        stage_aim(&s, 0, coarse);
        edit shed = edit_blank(EDIT_AUTUMN);
        shed.share = (float)is_bare;
        shed.duration_s = 0.1f;
        stage_edit(&s, shed);
        stage_run(&s, 10);
        means_m_s[is_bare] = mean_wind_m_s(&s);
        stage_close(&s);
    }
    assert_between(means_m_s[1] / means_m_s[0], 0.2, 0.9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_tree_on_screen_has_one_instance_and_few_others_do),
        cmocka_unit_test(test_a_bare_trees_instance_has_the_lesser_wind_that_poses_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
