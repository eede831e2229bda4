/* The tick thread. It owns the ticker and the log, and hears of the outside only through the mailbox. */
#pragma once

#include "lod/tick/ticker.h"
#include "server/cluster/cluster.h"
#include "server/driver/history.h"
#include "server/driver/mailbox.h"
#include "server/driver/pace.h"
#include "server/driver/submissions.h"
#include "server/driver/turns.h"
#include "server/log/log.h"

typedef struct step_in_progress {
    uint64_t ticks_left;
    in_message asked;
} step_in_progress;

typedef struct driver {
    ticker_def def;
    ticker *ticker;
    edit_log *log;
    cluster *cluster; /* or NULL */
    mailbox *mailbox;
    uv_thread_t thread;

    pace pace;
    vitals vitals;
    turns turns;
    double work;           /* since the start, besides the ticker's */
    double promised_work;  /* that edits have left for the next tick */
    double last_tick_work; /* driver_work() at its end */
    double requests_s;     /* spent on them since then */

    uint64_t run_id; /* tells this run's connections from those of another */
    history history;
    submissions submissions;
    size_t submitted_bytes;
    bool is_resetting; /* edits wait until the log has been cleared */
    buffer held_reports;
    uint64_t retry_tick;
    double patience_s;
    error fault; /* in reading a shared log, after which this daemon's forest is not the cluster's */
    step_in_progress step;
    in_message_list waiting; /* for the step to end, from `first_waiting` on */
    size_t first_waiting;
    out_message_list outbox;
} driver;

/* Borrows `log`, `c` and `m`, and loads what the log holds. The first tick is due one period later. */
bool driver_start(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err);

/* A snapshot of the forest that a log holds. It starts no thread. */
bool driver_condense(const ticker_def *def, edit_log *log, buffer *out, error *err);

/* Waits for the thread, which ends after mailbox_stop(). */
void driver_finish(driver *d);

/* The same in parts, for a caller that runs it on its own thread and by its own clock. */
bool driver_open(driver *d, const ticker_def *def, edit_log *log, cluster *c, mailbox *m, error *err);
void driver_tick(driver *d, float busy_share);
void driver_close(driver *d);

/* All that it has done since the start, in the units of sim/cost/work.h. */
double driver_work(const driver *d);

/* The rest is between the files of this folder. */

/* Does what a message asks, and frees it; or returns false if it must wait until the log has answered. */
bool driver_handle(driver *d, in_message *l);

/* Returns true once the query has been answered. */
bool driver_work_on_query(driver *d, const in_message *l, query_job *job, float most_work);

/* In edits.c. Applying takes and answers whatever the log has settled. */
bool driver_load_edits(driver *d, error *err);
bool driver_submit_edit(driver *d, const in_message *l);
void driver_submit_report(driver *d);
void driver_back_up(driver *d, const in_message *l);
void driver_reset(driver *d, const in_message *l);
void driver_apply_edits(driver *d);
void driver_move_log_on(driver *d); /* with an empty entry */
void driver_note_cancelled(void *context, const waiting_edit *w, const char *cause);
bool driver_describe_forest(void *d, uint64_t most_events, buffer *out);

/* Why no edit can be taken now, or NULL. */
const char *driver_trouble(const driver *d);

/* In in_cluster.c. Meeting comes just before a tick, and waits until it is due. */
double driver_input_lead_s(const driver *d);
void driver_meet_cluster(driver *d);
void driver_follow_clock(driver *d);

/* In vitals.c. Counting a tick also posts the vitals, now and then. */
void driver_count_tick(driver *d, double took_s);
void driver_post_vitals(driver *d);

/* An empty message for that connection, good until the next. */
buffer *driver_out_message(driver *d, uint64_t connection);

void driver_warn(const driver *d, const char *text);

/* Says that a request is done, if it has an id. */
void driver_confirm(driver *d, const in_message *l);
void driver_refuse(driver *d, const in_message *l, const char *message);
