#include "proto/base/random.h"
#include "sim/geometry/solid.h"
#include "tests/support/debris_rig.h"
#include "tests/support/made_trees.h"
#include "tests/support/picture.h"
#include "tests/support/query_rig.h"
#include "tests/support/scene_text.h"

/* Rounding decides whether a ray that grazes an edge hits it. */
#define GRAZING_SHARE 0.005

#define SWAY_SHARE 0.6f

static vec3 random_point(random_stream *random, float half_m)
{
    const float x = random_between(random, -half_m, half_m), y = random_between(random, -half_m, half_m);
    return (vec3){x, y, random_between(random, -half_m, half_m)};
}

static ray ray_between(vec3 from_m, vec3 to_m, float reach_m)
{
    return (ray){from_m, vec3_unit(vec3_sub(to_m, from_m), VEC3_UP), reach_m};
}

/* By trying many of the spheres that it is made of. */
static float capsule_distance_m(const capsule *c, vec3 point_m)
{
    float best_m = INFINITY;
    for (int i = 0; i <= 400; i++)
        best_m = minf(best_m, vec3_distance(point_m, vec3_mix(c->from_m, c->to_m, i / 400.0f)) -
                                  mixf(c->from_radius_m, c->to_radius_m, i / 400.0f));
    return best_m;
}

TEST(test_a_ray_meets_a_tapered_capsule_on_its_surface)
{
    random_stream random = {1};
    int hits = 0;
    for (int i = 0; i < 600; i++) {
        capsule c = {random_point(&random, 1), .from_radius_m = random_between(&random, 0.05f, 0.8f)};
        c.to_m = random_point(&random, 1);
        c.to_radius_m = random_between(&random, 0.05f, 0.4f);
        const vec3 from_m = vec3_scale(made_direction(&random), 50);
        const ray r = ray_between(from_m, random_point(&random, 1), 100);
        surface_point at = {.distance_m = 53};
        if (capsule_cast(&c, &r, &at)) {
            hits++;
            assert_near(capsule_distance_m(&c, at.point_m), 0, 2e-4);
            assert_near(capsule_distance_m(&c, vec3_add_scaled(at.point_m, at.normal, 0.1f)), 0.1, 3e-4);
        }
        for (int step = 1; step < 100; step++)
            assert_at_least(
                capsule_nearest(&c, ray_point(&r, mixf(47, at.distance_m, step / 100.0f))).distance_m, -1e-4);
        assert_near(capsule_nearest(&c, from_m).distance_m, capsule_distance_m(&c, from_m), 1e-4);
    }
    assert_at_least(hits, 100);
}

TEST(test_a_solid_finds_the_nearest_point_of_a_segment)
{
    random_stream random = {2};
    for (int i = 0; i < 300; i++) {
        const solid s = {1,
                         (solid_kind)(i % 3),
                         {{1, 0, -1}, quat_about(made_direction(&random), (float)i)},
                         0.5f,
                         .half_m = {0.3f, 1, 2}};
        const vec3 from_m = random_point(&random, 3), to_m = random_point(&random, 3);
        float along, best_m = INFINITY;
        const surface_point near = solid_nearest_to_segment(&s, from_m, to_m, &along);
        for (int step = 0; step <= 500; step++)
            best_m = minf(best_m, solid_nearest(&s, vec3_mix(from_m, to_m, step / 500.0f)).distance_m);
        assert_between(near.distance_m, best_m - 0.011, best_m + 1e-4); /* half of the longest step */
        assert_near(solid_nearest(&s, near.point_m).distance_m, 0, 1e-4);
        assert_at_most(vec3_distance(vec3_add_scaled(near.point_m, near.normal, near.distance_m),
                                     vec3_mix(from_m, to_m, along)),
                       1e-4);
    }
}

