#include "server/cluster/node.h"

#include <float.h>
#include <string.h>

enum {
    COMMON_KEYS = 13
};

static void put_common_keys(packer *p, const node *n)
{
    put_unsigned(p, "node", n->id);
    put_text(p, "address", n->address);
    put_text(p, "state", n->state);
    put_text(p, "version", n->version);
    put_float(p, "load", n->load);
    put_unsigned(p, "viewers", n->viewers);
    put_unsigned(p, "clients", n->clients);
    put_unsigned(p, "tick", n->tick);
    put_unsigned(p, "edits", n->edits);
    put_unsigned(p, "events", n->events);
    put_float(p, "clock_error_ms", n->clock_error_ms);
    put_unsigned(p, "nats_messages", n->nats_messages);
    put_unsigned(p, "nats_bytes", n->nats_bytes);
}

void node_write(const node *n, buffer *out)
{
    packer p = record_begin(out, "node");
    put_common_keys(&p, n);
    put_bin(&p, "regions", &n->regions, sizeof n->regions);
    record_end(&p);
}

void node_pack_for_client(const packer *p, const node *n)
{
    packer item = pack_map(p, COMMON_KEYS + 1);
    put_common_keys(&item, n);
    put_unsigned(&item, "regions", region_set_count(&n->regions));
}

static bool read_keys(const fields *f, node *out)
{
    *out = (node){
        .id = field_unsigned(f, "node", UINT64_MAX),
        .load = (float)field_number(f, "load", 0, FLT_MAX),
        .viewers = field_unsigned(f, "viewers", INT64_MAX),
        .clients = field_unsigned(f, "clients", INT64_MAX),
        .tick = field_unsigned(f, "tick", INT64_MAX),
        .edits = field_unsigned(f, "edits", INT64_MAX),
        .events = field_unsigned(f, "events", INT64_MAX),
        .clock_error_ms = (float)field_number(f, "clock_error_ms", -FLT_MAX, FLT_MAX),
        .nats_messages = field_unsigned(f, "nats_messages", INT64_MAX),
        .nats_bytes = field_unsigned(f, "nats_bytes", INT64_MAX),
    };
    field_optional_text(f, "address", out->address, sizeof out->address);
    field_optional_text(f, "state", out->state, sizeof out->state);
    field_optional_text(f, "version", out->version, sizeof out->version);
    const bytes regions = field_bin(f, "regions", sizeof out->regions, 1);
    if (regions.size)
        memcpy(&out->regions, regions.data, sizeof out->regions);
    return fields_ok(f);
}

bool node_read(bytes data, node *out, error *err)
{
    unpacker u = {0};
    fields f;
    const bool sound = record_open(&u, data, "node", &f, err) == RECORD_READ && read_keys(&f, out);
    unpacker_free(&u);
    return sound;
}
