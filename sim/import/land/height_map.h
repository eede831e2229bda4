/* Terrain from a file: an ESRI ASCII grid, a grey PNG, or 16-bit RAW. */
#pragma once

#include <stdint.h>

#include "sim/import/base/notes.h"
#include "sim/import/land/map_frame.h"
#include "sim/import/table/units.h"

enum {
    HEIGHT_MAP_MAX_FILE_MIB = 1024,
    HEIGHT_MAP_MAX_SAMPLES = 8193 * 8193,
};

typedef enum byte_order {
    ORDER_FOUND,
    ORDER_LITTLE,
    ORDER_BIG,
} byte_order;

/* A zeroed one leaves everything to the file. */
typedef struct height_choices {
    const unit *position_unit, *height_unit; /* of a grid */
    float size_m[2];                         /* of an image, from its first samples to its last */
    float heights_m[2];                      /* of its black and its white */
    double corner[2];                        /* its south-west one, on the map */
    bool has_heights, has_corner;
    float samples[2]; /* columns and rows of RAW */
    byte_order order;
    bool south_first;
} height_choices;

typedef struct height_map {
    uint32_t columns, rows;
    float *heights_m; /* row by row from the north; the caller frees */
    map_box box;      /* through the outermost samples */
    bool is_on_map;   /* or else `box` is in metres, about the origin */
} height_map;

bool height_map_load(const char *path, const height_choices *choices, height_map *out, notes *said,
                     error *err);

/* For the readers of each format, which leave NaN in holes. Allocates the heights unless there are too many.
 */
bool height_map_size(const char *path, double columns, double rows, height_map *out, error *err);

/* esri_grid.c. Changes `text`. */
bool esri_grid_read(const char *path, char *text, const height_choices *choices, height_map *out, notes *said,
                    error *err);

/* height_image.c. Each gives heights from 0 to 1, and no box. */
bool height_png_read(const char *path, const unsigned char *bytes, size_t size, height_map *out, error *err);
bool height_raw_read(const char *path, const unsigned char *bytes, size_t size, const height_choices *choices,
                     height_map *out, notes *said, error *err);
