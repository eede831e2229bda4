/* Trees of every preset, on hills and among trunks. */
#include "proto/base/memory.h"
#include "tests/support/debris_rig.h"
#include "tests/support/scene_text.h"

#define TICK_S (1.0f / 30)

static int plant_wood(void **fixture)
{
    *fixture = scene_from_text(
        "sough: 1\nseed: 3\nwind: {speed: 4}\nterrain: {relief: 20, spacing: 200}\nspecies:\n"
        "  a: {preset: aspen, variants: 1}\n  b: {preset: birch, variants: 1}\n  c: {preset: oak, variants: "
        "1}\n"
        "  d: {preset: pine, variants: 1}\n  e: {preset: spruce, variants: 1}\n  f: {preset: willow, "
        "variants: 1}\n"
        "stands: [{species: [a, b, c, d, e, f], scatter: {size: [100, 100], per_hectare: 400}}]\n");
    return 0;
}

static int clear_wood(void **fixture)
{
    scene_free(*fixture);
    return 0;
}

static const placement *nth_of_model(const scene *s, uint32_t model, int n)
{
    const placement *tree = s->trees;
    while (tree->model != model || n-- > 0)
        assert_true(++tree < s->trees + s->tree_count);
    return tree;
}

/* Just to one side of the nearest, so that it glances off. */
static vec3 toward_neighbour(const scene *s, const placement *tree)
{
    vec3 nearest_m = {1e6f, 0, 0};
    for (const placement *other = s->trees; other < s->trees + s->tree_count; other++) {
        const vec3 apart_m = {other->position_m.x - tree->position_m.x, 0,
                              other->position_m.z - tree->position_m.z};
        if (other->id != tree->id && vec3_length(apart_m) < vec3_length(nearest_m))
            nearest_m = apart_m;
    }
    return vec3_unit(vec3_add_scaled(nearest_m, direction_across(vec3_unit(nearest_m, VEC3_UP)), 0.15f),
                     VEC3_UP);
}

static float height_above_ground_m(const scene *s, const debris_body *b, vec3 rest_m)
{
    const vec3 at_m = transform_point(b->pose, vec3_scale(rest_m, b->scale));
    return at_m.y - scene_ground_m(s, at_m.x, at_m.z);
}

/* Its stem is nowhere underground, and is lower than a share of the piece's own size. */
static void assert_lies_on_ground(const scene *s, const debris_body *b)
{
    const skeleton *k = &b->model->skeleton;
    float lowest_m = INFINITY;
    for (uint32_t i = b->joint; i < k->joint_count; i++) {
        if (!joint_set_has(debris_joints(b), i) || k->joints[i].level != k->joints[b->joint].level)
            continue;
        const float height_m =
            height_above_ground_m(s, b, vec3_mix(k->joints[i].base_m, k->joints[i].tip_m, 0.5f));
        assert_between(height_m, -0.03f * b->bounds.radius_m, 0.6f * b->bounds.radius_m);
        lowest_m = minf(lowest_m, height_m);
    }
    assert_at_most(lowest_m, 0.15f * b->bounds.radius_m);
}

static float heading_error_rad(const debris_body *b, vec3 toward)
{
    const vec3 up = quat_rotate(b->pose.rotation, VEC3_UP);
    return acosf(clampf(vec3_dot(vec3_unit((vec3){up.x, 0, up.z}, VEC3_UP), toward), -1, 1));
}

/* Returns how often it struck a trunk. */
static int fell(debris_rig *rig, bool among_trunks, const placement *tree, vec3 toward)
{
    debris_def def = rig_def(rig);
    def.trunks = among_trunks ? def.trunks : NULL;
    debris_field *field = debris_new(&def);
    const debris_piece piece = rig_piece(rig->scene, tree, 0);
    assert_true(debris_launch_piece(field, &piece, &(debris_launch){.fell_toward = toward}));
    const debris_body *b = debris_find(field, piece.id);
    int ticks = 0, trunk_blows = 0, blows = 0;
    for (; !b->resting; ticks++) {
        const debris_news news = debris_step(field, TICK_S, NULL, 0, &(parallel){0});
        blows += (int)news.impact_count;
        for (size_t i = 0; i < news.impact_count; i++)
            trunk_blows += news.impacts[i].struck == STRUCK_TRUNK;
        if (ticks == 30)
            assert_at_most(vec3_distance(b->pose.position_m, tree->position_m), 0.3);
    }
    /* A trunk in the way turns it aside; otherwise only the roll over its own limbs does. */
    assert_at_most(heading_error_rad(b, toward), among_trunks ? 0.8 : 0.3);
    assert_at_most(vec3_distance(b->pose.position_m, tree->position_m), 0.5f * b->bounds.radius_m);
    assert_between(ticks * TICK_S, 2, 15);
    assert_between(blows, 1, 40);
    assert_lies_on_ground(rig->scene, b);
    debris_free(field);
    return trunk_blows;
}

