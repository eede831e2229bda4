/* From cylinders to a tree. L-systems are only the shortest way to write the cylinders down. */
#include "sim/import/lsystem/lsystem.h"
#include "tests/support/scene_text.h"

#define HEIGHT_M 12.0f

static bool try_shape(const char *text, float budget, tree_shape *shape, error *err)
{
    lsystem *system = lsystem_parse("t.ls", text, err);
    lsystem_drawing drawing;
    assert_non_null(system);
    assert_true(lsystem_draw(system, HEIGHT_M, 0, &drawing, err));
    shape_options options = shape_default_options();
    options.height_m = HEIGHT_M;
    options.joint_budget = budget;
    const tree_traits traits = tree_default_traits();
    const bool ok = raw_tree_to_shape(&drawing.raw, &options, &traits, shape, err);
    raw_tree_free(&drawing.raw);
    lsystem_free(system);
    return ok;
}

static float distance_to_segment_m(const shape_segment *s, vec3 point_m)
{
    const vec3 chord = vec3_sub(s->tip_m, s->base_m);
    const float share = vec3_dot(vec3_sub(point_m, s->base_m), chord) / vec3_dot(chord, chord);
    return vec3_distance(point_m, vec3_mix(s->base_m, s->tip_m, clampf(share, 0, 1)));
}

/* Also checks what every shape promises: one root at the origin, no gaps, and wood that thins outward. */
static tree_shape shape_of(const char *text, float budget)
{
    tree_shape shape = {0};
    error err;
    assert_true(try_shape(text, budget, &shape, &err));
    assert_in_range(shape.segment_count, 10, budget);
    float top_m = 0;
    for (uint32_t i = 0; i < shape.segment_count; i++) {
        const shape_segment *s = &shape.segments[i];
        top_m = maxf(top_m, s->tip_m.y);
        assert_true(s->tip_radius_m > 0 && s->tip_radius_m <= s->base_radius_m);
        assert_true(vec3_distance(s->base_m, s->tip_m) > 1e-3f);
        if (i == 0) {
            assert_true(s->parent == -1 && s->level == 0 && vec3_length(s->base_m) == 0);
            continue;
        }
        assert_in_range(s->parent, 0, i - 1);
        const shape_segment *parent = &shape.segments[s->parent];
        assert_in_range(s->level, parent->level, minf(parent->level + 1, SKELETON_MAX_LEVELS - 1));
        assert_at_most(distance_to_segment_m(parent, s->base_m), 0.01);
        assert_at_most(s->base_radius_m, parent->base_radius_m);
    }
    assert_near(top_m, HEIGHT_M, 1e-3);
    return shape;
}

static uint32_t joints_in_level(const tree_shape *shape, uint32_t level)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < shape->segment_count; i++)
        count += shape->segments[i].level == level;
    return count;
}

TEST(a_pole_gets_enough_joints_however_it_was_drawn)
{
    static const char *const poles[] = {"axiom F", "recursion 10\naxiom F\nrule F=FF", "axiom g(5)FgF"};
    for (size_t i = 0; i < COUNT_OF(poles); i++) {
        tree_shape shape = shape_of(poles[i], 2500);
        assert_in_range(shape.segment_count, 10, 14);
        assert_int_equal(joints_in_level(&shape, 0), shape.segment_count);
        shape_free(&shape);
    }
}

TEST(many_limbs_share_the_trunks_joints)
{
    tree_shape shape = shape_of("recursion 60\naxiom A\nrule A=F[&(70)F(15)]>(137)A", 2500);
    assert_in_range(joints_in_level(&shape, 0), 10, 14);
    assert_in_range(joints_in_level(&shape, 1), 59 * 3, 60 * 8);
    shape_free(&shape);
}

TEST(a_joint_sits_on_a_corner)
{
    tree_shape shape = shape_of("axiom F(12)&(90)F(7)", 2500);
    float nearest_m = INFINITY;
    for (uint32_t i = 0; i < shape.segment_count; i++)
        nearest_m = minf(nearest_m, vec3_distance(shape.segments[i].tip_m, (vec3){0, HEIGHT_M, 0}));
    assert_at_most(nearest_m, 1e-3);
    shape_free(&shape);
}

