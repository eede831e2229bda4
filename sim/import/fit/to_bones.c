/* A segment for each bone of a rig, as long and as thick as the mesh around it. */
#include "sim/import/fit/fit.h"
#include "sim/model/nearest.h"

#define LEAST_WEIGHT 0.1f /* with which a bone counts a triangle as its own */
#define THINNEST 2e-4f    /* as a share of the tree's height */
#define SHORTEST 1e-3f
#define UNSEEN_TAPER 0.6f /* of wood that the mesh does not show */

enum {
    CALIPERS = 4,
    STATIONS = 4,
};

typedef struct bone_survey {
    LIST(uint32_t) triangles; /* of wood */
    vec3 centre_m;
    float points, carried_m2, heir_claim;
    int32_t heir;
    bool moves_wood;
} bone_survey;

typedef struct rigger {
    const asset *asset;
    const island_set *set;
    bone_survey *bones;
    uint32_t *bone_of_point;
    bool *is_wood; /* of each point */
    float height_m;
} rigger;

static const asset_vertex *vertex_at(const rigger *r, uint32_t point)
{
    return &r->asset->vertices.items[r->set->vertex_of_point[point]];
}

/* What no bone moves goes with the nearest. */
static void assign_points(rigger *r)
{
    wood spots = {0};
    LIST_EACH(const asset_bone, bone, r->asset->bones)
        LIST_PUSH(spots, (wood_piece){.base_m = bone->position_m, .tip_m = bone->position_m});
    nearest_index index = nearest_open(&spots);
    for (uint32_t p = 0; p < r->set->surface.point_count; p++) {
        const asset_vertex *v = vertex_at(r, p);
        r->bone_of_point[p] = v->weights[0] > 0
                                  ? v->bones[0]
                                  : (uint32_t)nearest_find(&index, v->position_m, index.count).piece;
    }
    nearest_close(&index);
    free(spots.items);
}

static void claim_triangle(bone_survey *bone, uint32_t triangle)
{
    if (!bone->triangles.count || bone->triangles.items[bone->triangles.count - 1] != triangle)
        LIST_PUSH(bone->triangles, triangle);
}

static void survey_island(rigger *r, const island *i)
{
    const surface *s = &r->set->surface;
    for (uint32_t k = 0; k < i->triangle_count; k++) {
        const uint32_t triangle = r->set->triangles[i->first_triangle + k];
        for (size_t corner = 0; corner < 3; corner++) {
            const uint32_t point = s->corners[(size_t)3 * triangle + corner];
            const asset_vertex *v = vertex_at(r, point);
            bone_survey *owner = &r->bones[r->bone_of_point[point]];
            owner->carried_m2 += vec3_length(surface_normal(s, triangle));
            owner->moves_wood |= r->is_wood[point] = !i->is_foliage;
            for (int n = 0; !i->is_foliage && n < ASSET_INFLUENCES && v->weights[n] >= LEAST_WEIGHT; n++)
                claim_triangle(&r->bones[v->bones[n]], triangle);
        }
    }
}

/* A bone's leaves say where it points only if they stand for wood. */
static bool shapes_its_bone(const rigger *r, uint32_t point)
{
    return r->is_wood[point] || r->set->has_hidden_wood || !r->bones[r->bone_of_point[point]].moves_wood;
}

static void find_heirs(rigger *r)
{
    const asset_bone *bones = r->asset->bones.items;
    for (uint32_t p = 0; p < r->set->surface.point_count; p++) {
        bone_survey *b = &r->bones[r->bone_of_point[p]];
        if (shapes_its_bone(r, p))
            b->centre_m = vec3_mix(b->centre_m, r->set->surface.points_m[p], 1 / ++b->points);
    }
    for (size_t i = 0; i < r->asset->bones.count; i++)
        r->bones[i].heir = -1;
    for (size_t i = r->asset->bones.count; i-- > 0;) {
        if (bones[i].parent < 0)
            continue;
        bone_survey *above = &r->bones[bones[i].parent];
        const vec3 reach_m = vec3_sub(bones[i].position_m, bones[bones[i].parent].position_m);
        const vec3 onward = r->bones[i].heir >= 0 ? bones[r->bones[i].heir].position_m : r->bones[i].centre_m;
        const float straightness = vec3_dot(vec3_unit(reach_m, VEC3_UP),
                                            vec3_unit(vec3_sub(onward, bones[i].position_m), VEC3_ZERO));
        /* A child halfway along its parent is a side branch, however much it carries. */
        const float claim = powf(vec3_length(reach_m) / r->height_m + SHORTEST, 3) * (1.5f + straightness) *
                            sqrtf(r->bones[i].carried_m2 + 1e-12f);
        above->carried_m2 += r->bones[i].carried_m2;
        if (claim >= above->heir_claim) {
            above->heir_claim = claim;
            above->heir = (int32_t)i;
        }
    }
}

