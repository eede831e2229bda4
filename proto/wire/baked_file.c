#include "proto/wire/baked_file.h"

#include <string.h>

#include "proto/wire/asset.h"
#include "proto/wire/compress.h"
#include "proto/wire/msgpack_write.h"
#include "proto/wire/read_stream.h"

#define SIGNATURE "soughbkd"

enum {
    FORMAT = 1
};

typedef struct file_header {
    char signature[8];
    uint32_t format, asset_count, part_count;
} file_header;

/* Moves up to `most` whole messages from `rest` to `taken`, and returns how many. */
static uint32_t take_messages(bytes *rest, uint32_t most, bytes *taken)
{
    const bytes all = *rest;
    uint32_t count = 0;
    for (bytes body; count < most && framing_take(rest, UINT32_MAX, &body) == FRAMING_WHOLE;)
        count++;
    *taken = (bytes){all.data, all.size - rest->size};
    return count;
}

static uint32_t count_messages(bytes messages)
{
    return take_messages(&messages, UINT32_MAX, &(bytes){0});
}

void baked_file_write(buffer *out, bytes assets, bytes parts)
{
    file_header header = {.format = FORMAT, count_messages(assets), count_messages(parts)};
    memcpy(header.signature, SIGNATURE, sizeof header.signature);
    buffer_append(out, &header, sizeof header);
    buffer_append(out, assets.data, assets.size);
    buffer_append(out, parts.data, parts.size);
}

void baked_part_write(buffer *out, buffer *content)
{
    out->failed |= content->failed;
    if (!out->failed) {
        const bytes body = {content->data + WIRE_PREFIX_BYTES, content->size - WIRE_PREFIX_BYTES};
        packer p = pack_begin(out, "part");
        put_unsigned(&p, "hash", wire_hash(body));
        put_bin(&p, "bytes", body.data, body.size);
        pack_end(&p);
    }
    buffer_free(content);
}

bool baked_file_is_one(bytes file)
{
    return file.size >= strlen(SIGNATURE) && memcmp(file.data, SIGNATURE, strlen(SIGNATURE)) == 0;
}

/* Even if it fails, `assets` and `parts` are as much of each as there is. */
static bool split(bytes file, bytes *assets, bytes *parts, error *err)
{
    *assets = *parts = (bytes){0};
    if (!baked_file_is_one(file))
        return error_set(err, "it is not a baked scene; " BAKED_FILE_CURE);
    file_header header;
    if (file.size < sizeof header)
        return error_set(err, "it is cut short in its header; " BAKED_FILE_CURE);
    memcpy(&header, file.data, sizeof header);
    if (header.format != FORMAT)
        return error_set(err, "it has format %u, and this version reads format %d; " BAKED_FILE_CURE,
                         header.format, FORMAT);
    bytes rest = {file.data + sizeof header, file.size - sizeof header};
    const bool has_assets = take_messages(&rest, header.asset_count, assets) == header.asset_count;
    const bool has_parts = take_messages(&rest, header.part_count, parts) == header.part_count;
    return (has_assets && has_parts && rest.size == 0) ||
           error_set(err, "it is cut short or damaged at byte %zu of %zu; " BAKED_FILE_CURE,
                     file.size - rest.size, file.size);
}

static bool take_asset(unpacker *u, bytes asset, baked_asset_take *take, void *context)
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

bool baked_file_read_assets(bytes file, baked_asset_take *take, void *context, error *err)
{
    bytes assets, parts, asset;
    bool is_sound = split(file, &assets, &parts, err);
    unpacker u = {0};
    for (uint32_t number = 1; framing_take(&assets, UINT32_MAX, &asset) == FRAMING_WHOLE; number++)
        if (!take_asset(&u, asset, take, context) && is_sound)
            is_sound = error_set(err, "its asset %u is damaged; " BAKED_FILE_CURE, number);
    unpacker_free(&u);
    return is_sound;
}

static bool take_part(unpacker *u, bytes message, buffer *list)
{
    fields f;
    error err;
    if (!unpack_message(u, message, &f, &err))
        return false;
    const baked_part part = {field_unsigned(&f, "hash", UINT64_MAX), field_bin(&f, "bytes", 1, UINT32_MAX)};
    const bool is_sound = fields_ok(&f) && wire_hash(part.content) == part.hash;
    if (is_sound)
        buffer_append(list, &part, sizeof part);
    return is_sound;
}

bool baked_parts_list(bytes parts, buffer *list, error *err)
{
    bool is_sound = true;
    unpacker u = {0};
    bytes message;
    for (uint32_t number = 1; framing_take(&parts, UINT32_MAX, &message) == FRAMING_WHOLE; number++)
        if (!take_part(&u, message, list) && is_sound)
            is_sound = error_set(err, "its part %u is damaged; " BAKED_FILE_CURE, number);
    unpacker_free(&u);
    return list->failed ? error_set(err, "out of memory for the list of its parts") : is_sound;
}

bool baked_file_list_parts(bytes file, buffer *list, error *err)
{
    bytes assets, parts;
    const bool is_whole = split(file, &assets, &parts, err);
    return baked_parts_list(parts, list, is_whole ? err : &(error){0}) && is_whole;
}
