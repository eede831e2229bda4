/* How finely a viewer of `packed` poses needs a tree's tracks. */
#pragma once

#include "lod/detail/claim.h"

/* For a tree streamed up to `cut` with an RMS error of `allowed_m`. Exponents of the claim that it `had` are
 * kept while they suit, since a change costs a key. */
precision precision_for(const watch *t, const outlook *o, int cut, float allowed_m, const claim *had);
