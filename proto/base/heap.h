/* Where memory comes from. The programs use the C library's. A library call on behalf of a game instead
 * enters a heap, which takes its blocks from the game's allocator and lists them, so that they can all be
 * returned even from the middle of a tick. A block must be freed in the heap that it came from. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* With no functions, it is the C library's. */
typedef struct allocator {
    void *(*allocate)(void *context, size_t size); /* aligned as by malloc() */
    void (*release)(void *context, void *block, size_t size);
    void *context;
} allocator;

void *allocator_take(const allocator *a, size_t size);
void allocator_return(const allocator *a, void *block, size_t size);

/* Zero it and set `source`. Several threads may be in it at once. */
typedef struct memory_heap {
    allocator source;
    struct heap_block *blocks;
    atomic_bool is_locked;
    atomic_bool has_run_out; /* since its owner last cleared this */
} memory_heap;

/* Frees every block that is left. */
void heap_clear(memory_heap *h);

/* What a thread allocates from, for the length of one library call or one job. */
typedef struct heap_scope {
    memory_heap *heap; /* NULL for the C library's */
    void *escape;      /* where heap_run() goes on if memory runs out, or NULL */
} heap_scope;

/* Returns the scope to go back to. */
heap_scope heap_enter(memory_heap *h);
void heap_leave(const heap_scope *outer);

/* Enters a heap until the end of the enclosing block. */
#define HEAP_SCOPE(h)                                                                                        \
    const heap_scope outer_scope __attribute__((cleanup(heap_leave), unused)) = heap_enter(h)

/* Calls `work` in a heap, and abandons it at the first allocation that fails. It then returns false, and what
 * `work` was changing is fit only for heap_clear(). */
bool heap_run(memory_heap *h, void (*work)(void *context), void *context);

/* Abandons the work of heap_run(). Outside of one, it returns. */
void heap_abandon_work(void);

/* As malloc(), calloc(), realloc() and free(), which they are outside a heap. Under heap_run() the first
 * three never return NULL. */
void *memory_try(size_t size) __attribute__((malloc, alloc_size(1)));
void *memory_try_zeroed(size_t count, size_t item_size) __attribute__((malloc, alloc_size(1, 2)));
void *memory_try_resize(void *block, size_t size) __attribute__((alloc_size(2)));
void memory_free(void *block);

enum {
    CACHE_LINE_BYTES = 64
};

/* Unset, and on a cache line. It cannot be resized. */
void *memory_try_aligned(size_t lines) __attribute__((malloc));
