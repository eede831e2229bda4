#include "server/cluster/nats/log_publisher.h"

#include "server/cluster/nats/archive.h"

static void run(void *context)
{
    log_publisher *c = context;
    while (worker_thread_wait(&c->worker, 3600)) {
        uv_mutex_lock(&c->worker.lock);
        const bool has_errand = c->is_out;
        uv_mutex_unlock(&c->worker.lock);
        if (!has_errand)
            continue;
        c->report.result = broker_store_message(c->broker, broker_subject(c->broker, LOG_STREAM).text,
                                                bytes_of(&c->message), NULL, NULL, &c->report.problem);
        buffer_free(&c->message);
        uv_mutex_lock(&c->worker.lock);
        c->is_out = false;
        uv_mutex_unlock(&c->worker.lock);
        c->wake(c->context);
    }
}

void log_publisher_init(log_publisher *c, broker *b, void (*wake)(void *context), void *context)
{
    *c = (log_publisher){.broker = b, .wake = wake, .context = context};
    worker_thread_init(&c->worker, run, c);
}

void log_publisher_free(log_publisher *c)
{
    worker_thread_finish(&c->worker);
    buffer_free(&c->message);
}

bool log_publisher_has_result(log_publisher *c, log_publisher_report *out)
{
    uv_mutex_lock(&c->worker.lock);
    const bool is_back = !c->is_out;
    if (is_back) {
        *out = c->report;
        c->report.batch = 0;
    }
    uv_mutex_unlock(&c->worker.lock);
    return is_back;
}

void log_publisher_send(log_publisher *c, uint64_t batch_id, buffer message)
{
    uv_mutex_lock(&c->worker.lock);
    c->is_out = true;
    c->message = message;
    c->report.batch = batch_id;
    uv_mutex_unlock(&c->worker.lock);
    worker_thread_wake(&c->worker);
}
