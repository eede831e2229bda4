/* A viewer's copy of the forest, built from the server's bytes: models, tiles, wind grids and recent frames.
 * It makes no system call and never aborts. The SDK wraps it; evaluation and tests feed it from a ticker. */
#pragma once

#include "clients/c/damage.h"
#include "clients/c/model_cache.h"
#include "proto/wire/compact.h"
#include "proto/wire/read_stream.h"

enum {
    REPLICA_FRAMES_KEPT = 16,
    REPLICA_FRAMES_KEPT_IN_PROCESS = 2, /* where none is late, and the time drawn is between the last two */
};

typedef struct held_frame {
    frame frame;
    buffer storage, falling;
    id_map records; /* by tree */
} held_frame;

/* Zero it and set `rate_hz`, unless a welcome will. Members are for reading. */
typedef struct replica {
    float rate_hz;
    bool headers_only; /* keep only each frame's number, tick and tolerance: enough to acknowledge */
    bool is_in_process;
    error error; /* the first fault, after which nothing more is read */

    id_map models; /* of wire_model */
    id_map shapes; /* of shape_basis, by model */
    id_map tiles;  /* of tile */
    id_map trees;  /* of placement, in their tiles */
    wind_grid grids[WIRE_GRIDS_KEPT];
    size_t grid_count;
    held_frame frames[REPLICA_FRAMES_KEPT]; /* a ring */
    size_t newest, frame_count;
    /* With local sway, the daemon's frames: only what is pushed or falling, and only while anything is. */
    held_frame pushed[REPLICA_FRAMES_KEPT];
    size_t newest_pushed, pushed_count;

    damage_book damage;
    bool tile_rebuilt; /* by the last message */

    model_cache cache;
    bytes to_save; /* the last message as it came, if it is an asset or a compressed model */
    uint64_t to_save_hash;
    uint32_t model; /* that the last message was about, if any */

    buffer input, expanded;
    buffer parts[2]; /* the second of a message in the background */
    size_t input_used;
    buffer *whole_parts; /* whichever of those the last message was joined in, or NULL */
    unpacker unpacker;
    compact_reader compact;
    buffer joint_scratch, leaf_scratch;
} replica;

void replica_free(replica *r);

/* Takes the stream in pieces of any size, and applies every whole message. On false, see `r->error`. */
bool replica_feed(replica *r, const void *data, size_t size);

/* The same a message at a time: append to replica_input(), then call replica_next() until it returns false.
 * `message` is good until the next call of either. Parts are joined, and assets and
 * compressed or cached messages are replaced by what they hold. */
buffer *replica_input(replica *r);
bool replica_next(replica *r, message_type *type, fields *message);

/* The frame `age` before the latest, or NULL. */
const frame *replica_frame(const replica *r, size_t age);

/* The daemon's frame that goes with that one, or NULL. It may have come later than that did. */
const held_frame *replica_pushed(const replica *r, size_t age);

/* The age of the latest frame that is not after `tick`, or else of the oldest. */
size_t replica_age_at(const replica *r, double tick);

/* NULL if not held. A placement is good until its tile is dropped, a skeleton as long as the replica. */
const placement *replica_tree(const replica *r, uint64_t tree);
const skeleton *replica_skeleton(const replica *r, uint32_t model);
const tile *replica_tile(const replica *r, int32_t x, int32_t z);

/* The tree's record in the frame `age` before the latest, or NULL if it only leans there. */
const tree_record *replica_record(const replica *r, uint64_t tree, size_t age);

/* What has happened to a tree, or NULL. */
static inline const tree_news *replica_news(const replica *r, uint64_t tree)
{
    return r->damage.trees.count ? id_map_get(&r->damage.trees, tree) : NULL;
}

/* Of a standing tree's leaves. */
float replica_shed_share(const replica *r, uint64_t tree, const skeleton *s);

/* The grid's wind at a tree, as it leans the tree with the leaves that it has. */
vec3 replica_grid_wind_m_s(const replica *r, const placement *place, const skeleton *s, double tick);

transform replica_piece_pose(const replica *r, uint64_t tree, const tree_piece *piece, double tick);

typedef struct drawn_pose {
    const placement *place;
    const skeleton *skeleton;
    const vec3 *bends;
    const transform *joints;      /* those of a piece are where it lies */
    const transform *span_joints; /* the joint of each span of its news, where that span is */
    const int32_t *owners;        /* from damage_find_owners(), or NULL if nothing is severed */
    vec3 winds_m_s[SKELETON_ZONES];
    double tick;
    const tree_record *records[2]; /* in the frames before and after `tick` */
    float share;                   /* of the way from one to the other */
    vec3 origin_m;                 /* that its joints and its skin are measured from */
} drawn_pose;

/* One tree as drawn at a fractional tick, held level outside the frames that are kept. `out` is good until
 * the next pose or message. Returns false without the tree's tile or model, or out of memory. */
bool replica_pose_about(replica *r, uint64_t tree, double tick, vec3 origin_m, drawn_pose *out);

static inline bool replica_pose(replica *r, uint64_t tree, double tick, drawn_pose *out)
{
    return replica_pose_about(r, tree, tick, VEC3_ZERO, out);
}

/* The hinge of each of that tree's leaves, good until the next call. NULL if out of memory. */
const leaf_hinge *replica_hinges(replica *r, const drawn_pose *posed);

/* The first `count` of that soft plant's vertices, in the world. False if out of memory. */
bool replica_skin(replica *r, const drawn_pose *posed, vec3 *points_m, size_t count);

/* Room that is good until the next pose. NULL if out of memory. */
void *replica_scratch(buffer *b, size_t size);
