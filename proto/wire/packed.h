/* The `packed` bits of a frame, which docs/packed.md lays out. They say how the list of trees has changed,
 * and then continue each track whose span has ended. So each end remembers what the reader holds. */
#pragma once

#include "proto/base/error.h"
#include "proto/wire/messages.h"
#include "proto/wire/track.h"
#include "proto/wire/track_layout.h"

enum {
    PACKED_DETAIL_STEPS = 64, /* to a level */
    PACKED_DETAIL_BITS = 10,
    PACKED_WEIGHT_BITS = 5,
    PACKED_GRID_SIZE_BITS = 10,
    PACKED_CHANGE_BITS = 2,
};

typedef enum packed_change {
    CHANGE_END,
    CHANGE_DROP,
    CHANGE_ADD,
    CHANGE_RESHAPE,
} packed_change;

/* A track that any number of viewers share, with its latest advance already encoded. */
typedef struct broadcast {
    track track;
    uint64_t serial; /* tells it from any other that a viewer has held in the same slot */
    const uint8_t *advance;
    uint32_t advance_bits;
} broadcast;

typedef struct packed_limb {
    uint32_t limb;
    float weight;
    const broadcast *hinges;
} packed_limb;

typedef struct packed_tree {
    uint64_t id;
    float detail;
    const broadcast *wood[SLOT_FIRST_LIMB]; /* the winds, and each level below ceil(detail) */
    uint32_t limb_count;
    const packed_limb *limbs; /* in order of limb */
} packed_tree;

/* Most trees need nothing in most frames, which these let the writer see without looking at them. */
typedef struct packed_entry {
    uint32_t order;          /* any number of the tree's own; a frame lists its trees by it */
    uint32_t revision;       /* differs whenever the tree's detail or limbs do */
    const packed_tree *tree; /* NULL to leave it out */
} packed_entry;

typedef struct packed_frame {
    const wind_grid *grid_layout; /* NULL for no grid */
    const broadcast *grid;
    uint32_t tree_count;
    const packed_entry *trees;
} packed_frame;

typedef struct sent_span {
    uint64_t serial, end_tick;
} sent_span;

/* For one viewer. A zeroed one is ready, and tells the reader to start afresh. */
typedef struct packed_writer {
    bool started;
    sent_span grid;
    buffer trees, last_trees;
    bit_writer bits;
} packed_writer;

void packed_writer_free(packed_writer *w);

/* Appends a frame message. Of `header`, the grids and records are not used. */
void packed_write_frame(packed_writer *w, buffer *out, const frame *header, const packed_frame *f);

/* A zeroed one is ready. */
typedef struct packed_reader {
    wind_grid grid_layout;
    track grid;
    buffer trees, last_trees, values;
} packed_reader;

void packed_reader_free(packed_reader *r);

/* The model of a tree that the reader's owner holds, which must outlive the reader, or NULL. */
typedef const skeleton *skeleton_finder(const void *context, uint64_t tree);

/* Completes `f`, whose header has been read, with records and grids that point into `storage`. After a
 * failure the reader can only be freed. */
bool packed_read_frame(packed_reader *r, bytes packed, skeleton_finder *find, const void *context,
                       buffer *storage, frame *f, error *err);
