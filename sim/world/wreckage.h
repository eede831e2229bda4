/* All that has left its tree: pieces of wood from their breaking to their rest, and loose leaves. */
#pragma once

#include "sim/debris/loose_leaves.h"
#include "sim/world/world.h"

enum {
    WRECKAGE_MAX_MOVING = 256, /* past this a piece is given a resting place without stepping */
    WRECKAGE_MAX_LEAVES = 32768,
};

/* A piece that has been severed, and that the log has not yet laid to rest. */
typedef struct falling_piece {
    uint32_t tree, joint;
    debris_launch launch;
    bool launched;
    bool ours; /* its impacts and its rest are for this daemon to report first */
    uint64_t launch_tick;
    uint64_t landed_tick;              /* when it stopped here, or 0 */
    uint64_t heard_tick, heard_report; /* of its last impact in the log, and the report that held it */
    transform *poses;                  /* a ring by tick, of the last second and more */
} falling_piece;

/* What happened to one piece in a step. */
typedef struct piece_report {
    uint32_t tree, joint;
    bool ours, rested;
    debris_impact impact; /* unless it rested */
    transform pose;
} piece_report;

typedef struct wreckage {
    world *world;
    debris_field *debris;
    static_meshes *meshes;
    loose_leaves *leaves;        /* NULL until one is torn off */
    id_map falling;              /* by piece id */
    LIST(falling_piece *) falls; /* the same, in the order severed */
    LIST(piece_report) reports;  /* of the last step */
    uint32_t kept_ticks;
} wreckage;

static inline uint64_t piece_id(uint32_t tree, uint32_t joint)
{
    return (uint64_t)tree * SKELETON_MAX_JOINTS + joint;
}

/* Borrows `w`, which must not move. */
wreckage *wreckage_new(world *w);
void wreckage_free(wreckage *wreck);

/* Severs a joint of the standing tree. It is launched by the next step. With a zeroed rotation in `launch`,
 * it starts from its lean in the wind. */
void wreckage_sever(wreckage *wreck, uint32_t tree, uint32_t joint, float shed_share,
                    const debris_launch *launch, bool ours);

/* Each does nothing, and returns false, if the piece is not there or is past that already. */
bool wreckage_lay_to_rest(wreckage *wreck, uint32_t tree, uint32_t joint, transform pose);
bool wreckage_clear(wreckage *wreck, uint32_t tree, uint32_t joint);

/* Returns its work. */
float wreckage_step(wreckage *wreck, const solid *colliders, size_t collider_count, const parallel *workers);

/* Where a falling piece was at a tick of the last second. */
transform wreckage_pose_at(const wreckage *wreck, const falling_piece *piece, double tick);

/* Sets loose up to `most` of the leaves that a tree loses as its shed share goes from one value to another.
 */
void wreckage_tear_leaves(wreckage *wreck, uint32_t tree, float from_share, float to_share, uint32_t most);
