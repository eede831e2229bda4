#include "sim/soft/surface.h"

#include "proto/base/memory.h"
#include "proto/base/random.h"

#define SMALLEST_M 0.005f
#define FARTHEST_M 500.0f

enum {
    WELD_STEPS = 1 << 17, /* across the whole plant */
    FACE_SITES = 16000,
    MOST_NODE_SITES = 6000,
    MOST_PIXELS_ACROSS = 256,
};

static bool check_shape(const soft_shape *shape, error *err)
{
    if (!shape->vertex_count || !shape->triangle_count)
        return error_set(err, "the mesh is empty; give one with at least one triangle");
    if (shape->vertex_count > CAGE_MAX_VERTICES || shape->triangle_count > CAGE_MAX_TRIANGLES)
        return error_set(err, "the mesh has %u vertices and %u triangles; simplify it to at most %d and %d",
                         shape->vertex_count, shape->triangle_count, CAGE_MAX_VERTICES, CAGE_MAX_TRIANGLES);
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        if (!vec3_is_finite(shape->positions_m[i]))
            return error_set(err, "vertex %u is not at a finite position; export the mesh again", i);
        if (vec3_length(shape->positions_m[i]) > FARTHEST_M)
            return error_set(err, "vertex %u is over %g m from the plant's foot; check the mesh's units", i,
                             FARTHEST_M);
    }
    for (uint32_t i = 0; i < 3 * shape->triangle_count; i++)
        if (shape->triangles[i] >= shape->vertex_count)
            return error_set(err, "triangle %u names vertex %u, of only %u; export the mesh again", i / 3,
                             shape->triangles[i], shape->vertex_count);
    return true;
}

static uint64_t cell_key(vec3 point_m, vec3 low_m, float cell_m)
{
    const vec3 at = vec3_scale(vec3_sub(point_m, low_m), 1 / cell_m);
    const float last = (1 << 20) - 1;
    return (uint64_t)clampf(at.x + 0.5f, 0, last) << 42 | (uint64_t)clampf(at.y + 0.5f, 0, last) << 21 |
           (uint64_t)clampf(at.z + 0.5f, 0, last);
}

/* For each vertex, the first at its place. */
static uint32_t *weld(const soft_shape *shape, const soft_surface *s, soft_repairs *repairs)
{
    keyed *cells = NEW(keyed, shape->vertex_count);
    uint32_t *firsts = NEW(uint32_t, shape->vertex_count);
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        cells[i] = (keyed){cell_key(shape->positions_m[i], s->bounds.low_m, s->size_m / WELD_STEPS), i};
    keyed_sort(cells, shape->vertex_count);
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        const bool again = i > 0 && cells[i].key == cells[i - 1].key;
        firsts[cells[i].item] = again ? firsts[cells[i - 1].item] : cells[i].item;
        repairs->duplicate_vertices += again;
    }
    memory_free(cells);
    return firsts;
}

static void keep_sound_faces(const soft_shape *shape, const uint32_t *firsts, soft_surface *s)
{
    keyed *faces = NEW(keyed, shape->triangle_count);
    s->triangles = NEW(uint32_t, 3 * shape->triangle_count);
    for (uint32_t i = 0; i < shape->triangle_count; i++) {
        const uint32_t *own = shape->triangles + 3 * i;
        uint32_t welded[3] = {firsts[own[0]], firsts[own[1]], firsts[own[2]]};
        const cage_mesh face = {0, 1, 3, (vec3 *)shape->positions_m, welded};
        if (cage_element_shape(&face, 0).plumpness < 1e-5f)
            continue;
        for (int k = 0; k < 3; k++)
            s->triangles[3 * s->triangle_count + k] = own[k];
        faces[s->triangle_count] = (keyed){key_of_three(welded[0], welded[1], welded[2]), s->triangle_count};
        s->triangle_count++;
    }
    /* A leaf that is drawn from both sides has each face twice. */
    keyed_sort(faces, s->triangle_count);
    uint32_t *corners = NEW(uint32_t, 3 * s->triangle_count), count = 0;
    for (uint32_t i = 0; i < s->triangle_count; i++)
        if (i == 0 || faces[i].key != faces[i - 1].key)
            for (int k = 0; k < 3; k++)
                corners[count++] = firsts[s->triangles[3 * faces[i].item + k]];
    memory_free(faces);
    s->nodes = NEW(uint32_t, shape->vertex_count);
    s->mesh = cage_mesh_of(shape->positions_m, shape->vertex_count, corners, count / 3, 3, s->nodes);
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        s->nodes[i] = s->nodes[firsts[i]];
}

