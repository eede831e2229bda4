/* A soft plant as a file or a preset gives it, and the choices that a user makes about it. */
#pragma once

#include "sim/asset/asset.h"
#include "sim/import/base/notes.h"
#include "sim/import/scan/scan.h"
#include "sim/scene/scene.h"
#include "sim/soft/shape.h"

/* In the order of soft_kind, soft_material and soft_pinning. */
extern const char *const soft_kind_names[3], *const soft_material_names[2], *const soft_pinning_names[6];

typedef enum soft_pinning {
    PINNED_AT_ROOT,
    PINNED_AT_TOP,
    PINNED_BY_RED, /* and by each of a vertex colour's other channels */
} soft_pinning;

/* Words count from 1, with 0 for none given; numbers that are not given are NaN. */
typedef struct soft_choices {
    int kind, material, pinning, self_collision;
    float modulus_pa, poisson_ratio, density_kg_m3, thickness_m, damping_ratio, drag, lift, pin_depth_m;
    uint32_t elements;
} soft_choices;

static inline soft_choices soft_no_choices(void)
{
    return (soft_choices){0, 0, 0, 0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0};
}

typedef struct tet_mesh {
    LIST(vec3) nodes_m;
    LIST(uint32_t) corners; /* four for each */
} tet_mesh;

typedef struct soft_source {
    asset surface;
    LIST(float) pins; /* for each vertex */
    tet_mesh volume;  /* empty unless the kind is SOFT_TETS */
    soft_traits traits;
    float height_m;
} soft_source;

void soft_source_free(soft_source *s);
void soft_choose_traits(const soft_choices *c, soft_traits *traits);

/* A mesh, or either of TetGen's files. On success the caller frees `out`. */
bool soft_source_load(const char *path, const soft_choices *c, const scan_choices *axes, soft_source *out,
                      notes *said, error *err);

/* Sets the model, surface and repairs of `out`, at a height, and with its traits' modulus and damping
 * multiplied. */
bool soft_source_grow(const soft_source *s, float height_m, float stiffness_scale, float damping_scale,
                      scene_model *out, error *err);

/* presets.c: our own, which differ by seed. */
extern const char *const soft_preset_names[3];
soft_source soft_preset_draw(int preset, uint64_t seed);

/* tet_files.c */
bool tet_files_are_named(const char *path);
bool tet_files_load(const char *path, tet_mesh *out, error *err);

/* The faces that only one tetrahedron has. */
asset tet_mesh_surface(const tet_mesh *m);

/* tetgen.c: fills a closed surface, of the file at `path`, with about so many by running `tetgen`. */
bool tetgen_fill(const char *path, const asset *closed, uint32_t elements, tet_mesh *out, error *err);
