#include "server/driver/mailbox.h"

#include <string.h>

#include "proto/base/clock.h"

enum {
    OUTBOX_ROOM_BYTES = 1 << 20
};

void mailbox_init(mailbox *m)
{
    *m = (mailbox){0};
    if (uv_mutex_init(&m->lock) != 0 || uv_cond_init(&m->changed) != 0)
        abort();
}

in_message in_message_of_request(const request *r)
{
    in_message l = {.kind = IN_MESSAGE_REQUEST, .request = *r};
    if (r->kind == REQUEST_PINS)
        l.request.pins.items = memory_copy(r->pins.items, r->pins.count, sizeof(pin));
    if (r->kind == REQUEST_HELLO) {
        l.request.hello.cached.data = memory_copy(r->hello.cached.data, r->hello.cached.size, 1);
        l.request.hello.token = (bytes){0};
    }
    bytes *bulk[2];
    for (int i = request_bulk(&l.request, bulk); i-- > 0;)
        bulk[i]->data = memory_copy(bulk[i]->data, bulk[i]->size, 1);
    return l;
}

void in_message_free(in_message *l)
{
    if (l->kind == IN_MESSAGE_REQUEST && l->request.kind == REQUEST_HELLO)
        free((void *)l->request.hello.cached.data);
    if (l->kind == IN_MESSAGE_REQUEST && l->request.kind == REQUEST_PINS)
        free(l->request.pins.items);
    bytes *bulk[2];
    for (int i = l->kind == IN_MESSAGE_REQUEST ? request_bulk(&l->request, bulk) : 0; i-- > 0;)
        free((void *)bulk[i]->data);
    buffer_free(&l->echo);
}

void in_message_list_drop_first(in_message_list *list, size_t *first)
{
    if (*first <= list->count / 2)
        return;
    list->count -= *first;
    memmove(list->items, list->items + *first, list->count * sizeof(in_message));
    *first = 0;
}

void mailbox_free(mailbox *m)
{
    for (size_t i = 0; i < m->inbox.count; i++)
        in_message_free(&m->inbox.items[i]);
    for (size_t i = 0; i < m->outbox.count; i++)
        buffer_free(&m->outbox.items[i].messages);
    free(m->inbox.items);
    free(m->outbox.items);
    uv_cond_destroy(&m->changed);
    uv_mutex_destroy(&m->lock);
}

static void unlock_and_signal(mailbox *m)
{
    uv_mutex_unlock(&m->lock);
    uv_cond_signal(&m->changed);
}

void mailbox_post_in(mailbox *m, in_message l, bool urgent)
{
    uv_mutex_lock(&m->lock);
    LIST_PUSH(m->inbox, l);
    m->urgent |= urgent;
    uv_mutex_unlock(&m->lock);
    if (urgent)
        uv_cond_signal(&m->changed);
}

void mailbox_take_out(mailbox *m, out_message_list *empty)
{
    uv_mutex_lock(&m->lock);
    const out_message_list full = m->outbox;
    m->outbox = *empty;
    *empty = full;
    m->outbox_bytes = 0;
    unlock_and_signal(m);
}

void mailbox_set_congested(mailbox *m, bool congested)
{
    uv_mutex_lock(&m->lock);
    m->congested = congested;
    unlock_and_signal(m);
}

void mailbox_wake(void *m)
{
    mailbox *post = m;
    uv_mutex_lock(&post->lock);
    post->urgent = true;
    unlock_and_signal(post);
}

void mailbox_stop(mailbox *m)
{
    uv_mutex_lock(&m->lock);
    m->stopping = true;
    unlock_and_signal(m);
}

static bool has_room(const mailbox *m)
{
    return !m->congested && m->outbox_bytes < OUTBOX_ROOM_BYTES;
}

mailbox_news mailbox_wait(mailbox *m, double deadline_s, bool wants_room, in_message_list *empty)
{
    uv_mutex_lock(&m->lock);
    while (!m->urgent && !m->stopping && !(wants_room && has_room(m))) {
        const double wait_s = fmin(deadline_s - clock_now_s(), 3600);
        if (wait_s <= 0)
            break;
        (void)uv_cond_timedwait(&m->changed, &m->lock, (uint64_t)(wait_s * 1e9) + 1);
    }
    const in_message_list full = m->inbox;
    m->inbox = *empty;
    *empty = full;
    m->urgent = false;
    const mailbox_news news = {.stopping = m->stopping, .has_room = has_room(m)};
    uv_mutex_unlock(&m->lock);
    return news;
}

void mailbox_post_out(mailbox *m, out_message_list *outbox)
{
    if (outbox->count == 0)
        return;
    uv_mutex_lock(&m->lock);
    for (size_t i = 0; i < outbox->count; i++) {
        LIST_PUSH(m->outbox, outbox->items[i]);
        m->outbox_bytes += outbox->items[i].messages.size;
    }
    uv_mutex_unlock(&m->lock);
    outbox->count = 0;
    uv_async_send(m->doorbell);
}

void mailbox_post_vitals(mailbox *m, const vitals *v)
{
    uv_mutex_lock(&m->lock);
    m->vitals = *v;
    uv_mutex_unlock(&m->lock);
}

vitals mailbox_read_vitals(mailbox *m)
{
    uv_mutex_lock(&m->lock);
    const vitals latest = m->vitals;
    uv_mutex_unlock(&m->lock);
    return latest;
}