static bool gather_pins(const soft_shape *shape, soft_surface *s, error *err)
{
    s->pins = NEW(float, s->mesh.node_count);
    for (uint32_t i = 0; shape->pins && i < shape->vertex_count; i++)
        if (s->nodes[i] != NO_NODE && shape->pins[i] > s->pins[s->nodes[i]])
            s->pins[s->nodes[i]] = minf(shape->pins[i], 1);
    float least = 1, most = 0;
    for (uint32_t i = 0; i < s->mesh.node_count; i++) {
        least = minf(least, s->pins[i]);
        most = maxf(most, s->pins[i]);
    }
    if (most <= 0)
        return error_set(err, "no vertex is pinned, so the plant would blow away; pin those at its root");
    if (least >= PIN_HELD)
        return error_set(err, "every vertex is pinned, so nothing can move; pin only those at its root");
    return true;
}

static void scatter_sites(soft_surface *s)
{
    const cage_mesh *m = &s->mesh;
    double total_m2 = 0, passed_m2 = 0;
    for (uint32_t e = 0; e < m->count; e++)
        total_m2 += cage_element_shape(m, e).size;
    s->area_m2 = (float)total_m2;
    s->sites = NEW(surface_site, FACE_SITES + MOST_NODE_SITES);
    random_stream chance = random_seeded(0, 0);
    uint32_t placed = 0;
    for (uint32_t e = 0; e < m->count; e++) {
        const element_shape shape = cage_element_shape(m, e);
        const uint32_t *c = cage_corners(m, e);
        passed_m2 += shape.size;
        /* Steps of irrational length cover a large face evenly, where chance alone would leave holes. */
        float u = random_between(&chance, 0, 1), v = random_between(&chance, 0, 1);
        for (; placed < FACE_SITES && (placed + 0.5) * total_m2 < passed_m2 * FACE_SITES; placed++) {
            u = fmodf(u + 0.7548777f, 1);
            v = fmodf(v + 0.5698403f, 1);
            const float a = u + v > 1 ? 1 - u : u, b = u + v > 1 ? 1 - v : v, weights[3] = {1 - a - b, a, b};
            surface_site site = {.normal = shape.axes[2], .node = c[0], .area_m2 = s->area_m2 / FACE_SITES};
            for (int k = 0; k < 3; k++) {
                site.position_m = vec3_add_scaled(site.position_m, m->nodes_m[c[k]], weights[k]);
                site.pin += s->pins[c[k]] * weights[k];
            }
            s->sites[s->site_count++] = site;
        }
    }
    for (uint32_t i = 0; i < m->node_count; i += m->node_count / MOST_NODE_SITES + 1)
        s->sites[s->site_count++] = (surface_site){.position_m = m->nodes_m[i], .node = i, .pin = s->pins[i]};
}

static void measure_bounds(soft_surface *s, const vec3 *points_m, const uint32_t *corners, uint32_t count)
{
    s->bounds = AABB_EMPTY;
    for (uint32_t i = 0; i < 3 * count; i++)
        s->bounds = aabb_with(s->bounds, points_m[corners[i]]);
    s->size_m = vec3_axis(vec3_sub(s->bounds.high_m, s->bounds.low_m), longest_axis(s->bounds));
}

bool soft_surface_open(const soft_shape *shape, soft_surface *out, soft_repairs *repairs, error *err)
{
    *out = (soft_surface){0};
    if (!check_shape(shape, err))
        return false;
    measure_bounds(out, shape->positions_m, shape->triangles, shape->triangle_count);
    if (out->size_m >= SMALLEST_M) {
        uint32_t *firsts = weld(shape, out, repairs);
        keep_sound_faces(shape, firsts, out);
        memory_free(firsts);
        repairs->degenerate_faces = shape->triangle_count - out->triangle_count;
        if (!out->mesh.count)
            return error_set(err,
                             "none of the mesh's faces has any area; give a surface, not lines or points");
        measure_bounds(out, out->mesh.nodes_m, out->mesh.corners, out->mesh.count);
    }
    if (out->size_m < SMALLEST_M)
        return error_set(err, "the mesh is %g m across, which is under %g m; check its units", out->size_m,
                         SMALLEST_M);
    if (!gather_pins(shape, out, err))
        return false;
    scatter_sites(out);
    return true;
}

