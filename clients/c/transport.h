/* What carries a client's bytes, for one connection after another: a socket, a forest in this process,
 * or both for local sway.
 * Nothing here waits. */
#pragma once

#include "clients/c/dialer.h"
#include "clients/c/system.h"
#include "proto/base/buffer.h"

typedef struct transport transport;

typedef struct transport_calls {
    /* Begins to connect. Call `close` even if it fails. */
    bool (*open)(transport *t, const dial_target *target, bool has_token, error *err);
    void (*close)(transport *t);
    void (*destroy)(transport *t);

    /* Sends what it can, and removes that from `output`. Returns the bytes removed, or -1 on failure. */
    ptrdiff_t (*send)(transport *t, buffer *output, error *err);

    /* Appends what has come to `input`, which is marked as failed if memory runs out. Returns the bytes that
     * were carried, or -1 once the connection has ended, as `end_code` and `end_reason` say. */
    ptrdiff_t (*receive)(transport *t, buffer *input);

    /* The socket to wait on, or SYSTEM_NO_SOCKET. */
    system_socket (*socket)(const transport *t, bool has_output, bool *wants_to_write);

    /* The tick to draw. NULL if the client must work that out from when frames arrive. */
    double (*render_tick)(const transport *t);
} transport_calls;

/* The first member of each kind's own struct. */
struct transport {
    const transport_calls *calls;
    /* Then a request is handled as it is made, and there is no rate to keep to and no silence to time. */
    bool is_in_process;
    bool is_open;
    bool awaits_pong;     /* see socket_transport.h; the client clears it */
    const char *end_code; /* once nothing more will come */
    error end_reason;
    double due_s; /* when it will have more even if nothing comes, or 0 if never */
};
