/* Messages on their way to clients, in the order in which they were written. A client is named by a number
 * that is never used again, so a message for one that has gone is simply dropped. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/answer.h"

typedef struct out_message {
    uint64_t client;
    buffer messages;
} out_message;

typedef LIST(out_message) out_message_list;

/* Who asked for something. A request without an id gets no answer. */
typedef struct requester {
    uint64_t client, request;
    bool has_id;
} requester;

/* An empty message for that client, good until the next is added. */
static inline buffer *outbox_add(out_message_list *outbox, uint64_t client)
{
    LIST_PUSH(*outbox, (out_message){.client = client});
    return &outbox->items[outbox->count - 1].messages;
}

static inline void outbox_confirm(out_message_list *outbox, requester to, uint64_t tick)
{
    if (to.has_id)
        wire_write_done(outbox_add(outbox, to.client), to.request, tick);
}

static inline void outbox_fail(out_message_list *outbox, requester to, const char *code, const char *message)
{
    if (to.has_id)
        wire_write_error(outbox_add(outbox, to.client), to.request, code, message);
}
