/* A part's tables: rows of numbers as they are in memory, in a MessagePack binary. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/msgpack_read.h"
#include "proto/wire/msgpack_write.h"

#define PUT_TABLE(p, key, rows, count) put_bin(p, key, rows, (size_t)(count) * sizeof *(rows))

/* A copy of a table of up to `most` rows, which the caller frees. After a fault it has none. */
void *table_copy(const fields *f, const char *key, size_t row_size, size_t most, uint32_t *count);

/* Fills `out` from a table of exactly that size, or else leaves it alone. */
bool table_read(const fields *f, const char *key, void *out, size_t size);

/* Whether each of the floats is within the range, and so is a number. If not, the fault is in `f`. */
bool floats_check(const fields *f, const char *name, const void *floats, size_t count, float low, float high);

/* Both at once. */
bool table_read_floats(const fields *f, const char *key, void *out, size_t size, float low, float high);

/* Text with no zero in it, from a binary, since names need not be UTF-8. The caller frees. */
char *table_copy_text(const fields *f, const char *key);