TEST(test_meshes_equal_brute_force_and_refuse_bad_input)
{
    enum {
        CORNERS = 1500
    };
    random_stream random = {3};
    vec3 at_m[CORNERS];
    uint32_t indices[CORNERS];
    for (uint32_t i = 0; i < CORNERS; i++) {
        at_m[i] = i % 3 ? vec3_add(at_m[i - 1], random_point(&random, 2)) : random_point(&random, 10);
        indices[i] = i;
    }
    static_meshes *set = static_meshes_new();
    error err;
    for (int part = 0; part < 5; part++)
        assert_true(static_meshes_add(set, part, at_m, CORNERS, indices + 300 * part, 100, &err));
    assert_true(static_meshes_remove(set, 0) && !static_meshes_remove(set, 0));
    assert_false(static_meshes_add(set, 1, at_m, 2, indices, 1, &err));
    assert_mentions(err.text, "position 2 of 2");
    assert_false(static_meshes_add(set, 1, &(vec3){NAN, 0, 0}, 1, (uint32_t[]){0, 0, 0}, 1, &err));
    static_meshes_index(set);
    int hits = 0;
    for (int i = 0; i < 500; i++) {
        ray r = {random_point(&random, 12), i % 10 ? made_direction(&random) : VEC3_UP, 30};
        surface_point found, expected;
        uint64_t id = 0, expected_id = 0;
        const bool hit = static_meshes_cast(set, &r, &found, &id, &(size_t){SIZE_MAX});
        for (int t = 300; t < CORNERS; t += 3)
            if (triangle_cast(&(triangle){{at_m[t], at_m[t + 1], at_m[t + 2]}}, &r, &expected)) {
                r.reach_m = expected.distance_m;
                expected_id = t / 300;
            }
        assert_int_equal(id, expected_id);
        assert_true(!hit || found.distance_m == r.reach_m);
        hits += hit;
    }
    assert_at_least(hits, 50);
    static_meshes_free(set);
}

static bool agree(const query_hit *a, const query_hit *b)
{
    /* Segments share the spheres at their ends, so either may be named. */
    return a->what == b->what &&
           (!a->what || (a->tree == b->tree && a->leaf == b->leaf && (a->joint == b->joint || a->leaf < 0) &&
                         vec3_distance(a->at.point_m, b->at.point_m) < 2e-3f &&
                         fabsf(a->at.distance_m - b->at.distance_m) < 2e-3f &&
                         vec3_dot(a->at.normal, b->at.normal) > 0.99f));
}

static size_t drawn_overlaps(const drawn_tree *drawn, sphere ball)
{
    size_t count = 0;
    for (const drawn_part *p = drawn->parts.items; p < drawn->parts.items + drawn->parts.count; p++)
        count +=
            (p->leaf < 0 ? capsule_nearest(&p->wood, ball.centre_m).distance_m
                         : minf(triangle_nearest(&p->halves[0], ball.centre_m).distance_m,
                                triangle_nearest(&p->halves[1], ball.centre_m).distance_m)) <= ball.radius_m;
    return count;
}

static void count_hit(void *context, const query_hit *hit)
{
    *(size_t *)context += hit->what != HIT_NOTHING;
}

