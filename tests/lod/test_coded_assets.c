/* What coding does to models and tiles, as a replica has them. */
#include "tests/support/stage.h"

#include "proto/base/random.h"
#include "proto/wire/asset.h"
#include "proto/wire/coded_model.h"
#include "proto/wire/write_stream.h"

static replica coded_copy(const skeleton *s, size_t *size)
{
    buffer content = {0}, stream = {0};
    wire_write_coded_model(&content, "any", s);
    wire_write_asset(&stream, 0, 1, &content);
    replica r = {0};
    if (!replica_feed(&r, stream.data, stream.size))
        fail_msg("%s", r.error.text);
    *size = stream.size;
    buffer_free(&content);
    buffer_free(&stream);
    return r;
}

/* Each joint's far end while the whole tree leans. The caller frees. */
static vec3 *leaning_tips_m(const skeleton *s, float wind_m_s)
{
    const placement place = {.rotation = QUAT_IDENTITY, .scale = 1};
    vec3 *bends = NEW(vec3, s->joint_count);
    transform *joints = NEW(transform, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++)
        bends[i] = pose_lean(&s->joints[i], pose_load(&s->air, (vec3){0.6f * wind_m_s, 0, 0.8f * wind_m_s}));
    pose_joints(s, &place, bends, joints);
    for (uint32_t i = 0; i < s->joint_count; i++)
        bends[i] = pose_point(s, &place, joints, i, s->joints[i].tip_m);
    free(joints);
    return bends;
}

static void assert_same_wood(const skeleton *a, const skeleton *b, float step_m)
{
    assert_int_equal(a->joint_count, b->joint_count);
    for (uint32_t i = 0; i < a->joint_count; i++) {
        const skeleton_joint *x = &a->joints[i], *y = &b->joints[i];
        assert_memory_equal(x, y, offsetof(skeleton_joint, base_m));
        assert_at_most(vec3_distance(x->base_m, y->base_m), step_m);
        assert_at_most(vec3_distance(x->tip_m, y->tip_m), step_m);
        assert_near(y->base_radius_m, x->base_radius_m, 0.51 * step_m);
        assert_near(y->tip_radius_m, x->tip_radius_m, 0.51 * step_m);
        assert_int_equal(a->packing[i].branch, b->packing[i].branch);
        assert_near(b->packing[i].own_bend_m, a->packing[i].own_bend_m, 1e-4 * a->packing[i].own_bend_m);
        assert_near(b->packing[i].branch_bend_m, a->packing[i].branch_bend_m,
                    1e-4 * a->packing[i].branch_bend_m);
    }
}

static void assert_same_lean(const skeleton *a, const skeleton *b, float step_m)
{
    for (int wind_m_s = 2; wind_m_s <= 32; wind_m_s *= 2) {
        vec3 *exact_m = leaning_tips_m(a, (float)wind_m_s), *coded_m = leaning_tips_m(b, (float)wind_m_s);
        float worst_m = 0, mean_m2 = 0;
        for (uint32_t i = 0; i < a->joint_count; i++) {
            const float error_m = vec3_distance(exact_m[i], coded_m[i]);
            worst_m = maxf(worst_m, error_m);
            mean_m2 += error_m * error_m / (float)a->joint_count;
        }
        assert_at_most(worst_m, coded_wood_error_m(a, 1, (float)wind_m_s) - CODED_TILE_ERROR_M);
        assert_true(wind_m_s > 8 || sqrtf(mean_m2) < 1.2f * step_m);
        FREE_ALL(exact_m, coded_m);
    }
}

static vec3 corner_m(const skeleton_leaf *leaf, float side)
{
    return vec3_add(leaf->position_m,
                    quat_rotate(leaf->rotation, (vec3){side * leaf->width_m, leaf->length_m, 0}));
}

static void assert_same_leaves(const skeleton *a, const skeleton *b, float phase_error)
{
    assert_true(a->leaf_count == b->leaf_count && a->limb_count == b->limb_count);
    assert_memory_equal(a->limbs, b->limbs, a->limb_count * sizeof *a->limbs);
    for (uint32_t i = 0; i < a->leaf_count; i++) {
        const skeleton_leaf *x = &a->leaves[i], *y = &b->leaves[i];
        const quat turn = quat_mul(x->rotation, quat_inverse(y->rotation));
        assert_true(x->joint == y->joint && x->flutter_hz == y->flutter_hz);
        assert_near(y->flutter_phase, x->flutter_phase, phase_error);
        assert_at_most(2 * vec3_length((vec3){turn.x, turn.y, turn.z}), 2.5 * RAD_PER_DEG);
        assert_near(y->length_m, x->length_m, 0.016 * x->length_m);
        assert_near(y->width_m, x->width_m, 0.016 * x->width_m);
        for (int side = -1; side <= 1; side += 2)
            assert_at_most(vec3_distance(corner_m(x, 0.5f * (float)side), corner_m(y, 0.5f * (float)side)),
                           coded_leaf_error_m(a, i));
    }
}

