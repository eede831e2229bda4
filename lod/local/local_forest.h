/* The forest in which a client sways its trees: a host with one viewer, which mirrors a daemon's. */
#pragma once

#include "lod/session/host.h"
#include "proto/wire/compact.h"
#include "proto/wire/local_sway.h"

typedef struct local_forest_def {
    parallel parallel;
    float budget_s;                 /* for a tick, or 0 for no limit */
    double (*now_s)(void *context); /* needed only for a budget */
    void *clock_context;
} local_forest_def;

typedef struct local_forest {
    local_forest_def def;
    scene *scene;
    session_host *host;
    buffer *to_client; /* or NULL, while what the host says is not for the client */
    float busy_share;

    /* Of one connection. */
    uint64_t sessions_opened;
    session *session;
    bool is_current; /* it has been told the whole weather */
    buffer pins;     /* the last request for them, which may name trees that are yet to be told of */
    compact_reader reader;
    frame last_pushed;
    buffer storage, falling;
} local_forest;

/* Takes ownership of `s`, and borrows `to_client`. */
local_forest *local_forest_new(const local_forest_def *def, scene *s, float rate_hz, buffer *to_client);
void local_forest_free(local_forest *f);

/* For each connection. The client is then sent models and tiles as that hello asks. */
void local_forest_join(local_forest *f, const in_message *hello);

/* One of the viewer's inputs or questions. It is answered only if it has an id. */
void local_forest_ask(local_forest *f, const request *r);

static inline uint64_t local_forest_now(const local_forest *f)
{
    return ticker_now(f->host->ticker);
}

/* Simulates the ticks up to this one, or skips most of them if they are many. */
void local_forest_advance(local_forest *f, uint64_t tick);

/* What a daemon tells. The last three leave any fault in their fields. */
bool local_forest_take_weather(local_forest *f, const sway_news *news, error *err);
void local_forest_take_tree(local_forest *f, const sway_news *news, const fields *tree, bytes message);
void local_forest_leave_tile(local_forest *f, const fields *drop_tile);
void local_forest_take_frame(local_forest *f, const fields *pushed);
