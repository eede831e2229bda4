#include "sim/soft/matrix.h"

#include <string.h>

#include "proto/base/memory.h"

#ifdef SOUGH_SOFT
#include <amd.h>
#include <ldl.h>
#endif

/* A matrix of plain numbers, by columns. */
typedef struct sparse {
    int count, *starts, *rows;
    double *values;
} sparse;

static void sparse_free(sparse *s)
{
    FREE_ALL(s->starts, s->rows, s->values);
}

#ifdef SOUGH_SOFT
/* Returns the operations that factoring it in that order takes. */
static double find_order(const sparse *pattern, int *order)
{
    double info[AMD_INFO];
    const int status = amd_order(pattern->count, pattern->starts, pattern->rows, order, NULL, info);
    return status < AMD_OK ? INFINITY : info[AMD_NMULTSUBS_LDL];
}

static bool factor_numbers(const sparse *a, sparse *lower, double *pivots)
{
    const int n = a->count;
    int *work = NEW(int, 4 * n), *parents = work, *counts = work + n, *flags = work + 2 * n;
    double *column = NEW(double, n);
    lower->starts = NEW(int, n + 1);
    ldl_symbolic(n, a->starts, a->rows, lower->starts, parents, counts, flags, NULL, NULL);
    lower->rows = NEW(int, lower->starts[n]);
    lower->values = NEW(double, lower->starts[n]);
    bool definite = ldl_numeric(n, a->starts, a->rows, a->values, lower->starts, parents, counts, lower->rows,
                                lower->values, pivots, column, work + 3 * n, flags, NULL, NULL) == n;
    for (int i = 0; i < n; i++)
        definite &= pivots[i] > 1e-30 && pivots[i] < 1e30;
    FREE_ALL(work, column);
    return definite;
}
#else
/* soft_model_new() refuses before it gets here. */
#define find_order(pattern, order) ((void)(order), INFINITY)
#define factor_numbers(a, lower, pivots) false
#endif

/* The blocks on and above the diagonal, with nodes numbered by `places`. */
static void find_pattern(block_matrix *m, const uint32_t *groups, uint32_t group_count)
{
    const cage_mesh grouped = {m->node_count, group_count, 4, NULL, (uint32_t *)groups};
    node_fans fans = cage_fans(&grouped);
    uint32_t *seen_from = NEW(uint32_t, m->count), count = 0;
    for (uint32_t column = 0; column < m->count; column++) {
        const uint32_t node = m->nodes[column];
        m->starts[column] = count;
        for (uint32_t at = fans.starts[node]; at < fans.starts[node + 1]; at++)
            for (int i = 0; i < 4; i++) {
                const uint32_t row = m->places[groups[4 * fans.elements[at] + i]];
                if (row < column && seen_from[row] != column + 1) {
                    seen_from[row] = column + 1;
                    m->rows[count++] = row;
                }
            }
        m->rows[count++] = column;
    }
    m->starts[m->count] = count;
    memory_free(seen_from);
    node_fans_free(&fans);
}

block_matrix matrix_open(uint32_t node_count, const bool *held, const uint32_t *groups, uint32_t group_count)
{
    block_matrix m = {.node_count = node_count,
                      .nodes = NEW(uint32_t, node_count),
                      .places = NEW(uint32_t, node_count),
                      .starts = NEW(uint32_t, node_count + 1),
                      .rows = NEW(uint32_t, 6 * group_count + node_count)};
    for (uint32_t i = 0; i < node_count; i++) {
        m.places[i] = held[i] ? NO_NODE : m.count;
        if (!held[i])
            m.nodes[m.count++] = i;
    }
    find_pattern(&m, groups, group_count);
    int *order = NEW(int, m.count);
    m.factor_flops = 27 * find_order(&((sparse){(int)m.count, (int *)m.starts, (int *)m.rows, NULL}), order);
    for (uint32_t i = 0; i < m.count && isfinite(m.factor_flops); i++)
        m.places[m.nodes[order[i]]] = i;
    for (uint32_t i = 0; i < node_count; i++)
        if (!held[i])
            m.nodes[m.places[i]] = i;
    memory_free(order);
    find_pattern(&m, groups, group_count);
    m.blocks = NEW(block, m.starts[m.count]);
    return m;
}

