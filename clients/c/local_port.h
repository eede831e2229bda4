/* How the SDK reaches local sway, which is in the core's library. As in forest_port.h, each side has its own
 * heap, so bytes cross only as loans. */
#pragma once

#include "clients/c/include/sough.h"
#include "proto/base/error.h"
#include "proto/wire/framing.h"

enum {
    LOCAL_PORT_VERSION = 1 /* raise it with any change to these structs */
};

typedef struct local_state local_state;

typedef struct local_exchange {
    bytes from_client; /* whole messages */
    bytes from_daemon;
    bool may_tick;

    /* The results, which are good until the next exchange. */
    bytes to_client, to_daemon;
    double due_s;
    const char *end_code; /* NULL unless the connection must end */
    error end_reason;
} local_exchange;

struct sough_local_sway {
    uint32_t version;
    /* NULL on failure. */
    local_state *(*open)(const sough_client_def *def, double (*now_s)(void *unused), error *err);
    void (*close)(local_state *state);
    void (*exchange)(local_state *state, local_exchange *x);
};
