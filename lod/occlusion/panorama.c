#include "lod/occlusion/panorama.h"

#include <string.h>

/* How much of the cell that begins at `cell` is between the two. */
static inline float overlap(int cell, float from, float to)
{
    return minf(to, (float)(cell + 1)) - maxf(from, (float)cell);
}

/* So that its columns are above 0, and truncating rounds them down. */
static inline patch shifted(patch where)
{
    return (patch){where.left + PANORAMA_COLUMNS, where.right + PANORAMA_COLUMNS, where.low, where.high};
}

patch patch_of_cylinder(vec3 foot_m, float radius_m, float height_m)
{
    const float out_m = sqrtf(foot_m.x * foot_m.x + foot_m.z * foot_m.z), top_m = foot_m.y + height_m;
    const float column = panorama_column(foot_m.x, foot_m.z);
    const float half_rad =
        out_m > radius_m ? radius_m / sqrtf(out_m * out_m - radius_m * radius_m) : INFINITY;
    const float half_columns = PANORAMA_COLUMNS * minf(half_rad / (2 * (float)PI), 0.5f);
    return (patch){column - half_columns, column + half_columns,
                   panorama_row(foot_m.y, out_m + copysignf(radius_m, foot_m.y)),
                   panorama_row(top_m, out_m - copysignf(radius_m, top_m))};
}

void panorama_open_all(panorama *p)
{
    for (int column = 0; column < PANORAMA_COLUMNS; column++)
        for (int row = 0; row < PANORAMA_ROWS; row++)
            p->clear[column][row] = 1;
}

static inline float column_sum(const panorama *p, int column, patch where)
{
    float sum = 0;
    for (int row = (int)where.low; row <= (int)where.high; row++)
        sum += p->clear[column % PANORAMA_COLUMNS][row] * overlap(row, where.low, where.high);
    return sum;
}

float panorama_mean(const panorama *p, patch where)
{
    where = shifted(where);
    float sum = 0;
    for (int column = (int)where.left; column <= (int)where.right; column++)
        sum += column_sum(p, column, where) * overlap(column, where.left, where.right);
    const float cells = (where.right - where.left) * (where.high - where.low);
    return cells > 0 ? sum / cells : 1.0f;
}

float panorama_clearest_column(const panorama *p, patch where)
{
    where = shifted(where);
    float most = 0;
    for (int column = (int)where.left; column <= (int)where.right; column++)
        most = maxf(most, column_sum(p, column, where));
    return where.high > where.low ? most / (where.high - where.low) : 1.0f;
}

void panorama_dim(panorama *p, patch where, float opacity)
{
    where = shifted(where);
    for (int column = (int)where.left; column <= (int)where.right; column++) {
        float *clear = p->clear[column % PANORAMA_COLUMNS];
        const float blocked = opacity * overlap(column, where.left, where.right);
        /* The floor keeps repeated dimming out of the denormals, which are slow. */
        for (int row = (int)where.low; row <= (int)where.high; row++)
            clear[row] = maxf(clear[row] * (1 - blocked * overlap(row, where.low, where.high)), 1e-12f);
    }
}

void panorama_block_below(panorama *p, int column, float row)
{
    memset(p->clear[column], 0, (size_t)row * sizeof(float));
}