void matrix_close(block_matrix *m)
{
    FREE_ALL(m->nodes, m->places, m->starts, m->rows, m->blocks);
}

void matrix_clear(block_matrix *m)
{
    memset(m->blocks, 0, m->starts[m->count] * sizeof *m->blocks);
}

void matrix_add(block_matrix *m, uint32_t row, uint32_t column, const block *b)
{
    row = m->places[row];
    column = m->places[column];
    if (column == NO_NODE || row > column)
        return;
    uint32_t at = m->starts[column + 1] - 1;
    while (m->rows[at] != row)
        at--;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            m->blocks[at].at[i][j] += b->at[i][j];
}

/* Zeros are kept, so that the factor comes in whole blocks too. */
static sparse spell_out(const block_matrix *m, const float *diagonal, double scale)
{
    const size_t total = 9 * (size_t)m->starts[m->count];
    sparse a = {3 * (int)m->count, NEW(int, 3 * m->count + 1), NEW(int, total), NEW(double, total)};
    int count = 0;
    for (int column = 0; column < a.count; column++) {
        for (uint32_t at = m->starts[column / 3]; at < m->starts[column / 3 + 1]; at++)
            for (int i = 0; i < 3; i++) {
                a.rows[count] = 3 * (int)m->rows[at] + i;
                a.values[count] = m->blocks[at].at[i][column % 3];
                if (a.rows[count] == column && diagonal)
                    a.values[count] += scale * diagonal[m->nodes[column / 3]];
                count++;
            }
        a.starts[column + 1] = count;
    }
    return a;
}

/* Moves the triangle on the diagonal of L into D, which leaves the solve no work within a node. */
static void pack_column(const sparse *lower, const double *pivots, uint32_t j, block_factor *f)
{
    const int *starts = lower->starts + 3 * j;
    const double *x = lower->values + starts[0], *y = lower->values + starts[1],
                 *z = lower->values + starts[2];
    const double undo[3][3] = {{1, 0, 0}, {-x[0], 1, 0}, {x[0] * y[0] - x[1], -y[0], 1}};
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            double sum = 0;
            for (int k = 0; k < 3; k++)
                sum += undo[k][a] * undo[k][b] / pivots[3 * j + k];
            f->inverses[3 * j + a][b] = (float)sum;
        }
    f->starts[j + 1] = f->starts[j] + (uint32_t)(starts[3] - starts[2]) / 3;
    for (int i = 0; i < starts[3] - starts[2]; i++) {
        const uint32_t at = f->starts[j] + (uint32_t)i / 3;
        f->rows[at] = (uint32_t)lower->rows[starts[2] + i] / 3;
        for (int k = 0; k < 3; k++)
            f->blocks[3 * at + k][i % 3] =
                (float)(x[2 + i] * undo[0][k] + y[1 + i] * undo[1][k] + z[i] * undo[2][k]);
    }
}

bool matrix_factor(const block_matrix *m, const float *diagonal, double scale, block_factor *out)
{
    sparse a = spell_out(m, diagonal, scale), lower = {0};
    double *pivots = NEW(double, a.count);
    const bool definite = factor_numbers(&a, &lower, pivots);
    factor_free(out);
    if (definite) {
        const size_t blocks = (size_t)lower.starts[a.count] / 9;
        block_factor f = {m->count,
                          m->node_count,
                          memory_copy(m->nodes, m->count, sizeof *m->nodes),
                          NEW(uint32_t, m->count + 1),
                          NEW(uint32_t, blocks),
                          memory_new_aligned(3 * blocks, sizeof(four)),
                          memory_new_aligned(3 * m->count, sizeof(four))};
        for (uint32_t j = 0; j < m->count; j++)
            pack_column(&lower, pivots, j, &f);
        *out = f;
    }
    sparse_free(&a);
    sparse_free(&lower);
    memory_free(pivots);
    return definite;
}

void factor_free(block_factor *f)
{
    FREE_ALL(f->nodes, f->starts, f->rows, f->blocks, f->inverses);
    *f = (block_factor){0};
}
