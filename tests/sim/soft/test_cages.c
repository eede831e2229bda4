/* Cages made from sound meshes, from damaged ones, and from those that must be refused. */
#include <string.h>

#include "sim/model/dynamics.h"
#include "sim/soft/dynamics.h"
#include "tests/support/soft_rig.h"

static tree_model *repaired(made_soft m, soft_traits traits, soft_repairs *repairs)
{
    error err;
    const soft_shape shape = made_soft_shape(&m);
    tree_model *model = soft_model_new(&shape, &traits, repairs, &err);
    made_soft_free(&m);
    if (!model) {
        print_error("%s\n", err.text);
        exit(1);
    }
    return model;
}

/* Its ties are sound, and at every cut a wind moves it, and no vertex further than `most_m`. */
static void assert_holds_together(const tree_model *model, float most_m)
{
    const skeleton *s = &model->skeleton;
    for (uint32_t i = 0; i < s->cage->vertex_count; i++) {
        const cage_tie *tie = &s->cage->vertices[i].tie;
        float total = 0;
        for (int k = 0; k < 4; k++) {
            assert_true(tie->weights[k] >= 0 && s->joints[tie->joints[k]].level + 1 == s->level_count);
            total += tie->weights[k];
        }
        assert_true(total == 0 || fabsf(total - 1) < 1e-5f);
    }
    for (int cut = 0; cut <= finest_of(model); cut++) {
        soft_rig r = soft_rig_open(model, cut);
        soft_rig_blow_evenly(&r, (vec3){3, 0, 3});
        soft_rig_run(&r, 2, 0.2f);
        assert_at_least(soft_rig_shift_m(&r), 1e-5);
        for (uint32_t i = 0; i < s->cage->vertex_count; i++)
            assert_at_most(vec3_length(r.vertices_m[i]), most_m);
        soft_rig_close(&r);
    }
}

TEST(test_a_lattice_conforms_and_is_finer_at_the_surface)
{
    soft_traits traits = soft_default_traits(SOFT_LATTICE);
    traits.elements = 2000;
    tree_model *model = made_soft_model(made_box((vec3){1, 1, 1}, 0.5f), traits);
    const soft_level *level = &model->soft->levels[finest_of(model)];
    const cage_mesh *m = &level->mesh;
    assert_between(m->count, 1400, 2400);
    /* A node on another's edge would leave faces unmatched inside, and so add to the outside. */
    double area_m2 = 0, volume_m3 = 0;
    const cage_mesh skin = {m->node_count, level->skin_count, 3, m->nodes_m, level->skin};
    for (uint32_t i = 0; i < skin.count; i++)
        area_m2 += cage_element_shape(&skin, i).size;
    float largest_outer_m3 = 0, largest_m3 = 0;
    for (uint32_t e = 0; e < m->count; e++) {
        const float size_m3 = cage_element_shape(m, e).size;
        int on_top = 0;
        for (int k = 0; k < 4; k++)
            on_top += m->nodes_m[cage_corners(m, e)[k]].y > 0.999f;
        largest_outer_m3 = maxf(largest_outer_m3, on_top == 3 ? size_m3 : 0);
        largest_m3 = maxf(largest_m3, size_m3);
        volume_m3 += size_m3;
    }
    assert_near(area_m2, 6, 1e-3);
    assert_near(volume_m3, 1, 1e-3);
    assert_at_least(largest_m3 / largest_outer_m3, 3.9);
    tree_model_free(model);
}

TEST(test_a_soup_of_cards_catches_no_more_wind_than_its_outline)
{
    soft_repairs repairs;
    tree_model *model = repaired(made_cards(4000), soft_default_traits(SOFT_LATTICE), &repairs);
    assert_at_least(repairs.loose_parts, 3000);
    const soft_level *level = &model->soft->levels[0];
    float area_m2 = 0;
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        area_m2 += level->points[i].drag_kg_m.z / HALF_AIR_DENSITY_KG_M3;
    assert_near(area_m2, 3, 0.5);
    assert_holds_together(model, 0.1f);
    tree_model_free(model);

    model = repaired(made_cards(400), soft_default_traits(SOFT_CLOTH), &repairs);
    assert_at_most(soft_model_elements(model, 0).count, 90);
    assert_holds_together(model, 0.5f);
    tree_model_free(model);
}

