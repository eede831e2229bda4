/* A model's shapes: what they save, their messages, and the trees that must do without them. */
#include "tests/support/stage.h"

#include "proto/wire/msgpack_write.h"
#include "proto/wire/shapes_message.h"

#define BIRCH                                                                                                \
    "sough: 1\nseed: 11\nwind: {speed: 5}\nspecies: {one: {preset: birch, height: 15, variants: 1}}\n"       \
    "trees: [{species: one, at: [0, 0]}]\n"

/* One forest that a camera watches, and another in which the same tree is whole. */
typedef struct pair {
    stage seen, whole;
    camera view;
} pair;

static pair open_pair(pose_encoding encoding, float distance_m)
{
    pair p = {stage_open(stage_def(BIRCH)), stage_open(stage_def(BIRCH)), camera_at(0, 8, distance_m)};
    p.seen.encoding = encoding;
    p.whole.encoding = ENCODING_PLAIN;
    stage_aim(&p.seen, 0, p.view);
    stage_pin(&p.whole, 0, (pin){0});
    return p;
}

static void close_pair(pair *p)
{
    stage_close(&p->seen);
    stage_close(&p->whole);
}

static float error_px(pair *p)
{
    drawn_pose a, b;
    assert_true(replica_pose(&p->seen.seats[0].replica, 0, (double)ticker_now(p->seen.ticker), &a));
    assert_true(replica_pose(&p->whole.seats[0].replica, 0, (double)ticker_now(p->whole.ticker), &b));
    const skeleton *s = b.skeleton;
    const uint32_t first = s->level_end[s->level_count - 2];
    float sum = 0;
    for (uint32_t i = first; i < s->joint_count; i++) {
        const vec3 true_m = pose_point(s, b.place, b.joints, i, s->joints[i].tip_m);
        const vec3 drawn_m = pose_point(a.skeleton, a.place, a.joints, i, a.skeleton->joints[i].tip_m);
        sum += powf(vec3_distance(drawn_m, true_m) / vec3_distance(true_m, p->view.eye_m), 2);
    }
    return camera_focal_px(&p->view) * sqrtf(sum / (float)(s->joint_count - first));
}

/* Returns the share of them on which the tree was within the tolerance that its frame reported. */
static float run_ticks(pair *p, int ticks)
{
    int kept = 0;
    for (int tick = 0; tick < ticks; tick++) {
        stage_run(&p->seen, 1);
        stage_run(&p->whole, 1);
        kept += error_px(p) <= stage_frame(&p->seen, 0)->tolerance_px;
    }
    return (float)kept / (float)ticks;
}

static wood_layout layout_sent(const stage *s)
{
    return s->ticker->viewers.items[0]->relevancy.all.items[0].replicated->terms.format.layout;
}

TEST(test_shapes_keep_the_tolerance_with_fewer_joints_simulated)
{
    double joint_steps[2];
    for (int is_plain = 0; is_plain < 2; is_plain++) {
        pair p = open_pair(is_plain ? ENCODING_PLAIN : ENCODING_COMPACT, 35);
        run_ticks(&p, 60);
        const uint64_t before = ticker_stats(p.seen.ticker).joint_steps;
        assert_at_least(run_ticks(&p, 300), 0.95);
        assert_near(stage_frame(&p.seen, 0)->tolerance_px, 2, 0);
        joint_steps[is_plain] = (double)(ticker_stats(p.seen.ticker).joint_steps - before);
        close_pair(&p);
    }
    assert_at_most(joint_steps[0], 0.6 * joint_steps[1]);
}

TEST(test_a_blast_is_sent_as_joints_within_the_reported_tolerance_and_then_shapes_return)
{
    pair p = open_pair(ENCODING_COMPACT, 60);
    run_ticks(&p, 90);
    assert_true(layout_sent(&p.seen).tier != TIER_NONE && layout_sent(&p.seen).levels == 0);
    edit blast = edit_blank(EDIT_BLAST);
    blast.at_m = (vec3){6, 8, 0};
    blast.radius_m = 15;
    blast.speed_m_s = 15;
    stage_edit(&p.seen, blast);
    stage_edit(&p.whole, blast);
    assert_at_least(run_ticks(&p, 40), 0.95);
    assert_true(layout_sent(&p.seen).tier == TIER_NONE && layout_sent(&p.seen).levels > 1);
    assert_at_most(stage_frame(&p.seen, 0)->tolerance_px, 2.5);
    assert_at_least(run_ticks(&p, 600), 0.95);
    assert_true(layout_sent(&p.seen).tier != TIER_NONE && layout_sent(&p.seen).levels == 0);
    close_pair(&p);
}

