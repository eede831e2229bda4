/* ESRI's ASCII grid: lines of a key and a number, then the heights, from the north-west. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "sim/import/land/height_map.h"
#include "util/text/text.h"

/* Beyond these a value is some tool's mark for no data, whatever the header says. */
#define LOWEST_HEIGHT (-9998.0)
#define HIGHEST_HEIGHT 32000.0

#define LARGEST_CELL_DEG 0.01

enum {
    COLUMNS,
    ROWS,
    X_CORNER,
    Y_CORNER,
    X_CENTRE,
    Y_CENTRE,
    CELL,
    CELL_X,
    CELL_Y,
    NO_DATA,
    NO_DATA_SHORT,
    KEYS
};

static const char keys[] =
    "ncols nrows xllcorner yllcorner xllcenter yllcenter cellsize dx dy nodatavalue nodata";

typedef struct grid_reader {
    const char *path;
    char *at;
    int line;
    double header[KEYS];
    error *err;
} grid_reader;

/* Cuts the next word, with a decimal comma made a point. Returns "" at the end. */
static char *next_word(grid_reader *g)
{
    for (; *g->at == ' ' || *g->at == '\t' || *g->at == '\n'; g->at++)
        g->line += *g->at == '\n';
    char *word = g->at;
    for (; *g->at && *g->at != ' ' && *g->at != '\t' && *g->at != '\n'; g->at++)
        *g->at = (char)(*g->at == ',' ? '.' : *g->at);
    return word;
}

static bool is_number(const grid_reader *g, const char *word, double *value)
{
    *value = NAN;
    const text_key key =
        isdigit((unsigned char)g->at[-1]) ? (text_key){""} : text_fold_part(word, (size_t)(g->at - word));
    return text_rank(key.text, "nan na inf null") >= 0 || *word == '*' ||
           text_scan_number(word, value) == g->at;
}

static text_excerpt quote_word(grid_reader *g, const char *word)
{
    *g->at = '\0';
    return text_quote(word);
}

static bool read_header(grid_reader *g)
{
    for (int i = 0; i < KEYS; i++)
        g->header[i] = NAN;
    for (char *word; *(word = next_word(g));) {
        double value;
        const text_key key = text_fold_part(word, (size_t)(g->at - word));
        const int found = text_rank(key.text, keys);
        if (found < 0 && is_number(g, word, &value) && !isnan(g->header[COLUMNS] + g->header[ROWS])) {
            g->at = word;
            break;
        }
        if (found < 0)
            g->at += strcspn(g->at, "\n");
        else if (!*(word = next_word(g)) || !is_number(g, word, &g->header[found]))
            return error_at(g->err, g->path, g->line, "%s is %s; give a number", key.text,
                            quote_word(g, word).text);
    }
    for (int i = CELL_X; i <= CELL_Y; i++)
        if (!((g->header[i] = isnan(g->header[i]) ? g->header[CELL] : g->header[i]) > 0) ||
            isinf(g->header[i]))
            return error_at(g->err, g->path, 0,
                            "its header has no cellsize above 0; add a line such as \"cellsize 1\"");
    return true;
}

static bool read_heights(grid_reader *g, double unit_m, height_map *out)
{
    const size_t count = (size_t)out->columns * out->rows;
    for (size_t i = 0; i < count; i++) {
        const char *word = next_word(g);
        double value;
        if (!*word)
            return error_at(g->err, g->path, g->line,
                            "it ends after %zu heights, but ncols and nrows call for %zu; export it again", i,
                            count);
        if (!is_number(g, word, &value))
            return error_at(g->err, g->path, g->line, "%s is not a height; give numbers with blanks between",
                            quote_word(g, word).text);
        const bool is_hole = value == g->header[NO_DATA] || value == g->header[NO_DATA_SHORT] ||
                             value < LOWEST_HEIGHT || value * unit_m > HIGHEST_HEIGHT;
        out->heights_m[i] = is_hole ? NAN : (float)(value * unit_m);
    }
    return !*next_word(g) ||
           error_at(g->err, g->path, g->line,
                    "it has more heights than the %zu that ncols and nrows call for; correct them", count);
}

bool esri_grid_read(const char *path, char *text, const height_choices *choices, height_map *out, notes *said,
                    error *err)
{
    grid_reader g = {.path = path, .line = 1, .err = err};
    g.at = text;
    const double *h = g.header;
    const unit *up = choices->height_unit ? choices->height_unit : unit_named("m", QUANTITY_LENGTH);
    if (!read_header(&g) || !height_map_size(path, h[COLUMNS], h[ROWS], out, err) ||
        !read_heights(&g, up->factor, out))
        return false;
    double west = isnan(h[X_CENTRE]) ? h[X_CORNER] + h[CELL_X] / 2 : h[X_CENTRE],
           south = isnan(h[Y_CENTRE]) ? h[Y_CORNER] + h[CELL_Y] / 2 : h[Y_CENTRE];
    const double width = h[CELL_X] * (out->columns - 1), depth = h[CELL_Y] * (out->rows - 1);
    if (!(out->is_on_map = isfinite(west + south))) {
        west = -width / 2;
        south = -depth / 2;
    }
    const bool on_globe = fabs(west) <= 360 && fabs(south) <= 90 && fabs(south + depth) <= 90;
    const bool seems_degrees = on_globe && h[CELL_X] <= LARGEST_CELL_DEG && fabs(west) + fabs(south) > 1;
    const unit *across = choices->position_unit ? choices->position_unit
                                                : unit_named(seems_degrees ? "deg" : "m", QUANTITY_PLACE);
    if (across->kind == QUANTITY_ANGLE && !on_globe)
        return error_at(err, path, 0,
                        "its corner is not a longitude and a latitude; set \"units: {position: m}\"");
    const double f = across->factor;
    out->box = (map_box){f * west, f * south, f * (west + width), f * (south + depth),
                         across->kind == QUANTITY_ANGLE};
    notes_assume(said, path, "cells are %g %s across (units.position), and heights are in %s (units.height)",
                 h[CELL_X], across->name, up->name);
    return true;
}
