/* Twenty trees felled across each other, by a host with a state file. */
#include <unistd.h>

#include "sim/cost/work.h"
#include "sim/world/cuts.h"
#include "tests/support/driven.h"
#include "tests/support/pile_measure.h"
#include "tests/support/scene_text.h"

enum {
    TREES = 20,
    LOWEST = 6,
};

#define DEEPEST_M 0.05

/* Crushed limbs are gone, and a pile must not come clear of itself by losing its crowns. */
#define LEAST_KEPT_SHARE 0.75

typedef struct pile_plan {
    const char *species[2];
    unsigned seed;
    int ticks_apart; /* from one felling to the next */
} pile_plan;

typedef struct yard {
    scene *scene;
    char folder[32], path[64];
    driven daemon;
    double most_work;
} yard;

static world_rules *rules_of(const yard *y)
{
    return &y->daemon.host->ticker->rules;
}

static void start(yard *y)
{
    error err;
    if (!driven_open(&y->daemon, ticker_default_def(y->scene), y->path, &err))
        fail_msg("%s", err.text);
    driven_join(&y->daemon, 1);
}

/* A ring of trees, each near enough to the middle to reach well past it. */
static void open_yard(yard *y, const pile_plan *plan)
{
    char text[4096];
    random_stream random = random_seeded(plan->seed, 0);
    int length =
        snprintf(text, sizeof text,
                 "sough: 1\nseed: %u\nwind: {speed: 4}\nterrain: {relief: 3, spacing: 80}\nspecies:\n"
                 "  a: {preset: %s, variants: 1}\n  b: {preset: %s, variants: 1}\ntrees:\n",
                 plan->seed, plan->species[0], plan->species[1]);
    for (int i = 0; i < TREES; i++) {
        const float angle_rad = 2.4f * (float)i, radius_m = random_between(&random, 8, 12);
        length += snprintf(text + length, sizeof text - (size_t)length,
                           "  - {species: %c, at: [%.2f, %.2f], heading: %d}\n", "ab"[i % 2],
                           radius_m * cosf(angle_rad), radius_m * sinf(angle_rad), 17 * i);
    }
    *y = (yard){scene_from_text(text), .folder = "/tmp/sough-piles-XXXXXX"};
    assert_non_null(mkdtemp(y->folder));
    snprintf(y->path, sizeof y->path, "%s/state", y->folder);
    start(y);
}

static void close_yard(yard *y)
{
    driven_close(&y->daemon);
    scene_free(y->scene);
    assert_int_equal(unlink(y->path), 0);
    assert_int_equal(rmdir(y->folder), 0);
}

static void tick(yard *y)
{
    const double before = rules_of(y)->work;
    driven_tick(&y->daemon);
    y->most_work = fmax(y->most_work, rules_of(y)->work - before);
}

static void send_edit(yard *y, edit_kind kind, uint32_t tree, vec3 toward)
{
    edit e = edit_blank(kind);
    e.tree = y->scene->trees[tree].id;
    e.toward = kind == EDIT_FELL ? toward : e.toward;
    assert_true(driven_send(&y->daemon, 1, ROLE_ADMIN, (request){REQUEST_EDIT, .has_id = true, .edit = e}));
}

/* Returns how many ticks it took. */
static int settle(yard *y)
{
    int ticks = 0;
    for (int quiet = 0; quiet < 20; ticks++) {
        assert_in_range(ticks, 0, 4000);
        tick(y);
        quiet = rules_of(y)->wreck->falls.count ? 0 : quiet + 1;
    }
    return ticks;
}

static pile_measure assert_sound(const yard *y, const char *stage, int ticks)
{
    const pile_measure m = measure_pile(rules_of(y));
    print_message("  %s after %d ticks: %zu on other trees, deepest %.1f cm, of trunks %.1f, %zu in the air; "
                  "most work %.0f\n",
                  stage, ticks, m.on_wood, 100 * m.deepest_m, 100 * m.deepest_trunks_m, m.in_the_air,
                  y->most_work);
    assert_at_most(m.deepest_m, DEEPEST_M);
    assert_int_equal(m.in_the_air, 0);
    return m;
}

/* The caller frees it. */
static buffer list_pieces(const yard *y)
{
    buffer all = {0};
    for (uint32_t tree = 0; tree < TREES; tree++)
        LIST_EACH(const tree_piece, piece, changes_of(&rules_of(y)->world.changes, tree)->pieces)
            buffer_append(&all, piece, sizeof *piece);
    return all;
}