TEST(test_each_set_leaves_out_less_in_a_wind_that_the_fit_has_not_seen)
{
    stage s = stage_open(stage_def(BIRCH));
    const calibration *c = &s.ticker->forecast.calibrations[0];
    for (const level_profile *profile = c->profiles; profile < c->profiles + CALIBRATION_SPEEDS; profile++) {
        const float *missed = profile->shaped.missed_shares;
        assert_at_most(missed[TIER_FIRST_SET], 0.5);
        for (shape_tier tier = TIER_FIRST_SET; tier < shape_top_tier(&c->shapes->basis); tier++)
            assert_at_most(missed[tier + 1], missed[tier]);
    }
    stage_close(&s);
}

/* With only the first `size` bytes of its bits. An exact-size copy lets AddressSanitizer catch a read past
 * them. */
static bool read_set(const tree_model *model, const shape_basis *from, uint32_t set, size_t size,
                     shape_basis *to)
{
    buffer whole = {0}, cut = {0};
    unpacker u = {0};
    fields f;
    error err = {0};
    wire_write_shapes(&whole, &model->skeleton, from, set);
    assert_true(unpack_message(&u, (bytes){whole.data + WIRE_PREFIX_BYTES, whole.size - WIRE_PREFIX_BYTES},
                               &f, &err));
    const bytes bits = field_bin(&f, "coded", 1, SIZE_MAX);
    packer p = pack_begin(&cut, "shapes");
    put_unsigned(&p, "coding", 1);
    put_unsigned(&p, "set", set);
    put_bin(&p, "coded", bits.data, size < bits.size ? size : bits.size);
    pack_end(&p);
    uint8_t *copy = memory_copy(cut.data + WIRE_PREFIX_BYTES, cut.size - WIRE_PREFIX_BYTES, 1);
    assert_true(unpack_message(&u, (bytes){copy, cut.size - WIRE_PREFIX_BYTES}, &f, &err));
    const bool is_read = wire_read_shapes(&f, &model->skeleton, to);
    free(copy);
    unpacker_free(&u);
    buffer_free(&whole);
    buffer_free(&cut);
    return is_read;
}

TEST(test_sets_come_back_exactly_but_only_whole_and_in_order)
{
    stage s = stage_open(stage_def(BIRCH));
    const model_shapes *shapes = s.ticker->forecast.calibrations[0].shapes;
    const shape_basis *fitted = &shapes->basis;
    const skeleton *tree = &shapes->model->skeleton;
    shape_basis read = {0};
    assert_false(read_set(shapes->model, fitted, 1, SIZE_MAX, &read));
    for (uint32_t set = 0; set < fitted->set_count; set++) {
        for (size_t size = 1; size < 3000; size += 211)
            assert_false(read_set(shapes->model, fitted, set, size, &read));
        assert_true(read_set(shapes->model, fitted, set, SIZE_MAX, &read));
    }
    const shape_tier top = shape_top_tier(fitted);
    assert_int_equal(shape_top_tier(&read), top);
    vec3 *bends = NEW(vec3, 3 * (size_t)tree->joint_count), *scratch = bends + 2 * (size_t)tree->joint_count;
    for (size_t side = 0; side < 2; side++) {
        float whole[MOST_WHOLE_SHAPES], *locals = NEW(float, shape_local_count(fitted, top));
        for (int i = 0; i < MOST_WHOLE_SHAPES; i++)
            whole[i] = sinf((float)i);
        for (uint32_t i = 0; i < shape_local_count(fitted, top); i++)
            locals[i] = cosf((float)i);
        shapes_add_whole(side ? &read : fitted, whole, locals);
        shapes_expand(side ? &read : fitted, tree, top, locals, scratch, bends + side * tree->joint_count);
        free(locals);
    }
    assert_true(vec3_length(bends[tree->joint_count - 1]) > 0);
    assert_memory_equal(bends, bends + tree->joint_count, tree->joint_count * sizeof *bends);
    free(bends);
    shape_basis_free(&read);
    stage_close(&s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shapes_keep_the_tolerance_with_fewer_joints_simulated),
        cmocka_unit_test(test_a_blast_is_sent_as_joints_within_the_reported_tolerance_and_then_shapes_return),
        cmocka_unit_test(test_each_set_leaves_out_less_in_a_wind_that_the_fit_has_not_seen),
        cmocka_unit_test(test_sets_come_back_exactly_but_only_whole_and_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
