/* Which shapes and joints a holder of a tree's wood is sent, and how finely. */
#pragma once

#include "lod/detail/lod_request.h"

typedef struct wood_wish {
    int cut;
    shape_tier top_tier; /* that may be used */
    float error_m;       /* RMS, that leaving out shapes and rounding may add */
} wood_wish;

/* The format of the request that it `had` is kept while it suits, since a change costs a key. */
wood_format precision_for(const tree_lod *t, wood_wish wish, const lod_request *had);

/* The RMS error that a format adds. */
float precision_error_m(const tree_lod *t, wood_format format);
