#include "server/cluster/nats/chore.h"

#include <stdlib.h>

#include "proto/base/clock.h"

void chore_init(chore *c)
{
    *c = (chore){.started = false};
    if (uv_mutex_init(&c->lock) != 0 || uv_cond_init(&c->stirred) != 0)
        abort();
}

bool chore_start(chore *c, uv_thread_cb run, void *context, error *err)
{
    const int status = uv_thread_create(&c->thread, run, context);
    c->started = status == 0;
    return c->started ||
           error_set(err, "cannot start a thread: %s; raise the limit on processes", uv_strerror(status));
}

static void raise_flag(chore *c, bool *flag)
{
    uv_mutex_lock(&c->lock);
    *flag = true;
    uv_cond_signal(&c->stirred);
    uv_mutex_unlock(&c->lock);
}

void chore_ring(void *c)
{
    raise_flag(c, &((chore *)c)->rung);
}

bool chore_wait(chore *c, double seconds)
{
    const double deadline_s = clock_now_s() + seconds;
    uv_mutex_lock(&c->lock);
    while (!c->rung && !c->stopping && (seconds = deadline_s - clock_now_s()) > 0)
        (void)uv_cond_timedwait(&c->stirred, &c->lock, (uint64_t)(1e9 * seconds) + 1);
    c->rung = false;
    const bool goes_on = !c->stopping;
    uv_mutex_unlock(&c->lock);
    return goes_on;
}

void chore_stop(chore *c)
{
    raise_flag(c, &c->stopping);
}

void chore_finish(chore *c)
{
    chore_stop(c);
    if (c->started)
        uv_thread_join(&c->thread);
    uv_cond_destroy(&c->stirred);
    uv_mutex_destroy(&c->lock);
}
