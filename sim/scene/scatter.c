#include "sim/scene/scatter.h"

/* A tree strays over this share of its cell; the rest keeps neighbours apart. */
#define JITTER 0.7f

/* Rows wander by this many cells, and back, over this many, so that no aisle runs straight. */
#define WAVE_CELLS 1.0f
#define WAVE_LENGTH_CELLS 9.0f

scatter_cursor scatter_begin(const scatter *stand)
{
    const double rows = round(sqrt((double)stand->count * stand->depth_m / stand->width_m));
    scatter_cursor cursor = {.stand = stand,
                             .rows = (uint32_t)fmin(fmax(rows, 1), stand->count),
                             .random = random_seeded(stand->seed, SCATTER_VERSION)};
    cursor.cell_depth_m = stand->depth_m / maxf((float)cursor.rows, 1);
    return cursor;
}

static void begin_row(scatter_cursor *c)
{
    const uint64_t count = c->stand->count;
    c->columns = (uint32_t)(count * (c->row + 1) / c->rows - count * c->row / c->rows);
    c->row++;
    c->column = 0;
    c->cell_width_m = c->stand->width_m / (float)c->columns;
    c->stagger = random_between(&c->random, 0, 1);
}

/* From 0 to 1, out of 16 of the bits. */
static float share_of(uint64_t bits, int shift)
{
    return (float)(bits >> shift & 0xffff) * 0x1p-16f;
}

static float wrapped(float value, float period)
{
    return value < period ? value : value - period * (float)(int32_t)(value / period);
}

static scatter_spot spot_in_cell(scatter_cursor *c)
{
    const scatter *stand = c->stand;
    const uint64_t bits = random_next(&c->random);
    const float columns = (float)c->column++ + c->stagger + JITTER * share_of(bits, 48);
    const float x_m = wrapped(columns * c->cell_width_m, stand->width_m);
    const float phase = wrapped(x_m / (WAVE_LENGTH_CELLS * c->cell_depth_m), 1);
    const float rows = (float)(c->row - 1) + JITTER * share_of(bits, 32) + WAVE_CELLS * fabsf(2 * phase - 1);
    const float z_m = wrapped(rows * c->cell_depth_m, stand->depth_m);
    return (scatter_spot){stand->centre_x_m + (x_m - 0.5f * stand->width_m),
                          stand->centre_z_m + (z_m - 0.5f * stand->depth_m), bits};
}

static bool in_clearing(const scatter *stand, float x_m, float z_m)
{
    const float east_m = x_m - stand->centre_x_m, south_m = z_m - stand->centre_z_m;
    return east_m * east_m + south_m * south_m < stand->clearing_m * stand->clearing_m;
}

bool scatter_next(scatter_cursor *cursor, scatter_spot *spot)
{
    do {
        if (cursor->column == cursor->columns) {
            if (cursor->row == cursor->rows)
                return false;
            begin_row(cursor);
        }
        *spot = spot_in_cell(cursor);
    } while (in_clearing(cursor->stand, spot->x_m, spot->z_m));
    return true;
}

void scatter_place(const scatter *stand, const scatter_spot *spot, placement *tree)
{
    *tree = stand->kinds[(spot->luck & 0xfffff) * stand->kind_count >> 20];
    tree->position_m = (vec3){spot->x_m, 0, spot->z_m};
    /* Near enough to an even spread of headings, with no sine to cost time or to differ between libraries. */
    const float turn = (float)(spot->luck >> 20 & 0xfff) * 0x1p-11f - 1;
    tree->rotation = quat_unit((quat){0, turn, 0, 1 - fabsf(turn)});
}

bool scatter_covers(const scatter *stand, float x_m, float z_m)
{
    return fabsf(x_m - stand->centre_x_m) <= 0.5f * stand->width_m &&
           fabsf(z_m - stand->centre_z_m) <= 0.5f * stand->depth_m && !in_clearing(stand, x_m, z_m);
}
