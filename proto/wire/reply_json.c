/* Written without a JSON library, so that a game need not link or ship one for the SDK. */
#include "proto/wire/answer.h"

#include <stdio.h>
#include <string.h>

static void append_text(buffer *out, const char *text)
{
    buffer_append(out, text, strlen(text));
}

static bool is_number(const wire_value *v)
{
    return v->type == MSGPACK_OBJECT_POSITIVE_INTEGER || v->type == MSGPACK_OBJECT_NEGATIVE_INTEGER ||
           v->type == MSGPACK_OBJECT_FLOAT32 || v->type == MSGPACK_OBJECT_FLOAT64;
}

static void append_number(buffer *out, const wire_value *v)
{
    char text[40] = "null";
    if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        snprintf(text, sizeof text, "%llu", (unsigned long long)v->via.u64);
    else if (v->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        snprintf(text, sizeof text, "%lld", (long long)v->via.i64);
    else if (is_number(v) && isfinite(v->via.f64))
        snprintf(text, sizeof text, "%.7g", v->via.f64);
    /* The host program may have set a locale with a decimal comma. */
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    append_text(out, text);
}

static bool is_shown_key(const wire_value *key)
{
    return key->type == MSGPACK_OBJECT_STR && value_word(key, "id") != 0;
}

static void append_string(buffer *out, const wire_value *v)
{
    append_text(out, "\"");
    for (uint32_t i = 0; i < v->via.str.size; i++) {
        const unsigned char c = (unsigned char)v->via.str.ptr[i];
        char text[8];
        snprintf(text, sizeof text, c < ' ' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
        append_text(out, text);
    }
    append_text(out, "\"");
}

static void append_key(buffer *out, const wire_value *key, size_t *count)
{
    append_text(out, (*count)++ ? "," : "");
    append_string(out, key);
    append_text(out, ":");
}

static void append_flat_map(buffer *out, msgpack_object_map map)
{
    size_t count = 0;
    append_text(out, "{");
    for (uint32_t i = 0; i < map.size; i++) {
        if (!is_shown_key(&map.ptr[i].key))
            continue;
        append_key(out, &map.ptr[i].key, &count);
        (map.ptr[i].val.type == MSGPACK_OBJECT_STR ? append_string : append_number)(out, &map.ptr[i].val);
    }
    append_text(out, "}");
}

static void append_array(buffer *out, msgpack_object_array items)
{
    append_text(out, "[");
    for (uint32_t i = 0; i < items.size; i++) {
        append_text(out, i ? "," : "");
        if (items.ptr[i].type == MSGPACK_OBJECT_MAP)
            append_flat_map(out, items.ptr[i].via.map);
        else
            append_number(out, &items.ptr[i]);
    }
    append_text(out, "]");
}

void wire_reply_as_json(const fields *f, buffer *out)
{
    size_t count = 0;
    append_text(out, "{");
    for (uint32_t i = 0; i < f->map->via.map.size; i++) {
        const msgpack_object_kv *pair = &f->map->via.map.ptr[i];
        if (!is_shown_key(&pair->key) || (!is_number(&pair->val) && pair->val.type != MSGPACK_OBJECT_ARRAY))
            continue;
        append_key(out, &pair->key, &count);
        if (is_number(&pair->val))
            append_number(out, &pair->val);
        else
            append_array(out, pair->val.via.array);
    }
    buffer_append(out, "}", 2);
}
