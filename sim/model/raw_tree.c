#include "sim/model/raw_tree.h"

#include "sim/model/axes.h"
#include "sim/model/taper.h"

/* As shares of the raw tree's height. */
#define TOUCHING 1e-4f
#define STUMP_HEIGHT 0.02f

/* A drawing this much wider than tall lies on the ground. */
#define FLATTEST 30.0f

enum {
    ANCHOR_SAMPLES = 256 /* bounds the search that joins each loose stem */
};

quat raw_tree_leaf_rotation(vec3 along, vec3 facing)
{
    const vec3 x = vec3_cross(along, facing), y = along, z = facing;
    /* Of the four equivalent forms, take one that is far from zero. */
    if (x.x + y.y + z.z > 0)
        return quat_unit((quat){y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z});
    if (x.x > y.y && x.x > z.z)
        return quat_unit((quat){1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y});
    if (y.y > z.z)
        return quat_unit((quat){x.y + y.x, 1 + y.y - x.x - z.z, y.z + z.y, z.x - x.z});
    return quat_unit((quat){z.x + x.z, y.z + z.y, 1 + z.z - x.x - y.y, x.y - y.x});
}

/* The corner nearest to `point`, or with a `sign` of -1 the farthest. */
static vec3 extreme_corner(const vec3 *corners, size_t count, vec3 point, float sign)
{
    vec3 best = corners[0];
    for (size_t i = 1; i < count; i++)
        if (sign * vec3_distance(corners[i], point) < sign * vec3_distance(best, point))
            best = corners[i];
    return best;
}

void raw_tree_add_outline(raw_tree *s, int32_t cylinder, const vec3 *corners, size_t count)
{
    if (count < 3)
        return;
    const vec3 wood = cylinder < 0 ? corners[0] : s->cylinders.items[cylinder].tip;
    const vec3 stalk = extreme_corner(corners, count, wood, 1);
    const vec3 midrib = vec3_sub(extreme_corner(corners, count, stalk, -1), stalk);
    const vec3 along = vec3_unit(midrib, VEC3_UP);

    vec3 widest = VEC3_ZERO;
    for (size_t i = 0; i < count; i++) {
        const vec3 normal = vec3_cross(vec3_sub(corners[i], stalk), along);
        if (vec3_length(normal) > vec3_length(widest))
            widest = normal;
    }
    const float length = vec3_length(midrib);
    if (!(vec3_length(widest) > 1e-3f * length))
        return;
    const vec3 facing = vec3_unit(widest.y < 0 ? vec3_scale(widest, -1) : widest, VEC3_UP);
    const vec3 across = vec3_cross(along, facing);
    float left = 0, right = 0;
    for (size_t i = 0; i < count; i++) {
        const float offset = vec3_dot(vec3_sub(corners[i], stalk), across);
        left = minf(left, offset);
        right = maxf(right, offset);
    }
    LIST_PUSH(s->leaves,
              (raw_leaf){cylinder, stalk, raw_tree_leaf_rotation(along, facing), length, right - left});
}

static int32_t lowest_stem(const raw_tree *s)
{
    int32_t lowest = -1;
    for (size_t i = 0; i < s->cylinders.count; i++) {
        const raw_cylinder *c = &s->cylinders.items[i];
        if (c->parent < 0 && (lowest < 0 || c->base.y < s->cylinders.items[lowest].base.y))
            lowest = (int32_t)i;
    }
    return lowest;
}

/* Puts the foot at the origin and the top at `height_m`. */
static bool stand_up(raw_tree *s, vec3 foot, float height_m, error *err)
{
    float top = 0, reach = 0;
    LIST_EACH(const raw_cylinder, c, s->cylinders) {
        top = maxf(top, maxf(c->base.y, c->tip.y) - foot.y);
        reach = maxf(reach, maxf(vec3_distance(c->base, foot), vec3_distance(c->tip, foot)));
    }
    if (!(top * FLATTEST > reach) || !isfinite(height_m / top))
        return error_set(err, "the wood does not rise above its foot; make the trunk grow upward");
    const float factor = height_m / top;
    LIST_EACH(raw_cylinder, c, s->cylinders) {
        c->base = vec3_scale(vec3_sub(c->base, foot), factor);
        c->tip = vec3_scale(vec3_sub(c->tip, foot), factor);
    }
    LIST_EACH(raw_leaf, leaf, s->leaves) {
        leaf->position = vec3_scale(vec3_sub(leaf->position, foot), factor);
        leaf->length *= factor;
        leaf->width *= factor;
        if (!(vec3_length(leaf->position) + leaf->length < FLATTEST * height_m))
            return error_set(err, "a leaf is far larger than the tree, or far from it; check its size");
    }
    return true;
}

