#include "proto/base/heap.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* It lies just before the bytes that the caller is given. */
typedef struct heap_block {
    alignas(max_align_t) struct heap_block *next;
    struct heap_block **link; /* what points to it */
    void *start;              /* as the allocator gave it */
    size_t size;              /* as the allocator was asked */
} heap_block;

/* Every library call puts this back as it found it, so nothing in it outlasts the call. It saves handing an
 * allocator to each of the several hundred functions that may allocate. */
static _Thread_local heap_scope current;

void *allocator_take(const allocator *a, size_t size)
{
    return a->allocate ? a->allocate(a->context, size) : malloc(size);
}

void allocator_return(const allocator *a, void *block, size_t size)
{
    if (a->allocate)
        a->release(a->context, block, size);
    else
        free(block);
}

heap_scope heap_enter(memory_heap *h)
{
    const heap_scope outer = current;
    current = (heap_scope){h, NULL};
    return outer;
}

void heap_leave(const heap_scope *outer)
{
    current = *outer;
}

bool heap_run(memory_heap *h, void (*work)(void *context), void *context)
{
    const heap_scope outer = current;
    jmp_buf escape;
    if (setjmp(escape)) {
        heap_leave(&outer);
        return false;
    }
    heap_leave(&(heap_scope){h, &escape});
    work(context);
    heap_leave(&outer);
    return true;
}

void heap_abandon_work(void)
{
    if (current.escape)
        longjmp(*(jmp_buf *)current.escape, 1);
}

/* It is held for a few stores, and never while the game's allocator runs. */
static void lock(memory_heap *h)
{
    while (atomic_exchange_explicit(&h->is_locked, true, memory_order_acquire))
        continue;
}

static void unlock(memory_heap *h)
{
    atomic_store_explicit(&h->is_locked, false, memory_order_release);
}

static void *add_block(memory_heap *h, size_t size, size_t alignment)
{
    const size_t total = size + sizeof(heap_block) + alignment - alignof(heap_block);
    char *start = size <= SIZE_MAX / 2 ? allocator_take(&h->source, total) : NULL;
    if (!start) {
        atomic_store(&h->has_run_out, true);
        heap_abandon_work();
        return NULL;
    }
    heap_block *b = (heap_block *)(start + (-((uintptr_t)start + sizeof *b) & (alignment - 1)));
    lock(h);
    *b = (heap_block){h->blocks, &h->blocks, start, total};
    if (b->next)
        b->next->link = &b->next;
    h->blocks = b;
    unlock(h);
    return b + 1;
}

static void remove_block(memory_heap *h, heap_block *b)
{
    lock(h);
    *b->link = b->next;
    if (b->next)
        b->next->link = b->link;
    unlock(h);
    allocator_return(&h->source, b->start, b->size);
}

void heap_clear(memory_heap *h)
{
    for (heap_block *b = h->blocks, *next; b; b = next) {
        next = b->next;
        allocator_return(&h->source, b->start, b->size);
    }
    h->blocks = NULL;
}

void *memory_try(size_t size)
{
    return current.heap ? add_block(current.heap, size, alignof(heap_block)) : malloc(size);
}

void *memory_try_zeroed(size_t count, size_t item_size)
{
    if (!current.heap)
        return calloc(count, item_size);
    size_t size;
    void *block = memory_try(__builtin_mul_overflow(count, item_size, &size) ? SIZE_MAX / 2 + 1 : size);
    return block ? memset(block, 0, size) : NULL;
}

void *memory_try_aligned(size_t lines)
{
    if (current.heap)
        return add_block(current.heap, lines * CACHE_LINE_BYTES, CACHE_LINE_BYTES);
#ifdef _WIN32
    return NULL; /* Windows has no aligned_alloc(), and only the libraries, which use a heap, are built there
                  */
#else
    return aligned_alloc(CACHE_LINE_BYTES, lines * CACHE_LINE_BYTES);
#endif
}

void *memory_try_resize(void *block, size_t size)
{
    if (!current.heap)
        return realloc(block, size);
    void *moved = memory_try(size);
    if (!moved || !block)
        return moved;
    heap_block *old = (heap_block *)block - 1;
    const size_t old_size = old->size - sizeof *old;
    memcpy(moved, block, old_size < size ? old_size : size);
    remove_block(current.heap, old);
    return moved;
}

void memory_free(void *block)
{
    if (!current.heap)
        free(block);
    else if (block)
        remove_block(current.heap, (heap_block *)block - 1);
}
