/* Tickers that share a log hold one forest, however late it reaches each. */
#include "sim/geometry/cut_capsule.h"
#include "sim/rules/edit_check.h"
#include "sim/rules/edit_conflict.h"
#include "sim/rules/piece_edits.h"
#include "sim/rules/reports.h"
#include "sim/rules/snapshot.h"
#include "tests/support/stage.h"

#define STAND(more)                                                                                          \
    "sough: 1\nseed: 2\nspecies: {one: {preset: birch, height: 12, variants: 1}}\n"                          \
    "stands: [{species: one, scatter: {size: [40, 40], per_hectare: 100}}]\n" more

/* The crowns of the first two are inside each other. */
#define CLOSE_OAKS                                                                                           \
    "sough: 1\nspecies: {one: {preset: oak, variants: 1}}\n"                                                 \
    "trees: [{species: one, at: [0, 0]}, {species: one, at: [2, 0], heading: 90}, {species: one, at: [40, "  \
    "0]}]\n"

enum {
    DAEMONS = 2,
    LEAD_TICKS = 4,
};

typedef struct logged {
    buffer edit; /* or nothing, to move the log on */
    uint64_t sent_tick, tick, complete_tick;
    int from;
} logged;

typedef struct fellow {
    stage stage;
    size_t taken;
    uint64_t delay_ticks, complete_tick;
    double patience_s;
    bool is_dead;
    size_t reported[EVENT_CRUSH + 1];
} fellow;

typedef struct company {
    fellow daemons[DAEMONS];
    LIST(logged) log;
    uint64_t tick;
    unpacker unpacker;
} company;

static void open_daemon(fellow *d, const char *yaml, uint64_t tick)
{
    ticker_def def = stage_def(yaml);
    def.first_tick = tick;
    *d = (fellow){.stage = stage_open(def)};
    d->stage.host->edits->is_shared = true;
    stage_seat(&d->stage, 0);
}

static void open_company(company *c, const char *yaml)
{
    *c = (company){0};
    for (int i = 0; i < DAEMONS; i++) {
        open_daemon(&c->daemons[i], yaml, 0);
        stage_ask(&c->daemons[i].stage, 0, (request){.kind = REQUEST_EVENTS});
    }
}

static void close_company(company *c)
{
    for (int i = 0; i < DAEMONS; i++)
        stage_close(&c->daemons[i].stage);
    for (size_t i = 0; i < c->log.count; i++)
        buffer_free(&c->log.items[i].edit);
    free(c->log.items);
    unpacker_free(&c->unpacker);
}

static void append(company *c, int from, const edit *e)
{
    const uint64_t complete_tick = c->tick + LEAD_TICKS;
    LIST_PUSH(c->log, (logged){e ? edit_to_bytes(e) : (buffer){0}, c->tick,
                               e && e->tick > complete_tick ? e->tick : complete_tick, complete_tick, from});
}

static void submit(company *c, int from, edit e)
{
    error err;
    if (!edit_check(&e, &err) || !rules_check_edit(&c->daemons[from].stage.ticker->rules, &e, &err))
        fail_msg("%s", err.text);
    append(c, from, &e);
}

static void run_daemon(company *c, int number)
{
    fellow *d = &c->daemons[number];
    ticker *t = d->stage.ticker;
    for (; d->taken < c->log.count && c->log.items[d->taken].sent_tick + d->delay_ticks < c->tick;
         d->taken++) {
        const logged *next = &c->log.items[d->taken];
        edit e;
        d->complete_tick = next->complete_tick;
        if (next->edit.size == 0)
            continue;
        assert_true(
            edit_from_bytes(&c->unpacker, (bytes){next->edit.data, next->edit.size}, &e, &(error){0}));
        e.tick = next->tick;
        assert_true(rules_take_edit(&t->rules, &e, (edit_origin){.ours = next->from == number}, &(error){0}));
    }
    edit_writer *edits = d->stage.host->edits;
    edits->log->complete_tick = d->complete_tick;
    edits->patience_s = d->patience_s;
    edit_writer_poll(edits);
    ticker_advance(t, 0, stage_deliver, d->stage.seats);
    edit report;
    if (rules_take_report(&t->rules, &report))
        append(c, number, &report);
    else if (rules_first_blocked_tick(&t->rules) <= c->tick + LEAD_TICKS && d->delay_ticks == 0)
        append(c, number, NULL);
    for (size_t i = 0; i < report.records.size / sizeof(report_record); i++)
        d->reported[((const report_record *)report.records.data)[i].event.kind]++;
}

