/* Some of a model's tips, with only the joints that lead to them: a cheap way to see where a pose puts it. A
 * soft plant's tips are its surface's vertices. */
#pragma once

#include "proto/base/memory.h"
#include "proto/pose/pose.h"
#include "sim/model/model.h"

typedef struct tip_sample {
    skeleton skeleton;
    uint32_t *joints; /* each one's number in the model */
    uint32_t tip_count, *tips;
} tip_sample;

tip_sample sample_tips(const tree_model *model, uint32_t most);
void tip_sample_free(tip_sample *t);

/* Working memory. A zeroed one is ready. */
typedef struct tip_poser {
    LIST(vec3) streamed, bends;
    LIST(transform) joints;
} tip_poser;

void tip_poser_free(tip_poser *p);

/* Where a pose of the whole model puts the sampled tips. They are given from the tree's foot, since a float
 * far from the origin is coarser than the errors of interest. */
void tip_sample_pose(const tip_sample *t, const placement *place, const pose_source *source, vec3 grid_m_s,
                     tip_poser *p, vec3 *tips_m);
