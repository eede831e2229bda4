#include "server/report/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "proto/base/buffer.h"
#include "proto/base/memory.h"

enum {
    MOST_WAITING_BYTES = 256 << 10
};

struct spool {
    int descriptor;
    pthread_t thread;
    buffer writing; /* the thread's */
    pthread_mutex_t lock;
    pthread_cond_t disturbed;
    buffer waiting;
    bool closing;
};

/* The only place where the thread can be cancelled. What cannot be written at all is dropped. */
static void write_out(spool *s)
{
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
    for (size_t done = 0; done < s->writing.size;) {
        const ssize_t count = write(s->descriptor, s->writing.data + done, s->writing.size - done);
        if (count > 0)
            done += (size_t)count;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){s->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
    }
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    s->writing.size = 0;
}

static void *run(void *context)
{
    spool *s = context;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    for (bool closing = false; !closing;) {
        pthread_mutex_lock(&s->lock);
        while (s->waiting.size == 0 && !s->closing)
            pthread_cond_wait(&s->disturbed, &s->lock);
        const buffer full = s->waiting;
        s->waiting = s->writing;
        s->writing = full;
        closing = s->closing;
        pthread_mutex_unlock(&s->lock);
        write_out(s);
    }
    return NULL;
}

static void release(spool *s)
{
    pthread_cond_destroy(&s->disturbed);
    pthread_mutex_destroy(&s->lock);
    buffer_free(&s->waiting);
    buffer_free(&s->writing);
    free(s);
}

spool *spool_open(int descriptor)
{
    spool *s = NEW(spool, 1);
    s->descriptor = descriptor;
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->disturbed, NULL);
    if (pthread_create(&s->thread, NULL, run, s) == 0)
        return s;
    release(s);
    return NULL;
}

bool spool_write(spool *s, const char *text, size_t size)
{
    pthread_mutex_lock(&s->lock);
    const bool fits = s->waiting.size + size <= MOST_WAITING_BYTES;
    if (fits)
        buffer_append(&s->waiting, text, size);
    pthread_cond_signal(&s->disturbed);
    pthread_mutex_unlock(&s->lock);
    return fits;
}

void spool_close(spool *s)
{
    pthread_mutex_lock(&s->lock);
    s->closing = true;
    pthread_cond_signal(&s->disturbed);
    pthread_mutex_unlock(&s->lock);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(s->thread, NULL, &deadline) != 0) {
        pthread_cancel(s->thread);
        pthread_join(s->thread, NULL);
    }
    release(s);
}
