/* How finely a viewer of `packed` poses needs a tree's tracks. */
#pragma once

#include "lod/detail/lod_request.h"

/* For a tree streamed up to `cut` with an RMS error of `allowed_m`. Exponents of the request that it `had`
 * are kept while they suit, since a change costs a key. */
precision precision_for(const tree_lod *t, const forecast *fc, int cut, float allowed_m,
                        const lod_request *had);
