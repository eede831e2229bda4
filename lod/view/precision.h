/* How finely a viewer of `packed` poses needs a tree's tracks. */
#pragma once

#include "lod/detail/claim.h"

/* For a tree streamed up to `cut` with an RMS error of `allowed_m`. Exponents of `last` that still suit are
 * kept, since a change costs a key. */
precision precision_for(const watch *t, const outlook *o, int cut, float allowed_m, const precision *last);
