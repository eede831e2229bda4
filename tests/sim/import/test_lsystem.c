#include "sim/import/lsystem/lsystem.h"
#include "tests/support/scene_text.h"

static bool try_drawing(const char *text, uint64_t seed, lsystem_drawing *out, error *err)
{
    lsystem *system = lsystem_parse("t.ls", text, err);
    const bool ok = system && lsystem_draw(system, 10, seed, out, err);
    lsystem_free(system);
    return ok;
}

static lsystem_drawing drawing_of(const char *text, uint64_t seed)
{
    lsystem_drawing drawing = {0};
    error err;
    if (!try_drawing(text, seed, &drawing, &err))
        fail_msg("%s: %s", text, err.text);
    return drawing;
}

/* `end` is the last cylinder's tip, in Lparser's axes: Z up. */
static void check_drawn(const char *text, size_t cylinders, vec3 end)
{
    lsystem_drawing d = drawing_of(text, 0);
    assert_int_equal(d.raw.cylinders.count, cylinders);
    const vec3 tip =
        cylinders && d.raw.cylinders.items ? d.raw.cylinders.items[cylinders - 1].tip : VEC3_ZERO;
    if (vec3_distance((vec3){tip.x, -tip.z, tip.y}, end) > 1e-4f * maxf(1, vec3_length(end)))
        fail_msg("%s ends at %g, %g, %g", text, tip.x, -tip.z, tip.y);
    raw_tree_free(&d.raw);
}

TEST(turns_follow_lparsers_axes)
{
    check_drawn("axiom F", 1, (vec3){0, 0, 1});
    check_drawn("axiom +(90)F", 1, (vec3){0, 1, 0});
    check_drawn("axiom &(90)F", 1, (vec3){1, 0, 0});
    check_drawn("axiom >(90)&(90)F", 1, (vec3){0, 1, 0});
    check_drawn("angle 90\naxiom -F^F", 2, (vec3){-1, -1, 0});
    check_drawn("axiom |F", 1, (vec3){0, 0, -1});
    check_drawn("axiom %&(90)F", 1, (vec3){-1, 0, 0});
}

TEST(steps_scale_and_brackets_restore_them)
{
    check_drawn("axiom Z'F\"(2)F", 3, (vec3){0, 0, 0.5f + 0.9f + 1.8f});
    check_drawn("axiom '(.5)F(3)gzF(0)F", 2, (vec3){0, 0, 3 + 0.5f + 0.25f + 0.5f});
    check_drawn("angle 45\naxiom [;(3)'(9)+F];(2)+F", 2, (vec3){0, 1, 0});
}

TEST(classic_layout_has_its_own_step_and_quirks)
{
    check_drawn("# c\n2 # depth\n\n90\n10\nA\t#x\nA=FA remark\nA=FFFF\n@\nA=?", 2, (vec3){0, 0, 200});
    check_drawn("1\n90\n10\nA\nA=FF", 2, (vec3){0, 0, 200});
}

TEST(a_fractional_depth_grows_part_of_a_pass)
{
    check_drawn("1.5\n90\n10\nA\nA=FA\n@", 2, (vec3){0, 0, 150});
    check_drawn("0.5\n90\n10\nAF\nA=F(40)\n@", 2, (vec3){0, 0, 110});
}

TEST(arguments_are_rewritten_as_text)
{
    check_drawn("recursion 2\naxiom F(1)\nrule 1 = 2\nrule 2 = 3", 1, (vec3){0, 0, 3});
    /* Once its symbol has gone, the argument's minus is a turn. */
    check_drawn("angle 90\naxiom f(-5)F\nrule f=_", 1, (vec3){0, -1, 0});
    check_drawn("angle 90\naxiom t(-0.2)F", 1, (vec3){0, -1, 0});
}

