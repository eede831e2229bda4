/* A cage's springs: as a matrix about its rest, and as rows for the kernels. */
#include "proto/base/memory.h"
#include "sim/soft/dynamics.h"

/* Every node is tied to its rest as by a pendulum of this rate squared, so that the matrix is never singular.
 */
#define FAINT_ANCHOR_S2 0.01f

static void crease_arms(const cage_mesh *m, const cage_crease *crease, vec3 arms_m[3])
{
    for (int i = 0; i < 3; i++)
        arms_m[i] = vec3_sub(m->nodes_m[crease->nodes[i + 1]], m->nodes_m[crease->nodes[0]]);
}

static void find_creases(const soft_dynamics *d, const cage_mesh *m, level_draft *own)
{
    keyed *sides = cage_sides(m);
    own->creases = NEW(cage_crease, 3 * m->count);
    for (uint32_t i = 1; i < 3 * m->count; i++) {
        const uint32_t near = sides[i - 1].item, far = sides[i].item, *c = cage_corners(m, near / 3);
        if (sides[i].key != sides[i - 1].key || m->corners[near] == m->corners[far])
            continue;
        cage_crease *crease = &own->creases[own->crease_count++];
        *crease =
            (cage_crease){.nodes = {c[(near + 1) % 3], c[(near + 2) % 3], m->corners[near], m->corners[far]},
                          .elements = {near / 3, far / 3}};
        const float length_m = vec3_distance(m->nodes_m[crease->nodes[0]], m->nodes_m[crease->nodes[1]]);
        crease->stiffness_nm =
            d->flexure_nm * length_m * length_m / (own->shapes[near / 3].size + own->shapes[far / 3].size);
    }
    memory_free(sides);
}

static float crease_nm(const level_draft *own, const cage_crease *crease)
{
    const float a = own->firmness[crease->elements[0]], b = own->firmness[crease->elements[1]];
    return crease->stiffness_nm * 2 * a * b / (a + b);
}

static float clamp_j(const soft_dynamics *d, const cage_mesh *m, const level_draft *own, uint32_t element)
{
    for (uint32_t i = 0; i < m->corners_each; i++)
        if (own->clamped[cage_corners(m, element)[i]])
            return m->corners_each == 3 ? 2 * d->flexure_nm : d->shear * own->shapes[element].size;
    return 0;
}

/* An element, a crease or a link. Unused places repeat a node, with blocks of zero. */
typedef struct term {
    uint32_t nodes[4];
    int count;
    block blocks[4][4];
} term;

