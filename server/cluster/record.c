#include "server/cluster/record.h"

#include <stdlib.h>
#include <uv.h>

packer record_begin(buffer *out, const char *type)
{
    packer p = pack_begin(out, type);
    put_unsigned(&p, "format", RECORD_FORMAT);
    return p;
}

void record_end(packer *p)
{
    pack_end(p);
    if (p->out->failed)
        abort();
    buffer_consume(p->out, WIRE_PREFIX_BYTES);
}

record_status record_open(unpacker *u, bytes data, const char *type, fields *out, error *err)
{
    err->text[0] = '\0';
    if (!unpack_message(u, data, out, err))
        return RECORD_DAMAGED;
    if (value_word(field(out, "type"), type) != 0)
        fields_fail(out, "it is not a %s", type);
    const uint64_t format = field_unsigned(out, "format", UINT32_MAX);
    if (!fields_ok(out) || format <= RECORD_FORMAT)
        return fields_ok(out) ? RECORD_READ : RECORD_DAMAGED;
    fields_fail(out, "a %s has format %u, and this soughd reads up to %d; use a later soughd", type,
                (unsigned)format, RECORD_FORMAT);
    return RECORD_TOO_NEW;
}

uint64_t record_new_id(void)
{
    uint64_t bits;
    if (uv_random(NULL, NULL, &bits, sizeof bits, 0, NULL) != 0)
        abort();
    return (bits >> 15) + 1;
}
