/* A ticker with viewers that decode all they are sent, for tests of level of detail. */
#pragma once

#include "clients/c/replica.h"
#include "lod/tick/queries.h"
#include "proto/base/memory.h"
#include "sim/rules/edit_check.h"
#include "sim/rules/reports.h"
#include "sim/rules/rules.h"
#include "tests/support/scene_text.h"

enum {
    STAGE_SEATS = 9
};

typedef struct seat {
    bool silent; /* a silent one acknowledges nothing */
    replica replica;
    size_t bytes;
    LIST(forest_event) events;
    wire_force force; /* the first of the latest that it was told */
} seat;

typedef struct stage {
    scene *scene;
    ticker *ticker;
    pose_encoding encoding; /* of viewers that join */
    seat seats[STAGE_SEATS];
    double joint_steps_a_tick; /* of the pretended machine, for a ticker that is not stepped */
    float busy_share;
    query_job *query; /* the last, which its answer borrows from */
} stage;

static inline ticker_def stage_def(const char *yaml)
{
    ticker_def def = ticker_default_def(scene_from_text(yaml));
    def.stepped = true;
    return def;
}

static inline stage stage_open(ticker_def def)
{
    return (stage){.scene = (scene *)def.scene,
                   .ticker = ticker_new(&def),
                   .encoding = ENCODING_PACKED,
                   .joint_steps_a_tick = INFINITY};
}

static inline void stage_close(stage *s)
{
    for (int i = 0; i < STAGE_SEATS; i++) {
        replica_free(&s->seats[i].replica);
        free(s->seats[i].events.items);
    }
    query_job_free(s->query);
    ticker_free(s->ticker);
    scene_free(s->scene);
}

static inline void stage_seat(stage *s, int viewer)
{

    s->seats[viewer].replica.rate_hz = 30;
    ticker_join(s->ticker, (uint64_t)viewer, s->encoding);
}

/* Facing north. */
static inline camera camera_at(float x_m, float y_m, float z_m)
{
    camera c = camera_default();
    c.eye_m = (vec3){x_m, y_m, z_m};
    return c;
}

static inline void stage_aim(stage *s, int viewer, camera c)
{
    stage_seat(s, viewer);
    ticker_set_camera(s->ticker, (uint64_t)viewer, &c);
}

static inline void stage_deliver(void *context, uint64_t viewer_id, buffer messages)
{
    seat *to = &((stage *)context)->seats[viewer_id];
    to->bytes += messages.size;
    buffer_append(replica_input(&to->replica), messages.data, messages.size);
    fields f;
    for (message_type type; replica_next(&to->replica, &type, &f);) {
        const buffer *events = &to->replica.damage.events;
        for (size_t i = 0; type == MESSAGE_EVENTS && i < events->size / sizeof(forest_event); i++)
            LIST_PUSH(to->events, ((const forest_event *)events->data)[i]);
        if (type == MESSAGE_FORCES) {
            const bytes forces = field_bin(&f, "forces", sizeof(wire_force), WIRE_MAX_COLLIDERS);
            memcpy(&to->force, forces.size ? forces.data : (const void *)&(wire_force){0}, sizeof to->force);
        }
    }
    if (to->replica.error.text[0])
        fail_msg("%s", to->replica.error.text);
    buffer_free(&messages);
}

static inline const frame *stage_frame(const stage *s, int viewer)
{
    return replica_frame(&s->seats[viewer].replica, 0);
}

/* As a log that takes no time. */
static inline void stage_log(stage *s, edit e)
{
    e.tick = ticker_now(s->ticker) + 1;
    assert_true(
        rules_take_edit(ticker_rules(s->ticker), &e, (edit_origin){e.tick - 1, .ours = true}, &(error){0}));
}

static inline void stage_edit(stage *s, edit e)
{
    error err;
    if (!edit_check(&e, &err) || !rules_check_edit(ticker_rules(s->ticker), &e, &err))
        fail_msg("%s", err.text);
    stage_log(s, e);
}

/* In many small turns, as a busy daemon would answer it. */
static inline query_answer stage_query(stage *s, const wire_query *q)
{
    query_job_free(s->query);
    s->query = query_job_new(q);
    query_answer answer;
    error err;
    query_status status;
    while ((status = ticker_work_on_query(s->ticker, s->query, 1, &answer, &err)) == QUERY_UNFINISHED) {
    }
    if (status == QUERY_REFUSED)
        fail_msg("%s", err.text);
    return answer;
}

static inline edit edit_of_tree(edit_kind kind, uint64_t tree)
{
    edit e = edit_blank(kind);
    e.tree = tree;
    return e;
}

static inline void stage_run(stage *s, int ticks)
{
    for (int tick = 0; tick < ticks; tick++) {
        const uint64_t before = ticker_stats(s->ticker).joint_steps;
        ticker_advance(s->ticker, s->busy_share, stage_deliver, s);
        edit report;
        if (rules_take_report(ticker_rules(s->ticker), &report))
            stage_log(s, report);
        s->busy_share =
            (float)((double)(ticker_stats(s->ticker).joint_steps - before) / s->joint_steps_a_tick);
        for (int i = 0; i < STAGE_SEATS; i++)
            if (stage_frame(s, i) && !s->seats[i].silent)
                ticker_acknowledge(s->ticker, (uint64_t)i, stage_frame(s, i)->number);
    }
}

static inline float stage_detail(const stage *s, int viewer, uint64_t tree)
{
    const tree_record *record = replica_record(&s->seats[viewer].replica, tree, 0);
    return record ? record->pose.detail : 0.0f;
}

/* The far end of a joint as the viewer draws it, from the tree's foot. */
static inline vec3 stage_drawn_m(stage *s, int viewer, uint64_t tree, uint32_t joint)
{
    drawn_pose posed;
    if (!replica_pose(&s->seats[viewer].replica, tree, (double)stage_frame(s, viewer)->tick, &posed))
        abort();
    const vec3 end_m =
        pose_point(posed.skeleton, posed.place, posed.joints, joint, posed.skeleton->joints[joint].tip_m);
    return vec3_sub(end_m, posed.place->position_m);
}
