#include "lod/session/step_order.h"

static bool handle(in_message *m)
{
    if (session_handle(m, INFINITY) != PROGRESS_DONE)
        return false;
    if (m->session->has_closed)
        session_free(m->session);
    return true;
}

/* Whether a message can be handled in the middle of a step: it asks for no change and jumps no queue. */
static bool may_cut_in(const request_handler *h, const in_message *m)
{
    return m->session->client.id != h->stepper.client && m->session->waiting == 0 &&
           (m->kind != IN_MESSAGE_REQUEST || m->request.kind == REQUEST_HELLO ||
            m->request.kind == REQUEST_STATS);
}

/* Nobody waits for these steps any more, and a mistyped one could last for hours. */
static void abandon_steps(in_message_queue *waiting, request_handler *h, const session *s)
{
    if (h->stepper.client == s->client.id)
        h->step_ticks_left = 0;
    for (size_t i = waiting->first; i < waiting->all.count; i++)
        if (waiting->all.items[i].session == s && in_message_asks(&waiting->all.items[i], REQUEST_STEP))
            waiting->all.items[i].request.step_ticks = 0;
}

void step_order_resume(in_message_queue *waiting, const request_handler *h)
{
    /* The order must not depend on the disk, so only more edits may join those that are being stored. */
    for (in_message *m; (m = in_message_queue_first(waiting)) && h->step_ticks_left == 0 &&
                        (edit_writer_is_idle(&h->edits) || in_message_asks(m, REQUEST_EDIT));) {
        session *s = m->session;
        s->waiting--;
        if (!handle(m)) {
            s->waiting++;
            return;
        }
        in_message_queue_pop(waiting);
    }
}

void step_order_receive(in_message_queue *waiting, in_message *m)
{
    request_handler *h = &m->session->shared->handler;
    if (m->kind == IN_MESSAGE_CLOSE)
        abandon_steps(waiting, h, m->session);
    if (h->step_ticks_left > 0 && may_cut_in(h, m)) {
        handle(m);
    } else {
        m->session->waiting++;
        LIST_PUSH(waiting->all, *m);
    }
    step_order_resume(waiting, h);
}
