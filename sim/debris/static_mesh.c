#include "sim/debris/static_mesh.h"

#include <inttypes.h>

#include "proto/base/memory.h"
#include "sim/debris/bvh.h"
#include "sim/world/scene.h"

/* Gives a flat triangle's box a thickness that rounding cannot miss. */
#define PADDING_M 1e-3f

typedef struct static_mesh {
    uint64_t id;
    uint32_t triangle_count;
    triangle *triangles;
    aabb bounds;
    bvh index;
} static_mesh;

/* A list in order of id, so that what a body meets first does not depend on the order of adding. */
struct static_meshes {
    LIST(static_mesh) meshes;
    size_t triangle_count;
    bvh index;
};

static_meshes *static_meshes_new(void)
{
    return NEW(static_meshes, 1);
}

static void release(static_meshes *set, static_mesh *m)
{
    set->triangle_count -= m->triangle_count;
    free(m->triangles);
    bvh_free(&m->index);
}

void static_meshes_free(static_meshes *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->meshes.count; i++)
        release(set, &set->meshes.items[i]);
    free(set->meshes.items);
    bvh_free(&set->index);
    free(set);
}

static static_mesh *find(const static_meshes *set, uint64_t id)
{
    for (size_t i = 0; i < set->meshes.count; i++)
        if (set->meshes.items[i].id == id)
            return &set->meshes.items[i];
    return NULL;
}

static int by_id(const void *left, const void *right)
{
    const static_mesh *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void index_meshes(static_meshes *set)
{
    qsort(set->meshes.items, set->meshes.count, sizeof(static_mesh), by_id);
    aabb *boxes = NEW(aabb, set->meshes.count);
    for (size_t i = 0; i < set->meshes.count; i++)
        boxes[i] = set->meshes.items[i].bounds;
    bvh_free(&set->index);
    set->index = bvh_build(boxes, (uint32_t)set->meshes.count);
    free(boxes);
}

static bool check_mesh(uint64_t id, const vec3 *positions_m, size_t position_count, const uint32_t *indices,
                       size_t triangle_count, error *err)
{
    if (!triangle_count)
        return error_set(err, "mesh %" PRIu64 " has no triangles; give three indices for each", id);
    for (size_t i = 0; i < position_count; i++)
        if (!(vec3_length(positions_m[i]) <= 2 * SCENE_REACH_M))
            return error_set(err,
                             "mesh %" PRIu64 ": position %zu is not within %g m of the origin; move it there",
                             id, i, 2 * SCENE_REACH_M);
    for (size_t i = 0; i < 3 * triangle_count; i++)
        if (indices[i] >= position_count)
            return error_set(err,
                             "mesh %" PRIu64 ": triangle %zu names position %u of %zu; count them from 0", id,
                             i / 3, indices[i], position_count);
    return true;
}

bool static_meshes_has(const static_meshes *set, uint64_t id)
{
    return find(set, id);
}

bool static_meshes_have_room(const static_meshes *set, uint64_t id, size_t triangle_count, error *err)
{
    const static_mesh *old = find(set, id);
    if (!old && set->meshes.count >= STATIC_MESH_MAX_MESHES)
        return error_set(err, "mesh %" PRIu64 " is past the limit of %d meshes; merge or remove some", id,
                         STATIC_MESH_MAX_MESHES);
    if (triangle_count > STATIC_MESH_MAX_TRIANGLES - set->triangle_count + (old ? old->triangle_count : 0))
        return error_set(err, "mesh %" PRIu64 " is past the limit of %d triangles in all; simplify it", id,
                         STATIC_MESH_MAX_TRIANGLES);
    return true;
}

bool static_meshes_add(static_meshes *set, uint64_t id, const vec3 *positions_m, size_t position_count,
                       const uint32_t *indices, size_t triangle_count, error *err)
{
    static_mesh *old = find(set, id);
    if (!static_meshes_have_room(set, id, triangle_count, err) ||
        !check_mesh(id, positions_m, position_count, indices, triangle_count, err))
        return false;

    static_mesh m = {id, (uint32_t)triangle_count, NEW(triangle, triangle_count), .bounds = AABB_EMPTY};
    aabb *boxes = NEW(aabb, triangle_count);
    for (size_t i = 0; i < triangle_count; i++) {
        boxes[i] = AABB_EMPTY;
        for (int corner = 0; corner < 3; corner++) {
            m.triangles[i].corners_m[corner] = positions_m[indices[3 * i + corner]];
            boxes[i] = aabb_join(boxes[i], aabb_around(m.triangles[i].corners_m[corner], PADDING_M));
        }
        m.bounds = aabb_join(m.bounds, boxes[i]);
    }
    m.index = bvh_build(boxes, m.triangle_count);
    free(boxes);
    if (old) {
        release(set, old);
        *old = m;
    } else {
        LIST_PUSH(set->meshes, m);
    }
    set->triangle_count += triangle_count;
    index_meshes(set);
    return true;
}

bool static_meshes_remove(static_meshes *set, uint64_t id)
{
    static_mesh *m = find(set, id);
    if (!m)
        return false;
    release(set, m);
    *m = set->meshes.items[--set->meshes.count];
    index_meshes(set);
    return true;
}

bool static_meshes_cast(const static_meshes *set, const ray *r, surface_point *out, uint64_t *id)
{
    if (!set || !set->meshes.count)
        return false;
    ray left = *r;
    bool found = false;
    bvh_walk outer, inner;
    bvh_walk_start(&outer, &set->index, r->origin_m, r->direction);
    for (int32_t index; (index = bvh_walk_next(&outer, left.reach_m)) >= 0;) {
        const static_mesh *m = &set->meshes.items[index];
        bvh_walk_start(&inner, &m->index, r->origin_m, r->direction);
        for (int32_t i; (i = bvh_walk_next(&inner, left.reach_m)) >= 0;)
            if (triangle_cast(&m->triangles[i], &left, out)) {
                left.reach_m = out->distance_m;
                *id = m->id;
                found = true;
            }
    }
    return found;
}

void static_meshes_visit(const static_meshes *set, aabb within, triangle_visit *visit, void *context)
{
    if (!set)
        return;
    bvh_search outer, inner;
    bvh_search_start(&outer, &set->index, within);
    for (int32_t index; (index = bvh_search_next(&outer)) >= 0;) {
        const static_mesh *m = &set->meshes.items[index];
        bvh_search_start(&inner, &m->index, within);
        for (int32_t i; (i = bvh_search_next(&inner)) >= 0;)
            visit(context, m->id, &m->triangles[i]);
    }
}
