#include "clients/c/client.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    READ_BYTES = 64 << 10,
    ROUND_BYTES = 4 << 20, /* then a poll reports no event, so that a flood cannot hold up a game's frame */
    MAX_OUTPUT_BYTES = 4 << 20,
};

static bool is_open(const sough_client *c)
{
    return c->socket != SYSTEM_NO_SOCKET;
}

static void shut(sough_client *c, const char *code, const error *reason)
{
    system_close(c->socket);
    c->socket = SYSTEM_NO_SOCKET;
    snprintf(c->code, sizeof c->code, "%s", code);
    c->close_reason = *reason;
    c->error = c->close_reason;
}

bool sough_resolve(const char *host, char address[SOUGH_ADDRESS_CHARS])
{
    return system_resolve(host, address, SOUGH_ADDRESS_CHARS);
}

static void greet(sough_client *c, const sough_client_def *def)
{
    shelf *saved = &c->replica.shelf;
    for (size_t i = 0; i < def->saved_model_count; i++)
        shelf_add(saved, (bytes){def->saved_models[i].data, def->saved_models[i].data_size});
    const request hello = {REQUEST_HELLO, .hello = {WIRE_PROTOCOL,
                                                    def->plain_poses ? ENCODING_PLAIN : ENCODING_PACKED,
                                                    true,
                                                    {saved->hashes.data, saved->hashes.size}}};
    wire_write_request(&c->output, &hello);
}

sough_client *sough_connect(const sough_client_def *def)
{
    sough_client *c = calloc(1, sizeof *c);
    if (!c)
        return NULL;
    sough_client_def known = sough_default_client_def();
    error err;
    c->socket = SYSTEM_NO_SOCKET;
    if (!SIZED_READ(known, def) || !known.address || known.port > UINT16_MAX)
        error_set(&err, "the size, address or port is wrong; start from sough_default_client_def()");
    else
        c->socket = system_connect(known.address, (uint16_t)known.port, &err);
    if (!is_open(c))
        shut(c, "network", &err);
    c->replica.headers_only = known.acknowledge_only;
    if (is_open(c))
        greet(c, &known);
    return c;
}

void sough_close(sough_client *client)
{
    if (!client)
        return;
    system_close(client->socket);
    replica_free(&client->replica);
    buffer_free(&client->output);
    buffer_free(&client->reply_json);
    free(client);
}

const char *sough_error(const sough_client *client)
{
    return client->error.text;
}

/* Queues all of a message or none. */
static bool enqueue(sough_client *c, const request *r)
{
    const buffer before = c->output;
    wire_write_request(&c->output, r);
    if (!c->output.failed)
        return true;
    c->output.size = before.size;
    c->output.failed = before.failed;
    return error_set(&c->error, "out of memory");
}

sough_result client_submit(sough_client *c, request r, bool answered, uint64_t *request_id)
{
    if (!request_check(&r, &c->error))
        return SOUGH_INVALID;
    if (!is_open(c)) {
        c->error = c->close_reason;
        return SOUGH_CLOSED;
    }
    if (r.kind == REQUEST_CAMERA) {
        c->camera = r;
        c->camera_due = true;
        return SOUGH_OK;
    }
    if (c->output.size > MAX_OUTPUT_BYTES) {
        error_set(&c->error, "too many requests wait to be sent; poll, and try again");
        return SOUGH_BUSY;
    }
    /* A step must be seen through the camera that was set before it. */
    c->camera_due = c->camera_due && !enqueue(c, &c->camera);
    r.has_id = answered;
    r.id = c->last_request + 1;
    if (c->camera_due || !enqueue(c, &r))
        return SOUGH_NO_MEMORY;
    c->last_request = r.id;
    if (request_id)
        *request_id = r.id;
    return SOUGH_OK;
}

static bool flush(sough_client *c, error *err)
{
    if (!c->welcomed || c->output.size == 0) {
        if (c->camera_due && c->output.size < READ_BYTES)
            c->camera_due = !enqueue(c, &c->camera);
        const frame *latest = replica_frame(&c->replica, 0);
        if (c->ack_due && latest)
            c->ack_due = !enqueue(c, &(request){REQUEST_ACK, .acknowledged_frame = latest->number});
    }
    if (c->output.failed)
        return error_set(err, "out of memory");
    const ptrdiff_t sent = c->output.size ? system_send(c->socket, c->output.data, c->output.size, err) : 0;
    if (sent > 0)
        buffer_consume(&c->output, (size_t)sent);
    return sent >= 0;
}

/* Returns whether new bytes came. */
static bool exchange(sough_client *c)
{
    error send_fault, receive_fault;
    const bool sent = flush(c, &send_fault);
    if (sent && c->bytes_this_round >= ROUND_BYTES)
        return false;
    buffer *input = replica_input(&c->replica);
    uint8_t *room = buffer_extend(input, READ_BYTES);
    if (!room)
        return true; /* for the replica to report */
    const ptrdiff_t count = system_receive(c->socket, room, READ_BYTES, &receive_fault);
    input->size -= READ_BYTES - (count > 0 ? (size_t)count : 0);
    /* What has arrived is read even if sending fails: it may be a goodbye that says why. */
    if (count > 0) {
        c->bytes_received += (uint64_t)count;
        c->bytes_this_round += (size_t)count;
    } else if (!sent || count < 0) {
        shut(c, "network", sent ? &receive_fault : &send_fault);
    }
    return count > 0;
}