static void spell(vec3 v, double out[3])
{
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

/* In doubles, so that the sum is so near to zero that moving as a whole costs nothing. */
static void spell_balanced(const vec3 slopes[4], double out[4][3])
{
    for (int i = 1; i < 4; i++)
        spell(slopes[i], out[i]);
    for (int a = 0; a < 3; a++)
        out[0][a] = -out[1][a] - out[2][a] - out[3][a];
}

static double dot3(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void element_term(const soft_dynamics *d, const cage_mesh *m, const level_draft *own, uint32_t e,
                         term *t)
{
    const element_shape *shape = &own->shapes[e];
    const double shear_j = d->shear * shape->size, clamp = clamp_j(d, m, own, e);
    double g[4][3], hang[3], normal[3];
    spell_balanced(shape->gradients, g);
    spell(own->hangs[e], hang);
    spell(m->corners_each == 3 ? shape->axes[2] : VEC3_ZERO, normal);
    const double normal_inverse = 1 / fmax(dot3(normal, normal), 0.5);
    t->count = (int)m->corners_each;
    for (int i = 0; i < t->count; i++)
        for (int j = 0; j < t->count; j++) {
            const double alike = dot3(g[i], g[j]), taut = clamp * alike + dot3(hang, g[i]) * dot3(hang, g[j]);
            for (int a = 0; a < 3; a++)
                for (int b = 0; b < 3; b++)
                    t->blocks[i][j].at[a][b] =
                        own->firmness[e] *
                        ((a == b) * taut +
                         shear_j * (alike * ((a == b) - normal[a] * normal[b] * normal_inverse) +
                                    g[j][a] * g[i][b] + d->bulk * g[i][a] * g[j][b]));
        }
}

static void crease_term(const cage_mesh *m, const level_draft *own, const cage_crease *crease, term *t)
{
    vec3 arms_m[3], slopes[4] = {0};
    crease_arms(m, crease, arms_m);
    const vec3 edge_m = arms_m[0],
               normals[2] = {vec3_cross(edge_m, arms_m[1]), vec3_cross(arms_m[2], edge_m)};
    for (int i = 0; i < 2; i++) {
        slopes[2 + i] = vec3_scale(normals[i], vec3_length(edge_m) / vec3_dot(normals[i], normals[i]));
        slopes[1] = vec3_add_scaled(slopes[1], slopes[2 + i],
                                    -vec3_dot(arms_m[1 + i], edge_m) / vec3_dot(edge_m, edge_m));
    }
    double g[4][3];
    spell_balanced(slopes, g);
    const double stiffness_nm = crease_nm(own, crease);
    for (int i = 0; i < 16; i++)
        for (int a = 0; a < 9; a++)
            t->blocks[i / 4][i % 4].at[a / 3][a % 3] = stiffness_nm * g[i / 4][a / 3] * g[i % 4][a % 3];
}

static uint32_t term_count(const soft_level *level, const level_draft *own)
{
    return level->mesh.count + own->crease_count + level->link_count;
}

static void term_nodes(const soft_level *level, const level_draft *own, uint32_t index, uint32_t nodes[4])
{
    const cage_mesh *m = &level->mesh;
    for (uint32_t i = 0; i < 4; i++)
        nodes[i] = index < m->count ? cage_corners(m, index)[i % m->corners_each]
                   : index < m->count + own->crease_count
                       ? own->creases[index - m->count].nodes[i]
                       : level->links[index - m->count - own->crease_count].tie.joints[i];
}

static void term_of(const soft_dynamics *d, const soft_level *level, const level_draft *own, uint32_t index,
                    term *t)
{
    const cage_mesh *m = &level->mesh;
    term_nodes(level, own, index, t->nodes);
    t->count = 4;
    if (index < m->count) {
        element_term(d, m, own, index, t);
    } else if (index < m->count + own->crease_count) {
        crease_term(m, own, &own->creases[index - m->count], t);
    } else {
        const cage_link *link = &level->links[index - m->count - own->crease_count];
        for (int i = 0; i < 16; i++)
            t->blocks[i / 4][i % 4] = block_diagonal((double)link->stiffness_n_m * link->tie.weights[i / 4] *
                                                     link->tie.weights[i % 4]);
    }
}

void stiffness_open(const soft_dynamics *d, const soft_level *level, level_draft *own)
{
    if (level->mesh.corners_each == 3)
        find_creases(d, &level->mesh, own);
    uint32_t *groups = NEW(uint32_t, 4 * term_count(level, own));
    for (uint32_t i = 0; i < term_count(level, own); i++)
        term_nodes(level, own, i, groups + 4 * i);
    own->stiffness = matrix_open(level->mesh.node_count, level->held, groups, term_count(level, own));
    memory_free(groups);
}

void stiffness_assemble(const soft_dynamics *d, soft_level *level, level_draft *own)
{
    const cage_mesh *m = &level->mesh;
    matrix_clear(&own->stiffness);
    for (uint32_t i = 0; i < m->node_count; i++) {
        cage_point *p = &level->points[i];
        const block anchor = block_diagonal(p->anchor_n_m + FAINT_ANCHOR_S2 * p->mass_kg);
        matrix_add(&own->stiffness, i, i, &anchor);
        p->give_n_m = p->anchor_n_m;
    }
    for (uint32_t index = 0; index < term_count(level, own); index++) {
        term t;
        term_of(d, level, own, index, &t);
        /* Cloth that is poked bends, and hardly stretches. */
        const double poked = m->corners_each == 4 ? 0.3 : index < m->count ? 0.002 : 1;
        for (int i = 0; i < t.count; i++) {
            for (int j = 0; j < t.count; j++)
                matrix_add(&own->stiffness, t.nodes[i], t.nodes[j], &t.blocks[i][j]);
            const block *b = &t.blocks[i][i];
            const double trace_n_m = b->at[0][0] + b->at[1][1] + b->at[2][2];
            const block rounding = block_diagonal(1e-11 * trace_n_m);
            matrix_add(&own->stiffness, t.nodes[i], t.nodes[i], &rounding);
            if (index < m->count + own->crease_count)
                level->points[t.nodes[i]].give_n_m += (float)(poked * trace_n_m / 3);
        }
    }
}

void stiffness_energies(const soft_dynamics *d, const soft_level *level, const level_draft *own,
                        four *const shifts_m[3], float *energies_j)
{
    for (uint32_t index = 0; index < level->mesh.count + own->crease_count; index++) {
        term t;
        term_of(d, level, own, index, &t);
        double energy_j = 0;
        for (int axis = 0; axis < 3; axis++) {
            double at_m[4][3];
            for (int i = 0; i < t.count; i++)
                spell(four_xyz(shifts_m[axis][t.nodes[i]]), at_m[i]);
            for (int i = 0; i < t.count; i++)
                for (int j = 0; j < t.count; j++)
                    for (int a = 0; a < 3; a++)
                        energy_j += 0.5 * at_m[i][a] * dot3(t.blocks[i][j].at[a], at_m[j]);
        }
        for (int i = 0; i < t.count; i++)
            energies_j[t.nodes[i]] += (float)fmax(energy_j / t.count, 0);
    }
}

static vec3 in_axes(const element_shape *shape, vec3 v, bool flat)
{
    return (vec3){vec3_dot(v, shape->axes[0]), vec3_dot(v, shape->axes[1]),
                  flat ? 0 : vec3_dot(v, shape->axes[2])};
}

/* An empty lane repeats the last element, with no stiffness. */
static void fill_elements(const soft_dynamics *d, soft_level *level, const level_draft *own)
{
    const cage_mesh *m = &level->mesh;
    const bool flat = m->corners_each == 3;
    level->element_rows = (m->count + LANES - 1) / LANES;
    level->elements = memory_new_aligned(level->element_rows, sizeof(element_row));
    for (uint32_t slot = 0; slot < level->element_rows * LANES; slot++) {
        const uint32_t e = slot < m->count ? slot : m->count - 1;
        const int lane = (int)(slot % LANES);
        const float firmness = slot < m->count ? own->firmness[e] : 0;
        const element_shape *shape = &own->shapes[e];
        element_row *row = &level->elements[slot / LANES];
        for (uint32_t i = 0; i < m->corners_each; i++)
            row->nodes[i][lane] = (int32_t)cage_corners(m, e)[i];
        for (int i = 0; i < 3; i++)
            lanes_put(row->gradients[i], lane, in_axes(shape, shape->gradients[i + 1], flat));
        for (int i = 0; i < 2; i++)
            lanes_put(row->axes[i], lane, shape->axes[i]);
        lanes_put(row->hang, lane, vec3_scale(in_axes(shape, own->hangs[e], flat), sqrtf(firmness)));
        row->shear_j[lane] = firmness * d->shear * shape->size;
        row->clamp_j[lane] = firmness * clamp_j(d, m, own, e);
    }
}

static void fill_creases(soft_level *level, const level_draft *own)
{
    level->crease_rows = (own->crease_count + LANES - 1) / LANES;
    level->creases = memory_new_aligned(level->crease_rows, sizeof(crease_row));
    for (uint32_t slot = 0; slot < level->crease_rows * LANES; slot++) {
        const cage_crease *crease = &own->creases[slot < own->crease_count ? slot : own->crease_count - 1];
        const int lane = (int)(slot % LANES);
        crease_row *row = &level->creases[slot / LANES];
        vec3 arms_m[3];
        crease_arms(&level->mesh, crease, arms_m);
        for (int i = 0; i < 4; i++)
            row->nodes[i][lane] = (int32_t)crease->nodes[i];
        for (int i = 0; i < 3; i++)
            lanes_put(row->arms_m[i], lane, arms_m[i]);
        const vec3 near = vec3_unit(vec3_cross(arms_m[0], arms_m[1]), VEC3_UP);
        const vec3 far = vec3_unit(vec3_cross(arms_m[2], arms_m[0]), VEC3_UP);
        row->cosine[lane] = vec3_dot(near, far);
        row->sine[lane] = vec3_dot(vec3_cross(far, near), vec3_unit(arms_m[0], VEC3_UP));
        row->stiffness_nm[lane] = slot < own->crease_count ? crease_nm(own, crease) : 0;
    }
}

void stiffness_fill_rows(const soft_dynamics *d, soft_level *level, const level_draft *own)
{
    fill_elements(d, level, own);
    fill_creases(level, own);
    for (uint32_t i = 0; i < level->mesh.node_count; i++)
        level->points[i].anchor_n_m += FAINT_ANCHOR_S2 * level->points[i].mass_kg;
}
