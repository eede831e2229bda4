/* What daemons send each other and keep on NATS: one MessagePack map with a `type` and a `format`. */
#pragma once

#include "proto/wire/msgpack_read.h"
#include "proto/wire/msgpack_write.h"

/* Of them all. A new key needs no new format, since unknown ones are skipped. */
enum {
    RECORD_FORMAT = 2
};

/* `out` is empty. It ends with no length before it. */
packer record_begin(buffer *out, const char *type);
void record_end(packer *p);

typedef enum record_status {
    RECORD_READ,
    RECORD_DAMAGED, /* or of another type */
    RECORD_TOO_NEW,
} record_status;

/* Says why in `err` unless it was read. */
record_status record_open(unpacker *u, bytes data, const char *type, fields *out, error *err);

/* A random id that is not 0, and is exact in any language, with room to count on from it. */
uint64_t record_new_id(void);

static inline bytes bytes_of(const buffer *b)
{
    return (bytes){b->data, b->size};
}