/* A bone ends at its heir. One with none, or whose mesh goes on far past it, ends where its mesh does. */
static void find_tips(rigger *r, shape_segment *segments)
{
    const size_t count = r->asset->bones.count;
    float *reaches_m = NEW(float, count);
    for (size_t i = 0; i < count; i++)
        segments[i].tip_m = segments[i].base_m = r->asset->bones.items[i].position_m;
    for (uint32_t p = 0; p < r->set->surface.point_count; p++) {
        const uint32_t bone = r->bone_of_point[p];
        const vec3 heading = vec3_unit(vec3_sub(r->bones[bone].centre_m, segments[bone].base_m), VEC3_UP);
        const float reach_m = vec3_dot(vec3_sub(r->set->surface.points_m[p], segments[bone].base_m), heading);
        if (shapes_its_bone(r, p) && reach_m > reaches_m[bone]) {
            reaches_m[bone] = reach_m;
            segments[bone].tip_m = r->set->surface.points_m[p];
        }
    }
    for (size_t i = 0; i < count; i++) {
        bone_survey *b = &r->bones[i];
        if (b->heir >= 0 && 3 * vec3_distance(segments[b->heir].base_m, segments[i].base_m) < reaches_m[i] &&
            segments[i].base_m.y > 0.05f * r->height_m)
            b->heir = -1;
        if (b->heir >= 0)
            segments[i].tip_m = segments[b->heir].base_m;
        shape_lengthen(&segments[i], SHAPE_SHORTEST_SHARE * r->height_m);
    }
    free(reaches_m);
}

static void reach_top(const rigger *r, shape_segment *segments)
{
    const uint32_t top = r->set->top_point;
    const vec3 *at_m = r->set->surface.points_m;
    uint32_t bone = r->bone_of_point[top];
    while (r->bones[bone].heir >= 0)
        bone = (uint32_t)r->bones[bone].heir;
    if (at_m[top].y > segments[bone].base_m.y + SHORTEST * r->height_m)
        segments[bone].tip_m = at_m[top];
}

/* How wide the wood is along a line through `from_m`, or 0 unless there is wood on both sides. */
static float caliper_m(const rigger *r, const bone_survey *bone, vec3 from_m, vec3 across)
{
    const surface *s = &r->set->surface;
    float ahead_m = INFINITY, behind_m = INFINITY;
    for (size_t i = 0; i < bone->triangles.count; i++) {
        const uint32_t *c = s->corners + (size_t)3 * bone->triangles.items[i];
        const vec3 a = vec3_sub(s->points_m[c[0]], from_m), b = vec3_sub(s->points_m[c[1]], from_m),
                   d = vec3_sub(s->points_m[c[2]], from_m);
        const float u = vec3_dot(across, vec3_cross(a, b)), v = vec3_dot(across, vec3_cross(b, d)),
                    w = vec3_dot(across, vec3_cross(d, a));
        if (u + v + w == 0 || (minf(u, minf(v, w)) < 0 && maxf(u, maxf(v, w)) > 0))
            continue;
        const float hit_m = vec3_dot(a, vec3_cross(b, d)) / (u + v + w);
        ahead_m = hit_m >= 0 ? minf(ahead_m, hit_m) : ahead_m;
        behind_m = hit_m < 0 ? minf(behind_m, -hit_m) : behind_m;
    }
    return isfinite(ahead_m + behind_m) ? ahead_m + behind_m : 0;
}

