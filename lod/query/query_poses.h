/* The poses that a query is answered against: what a viewer was shown, or trees caught up to an accuracy. */
#pragma once

#include "lod/detail/queried_trees.h"
#include "lod/detail/touched_trees.h"
#include "lod/detail/whole_trees.h"
#include "lod/query/recall.h"
#include "lod/viewer/viewer_list.h"
#include "sim/rules/tree_geometry.h"

typedef struct query_poses {
    touched_trees *touched;
    const viewer_list *viewers;
    queried_trees trees;
    whole_trees whole;

    /* Working memory. */
    recall_scratch recall;
    LIST(vec3) later_bends;
    LIST(leaf_hinge) hinges;
    LIST(transform) joints;
    struct {
        const shared_grid *grid;
        uint64_t tick;
        LIST(float) winds_m_s;
    } grids[2]; /* as recalled for the two ticks of one query */
} query_poses;

/* Borrows both. `poses` must not move afterwards. */
void query_poses_open(query_poses *poses, touched_trees *touched, const viewer_list *viewers);
void query_poses_close(query_poses *poses);

/* query_job_work(), with the poses that the job asks for. */
query_status query_poses_answer(query_poses *poses, query_job *job, float most_work, query_answer *out,
                                error *err);

/* Likewise tree_geometry_find(). With an accuracy of 0 a tree is as `sough bake` has it, if the clock is
 * stepped and nothing has disturbed the tree; and otherwise as accurate as a ray can ask. */
bool query_poses_find_geometry(query_poses *poses, const wire_query *asked, bool is_edited,
                               tree_geometry *out, error *err);
