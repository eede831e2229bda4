#include "server/cluster/nats/broker.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    REPLICAS = 3,
    PING_EVERY_MS = 1000,
    PINGS_UNANSWERED = 3,
    RECONNECT_JITTER_MS = 100,
    CONNECT_WAIT_MS = 2000,
    CLOSE_WAIT_MS = 5000,
    SUBSCRIBING_BYTES = 40,
    MOST_NAME_CHARS = 32,
};

broker_name broker_subject(const broker *b, const char *what)
{
    broker_name name;
    snprintf(name.text, sizeof name.text, "sough.%.32s.%.80s", b->name, what);
    return name;
}

broker_name broker_store(const broker *b, const char *what)
{
    broker_name name;
    snprintf(name.text, sizeof name.text, "sough_%.32s_%.80s", b->name, what);
    return name;
}

/* The library begins its own words with a place in its source. */
static const char *cause_of(natsStatus status)
{
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last);
    const char *words = text && last == status ? strstr(text, "): ") : NULL;
    return words ? words + 3 : natsStatus_GetText(status);
}

static bool is_passing(jsErrCode code)
{
    return code == JSClusterNotAvailErr || code == JSClusterNotLeaderErr || code == JSClusterNoPeersErr ||
           code == JSClusterIncompleteErr || code == JSClusterNotAssignedErr || code == JSStreamOfflineErr ||
           code == JSStreamNameExistErr || code == JSStreamWrongLastSequenceErr;
}

broker_result broker_judge(const broker *b, natsStatus status, jsErrCode code, error *err)
{
    if (status == NATS_OK)
        return BROKER_DONE;
    error_set(err, "NATS at %s: %.150s", b->place,
              status == NATS_TIMEOUT || status == NATS_NO_RESPONDERS ? "JetStream does not answer"
                                                                     : cause_of(status));
    if (code == JSNoMessageFoundErr)
        return BROKER_ABSENT;
    if (code == JSStreamNotFoundErr)
        return BROKER_NO_STREAM;
    if (status == NATS_NO_RESPONDERS || is_passing(code))
        return BROKER_AWAY;
    return code || status == NATS_MAX_PAYLOAD ? BROKER_REFUSED : BROKER_SILENT;
}

/* Such as a subject that the user may not publish on, which is otherwise seen only as a silence. */
static void on_complaint(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                         void *context)
{
    (void)connection, (void)subscription;
    broker *b = context;
    if (atomic_exchange(&b->last_complaint, (int)status) != (int)status)
        journal_write(b->journal, (journal_entry){JOURNAL_WARN, .event = "nats"}, "NATS at %s: %s%s",
                      b->place, natsStatus_GetText(status),
                      status == NATS_NOT_PERMITTED
                          ? "; let this user publish and subscribe on sough.>, $JS.API.>, $KV.> and _INBOX.>"
                          : "");
}

static void set_manners(natsOptions *options, broker *b)
{
    natsOptions_SetName(options, "soughd");
    natsOptions_SetTimeout(options, CONNECT_WAIT_MS);
    natsOptions_SetWriteDeadline(options, CONNECT_WAIT_MS);
    natsOptions_SetPingInterval(options, PING_EVERY_MS);
    natsOptions_SetMaxPingsOut(options, PINGS_UNANSWERED);
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, BROKER_RECONNECT_EVERY_MS);
    natsOptions_SetReconnectJitter(options, RECONNECT_JITTER_MS, RECONNECT_JITTER_MS);
    /* Whatever waited for the link to come back would be stale. */
    natsOptions_SetReconnectBufSize(options, 1);
    natsOptions_SetFailRequestsOnDisconnect(options, true);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetNoEcho(options, true);
    natsOptions_UseGlobalMessageDelivery(options, true);
    natsOptions_SetErrorHandler(options, on_complaint, b);
}

