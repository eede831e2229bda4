#include "sim/import/soft/source.h"

#include "sim/import/asset/asset_file.h"
#include "sim/model/raw_tree.h"

/* As shares of the height: what is pinned by default, and how far a rooted plant may float. */
#define PIN_DEPTH_SHARE 0.06f
#define HIGHEST_FOOT 0.05f

#define SMALLEST_M 0.02f

const char *const soft_kind_names[] = {"lattice", "tets", "cloth"};
const char *const soft_material_names[] = {"arap", "neohookean"};
const char *const soft_pinning_names[] = {"root", "top", "red", "green", "blue", "alpha"};

void soft_source_free(soft_source *s)
{
    asset_free(&s->surface);
    FREE_ALL(s->pins.items, s->volume.nodes_m.items, s->volume.corners.items);
    *s = (soft_source){0};
}

static float given_or(float given, float otherwise)
{
    return isnan(given) ? otherwise : given;
}

void soft_choose_traits(const soft_choices *c, soft_traits *t)
{
    t->material = c->material ? (soft_material)(c->material - 1) : t->material;
    t->self_collision = c->self_collision ? c->self_collision > 1 : t->self_collision;
    t->elements = c->elements ? c->elements : t->elements;
    t->youngs_modulus_pa = given_or(c->modulus_pa, t->youngs_modulus_pa);
    t->poisson_ratio = given_or(c->poisson_ratio, t->poisson_ratio);
    t->density_kg_m3 = given_or(c->density_kg_m3, t->density_kg_m3);
    t->thickness_m = given_or(c->thickness_m, t->thickness_m);
    t->damping_ratio = given_or(c->damping_ratio, t->damping_ratio);
    t->drag = given_or(c->drag, t->drag);
    t->lift = given_or(c->lift, t->lift);
}

static void move(soft_source *s, quat turn, float factor, vec3 shift_m)
{
    asset_move(&s->surface, turn, factor, shift_m);
    LIST_EACH(vec3, node_m, s->volume.nodes_m)
        *node_m = vec3_add_scaled(shift_m, quat_rotate(turn, *node_m), factor);
}

/* The mesh's own origin is kept where it can be, since a game places it by that. */
static bool stand_up(const char *path, const scan_choices *axes, bool rooted, soft_source *s, notes *said,
                     error *err)
{
    if (axes->up == UP_Z)
        move(s, quat_about((vec3){1, 0, 0}, (float)(-PI / 2)), 1, VEC3_ZERO);
    vec3 low_m, high_m;
    asset_box(&s->surface, &low_m, &high_m);
    const float size = maxf(high_m.y - low_m.y, maxf(high_m.x - low_m.x, high_m.z - low_m.z));
    const bool in_centimetres = !axes->unit && size > SHAPE_MAX_HEIGHT_M;
    const float factor = axes->unit ? (float)axes->unit->factor : in_centimetres ? 0.01f : 1;
    if (!(size * factor >= SMALLEST_M && size * factor <= SHAPE_MAX_HEIGHT_M))
        return error_at(
            err, path, 0,
            "the plant is %g m across, outside %g to %g; give the file's unit, as in \"unit: mm\"",
            size * factor, SMALLEST_M, SHAPE_MAX_HEIGHT_M);
    if (in_centimetres)
        notes_warn(said, path, 0,
                   "the plant is %g across, which is taken to be cm; set \"unit: cm\" or another", size);
    const vec3 middle_m = vec3_mix(low_m, high_m, 0.5f);
    const bool is_aside = hypotf(middle_m.x, middle_m.z) > 2 * size;
    const bool is_adrift = rooted ? low_m.y > HIGHEST_FOOT * size || middle_m.y < 0
                                  : low_m.y > SHAPE_MAX_HEIGHT_M / factor || middle_m.y < 0;
    const vec3 foot_m = vec3_scale(
        (vec3){is_aside ? middle_m.x : 0, is_adrift ? low_m.y : 0, is_aside ? middle_m.z : 0}, factor);
    if (is_aside || is_adrift)
        notes_warn(said, path, 0,
                   "its foot is at [%g, %g, %g], and is moved to the origin; export it there, so that your "
                   "mesh and its cage agree",
                   foot_m.x, foot_m.y, foot_m.z);
    move(s, QUAT_IDENTITY, factor, vec3_scale(foot_m, -1));
    s->height_m = maxf(high_m.y * factor - foot_m.y, SHAPE_MIN_HEIGHT_M);
    return true;
}

static bool pin_by_colour(const char *path, soft_pinning pinning, soft_source *s, error *err)
{
    asset *a = &s->surface;
    float most = 0;
    LIST_EACH(asset_part, part, a->parts) {
        for (uint32_t i = part->first_vertex; i < part->first_vertex + part->vertex_count; i++) {
            s->pins.items[i] =
                part->has_colors ? (float)a->vertices.items[i].color[pinning - PINNED_BY_RED] / 255 : 0;
            most = maxf(most, s->pins.items[i]);
        }
        part->has_colors = false; /* they are weights, and not for drawing */
    }
    return most > 0 || error_at(err, path, 0,
                                "no vertex has any %s in its colour, so nothing is pinned; paint the "
                                "vertices that are held and export their colours, or use \"pins: root\"",
                                soft_pinning_names[pinning]);
}

