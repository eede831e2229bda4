/* Which solver steps each kind of model. */
#pragma once

#include "sim/solver/solver.h"

extern const solver tree_solver, soft_solver;

static inline const solver *solver_of(const tree_model *model)
{
    return model->soft ? &soft_solver : &tree_solver;
}
