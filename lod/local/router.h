/* Local sway, between a client and its daemon. Each request goes to the daemon, to a forest in this process,
 * or to both, and the client is given one stream, as a daemon would send it. If the daemon has another
 * solver, all passes straight through. It has no socket or clock: bytes and the time are handed in. */
#pragma once

#include "lod/local/camera_relay.h"
#include "lod/local/daemon_clock.h"
#include "lod/local/download.h"
#include "lod/local/local_forest.h"

typedef struct router_def {
    local_forest_def forest; /* with no budget, a tick of a real-time daemon has half of its period */
    uint32_t solver;         /* SOLVER_VERSION */
    bool only_acknowledges;  /* for making load: it loads no scene, and each frame is only a tick's number */
} router_def;

typedef enum router_phase {
    ROUTER_GREETING,
    ROUTER_LOADING,
    ROUTER_SWAYING,
    ROUTER_STREAMING,
} router_phase;

/* The caller sends what is in the first two, and empties them. */
typedef struct router {
    buffer to_client, to_daemon;
    router_def def;
    download download;
    local_forest *forest; /* NULL until a scene has been loaded */
    bool is_unable;       /* a scene could not be, so later connections are streamed */
    unpacker outer, inner;

    /* Of one connection. */
    router_phase phase;
    in_message hello;
    bool is_stepped;
    buffer input; /* from the daemon, and not yet a whole message */
    buffer held;  /* requests that wait for the scene */
    daemon_clock clock;
    camera_relay cameras;
} router;

router *router_new(const router_def *def);
void router_free(router *r);

/* Takes whole messages. A hello begins a new connection. */
bool router_from_client(router *r, bytes messages, double now_s, error *err);

/* Takes the stream in pieces of any size. After a failure the connection must be closed. */
bool router_from_daemon(router *r, bytes stream, double now_s, error *err);

/* Simulates the ticks that are due. Call it again by router_due_s(). */
void router_keep_time(router *r, double now_s);
double router_due_s(const router *r);
