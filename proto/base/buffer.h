/* A growing run of bytes. A zeroed struct is an empty buffer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* memory ran out; later writes do nothing, so a writer checks once, at its end */
} buffer;

/* Adds `count` unset bytes and returns them, or NULL if out of memory. */
uint8_t *buffer_extend(buffer *b, size_t count);
void buffer_append(buffer *b, const void *bytes, size_t count);

/* Removes the first `count` bytes. */
void buffer_consume(buffer *b, size_t count);

/* Frees the bytes and leaves an empty buffer. */
void buffer_free(buffer *b);