/* The first start replays the log, and the second reads the snapshot that the first wrote. */
static void assert_same_after_restarts(yard *y)
{
    buffer before = list_pieces(y);
    for (int i = 0; i < 2; i++) {
        driven_close(&y->daemon);
        start(y);
        settle(y);
        buffer after = list_pieces(y);
        assert_int_equal(after.size, before.size);
        assert_memory_equal(after.data, before.data, before.size);
        buffer_free(&after);
    }
    buffer_free(&before);
}

static void assert_most_wood_is_kept(const yard *y)
{
    double kept_m3 = 0, all_m3 = 0;
    for (uint32_t tree = 0; tree < TREES; tree++) {
        const tree_change *change = changes_of(&rules_of(y)->world.changes, tree);
        const skeleton *s = rules_skeleton(rules_of(y), tree);
        for (uint32_t i = 0; i < s->joint_count; i++) {
            const skeleton_joint *j = &s->joints[i];
            const tree_piece *owner = change_piece(change, change_owner(change, s, i, 1));
            const double volume_m3 =
                PI * j->base_radius_m * j->tip_radius_m * vec3_distance(j->base_m, j->tip_m);
            all_m3 += volume_m3;
            kept_m3 += owner && owner->state == PIECE_GONE ? 0 : volume_m3;
        }
    }
    assert_at_least(kept_m3 / all_m3, LEAST_KEPT_SHARE);
}

static void take_away_lowest(yard *y, pile_measure *m)
{
    const edit_kind kinds[] = {EDIT_REMOVE, EDIT_CLEAR};
    for (int i = 0; i < LOWEST; i++) {
        measured_body *lowest = m->bodies.items;
        LIST_EACH(measured_body, b, m->bodies)
            lowest = b->lowest_m < lowest->lowest_m ? b : lowest;
        lowest->lowest_m = INFINITY;
        send_edit(y, kinds[i % 2], lowest->tree, VEC3_ZERO);
    }
}

static void assert_measure_sees_a_lifted_log(const yard *y)
{
    tree_piece *piece = changes_of(&rules_of(y)->world.changes, 0)->pieces.items;
    const transform lain = piece->pose;
    piece->pose.position_m.y += 30;
    pile_measure m = measure_pile(rules_of(y));
    piece->pose = lain;
    assert_at_least((double)m.in_the_air, 1);
    pile_measure_free(&m);
}

/* Returns how many pieces the removal woke at once. */
static size_t try_pile(pile_plan plan)
{
    yard y;
    open_yard(&y, &plan);
    print_message("%s and %s, seed %u, %d ticks apart\n", plan.species[0], plan.species[1], plan.seed,
                  plan.ticks_apart);
    random_stream random = random_seeded(plan.seed, 1);
    for (uint32_t tree = 0; tree < TREES; tree++) {
        const vec3 aim_m = {random_between(&random, -3, 3), 0, random_between(&random, -3, 3)};
        send_edit(&y, EDIT_FELL, tree, vec3_sub(aim_m, y.scene->trees[tree].position_m));
        for (int i = 0; i < plan.ticks_apart; i++)
            tick(&y);
    }
    pile_measure m = assert_sound(&y, "felled", settle(&y));
    assert_at_least((double)m.on_wood, 15);
    assert_most_wood_is_kept(&y);
    assert_measure_sees_a_lifted_log(&y);
    take_away_lowest(&y, &m);
    pile_measure_free(&m);
    for (int i = 0; i < 5; i++)
        tick(&y);
    const size_t woken = rules_of(&y)->wreck->falls.count;
    m = assert_sound(&y, "lowest gone", settle(&y));
    pile_measure_free(&m);
    assert_same_after_restarts(&y);
    assert_at_most(y.most_work, WORK_A_THREAD_SECOND / 30);
    close_yard(&y);
    return woken;
}

TEST(test_no_wood_overlaps_or_hangs_in_the_air_after_felling_removal_and_restarts)
{
    const pile_plan plans[] = {
        {{"birch", "birch"}, 1, 0},     {{"aspen", "aspen"}, 225, 0}, /* a trunk would jam between two others
                                                                         if its bark never slipped */
        {{"pine", "spruce"}, 8, 60},    {{"aspen", "oak"}, 10, 15},   {{"willow", "pine"}, 18, 15},
        {{"willow", "willow"}, 67, 15}, /* tangled crowns wake together, and rest at different times */
    };
    size_t woken = 0;
    for (size_t i = 0; i < COUNT_OF(plans); i++)
        woken += try_pile(plans[i]);
    assert_at_least((double)woken, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_no_wood_overlaps_or_hangs_in_the_air_after_felling_removal_and_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
