/* The `compact` bits of a frame, which docs/compact.md lays out. They say how the list of trees has changed,
 * and then continue each track whose span has ended. So each end remembers what the reader holds. */
#pragma once

#include "proto/base/error.h"
#include "proto/wire/grid_track.h"
#include "proto/wire/leaf_track.h"
#include "proto/wire/messages.h"
#include "proto/wire/wood_track.h"

enum {
    COMPACT_DETAIL_STEPS = 64, /* to a level */
    COMPACT_DETAIL_BITS = 10,
    COMPACT_TIER_BITS = 3,
    COMPACT_WEIGHT_BITS = 5,
    COMPACT_GRID_SIZE_BITS = 8,
    COMPACT_WAVE_COUNT_BITS = 7,
    COMPACT_CHANGE_BITS = 2,
};

typedef enum compact_change {
    CHANGE_END,
    CHANGE_DROP,
    CHANGE_ADD,
    CHANGE_REVISE,
} compact_change;

/* A track that any number of viewers share, with its latest advance already encoded. */
typedef struct broadcast {
    uint64_t serial; /* tells it from any other that a viewer has held in the same place */
    const uint8_t *advance;
    uint32_t advance_bits; /* 0 if the span does not follow from the one before */
    wood_layout layout;    /* if it is of wood */
    track track;
} broadcast;

typedef struct compact_limb {
    uint32_t limb;
    float weight;
    const broadcast *flutter;
} compact_limb;

typedef struct compact_tree {
    const broadcast *wood;
    uint64_t id;
    float detail;
    uint64_t first_tick; /* of its wood's track. With a later one, the same broadcast is a new track. */
    bool eases;          /* from the wood's last track, if it had another */
    uint32_t limb_count;
    const compact_limb *limbs; /* in order of limb */
} compact_tree;

/* Most trees need nothing in most frames, which these let the writer see without looking at them. */
typedef struct compact_entry {
    uint32_t order;           /* any number of the tree's own; a frame lists its trees by it */
    uint32_t revision;        /* differs whenever the tree's detail, track or limbs do */
    const compact_tree *tree; /* NULL to leave it out */
} compact_entry;

typedef struct compact_frame {
    const grid_form *grid_form; /* NULL for no grid */
    const broadcast *grid;
    uint32_t tree_count;
    const compact_entry *trees;
} compact_frame;

typedef struct sent_span {
    uint64_t serial, end_tick;
} sent_span;

/* For one viewer. A zeroed one is ready, and tells the reader to start afresh. */
typedef struct compact_writer {
    bool started;
    frame header; /* the last */
    sent_span grid;
    buffer trees, last_trees;
    bit_writer bits;
} compact_writer;

void compact_writer_free(compact_writer *w);

/* Appends a frame message. Of `header`, the grids and records are not used. */
void compact_write_frame(compact_writer *w, buffer *out, const frame *header, const compact_frame *f);

/* A zeroed one is ready. */
typedef struct compact_reader {
    grid_form grid_form;
    track grid;
    buffer trees, last_trees, scratch;
} compact_reader;

void compact_reader_free(compact_reader *r);

/* What the reader's owner holds. */
typedef struct compact_source {
    /* A tree's skeleton, or NULL, and the shapes that it has so far. Both must outlive the reader. */
    wood_form (*find)(const void *context, uint64_t tree);
    const void *context;
    double rate_hz;
} compact_source;

/* Completes `f`, whose header has been read, with records and grids that point into `storage`. After a
 * failure the reader can only be freed. */
bool compact_read_frame(compact_reader *r, bytes bits, const compact_source *source, buffer *storage,
                        frame *f, error *err);