static bool check_files(const cluster_def *def, error *err)
{
    const char *const paths[] = {def->credentials_path, def->ca_path, def->certificate_path, def->key_path};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (paths[i] && access(paths[i], R_OK) != 0)
            return error_at(err, paths[i], 0, "%s; give a file that the daemon's user can read",
                            strerror(errno));
    return true;
}

static bool set_security(natsOptions *options, const cluster_def *def, const server_list *servers, error *err)
{
    if (servers->has_password)
        natsOptions_SetUserInfo(options, servers->user, servers->password);
    else if (servers->user[0])
        natsOptions_SetToken(options, servers->user);
    if (def->credentials_path)
        natsOptions_SetUserCredentialsFromFiles(options, def->credentials_path, NULL);
    if ((servers->secure || def->ca_path || def->certificate_path) &&
        natsOptions_SetSecure(options, true) != NATS_OK)
        return error_set(err, "this nats.c was built without TLS; install one that has it");
    if (def->ca_path && natsOptions_LoadCATrustedCertificates(options, def->ca_path) != NATS_OK)
        return error_at(err, def->ca_path, 0, "no certificate could be read; give one in PEM form");
    const char *key_path = def->key_path ? def->key_path : def->certificate_path;
    if (def->certificate_path &&
        natsOptions_LoadCertificatesChain(options, def->certificate_path, key_path) != NATS_OK)
        return error_at(err, def->certificate_path, 0,
                        "no certificate and matching key could be read; give them in PEM form");
    return true;
}

static const char *cure_for(natsStatus status)
{
    if (status == NATS_CONNECTION_AUTH_FAILED || status == NATS_NOT_PERMITTED)
        return "give its login in SOUGH_NATS_LOGIN, or --nats-creds FILE";
    if (status == NATS_SSL_ERROR)
        return "check --nats-ca and --nats-cert, and that the URL has a name that is on the server's "
               "certificate";
    if (status == NATS_SECURE_CONNECTION_WANTED)
        return "turn TLS on there, or use nats://";
    return "check that nats-server is running there";
}

static bool dial(broker *b, const cluster_def *def, const server_list *servers, error *err)
{
    const char *urls[SERVERS_MOST];
    for (int i = 0; i < servers->count; i++)
        urls[i] = servers->urls[i];
    natsOptions *options = NULL;
    if (natsOptions_Create(&options) != NATS_OK)
        return error_set(err, "nats.c could not be started; raise the limit on processes");
    natsOptions_SetServers(options, urls, servers->count);
    set_manners(options, b);
    bool connected = set_security(options, def, servers, err);
    const natsStatus status = connected ? natsConnection_Connect(&b->connection, options) : NATS_OK;
    if (status != NATS_OK)
        connected = error_set(err, "cannot connect to NATS at %s: %.100s; %s", b->place, cause_of(status),
                              cure_for(status));
    natsOptions_Destroy(options);
    return connected;
}

bool broker_open(broker *b, const cluster_def *def, error *err)
{
    *b = (broker){.journal = def->journal, .name = def->name, .replicas = REPLICAS};
    const size_t length = strlen(def->name);
    if (length == 0 || length > MOST_NAME_CHARS ||
        strspn(def->name, "abcdefghijklmnopqrstuvwxyz0123456789-") < length)
        return error_set(err, "--cluster must be up to %d small letters, digits and hyphens",
                         MOST_NAME_CHARS);
    const server_list *servers = &b->servers;
    if (!servers_parse(def->urls, def->login, &b->servers, err) || !check_files(def, err))
        return false;
    snprintf(b->place, sizeof b->place, "%s%s", servers->urls[0], servers->count > 1 ? " and the rest" : "");
    if (!dial(b, def, servers, err))
        return false;
    if (natsConnection_GetMaxPayload(b->connection) < BROKER_MOST_MESSAGE_BYTES + 4096)
        return error_set(err, "NATS at %s takes only small messages; set its max_payload to 512KB or more",
                         b->place);
    jsOptions options;
    jsOptions_Init(&options);
    options.Wait = BROKER_WAIT_MS;
    return broker_judge(b, natsConnection_JetStream(&b->js, b->connection, &options), 0, err) == BROKER_DONE;
}