TEST(dollar_levels_the_frame_with_short_axes)
{
    check_drawn("axiom $&(90)F", 1, (vec3){1, 0, 0});
    check_drawn("axiom &(90)>(70)$&(90)F", 1, (vec3){0, 0, -1});
    check_drawn("axiom &(90)$+(90)F", 1, (vec3){0, -1, 0});
    /* Tilted 30 degrees, the axis is half a unit long, so a turn of 45 comes out as atan(0.5). */
    const float tilt_rad = 30 * (float)RAD_PER_DEG + atanf(0.5f);
    check_drawn("axiom &(30)$&(45)F", 1, (vec3){sinf(tilt_rad), 0, cosf(tilt_rad)});
    check_drawn("sough 1\naxiom &(30) $ &(60) F", 1, (vec3){1, 0, 0});
}

TEST(tropism_bends_by_the_tilt)
{
    check_drawn("axiom &(90)$t(0.5)F", 1, (vec3){cosf(0.5f), 0, -sinf(0.5f)});
    check_drawn("sough 1\naxiom &(90) >(33) T(-0.5) F", 1, (vec3){sqrtf(0.5f), 0, -sqrtf(0.5f)});
    check_drawn("sough 1\naxiom +(120) T(1) F", 1, (vec3){0, 0, 1});
}

TEST(polygons_nest_and_become_leaves)
{
    lsystem_drawing d = drawing_of("axiom F[{.]{.f+(90)f}[+(45)g.][g(3).][-(45)g.]}{ff}", 0);
    assert_int_equal(d.polygons, 2);
    assert_int_equal(d.raw.leaves.count, 2);
    raw_tree_free(&d.raw);

    d = drawing_of("axiom F{.[+(45)g.][g(3).][-(45)g.]}", 0);
    assert_int_equal(d.raw.leaves.count, 1);
    const raw_leaf *leaf = d.raw.leaves.items ? d.raw.leaves.items : &(raw_leaf){0};
    assert_near(leaf->position.y, 1, 1e-6);
    assert_near(leaf->length, 3, 1e-5);
    assert_near(leaf->width, sqrt(2), 1e-5);
    assert_near(quat_rotate(leaf->rotation, VEC3_UP).y, 1, 1e-5);
    assert_near(fabsf(quat_rotate(leaf->rotation, (vec3){0, 0, 1}).x), 1, 1e-5);
    raw_tree_free(&d.raw);
}

TEST(parametric_rules_compute)
{
    check_drawn("sough 1\nlet k = 2 + 3 * -2^2 / 4\naxiom F(-k) F(max(height, 3))", 2, (vec3){0, 0, 11});
    check_drawn("sough 1\naxiom up(4)\nrule up(n) when(n > 0 && y < 8) = F(n) \\\n  up(n - 1)", 3,
                (vec3){0, 0, 9});
    check_drawn("sough 1\nrecursion 5\naxiom up\nrule up = F up", 5, (vec3){0, 0, 5});
}

TEST(weights_set_the_odds_and_the_seed_the_draw)
{
    static const char text[] = "sough 1\naxiom go(900)\nrule go(n) when(n > 0) = pick go(n - 1)\n"
                               "rule pick weight(1) = F\nrule pick weight(2) = L(1)";
    lsystem_drawing first = drawing_of(text, 1), again = drawing_of(text, 1), other = drawing_of(text, 2);
    /* Four standard deviations of the binomial. */
    assert_near((double)first.raw.cylinders.count, 300, 57);
    assert_int_equal(first.raw.cylinders.count + first.raw.leaves.count, 900);
    assert_int_equal(first.raw.cylinders.count, again.raw.cylinders.count);
    assert_int_not_equal(first.raw.cylinders.count, other.raw.cylinders.count);
    raw_tree_free(&first.raw);
    raw_tree_free(&again.raw);
    raw_tree_free(&other.raw);
}

