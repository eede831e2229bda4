#include "sim/wind/field_index.h"

#include <string.h>

#define CELL_M 64.0f

enum {
    CELLS = 256, /* each way */
    BLOWING = 2 * CELLS,
};

static int32_t cell_at(float position_m)
{
    return (int32_t)floorf(position_m / CELL_M);
}

static uint64_t *set_of(const field_index *index, int axis, int32_t cell)
{
    return index->sets.items + index->words * ((size_t)axis * CELLS + (uint32_t)cell % CELLS);
}

void field_index_build(field_index *index, const force_field *fields, size_t count, double now_s,
                       double past_s, double ahead_s)
{
    index->words = (count + 63) / 64;
    if (count == 0)
        return;
    const size_t words = (BLOWING + 1) * index->words;
    memset(LIST_RESERVE(index->sets, words), 0, words * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        const force_field *f = &fields[i];
        const vec3 from_m = force_field_centre_m(f, now_s - past_s),
                   to_m = force_field_centre_m(f, now_s + ahead_s);
        const float ends_m[2][2] = {{from_m.x, to_m.x}, {from_m.z, to_m.z}}, reach_m = force_field_reach_m(f);
        const uint64_t bit = (uint64_t)1 << i % 64;
        for (int axis = 0; axis < 2; axis++) {
            const int32_t first = cell_at(minf(ends_m[axis][0], ends_m[axis][1]) - reach_m),
                          last = cell_at(maxf(ends_m[axis][0], ends_m[axis][1]) + reach_m);
            for (int32_t cell = first; cell <= last && cell < first + CELLS; cell++)
                set_of(index, axis, cell)[i / 64] |= bit;
        }
        /* One that ended within the last tick still counts toward that. */
        if (now_s < f->start_s + f->duration_s + 0.1)
            index->sets.items[BLOWING * index->words + i / 64] |= bit;
    }
}

field_search field_search_start(const field_index *index, vec3 point_m, float radius_m, bool only_blowing)
{
    return (field_search){index,
                          {cell_at(point_m.x - radius_m), cell_at(point_m.z - radius_m)},
                          {cell_at(point_m.x + radius_m), cell_at(point_m.z + radius_m)},
                          .only_blowing = only_blowing};
}

int field_search_next(field_search *search)
{
    const field_index *index = search->index;
    while (!search->bits) {
        if (search->next_word == index->words)
            return -1;
        const size_t word = search->next_word++;
        search->bits = search->only_blowing ? index->sets.items[BLOWING * index->words + word] : UINT64_MAX;
        for (int axis = 0; axis < 2; axis++) {
            uint64_t reaching = 0;
            for (int32_t cell = search->first[axis]; cell <= search->last[axis]; cell++)
                reaching |= set_of(index, axis, cell)[word];
            search->bits &= reaching;
        }
    }
    const int bit = __builtin_ctzll(search->bits);
    search->bits &= search->bits - 1;
    return (int)(64 * (search->next_word - 1)) + bit;
}
