/* Where in a log the latest ids went, so that a retry is known as one. A zeroed struct is empty. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/id_map.h"

enum {
    RECEIPTS_KEPT = 65536
};

typedef struct receipt {
    uint64_t id, sequence, tick;
    uint64_t digest; /* from edit_digest(); a half that is 0 is unknown */
    uint64_t is_cancelled;
} receipt;

typedef struct receipts {
    receipt *ring;
    uint64_t count; /* ever added */
    id_map by_id;
} receipts;

const receipt *receipts_find(const receipts *all, uint64_t id);

/* Does nothing for id 0, or one that is known. */
void receipts_add(receipts *all, receipt added);

void receipts_cancel(receipts *all, uint64_t id);

/* Whether an edit with this digest is the one that the receipt is for. */
bool receipt_matches(const receipt *r, uint64_t digest);

/* Appends them, oldest first. */
void receipts_list(const receipts *all, buffer *out);

/* Leaves it empty. */
void receipts_free(receipts *all);
