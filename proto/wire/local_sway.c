#include "proto/wire/local_sway.h"

#include "proto/wire/edit.h"
#include "proto/wire/msgpack_write.h"

void wire_write_scene_slice(buffer *out, const scene_slice *slice)
{
    packer p = pack_begin(out, "scene_part");
    put_unsigned(&p, "part", slice->part);
    put_unsigned(&p, "offset", slice->offset);
    put_bin(&p, "bytes", slice->content.data, slice->content.size);
    pack_end(&p);
}

bool wire_read_scene_slice(const fields *f, scene_slice *out)
{
    out->part = (uint32_t)field_unsigned(f, "part", UINT32_MAX);
    out->offset = field_unsigned(f, "offset", UINT32_MAX);
    out->content = field_bin(f, "bytes", 1, WIRE_SCENE_SLICE_BYTES);
    return fields_ok(f);
}

static void put_if_any(packer *p, const char *key, bytes table)
{
    if (table.size)
        put_bin(p, key, table.data, table.size);
}

void wire_write_sway(buffer *out, const sway_news *news)
{
    packer p = pack_begin(out, "sway");
    put_unsigned(&p, "tick", news->tick);
    if (news->is_fresh)
        put_flag(&p, "fresh", true);
    if (news->has_old_news)
        put_flag(&p, "old", true);
    put_if_any(&p, "wind", news->wind);
    put_if_any(&p, "wind_ramps", news->wind_ramps);
    put_if_any(&p, "autumn", news->autumn);
    put_if_any(&p, "fields", news->fields);
    put_if_any(&p, "stopped_fields", news->stopped_fields);
    put_if_any(&p, "messages", news->messages);
    pack_end(&p);
}

static bytes table_if_any(const fields *f, const char *key)
{
    return field(f, key) ? field_bin(f, key, 1, WIRE_MAX_MESSAGE_BYTES) : (bytes){0};
}

bool wire_read_sway(const fields *f, sway_news *out)
{
    *out = (sway_news){.tick = (uint64_t)field_integer(f, "tick", 1, WIRE_MAX_TICK),
                       .is_fresh = field_flag(f, "fresh"),
                       .has_old_news = field_flag(f, "old")};
    out->wind = table_if_any(f, "wind");
    out->wind_ramps = table_if_any(f, "wind_ramps");
    out->autumn = table_if_any(f, "autumn");
    out->fields = table_if_any(f, "fields");
    out->stopped_fields = table_if_any(f, "stopped_fields");
    out->messages = table_if_any(f, "messages");
    return fields_ok(f);
}
