/* How the SDK reaches a forest in this process. The two are in different libraries, so that a game that only
 * streams links no solver. Each has its own heap, so bytes cross only as loans. */
#pragma once

#include "clients/c/include/sough.h"
#include "proto/base/error.h"
#include "proto/wire/framing.h"

enum {
    FOREST_PORT_VERSION = 1 /* raise it with any change to the struct */
};

/* The first member of a sough_forest. */
typedef struct forest_port {
    uint32_t version;
    sough_allocator allocator;
    const char *end_code; /* once the forest has failed or been closed; NULL until then */
    error end_reason;
    double render_tick;

    /* Returns the new client's id. The forest's struct lasts until each that has joined has left. */
    uint64_t (*join)(sough_forest *forest);
    void (*leave)(sough_forest *forest, uint64_t client);

    /* Takes whole messages, and handles them before it returns. */
    bool (*send)(sough_forest *forest, uint64_t client, bytes messages, error *err);

    /* What the client has been sent since the last call. It is good until the next call on the forest. */
    bytes (*receive)(sough_forest *forest, uint64_t client);
} forest_port;