TEST(test_fronds_that_are_near_each_other_stay_apart)
{
    made_soft pair = {0};
    made_blade(&pair, VEC3_ZERO, 0, 1.45f, 1);
    const uint32_t each = (uint32_t)pair.positions_m.count;
    made_blade(&pair, (vec3){-0.02f, 0, 0}, 0, 1.45f, 1);
    tree_model *model = made_soft_model(pair, soft_default_traits(SOFT_CLOTH));
    const skeleton *s = &model->skeleton;
    for (uint32_t joint = 0; joint < s->joint_count; joint++) {
        vec3 *shifts_m = NEW(vec3, s->joint_count);
        shifts_m[joint].x = 1;
        cage_shifts(s, shifts_m, shifts_m);
        bool moves[2] = {false, false};
        for (uint32_t i = 0; i < 2 * each; i++)
            moves[i >= each] |= cage_carry(&s->cage->vertices[i].tie, shifts_m).x != 0;
        assert_false(moves[0] && moves[1]);
        free(shifts_m);
    }
    tree_model_free(model);
}

TEST(test_damage_is_repaired_and_counted)
{
    for (int kind = SOFT_LATTICE; kind <= SOFT_CLOTH; kind += SOFT_CLOTH) {
        made_soft m = made_frond();
        const uint32_t first = (uint32_t)m.positions_m.count, sound = (uint32_t)m.triangles.count / 3;
        made_vertex(&m, m.positions_m.items[100]);
        made_vertex(&m, vec3_mix(m.positions_m.items[0], m.positions_m.items[1], 0.5f));
        made_vertex(&m, (vec3){5, 5, 5}); /* which no face uses */
        made_face(&m, 100, first, 101);
        made_face(&m, 0, 1, first + 1);
        made_face(&m, 7, 7, 7);
        made_face(&m, m.triangles.items[2], m.triangles.items[1], m.triangles.items[0]);
        made_sheet(&m, (vec3){0.5f, 1.6f, 0.4f}, (vec3){0.1f, 0, 0}, (vec3){0, 0.1f, 0}, 1);
        soft_repairs repairs;
        tree_model *model = repaired(m, soft_default_traits(kind), &repairs);
        assert_int_equal(repairs.duplicate_vertices, 1);
        assert_int_equal(repairs.degenerate_faces, 3);
        assert_int_equal(repairs.loose_parts, 1);
        assert_int_equal(model->skeleton.cage->vertex_count, first + 7);
        assert_int_equal(model->skeleton.cage->triangle_count, sound + 3);
        /* As soft as a hedge, it lies flat, which moves the loose card 1.8 m down and as far along. */
        assert_holds_together(model, kind == SOFT_CLOTH ? 0.5f : 2.5f);
        tree_model_free(model);
    }
}

TEST(test_tetrahedra_may_be_flat_reversed_or_loose)
{
    made_soft m = made_solid((vec3){0.3f, 1, 0.3f}, 2, 6, 2);
    const uint32_t n = (uint32_t)m.nodes_m.count;
    const vec3 extras_m[] = {
        {0.3f, 1, 0}, {0.4f, 1, 0}, {0.3f, 1.1f, 0}, {0.3f, 1, 0.1f}, {0.33f, 0.9995f, 0.03f}, {9, 9, 9}};
    const uint32_t corners[] = {0, 1, 3, 4, n, n + 1, n + 2, n + 3, n, n + 1, n + 3, n + 4};
    for (size_t i = 0; i < COUNT_OF(extras_m); i++)
        LIST_PUSH(m.nodes_m, extras_m[i]);
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        LIST_PUSH(m.tets, corners[i]);
    soft_repairs repairs;
    tree_model *model = repaired(m, soft_default_traits(SOFT_TETS), &repairs);
    assert_int_equal(repairs.slivers, 2);
    assert_int_equal(model->soft->levels[finest_of(model)].mesh.node_count, n + 5);
    assert_at_least(model->frequency_hz, 1);
    assert_holds_together(model, 0.01f);
    tree_model_free(model);
}

