#include "server/driver/mail.h"

#include <string.h>

#include "proto/base/clock.h"

enum {
    OUTBOX_ROOM_BYTES = 1 << 20
};

void mail_init(mail *m)
{
    *m = (mail){0};
    if (uv_mutex_init(&m->lock) != 0 || uv_cond_init(&m->changed) != 0)
        abort();
}

letter letter_of_request(const request *r)
{
    letter l = {.kind = LETTER_REQUEST, .request = *r};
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

void letter_free(letter *l)
{
    if (l->kind == LETTER_REQUEST && l->request.kind == REQUEST_HELLO)
        free((void *)l->request.hello.cached.data);
    if (l->kind == LETTER_REQUEST && l->request.kind == REQUEST_PINS)
        free(l->request.pins.items);
    bytes *bulk[2];
    for (int i = l->kind == LETTER_REQUEST ? request_bulk(&l->request, bulk) : 0; i-- > 0;)
        free((void *)bulk[i]->data);
    buffer_free(&l->echo);
}

void letter_list_drop_first(letter_list *list, size_t *first)
{
    if (*first <= list->count / 2)
        return;
    list->count -= *first;
    memmove(list->items, list->items + *first, list->count * sizeof(letter));
    *first = 0;
}

void mail_free(mail *m)
{
    for (size_t i = 0; i < m->inbox.count; i++)
        letter_free(&m->inbox.items[i]);
    for (size_t i = 0; i < m->outbox.count; i++)
        buffer_free(&m->outbox.items[i].messages);
    free(m->inbox.items);
    free(m->outbox.items);
    uv_cond_destroy(&m->changed);
    uv_mutex_destroy(&m->lock);
}

static void unlock_and_signal(mail *m)
{
    uv_mutex_unlock(&m->lock);
    uv_cond_signal(&m->changed);
}

void mail_post_letter(mail *m, letter l, bool urgent)
{
    uv_mutex_lock(&m->lock);
    LIST_PUSH(m->inbox, l);
    m->urgent |= urgent;
    uv_mutex_unlock(&m->lock);
    if (urgent)
        uv_cond_signal(&m->changed);
}

void mail_take_parcels(mail *m, parcel_list *empty)
{
    uv_mutex_lock(&m->lock);
    const parcel_list full = m->outbox;
    m->outbox = *empty;
    *empty = full;
    m->outbox_bytes = 0;
    unlock_and_signal(m);
}

void mail_set_congested(mail *m, bool congested)
{
    uv_mutex_lock(&m->lock);
    m->congested = congested;
    unlock_and_signal(m);
}

void mail_wake(void *m)
{
    mail *post = m;
    uv_mutex_lock(&post->lock);
    post->urgent = true;
    unlock_and_signal(post);
}

void mail_stop(mail *m)
{
    uv_mutex_lock(&m->lock);
    m->stopping = true;
    unlock_and_signal(m);
}

static bool has_room(const mail *m)
{
    return !m->congested && m->outbox_bytes < OUTBOX_ROOM_BYTES;
}

mail_news mail_wait(mail *m, double deadline_s, bool wants_room, letter_list *empty)
{
    uv_mutex_lock(&m->lock);
    while (!m->urgent && !m->stopping && !(wants_room && has_room(m))) {
        const double wait_s = fmin(deadline_s - clock_now_s(), 3600);
        if (wait_s <= 0)
            break;
        (void)uv_cond_timedwait(&m->changed, &m->lock, (uint64_t)(wait_s * 1e9) + 1);
    }
    const letter_list full = m->inbox;
    m->inbox = *empty;
    *empty = full;
    m->urgent = false;
    const mail_news news = {.stopping = m->stopping, .has_room = has_room(m)};
    uv_mutex_unlock(&m->lock);
    return news;
}

void mail_post_parcels(mail *m, parcel_list *parcels)
{
    if (parcels->count == 0)
        return;
    uv_mutex_lock(&m->lock);
    for (size_t i = 0; i < parcels->count; i++) {
        LIST_PUSH(m->outbox, parcels->items[i]);
        m->outbox_bytes += parcels->items[i].messages.size;
    }
    uv_mutex_unlock(&m->lock);
    parcels->count = 0;
    uv_async_send(m->doorbell);
}

void mail_post_vitals(mail *m, const vitals *v)
{
    uv_mutex_lock(&m->lock);
    m->vitals = *v;
    uv_mutex_unlock(&m->lock);
}

vitals mail_read_vitals(mail *m)
{
    uv_mutex_lock(&m->lock);
    const vitals latest = m->vitals;
    uv_mutex_unlock(&m->lock);
    return latest;
}
