/* Which plant covers a pixel, found by casting rays at every leaf and twig. It shares nothing with the
 * daemon's estimate. Plants lean in the mean wind, and leaves are cut out as the exported textures cut them.
 */
#pragma once

#include "sim/geometry/geometry.h"
#include "sim/scene/scene.h"
#include "sim/texture/leaf_mask.h"

typedef struct posed_model posed_model;

typedef struct ray_caster {
    const scene *scene;
    float leaf_opacity; /* or NaN for the textures' own */
    float autumn_share;
    uint32_t headings; /* at which each model is posed */
    posed_model *models;
    leaf_mask *masks;
    const posed_model **poses; /* for each of the scene's trees */
    const uint32_t *trees;
    struct bvh *index; /* of those */
} ray_caster;

/* Borrows `trees`, which are all that a ray can meet. Set the first three members beforehand. */
void ray_caster_open(ray_caster *c, const uint32_t *trees, uint32_t count, const parallel *workers);
void ray_caster_close(ray_caster *c);

/* The box that holds a tree as it is posed. */
aabb ray_caster_bounds(const ray_caster *c, uint32_t tree);

/* The distance at which a ray meets this tree, or INFINITY. */
float ray_caster_cast_at(const ray_caster *c, uint32_t tree, const ray *r);

/* Whether it meets that tree at all, which is quicker to find. */
bool ray_caster_meets(const ray_caster *c, uint32_t tree, const ray *r);

/* The first tree that a ray meets above the ground, or -1. */
int64_t ray_caster_cast(const ray_caster *c, ray r);

/* Whether it meets the ground, or any tree but this one. */
bool ray_caster_is_blocked(const ray_caster *c, const ray *r, uint32_t tree);