static void run(company *c, int ticks)
{
    while (ticks-- > 0) {
        c->tick++;
        for (int i = 0; i < DAEMONS; i++)
            if (!c->daemons[i].is_dead)
                run_daemon(c, i);
    }
}

static void run_until_still(company *c, int daemon)
{
    run(c, 2 * LEAD_TICKS);
    for (int ticks = 0; ticker_stats(c->daemons[daemon].stage.ticker).pieces_falling; ticks++, run(c, 1))
        assert_in_range(ticks, 0, 2000);
}

static size_t count_events(const fellow *d, event_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < d->stage.seats[0].events.count; i++)
        count += d->stage.seats[0].events.items[i].kind == kind;
    return count;
}

static void assert_same_events(const company *c)
{
    const seat *first = &c->daemons[0].stage.seats[0], *second = &c->daemons[1].stage.seats[0];
    assert_int_equal(first->events.count, second->events.count);
    assert_memory_equal(first->events.items, second->events.items,
                        first->events.count * sizeof(forest_event));
}

/* As a viewer who comes now is told of it, and sees it sway. */
static void assert_same_forest(company *c, const uint64_t *trees, size_t count, uint64_t standing)
{
    for (int i = 0; i < DAEMONS; i++) {
        c->daemons[i].stage.encoding = ENCODING_PLAIN;
        stage_aim(&c->daemons[i].stage, 1, camera_at(0, 6, 60));
    }
    run(c, 30);
    stage *first = &c->daemons[0].stage, *second = &c->daemons[1].stage;
    for (size_t i = 0; i < count; i++) {
        const tree_news *one = replica_news(&first->seats[1].replica, trees[i]),
                        *other = replica_news(&second->seats[1].replica, trees[i]);
        /* A tree that has been removed has no news. */
        assert_true(one ? other != NULL : !replica_tree(&second->seats[1].replica, trees[i]));
        if (!one || !other)
            continue;
        assert_true(one->shed_share == other->shed_share && one->piece_count == other->piece_count);
        assert_memory_equal(one->pieces, other->pieces, one->piece_count * sizeof(tree_piece));
    }
    const uint32_t top = first->scene->models[0].model->skeleton.level_end[0] - 1;
    assert_at_most(
        vec3_distance(stage_drawn_m(first, 1, standing, top), stage_drawn_m(second, 1, standing, top)),
        0.005);
    assert_near(stage_frame(first, 1)->autumn_share, stage_frame(second, 1)->autumn_share, 0);
    assert_near(stage_frame(first, 1)->wind_speed_m_s, stage_frame(second, 1)->wind_speed_m_s, 0);
}

static edit wind_of(float speed_m_s, uint64_t tick)
{
    edit e = edit_blank(EDIT_WIND);
    e.speed_m_s = speed_m_s;
    e.tick = tick;
    return e;
}

static edit autumn_of(float share, float duration_s)
{
    edit e = edit_blank(EDIT_AUTUMN);
    e.share = share;
    e.duration_s = duration_s;
    return e;
}

TEST(test_a_daemon_that_hears_everything_late_ends_with_the_same_forest)
{
    company c;
    open_company(&c, STAND(""));
    edit removal = edit_of_tree(EDIT_REMOVE, 1);
    removal.tick = 40;
    submit(&c, 0, removal);
    submit(&c, 0, wind_of(9, 40));
    submit(&c, 0, autumn_of(1, 20));
    run(&c, 20);
    /* These come after the two above in the log, and before them in time. */
    c.daemons[1].delay_ticks = 200;
    submit(&c, 0, edit_of_tree(EDIT_FELL, 1));
    submit(&c, 0, edit_of_tree(EDIT_FELL, 2));
    submit(&c, 0, wind_of(2, 0));
    run_until_still(&c, 0);
    run(&c, 210);
    assert_int_equal(count_events(&c.daemons[1], EVENT_BREAK), 2);
    assert_same_events(&c);
    assert_same_forest(&c, (uint64_t[]){1, 2}, 2, 3);
    assert_near(ticker_stats(c.daemons[1].stage.ticker).wind_speed_m_s, 9, 0);
    close_company(&c);
}

