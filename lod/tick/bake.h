/* A ticker's scene, with what the ticker has measured of it, as docs/baked.md describes. */
#pragma once

#include "lod/tick/ticker.h"
#include "sim/baked/baked_scene.h"

/* Each adds to `out`. A file has the assets that a daemon would send, and unless it is only for streamed
 * clients, all the parts. */
void ticker_bake_parts(const ticker *t, baked_extent extent, buffer *out);
void ticker_bake_file(const ticker *t, bool only_streamed, buffer *out);
