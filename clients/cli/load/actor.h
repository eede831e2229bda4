/* One scripted viewer of a load: an SDK client that follows a route and adds to the figures. */
#pragma once

#include "clients/cli/base/link.h"
#include "clients/cli/load/control.h"

/* What the actors of a trial share. */
typedef struct stage {
    const trial_def *def;
    link_target target;
    control control;
    int epoll;
    double start_s;
    uint64_t watching, frames; /* for the progress line */
    sough_draw draw;           /* which those that decode fill in turn */
    figures *figures;
} stage;

typedef enum actor_state {
    ACTOR_WAITING,
    ACTOR_JOINED,
    ACTOR_GONE,
} actor_state;

/* Times are on clock_now_s(), but for the first two, which count from the stage's start. */
typedef struct actor {
    double join_after_s, leave_after_s;
    const viewer_group *group;
    route route;
    bool decodes;

    actor_state state;
    sough_client *client;
    uint32_t awaited; /* the epoll events asked for; none while it rests */
    camera last_camera;
    sough_camera view;
    double joined_s, heard_s, rest_until_s;
    double drew_s; /* when it last had a tree to draw */
    bool is_lost;  /* since then it has lost its connection */
    bool saw_tree, settled;
    bool is_local;
    double looked_s;
    double settled_s;
    uint64_t bytes, settled_bytes, frames;
    double decode_s; /* since the last frame */
} actor;

void actor_join(actor *a, stage *s, double now_s);

/* Reads what has come. Call it when the actor's socket is ready. */
void actor_serve(actor *a, stage *s);

/* Does what time alone brings about for one that has joined: settling, waking from a rest, and leaving. */
void actor_keep_time(actor *a, stage *s, double now_s);

void actor_leave(actor *a, stage *s, double now_s);