TEST(test_one_pin_or_weak_pins_are_enough)
{
    for (int weak = 0; weak < 2; weak++)
        for (int kind = SOFT_LATTICE; kind <= SOFT_CLOTH; kind += SOFT_CLOTH) {
            made_soft m = kind == SOFT_CLOTH ? made_frond() : made_box((vec3){0.5f, 0.5f, 0.5f}, 0.1f);
            for (size_t i = 0; i < m.pins.count; i++)
                m.pins.items[i] = weak ? 0.9f * (float)(m.positions_m.items[i].y < 0.3f) : (float)(i == 0);
            soft_traits traits = soft_default_traits(kind);
            traits.elements = 200;
            tree_model *model = made_soft_model(m, traits);
            assert_at_least(model->frequency_hz, 0.2);
            assert_holds_together(model, 1.5f);
            tree_model_free(model);
        }
}

static void assert_refused(soft_shape shape, soft_traits traits, const char *cause)
{
    error err = {""};
    assert_null(soft_model_new(&shape, &traits, NULL, &err));
    if (!strstr(err.text, cause) || !strchr(err.text, ';'))
        fail_msg("\"%s\" lacks \"%s\" or a cure", err.text, cause);
}

TEST(test_hopeless_input_is_refused_with_its_cause)
{
    vec3 at_m[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    const uint32_t face[] = {0, 1, 2, 2};
    const soft_traits plain = soft_default_traits(SOFT_LATTICE), tets = soft_default_traits(SOFT_TETS);
    const soft_shape sound = {3, 1, at_m, face, .pins = (float[]){1, 1, 0}};
    assert_refused((soft_shape){0}, plain, "empty");
    assert_refused((soft_shape){3, CAGE_MAX_TRIANGLES + 1, at_m, face, .pins = sound.pins}, plain, "at most");
    assert_refused((soft_shape){3, 1, at_m, (uint32_t[]){0, 1, 3}, .pins = sound.pins}, plain,
                   "names vertex 3");
    assert_refused((soft_shape){3, 1, at_m, (uint32_t[]){0, 1, 1}, .pins = sound.pins}, plain, "any area");
    assert_refused((soft_shape){3, 1, at_m, face, .pins = (float[]){0, NAN, -1}}, plain,
                   "no vertex is pinned");
    assert_refused((soft_shape){3, 1, at_m, face, .pins = (float[]){1, 1, 1}}, plain, "every vertex");
    assert_refused(sound, tets, "no tetrahedra");
    assert_refused((soft_shape){3, 1, at_m, face, sound.pins, 3, 1, at_m, face}, tets, "any volume");
    assert_refused((soft_shape){3, 1, at_m, face, sound.pins, 2, 1, at_m, face}, tets, "names node 2");
    assert_refused((soft_shape){3, 1, at_m, face, sound.pins, 3, SOFT_MOST_ELEMENTS + 1, at_m, face}, tets,
                   "at most 20000");
    soft_traits wrong = plain;
    wrong.poisson_ratio = 0.5f;
    assert_refused(sound, wrong, "Poisson's ratio is 0.5");

    for (int kind = SOFT_LATTICE; kind <= SOFT_CLOTH; kind += SOFT_CLOTH) {
        error err;
        const soft_traits traits = soft_default_traits(kind);
        tree_model *lone = soft_model_new(&sound, &traits, NULL, &err);
        assert_non_null(lone);
        assert_holds_together(lone, 1.5f);
        tree_model_free(lone);
    }
    at_m[2].y = NAN;
    assert_refused(sound, plain, "finite");
    at_m[2].y = 1e6f;
    assert_refused(sound, plain, "units");
    at_m[1] = at_m[2] = VEC3_ZERO;
    assert_refused(sound, plain, "0 m across");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_lattice_conforms_and_is_finer_at_the_surface),
        cmocka_unit_test(test_a_soup_of_cards_catches_no_more_wind_than_its_outline),
        cmocka_unit_test(test_fronds_that_are_near_each_other_stay_apart),
        cmocka_unit_test(test_damage_is_repaired_and_counted),
        cmocka_unit_test(test_tetrahedra_may_be_flat_reversed_or_loose),
        cmocka_unit_test(test_one_pin_or_weak_pins_are_enough),
        cmocka_unit_test(test_hopeless_input_is_refused_with_its_cause),
    };
    return RUN_SOFT_TESTS(tests, NULL, NULL);
}