TEST(test_a_posed_tree_equals_brute_force)
{
    const tree_traits traits = tree_default_traits();
    tree_model *model = made_tree(&(made_plan){3, {8, 4, 2}, {10, 5}, 7}, &traits);
    const skeleton *s = &model->skeleton;
    const tree_look look = tree_default_look();
    leaf_mask mask = {0};
    leaf_mask_paint(&mask, &look, foliage_aspect(s));
    tree_index *index = tree_index_new(model, &mask);
    posed_tree *posed = posed_tree_new();
    const placement place = {9, 0, {3, 1, -2}, quat_about(VEC3_UP, 2), 1.3f, 1};
    vec3 *bends = NEW(vec3, s->joint_count);
    leaf_hinge *hinges = NEW(leaf_hinge, s->leaf_count);
    uint64_t severed[8] = {0};
    joint_set_add(severed, s->level_end[0] + 1);
    random_stream random = {4};
    int wrong = 0, kinds[3] = {0};
    for (int round = 0; round < 3; round++) {
        for (uint32_t i = 0; i < s->joint_count; i++)
            bends[i] = random_point(&random, 0.2f);
        for (uint32_t i = 0; i < s->leaf_count; i++)
            hinges[i] = (leaf_hinge){i % 2 ? NAN : random_between(&random, -2, 2), 0.5f};
        tree_pose pose = {bends, .time_s = 1e5 + round, round ? hinges : NULL, round == 1 ? severed : NULL,
                          0.2f * round};
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            pose.winds_m_s[zone] = random_point(&random, 8);
        posed_tree_set(posed, index, &place, &pose);
        const drawn_tree drawn = draw_tree(s, &look, &place, &pose);
        for (int i = 0; i < 700; i++) {
            const drawn_part *aim = &drawn.parts.items[random_next(&random) % drawn.parts.count];
            const vec3 near_m = vec3_add(
                aim->leaf < 0 ? aim->wood.to_m
                              : vec3_mix(aim->halves[0].corners_m[0], aim->halves[0].corners_m[2], 0.5f),
                random_point(&random, 0.05f));
            ray r = ray_between(vec3_add_scaled(near_m, made_direction(&random), 6), near_m, 12);
            query_hit found = {0}, expected = {0};
            const tree_filter all = {.wood = true, .leaves = true};
            posed_tree_cast(posed, &r, &all, &found);
            drawn_cast(&drawn, &r, &expected);
            wrong += !agree(&found, &expected);
            kinds[found.what]++;
            if (i % 20 == 0) {
                size_t touched = 0;
                posed_tree_overlap(posed, (sphere){near_m, 0.7f}, INFINITY, &all, count_hit, &touched);
                assert_int_equal(touched, drawn_overlaps(&drawn, (sphere){near_m, 0.7f}));
            }
        }
        free(drawn.parts.items);
    }
    assert_at_most(wrong, GRAZING_SHARE * 2100);
    assert_true(kinds[HIT_NOTHING] > 200 && kinds[HIT_WOOD] > 200 && kinds[HIT_LEAF] > 200);
    free(bends);
    free(hinges);
    posed_tree_free(posed);
    tree_index_free(index);
    tree_model_free(model);
}

/* Twelve trees around the corner of four tiles. */
static int plant_copse(void **fixture)
{
    *fixture = scene_from_text(
        "sough: 1\nterrain: {relief: 12, spacing: 90}\nspecies:\n  a: {preset: birch, variants: 1}\n"
        "  b: {preset: spruce, variants: 1}\n"
        "stands: [{species: [a, b], scatter: {size: [20, 20], per_hectare: 300}}]\n");
    return 0;
}

static int clear_copse(void **fixture)
{
    scene_free(*fixture);
    return 0;
}

static void march_to_ground(const scene *s, ray *r, query_hit *hit)
{
    for (int cm = 0; cm < 100 * r->reach_m; cm += 2) {
        const vec3 at_m = ray_point(r, 0.01f * cm);
        if (at_m.y < scene_ground_m(s, at_m.x, at_m.z)) {
            *hit = (query_hit){HIT_GROUND, .at.distance_m = r->reach_m = 0.01f * cm};
            return;
        }
    }
}