static void pin_one_end(const char *path, soft_pinning pinning, float depth_m, soft_source *s, notes *said)
{
    vec3 low_m, high_m;
    asset_box(&s->surface, &low_m, &high_m);
    depth_m = given_or(depth_m, PIN_DEPTH_SHARE * (high_m.y - low_m.y));
    size_t held = 0;
    for (size_t i = 0; i < s->pins.count; i++) {
        const float y_m = s->surface.vertices.items[i].position_m.y;
        s->pins.items[i] = (float)((pinning == PINNED_AT_TOP ? high_m.y - y_m : y_m - low_m.y) <= depth_m);
        held += s->pins.items[i] > 0;
    }
    notes_assume(said, path, "%zu of its %zu vertices, within %.3g m of its %s, are pinned (pins, pin_depth)",
                 held, s->pins.count, depth_m, soft_pinning_names[pinning]);
}

static bool read_surface(const char *path, const soft_choices *c, soft_source *out, error *err)
{
    const bool is_volume = tet_files_are_named(path);
    out->traits = soft_default_traits(c->kind     ? (soft_kind)(c->kind - 1)
                                      : is_volume ? SOFT_TETS
                                                  : SOFT_LATTICE);
    soft_choose_traits(c, &out->traits);
    if (!(is_volume ? tet_files_load(path, &out->volume, err) : asset_load(path, true, &out->surface, err)))
        return false;
    if (is_volume)
        out->surface = tet_mesh_surface(&out->volume);
    const size_t triangles = out->surface.indices.count / 3;
    if (triangles == 0)
        return error_at(err, path, 0, "it has no outside face; check that no tetrahedron is listed twice");
    return (triangles <= CAGE_MAX_TRIANGLES && out->surface.vertices.count <= CAGE_MAX_VERTICES) ||
           error_at(err, path, 0,
                    "it has %zu triangles and %zu vertices, and a soft plant may have %d and %d; decimate it",
                    triangles, out->surface.vertices.count, CAGE_MAX_TRIANGLES, CAGE_MAX_VERTICES);
}

bool soft_source_load(const char *path, const soft_choices *c, const scan_choices *axes, soft_source *out,
                      notes *said, error *err)
{
    *out = (soft_source){0};
    const soft_pinning pinning = c->pinning ? (soft_pinning)(c->pinning - 1) : PINNED_AT_ROOT;
    bool ok =
        read_surface(path, c, out, err) && stand_up(path, axes, pinning == PINNED_AT_ROOT, out, said, err);
    if (ok)
        LIST_RESERVE(out->pins, out->pins.count = out->surface.vertices.count);
    if (ok && pinning < PINNED_BY_RED)
        pin_one_end(path, pinning, c->pin_depth_m, out, said);
    ok = ok && (pinning < PINNED_BY_RED || pin_by_colour(path, pinning, out, err));
    ok = ok && (out->traits.kind != SOFT_TETS || out->volume.corners.count ||
                tetgen_fill(path, &out->surface, out->traits.elements, &out->volume, err));
    if (!ok)
        soft_source_free(out);
    return ok;
}

bool soft_source_grow(const soft_source *s, float height_m, float stiffness_scale, float damping_scale,
                      scene_model *out, error *err)
{
    const float factor = height_m / s->height_m;
    asset surface = asset_copy(&s->surface);
    asset_move(&surface, QUAT_IDENTITY, factor, VEC3_ZERO);
    const bool is_solid = s->traits.kind == SOFT_TETS;
    const size_t node_count = is_solid ? s->volume.nodes_m.count : 0, vertex_count = surface.vertices.count;
    vec3 *points_m = NEW(vec3, vertex_count + node_count);
    for (size_t i = 0; i < vertex_count; i++)
        points_m[i] = surface.vertices.items[i].position_m;
    for (size_t i = 0; i < node_count; i++)
        points_m[vertex_count + i] = vec3_scale(s->volume.nodes_m.items[i], factor);
    const soft_shape shape = {(uint32_t)vertex_count,
                              (uint32_t)(surface.indices.count / 3),
                              points_m,
                              surface.indices.items,
                              s->pins.items,
                              (uint32_t)node_count,
                              is_solid ? (uint32_t)(s->volume.corners.count / 4) : 0,
                              points_m + vertex_count,
                              s->volume.corners.items};
    soft_traits traits = s->traits;
    traits.youngs_modulus_pa *= stiffness_scale;
    traits.damping_ratio = minf(traits.damping_ratio * damping_scale, 1);
    out->model = soft_model_new(&shape, &traits, &out->repairs, err);
    free(points_m);
    if (out->model)
        out->surface = memory_copy(&surface, 1, sizeof surface);
    else
        asset_free(&surface);
    return out->model;
}
