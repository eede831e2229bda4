/* Soft plants made by formula, for the tests and the benchmark. */
#pragma once

#include <stdio.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "sim/soft/shape.h"

typedef struct made_soft {
    LIST(vec3) positions_m, nodes_m;
    LIST(uint32_t) triangles, tets;
    LIST(float) pins;
} made_soft;

static inline void made_soft_free(made_soft *m)
{
    free(m->positions_m.items);
    free(m->nodes_m.items);
    free(m->triangles.items);
    free(m->tets.items);
    free(m->pins.items);
}

static inline soft_shape made_soft_shape(const made_soft *m)
{
    return (soft_shape){(uint32_t)m->positions_m.count,
                        (uint32_t)m->triangles.count / 3,
                        m->positions_m.items,
                        m->triangles.items,
                        m->pins.items,
                        (uint32_t)m->nodes_m.count,
                        (uint32_t)m->tets.count / 4,
                        m->nodes_m.items,
                        m->tets.items};
}

/* Frees `m`, and ends the program if it is refused. */
static inline tree_model *made_soft_model(made_soft m, soft_traits traits)
{
    error err;
    const soft_shape shape = made_soft_shape(&m);
    tree_model *model = soft_model_new(&shape, &traits, NULL, &err);
    made_soft_free(&m);
    if (!model) {
        fprintf(stderr, "%s\n", err.text);
        exit(1);
    }
    return model;
}

/* What is on the ground is pinned. */
static inline void made_vertex(made_soft *m, vec3 position_m)
{
    LIST_PUSH(m->positions_m, position_m);
    LIST_PUSH(m->pins, position_m.y < 1e-4f ? 1.0f : 0.0f);
}

static inline void made_face(made_soft *m, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t corners[3] = {a, b, c};
    for (int i = 0; i < 3; i++)
        LIST_PUSH(m->triangles, corners[i]);
}

/* Joins the last (across + 1) * (along + 1) vertices, which are in rows. */
static inline void made_quads(made_soft *m, uint32_t across, uint32_t along)
{
    const uint32_t first = (uint32_t)m->positions_m.count - (across + 1) * (along + 1);
    for (uint32_t row = 0; row < along; row++)
        for (uint32_t i = 0; i < across; i++) {
            const uint32_t a = first + row * (across + 1) + i, c = a + across + 1, odd = (row + i) % 2;
            made_face(m, a, a + 1, odd ? c : c + 1);
            made_face(m, odd ? a + 1 : a, c + 1, c);
        }
}

static inline void made_sheet(made_soft *m, vec3 corner_m, vec3 u_m, vec3 v_m, float step_m)
{
    const uint32_t across = (uint32_t)ceilf(vec3_length(u_m) / step_m * 0.999f);
    const uint32_t along = (uint32_t)ceilf(vec3_length(v_m) / step_m * 0.999f);
    for (uint32_t row = 0; row <= along; row++)
        for (uint32_t i = 0; i <= across; i++)
            made_vertex(m, vec3_add_scaled(vec3_add_scaled(corner_m, u_m, (float)i / (float)across), v_m,
                                           (float)row / (float)along));
    made_quads(m, across, along);
}

/* Six sheets, whose edges meet. */
static inline made_soft made_box(vec3 size_m, float step_m)
{
    made_soft m = {0};
    const vec3 low_m = {-size_m.x / 2, 0, -size_m.z / 2};
    const vec3 sides_m[3] = {{size_m.x, 0, 0}, {0, size_m.y, 0}, {0, 0, size_m.z}};
    for (int i = 0; i < 6; i++)
        made_sheet(&m, vec3_add_scaled(low_m, sides_m[i % 3], i < 3 ? 0 : 1), sides_m[(i + 1) % 3],
                   sides_m[(i + 2) % 3], step_m);
    return m;
}

static inline made_soft made_hedge(void)
{
    return made_box((vec3){2, 1.5f, 1}, 0.1f);
}

/* Fills a box with cubes of six tetrahedra each. */
static inline made_soft made_solid(vec3 size_m, uint32_t nx, uint32_t ny, uint32_t nz)
{
    made_soft m = made_box(size_m, size_m.x / (float)nx);
    for (uint32_t y = 0; y <= ny; y++)
        for (uint32_t x = 0; x <= nx; x++)
            for (uint32_t z = 0; z <= nz; z++)
                LIST_PUSH(m.nodes_m,
                          (vec3){size_m.x * ((float)x / (float)nx - 0.5f), size_m.y * (float)y / (float)ny,
                                 size_m.z * ((float)z / (float)nz - 0.5f)});
    for (uint32_t i = 0; i < 6 * nx * ny * nz; i++) {
        const uint32_t order = i % 6, cube[3] = {i / 6 / nz % nx, i / 6 / nz / nx, i / 6 % nz};
        uint32_t at[3] = {cube[0] + cube[0] % 2, cube[1] + cube[1] % 2, cube[2] + cube[2] % 2};
        for (uint32_t corner = 0; corner < 4; corner++) {
            LIST_PUSH(m.tets, (at[1] * (nx + 1) + at[0]) * (nz + 1) + at[2]);
            const uint32_t axis = (order + (order < 3 ? corner : 3 - corner)) % 3;
            at[axis] = 2 * cube[axis] + 1 - at[axis];
        }
    }
    return m;
}