TEST(test_of_two_reports_of_one_break_the_first_wins)
{
    company c;
    open_company(&c, STAND("trees: [{species: one, id: 900, at: [60, 0]}]\n"));
    edit blow = edit_of_tree(EDIT_IMPULSE, 900);
    blow.at_m = (vec3){60, 5, 0};
    blow.impulse_n_s = (vec3){5000, 0, 0};
    submit(&c, 1, blow);
    run(&c, 20);
    run_until_still(&c, 0);
    for (int i = 0; i < DAEMONS; i++) {
        assert_int_equal(c.daemons[i].reported[EVENT_BREAK], 1);
        assert_int_equal(c.daemons[i].reported[EVENT_REST], i == 0);
    }
    assert_int_equal(count_events(&c.daemons[0], EVENT_BREAK), 1);
    assert_same_events(&c);
    close_company(&c);
}

TEST(test_a_fall_is_taken_over_with_the_impacts_that_were_not_told)
{
    company whole, cut;
    open_company(&whole, STAND(""));
    open_company(&cut, STAND(""));
    submit(&whole, 0, edit_of_tree(EDIT_FELL, 1));
    submit(&cut, 0, edit_of_tree(EDIT_FELL, 1));
    run_until_still(&whole, 1);
    while (cut.daemons[0].reported[EVENT_IMPACT] == 0)
        run(&cut, 1);
    cut.daemons[0].is_dead = true;
    run_until_still(&cut, 1);
    assert_int_equal(whole.daemons[1].reported[EVENT_REST], 0);
    assert_int_equal(cut.daemons[1].reported[EVENT_REST], 1);
    assert_near((double)(cut.tick - whole.tick), 30 * REPORTS_TAKE_OVER_S, 1);
    const seat *told = &whole.daemons[1].stage.seats[0], *retold = &cut.daemons[1].stage.seats[0];
    assert_int_equal(told->events.count, retold->events.count);
    assert_memory_equal(told->events.items, retold->events.items, told->events.count * sizeof(forest_event));
    close_company(&whole);
    close_company(&cut);
}

TEST(test_a_log_that_one_daemon_pushes_from_under_another_ends_the_same_for_both)
{
    company c;
    open_company(
        &c,
        "sough: 1\nspecies: {one: {preset: birch, height: 12, variants: 1}}\n"
        "trees: [{species: one, at: [-3, 0]}, {species: one, at: [0, -4]}, {species: one, at: [30, 0]}]\n");
    c.daemons[1].delay_ticks = 2;
    c.daemons[1].patience_s = 1;
    for (uint64_t tree = 0; tree < 2; tree++) {
        edit fell = edit_of_tree(EDIT_FELL, tree);
        fell.toward = tree ? (vec3){0, 0, 1} : (vec3){1, 0, 0};
        submit(&c, 0, fell);
        run_until_still(&c, 1);
    }
    const world_rules *rules = &c.daemons[0].stage.ticker->rules;
    const vec3 lain_m = rules_find_piece(rules, 0, 0)->pose.position_m;
    wire_collider blade = {1, SOLID_BOX, {{-2, 0.4f, -1.5f}, QUAT_IDENTITY}, {0.5f, 0.5f, 0.5f}, 0, 0.5f};
    const float most_n = 20000;
    for (int tick = 0; tick < 90; tick++, run(&c, 1)) {
        blade.pose.position_m.z += 0.05f;
        assert_true(colliders_set(&c.daemons[1].stage.ticker->rules.colliders, 7,
                                  (bytes){(const uint8_t *)&blade, sizeof blade},
                                  (bytes){(const uint8_t *)&most_n, sizeof most_n}, &(error){0}));
    }
    colliders_forget_client(&c.daemons[1].stage.ticker->rules.colliders, 7);
    run_until_still(&c, 1);
    assert_at_least(vec3_distance(rules_find_piece(rules, 0, 0)->pose.position_m, lain_m), 1);
    const size_t wakes = count_events(&c.daemons[0], EVENT_WAKE);
    edit clear = edit_of_tree(EDIT_CLEAR, 0);
    clear.author.client = 1;
    submit(&c, 1, clear);
    run(&c, 20);
    run_until_still(&c, 1);
    assert_int_equal(count_events(&c.daemons[0], EVENT_WAKE), wakes + 1);
    assert_same_events(&c);
    assert_same_forest(&c, (uint64_t[]){0, 1}, 2, 2);
    close_company(&c);
}

static size_t count_pieces(const fellow *d)
{
    return d->stage.ticker->rules.world.changes.piece_count;
}

