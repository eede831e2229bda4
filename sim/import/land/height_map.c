#include "sim/import/land/height_map.h"

#include <math.h>

#include "sim/import/base/signature.h"
#include "util/text/text.h"

#define USUAL_RELIEF 0.1f /* of an image's width, from black to white */

enum {
    SMOOTHING_ROUNDS = 16
};

bool height_map_size(const char *path, double columns, double rows, height_map *out, error *err)
{
    if (!(columns >= 1 && rows >= 1 && columns == floor(columns) && rows == floor(rows)))
        return error_at(err, path, 0, "it has %g columns and %g rows; give each as a whole number above 0",
                        columns, rows);
    if (columns * rows > HEIGHT_MAP_MAX_SAMPLES)
        return error_at(err, path, 0,
                        "it has %.0f by %.0f samples, over the limit of 8193 by 8193; crop or resample it",
                        columns, rows);
    out->columns = (uint32_t)columns;
    out->rows = (uint32_t)rows;
    out->heights_m = NEW(float, (size_t)out->columns * out->rows);
    return true;
}

static int neighbours_of(const height_map *m, uint32_t cell, uint32_t out[4])
{
    int count = 0;
    if (cell % m->columns)
        out[count++] = cell - 1;
    if ((cell + 1) % m->columns)
        out[count++] = cell + 1;
    if (cell >= m->columns)
        out[count++] = cell - m->columns;
    if (cell / m->columns + 1 < m->rows)
        out[count++] = cell + m->columns;
    return count;
}

/* NaN if none has a height yet. */
static float mean_around(const height_map *m, uint32_t cell)
{
    uint32_t around[4];
    float sum_m = 0, seen = 0;
    for (int i = neighbours_of(m, cell, around); i-- > 0;)
        if (isfinite(m->heights_m[around[i]])) {
            sum_m += m->heights_m[around[i]];
            seen++;
        }
    return seen > 0 ? sum_m / seen : NAN;
}

/* Holes close from their edges inward. One that is waiting its turn is marked as infinite. */
static size_t fill_holes(height_map *m)
{
    LIST(uint32_t) holes = {0};
    for (uint32_t cell = 0; cell < m->columns * m->rows; cell++)
        if (isnan(m->heights_m[cell]) && !isnan(mean_around(m, cell))) {
            m->heights_m[cell] = INFINITY;
            LIST_PUSH(holes, cell);
        }
    for (size_t next = 0; next < holes.count; next++) {
        uint32_t around[4];
        m->heights_m[holes.items[next]] = mean_around(m, holes.items[next]);
        for (int i = neighbours_of(m, holes.items[next], around); i-- > 0;)
            if (isnan(m->heights_m[around[i]])) {
                m->heights_m[around[i]] = INFINITY;
                LIST_PUSH(holes, around[i]);
            }
    }
    for (size_t round = 0; round < SMOOTHING_ROUNDS && round * holes.count < HEIGHT_MAP_MAX_SAMPLES; round++)
        for (size_t i = 0; i < holes.count; i++)
            m->heights_m[holes.items[i]] = mean_around(m, holes.items[i]);
    free(holes.items);
    return holes.count;
}

static void turn_over(height_map *m)
{
    for (size_t row = 0; row < m->rows / 2; row++) {
        float *upper = m->heights_m + row * m->columns,
              *lower = m->heights_m + (m->rows - 1 - row) * m->columns;
        for (size_t i = 0; i < m->columns; i++) {
            const float swapped = upper[i];
            upper[i] = lower[i];
            lower[i] = swapped;
        }
    }
}

