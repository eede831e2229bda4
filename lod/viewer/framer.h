/* One viewer's relevant trees as frames, in the encoding that it asked for. */
#pragma once

#include "lod/stream/wind_grids.h"
#include "lod/view/relevancy.h"

/* A zeroed one is for `plain`. */
typedef struct framer {
    pose_encoding encoding;

    sent_span plain_grid;
    size_t plain_bytes; /* of its last frame */
    LIST(float) grid_winds_m_s;
    LIST(tree_record) records;
    LIST(limb_record) limb_records;

    compact_writer compact;
} framer;

void framer_close(framer *f);

/* The next frame relies on none before it. */
void framer_restart(framer *f);

/* `header` lacks only its grids and records. `grid` may be NULL. */
void framer_write(framer *f, buffer *out, frame header, const relevancy *rel, const shared_grid *grid);