TEST(test_crushed_limbs_go_for_both_daemons_and_come_back_with_their_tree)
{
    company c;
    open_company(&c, CLOSE_OAKS);
    c.daemons[1].delay_ticks = 2;
    c.daemons[1].patience_s = 1;
    for (int tree = 0; tree < 2; tree++) {
        edit fell = edit_of_tree(EDIT_FELL, (uint64_t)tree);
        fell.toward = (vec3){0, 0, 1};
        submit(&c, tree, fell);
    }
    for (int round = 0; round < 3; round++) {
        run_until_still(&c, 1);
        run(&c, 60);
    }
    const size_t crushed = count_pieces(&c.daemons[0]) - 2;
    assert_at_least((double)crushed, 1);
    assert_int_equal(c.daemons[1].reported[EVENT_CRUSH], 0);
    assert_int_equal(count_events(&c.daemons[0], EVENT_BREAK), 2 + crushed);
    assert_int_equal(count_events(&c.daemons[0], EVENT_CLEAR), crushed);
    assert_int_equal(count_events(&c.daemons[0], EVENT_CRUSH), 0);
    LIST_EACH(const forest_event, event, c.daemons[0].stage.seats[0].events)
        assert_true(event->kind != EVENT_REST || event->detail == 0);
    assert_same_events(&c);
    assert_same_forest(&c, (uint64_t[]){0, 1}, 2, 2);
    for (uint64_t tree = 0; tree < 2; tree++)
        submit(&c, 0, edit_of_tree(EDIT_RESTORE, tree));
    run(&c, 20);
    assert_int_equal(count_pieces(&c.daemons[0]) + count_pieces(&c.daemons[1]), 0);
    close_company(&c);
}

/* Has the log say that a piece rests just where it grew. */
static void rest_in_place(company *c, uint32_t tree, uint32_t number, uint32_t detail)
{
    const world_rules *r = &c->daemons[0].stage.ticker->rules;
    const placement *place = world_tree(&r->world, tree);
    const report_record rest = {{.tick = c->tick + LEAD_TICKS,
                                 .tree = tree,
                                 .kind = EVENT_REST,
                                 .joint = number,
                                 .detail = detail,
                                 .point_m = place->position_m,
                                 .rotation = place->rotation},
                                rules_fingerprints_of(r, tree)};
    edit report = edit_blank(EDIT_REPORT);
    report.records = (bytes){(const uint8_t *)&rest, sizeof rest};
    append(c, 0, &report);
}

static void rest_oaks_in_place(company *c, uint32_t detail)
{
    for (uint32_t tree = 0; tree < 2; tree++) {
        edit fell = edit_of_tree(EDIT_FELL, tree);
        fell.stump_m = 0;
        submit(c, 0, fell);
        rest_in_place(c, tree, 0, detail);
    }
}

TEST(test_a_limb_that_rests_where_it_was_cut_off_crushes_none_of_its_tree)
{
    company c;
    open_company(&c, "sough: 1\nspecies: {one: {preset: oak, variants: 1}}\n"
                     "trees: [{species: one, at: [0, 0], scale: 3}]\n");
    const skeleton *s = rules_skeleton(&c.daemons[0].stage.ticker->rules, 0);
    /* The whole tree, and then each thick branch of a limb. */
    for (uint32_t joint = 0; joint < s->joint_count; joint++) {
        const skeleton_joint *j = &s->joints[joint];
        if (joint > 0 && (j->level < 2 || 3 * j->base_radius_m < 0.07f || joint_continues_parent(s, joint)))
            continue;
        edit cut = edit_of_tree(EDIT_SEVER, 0);
        cut.joint = joint;
        submit(&c, 0, cut);
        rest_in_place(&c, 0, joint, REST_CRUSHES);
        rest_in_place(&c, 0, 0, REST_CRUSHES);
    }
    run(&c, 20);
    assert_at_least((double)count_pieces(&c.daemons[0]), 5);
    assert_int_equal(count_events(&c.daemons[0], EVENT_CLEAR), 0);
    close_company(&c);
}

TEST(test_wood_that_rested_in_a_log_of_format_1_stays_whole)
{
    company c;
    open_company(&c, CLOSE_OAKS);
    rest_oaks_in_place(&c, 0);
    run(&c, 20);
    assert_int_equal(count_events(&c.daemons[0], EVENT_REST), 2);
    assert_int_equal(count_pieces(&c.daemons[0]), 2);
    close_company(&c);
}