static void describe_reply(sough_client *c, const fields *f, sough_event *e)
{
    e->kind = SOUGH_EVENT_REPLY;
    e->request = field_unsigned(f, "id", UINT64_MAX);
    e->tick = field(f, "tick") ? field_unsigned(f, "tick", UINT64_MAX) : 0;
    const char *bulk_key = field(f, "glb") ? "glb" : "heights";
    if (field(f, bulk_key)) {
        const bytes bulk = field_bin(f, bulk_key, 1, WIRE_MAX_MESSAGE_BYTES);
        e->data = bulk.data;
        e->data_size = bulk.size;
    }
    c->reply_json.size = 0;
    wire_reply_as_json(f, &c->reply_json);
    e->text = (const char *)c->reply_json.data;
    if (c->reply_json.failed)
        fields_fail(f, "out of memory for a reply");
}

static void describe_reason(sough_client *c, const fields *f, sough_event *e)
{
    c->code[0] = c->refusal.text[0] = '\0';
    field_optional_text(f, "code", c->code, sizeof c->code);
    field_optional_text(f, "message", c->refusal.text, sizeof c->refusal.text);
    e->code = c->code;
    e->text = c->refusal.text;
}

/* Returns whether the message makes an event. */
static bool describe(sough_client *c, message_type type, const fields *f, sough_event *e)
{
    if (!c->welcomed && type != MESSAGE_WELCOME && type != MESSAGE_GOODBYE && type != MESSAGE_UNKNOWN)
        return fields_fail(f, "the server did not begin with a welcome");
    switch (type) {
    case MESSAGE_WELCOME:
        e->kind = SOUGH_EVENT_WELCOME;
        c->welcomed = wire_read_welcome(f, &c->welcome);
        e->tick = c->welcome.tick;
        break;
    case MESSAGE_FRAME:
        e->kind = SOUGH_EVENT_FRAME;
        e->tick = replica_frame(&c->replica, 0)->tick;
        render_clock_frame(&c->clock, e->tick);
        c->ack_due = true;
        break;
    case MESSAGE_MODEL:
    case MESSAGE_CACHED:
        e->kind = SOUGH_EVENT_MODEL;
        e->data = c->replica.to_save.data;
        e->data_size = c->replica.to_save.size;
        e->hash = c->replica.to_save_hash;
        e->model = (uint32_t)field_unsigned(f, "model", UINT32_MAX);
        return fields_ok(f) && replica_skeleton(&c->replica, e->model);
    case MESSAGE_TILE:
    case MESSAGE_DROP_TILE:
        e->kind = type == MESSAGE_TILE ? SOUGH_EVENT_TILE : SOUGH_EVENT_TILE_DROPPED;
        return !c->replica.headers_only && wire_read_tile_place(f, &e->tile_x, &e->tile_z);
    case MESSAGE_REPLY:
        describe_reply(c, f, e);
        break;
    case MESSAGE_ERROR:
        e->kind = SOUGH_EVENT_REFUSED;
        e->request = field_unsigned(f, "id", UINT64_MAX);
        describe_reason(c, f, e);
        break;
    case MESSAGE_GOODBYE:
        shut(c, "", &c->refusal);
        describe_reason(c, f, e);
        c->error = c->close_reason = c->refusal;
        return false;
    default:
        return false;
    }
    return fields_ok(f);
}

static bool next_event(sough_client *c, sough_event *e)
{
    while (is_open(c)) {
        message_type type;
        fields f;
        *e = (sough_event){.code = "", .text = ""};
        if (replica_next(&c->replica, &type, &f)) {
            if (describe(c, type, &f, e))
                return true;
        } else if (c->replica.error.text[0]) {
            shut(c, "bad_stream", &c->replica.error);
        } else if (!exchange(c) && is_open(c)) {
            c->bytes_this_round = 0;
            return false;
        }
    }
    *e = (sough_event){.kind = SOUGH_EVENT_CLOSED, .code = c->code, .text = c->close_reason.text};
    const bool news = !c->close_reported;
    c->close_reported = true;
    return news;
}

bool sough_poll(sough_client *client, sough_event *event)
{
    sough_event found;
    if (!next_event(client, &found))
        return false;
    return SIZED_WRITE(event, found) || error_set(&client->error, "set the event's size to its sizeof");
}

intptr_t sough_socket(const sough_client *client, bool *wants_to_write)
{
    if (wants_to_write)
        *wants_to_write = client->output.size > 0 || client->camera_due || client->ack_due;
    return client->socket;
}

void sough_wait(const sough_client *client, double timeout_s)
{
    bool wants_to_write;
    if (sough_socket(client, &wants_to_write) != SYSTEM_NO_SOCKET)
        system_wait(client->socket, wants_to_write, timeout_s);
}
