/* What the shader makes of the SDK's buffers, against the poses that the SDK works out itself. */
#include "clients/c/draw.h"
#include "tests/shaders/gpu.h"
#include "tests/support/stage.h"

static const char scene_yaml[] = "sough: 1\n"
                                 "wind: {speed: 7, direction: 250, turbulence: 0.3}\n"
                                 "species: {banana: {soft: {elements: 150}}}\n"
                                 "trees:\n"
                                 "  - {species: banana, at: [-1, 2.5, -4], heading: 70, scale: 1.1}\n"
                                 "  - {species: banana, at: [9, 0, -480], rotation: [0.2, 0.6, 0, 0.775]}\n"
                                 "  - {species: birch, at: [1, -5], height: 9, heading: 40}\n"
                                 "  - {species: birch, at: [-20, -90], height: 13, heading: 200}\n"
                                 "  - {species: birch, at: [60, -470], height: 4, heading: 100}\n"
                                 "  - {species: birch, at: [0, 200]}\n";

typedef struct findings {
    double position_m, rotation;
    int leaning, blending, articulated;
} findings;

static sough_draw filled(replica *r, const camera *view, double tick)
{
    sough_draw draw = {0};
    draw_fill(r, view, tick, &draw);
    draw.instances = NEW(sough_instance, draw.instance_capacity = draw.instance_count);
    draw.rows = NEW(sough_row, draw.row_capacity = draw.row_count);
    draw_fill(r, view, tick, &draw);
    return draw;
}

static void compare(const transform *gpu, transform expected, findings *worst)
{
    const quat gap = quat_mul(gpu->rotation, quat_inverse(expected.rotation));
    assert_true(vec3_is_finite(gpu->position_m) && isfinite(gap.w));
    worst->position_m = fmax(worst->position_m, vec3_distance(gpu->position_m, expected.position_m));
    worst->rotation = fmax(worst->rotation, 2 * vec3_length((vec3){gap.x, gap.y, gap.z}));
}

static void check_tree(replica *r, const sough_draw *draw, size_t index, double tick, findings *worst)
{
    const sough_instance *instance = &draw->instances[index];
    drawn_pose posed;
    assert_true(replica_pose(r, instance->id, tick, &posed));
    const skeleton *s = posed.skeleton;
    const size_t row_count = draw_model_rows(s, NULL, 0);
    sough_row *rows = NEW(sough_row, row_count);
    transform *found = NEW(transform, s->joint_count + s->leaf_count);
    draw_model_rows(s, rows, row_count);
    gpu_pose(&(gpu_tree){draw, index, rows, row_count, s->joint_count, s->leaf_count},
             (sough_transform *)found);

    const leaf_hinge *hinges = replica_hinges(r, &posed);
    for (uint32_t i = 0; i < s->joint_count; i++)
        compare(&found[i], posed.joints[i], worst);
    for (uint32_t i = 0; i < s->leaf_count; i++)
        compare(&found[s->joint_count + i], pose_leaf(s, posed.place, posed.joints, &s->leaves[i], hinges[i]),
                worst);
    worst->leaning += instance->first_row == SOUGH_NOT_STREAMED;
    worst->blending += posed.records[0] && fmodf(posed.records[0]->pose.detail, 1) > 0;
    worst->articulated += instance->limb_rows > 0;
    free(found);
    free(rows);
}

static void check_frame(replica *r, const camera *view, double tick, findings *worst)
{
    sough_draw draw = filled(r, view, tick);
    assert_int_equal(draw.instance_count, 5);
    for (size_t i = 0; i < draw.instance_count; i++)
        check_tree(r, &draw, i, tick, worst);
    free(draw.instances);
    free(draw.rows);
}

static void check_encoding(pose_encoding encoding)
{
    ticker_def def = stage_def(scene_yaml);
    def.first_tick = 30 * 86400; /* a day in, where a float could no longer hold the time */
    stage s = stage_open(def);
    s.encoding = encoding;
    camera view = camera_at(0, 5, 0);
    findings on_tick = {0}, between = {0};
    for (int round = 0; round < 8; round++) {
        /* Levels and limbs blend out, and in again. */
        view.tolerance_px = round == 2 || round == 3 ? 60.0f : 2.0f;
        stage_aim(&s, 0, view);
        stage_run(&s, 11);
        const double tick = (double)stage_frame(&s, 0)->tick;
        check_frame(&s.seats[0].replica, &view, tick, &on_tick);
        check_frame(&s.seats[0].replica, &view, tick - 1.6, &between);
    }
    print_message("worst: %.3f mm and %.5f rad on a tick, %.3f mm and %.5f rad between\n",
                  1e3 * on_tick.position_m, on_tick.rotation, 1e3 * between.position_m, between.rotation);
    assert_true(on_tick.leaning > 0 && on_tick.blending > 0 && on_tick.articulated > 0);
    /* A float is good to 0.03 mm at the furthest tree, and a leaf's phase to 2e-4 rad. */
    assert_at_most(on_tick.position_m, 2e-4);
    assert_at_most(on_tick.rotation, 1e-3);
    /* Between frames the shader leans in the mixed wind, where the C mixes two leans. They differ by the
     * square of one tick's change, which must stay well under a pixel even for the nearest tree: 5 mm. */
    assert_at_most(between.position_m, 2e-3);
    assert_at_most(between.rotation, 5e-3);
    stage_close(&s);
}

TEST(test_the_shader_draws_plain_poses)
{
    check_encoding(ENCODING_PLAIN);
}

TEST(test_the_shader_draws_compact_poses)
{
    check_encoding(ENCODING_COMPACT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_shader_draws_plain_poses),
                                       cmocka_unit_test(test_the_shader_draws_compact_poses)};
    gpu_open();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    gpu_close();
    return failures;
}
