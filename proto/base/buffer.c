#include "proto/base/buffer.h"

#include <string.h>

#include "proto/base/heap.h"

uint8_t *buffer_extend(buffer *b, size_t count)
{
    if (count > SIZE_MAX / 4 - b->size)
        b->failed = true;
    if (b->failed)
        return NULL;
    if (!b->data || b->size + count > b->capacity) {
        const size_t capacity = b->size + count + b->size / 2 + 64;
        uint8_t *data = memory_try_resize(b->data, capacity);
        if (!data) {
            b->failed = true;
            return NULL;
        }
        b->data = data;
        b->capacity = capacity;
    }
    b->size += count;
    return b->data + b->size - count;
}

void buffer_append(buffer *b, const void *bytes, size_t count)
{
    uint8_t *room = count ? buffer_extend(b, count) : NULL;
    if (room)
        memcpy(room, bytes, count);
}

void buffer_consume(buffer *b, size_t count)
{
    if (count == 0)
        return;
    b->size -= count;
    memmove(b->data, b->data + count, b->size);
}

void buffer_free(buffer *b)
{
    memory_free(b->data);
    *b = (buffer){0};
}
