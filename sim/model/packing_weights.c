/* How far each joint moves the tips, which is what `compact` poses spend their bits by. */
#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* The RMS, over all the tree's tips, of how far a unit bend at this joint moves them. */
static float lever_m(const tree_model *model, uint32_t joint)
{
    const moments tips = model->dynamics->joints[joint].subtree.tips;
    /* Leaves ride on the shortest twig too. */
    const float leaves_m2 = tips.total * model->leaf_length_m * model->leaf_length_m;
    return sqrtf(maxf(tips.squares.x + tips.squares.y + tips.squares.z, leaves_m2) /
                 (float)model->tip_count) +
           1e-6f;
}

/* A branch bends as a whole much as it does under the wind. */
static float pliancy(const skeleton_joint *joint)
{
    return vec3_length(joint->lean) + 1e-12f;
}

void model_weigh_packing(tree_model *model)
{
    skeleton *s = &model->skeleton;
    const joint_physics *physics = model->dynamics->joints;
    float *yields_m = NEW(float, s->joint_count); /* of each branch's tips, for a unit of load */
    s->packing = NEW(joint_packing, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        joint_packing *first = &s->packing[physics[i].branch];
        s->packing[i] = (joint_packing){.branch = -1, .own_bend_m = 1 / lever_m(model, i)};
        if (physics[i].branch != i && first->branch < 0)
            first->branch = (int32_t)s->level_branches[s->joints[i].level]++;
        s->packing[i].branch = first->branch;
        yields_m[physics[i].branch] += pliancy(&s->joints[i]) / s->packing[i].own_bend_m;
    }
    for (uint32_t i = 0; i < s->joint_count; i++)
        if (s->packing[i].branch >= 0)
            s->packing[i].branch_bend_m = pliancy(&s->joints[i]) / yields_m[physics[i].branch];
    memory_free(yields_m);
}
