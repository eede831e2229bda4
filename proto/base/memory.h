/* Allocation that does not return if memory runs out. Under heap_run() the work is abandoned, and otherwise
 * the program ends with a message. The SDK's client runs under neither, so it uses heap.h alone. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "proto/base/heap.h"
#include "proto/base/id_map.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For a caller that finds for itself that memory has run out, as in a buffer. */
_Noreturn void memory_fail(void);

/* What that does outside heap_run(). The programs have one definition, and the core library another. */
_Noreturn void memory_exit(void);

/* Zeroed, and never NULL. Released with memory_free(). */
void *memory_new(size_t count, size_t item_size) __attribute__((returns_nonnull, malloc));

/* The same, on a cache line, for the vector kernels. */
void *memory_new_aligned(size_t count, size_t item_size) __attribute__((returns_nonnull, malloc));

void *memory_copy(const void *items, size_t count, size_t item_size) __attribute__((returns_nonnull, malloc));

/* Returns `items`, moved if need be so that it holds `count`. New items are unset. */
void *memory_reserve(void *items, size_t *capacity, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

/* Frees each of its arguments. */
void memory_free_all(void *const *blocks, size_t count);
#define FREE_ALL(...)                                                                                        \
    memory_free_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

/* Starts to bring a block into the cache. */
static inline void memory_fetch(const void *start, size_t size)
{
    for (size_t at = 0; at < size + 63; at += 64)
        __builtin_prefetch((const char *)start + (at < size ? at : size - 1));
}

/* id_map_put() that cannot fail; and the value for an id, which is added zeroed if there is none. */
void id_map_set(id_map *map, uint64_t id, void *value);
void *id_map_get_or_new(id_map *map, uint64_t id, size_t size) __attribute__((returns_nonnull));

#define NEW(type, count) ((type *)memory_new(count, sizeof(type)))

/* A growing array. A zeroed one is empty; release it with memory_free(list.items). */
#define LIST(type)                                                                                           \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                        \
        size_t count, capacity;                                                                              \
    }

#define LIST_RESERVE(list, total)                                                                            \
    ((list).items = memory_reserve((list).items, &(list).capacity, total, sizeof(__typeof__(*(list).items))))

/* A loop in which `item` points to each in turn. An empty list's NULL may not be added to. */
#define LIST_EACH(type, item, list)                                                                          \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type and a name */                                      \
    for (type *item = (list).items; (item) && (item) < (list).items + (list).count; (item)++)

#define LIST_SORT(list, compare)                                                                             \
    ((list).count > 1 ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)

#define LIST_PUSH(list, ...)                                                                                 \
    do {                                                                                                     \
        if (!(list).items || (list).count >= (list).capacity)                                                \
            LIST_RESERVE(list, (list).count + 1);                                                            \
        (list).items[(list).count] = (__VA_ARGS__);                                                          \
        (list).count++;                                                                                      \
    } while (0)
