#include "sim/model/shape.h"

#include "proto/base/memory.h"

float shape_height_m(const tree_shape *shape)
{
    float top_m = 0;
    for (uint32_t i = 0; i < shape->segment_count; i++)
        top_m = maxf(top_m, shape->segments[i].tip_m.y);
    return top_m;
}

float shape_trunk_section_m2(const tree_shape *shape)
{
    const float level_m = 0.1f * shape_height_m(shape);
    float section_m2 = 0;
    for (const shape_segment *s = shape->segments; s < shape->segments + shape->segment_count; s++)
        if (s->base_m.y <= level_m && s->tip_m.y > level_m)
            section_m2 += (float)PI * s->base_radius_m * s->tip_radius_m;
    return section_m2 > 0 ? section_m2
                          : (float)PI * shape->segments->base_radius_m * shape->segments->base_radius_m;
}

tree_shape shape_scaled(const tree_shape *shape, float factor)
{
    tree_shape copy = {shape->segment_count, shape->leaf_count,
                       memory_copy(shape->segments, shape->segment_count, sizeof(shape_segment)),
                       .leaves = memory_copy(shape->leaves, shape->leaf_count, sizeof(shape_leaf))};
    for (uint32_t i = 0; i < copy.segment_count; i++) {
        shape_segment *s = &copy.segments[i];
        s->base_m = vec3_scale(s->base_m, factor);
        s->tip_m = vec3_scale(s->tip_m, factor);
        s->base_radius_m *= factor;
        s->tip_radius_m *= factor;
    }
    for (uint32_t i = 0; i < copy.leaf_count; i++) {
        shape_leaf *leaf = &copy.leaves[i];
        leaf->position_m = vec3_scale(leaf->position_m, factor);
        leaf->length_m *= factor;
        leaf->width_m *= factor;
    }
    return copy;
}

void shape_free(tree_shape *shape)
{
    FREE_ALL(shape->segments, shape->leaves);
    *shape = (tree_shape){0};
}