static void test_a_forest_equals_brute_force(void **fixture)
{
    enum {
        RAYS = 600
    };
    const scene *s = *fixture;
    query_rig rig = {s, {9, 0, 4}, 77, .shed_share = 0.7f};
    const query_view view = rig_view(&rig, SWAY_SHARE);
    random_stream random = {5};
    ray rays[RAYS];
    query_hit found[RAYS], cramped[RAYS], expected[RAYS] = {0};
    for (int i = 0; i < RAYS; i++) {
        vec3 eye_m = random_point(&random, 40);
        eye_m.y = scene_ground_m(s, eye_m.x, eye_m.z) + (i % 4 ? 1.7f : 30);
        rays[i] = ray_between(eye_m, vec3_add((vec3){0, i % 2 ? 9 : -2, 0}, random_point(&random, 11)), 90);
    }
    forest_query *roomy = forest_query_new(s, 100, SIZE_MAX), *small = forest_query_new(s, 3, 300000);
    rig_cast(roomy, &view, rays, RAYS, found, INFINITY);
    rig_cast(small, &view, rays, RAYS / 5, cramped, 1);
    const sphere ball = {{0, 6, 0}, 7};
    query_hit nearest[50];
    size_t touched = rig_overlap(small, &view, ball, nearest, COUNT_OF(nearest));
    for (size_t i = 1; i < COUNT_OF(nearest); i++)
        assert_between(nearest[i].at.distance_m, nearest[i - 1].at.distance_m, ball.radius_m);

    for (int i = 0; i < RAYS; i++)
        march_to_ground(s, &rays[i], &expected[i]);
    for (uint32_t t = 0; t < s->tree_count; t++) {
        const drawn_tree drawn = rig_draw(&rig, &s->trees[t]);
        for (int i = 0; i < RAYS; i++)
            drawn_cast(&drawn, &rays[i], &expected[i]);
        touched -= drawn_overlaps(&drawn, ball);
        free(drawn.parts.items);
    }
    assert_int_equal(touched, 1); /* the ground */
    int wrong = 0, kinds[HIT_MESH] = {0};
    for (int i = 0; i < RAYS; i++) {
        const bool both_ground = found[i].what == HIT_GROUND && expected[i].what == HIT_GROUND;
        wrong += both_ground ? fabsf(found[i].at.distance_m - rays[i].reach_m) > 0.05f
                             : !agree(&found[i], &expected[i]);
        assert_true(i >= RAYS / 5 || agree(&found[i], &cramped[i]));
        kinds[found[i].what]++;
    }
    assert_at_most(wrong, GRAZING_SHARE * RAYS);
    assert_at_least(kinds[HIT_NOTHING], 10);
    assert_at_least(kinds[HIT_WOOD], 5);
    assert_at_least(kinds[HIT_LEAF], 10);
    assert_at_least(kinds[HIT_GROUND], 10);
    forest_query_free(roomy);
    forest_query_free(small);
}

static query_hit shoot(forest_query *q, const query_view *view, vec3 target_m)
{
    query_hit hit;
    rig_cast(q, view, &(ray){vec3_add(target_m, (vec3){0, 0, 0.5f}), {0, 0, -1}, 0.6f}, 1, &hit, INFINITY);
    return hit;
}

static void test_trees_are_posed_only_when_reached_or_changed(void **fixture)
{
    const scene *s = *fixture;
    query_rig rig = {.scene = s};
    query_view view = rig_view(&rig, 0);
    view.kinds = HIT_BIT(HIT_WOOD);
    forest_query *q = forest_query_new(s, 100, SIZE_MAX);
    const placement *tree = &s->trees[0];
    const skeleton *k = &s->models[tree->model].model->skeleton;
    const uint32_t top = k->level_end[0] - 2;
    const vec3 rest_m = transform_point((transform){tree->position_m, tree->rotation},
                                        vec3_scale(k->joints[top].tip_m, tree->scale));
    assert_int_equal(shoot(q, &view, (vec3){0, 60, 0}).what, HIT_NOTHING);
    assert_int_equal(shoot(q, &view, (vec3){NAN, 0, 0}).what, HIT_NOTHING);
    assert_int_equal(rig.poses, 0);
    const query_hit still = shoot(q, &view, rest_m);
    assert_true(still.what == HIT_WOOD && still.tree == tree->id && still.accuracy_m == 0.25f);
    const size_t poses = rig.poses;
    assert_between(poses, 1, 4);
    shoot(q, &view, rest_m);
    assert_int_equal(rig.poses, poses);

    /* Bent far past what the view allows for, it is found only once it is named as bent. */
    rig.tick++;
    rig.wind_m_s.x = 40;
    transform *joints = NEW(transform, k->joint_count);
    tree_pose pose = {.bends = NEW(vec3, k->joint_count)};
    rig_pose(&rig, tree, &pose);
    pose_joints(k, tree, pose.bends, joints);
    const vec3 bent_m = pose_point(k, tree, joints, top, k->joints[top].tip_m);
    assert_at_least(vec3_distance(bent_m, rest_m), 2);
    view.bent = tree;
    view.bent_count = 1;
    const query_hit moved = shoot(q, &view, bent_m), gone = shoot(q, &view, rest_m);
    assert_true(moved.what == HIT_WOOD && moved.tree == tree->id);
    assert_true(gone.what == HIT_NOTHING || gone.tree != tree->id);
    free(joints);
    free(pose.bends);
    forest_query_free(q);
}

