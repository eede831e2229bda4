#include "proto/wire/asset.h"

#include <string.h>

#include "proto/wire/layout.h"
#include "proto/wire/msgpack_write.h"
#include "proto/wire/read_stream.h"

#define FILE_SIGNATURE "soughmod"
#define FILE_CURE "write it again with \"sough models SCENE --out FILE\", and copy it as binary"

enum {
    FILE_VERSION = 1
};

typedef struct file_header {
    char signature[8];
    uint32_t version, count;
} file_header;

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

void model_file_begin(buffer *out, uint32_t count)
{
    file_header header = {.version = FILE_VERSION, .count = count};
    memcpy(header.signature, FILE_SIGNATURE, sizeof header.signature);
    buffer_append(out, &header, sizeof header);
}

bool model_file_is_one(bytes file)
{
    return file.size >= sizeof(file_header) && memcmp(file.data, FILE_SIGNATURE, strlen(FILE_SIGNATURE)) == 0;
}

static bool take_asset(unpacker *u, bytes asset, model_file_take *take, void *context)
{
    fields f;
    error err;
    if (!unpack_message(u, asset, &f, &err) || wire_message_type(&f) != MESSAGE_ASSET)
        return false;
    wire_asset_content(&f);
    if (fields_ok(&f) && take)
        take(context, field_unsigned(&f, "hash", UINT64_MAX), asset);
    return fields_ok(&f);
}

bool model_file_read(bytes file, model_file_take *take, void *context, error *err)
{
    if (!model_file_is_one(file))
        return error_set(err, "it is not a file of models; " FILE_CURE);
    file_header header;
    memcpy(&header, file.data, sizeof header);
    if (header.version != FILE_VERSION)
        return error_set(err, "it has format %u, and this version reads format %d; " FILE_CURE,
                         header.version, FILE_VERSION);
    bytes rest = {file.data + sizeof header, file.size - sizeof header}, asset;
    unpacker u = {0};
    uint32_t sound = 0;
    while (framing_take(&rest, WIRE_MAX_MESSAGE_BYTES, &asset) == FRAMING_WHOLE)
        sound += take_asset(&u, asset, take, context);
    unpacker_free(&u);
    return (sound == header.count && rest.size == 0) ||
           error_set(err, "it is cut short or damaged, and %u of its %u assets can be read; " FILE_CURE,
                     sound, header.count);
}
