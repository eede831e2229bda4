/* The moving wood of one tree, simulated up to a cut. */
#pragma once

#include "sim/model/model.h"
#include "sim/wind/wind.h"

/* Working memory for one thread. A zeroed one is ready; release it with free(memory). */
typedef struct tree_scratch {
    void *memory;
    size_t rows;
} tree_scratch;

typedef struct tree_state {
    const tree_model *model;
    const kernel *kernel;
    float scale;
    int cut; /* the highest level that is simulated, or -1 */
    state_row *rows;
} tree_state;

/* At rest, with no level simulated. Borrows `model`. */
tree_state tree_open(const tree_model *model, const kernel *k, float scale);
void tree_close(tree_state *tree);

/* Winds are in the model's frame. Levels that wake start still, at their lean in these. */
void tree_set_cut(tree_state *tree, int cut, const vec3 winds_m_s[SKELETON_ZONES]);

/* Returns false if the state is no longer finite; the caller should then set the cut to -1. */
bool tree_step(tree_state *tree, const vec3 winds_m_s[SKELETON_ZONES], float dt_s, tree_scratch *scratch);

/* Copy the bends of the simulated joints, in the skeleton's order. Writing also stills them. */
void tree_read_bends(const tree_state *tree, vec3 *bends);
void tree_write_bends(tree_state *tree, const vec3 *bends);

/* How far a simulated level has the tips from where its lean in these winds would. */
tip_motion tree_level_loss(const tree_state *tree, int level, const vec3 winds_m_s[SKELETON_ZONES]);

/* How far a simulated level moves the tips in `dt_s`. */
tip_motion tree_level_movement(const tree_state *tree, int level, float dt_s);
