/* What breaks a tree's wood, and what is left of a tree when some has. */
#pragma once

#include "sim/model/model.h"

/* Thinner wood bends aside rather than breaks. */
#define STRENGTH_LEAST_RADIUS_M 0.01f

/* The moment that breaks a joint of sound wood, in the model's units. */
float strength_breaking_moment_nm(const tree_model *model, uint32_t joint);

/* The moment in a joint's spring at a bend, likewise. */
float strength_moment_nm(const tree_model *model, uint32_t joint, vec3 bend);

/* The level wind on the crown whose drag would break a joint with this share of the strength of sound wood.
 */
float strength_breaking_wind_m_s(const tree_model *model, uint32_t joint, float share);

/* The model less the joints in a set and all that grows from them. Its joints keep their numbers, and it
 * borrows all but its dynamics from `whole`. The caller frees it with severed_model_free(). */
tree_model *severed_model_new(const tree_model *whole, const uint64_t *severed);
void severed_model_free(tree_model *model);

/* Frees all but what stepping its bare trunk needs, which is a few hundredths of it. */
void severed_model_keep_only_trunk(tree_model *model);

/* Adds, for each level, about how far it springs the tips back once a joint of a copy is gone. */
void strength_add_relief_m(const tree_model *model, uint32_t joint, float scale, float *levels_m);
