/* Puts a cluster's parts together, and takes them apart. */
#include <stdio.h>

#include "proto/base/clock.h"
#include "server/cluster/nats/bootstrap.h"
#include "server/cluster/nats/heartbeat.h"
#include "server/cluster/nats/input_relay.h"
#include "server/cluster/nats/loss_check.h"
#include "server/cluster/nats/nats_log.h"

/* Servers that have just started, or lost their leader, take some seconds to choose one. */
#define JOIN_WITHIN_S 30.0
#define SAY_SO_AFTER_S 3.0

enum {
    RETRY_MS = 100
};

typedef struct member {
    cluster shared;
    cluster_def def;
    broker broker;
    loss_check guard;
    heartbeat heartbeat;
    follower follower;
    log_publisher publisher;
    snapshot_writer writer;
    relay relay;
} member;

static broker_result try_to_join(member *m, bootstrap *f, error *err)
{
    uint64_t log_position = 0;
    broker_result result = loss_check_check(&m->guard, err);
    if (result == BROKER_DONE)
        result = follower_ensure_stream(&m->follower, &log_position, err);
    if (result == BROKER_DONE)
        result = archive_ensure(&m->broker, err);
    if (result == BROKER_DONE)
        result = heartbeat_first(&m->heartbeat, err);
    if (result == BROKER_DONE)
        result = bootstrap_agree(f, &m->broker, &m->shared.clock, log_position, err);
    if (result == BROKER_DONE)
        result = loss_check_accept(&m->guard, f->manifest.world, err);
    return result == BROKER_DONE ? follower_catch_up(&m->follower, f->manifest.world, err) : result;
}

static bool keep_trying(member *m, bootstrap *f, error *err)
{
    double began_s = clock_now_s();
    uint64_t next_position = m->follower.next_position;
    error cause;
    bool has_said = false;
    broker_result result;
    while ((result = try_to_join(m, f, &cause)) != BROKER_DONE && result != BROKER_REFUSED) {
        /* On a slow link a batch may fail when much has been fetched, and then the wait starts afresh. */
        if (m->follower.next_position != next_position)
            began_s = clock_now_s();
        next_position = m->follower.next_position;
        const double waited_s = clock_now_s() - began_s;
        if (waited_s > JOIN_WITHIN_S)
            return error_set(
                err, "%.380s; after %g s, check that most of three or more servers are up, or use one alone",
                cause.text, JOIN_WITHIN_S);
        if (waited_s > SAY_SO_AFTER_S && !has_said)
            journal_write(m->def.journal, (journal_entry){JOURNAL_INFO, .event = "waiting"},
                          "%s; trying again", cause.text);
        has_said = waited_s > SAY_SO_AFTER_S;
        uv_sleep(RETRY_MS + (unsigned)(record_new_id() % RETRY_MS));
    }
    *err = cause;
    return result == BROKER_DONE;
}

static bool start_serving(member *m, const manifest *c, error *err)
{
    shared_clock_start(&m->shared.clock, 1e-6 * (double)c->tick_zero_us, clock_now_s());
    m->shared.log = nats_log_open(
        &(nats_log_def){&m->shared, &m->def, &m->follower, &m->publisher, &m->writer, c->world});
    char *host = NULL;
    if (natsConnection_GetLocalIPAndPort(m->broker.connection, &host, &(int){0}) == NATS_OK)
        snprintf(m->shared.own_host, sizeof m->shared.own_host, "%s", host);
    free(host);
    if (m->broker.replicas < 3)
        journal_write(
            m->def.journal, (journal_entry){JOURNAL_WARN, .event = "replicas"},
            "the log has %d replica%s, so edits stop while a server is down, and may go with its disk; "
            "to move to three servers, back up the forest first and follow docs/cluster.md, because NATS "
            "deletes "
            "the streams of a lone server when it joins others",
            m->broker.replicas, m->broker.replicas == 1 ? "" : "s");
    return worker_thread_start(&m->heartbeat.worker, err) && worker_thread_start(&m->follower.worker, err) &&
           worker_thread_start(&m->publisher.worker, err) && worker_thread_start(&m->writer.worker, err) &&
           worker_thread_start(&m->relay.worker, err);
}

cluster *cluster_join(const cluster_def *def, error *err)
{
    member *m = NEW(member, 1);
    cluster *c = &m->shared;
    m->def = *def;
    shared_clock_init(&c->clock, def->rate_hz);
    roster_init(&c->roster, record_new_id());
    shared_inputs_init(&c->inputs, c->roster.own_id);
    heartbeat_init(&m->heartbeat, &m->broker, c);
    follower_init(&m->follower, &m->broker, def->file.wake, def->file.context);
    log_publisher_init(&m->publisher, &m->broker, def->file.wake, def->file.context);
    snapshot_writer_init(&m->writer, &m->broker, &m->def);
    relay_init(&m->relay, &m->broker, &c->inputs);

    bootstrap f;
    const bool joined = bootstrap_open(&f, &m->def, err) && broker_open(&m->broker, def, err) &&
                        loss_check_start(&m->guard, &m->broker, def->state_folder, err) &&
                        keep_trying(m, &f, err) && start_serving(m, &f.manifest, err);
    bootstrap_free(&f);
    if (!joined)
        cluster_leave(c);
    return joined ? c : NULL;
}

/* An edit that is still on its way has not been answered, so its client will send it to another daemon. */
void cluster_leave(cluster *c)
{
    member *m = (member *)c;
    heartbeat_free(&m->heartbeat);
    worker_thread_stop(&m->follower.worker);
    broker_hang_up(&m->broker);
    relay_free(&m->relay);
    snapshot_writer_free(&m->writer);
    log_publisher_free(&m->publisher);
    follower_free(&m->follower);
    loss_check_free(&m->guard);
    broker_free(&m->broker);
    if (c->log)
        c->log->close(c->log);
    shared_inputs_free(&c->inputs);
    roster_free(&c->roster);
    shared_clock_free(&c->clock);
    free(m);
}