void soft_surface_free(soft_surface *s)
{
    cage_mesh_free(&s->mesh);
    FREE_ALL(s->pins, s->nodes, s->triangles, s->sites);
}

typedef struct pixel {
    uint32_t ends[2]; /* the first site and the last along the line of sight */
    float covered_m2;
} pixel;

static void expose_along(soft_surface *s, int axis, float pixel_m)
{
    const vec3 way = {axis == 0, axis == 1, axis == 2}, span_m = vec3_sub(s->bounds.high_m, s->bounds.low_m);
    int counts[2];
    float sides_m[2];
    for (int k = 0; k < 2; k++) {
        const float across_m = maxf(vec3_axis(span_m, (axis + 1 + k) % 3), 1e-6f);
        counts[k] = (int)clampf(across_m / pixel_m, 1, MOST_PIXELS_ACROSS);
        sides_m[k] = across_m / (float)counts[k];
    }
    pixel *pixels = NEW(pixel, counts[0] * counts[1]);
    uint32_t *under = NEW(uint32_t, s->site_count);
    for (uint32_t i = 0; i < s->site_count; i++) {
        const surface_site *site = &s->sites[i];
        for (int k = 0; k < 2; k++) {
            const float at = vec3_axis(vec3_sub(site->position_m, s->bounds.low_m), (axis + 1 + k) % 3);
            under[i] = under[i] * counts[k] + (uint32_t)clampf(at / sides_m[k], 0, (float)counts[k] - 1);
        }
        pixel *p = &pixels[under[i]];
        const float facing_m2 = site->area_m2 * fabsf(vec3_dot(site->normal, way));
        for (int end = 0; end < 2 && facing_m2 > 0; end++) {
            const float beyond_m =
                vec3_dot(vec3_sub(site->position_m, s->sites[p->ends[end]].position_m), way);
            if (p->covered_m2 == 0 || (end ? beyond_m > 0 : beyond_m < 0))
                p->ends[end] = i;
        }
        p->covered_m2 += facing_m2;
    }
    for (uint32_t i = 0; i < s->site_count; i++) {
        surface_site *site = &s->sites[i];
        const pixel *p = &pixels[under[i]];
        for (int end = 0; end < 2 && p->covered_m2 > 0; end++) {
            if (p->ends[end] == i)
                site->exposed_m2 = vec3_add_scaled(site->exposed_m2, way,
                                                   0.5f * minf(p->covered_m2, sides_m[0] * sides_m[1]));
            /* The ground is no way out. */
            if (fabsf(vec3_dot(vec3_sub(site->position_m, s->sites[p->ends[end]].position_m), way)) <
                    pixel_m &&
                (end || axis != 1))
                site->outward = vec3_add_scaled(site->outward, way,
                                                fabsf(vec3_dot(site->normal, way)) * (end ? 1.0f : -1.0f));
        }
    }
    FREE_ALL(pixels, under);
}

void soft_surface_expose(soft_surface *s)
{
    /* Large enough that a face which covers a pixel leaves sites in it. */
    const float pixel_m = sqrtf(5 * s->area_m2 / FACE_SITES);
    for (int axis = 0; axis < 3; axis++)
        expose_along(s, axis, pixel_m);
    for (uint32_t i = 0; i < s->site_count; i++) {
        vec3 *outward = &s->sites[i].outward;
        *outward = vec3_length(*outward) > 0.3f ? vec3_unit(*outward, VEC3_ZERO) : VEC3_ZERO;
    }
}

uint32_t *soft_surface_thin(const soft_surface *s, uint32_t about, uint32_t *count, float *spacing_m)
{
    keyed *cells = NEW(keyed, s->site_count);
    uint32_t *kept = NEW(uint32_t, s->site_count);
    *spacing_m = maxf(sqrtf(s->area_m2 / (float)about), s->size_m / (float)about);
    for (;; *spacing_m *= 1.3f) {
        for (uint32_t i = 0; i < s->site_count; i++)
            cells[i] = (keyed){cell_key(s->sites[i].position_m, s->bounds.low_m, *spacing_m), i};
        keyed_sort(cells, s->site_count);
        *count = 0;
        /* The middle one of each cell, since the first tend to one corner of it. */
        for (uint32_t first = 0, end = 0; first < s->site_count; first = end) {
            while (end < s->site_count && cells[end].key == cells[first].key)
                end++;
            kept[(*count)++] = cells[(first + end - 1) / 2].item;
        }
        if (*count <= 2 * about)
            break;
    }
    memory_free(cells);
    return kept;
}
