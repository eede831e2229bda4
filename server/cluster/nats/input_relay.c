#include "server/cluster/nats/input_relay.h"

#include <stdio.h>

#include "proto/base/clock.h"

/* So that a viewer on a border does not subscribe again and again. */
#define LINGER_S 10.0

typedef struct listening {
    uint64_t region;
    natsSubscription *subscription;
    double wanted_s;
} listening;

static broker_name subject_of(const relay *r, tile_key region)
{
    char what[40];
    snprintf(what, sizeof what, "hands.%d.%d", region.x, region.z);
    return broker_subject(r->broker, what);
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *context)
{
    (void)connection, (void)subscription;
    shared_inputs_receive(context, broker_data(message));
    natsMsg_Destroy(message);
}

static void listen_to(relay *r, tile_key region, double now_s)
{
    listening *l = id_map_get_or_new(&r->listenings, tile_id(region), sizeof *l);
    l->region = tile_id(region);
    l->wanted_s = now_s;
    if (!l->subscription &&
        natsConnection_Subscribe(&l->subscription, r->broker->connection, subject_of(r, region).text,
                                 on_message, r->inputs) == NATS_OK)
        atomic_fetch_add(&r->broker->subscribings, 1);
}

static void stop_listening(relay *r, double wanted_before_s)
{
    LIST(listening *) unwanted = {0};
    size_t cursor = 0;
    for (listening *l; (l = id_map_next(&r->listenings, &cursor));)
        if (l->wanted_s < wanted_before_s)
            LIST_PUSH(unwanted, l);
    for (size_t i = 0; i < unwanted.count; i++) {
        natsSubscription_Destroy(unwanted.items[i]->subscription);
        free(id_map_remove(&r->listenings, unwanted.items[i]->region));
    }
    atomic_fetch_add(&r->broker->subscribings, unwanted.count);
    free(unwanted.items);
}

static void run(void *context)
{
    relay *r = context;
    while (worker_thread_wait(&r->worker, 3600)) {
        shared_inputs_post post = shared_inputs_take_post(r->inputs);
        for (size_t i = 0; i < post.messages.count && broker_is_connected(r->broker); i++) {
            const shared_inputs_message *m = &post.messages.items[i];
            natsConnection_Publish(r->broker->connection, subject_of(r, m->region).text, m->data.data,
                                   (int)m->data.size);
        }
        const double now_s = clock_now_s();
        LIST_EACH(const tile_key, region, post.concerns)
            listen_to(r, *region, now_s);
        if (post.has_concerns)
            stop_listening(r, now_s - LINGER_S);
        shared_inputs_post_free(&post);
    }
}

void relay_init(relay *r, broker *b, shared_inputs *inputs)
{
    *r = (relay){.broker = b, .inputs = inputs};
    worker_thread_init(&r->worker, run, r);
    inputs->wake = worker_thread_wake;
    inputs->context = &r->worker;
}

void relay_free(relay *r)
{
    worker_thread_finish(&r->worker);
    stop_listening(r, INFINITY);
    id_map_free(&r->listenings);
}
