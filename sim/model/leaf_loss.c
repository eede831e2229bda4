/* How a tree's sway changes as it sheds its leaves. docs/solver.md has the reasoning. */
#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* Field studies give a damping ratio of 3.9% bare, and 8.6% in leaf. */
#define USUAL_BARE_DAMPING (0.039f / 0.086f)

/* So that a model with next to no wood still has steps that its solver can take. */
#define MOST_PACE 3.0f
#define LEAST_DRAG 0.01f

void model_find_leaf_loss(tree_model *model)
{
    model->bare = LEAF_LOSS_NONE;
    if (model->skeleton.leaf_count == 0)
        return;
    tree_dynamics dynamics = *model->dynamics;
    tree_model bare = *model;
    bare.dynamics = &dynamics;
    bare.skeleton.leaf_count = 0;
    dynamics.joints = memory_copy(dynamics.joints, model->skeleton.joint_count, sizeof(joint_physics));
    for (uint32_t i = 0; i < model->skeleton.joint_count; i++)
        dynamics.joints[i].subtree = (body){0};
    model_weigh(&bare);
    model_find_sway(&bare);
    const float drag = model->lean_s2_m > 0 ? bare.lean_s2_m / model->lean_s2_m : 1.0f;
    model->bare =
        (leaf_loss){clampf(drag, LEAST_DRAG, 1),
                    clampf(bare.frequency_hz / model->frequency_hz, 1, MOST_PACE), USUAL_BARE_DAMPING};
    model->skeleton.leaf_drag_share = 1 - model->bare.drag;
    memory_free(dynamics.joints);
}

/* Drag and mass each go in proportion to the leaves. */
leaf_loss tree_model_leaf_loss(const tree_model *model, float shed_share)
{
    const leaf_loss bare = model->bare;
    if (shed_share <= 0 || model->soft)
        return LEAF_LOSS_NONE;
    return (leaf_loss){mixf(1, bare.drag, shed_share),
                       1 / sqrtf(mixf(1, 1 / (bare.pace * bare.pace), shed_share)),
                       mixf(1, bare.damping, shed_share)};
}