static const placement sapling = {.id = 1000, .position_m = {200, 50, 200}, .rotation = {.w = 1}, .scale = 1};

static size_t planted(void *context, int32_t tile_x, int32_t tile_z, const placement **trees)
{
    (void)context;
    *trees = &sapling;
    return tile_x == 3 && tile_z == 3;
}

static bool is_removed(void *context, uint64_t tree)
{
    (void)context;
    return tree == sapling.id;
}

static void test_planted_trees_debris_and_meshes_are_hit(void **fixture)
{
    const scene *s = *fixture;
    query_rig rig = {.scene = s};
    query_view view = rig_view(&rig, 0.1f);
    forest_query *q = forest_query_new(s, 100, SIZE_MAX);
    const skeleton *k = &s->models[0].model->skeleton;
    const vec3 butt_m = vec3_mix(k->joints[0].base_m, k->joints[0].tip_m, 0.5f),
               at_m = vec3_add(sapling.position_m, butt_m);
    assert_int_equal(shoot(q, &view, at_m).what, HIT_NOTHING);
    view.planted = planted;
    view.planting_key++;
    assert_int_equal(shoot(q, &view, at_m).tree, sapling.id);
    view.is_removed = is_removed;
    view.planting_key++;
    assert_int_equal(shoot(q, &view, at_m).what, HIT_NOTHING);

    /* A stump of one joint lies on its side. */
    debris_rig around = debris_rig_of(s);
    debris_field *field = rig_field(&around);
    uint64_t severed[SKELETON_MAX_JOINTS / 64];
    memset(severed, 0xff, sizeof severed);
    debris_piece piece = {55, s->models[0].model, sapling, 0, .severed = severed};
    piece.tree.scale = 1.5f;
    const transform pose = {{-100, 50, 30}, quat_about((vec3){0, 0, 1}, 1.5f)};
    assert_true(debris_add_resting(field, &piece, pose));
    view.debris = field;
    const vec3 log_m = transform_point(pose, vec3_scale(butt_m, 1.5f));
    const query_hit on_log = shoot(q, &view, log_m);
    assert_true(on_log.what == HIT_DEBRIS && on_log.id == 55 && on_log.tree == sapling.id &&
                on_log.joint == 0);
    assert_near(on_log.at.distance_m, 0.5 - 0.75 * (k->joints[0].base_radius_m + k->joints[0].tip_radius_m),
                2e-3);
    assert_int_equal(shoot(q, &view, transform_point(pose, vec3_scale(k->joints[3].tip_m, 1.5f))).what,
                     HIT_NOTHING);

    static_meshes *meshes = static_meshes_new();
    const vec3 pane_m[] = {vec3_add(log_m, (vec3){-1, -1, 0.4f}), vec3_add(log_m, (vec3){1, -1, 0.4f}),
                           vec3_add(log_m, (vec3){0, 1, 0.4f})};
    assert_true(static_meshes_add(meshes, 8, pane_m, 3, (uint32_t[]){0, 1, 2}, 1, &(error){0}));
    static_meshes_index(meshes);
    view.meshes = meshes;
    const query_hit on_pane = shoot(q, &view, log_m);
    assert_true(on_pane.what == HIT_MESH && on_pane.id == 8 && on_pane.at.normal.z > 0.99f);
    query_hit touched[2];
    assert_int_equal(rig_overlap(q, &view, (sphere){log_m, 1}, touched, 2), 2);
    assert_true(touched[0].what == HIT_DEBRIS && touched[0].at.distance_m < 0 && touched[1].what == HIT_MESH);
    static_meshes_free(meshes);
    debris_free(field);
    forest_query_free(q);
}

