#include <string.h>

#include "clients/core/forest.h"
#include "lod/session/saved_state.h"

typedef struct save_call {
    void *state;
    size_t capacity, *size;
} save_call;

static sough_result save(sough_forest *f, void *context)
{
    const save_call *call = context;
    buffer saved = {0};
    saved_state_write(f->host, f->lead_ticks, &saved);
    *call->size = saved.size;
    const bool fits = call->state && saved.size <= call->capacity;
    if (fits)
        memcpy(call->state, saved.data, saved.size);
    else
        error_set(&f->error, "the state takes %zu bytes; give it that many", saved.size);
    buffer_free(&saved);
    return fits ? SOUGH_OK : SOUGH_TOO_SMALL;
}

sough_result sough_forest_save(sough_forest *forest, void *state, size_t capacity, size_t *size)
{
    *size = 0;
    return forest_run(forest, save, &(save_call){state, capacity, size});
}

static sough_result load(sough_forest *f, void *saved)
{
    const bool has_loaded = saved_state_read(f->host, *(const bytes *)saved, &f->lead_ticks, &f->error);
    forest_note_time(f);
    return has_loaded ? SOUGH_OK : SOUGH_INVALID;
}

sough_result sough_forest_load(sough_forest *forest, const void *state, size_t size)
{
    return forest_run(forest, load, &(bytes){state, state ? size : 0});
}
