#include "sim/export/record.h"

#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* Each list holds the floats of a struct in order, so a change to one of them needs a new version. */
enum {
    RECORD_VERSION = 1,
    TRAIT_FLOATS = sizeof(tree_traits) / sizeof(float),
    LOOK_FLOATS = 11,
    SEGMENT_FLOATS = 10,
    LEAF_FLOATS = 11,
    JSON_OFFSET = 20,
};

_Static_assert(sizeof(shape_segment) == offsetof(shape_segment, base_m) + SEGMENT_FLOATS * sizeof(float),
               "a segment's record");
_Static_assert(sizeof(shape_leaf) == offsetof(shape_leaf, position_m) + LEAF_FLOATS * sizeof(float),
               "a leaf's record");
_Static_assert(sizeof(tree_look) == offsetof(tree_look, bark_color) + LOOK_FLOATS * sizeof(float),
               "a look's record");

/* `list`, with the floats that fill a struct from `offset` on. */
static json_t *with_floats(json_t *list, const void *item, size_t offset, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (const char *)item + offset + i * sizeof value, sizeof value);
        json_array_append_new(list, json_real(value));
    }
    return list;
}

json_t *record_write(const scene_model *m)
{
    const skeleton *s = &m->model->skeleton;
    json_t *segments = json_array(), *leaves = json_array();
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        const joint_physics *physics = &m->model->dynamics->joints[i];
        const shape_segment segment = {0,
                                       0,
                                       j->base_m,
                                       j->tip_m,
                                       j->base_radius_m,
                                       j->tip_radius_m,
                                       physics->solidity,
                                       physics->stiffness};
        json_array_append_new(segments, with_floats(json_pack("[ii]", j->parent, (int)j->level), &segment,
                                                    offsetof(shape_segment, base_m), SEGMENT_FLOATS));
    }
    for (const skeleton_leaf *leaf = s->leaves; leaf < s->leaves + s->leaf_count; leaf++)
        json_array_append_new(leaves, with_floats(json_pack("[i]", (int)leaf->joint), leaf,
                                                  offsetof(skeleton_leaf, position_m), LEAF_FLOATS));
    return json_pack("{si so so so so}", "version", RECORD_VERSION, "traits",
                     with_floats(json_array(), &m->model->traits, 0, TRAIT_FLOATS), "look",
                     with_floats(json_pack("[ii]", m->look.bark, m->look.foliage), &m->look,
                                 offsetof(tree_look, bark_color), LOOK_FLOATS),
                     "segments", segments, "leaves", leaves);
}

/* Reads what with_floats() added to a list that had `skip` items. */
static bool read_floats(const json_t *list, size_t skip, void *item, size_t offset, size_t count, double low,
                        double high)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *number = json_array_get(list, skip + i);
        if (!json_is_number(number) || json_number_value(number) < low || json_number_value(number) > high)
            return false;
        const float value = (float)json_number_value(number);
        memcpy((char *)item + offset + i * sizeof value, &value, sizeof value);
    }
    return json_array_size(list) == skip + count;
}

static uint32_t index_at(const json_t *list, size_t place)
{
    return (uint32_t)json_integer_value(json_array_get(list, place));
}

static bool read_shape(const json_t *record, tree_shape *shape)
{
    const json_t *segments = json_object_get(record, "segments"), *leaves = json_object_get(record, "leaves");
    *shape = (tree_shape){(uint32_t)json_array_size(segments), (uint32_t)json_array_size(leaves),
                          NEW(shape_segment, json_array_size(segments)),
                          .leaves = NEW(shape_leaf, json_array_size(leaves))};
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        const json_t *item = json_array_get(segments, i);
        shape_segment *s = &shape->segments[i];
        *s = (shape_segment){.parent = (int32_t)index_at(item, 0), .level = index_at(item, 1)};
        if (s->parent >= (int32_t)i ||
            !read_floats(item, 2, s, offsetof(shape_segment, base_m), SEGMENT_FLOATS, -1e4, 1e12))
            return false;
    }
    for (uint32_t i = 0; i < shape->leaf_count; i++) {
        shape->leaves[i].segment = index_at(json_array_get(leaves, i), 0);
        if (!read_floats(json_array_get(leaves, i), 1, &shape->leaves[i], offsetof(shape_leaf, position_m),
                         LEAF_FLOATS, -1e4, 1e4))
            return false;
    }
    return shape_height_m(shape) > 0;
}

/* A tool may keep the extras of a tree that it has moved, scaled or rigged anew. */
static bool matches_nodes(const json_t *nodes, const json_t *joints, const tree_shape *shape)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (json_object_get(node, "matrix") || json_object_get(node, "scale") ||
            json_object_get(node, "rotation"))
            return false;
    }
    for (uint32_t i = 0; i < shape->segment_count; i++) {
        const shape_segment *s = &shape->segments[i];
        const json_t *given = json_object_get(json_array_get(nodes, index_at(joints, i)), "translation");
        vec3 offset_m = VEC3_ZERO;
        if ((given && !read_floats(given, 0, &offset_m, 0, 3, -1e4, 1e4)) ||
            vec3_distance(s->parent < 0 ? offset_m : vec3_add(shape->segments[s->parent].base_m, offset_m),
                          s->base_m) > 1e-4f)
            return false;
    }
    return json_array_size(joints) == shape->segment_count;
}

static bool read_matter(const json_t *record, tree_traits *traits, tree_look *look)
{
    const json_t *given = json_object_get(record, "look");
    if (index_at(given, 0) > BARK_PLATED || index_at(given, 1) > FOLIAGE_TUFT)
        return false;
    *look = (tree_look){.bark = (bark_kind)index_at(given, 0), .foliage = (foliage_kind)index_at(given, 1)};
    return read_floats(given, 2, look, offsetof(tree_look, bark_color), LOOK_FLOATS, 0, 3) &&
           read_floats(json_object_get(record, "traits"), 0, traits, 0, TRAIT_FLOATS, 0, 1e13) &&
           traits->youngs_modulus_pa > 0 && traits->density_kg_m3 > 0 && traits->air.streamline_m_s > 0 &&
           traits->air.leaf_yield_m_s > 0;
}

bool record_read(const unsigned char *glb, size_t size, tree_shape *shape, tree_traits *traits,
                 tree_look *look)
{
    uint32_t length = 0;
    if (size > JSON_OFFSET && memcmp(glb, "glTF", 4) == 0)
        memcpy(&length, glb + JSON_OFFSET - 8, sizeof length);
    if (!length || length > size - JSON_OFFSET || !memmem(glb + JSON_OFFSET, length, "\"sough\"", 7))
        return false;
    json_t *root = json_loadb((const char *)glb + JSON_OFFSET, length, 0, NULL);
    const json_t *skin = json_array_get(json_object_get(root, "skins"), 0);
    const json_t *record = json_object_get(json_object_get(skin, "extras"), "sough");
    *shape = (tree_shape){0};
    const bool ok = json_integer_value(json_object_get(record, "version")) == RECORD_VERSION &&
                    read_matter(record, traits, look) && read_shape(record, shape) &&
                    matches_nodes(json_object_get(root, "nodes"), json_object_get(skin, "joints"), shape);
    json_decref(root);
    if (!ok)
        shape_free(shape);
    return ok;
}
