/* The groups of joints that a model's local shapes bend, and what a bend of each is worth. */
#pragma once

#include "sim/shapes/model_shapes.h"

/* Sets the groups, in the basis too, and the layout of a pose's vector. */
void shapes_divide(model_shapes *shapes);

/* The square matrix that gives the mean square movement of the tree's tips from a group's part of a pose. */
matrix shapes_tip_metric(const model_shapes *shapes, uint32_t group);