static void compare_with_picture(const scene *s, const placement *tree)
{
    enum {
        RAYS = PICTURE_PX * PICTURE_PX
    };
    const picture p = picture_of_crown(&s->models[tree->model]);
    ray *rays = NEW(ray, RAYS);
    query_hit *hits = NEW(query_hit, RAYS), *lit = NEW(query_hit, RAYS);
    for (int i = 0; i < RAYS; i++) {
        const vec3 at_m = picture_point_m(&p, i % PICTURE_PX, i / PICTURE_PX);
        rays[i] = (ray){placement_point(tree, (vec3){at_m.x, at_m.y, 20}),
                        quat_rotate(tree->rotation, (vec3){0, 0, -1}), 40 * tree->scale};
    }
    query_rig rig = {.scene = s};
    query_view view = rig_view(&rig, 0.1f);
    forest_query *q = forest_query_new(s, 100, SIZE_MAX);
    rig_cast(q, &view, rays, RAYS, hits, INFINITY);
    view.leaves_dim = true;
    rig_cast(q, &view, rays, RAYS, lit, 1);
    double sky = 0, passed = 0, light = 0, alike = 0;
    for (int i = 0; i < RAYS; i++) {
        const bool is_sky = !p.is_covered[i / PICTURE_PX][i % PICTURE_PX];
        sky += (double)is_sky / RAYS;
        passed += (double)(hits[i].what == HIT_NOTHING) / RAYS;
        alike += (double)(is_sky == (hits[i].what == HIT_NOTHING)) / RAYS;
        light += lit[i].light / RAYS;
        assert_true(hits[i].what != HIT_WOOD || lit[i].light == 0);
    }
    print_message("%s: %.3f sky, %.3f of rays pass, %.3f of light; %.3f of pixels agree\n",
                  s->models[tree->model].species, sky, passed, light, alike);
    assert_near(passed, sky, 0.1 * sky);
    /* Light takes each card as evenly covered, though a spray is fullest by its twig. */
    assert_near(light, sky, 0.03);
    /* The rest are at the edges of leaves, and on twigs that the mesh leaves out. */
    assert_at_least(alike, 0.9);
    forest_query_free(q);
    FREE_ALL(rays, hits, lit);
}

TEST(test_rays_and_light_pass_where_a_picture_of_each_species_shows_sky)
{
    static const char *const presets[] = {"oak", "birch", "aspen", "spruce", "pine", "willow"};
    for (size_t i = 0; i < COUNT_OF(presets); i++) {
        char text[200];
        snprintf(text, sizeof text,
                 "sough: 1\nspecies: {%s: {preset: %s, variants: 1}}\ntrees: [{species: %s, heading: 40}]\n",
                 presets[i], presets[i], presets[i]);
        scene *s = scene_from_text(text);
        compare_with_picture(s, &s->trees[0]);
        scene_free(s);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_ray_meets_a_tapered_capsule_on_its_surface),
        cmocka_unit_test(test_a_solid_finds_the_nearest_point_of_a_segment),
        cmocka_unit_test(test_meshes_equal_brute_force_and_refuse_bad_input),
        cmocka_unit_test(test_a_posed_tree_equals_brute_force),
        cmocka_unit_test(test_a_forest_equals_brute_force),
        cmocka_unit_test(test_trees_are_posed_only_when_reached_or_changed),
        cmocka_unit_test(test_planted_trees_debris_and_meshes_are_hit),
        cmocka_unit_test(test_rays_and_light_pass_where_a_picture_of_each_species_shows_sky),
    };
    return cmocka_run_group_tests(tests, plant_copse, clear_copse);
}
