#include "lod/occlusion/panorama.h"

#include "proto/base/four.h"
#include "proto/base/vector_loop.h"

/* A patch is worked on in blocks of 4 columns by 8 rows, and cells outside it have no weight. Most patches
 * fit in one block, so the loops seldom mispredict. */
enum {
    BLOCK_COLUMNS = 4
};

/* How much of each of four cells, from `first` on, is between the two. */
LOOP four overlaps(int first, float from, float to)
{
    const four starts = four_of((float)first) + (four){0, 1, 2, 3};
    return four_max(four_min(four_of(to), starts + 1) - four_max(four_of(from), starts), four_of(0));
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

/* The sums of the patch's rows in each of four columns. */
static inline four column_sums(const panorama *p, int first_column, patch where)
{
    four sums[BLOCK_COLUMNS] = {0};
    for (int row = (int)where.low; row <= (int)where.high; row += PANORAMA_BLOCK_ROWS) {
        const four lower = overlaps(row, where.low, where.high),
                   upper = overlaps(row + 4, where.low, where.high);
#pragma GCC unroll 4
        for (int i = 0; i < BLOCK_COLUMNS; i++) {
            const float *clear = p->clear[(unsigned)(first_column + i) % PANORAMA_COLUMNS] + row;
            sums[i] += lower * four_load(clear) + upper * four_load(clear + 4);
        }
    }
    const four a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    const four ab = (four){a[0], b[0], a[1], b[1]} + (four){a[2], b[2], a[3], b[3]},
               cd = (four){c[0], d[0], c[1], d[1]} + (four){c[2], d[2], c[3], d[3]};
    return (four){ab[0], ab[1], cd[0], cd[1]} + (four){ab[2], ab[3], cd[2], cd[3]};
}

/* Each lane has a part of the sum of the patch's cells. */
LOOP four patch_sums(const panorama *p, patch where)
{
    four sums = {0};
    for (int row = (int)where.low; row <= (int)where.high; row += PANORAMA_BLOCK_ROWS) {
        four lower = {0}, upper = {0};
        for (int column = (int)where.left; column <= (int)where.right; column += BLOCK_COLUMNS) {
            const four weights = overlaps(column, where.left, where.right);
#pragma GCC unroll 4
            for (int i = 0; i < BLOCK_COLUMNS; i++) {
                const float *clear = p->clear[(unsigned)(column + i) % PANORAMA_COLUMNS] + row;
                lower += weights[i] * four_load(clear);
                upper += weights[i] * four_load(clear + 4);
            }
        }
        sums +=
            lower * overlaps(row, where.low, where.high) + upper * overlaps(row + 4, where.low, where.high);
    }
    return sums;
}

LOOP float mean_of(const panorama *p, const patch *within)
{
    const patch where = shifted(*within);
    const float cells = (where.right - where.left) * (where.high - where.low);
    return cells > 0 ? four_sum(patch_sums(p, where)) / cells : 1.0f;
}

WITH_AVX2 static float mean_of_avx2(const panorama *p, const patch *within)
{
    return mean_of(p, within);
}

float panorama_mean(const panorama *p, const patch *within)
{
    return HAS_AVX2() ? mean_of_avx2(p, within) : mean_of(p, within);
}

float panorama_clearest_column(const panorama *p, const patch *within)
{
    const patch where = shifted(*within);
    four most = {0};
    for (int column = (int)where.left; column <= (int)where.right; column += BLOCK_COLUMNS) {
        const four_flags is_inside = (four_flags){0, 1, 2, 3} + column <= (int)where.right;
        most = four_max(most, (four)((four_flags)column_sums(p, column, where) & is_inside));
    }
    const float sum = maxf(maxf(most[0], most[1]), maxf(most[2], most[3]));
    return where.high > where.low ? sum / (where.high - where.low) : 1.0f;
}

/* The floor keeps repeated dimming out of the denormals, which are slow. */
static inline void dim_four(float *clear, four blocked)
{
    four_store(clear, four_max(four_load(clear) * (1 - blocked), four_of(1e-12f)));
}

void panorama_dim(panorama *p, const patch *within, float opacity)
{
    const patch where = shifted(*within);
    for (int row = (int)where.low; row <= (int)where.high; row += PANORAMA_BLOCK_ROWS) {
        const four lower = overlaps(row, where.low, where.high),
                   upper = overlaps(row + 4, where.low, where.high);
        for (int column = (int)where.left; column <= (int)where.right; column += BLOCK_COLUMNS) {
            const four blocked = opacity * overlaps(column, where.left, where.right);
#pragma GCC unroll 4
            for (int i = 0; i < BLOCK_COLUMNS; i++) {
                float *clear = p->clear[(unsigned)(column + i) % PANORAMA_COLUMNS] + row;
                dim_four(clear, blocked[i] * lower);
                dim_four(clear + 4, blocked[i] * upper);
            }
        }
    }
}

int panorama_lowest_clear_row(const panorama *p, int column, float least_share)
{
    uint64_t rows = (uint64_t)1 << PANORAMA_ROWS;
#pragma GCC unroll 12
    for (int row = 0; row < PANORAMA_ROWS; row += 4)
        rows |= (uint64_t)four_bits(four_load(p->clear[column] + row) >= least_share) << row;
    return __builtin_ctzll(rows);
}

void panorama_block_below(panorama *p, int column, float row)
{
    memset(p->clear[column], 0, (size_t)row * sizeof(float));
    float *crossed = &p->clear[column][(size_t)row];
    *crossed = minf(*crossed, 1 - (row - floorf(row)));
}