static int by_size(const void *left, const void *right)
{
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

/* The median over one half of the segment, which side branches do not sway. 0 if the bone is outside its
 * wood. */
static float radius_of_half_m(const rigger *r, const bone_survey *bone, const shape_segment *s, int half)
{
    const vec3 heading = vec3_unit(vec3_sub(s->tip_m, s->base_m), VEC3_UP);
    const vec3 side = vec3_unit(vec3_cross(heading, (vec3){0.8f, 0.1f, 0.59f}), (vec3){1, 0, 0});
    float widths_m[CALIPERS * STATIONS];
    size_t count = 0;
    for (int i = 0; i < CALIPERS * STATIONS; i++) {
        const vec3 from_m =
            vec3_mix(s->base_m, s->tip_m, ((float)half + ((float)i + 0.5f) / (CALIPERS * STATIONS)) / 2);
        widths_m[count] =
            caliper_m(r, bone, from_m, quat_rotate(quat_about(heading, (float)(i * PI / CALIPERS)), side));
        count += widths_m[count] > 0;
    }
    qsort(widths_m, count, sizeof(float), by_size);
    return count >= CALIPERS ? widths_m[count / 2] / 2 : 0;
}

static void find_radii(const rigger *r, shape_segment *segments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const float low_m = radius_of_half_m(r, &r->bones[i], &segments[i], 0),
                    high_m = radius_of_half_m(r, &r->bones[i], &segments[i], 1);
        const float near_m = low_m > 0 ? low_m : high_m,
                    far_m = high_m > 0 ? minf(high_m, near_m) : UNSEEN_TAPER * low_m;
        segments[i].base_radius_m = near_m + (near_m - far_m) / 2;
        segments[i].tip_radius_m = maxf(far_m - (near_m - far_m) / 2, far_m / 2);
    }
    for (size_t i = count; i-- > 0;) {
        shape_segment *parent = segments[i].parent < 0 ? NULL : &segments[segments[i].parent];
        if (parent && (parent->base_radius_m == 0 || parent->tip_radius_m == parent->base_radius_m))
            parent->base_radius_m = parent->tip_radius_m =
                maxf(parent->base_radius_m, segments[i].base_radius_m);
    }
    for (shape_segment *s = segments; s < segments + count; s++) {
        const float above_m = s->parent < 0 ? 0 : segments[s->parent].base_radius_m;
        if (s->base_radius_m == 0) {
            s->base_radius_m =
                s->parent < 0 ? 0.01f * r->height_m : UNSEEN_TAPER * segments[s->parent].tip_radius_m;
            s->tip_radius_m = UNSEEN_TAPER * s->base_radius_m;
        }
        /* A line across a twig can meet two of its neighbours. */
        const float most_m = s->parent < 0 ? INFINITY : 1.2f * above_m;
        s->base_radius_m = maxf(minf(s->base_radius_m, most_m), THINNEST * r->height_m);
        s->tip_radius_m = clampf(s->tip_radius_m, 0.5f * THINNEST * r->height_m, s->base_radius_m);
    }
}

tree_shape fit_to_bones(const asset *a, const island_set *set, uint32_t *segment_of_point)
{
    const uint32_t count = (uint32_t)a->bones.count;
    rigger r = {a, set, NEW(bone_survey, count), NULL, NEW(bool, set->surface.point_count), 0};
    r.bone_of_point = segment_of_point;
    assign_points(&r);
    for (uint32_t i = 0; i < set->count; i++) {
        survey_island(&r, &set->islands[i]);
        r.height_m = maxf(r.height_m, set->islands[i].high_m);
    }
    find_heirs(&r);
    tree_shape shape = {.segment_count = count, .segments = NEW(shape_segment, count)};
    find_tips(&r, shape.segments);
    reach_top(&r, shape.segments);
    for (uint32_t i = 0; i < count; i++) {
        const int32_t parent = shape.segments[i].parent = a->bones.items[i].parent;
        const uint32_t level =
            parent < 0 ? 0 : shape.segments[parent].level + (r.bones[parent].heir != (int32_t)i);
        shape.segments[i].level = level - (level == SKELETON_MAX_LEVELS);
    }
    find_radii(&r, shape.segments, count);
    islands_add_leaves(set, segment_of_point, &shape);
    for (uint32_t i = 0; i < count; i++)
        free(r.bones[i].triangles.items);
    FREE_ALL(r.bones, r.is_wood);
    return shape;
}