TEST(test_no_limb_is_crushed_that_is_due_to_be_cut)
{
    company c;
    open_company(&c, CLOSE_OAKS);
    const world_rules *r = &c.daemons[0].stage.ticker->rules;
    rest_oaks_in_place(&c, REST_CRUSHES);
    while (c.daemons[0].reported[EVENT_CRUSH] == 0) {
        assert_in_range(c.tick, 0, 20);
        run(&c, 1);
    }
    run(&c, 1);
    const forest_event *crush =
        &((const report_record *)edit_queue_first(&r->queue)->edit.records.data)->event;
    edit cut = edit_of_tree(EDIT_SEVER, crush->tree);
    cut.joint = crush->detail;
    cut.along = 0.5f;
    cut.tick = 600;
    error err;
    edit late = cut;
    assert_false(rules_check_edit(&c.daemons[0].stage.ticker->rules, &late, &err));
    assert_non_null(strstr(err.text, "cleared away"));
    close_company(&c);

    open_company(&c, CLOSE_OAKS);
    submit(&c, 0, cut);
    rest_oaks_in_place(&c, REST_CRUSHES);
    run(&c, 20);
    assert_true(edit_can_apply(&c.daemons[0].stage.ticker->rules, &late, &err));
    close_company(&c);
}

TEST(test_a_fall_that_is_told_twice_has_its_impacts_once)
{
    company c;
    open_company(&c, STAND(""));
    submit(&c, 0, edit_of_tree(EDIT_FELL, 1));
    while (c.daemons[0].reported[EVENT_IMPACT] == 0)
        run(&c, 1);
    const buffer *last = &c.log.items[c.log.count - 1].edit;
    edit again;
    assert_true(edit_from_bytes(&c.unpacker, (bytes){last->data, last->size}, &again, &(error){0}));
    append(&c, 1, &again);
    run_until_still(&c, 1);
    assert_int_equal(count_events(&c.daemons[1], EVENT_IMPACT), c.daemons[0].reported[EVENT_IMPACT]);
    close_company(&c);
}

TEST(test_one_daemon_tells_of_a_storm_and_the_next_only_if_it_dies)
{
    company c;
    open_company(&c, STAND("wind: {speed: 32, canopy_height: 0}\ndamage: {wind: true}\n"));
    c.daemons[1].patience_s = 1;
    run(&c, 90);
    assert_at_least((double)c.daemons[0].reported[EVENT_BREAK], 1);
    assert_int_equal(c.daemons[1].reported[EVENT_BREAK], 0);
    assert_same_events(&c);
    c.daemons[0].is_dead = true;
    submit(&c, 1, wind_of(60, 0));
    run(&c, 180);
    assert_at_least((double)c.daemons[1].reported[EVENT_BREAK], 1);
    close_company(&c);
}

static buffer snapshot_of(const fellow *d)
{
    buffer out = {0};
    packer p = pack_begin(&out, SNAPSHOT_TYPE);
    rules_put_snapshot(&d->stage.ticker->rules, UINT64_MAX, &p);
    pack_end(&p);
    buffer_consume(&out, WIRE_PREFIX_BYTES);
    return out;
}

static bool take_snapshot(company *c, fellow *d, const buffer *snapshot, error *err)
{
    fields f;
    return unpack_message(&c->unpacker, (bytes){snapshot->data, snapshot->size}, &f, err) &&
           ticker_take_snapshot(d->stage.ticker, &f);
}

static void make_history(company *c)
{
    const float corners_m[] = {-50, 40, -50, 90, 40, -50, -50, 40, 90};
    edit planting = edit_of_tree(EDIT_PLANT, 700), roof = edit_blank(EDIT_ADD_MESH),
         limb = edit_of_tree(EDIT_SEVER, 4);
    snprintf(planting.species, sizeof planting.species, "one");
    planting.at_m = (vec3){0, 0, 35};
    roof.mesh = 5;
    roof.positions_m = (bytes){(const uint8_t *)corners_m, sizeof corners_m};
    roof.indices = (bytes){(const uint8_t *)(uint32_t[]){0, 1, 2}, 12};
    limb.joint = c->daemons[0].stage.scene->models[0].model->skeleton.level_end[0];
    const edit early[] = {
        planting, roof, limb, wind_of(7, 0), autumn_of(0.6f, 30), edit_of_tree(EDIT_FELL, 1)};
    for (size_t i = 0; i < COUNT_OF(early); i++)
        submit(c, 0, early[i]);
    run_until_still(c, 0);
    edit gust = edit_blank(EDIT_GUST), later = edit_of_tree(EDIT_REMOVE, 5);
    gust.at_m = planting.at_m;
    gust.radius_m = gust.duration_s = 30;
    gust.speed_m_s = 5;
    later.tick = c->tick + 60;
    const edit late[] = {gust, later, wind_of(3, 0), edit_of_tree(EDIT_CLEAR, 4), edit_of_tree(EDIT_FELL, 2)};
    for (size_t i = 0; i < COUNT_OF(late); i++)
        submit(c, 0, late[i]);
    run(c, 20);
}