TEST(test_every_preset_keeps_its_shape_at_any_size_in_a_tenth_of_the_bytes)
{
    scene *s =
        scene_from_text("sough: 1\ntrees:\n  - {species: oak, at: [0, 0]}\n  - {species: birch, at: [9, 0]}\n"
                        "  - {species: aspen, at: [0, 9]}\n  - {species: spruce, at: [9, 9], height: 45}\n"
                        "  - {species: pine, at: [20, 0]}\n  - {species: willow, at: [0, 20]}\n"
                        "  - {species: birch, at: [20, 20], height: 0.5}\n");
    for (uint32_t i = 0; i < s->model_count; i++) {
        const tree_model *model = s->models[i].model;
        const skeleton *exact = &model->skeleton;
        size_t size;
        replica r = coded_copy(exact, &size);
        const float step_m =
            minf(0.001f, (vec3_length(model->bounds.centre_m) + model->bounds.radius_m) / 16384);
        assert_same_wood(exact, replica_skeleton(&r, 0), step_m);
        assert_same_lean(exact, replica_skeleton(&r, 0), step_m);
        assert_same_leaves(exact, replica_skeleton(&r, 0), 0);
        assert_at_most(size, 0.1 * (80.0 * exact->joint_count + 48.0 * exact->leaf_count));
        replica_free(&r);
    }
    scene_free(s);
}

TEST(test_errors_do_not_add_up_along_a_chain_of_sixty_thousand_joints)
{
    enum {
        JOINTS = 60000
    };
    skeleton_leaf leaf = {JOINTS - 1, {0, 3, 0}, QUAT_IDENTITY, 0.1f, 0.05f, 3, 0.123f};
    skeleton s = {JOINTS,
                  1,
                  .joints = NEW(skeleton_joint, JOINTS),
                  .leaves = &leaf,
                  .packing = NEW(joint_packing, JOINTS),
                  .air = {5, 5, 1, 1}};
    for (int32_t i = 0; i < JOINTS; i++) {
        const skeleton_joint last = i ? s.joints[i - 1] : (skeleton_joint){0};
        const vec3 lean = {1e-9f, 1e-7f, 0}, tip_m = {sinf(1e-3f * (float)i), 4e-4f * (float)(i + 1), 0};
        s.joints[i] =
            (skeleton_joint){i - 1, 0, 0, last.tip_m, tip_m, 0.1f, 0.1f, lean, vec3_add(lean, last.sweep)};
        s.packing[i] = (joint_packing){-1, 0, 1 + (float)i};
    }
    size_t size;
    replica r = coded_copy(&s, &size);
    const skeleton *coded = replica_skeleton(&r, 0);
    /* A segment that is shorter than a step is made one step long, which moves its tip a little further. */
    assert_same_wood(&s, coded, 0.00125f);
    assert_same_leaves(&s, coded, 1.0f / 512);
    for (uint32_t i = 0; i < JOINTS; i++)
        assert_true(vec3_distance(coded->joints[i].base_m, coded->joints[i].tip_m) > 0);
    assert_at_most(size, 10 * JOINTS);
    replica_free(&r);
    FREE_ALL(s.joints, s.packing);
}

TEST(test_a_soft_plant_is_exact)
{
    scene *s = scene_from_text("sough: 1\nspecies: {frond: {preset: banana, soft: {elements: 150}}}\n"
                               "trees: [{species: frond, at: [0, 0]}]\n");
    const skeleton *exact = &s->models[0].model->skeleton;
    size_t size;
    replica r = coded_copy(exact, &size);
    buffer before = {0}, after = {0};
    wire_write_model(&before, 0, "", exact);
    wire_write_model(&after, 0, "", replica_skeleton(&r, 0));
    assert_int_equal(before.size, after.size);
    assert_memory_equal(before.data, after.data, before.size);
    assert_at_most(size, 0.75 * (double)before.size);
    buffer_free(&before);
    buffer_free(&after);
    replica_free(&r);
    scene_free(s);
}

static placement random_tree(random_stream *random, const tile *home, uint32_t place)
{
    float u[8];
    for (int i = 0; i < 8; i++)
        u[i] = random_between(random, 0, 1);
    const float tilt = place % 3 ? 0.0f : 1.0f, east_m = 64 * ((float)home->x + 1);
    const float x_m = place ? 64 * ((float)home->x + 0.999f * u[0]) : nextafterf(east_m, -INFINITY);
    return (placement){
        place % 2 ? random_next(random) : UINT64_MAX - place,
        place % 200,
        {x_m, 900 * u[1], 64 * ((float)home->z + 0.999f * u[2])},
        quat_unit((quat){tilt * u[3], u[4] - 0.5f, tilt * u[5], place == 1 ? 0.0f : u[6] - 0.5f}),
        0.5f + u[7],
        0.7f + 0.5f * u[7]};
}