TEST(wrong_files_get_line_cause_and_cure)
{
    static const char *const cases[][3] = {
        {"", "t.ls:1:", "axiom F"},
        {"angle 3\nrecursoin 4\naxiom F", "t.ls:2:", "did you mean \"recursion\""},
        {"axiom F\nangle 22,5", "t.ls:2:", "point for decimals"},
        {"axiom F(0,5)", "t.ls:1:", "comma"},
        {"axiom F(2", "t.ls:1:", "never closed"},
        {"angle 5\nrule A=F", "t.ls:2:", "no axiom"},
        {"axiom A\nrule AB=F", "t.ls:2:", "not a rule"},
        {"axiom A\nrule A=F]", "t.ls:2:", "closes no branch"},
        {"axiom A\nrule A=\xe2\x80\x99"
         "F",
         "t.ls:2:", "ASCII"},
        {"3\n20\n", "t.ls:2:", "thickness"},
        {"3\n20\n10\nA=F\n", "t.ls:4:", "axiom"},
        {"axiom F\nrecursion 99999", "t.ls:2:", "limit of 1000"},
        {"axiom F\nrule F=FFFFFFFF\nrecursion 40", "t.ls:3:", "depth to 7 or less"},
        {"axiom F\nrule F=FF\nrecursion 21", "t.ls:3:", "1000000 cylinders"},
        {"axiom A\nrule A=\"(1000)FA\nrecursion 21", "t.ls:3:", "without bound"},
        {"axiom F\nbark papry", "t.ls:2:", "\"papery\""},
        {"axiom F\nleaf_color 1 2", "t.ls:2:", "0 to 255"},
        {"sough 2\naxiom F", "t.ls:1:", "version 1"},
        {"sough 1\naxiom limb\nrule limbs = F", "t.ls:2:", "\"limbs\""},
        {"sough 1\naxiom a(1)\nrule a(size) = F(sizr)", "t.ls:3:", "\"size\""},
        {"sough 1\naxiom a(1, 2)\nrule a(x) = F", "t.ls:2:", "give it 1"},
        {"sough 1\naxiom a\nrule a = [ F", "t.ls:3:", "brackets"},
        {"sough 1\naxiom F(1 / y)", "t.ls:2:", "division"},
        {"sough 1\naxiom a\nrule a = a a", "t.ls:3:", "limit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        lsystem_drawing drawing;
        error err = {""};
        assert_false(try_drawing(cases[i][0], 0, &drawing, &err));
        assert_mentions(err.text, cases[i][1]);
        assert_mentions(err.text, cases[i][2]);
    }
}

/* Under the sanitizers this shows that no cut-off file is read past its end or leaks. */
TEST(every_truncation_draws_or_is_refused)
{
    static const char *const texts[] = {
        "3\n20\n10\nc(2)A\nA=F(.5)[&{.f.+f.}A]~(4)A\n@",
        "sough 1\ndiameter height/50\nlet k = mix(1, 2, .5)\naxiom a(3, k)\n"
        "rule a(n, s) when(n >= 1) weight(2) = F(s) [ &(rand(1, 9)) \\\n L(1, 2) a(n - 1, s^2) ]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t length = 0; length < strlen(texts[i]); length++) {
            char *cut = strndup(texts[i], length);
            lsystem_drawing drawing;
            error err;
            if (try_drawing(cut, 0, &drawing, &err))
                raw_tree_free(&drawing.raw);
            else
                assert_mentions(err.text, "t.ls:");
            free(cut);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(turns_follow_lparsers_axes),
        cmocka_unit_test(steps_scale_and_brackets_restore_them),
        cmocka_unit_test(classic_layout_has_its_own_step_and_quirks),
        cmocka_unit_test(a_fractional_depth_grows_part_of_a_pass),
        cmocka_unit_test(arguments_are_rewritten_as_text),
        cmocka_unit_test(dollar_levels_the_frame_with_short_axes),
        cmocka_unit_test(tropism_bends_by_the_tilt),
        cmocka_unit_test(polygons_nest_and_become_leaves),
        cmocka_unit_test(parametric_rules_compute),
        cmocka_unit_test(weights_set_the_odds_and_the_seed_the_draw),
        cmocka_unit_test(wrong_files_get_line_cause_and_cure),
        cmocka_unit_test(every_truncation_draws_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