TEST(test_a_snapshot_stands_for_all_the_edits_before_it)
{
    company c;
    open_company(&c, STAND(""));
    fellow *behind = &c.daemons[1];
    behind->delay_ticks = UINT32_MAX;
    stage_aim(&behind->stage, 2, camera_at(0, 6, 60));
    make_history(&c);
    const size_t taken = c.daemons[0].taken;
    buffer snapshot = snapshot_of(&c.daemons[0]);
    error err = {0};
    assert_true(take_snapshot(&c, behind, &snapshot, &err));
    behind->taken = taken;
    behind->complete_tick = c.daemons[0].complete_tick;
    behind->delay_ticks = 0;
    run_until_still(&c, 1);
    assert_same_events(&c);
    assert_same_forest(&c, (uint64_t[]){1, 2, 4, 5, 700}, 5, 700);
    assert_non_null(replica_news(&behind->stage.seats[2].replica, 1));
    const wire_ray up = {{0, 35, 0}, {0, 1, 0}, 50};
    wire_query q = wire_default_query();
    q.rays = (bytes){(const uint8_t *)&up, sizeof up};
    assert_int_equal(stage_query(&behind->stage, &q).hits[0].mesh, 5);

    /* A patch that renumbers the trees changes nothing else. */
    fellow patched;
    open_daemon(&patched, STAND("trees: [{species: one, id: 1, at: [90, 0]}]\n"), c.tick);
    assert_true(take_snapshot(&c, &patched, &snapshot, &err));
    assert_int_equal(ticker_stats(patched.stage.ticker).edits_unapplied, 0);
    assert_int_equal(ticker_stats(patched.stage.ticker).pieces_falling, 1);
    stage_close(&patched.stage);
    buffer_free(&snapshot);
    close_company(&c);
}

TEST(test_a_daemon_that_skips_ticks_rejoins_one_that_ran_them)
{
    company c;
    open_company(&c, STAND(""));
    for (int i = 0; i < DAEMONS; i++)
        stage_aim(&c.daemons[i].stage, 1, camera_at(0, 6, 60));
    run(&c, 10);
    c.daemons[1].is_dead = true;
    submit(&c, 0, wind_of(6, 0));
    submit(&c, 0, edit_of_tree(EDIT_REMOVE, 1));
    run(&c, 200);
    c.daemons[1].is_dead = false;
    ticker_skip_to(c.daemons[1].stage.ticker, c.tick);
    run(&c, 60);
    assert_same_events(&c);
    const uint32_t top = c.daemons[0].stage.scene->models[0].model->skeleton.level_end[0] - 1;
    /* Each is within 2 px, which is 0.13 m at that distance. */
    assert_at_most(vec3_distance(stage_drawn_m(&c.daemons[0].stage, 1, 3, top),
                                 stage_drawn_m(&c.daemons[1].stage, 1, 3, top)),
                   0.13);
    assert_int_equal(stage_frame(&c.daemons[1].stage, 1)->tick, c.tick);
    close_company(&c);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_daemon_that_hears_everything_late_ends_with_the_same_forest),
        cmocka_unit_test(test_of_two_reports_of_one_break_the_first_wins),
        cmocka_unit_test(test_a_fall_is_taken_over_with_the_impacts_that_were_not_told),
        cmocka_unit_test(test_a_log_that_one_daemon_pushes_from_under_another_ends_the_same_for_both),
        cmocka_unit_test(test_a_fall_that_is_told_twice_has_its_impacts_once),
        cmocka_unit_test(test_one_daemon_tells_of_a_storm_and_the_next_only_if_it_dies),
        cmocka_unit_test(test_a_snapshot_stands_for_all_the_edits_before_it),
        cmocka_unit_test(test_a_daemon_that_skips_ticks_rejoins_one_that_ran_them),
        cmocka_unit_test(test_crushed_limbs_go_for_both_daemons_and_come_back_with_their_tree),
        cmocka_unit_test(test_no_limb_is_crushed_that_is_due_to_be_cut),
        cmocka_unit_test(test_a_limb_that_rests_where_it_was_cut_off_crushes_none_of_its_tree),
        cmocka_unit_test(test_wood_that_rested_in_a_log_of_format_1_stays_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
