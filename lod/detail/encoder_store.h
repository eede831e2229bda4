/* Encoders that nobody holds, kept for as long as a query could ask about them. */
#pragma once

#include "lod/detail/track_encoder.h"

typedef struct retired_encoder {
    track_encoder *encoder;
    uint64_t tick;
} retired_encoder;

/* A zeroed one is ready. */
typedef struct encoder_store {
    LIST(retired_encoder) retired;
    size_t first_retired;
    uint64_t opened; /* encoders, each of which takes the count as its serial */
} encoder_store;

void encoder_store_sweep(encoder_store *store, uint64_t tick);
void encoder_store_close(encoder_store *store);