TEST(the_strongest_bracketed_child_carries_on_the_trunk)
{
    tree_shape shape = shape_of("recursion 6\naxiom A\nrule A=F[&(60)Z][A][^(60)Z]", 2500);
    const shape_segment *top = &shape.segments[joints_in_level(&shape, 0) - 1];
    assert_near(top->tip_m.y, HEIGHT_M, 1e-3);
    assert_int_equal(joints_in_level(&shape, 2), 0);
    shape_free(&shape);
}

TEST(stems_and_gaps_are_joined)
{
    static const char *const loose[] = {"axiom [&(20)FF][^(20)FF][+(20)FF]", "axiom [g(3)&(90)gF]FFFF",
                                        "axiom FF[&(50)gF]F", "axiom [F][|ffff|FFFF]"};
    for (size_t i = 0; i < COUNT_OF(loose); i++) {
        tree_shape shape = shape_of(loose[i], 2500);
        assert_true(i == 3 || joints_in_level(&shape, 1) > 0);
        shape_free(&shape);
    }
}

TEST(a_budget_drops_twigs_and_keeps_their_leaves)
{
    static const char text[] = "recursion 11\naxiom FA\nrule A='(.8)[&(30)FAL]>(90)[^(30)FAL]\n"
                               "rule L=[{.f+(120)f}]";
    tree_shape full = shape_of(text, 20000), thin = shape_of(text, 300);
    assert_true(full.segment_count > 2000 && thin.segment_count > 280);
    assert_true(joints_in_level(&full, SKELETON_MAX_LEVELS - 1) > 0);
    assert_int_equal(thin.leaf_count, full.leaf_count);
    for (uint32_t i = 0; i < full.leaf_count; i++) {
        assert_at_most(
            distance_to_segment_m(&full.segments[full.leaves[i].segment], full.leaves[i].position_m), 0.01);
        assert_in_range(thin.leaves[i].segment, 0, thin.segment_count - 1);
    }
    shape_free(&full);
    shape_free(&thin);
}

TEST(a_level_limb_is_thickened_and_a_hanging_one_is_not)
{
    tree_shape level = shape_of("sough 1\naxiom F(11) [ &(90) F(9) ] F(1) fill(400)\n"
                                "rule fill(n) when(n > 0) = >(137) [ &(170) F(3) ] fill(n - 1)",
                                2500);
    float limb_m = 0, strand_m = 0;
    for (uint32_t i = 0; i < level.segment_count; i++) {
        const shape_segment *s = &level.segments[i];
        float *thickest_m = s->tip_m.y < s->base_m.y - 0.1f ? &strand_m : &limb_m;
        if (s->level == 1)
            *thickest_m = maxf(*thickest_m, s->base_radius_m);
    }
    /* A cone of length L passes weight * arm * reach / EI = 0.6 at r^2 = rho g L^3 / (1.8 E). */
    assert_at_least(limb_m, sqrt(800 * 9.81 * 729 / (1.8 * 9e9)) * 0.8);
    assert_at_most(strand_m, 0.005);
    shape_free(&level);
}

TEST(what_is_no_tree_is_refused)
{
    tree_shape shape;
    error err;
    assert_false(try_shape("axiom fff", 2500, &shape, &err));
    assert_mentions(err.text, "no wood");
    assert_false(try_shape("axiom &(90)FFF", 2500, &shape, &err));
    assert_mentions(err.text, "upward");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pole_gets_enough_joints_however_it_was_drawn),
        cmocka_unit_test(many_limbs_share_the_trunks_joints),
        cmocka_unit_test(a_joint_sits_on_a_corner),
        cmocka_unit_test(the_strongest_bracketed_child_carries_on_the_trunk),
        cmocka_unit_test(stems_and_gaps_are_joined),
        cmocka_unit_test(a_budget_drops_twigs_and_keeps_their_leaves),
        cmocka_unit_test(a_level_limb_is_thickened_and_a_hanging_one_is_not),
        cmocka_unit_test(what_is_no_tree_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
