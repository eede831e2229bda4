/* A host with clients that decode all they are sent, for tests of level of detail. */
#pragma once

#include "clients/c/replica.h"
#include "lod/session/host.h"
#include "tests/support/scene_text.h"

enum {
    STAGE_SEATS = 9,
    EDITOR = STAGE_SEATS /* a client besides those, which makes the edits */
};

typedef struct seat {
    bool silent;      /* a silent one acknowledges nothing */
    session *session; /* NULL unless it has joined */
    error refusal;    /* of its last request that had an id */
    replica replica;
    size_t bytes;
    LIST(forest_event) events;
    wire_force force; /* the first of the latest that it was told */
} seat;

typedef struct stage {
    scene *scene;
    session_host *host;
    ticker *ticker;         /* the host's */
    pose_encoding encoding; /* of viewers that join */
    seat *seats;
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

/* Facing north. */
static inline camera camera_at(float x_m, float y_m, float z_m)
{
    camera c = camera_default();
    c.eye_m = (vec3){x_m, y_m, z_m};
    return c;
}

static inline void stage_deliver(void *context, uint64_t viewer_id, buffer messages)
{
    seat *to = (seat *)context + viewer_id;
    to->bytes += messages.size;
    buffer_append(replica_input(&to->replica), messages.data, messages.size);
    fields f;
    for (message_type type; replica_next(&to->replica, &type, &f);) {
        const buffer *events = &to->replica.damage.events;
        for (size_t i = 0; type == MESSAGE_EVENTS && i < events->size / sizeof(forest_event); i++)
            LIST_PUSH(to->events, ((const forest_event *)events->data)[i]);
        if (type == MESSAGE_ERROR)
            field_optional_text(&f, "message", to->refusal.text, sizeof to->refusal.text);
        if (type == MESSAGE_FORCES) {
            const bytes forces = field_bin(&f, "forces", sizeof(wire_force), WIRE_MAX_COLLIDERS);
            memcpy(&to->force, forces.size ? forces.data : (const void *)&(wire_force){0}, sizeof to->force);
        }
    }
    if (to->replica.error.text[0])
        fail_msg("%s", to->replica.error.text);
    buffer_free(&messages);
}

static inline const frame *stage_frame(const stage *s, int client)
{
    return replica_frame(&s->seats[client].replica, 0);
}

static inline stage stage_open(ticker_def def)
{
    seat *seats = NEW(seat, STAGE_SEATS + 1);
    session_host *h = host_new(&(host_def){def, .send = stage_deliver, .context = seats}, &(error){0});
    return (stage){(scene *)def.scene, h, h->ticker, ENCODING_COMPACT, seats, .joint_steps_a_tick = INFINITY};
}

static inline void stage_close(stage *s)
{
    for (int i = 0; i <= STAGE_SEATS; i++) {
        replica_free(&s->seats[i].replica);
        free(s->seats[i].events.items);
    }
    free(s->seats);
    query_job_free(s->query);
    host_free(s->host);
    scene_free(s->scene);
}

/* Sends a request as bytes, and has it handled. */
static inline void stage_send(stage *s, int client, request r)
{
    error err;
    if (!session_ask(s->seats[client].session, (client_rights){.is_admin = true}, &r, &err))
        fail_msg("%s", err.text);
    do
        host_serve(s->host, true);
    while (host_has_work(s->host, true));
}

/* Joins, unless it has already. It knows of these kinds of model besides trees. */
static inline void stage_seat_for(stage *s, int client, uint32_t kinds)
{
    if (s->seats[client].session)
        return;
    s->seats[client].replica.rate_hz = 30;
    s->seats[client].session = session_open(&s->host->sessions, (uint64_t)client);
    stage_send(s, client,
               (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, (int)s->encoding, .kinds = kinds}});
}

static inline void stage_seat(stage *s, int client)
{
    stage_seat_for(s, client, UINT32_MAX);
}

static inline void stage_leave(stage *s, int client)
{
    session_close(s->seats[client].session);
    s->seats[client].session = NULL;
    host_serve(s->host, true);
}

/* Returns false if it was refused, and then the seat has the reason. */
static inline bool stage_try(stage *s, int client, request r)
{
    stage_seat(s, client);
    s->seats[client].refusal.text[0] = '\0';
    r.has_id = true;
    stage_send(s, client, r);
    return !s->seats[client].refusal.text[0];
}

static inline void stage_ask(stage *s, int client, request r)
{
    if (!stage_try(s, client, r))
        fail_msg("%s", s->seats[client].refusal.text);
}

static inline void stage_aim(stage *s, int client, camera c)
{
    stage_seat(s, client);
    stage_send(s, client, (request){REQUEST_CAMERA, .camera = c});
}

static inline void stage_pin(stage *s, int client, pin p)
{
    stage_ask(s, client, (request){REQUEST_PINS, .pins = {&p, 1}});
}

/* Colliders or grabs. */
static inline void stage_hold(stage *s, int client, request_kind kind, const void *items, size_t size)
{
    stage_ask(s, client, (request){kind, .items = {items, size}});
}

static inline void stage_edit(stage *s, edit e)
{
    stage_ask(s, EDITOR, (request){REQUEST_EDIT, .edit = e});
}

static inline void stage_wind(stage *s, float speed_m_s)
{
    edit e = edit_blank(EDIT_WIND);
    e.speed_m_s = speed_m_s;
    stage_edit(s, e);
}

/* In many small turns, as a busy daemon would answer it. */
static inline query_answer stage_query(stage *s, const wire_query *q)
{
    query_job_free(s->query);
    s->query = query_job_new(q);
    query_answer answer;
    error err;
    query_status status;
    while ((status = query_poses_answer(&s->ticker->queries, s->query, 1, &answer, &err)) ==
           QUERY_UNFINISHED) {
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
        host_tick(s->host, s->busy_share);
        s->busy_share =
            (float)((double)(ticker_stats(s->ticker).joint_steps - before) / s->joint_steps_a_tick);
        for (int i = 0; i < STAGE_SEATS; i++)
            if (stage_frame(s, i) && s->seats[i].session && !s->seats[i].silent)
                stage_send(s, i, (request){REQUEST_ACK, .acknowledged_frame = stage_frame(s, i)->number});
    }
}

static inline float stage_detail(const stage *s, int client, uint64_t tree)
{
    const tree_record *record = replica_record(&s->seats[client].replica, tree, 0);
    return record ? record->pose.detail : 0.0f;
}

/* The far end of a joint as the viewer draws it, from the tree's foot. */
static inline vec3 stage_drawn_m(stage *s, int client, uint64_t tree, uint32_t joint)
{
    drawn_pose posed;
    if (!replica_pose(&s->seats[client].replica, tree, (double)stage_frame(s, client)->tick, &posed))
        abort();
    const vec3 end_m =
        pose_point(posed.skeleton, posed.place, posed.joints, joint, posed.skeleton->joints[joint].tip_m);
    return vec3_sub(end_m, posed.place->position_m);
}
