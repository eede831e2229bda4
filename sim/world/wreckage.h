/* All that has left its tree: pieces of wood from their breaking to their rest, and loose leaves. */
#pragma once

#include "sim/debris/loose_leaves.h"
#include "sim/world/crush_queue.h"
#include "sim/world/support_queue.h"
#include "sim/world/world.h"

enum {
    WRECKAGE_MAX_MOVING = 256, /* past this a piece is given a resting place without stepping */
    WRECKAGE_MAX_LEAVES = 32768,
};

/* A piece that has been severed or woken, and that the log has not yet laid to rest. */
typedef struct falling_piece {
    uint32_t tree, joint; /* the second is its number */
    debris_launch launch;
    bool launched;
    bool ours; /* its impacts and its rest are for this daemon to report first */
    uint64_t
        begun_tick; /* when it was woken or cut again, or 0. A rest from before that is of an earlier fall */
    bool is_in_place; /* it began from rest, and has hardly moved from: */
    transform lain_pose;
    sphere lain_bounds;
    uint64_t launch_tick;
    uint64_t landed_tick;              /* when it stopped here, or 0 */
    uint64_t heard_tick, heard_report; /* of its last impact in the log, and the report that held it */
    transform *poses;                  /* a ring by tick, of the last second and more */
} falling_piece;

typedef enum piece_news {
    PIECE_STRUCK,
    PIECE_RESTED,
    PIECE_MOVES_ON,   /* it is ours, and a collider may be why it has not come to rest */
    PIECE_IS_LOOSE,   /* it is at rest in the log, and nothing holds it */
    PIECE_IS_SHOVED,  /* likewise, and a collider of this daemon could shift it */
    PIECE_IS_CRUSHED, /* likewise, and a limb of it is inside stronger wood */
} piece_news;

/* What happened to one piece in a step. */
typedef struct piece_report {
    uint32_t tree, joint;
    piece_news news;
    bool ours;
    bool is_on_collider; /* where it rested */
    debris_impact impact;
    transform pose;
    uint32_t crushed_joint;
    bool was_stepped; /* to its rest, and not only given a place */
} piece_report;

typedef struct wreckage {
    world *world;
    debris_field *debris;
    static_meshes *meshes;
    loose_leaves *leaves;        /* NULL until one is torn off */
    id_map falling;              /* by piece id */
    LIST(falling_piece *) falls; /* the same, in the order severed */
    LIST(piece_report) reports;  /* of the last step */
    debris_news news;            /* likewise */
    support_queue support;
    crush_queue crushing;
    id_map asked; /* the pieces that have lately been reported as loose or shoved */
    uint32_t kept_ticks;
} wreckage;

static inline uint64_t piece_id(uint32_t tree, uint32_t joint)
{
    return (uint64_t)tree << 32 | joint;
}

static inline uint32_t piece_id_tree(uint64_t id)
{
    return (uint32_t)(id >> 32);
}

/* `piece` may be NULL. */
static inline bool piece_rests_at(const tree_piece *piece, vec3 position_m)
{
    return piece && piece->state == PIECE_RESTING && vec3_distance(piece->pose.position_m, position_m) == 0;
}

/* Borrows `w`, which must not move. */
wreckage *wreckage_new(world *w);
void wreckage_free(wreckage *wreck);

/* Cuts the standing tree, as change_cut() does, and returns the piece's number. It is launched by the next
 * step. With a zeroed rotation in `launch`, it starts from its lean in the wind. */
uint32_t wreckage_sever(wreckage *wreck, uint32_t tree, uint32_t joint, float along, float shed_share,
                        const debris_launch *launch, bool ours);

/* Likewise a piece that is not gone. Both sides then fall from where it is. */
cut_sides wreckage_cut_piece(wreckage *wreck, uint32_t tree, uint32_t joint, float along, uint64_t tick,
                             bool ours);

/* Cuts a piece at rest at a joint's base. The rest of it stays where it lies, and what was beyond is gone.
 * Returns the number of that. */
uint32_t wreckage_crush(wreckage *wreck, uint32_t tree, uint32_t joint, uint64_t tick);

/* Each is for a piece that is among the changes already, as one from a snapshot is. A fall that has a
 * `begun_tick` and no launch starts from where its piece lies. */
void wreckage_add_resting(wreckage *wreck, uint32_t tree, uint32_t number, transform pose);
void wreckage_begin_fall(wreckage *wreck, falling_piece begun);

/* Each does nothing, and returns false, if the piece is not there or not in a state for that. A piece is
 * woken only from the pose given, and is not laid to rest as of a `tick` before it last woke. */
bool wreckage_lay_to_rest(wreckage *wreck, uint32_t tree, uint32_t joint, transform pose, uint64_t tick);
bool wreckage_wake(wreckage *wreck, uint32_t tree, uint32_t joint, transform pose, uint64_t tick, bool ours);
bool wreckage_clear(wreckage *wreck, uint32_t tree, uint32_t joint);

/* Has a piece that is another daemon's to report go on from a pose, if it has stopped here. */
void wreckage_move_on(wreckage *wreck, falling_piece *piece, transform pose);

/* Has what rests on a piece, or the piece itself, tried for support. Call it before the piece is cleared. */
void wreckage_suspect_near(wreckage *wreck, uint32_t tree, uint32_t joint, uint64_t tick);

/* Each collider's id is its place in the list. Returns its work. */
float wreckage_step(wreckage *wreck, const debris_collider *colliders, size_t collider_count,
                    const parallel *workers);

/* Where a falling piece was at a tick of the last second. */
transform wreckage_pose_at(const wreckage *wreck, const falling_piece *piece, double tick);

/* The same for a piece in any state. */
transform wreckage_piece_pose(const wreckage *wreck, uint32_t tree, const tree_piece *piece, double tick);

/* Sets loose up to `most` of the leaves that a tree loses as its shed share goes from one value to another.
 */
void wreckage_tear_leaves(wreckage *wreck, uint32_t tree, float from_share, float to_share, uint32_t most);

/* Sets loose a sample of a piece's leaves, which for a whole tree would be up to `most`. */
void wreckage_scatter_leaves(wreckage *wreck, uint32_t tree, const tree_piece *piece, uint32_t most);