static void test_each_preset_falls_the_chosen_way_and_rests(void **fixture)
{
    const scene *s = *fixture;
    debris_rig rig = debris_rig_of(s);
    int trunk_blows = 0;
    for (uint32_t trial = 0; trial < 4 * s->model_count; trial++) {
        const placement *tree = nth_of_model(s, trial / 4, 10 + trial % 4);
        const vec3 toward = trial % 4 ? (vec3){cosf(1.7f * (float)trial), 0, sinf(1.7f * (float)trial)}
                                      : toward_neighbour(s, tree);
        fell(&rig, false, tree, toward);
        trunk_blows += fell(&rig, true, tree, toward);
    }
    assert_at_least(trunk_blows, 3);
}

static uint32_t thickest_limb(const skeleton *k)
{
    uint32_t best = k->level_end[0];
    for (uint32_t i = best; i < k->level_end[1]; i++)
        best = k->joints[i].base_radius_m > k->joints[best].base_radius_m ? i : best;
    return best;
}

static void test_twigs_of_a_few_grams_come_to_rest_by_themselves(void **fixture)
{
    const scene *s = *fixture;
    debris_rig rig = debris_rig_of(s);
    debris_field *field = rig_field(&rig);
    for (uint32_t i = 0; i < 60; i++) {
        debris_piece piece = rig_piece(s, &s->trees[5 * i], 0);
        piece.joint =
            i % 2 ? piece.model->skeleton.level_end[0] : piece.model->tips[piece.model->tip_count / 2];
        piece.shed_share = i % 4 < 2 ? 0 : 1;
        assert_true(debris_launch_piece(field, &piece, &(debris_launch){0}));
    }
    for (int tick = 0; tick < 15 * 30; tick++)
        debris_step(field, TICK_S, NULL, 0, &(parallel){0});
    assert_int_equal(debris_moving_count(field), 0);
    debris_free(field);
}

static void test_limbs_drop_clear_of_their_trunks_to_near_the_guess(void **fixture)
{
    const scene *s = *fixture;
    debris_rig rig = debris_rig_of(s);
    for (uint32_t model = 0; model < s->model_count; model++) {
        debris_field *field = rig_field(&rig);
        debris_piece piece = rig_piece(s, nth_of_model(s, model, 3), 0);
        piece.joint = thickest_limb(&piece.model->skeleton);
        assert_true(debris_launch_piece(field, &piece, &(debris_launch){0}));
        const debris_body *b = debris_find(field, piece.id);
        assert_at_most(vec3_distance(b->pose.position_m, piece.tree.position_m), 1e-3);
        for (int tick = 0; !b->resting; tick++) {
            assert_at_most(tick * TICK_S, 15);
            debris_step(field, TICK_S, NULL, 0, &(parallel){0});
        }
        assert_lies_on_ground(s, b);
        const sphere fallen = b->bounds;
        assert_true(debris_put_to_rest(field, piece.id,
                                       debris_guess_rest(field, &piece, VEC3_ZERO, (vec3){3, 0, 0})));
        assert_lies_on_ground(s, b);
        assert_at_most(vec3_distance(b->bounds.centre_m, fallen.centre_m), 2 * fallen.radius_m);

        piece.joint = 0;
        piece.id++;
        const vec3 north = {0, 0, -1};
        assert_true(debris_add_resting(field, &piece, debris_guess_rest(field, &piece, north, VEC3_ZERO)));
        assert_at_most(heading_error_rad(debris_find(field, piece.id), north), 0.3);
        assert_lies_on_ground(s, debris_find(field, piece.id));
        debris_free(field);
    }
}

static void run_backward(void *pool, size_t count, parallel_job *job, void *context)
{
    (void)pool;
    while (count-- > 0)
        job(context, count, (int)(count % 3));
}

static void test_a_pile_does_not_depend_on_the_order_of_work(void **fixture)
{
    const scene *s = *fixture;
    debris_rig rig = debris_rig_of(s);
    debris_field *fields[2] = {rig_field(&rig), rig_field(&rig)};
    const parallel workers[2] = {{0}, {run_backward, NULL, 3}};
    int on_debris = 0;
    for (int tick = 0; tick < 400 || debris_moving_count(fields[0]); tick++)
        for (int i = 0; i < 2; i++) {
            const debris_piece piece = rig_piece(s, &s->trees[tick / 20], 0);
            const vec3 inward = vec3_sub((vec3){-30, 0, -30}, piece.tree.position_m);
            if (tick % 20 == 0 && tick < 400)
                assert_true(debris_launch_piece(fields[i], &piece, &(debris_launch){.fell_toward = inward}));
            const debris_news news = debris_step(fields[i], TICK_S, NULL, 0, &workers[i]);
            for (size_t at = 0; at < news.impact_count; at++)
                on_debris += news.impacts[at].struck == STRUCK_DEBRIS;
        }
    assert_at_least(on_debris, 1);
    for (int i = 0; i < 20; i++)
        assert_memory_equal(&debris_find(fields[0], s->trees[i].id)->pose,
                            &debris_find(fields[1], s->trees[i].id)->pose, sizeof(transform));
    debris_free(fields[0]);
    debris_free(fields[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_preset_falls_the_chosen_way_and_rests),
        cmocka_unit_test(test_twigs_of_a_few_grams_come_to_rest_by_themselves),
        cmocka_unit_test(test_limbs_drop_clear_of_their_trunks_to_near_the_guess),
        cmocka_unit_test(test_a_pile_does_not_depend_on_the_order_of_work),
    };
    return cmocka_run_group_tests(tests, plant_wood, clear_wood);
}
