#include "server/cluster/nats/loss_check.h"

#include "proto/base/clock.h"

/* A request on it is answered by each daemon that knows of a forest. Neither holds any data. */
#define QUESTION_SUBJECT "known"

enum {
    /* If the server has only just started, the daemons that were on it need this long to come back. */
    ASK_FOR_MS = 2 * BROKER_RECONNECT_EVERY_MS,
    ASK_EVERY_MS = 50,
};

static void on_question(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                        void *context)
{
    (void)subscription, (void)context;
    if (natsMsg_GetReply(message))
        natsConnection_Publish(connection, natsMsg_GetReply(message), NULL, 0);
    natsMsg_Destroy(message);
}

static broker_result start_answering(loss_check *g, error *err)
{
    broker *b = g->broker;
    const natsStatus status =
        g->answering ? NATS_OK
                     : natsConnection_Subscribe(&g->answering, b->connection,
                                                broker_subject(b, QUESTION_SUBJECT).text, on_question, NULL);
    return broker_judge(b, status, 0, err);
}

bool loss_check_start(loss_check *g, broker *b, const char *state_folder, error *err)
{
    g->broker = b;
    return known_forests_read(&g->known, state_folder, b->name, &b->servers, err) &&
           (g->known.worlds.count == 0 || start_answering(g, err) == BROKER_DONE);
}

/* BROKER_DONE if a daemon answers, and BROKER_ABSENT if none does. */
static broker_result ask_other_daemons(broker *b, error *err)
{
    const uint64_t reconnections = broker_count(b).reconnections;
    const double until_s = clock_now_s() + 1e-3 * ASK_FOR_MS;
    for (bool is_last = false; !is_last; uv_sleep(is_last ? 0 : ASK_EVERY_MS)) {
        is_last = clock_now_s() >= until_s;
        natsMsg *answer = NULL;
        const natsStatus status = natsConnection_Request(
            &answer, b->connection, broker_subject(b, QUESTION_SUBJECT).text, NULL, 0, BROKER_WAIT_MS);
        natsMsg_Destroy(answer);
        /* It times out, rather than failing at once, while anything else listens to the subject. */
        if (status != NATS_NO_RESPONDERS && status != NATS_TIMEOUT)
            return broker_judge(b, status, 0, err);
    }
    return broker_is_connected(b) && broker_count(b).reconnections == reconnections
               ? BROKER_ABSENT
               : broker_judge(b, NATS_CONNECTION_DISCONNECTED, 0, err);
}

static broker_result refuse_lost_forest(const loss_check *g, const char *what_nats_did, error *err)
{
    error_set(
        err,
        "NATS at %.60s %s the forest that this daemon served as the cluster \"%s\"; restore its streams, "
        "or begin another with --cluster NAME, and --import FILE if there is a backup; to give it up and "
        "keep the name, remove %s",
        g->broker->place, what_nats_did, g->broker->name,
        known_forests_path(&g->known, g->known.worlds.items[0]).text);
    return BROKER_REFUSED;
}

/* BROKER_ABSENT if NATS has no forest at all. A forest's streams are made before its manifest. */
static broker_result find_forest(broker *b, error *err)
{
    manifest c = {0};
    uint64_t last_position = 0;
    broker_result result = broker_find_stream(b, SAVED_STREAM, &(uint64_t){0}, err);
    if (result == BROKER_DONE)
        result = archive_read_manifest(b, &c, &(uint64_t){0}, err);
    free(c.parts.items);
    if (result != BROKER_DONE)
        return result == BROKER_NO_STREAM ? BROKER_ABSENT : result;
    result = broker_find_stream(b, LOG_STREAM, &last_position, err);
    if (result != BROKER_NO_STREAM && (result != BROKER_DONE || last_position >= c.position))
        return result;
    error_set(err,
              "NATS at %.100s has lost the stream %s, or edits from it; restore it, or begin another cluster "
              "with --cluster NAME",
              b->place, broker_store(b, LOG_STREAM).text);
    /* A server that has just been elected may yet catch up. */
    return result == BROKER_NO_STREAM ? BROKER_REFUSED : BROKER_AWAY;
}

broker_result loss_check_check(loss_check *g, error *err)
{
    broker *b = g->broker;
    broker_result result = find_forest(b, err);
    if (result != BROKER_ABSENT)
        return result;
    const broker_result asked = ask_other_daemons(b, err);
    if (asked != BROKER_DONE && asked != BROKER_ABSENT)
        return asked;
    /* A daemon that was started with this one may have begun it meanwhile. */
    result = find_forest(b, err);
    if (result != BROKER_ABSENT)
        return result;
    if (g->known.worlds.count)
        return refuse_lost_forest(g, "has lost", err);
    if (asked == BROKER_DONE) {
        error_set(
            err,
            "NATS at %.100s has lost the forest that other daemons know as the cluster \"%s\"; save it from "
            "one that is running with \"sough ctl HOST:PORT backup FILE\", and begin another with --cluster "
            "NAME --import FILE",
            b->place, b->name);
        return BROKER_REFUSED;
    }
    return known_forests_prepare(&g->known, err) ? BROKER_DONE : BROKER_REFUSED;
}

broker_result loss_check_accept(loss_check *g, uint64_t world, error *err)
{
    if (g->known.worlds.count && !known_forests_has(&g->known, world))
        return refuse_lost_forest(g, "holds another in place of", err);
    /* A daemon that cannot keep a record never begins a forest, so it is safe for it to join one. */
    error problem;
    if (!g->has_recorded && !known_forests_add(&g->known, world, &problem))
        journal_write(g->broker->journal, (journal_entry){JOURNAL_WARN, .event = "state"}, "%s",
                      problem.text);
    g->has_recorded = true;
    return start_answering(g, err);
}

void loss_check_free(loss_check *g)
{
    natsSubscription_Destroy(g->answering);
    known_forests_free(&g->known);
}
