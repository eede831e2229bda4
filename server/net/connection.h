/* One client's socket: what it speaks, how far behind it is, and how it ends. */
#pragma once

#include "server/net/net.h"
#include "server/web/websocket.h"

typedef struct connection {
    uv_tcp_t tcp;
    uv_shutdown_t shutdown;
    net *net;
    uint64_t id;

    bool speaks_messages; /* until then it may be HTTP */
    websocket *websocket; /* NULL over plain TCP */
    buffer input;
    bool joined, reading, congested, ending;
    double deadline_s; /* for its hello or, once ending, for its close */

    uint64_t bytes_queued, bytes_written;
    double progress_s; /* when it last took bytes, or had none waiting */
    unsigned letters_since_mark, marks_out;
} connection;

void connection_accept(net *n);

/* Takes ownership of length-prefixed `messages`. */
void connection_send(connection *c, buffer messages);

/* Posts a letter from this client, and stops reading from one that is far ahead of the tick thread. */
void connection_post(connection *c, letter l, bool urgent);
void connection_mark_returned(connection *c);

/* Says goodbye with a reason, and closes. connection_drop() also logs and counts it as the client's fault.
 * `c` stays valid until the loop's next turn. */
void connection_dismiss(connection *c, const char *code, const char *message);
void connection_drop(connection *c, const char *code, const char *message);

void connection_check_deadlines(connection *c, double now_s);

/* In receive.c: acts on bytes that have arrived. */
void connection_receive(connection *c, bytes data);

/* For receive.c: queues bytes as they are, and closes once all that is queued has gone. */
void connection_write(connection *c, buffer data);
void connection_end(connection *c);
