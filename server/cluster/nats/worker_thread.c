#include "server/cluster/nats/worker_thread.h"

#include <stdlib.h>

#include "proto/base/clock.h"

void worker_thread_init(worker_thread *c, uv_thread_cb run, void *context)
{
    *c = (worker_thread){run, .context = context};
    if (uv_mutex_init(&c->lock) != 0 || uv_cond_init(&c->disturbed) != 0)
        abort();
}

bool worker_thread_start(worker_thread *c, error *err)
{
    const int status = uv_thread_create(&c->thread, c->run, c->context);
    c->started = status == 0;
    return c->started ||
           error_set(err, "cannot start a thread: %s; raise the limit on processes", uv_strerror(status));
}

static void raise_flag(worker_thread *c, bool *flag)
{
    uv_mutex_lock(&c->lock);
    *flag = true;
    uv_cond_signal(&c->disturbed);
    uv_mutex_unlock(&c->lock);
}

void worker_thread_wake(void *c)
{
    raise_flag(c, &((worker_thread *)c)->rung);
}

bool worker_thread_wait(worker_thread *c, double seconds)
{
    const double deadline_s = clock_now_s() + seconds;
    uv_mutex_lock(&c->lock);
    while (!c->rung && !c->stopping && (seconds = deadline_s - clock_now_s()) > 0)
        (void)uv_cond_timedwait(&c->disturbed, &c->lock, (uint64_t)(1e9 * seconds) + 1);
    c->rung = false;
    const bool goes_on = !c->stopping;
    uv_mutex_unlock(&c->lock);
    return goes_on;
}

void worker_thread_stop(worker_thread *c)
{
    raise_flag(c, &c->stopping);
}

void worker_thread_finish(worker_thread *c)
{
    worker_thread_stop(c);
    if (c->started)
        uv_thread_join(&c->thread);
    uv_cond_destroy(&c->disturbed);
    uv_mutex_destroy(&c->lock);
}