/* An image says nothing of its size, its heights or its place. */
static void measure_image(const char *path, const height_choices *c, height_map *m, notes *said)
{
    const bool sized = c->size_m[0] > 0;
    const double width_m = sized ? c->size_m[0] : m->columns - 1.0;
    const double depth_m =
        c->size_m[1] > 0 ? c->size_m[1] : width_m * (m->rows - 1.0) / fmax(m->columns - 1.0, 1);
    const float low_m = c->heights_m[0],
                high_m = c->has_heights ? c->heights_m[1] : USUAL_RELIEF * (float)width_m;
    for (size_t i = 0; i < (size_t)m->columns * m->rows; i++)
        m->heights_m[i] = low_m + (high_m - low_m) * m->heights_m[i];
    m->is_on_map = c->has_corner;
    const double west = c->has_corner ? c->corner[0] : -width_m / 2,
                 south = c->has_corner ? c->corner[1] : -depth_m / 2;
    const map_frame frame = map_frame_at(
        west, south, c->has_corner && c->position_unit && c->position_unit->kind == QUANTITY_ANGLE);
    m->box = (map_box){west, south, west + width_m / frame.east_m, south + depth_m / frame.north_m,
                       frame.in_degrees};
    if (!sized || !c->has_heights)
        notes_warn(said, path, 0,
                   "an image has no scale of its own; set it, as in \"size: [%g, %g], heights: [%g, %g]\", "
                   "which is what is used",
                   width_m, depth_m, low_m, high_m);
    notes_assume(said, path,
                 "it is %g by %g m (size), from %g m at black to %g at white (heights), and its first row is "
                 "the %s (first_row)",
                 width_m, depth_m, low_m, high_m, c->south_first ? "south" : "north");
}

/* Heights in RAW can pass for UTF-16, but not for a page of plain characters. */
static bool is_plain_text(const unsigned char *bytes, size_t size)
{
    size_t plain = 0;
    bool has_lines = false;
    for (size_t i = 0; i < size; i++) {
        plain +=
            (bytes[i] >= ' ' && bytes[i] < 0x7f) || bytes[i] == '\n' || bytes[i] == '\r' || bytes[i] == '\t';
        has_lines |= bytes[i] == '\n';
    }
    return has_lines && plain >= size - size / 100;
}

static bool read_any(const char *path, const unsigned char *bytes, size_t size, const height_choices *c,
                     height_map *out, notes *said, error *err)
{
    const signature found = signature_of(bytes, size);
    if (found == SIGNATURE_GRID) {
        if (c->size_m[0] > 0 || c->has_heights || c->has_corner)
            return error_at(err, path, 0, "a grid gives its own size, heights and corner; remove those keys");
        char *text = text_decode(bytes, size);
        const bool ok = text ? esri_grid_read(path, text, c, out, said, err)
                             : error_at(err, path, 0, "is not all text; export the grid again");
        free(text);
        return ok;
    }
    if (signature_foreign(bytes, size))
        return error_at(err, path, 0, "%s", signature_foreign(bytes, size));
    if (found != SIGNATURE_PNG && (found > SIGNATURE_BINARY || is_plain_text(bytes, size)))
        return error_at(
            err, path, 0,
            "is no height map; give an ESRI ASCII grid, which begins \"ncols\", a grey PNG, or 16-bit RAW");
    if (!(found == SIGNATURE_PNG ? height_png_read(path, bytes, size, out, err)
                                 : height_raw_read(path, bytes, size, c, out, said, err)))
        return false;
    measure_image(path, c, out, said);
    return true;
}

bool height_map_load(const char *path, const height_choices *choices, height_map *out, notes *said,
                     error *err)
{
    *out = (height_map){0};
    size_t size;
    unsigned char *bytes = text_load_bytes(path, HEIGHT_MAP_MAX_FILE_MIB, &size, err);
    bool ok = bytes && read_any(path, bytes, size, choices, out, said, err);
    free(bytes);
    if (ok && out->heights_m && out->columns) {
        if (choices->south_first)
            turn_over(out);
        const size_t holes = fill_holes(out);
        if (holes)
            notes_warn(said, path, 0, "%zu cell%s no data, and %s filled from the ground around", holes,
                       holes == 1 ? " has" : "s have", holes == 1 ? "is" : "are");
        ok = !isnan(out->heights_m[0]) ||
             error_at(err, path, 0, "no cell has data; check that it covers your area");
    }
    if (!ok) {
        free(out->heights_m);
        *out = (height_map){0};
    }
    return ok;
}
