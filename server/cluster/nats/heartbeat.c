#include "server/cluster/nats/heartbeat.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/clock.h"

#define BUCKET "nodes"
#define ANNOUNCE_EVERY_S 1.0

enum {
    KEY_LIFE_MS = 6000,
    FIRST_MEASURES = 4,
    MEASURE_EVERY = 3, /* announcements */
};

static broker_name key_of(const heartbeat *h)
{
    broker_name key;
    snprintf(key.text, sizeof key.text, "%" PRIu64, h->cluster->roster.own_id);
    return key;
}

static void hear(roster *r, bytes value)
{
    node heard;
    if (node_read(value, &heard, &(error){0}))
        roster_hear(r, &heard, clock_now_s());
}

/* A key that is deleted comes with no value, and one that expires does not come. */
static void on_announcement(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                            void *context)
{
    (void)connection, (void)subscription;
    if (broker_data(message).size)
        hear(context, broker_data(message));
    else
        roster_forget(context, strtoull(strrchr(natsMsg_GetSubject(message), '.') + 1, NULL, 10));
    natsMsg_Destroy(message);
}

/* Such as 2027-01-05T09:30:12.0971Z. nats.c would read it in the local time zone. */
static double unix_time_s(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!rest || rest[0] == '\0' || rest[strlen(rest) - 1] != 'Z')
        return NAN;
    return (double)timegm(&parts) + (rest[0] == '.' ? strtod(rest, NULL) : 0);
}

static broker_result read_stamp(heartbeat *h, uint64_t revision, double *stamp_s, error *err)
{
    char subject[sizeof(broker_name) + 32], question[48];
    snprintf(subject, sizeof subject, "$JS.API.STREAM.MSG.GET.KV_%s", broker_store(h->broker, BUCKET).text);
    snprintf(question, sizeof question, "{\"seq\":%" PRIu64 "}", revision);
    natsMsg *reply = NULL;
    const natsStatus status =
        natsConnection_RequestString(&reply, h->broker->connection, subject, question, BROKER_WAIT_MS);
    if (status != NATS_OK)
        return broker_judge(h->broker, status, 0, err);
    json_t *answer = json_loadb(natsMsg_GetData(reply), broker_data(reply).size, 0, NULL);
    *stamp_s = unix_time_s(json_string_value(json_object_get(json_object_get(answer, "message"), "time")));
    json_decref(answer);
    natsMsg_Destroy(reply);
    error_set(err, "NATS at %s did not say what time it is", h->broker->place);
    return isnan(*stamp_s) ? BROKER_AWAY : BROKER_DONE;
}

static broker_result announce(heartbeat *h, bool measures, error *err)
{
    cluster *c = h->cluster;
    const node own = roster_own(&c->roster);
    buffer value = {0};
    node_write(&own, &value);
    uint64_t revision = 0;
    const double sent_s = clock_now_s();
    const natsStatus status = kvStore_Put(&revision, h->bucket, key_of(h).text, value.data, (int)value.size);
    const double heard_s = clock_now_s();
    buffer_free(&value);
    if (status != NATS_OK || !measures)
        return broker_judge(h->broker, status, 0, err);
    double stamp_s = NAN;
    const broker_result result = read_stamp(h, revision, &stamp_s, err);
    if (result == BROKER_DONE)
        shared_clock_measure(&c->clock, sent_s, stamp_s, heard_s);
    return result;
}

/* Each change is published on a plain subject too, which needs no consumer. */
static natsStatus open_bucket(heartbeat *h)
{
    broker *b = h->broker;
    const broker_name name = broker_store(b, BUCKET), echo = broker_subject(b, "node.>");
    natsStatus status = js_KeyValue(&h->bucket, b->js, name.text);
    if (status != NATS_NOT_FOUND)
        return status;
    char keys[sizeof name + 8];
    snprintf(keys, sizeof keys, "$KV.%s.>", name.text);
    kvConfig config;
    kvConfig_Init(&config);
    config.Bucket = name.text;
    config.History = 1;
    config.TTL = KEY_LIFE_MS * INT64_C(1000000);
    config.Replicas = b->replicas;
    config.RePublish = &(jsRePublish){.Source = keys, .Destination = echo.text};
    return js_CreateKeyValue(&h->bucket, b->js, &config);
}

/* Any that this misses will be heard within a second. */
static void read_bucket(heartbeat *h)
{
    kvWatcher *watcher = NULL;
    if (kvStore_WatchAll(&watcher, h->bucket, &(kvWatchOptions){.IgnoreDeletes = true}) != NATS_OK)
        return;
    /* A NULL entry follows those that were there at the start. */
    for (kvEntry *entry = NULL; kvWatcher_Next(&entry, watcher, BROKER_WAIT_MS) == NATS_OK && entry;) {
        hear(&h->cluster->roster, (bytes){kvEntry_Value(entry), (size_t)kvEntry_ValueLen(entry)});
        kvEntry_Destroy(entry);
    }
    kvWatcher_Destroy(watcher);
}

broker_result heartbeat_first(heartbeat *h, error *err)
{
    broker *b = h->broker;
    natsStatus status = h->bucket ? NATS_OK : open_bucket(h);
    if (status == NATS_OK && !h->hearing)
        status = natsConnection_Subscribe(&h->hearing, b->connection, broker_subject(b, "node.*").text,
                                          on_announcement, &h->cluster->roster);
    broker_result result = broker_judge(b, status, 0, err);
    for (int i = 0; i < FIRST_MEASURES && result == BROKER_DONE; i++)
        result = announce(h, true, err);
    if (result == BROKER_DONE)
        read_bucket(h);
    return result;
}

static void run(void *context)
{
    heartbeat *h = context;
    for (uint64_t count = 1; worker_thread_wait(&h->worker, ANNOUNCE_EVERY_S); count++) {
        const broker_counts counts = broker_count(h->broker);
        roster_describe_link(&h->cluster->roster, (float)(1e3 * shared_clock_error_s(&h->cluster->clock)),
                             counts.messages, counts.bytes);
        if (broker_is_connected(h->broker))
            announce(h, count % MEASURE_EVERY == 0, &(error){0});
    }
}

void heartbeat_init(heartbeat *h, broker *b, cluster *c)
{
    *h = (heartbeat){.broker = b, .cluster = c};
    worker_thread_init(&h->worker, run, h);
    c->roster.wake = worker_thread_wake;
    c->roster.context = &h->worker;
}

void heartbeat_free(heartbeat *h)
{
    worker_thread_finish(&h->worker);
    if (h->bucket && broker_is_connected(h->broker))
        kvStore_Delete(h->bucket, key_of(h).text);
    natsSubscription_Destroy(h->hearing);
    kvStore_Destroy(h->bucket);
}