/* The benchmark's: the hedge's box, in 2,016 tetrahedra. */
static inline made_soft made_solid_hedge(void)
{
    return made_solid((vec3){2, 1.5f, 1}, 8, 7, 6);
}

/* A column like a cactus's. */
static inline made_soft made_column(void)
{
    return made_solid((vec3){0.24f, 1.8f, 0.24f}, 3, 20, 3);
}

/* A blade with a shallow fold along its midrib, which leaves `base_m` at `rise_rad` and arches over. */
static inline void made_blade(made_soft *m, vec3 base_m, float heading_rad, float rise_rad, float arch_rad)
{
    enum {
        ACROSS = 6,
        ALONG = 30
    };
    const vec3 out = {cosf(heading_rad), 0, sinf(heading_rad)}, side = vec3_cross(out, VEC3_UP);
    for (int row = 0; row <= ALONG; row++) {
        const float share = (float)row / ALONG, angle_rad = rise_rad - arch_rad * share;
        const float half_m = 0.05f + 0.17f * sinf((float)PI * share);
        const vec3 way = vec3_add_scaled(vec3_scale(out, cosf(angle_rad)), VEC3_UP, sinf(angle_rad));
        for (int i = 0; i <= ACROSS; i++) {
            const float aside_m = half_m * (2 * (float)i / ACROSS - 1);
            made_vertex(m, vec3_add_scaled(vec3_add_scaled(base_m, side, aside_m), vec3_cross(side, way),
                                           row ? 0.15f * fabsf(aside_m) : 0));
        }
        base_m = vec3_add_scaled(base_m, way, 1.4f / ALONG);
    }
    made_quads(m, ACROSS, ALONG);
}

static inline made_soft made_frond(void)
{
    made_soft m = {0};
    made_blade(&m, VEC3_ZERO, 0, 1.45f, 1.0f);
    return m;
}

/* A tube, and seven fronds that are islands with no pins. */
static inline made_soft made_banana(void)
{
    made_soft m = {0};
    for (int row = 0; row <= 10; row++)
        for (int i = 0; i <= 10; i++) {
            const float angle_rad = (float)(2 * PI) * (float)(i % 10) / 10;
            made_vertex(&m, (vec3){0.1f * cosf(angle_rad), 0.14f * (float)row, 0.1f * sinf(angle_rad)});
        }
    made_quads(&m, 10, 10);
    for (int i = 0; i < 7; i++) {
        const float heading_rad = 2.4f * (float)i;
        made_blade(&m, (vec3){0.1f * cosf(heading_rad), 1.4f, 0.1f * sinf(heading_rad)}, heading_rad,
                   0.8f + 0.09f * (float)i, 1.1f);
    }
    return m;
}

/* 1 m square, facing z, and pinned along its top. */
static inline made_soft made_curtain(void)
{
    made_soft m = {0};
    made_sheet(&m, (vec3){-0.5f, 0.5f, 0}, (vec3){1, 0, 0}, (vec3){0, 1, 0}, 0.08f);
    for (size_t i = 0; i < m.pins.count; i++)
        m.pins.items[i] = m.positions_m.items[i].y > 1.499f ? 1.0f : 0.0f;
    return m;
}

static inline soft_traits made_curtain_traits(void)
{
    soft_traits traits = soft_default_traits(SOFT_CLOTH);
    traits.thickness_m = 0.002f;
    traits.density_kg_m3 = 800;
    traits.youngs_modulus_pa = 2e6f;
    return traits;
}

/* Loose leaf cards that fill the hedge's box. */
static inline made_soft made_cards(int count)
{
    made_soft m = {0};
    random_stream chance = random_seeded(1, 1);
    for (int i = 0; i < count; i++) {
        vec3 v[3];
        for (int k = 0; k < 3; k++)
            v[k] = (vec3){random_between(&chance, -1, 1), random_between(&chance, -1, 1),
                          random_between(&chance, -1, 1)};
        made_sheet(&m, (vec3){0.92f * v[0].x, 0.72f + 0.7f * v[0].y, 0.42f * v[0].z}, vec3_scale(v[1], 0.12f),
                   vec3_scale(v[2], 0.12f), 1);
    }
    return m;
}