TEST(test_a_tile_keeps_any_ids_and_rotations_near_the_origin_and_far_from_it)
{
    enum {
        TREES = 600
    };
    random_stream random = {1};
    for (int32_t x = -1562; x <= 1562; x += 781) {
        placement trees[TREES];
        tile exact = {x, -x / 2, TREES, .trees = trees};
        for (uint32_t i = 0; i < TREES; i++)
            trees[i] = random_tree(&random, &exact, i);
        for (size_t i = 0; i < COUNT_OF(exact.ground_m); i++)
            exact.ground_m[i] = random_between(&random, 400, 500);
        buffer stream = {0};
        wire_write_coded_tile(&stream, &exact, (tile_sizes){64, 0.3f, 30});
        assert_at_most(stream.size, 0.6 * sizeof trees);
        replica r = {0};
        assert_true(replica_feed(&r, stream.data, stream.size));
        const tile *coded = replica_tile(&r, exact.x, exact.z);
        assert_int_equal(coded->tree_count, TREES);
        for (uint32_t i = 0; i < TREES; i++) {
            const placement *a = &trees[i], *b = &coded->trees[i];
            assert_true(a->id == b->id && a->model == b->model && tile_at(b->position_m).x == x);
            /* The smallest plant is 0.3 m, so feet are rounded to an eighth of a millimetre. */
            assert_at_most(vec3_distance(a->position_m, b->position_m), 0.00016);
            assert_at_most(vec3_distance(quat_rotate(a->rotation, (vec3){12 * a->scale, 16 * a->scale, 0}),
                                         quat_rotate(b->rotation, (vec3){12 * b->scale, 16 * b->scale, 0})),
                           0.0012);
            assert_near(b->exposure, a->exposure, 5e-4 * a->exposure);
        }
        for (size_t i = 0; i < COUNT_OF(exact.ground_m); i++)
            assert_near(coded->ground_m[i], exact.ground_m[i], 0.0005);
        buffer_free(&stream);
        replica_free(&r);
    }
}

/* Returns whether a replica takes the message with these bytes as its `coded`. */
static bool is_taken(const buffer *message, bytes coded, uint64_t coding)
{
    unpacker u = {0};
    fields f;
    error err;
    assert_true(unpack_message(
        &u, (bytes){message->data + WIRE_PREFIX_BYTES, message->size - WIRE_PREFIX_BYTES}, &f, &err));
    /* An exact-size copy lets AddressSanitizer catch a read past the end. */
    void *copy = memory_copy(coded.data, coded.size, 1);
    ((wire_value *)field(&f, "coded"))->via.bin = (msgpack_object_bin){(uint32_t)coded.size, copy};
    ((wire_value *)field(&f, "coding"))->via.u64 = coding;
    void *read = wire_message_type(&f) == MESSAGE_TILE ? (void *)wire_read_tile(&f) : wire_read_model(&f, 0);
    const bool taken = read != NULL;
    assert_true(taken == fields_ok(&f));
    FREE_ALL(read, copy);
    unpacker_free(&u);
    return taken;
}

static void damage_every_way(const buffer *message, buffer *coded)
{
    assert_true(is_taken(message, (bytes){coded->data, coded->size}, WIRE_CODING));
    assert_false(is_taken(message, (bytes){coded->data, coded->size}, WIRE_CODING + 1));
    for (size_t at = 0; at < coded->size; at++) {
        assert_false(is_taken(message, (bytes){coded->data, at}, WIRE_CODING));
        coded->data[at] ^= 1 << at % 8;
        is_taken(message, (bytes){coded->data, coded->size}, WIRE_CODING);
        coded->data[at] ^= 1 << at % 8;
    }
    buffer_append(coded, "", 1);
    assert_false(is_taken(message, (bytes){coded->data, coded->size}, WIRE_CODING));
}

TEST(test_readers_refuse_every_cut_and_survive_any_flipped_bit)
{
    scene *s = scene_from_text("sough: 1\nspecies: {mine: {file: mine.ls, height: 2, variants: 1}}\n"
                               "stands: [{species: [mine], scatter: {size: [20, 20], per_hectare: 400}}]\n");
    skeleton shape = s->models[0].model->skeleton;
    shape.leaf_count = shape.leaf_count < 60 ? shape.leaf_count : 60;
    shape.limb_count = 0;
    const tree_span span = scene_tile(s, 0, 0);
    const tile t = {.tree_count = span.count, .trees = s->trees + span.first};
    buffer messages[2] = {0}, coded[2] = {0};
    wire_write_coded_model(&messages[0], "mine", &shape);
    coded_model_write(&coded[0], &shape);
    wire_write_coded_tile(&messages[1], &t, (tile_sizes){64, 2, 2});
    coded_tile_write(&coded[1], &t, (tile_sizes){64, 2, 2});
    for (int i = 0; i < 2; i++) {
        damage_every_way(&messages[i], &coded[i]);
        buffer_free(&messages[i]);
        buffer_free(&coded[i]);
    }
    scene_free(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_preset_keeps_its_shape_at_any_size_in_a_tenth_of_the_bytes),
        cmocka_unit_test(test_errors_do_not_add_up_along_a_chain_of_sixty_thousand_joints),
        cmocka_unit_test(test_a_soft_plant_is_exact),
        cmocka_unit_test(test_a_tile_keeps_any_ids_and_rotations_near_the_origin_and_far_from_it),
        cmocka_unit_test(test_readers_refuse_every_cut_and_survive_any_flipped_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
