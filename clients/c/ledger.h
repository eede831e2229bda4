/* What a client must remember in order to outlast a connection: its latest inputs, and the requests that are
 * yet to be answered. A zeroed one is empty. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/wire/request.h"

enum {
    LEDGER_MAX_REQUESTS = 65536
};

typedef struct ledger {
    id_map inputs;              /* of buffer, by what each sets */
    id_map unanswered;          /* by id */
    uint64_t first_id, last_id; /* that may be unanswered */
    uint64_t lost_through_id;   /* those up to this that are unsafe to repeat will get no answer */
    uint64_t next_lost_id;
    bool follows_events;
    uint64_t events_request, last_event;
    uint64_t asked_after; /* how far the answer to that request has got */
} ledger;

/* Call it for each request as it is queued. Returns false if out of memory. */
bool ledger_note(ledger *l, const request *r);
void ledger_answer(ledger *l, uint64_t id, bool accepted);

/* The request to follow events has been answered, with those up to `latest` sent before it; and more have
 * come. */
void ledger_follow_events(ledger *l, uint64_t latest);
void ledger_reach_event(ledger *l, uint64_t sequence);

/* The connection has ended. ledger_take_lost() then gives each request that is not worth repeating, and 0. */
void ledger_disconnect(ledger *l);
uint64_t ledger_take_lost(ledger *l);

/* Appends the request for the events after the last that came, if they are wanted. */
void ledger_resume_events(const ledger *l, buffer *out);

/* Appends the inputs, and then the other unanswered requests in their order. */
void ledger_replay(const ledger *l, buffer *out);

void ledger_free(ledger *l);
