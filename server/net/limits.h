/* What one client, or all together, may take. docs/operating.md says what happens past each. */
#pragma once

#include "proto/wire/request.h"

typedef struct limits {
    int64_t connections; /* that have been welcomed; as many again may be yet to say hello */
    int64_t player_connections;
    int64_t message_bytes, nesting, unsent_mib;
    double hello_s, idle_s, stall_s;
    double requests_per_s, view_distance_m;
} limits;

static inline limits limits_default(void)
{
    return (limits){
        .connections = 4096,
        .player_connections = 8,
        .message_bytes = WIRE_MAX_REQUEST_BYTES,
        .nesting = WIRE_MAX_DEPTH,
        .unsent_mib = 256,
        .hello_s = 10,
        .idle_s = 120,
        .stall_s = 30,
        .requests_per_s = 2000,
        .view_distance_m = WIRE_MAX_VIEW_DISTANCE_M,
    };
}
