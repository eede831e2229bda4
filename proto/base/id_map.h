/* A hash table from 64-bit ids to pointers that are not NULL. A zeroed one is empty. It never aborts. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct id_slot {
    uint64_t id;
    void *value; /* NULL if the slot is free */
} id_slot;

typedef struct id_map {
    id_slot *slots;
    size_t count, capacity;
    bool ids_are_hashes; /* so their low bits choose the slot as they are */
} id_map;

void *id_map_get(const id_map *map, uint64_t id);

/* Adds or replaces. Returns false if out of memory. */
bool id_map_put(id_map *map, uint64_t id, void *value);

/* Returns what was there. */
void *id_map_remove(id_map *map, uint64_t id);

/* The next value from `*cursor`, which starts at 0, or NULL at the end. The order is arbitrary. */
void *id_map_next(const id_map *map, size_t *cursor);

/* Empties the map and keeps its memory. */
void id_map_clear(id_map *map);
void id_map_free(id_map *map);

/* The same, after calling memory_free() on each value. */
void id_map_free_with_values(id_map *map);
