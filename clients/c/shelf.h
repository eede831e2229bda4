/* Models that the caller saved from earlier connections, by hash. A zeroed shelf is empty. */
#pragma once

#include "proto/base/id_map.h"
#include "proto/wire/read_stream.h"

typedef struct shelf {
    id_map saved;
    buffer hashes; /* as a hello lists them */
} shelf;

/* Copies a saved model. One that is damaged, or that there is no room for, is left out, and so is sent again.
 */
void shelf_add(shelf *s, bytes saved);

/* The same for one that has just been read, and so needs no check. */
void shelf_keep(shelf *s, uint64_t hash, bytes saved);

/* The model that a `cached` message stands for, to be freed with free(), or NULL with the fault in `f`. */
wire_model *shelf_take(const shelf *s, const fields *f);

void shelf_free(shelf *s);
