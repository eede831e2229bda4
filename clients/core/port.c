/* The forest's side of clients/c/forest_port.h. */
#include "clients/core/forest.h"

void forest_keep_for_client(void *forest, uint64_t client, buffer messages)
{
    buffer *unread = id_map_get(&((sough_forest *)forest)->unread, client);
    if (unread && unread->size == 0) {
        buffer_free(unread);
        *unread = messages;
        return;
    }
    if (unread)
        buffer_append(unread, messages.data, messages.size);
    buffer_free(&messages);
}

/* The log is in memory and answers at once, so nothing is left waiting. */
static void serve(sough_forest *f)
{
    for (host_serve(f->host, true); host_step_is_due(f->host); host_serve(f->host, true))
        forest_tick(f, 1);
    forest_note_time(f);
}

static sough_result open_session(sough_forest *f, void *context)
{
    (void)context;
    id_map_get_or_new(&f->unread, f->last_client, sizeof(buffer));
    session_open(&f->host->sessions, f->last_client);
    return SOUGH_OK;
}

static uint64_t join(sough_forest *f)
{
    f->holders++;
    f->last_client++;
    (void)forest_run(f, open_session, NULL);
    return f->last_client;
}

static sough_result close_session(sough_forest *f, void *client)
{
    buffer *unread = id_map_remove(&f->unread, *(const uint64_t *)client);
    FREE_ALL(unread->data, unread);
    session_close(id_map_get(&f->host->sessions.by_id, *(const uint64_t *)client));
    serve(f);
    return SOUGH_OK;
}

static void leave(sough_forest *f, uint64_t client)
{
    (void)forest_run(f, close_session, &client);
    forest_release(f);
}

typedef struct delivery {
    uint64_t client;
    bytes messages;
} delivery;

static sough_result deliver(sough_forest *f, void *context)
{
    const delivery *d = context;
    session *s = id_map_get(&f->host->sessions.by_id, d->client);
    const bool is_sound = session_receive(s, (client_rights){.is_admin = true}, d->messages, &f->error);
    serve(f);
    return is_sound ? SOUGH_OK : SOUGH_INVALID;
}

static bool send_messages(sough_forest *f, uint64_t client, bytes messages, error *err)
{
    return forest_run(f, deliver, &(delivery){client, messages}) == SOUGH_OK ||
           error_set(err, "%s", f->error.text);
}

static bytes receive_messages(sough_forest *f, uint64_t client)
{
    buffer *unread = id_map_get(&f->unread, client);
    const bytes messages = {unread->data, unread->size};
    unread->size = 0;
    return messages;
}

void forest_open_port(sough_forest *f)
{
    f->port.version = FOREST_PORT_VERSION;
    f->port.join = join;
    f->port.leave = leave;
    f->port.send = send_messages;
    f->port.receive = receive_messages;
}
