/* The ids that removed trees had, so that no new tree is taken for an old one. It keeps the latest 65,536
 * blocks of 64 neighbouring ids: 65,536 random ones, or 4 million that count up. A zeroed one is empty. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/id_map.h"

enum {
    USED_ID_BLOCKS = 65536
};

typedef struct id_block {
    uint64_t first_id, bits;
} id_block;

typedef struct used_ids {
    id_block *ring;
    uint64_t blocks_added;
    id_map by_first_id;
} used_ids;

bool used_ids_has(const used_ids *ids, uint64_t id);
void used_ids_add(used_ids *ids, uint64_t id);
void used_ids_add_block(used_ids *ids, id_block block);

/* Appends the blocks, oldest first. */
void used_ids_list(const used_ids *ids, buffer *out);

void used_ids_free(used_ids *ids);
