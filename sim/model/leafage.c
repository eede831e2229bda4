/* Leaves for wood that was measured without them. */
#include "proto/base/random.h"
#include "sim/model/measured_wood.h"
#include "sim/model/raw_tree.h"

#define LEAFY_SHARE 0.12f    /* of the tree's height: how far back from a branch's end it bears leaves */
#define LEAVES_A_LENGTH 8.0f /* the most on a stretch of twig as long as one of them */
#define MOST_LEAVES 12000.0f

/* How much of each segment, back from its tip, is that near the end of its branch. */
static float *leafy_lengths_m(const tree_shape *shape, float *total_m)
{
    const float leafy_m = LEAFY_SHARE * shape_height_m(shape);
    float *beyond_m = NEW(float, shape->segment_count), *lengths_m = NEW(float, shape->segment_count);
    for (uint32_t i = shape->segment_count; i-- > 0;) {
        const shape_segment *s = &shape->segments[i];
        const float length_m = shape_length_m(s);
        *total_m += lengths_m[i] = s->level ? clampf(leafy_m - beyond_m[i], 0, length_m) : 0;
        if (s->parent >= 0)
            beyond_m[s->parent] = maxf(beyond_m[s->parent], beyond_m[i] + length_m);
    }
    memory_free(beyond_m);
    return lengths_m;
}

static vec3 random_offset(random_stream *random)
{
    const float x = random_between(random, -1, 1), y = random_between(random, -1, 1);
    return (vec3){x, y, random_between(random, -1, 1)};
}

static shape_leaf grow_leaf(const tree_shape *shape, uint32_t index, float back_m, leafage kind,
                            random_stream *random)
{
    const shape_segment *s = &shape->segments[index];
    const vec3 heading = vec3_unit(vec3_sub(s->tip_m, s->base_m), VEC3_UP);
    const vec3 along = vec3_unit(vec3_add_scaled(random_offset(random), heading, 0.6f), heading);
    const vec3 skyward = vec3_add(random_offset(random), VEC3_UP);
    const vec3 facing = vec3_unit(vec3_add_scaled(skyward, along, -vec3_dot(skyward, along)), VEC3_UP);
    const float size = random_between(random, 0.85f, 1.15f);
    return (shape_leaf){index, vec3_add_scaled(s->tip_m, heading, -back_m),
                        raw_tree_leaf_rotation(along, facing), size * kind.length_m,
                        .width_m = size * kind.width_m};
}

void shape_add_leaves(tree_shape *shape, leafage wanted, uint64_t seed)
{
    float total_m = 0;
    float *lengths_m = leafy_lengths_m(shape, &total_m);
    const float room = minf(LEAVES_A_LENGTH * total_m / wanted.length_m, MOST_LEAVES);
    const uint32_t count = (uint32_t)ceilf(minf(wanted.area_m2 / (wanted.length_m * wanted.width_m), room));
    memory_free(shape->leaves);
    shape->leaves = NEW(shape_leaf, count);
    shape->leaf_count = 0;
    random_stream random = random_seeded(seed, 0x6c656166);
    const double spacing_m = total_m / maxf((float)count, 1);
    double next_m = spacing_m / 2;
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        while (next_m < lengths_m[i] && shape->leaf_count < count) {
            shape->leaves[shape->leaf_count++] = grow_leaf(shape, i, (float)next_m, wanted, &random);
            next_m += spacing_m;
        }
        next_m -= lengths_m[i];
    }
    memory_free(lengths_m);
}
