/* Which daemon to try next, and when. */
#pragma once

#include "clients/c/include/sough.h"
#include "proto/wire/answer.h"

typedef struct dial_target {
    char address[SOUGH_ADDRESS_CHARS];
    uint16_t port;
} dial_target;

typedef struct dialer {
    dial_target targets[1 + SOUGH_MAX_FALLBACKS + WIRE_MAX_PEERS + 1]; /* those given, and then a cluster's */
    size_t given, count, current;
    dial_target taken;
    bool has_fresh_peers; /* which are tried first */
    bool is_movable; /* only until it has been welcomed or sent on, so that it is never sent in circles */
    dial_target redirect; /* tried once, before the next target; its port is 0 if there is none */
    bool redirected;      /* the last attempt went there */
    unsigned failures;    /* in a row */
    double due_s;
} dialer;

bool dialer_open(dialer *d, const sough_client_def *def, error *err);
dial_target dialer_take(dialer *d);

/* The other daemons of the cluster that it is connected to, each as HOST:PORT. They replace any before. */
void dialer_forget_peers(dialer *d);
void dialer_add_peer(dialer *d, const char *place);

/* Whether there is another daemon that is likely to be up, so that a silent one is not worth waiting for. */
bool dialer_has_choice(const dialer *d);

/* After a connection that was up for `lasted_s`, which may be 0. `redirect` is HOST:PORT, or empty. */
void dialer_fail(dialer *d, double now_s, double lasted_s, const char *redirect, uint64_t random_bits);