void broker_hang_up(broker *b)
{
    natsConnection_Close(b->connection);
}

void broker_free(broker *b)
{
    jsCtx_Destroy(b->js);
    natsConnection_Destroy(b->connection);
    nats_CloseAndWait(CLOSE_WAIT_MS);
}

bool broker_is_connected(const broker *b)
{
    return natsConnection_Status(b->connection) == NATS_CONN_STATUS_CONNECTED;
}

static natsStatus add_stream(broker *b, const char *name, const char *subjects, const char *echo,
                             jsStreamInfo **info, jsErrCode *code)
{
    jsRePublish republish = {.Source = subjects, .Destination = echo};
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Storage = js_FileStorage;
    /* If someone gives it a limit, edits are refused rather than forgotten. */
    config.Discard = js_DiscardNew;
    config.RePublish = echo ? &republish : NULL;
    config.Replicas = b->replicas;
    const natsStatus status = js_AddStream(info, b->js, &config, NULL, code);
    if (*code != JSStreamReplicasNotSupportedErr)
        return status;
    config.Replicas = 1;
    return js_AddStream(info, b->js, &config, NULL, code);
}

/* Frees `info`, which may be NULL. */
static void take_stream_info(broker *b, jsStreamInfo *info, uint64_t *last_position)
{
    if (info) {
        b->replicas = (int)info->Config->Replicas;
        *last_position = info->State.LastSeq;
    }
    jsStreamInfo_Destroy(info);
}

broker_result broker_find_stream(broker *b, const char *what, uint64_t *last_position, error *err)
{
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    const natsStatus status = js_GetStreamInfo(&info, b->js, broker_store(b, what).text, NULL, &code);
    if (status == NATS_NO_RESPONDERS || code == JSNotEnabledErr || code == JSNotEnabledForAccountErr) {
        error_set(err, "NATS at %s has no JetStream for this user; start it with --jetstream", b->place);
        return BROKER_REFUSED;
    }
    const broker_result result = broker_judge(b, status, code, err);
    take_stream_info(b, info, last_position);
    return result;
}

broker_result broker_ensure_stream(broker *b, const char *what, const char *subjects, const char *echo,
                                   uint64_t *last_position, error *err)
{
    broker_result result = broker_find_stream(b, what, last_position, err);
    if (result != BROKER_NO_STREAM)
        return result;
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    const natsStatus status = add_stream(b, broker_store(b, what).text, subjects, echo, &info, &code);
    result = broker_judge(b, status, code, err);
    take_stream_info(b, info, last_position);
    return result;
}

broker_result broker_store_message(broker *b, const char *subject, bytes data, jsPubOptions *options,
                                   uint64_t *position, error *err)
{
    if (!broker_is_connected(b)) {
        error_set(err, "there is no connection to NATS at %s", b->place);
        return BROKER_AWAY;
    }
    jsPubAck *ack = NULL;
    jsErrCode code = 0;
    const natsStatus status = js_Publish(&ack, b->js, subject, data.data, (int)data.size, options, &code);
    if (ack && position)
        *position = ack->Sequence;
    jsPubAck_Destroy(ack);
    return broker_judge(b, status, code, err);
}

broker_counts broker_count(broker *b)
{
    uint64_t messages_in = 0, bytes_in = 0, messages_out = 0, bytes_out = 0, reconnections = 0;
    natsStatistics *counts = NULL;
    if (natsStatistics_Create(&counts) == NATS_OK &&
        natsConnection_GetStats(b->connection, counts) == NATS_OK)
        natsStatistics_GetCounts(counts, &messages_in, &bytes_in, &messages_out, &bytes_out, &reconnections);
    natsStatistics_Destroy(counts);
    const uint64_t subscribings = atomic_load(&b->subscribings);
    return (broker_counts){messages_in + messages_out + subscribings,
                           bytes_in + bytes_out + SUBSCRIBING_BYTES * subscribings, reconnections};
}
