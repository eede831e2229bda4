#include "proto/wire/asset.h"

#include "proto/wire/layout.h"
#include "proto/wire/msgpack_write.h"

/* 32-bit FNV-1a. It begins from the hash, so that it also guards the name under which the content is kept. */
static uint32_t check_of(uint64_t hash, bytes content)
{
    uint32_t check = (uint32_t)hash ^ (uint32_t)(hash >> 32);
    for (size_t i = 0; i < content.size; i++)
        check = (check ^ content.data[i]) * 16777619u;
    return check;
}

void wire_write_asset(buffer *out, uint32_t model, uint64_t hash, const buffer *content)
{
    out->failed |= content->failed;
    if (out->failed)
        return;
    const bytes body = {content->data + WIRE_PREFIX_BYTES, content->size - WIRE_PREFIX_BYTES};
    packer p = pack_begin(out, "asset");
    put_unsigned(&p, "model", model);
    put_unsigned(&p, "hash", hash);
    put_unsigned(&p, "check", check_of(hash, body));
    put_bin(&p, "bytes", body.data, body.size);
    pack_end(&p);
}

void wire_write_cached(buffer *out, uint32_t model, uint64_t hash)
{
    packer p = pack_begin(out, "cached");
    put_unsigned(&p, "model", model);
    put_unsigned(&p, "hash", hash);
    pack_end(&p);
}

bytes wire_asset_content(const fields *f)
{
    const bytes content = field_bin(f, "bytes", 1, WIRE_MAX_MESSAGE_BYTES);
    if (field_unsigned(f, "check", UINT32_MAX) != check_of(field_unsigned(f, "hash", UINT64_MAX), content))
        fields_fail(f, "an asset is damaged");
    return content;
}
