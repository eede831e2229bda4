/* The tick thread. It runs the host by the clock, and hears of the outside only through the mailbox. */
#pragma once

#include "lod/session/host.h"
#include "server/cluster/cluster.h"
#include "server/driver/mailbox.h"
#include "server/driver/tick_clock.h"

typedef struct driver {
    session_host *host;
    cluster *cluster; /* or NULL */
    mailbox *mailbox;
    uv_thread_t thread;
    tick_clock clock;
    vitals vitals;
    net_counts counts; /* as of the latest message */
    double requests_s; /* spent on them since the last tick */
    posted_list inbox;
    out_message_list outbox;
} driver;

/* Borrows `log`, `c` and `m`, and loads what the log holds. `c` may be NULL. The first tick is due
 * one period later. */
bool driver_start(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err);

/* Waits for the thread, which ends after mailbox_stop(). */
void driver_finish(driver *d);
