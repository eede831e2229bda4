/* Which daemon to try next, and when. */
#pragma once

#include "clients/c/include/sough.h"
#include "proto/base/error.h"

typedef struct dial_target {
    char address[SOUGH_ADDRESS_CHARS];
    uint16_t port;
} dial_target;

typedef struct dialer {
    dial_target targets[1 + SOUGH_MAX_FALLBACKS];
    size_t count, current;
    dial_target redirect; /* tried once, before the next target; its port is 0 if there is none */
    bool redirected;      /* the last attempt went there */
    unsigned failures;    /* in a row */
    double due_s;
} dialer;

bool dialer_open(dialer *d, const sough_client_def *def, error *err);
dial_target dialer_take(dialer *d);

/* After a connection that was up for `lasted_s`, which may be 0. `redirect` is HOST:PORT, or empty. */
void dialer_fail(dialer *d, double now_s, double lasted_s, const char *redirect, uint64_t random_bits);