/* Cylinders known to hang from `root`, spread evenly over them. */
static size_t sample_stem(const raw_tree *s, int32_t root, int32_t samples[ANCHOR_SAMPLES])
{
    bool *joined = NEW(bool, s->cylinders.count);
    LIST(int32_t) members = {0};
    joined[root] = true;
    LIST_PUSH(members, root);
    for (size_t i = 0; i < s->cylinders.count; i++)
        if (s->cylinders.items[i].parent >= 0 && joined[s->cylinders.items[i].parent]) {
            joined[i] = true;
            LIST_PUSH(members, (int32_t)i);
        }
    const size_t count = members.count < ANCHOR_SAMPLES ? members.count : ANCHOR_SAMPLES;
    for (size_t i = 0; i < count; i++)
        samples[i] = members.items[i * members.count / count];
    FREE_ALL(members.items, joined);
    return count;
}

/* Hangs each loose stem on the nearest wood of the main one, or on a stump under them all if the foot is
 * nearer. Returns the one root. */
static int32_t join_stems(raw_tree *s, int32_t root, float height_m)
{
    int32_t samples[ANCHOR_SAMPLES];
    const size_t sample_count = sample_stem(s, root, samples);
    const int32_t stump = (int32_t)s->cylinders.count;
    bool needs_stump = false;
    for (int32_t i = 0; i < stump; i++) {
        raw_cylinder *c = &s->cylinders.items[i];
        if (c->parent >= 0 || i == root)
            continue;
        float nearest_m = vec3_length(c->base);
        c->parent = stump;
        for (size_t k = 0; k < sample_count; k++) {
            const float distance_m = vec3_distance(c->base, s->cylinders.items[samples[k]].tip);
            if (distance_m < nearest_m) {
                nearest_m = distance_m;
                c->parent = samples[k];
            }
        }
        needs_stump |= c->parent == stump;
    }
    if (!needs_stump)
        return root;
    s->cylinders.items[root].parent = stump;
    LIST_PUSH(s->cylinders, (raw_cylinder){.parent = -1, .base = {0, -STUMP_HEIGHT * height_m, 0}});
    return stump;
}

static void bridge_gaps(raw_tree *s, float height_m)
{
    const size_t count = s->cylinders.count;
    for (size_t i = 0; i < count; i++) {
        const raw_cylinder c = s->cylinders.items[i];
        if (c.parent < 0)
            continue;
        const vec3 from = s->cylinders.items[c.parent].tip;
        if (vec3_distance(from, c.base) <= TOUCHING * height_m)
            continue;
        s->cylinders.items[i].parent = (int32_t)s->cylinders.count;
        s->cylinders.items[i].link = RAW_TREE_FOLLOWS;
        LIST_PUSH(s->cylinders, (raw_cylinder){c.parent, c.link, from, c.base});
    }
}

/* A stump and straightened curves change the height a little. */
static void fit_height(tree_shape *shape, float height_m)
{
    const vec3 foot_m = shape->segments[0].base_m;
    float top_m = 0;
    for (uint32_t i = 0; i < shape->segment_count; i++)
        top_m = maxf(top_m, shape->segments[i].tip_m.y - foot_m.y);
    const float factor = height_m / maxf(top_m, 0.5f * height_m);
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        shape_segment *segment = &shape->segments[i];
        segment->base_m = vec3_scale(vec3_sub(segment->base_m, foot_m), factor);
        segment->tip_m = vec3_scale(vec3_sub(segment->tip_m, foot_m), factor);
    }
    for (uint32_t i = 0; i < shape->leaf_count; i++)
        shape->leaves[i].position_m = vec3_scale(vec3_sub(shape->leaves[i].position_m, foot_m), factor);
}

bool raw_tree_to_shape(raw_tree *s, const shape_options *options, const tree_traits *traits, tree_shape *out,
                       error *err)
{
    int32_t root = lowest_stem(s);
    if (root < 0)
        return error_set(err, "there is no wood; draw a trunk, with F");
    if (!stand_up(s, s->cylinders.items[root].base, options->height_m, err))
        return false;
    root = join_stems(s, root, options->height_m);
    bridge_gaps(s, options->height_m);

    axis_set axes = axes_trace(s, root);
    *out = axes_to_shape(&axes, s, options);
    axes_free(&axes);
    fit_height(out, options->height_m);
    taper_wood(out, options, traits);
    return true;
}

void raw_tree_free(raw_tree *s)
{
    FREE_ALL(s->cylinders.items, s->leaves.items);
    *s = (raw_tree){0};
}
