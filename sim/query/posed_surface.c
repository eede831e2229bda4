#include "sim/query/posed_surface.h"

#include "sim/cost/work.h"
#include "sim/soft/mesh.h"
#include "sim/soft/shape.h"

/* Gives a flat triangle's box a thickness that rounding cannot miss. */
#define PADDING_M 1e-4f

static aabb box_of(vec3 a_m, vec3 b_m, vec3 c_m)
{
    return aabb_join(aabb_around(a_m, PADDING_M),
                     aabb_join(aabb_around(b_m, PADDING_M), aabb_around(c_m, PADDING_M)));
}

bvh surface_index_new(const cage *c)
{
    aabb *boxes = NEW(aabb, c->triangle_count);
    for (size_t i = 0; i < c->triangle_count; i++) {
        const uint32_t *corners = c->triangles + 3 * i;
        boxes[i] = box_of(c->vertices[corners[0]].position_m, c->vertices[corners[1]].position_m,
                          c->vertices[corners[2]].position_m);
    }
    const bvh index = bvh_build(boxes, c->triangle_count);
    memory_free(boxes);
    return index;
}

void posed_surface_free(posed_surface *p)
{
    FREE_ALL(p->shifts_m.items, p->points_m.items, p->boxes.items);
}

triangle posed_surface_triangle(const posed_surface *p, uint32_t index)
{
    const uint32_t *corners = p->cage->triangles + 3 * (size_t)index;
    const vec3 *at_m = p->points_m.items;
    return (triangle){{at_m[corners[0]], at_m[corners[1]], at_m[corners[2]]}};
}

void posed_surface_fit(posed_surface *p, const skeleton *s, const transform *joints, bvh *fitted)
{
    const cage *c = p->cage = s->cage;
    vec3 *shifts_m = LIST_RESERVE(p->shifts_m, s->joint_count),
         *points_m = LIST_RESERVE(p->points_m, c->vertex_count);
    aabb *boxes = LIST_RESERVE(p->boxes, c->triangle_count);
    for (uint32_t i = 0; i < s->joint_count; i++)
        shifts_m[i] = vec3_sub(joints[i].position_m, s->joints[i].base_m);
    for (uint32_t i = 0; i < c->vertex_count; i++)
        points_m[i] = cage_vertex_at(&c->vertices[i], shifts_m);
    for (uint32_t i = 0; i < c->triangle_count; i++) {
        const triangle t = posed_surface_triangle(p, i);
        boxes[i] = box_of(t.corners_m[0], t.corners_m[1], t.corners_m[2]);
    }
    bvh_refit(fitted, boxes);
}

static uint32_t nearest_free_joint(const posed_surface *p, const tree_model *model, vec3 point_m, float *work)
{
    const skeleton *s = &model->skeleton;
    const uint32_t first = s->level_count > 1 ? s->level_end[s->level_count - 2] : 0;
    uint32_t nearest = first;
    float nearest_m = INFINITY;
    for (uint32_t i = first; i < s->joint_count; i++) {
        const float distance_m = vec3_distance(vec3_add(s->joints[i].base_m, p->shifts_m.items[i]), point_m);
        if (distance_m < nearest_m && !soft_model_is_held(model, i)) {
            nearest = i;
            nearest_m = distance_m;
        }
    }
    *work += BOUNDS_TEST_WORK * (float)(s->joint_count - first);
    return nearest;
}

uint32_t posed_surface_joint(const posed_surface *p, const tree_model *model, uint32_t index, vec3 point_m,
                             float *work)
{
    const triangle t = posed_surface_triangle(p, index);
    int corner = 0;
    for (int k = 1; k < 3; k++)
        corner =
            vec3_distance(t.corners_m[k], point_m) < vec3_distance(t.corners_m[corner], point_m) ? k : corner;
    const cage_tie *tie = &p->cage->vertices[p->cage->triangles[3 * (size_t)index + (size_t)corner]].tie;
    const bool is_tied = tie->weights[0] + tie->weights[1] + tie->weights[2] + tie->weights[3] > 0;
    return is_tied && !soft_model_is_held(model, tie_heaviest(tie))
               ? tie_heaviest(tie)
               : nearest_free_joint(p, model, point_m, work);
}

int32_t posed_surface_cast(const posed_surface *p, const bvh *fitted, ray r, surface_point *at)
{
    int32_t met = -1;
    bvh_walk walk;
    bvh_walk_start(&walk, fitted, r.origin_m, r.direction);
    for (int32_t i; (i = bvh_walk_next(&walk, r.reach_m)) >= 0;) {
        const triangle t = posed_surface_triangle(p, (uint32_t)i);
        if (triangle_cast(&t, &r, at)) {
            r.reach_m = at->distance_m;
            met = i;
        }
    }
    return met;
}
