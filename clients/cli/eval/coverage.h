/* Which pixels of a camera's picture each plant covers. */
#pragma once

#include "clients/cli/eval/ray_caster.h"
#include "proto/wire/messages.h"

/* Renders the picture coarsely, and adds each tree's share of it to `pixels`, which has a place for each of
 * the scene's. Different seeds give different rays. */
void coverage_render(const ray_caster *c, const camera *view, uint64_t seed, const parallel *workers,
                     float *pixels);

typedef struct coverage {
    float picture_share; /* that the tree covers */
    float shown_share;   /* of the whole tree: what is neither hidden nor outside the picture */
} coverage;

/* The same for one tree, more finely. */
coverage coverage_of_tree(const ray_caster *c, const camera *view, uint32_t tree, uint64_t seed);
