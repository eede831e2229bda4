/* Finds the force fields near a place without looking at the others. Each column and each row of a grid that
 * wraps around has the set of fields that reach it, and a place's are in both. A zeroed index is empty. */
#pragma once

#include "proto/base/memory.h"
#include "sim/wind/force_field.h"

typedef struct field_index {
    size_t words;        /* in one set */
    LIST(uint64_t) sets; /* the columns', the rows', and then that of the fields that blow now */
} field_index;

/* For all that the fields do from `past_s` before `now_s` to `ahead_s` after. */
void field_index_build(field_index *index, const force_field *fields, size_t count, double now_s,
                       double past_s, double ahead_s);

typedef struct field_search {
    const field_index *index;
    int32_t first[2], last[2]; /* columns and rows */
    bool only_blowing;
    size_t next_word;
    uint64_t bits;
} field_search;

field_search field_search_start(const field_index *index, vec3 point_m, float radius_m, bool only_blowing);

/* The place in the list of the next field that may reach there, in order, or -1. */
int field_search_next(field_search *search);
