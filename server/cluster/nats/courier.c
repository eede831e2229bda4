#include "server/cluster/nats/courier.h"

#include "server/cluster/nats/archive.h"

void courier_init(courier *c, broker *b, void (*wake)(void *context), void *context)
{
    *c = (courier){.broker = b, .wake = wake, .context = context};
    chore_init(&c->chore);
}

static void run(void *context)
{
    courier *c = context;
    while (chore_wait(&c->chore, 3600)) {
        uv_mutex_lock(&c->chore.lock);
        const bool has_errand = c->is_out;
        uv_mutex_unlock(&c->chore.lock);
        if (!has_errand)
            continue;
        c->report.result = broker_store_message(c->broker, broker_subject(c->broker, LOG_STREAM).text,
                                                bytes_of(&c->message), NULL, NULL, &c->report.problem);
        buffer_free(&c->message);
        uv_mutex_lock(&c->chore.lock);
        c->is_out = false;
        uv_mutex_unlock(&c->chore.lock);
        c->wake(c->context);
    }
}

bool courier_start(courier *c, error *err)
{
    return chore_start(&c->chore, run, c, err);
}

void courier_free(courier *c)
{
    chore_finish(&c->chore);
    buffer_free(&c->message);
}

bool courier_is_back(courier *c, courier_report *out)
{
    uv_mutex_lock(&c->chore.lock);
    const bool is_back = !c->is_out;
    if (is_back) {
        *out = c->report;
        c->report.batch = 0;
    }
    uv_mutex_unlock(&c->chore.lock);
    return is_back;
}

void courier_send(courier *c, uint64_t batch_id, buffer message)
{
    uv_mutex_lock(&c->chore.lock);
    c->is_out = true;
    c->message = message;
    c->report.batch = batch_id;
    uv_mutex_unlock(&c->chore.lock);
    chore_ring(&c->chore);
}
