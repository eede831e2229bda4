/* Cuts one row from a table's text. */
#pragma once

#include <csv.h>
#include <stdbool.h>

#include "proto/base/memory.h"

#define ROW_BLANKS ' ' /* as a separator: any run of spaces and tabs */

/* A zeroed one is ready. */
typedef struct table_row {
    LIST(char *) cells; /* without quotes or blanks around them; good until the next row is cut */
    size_t filled;      /* up to the last cell that is not empty */
    int lines;          /* that it took up */
    bool unclosed;      /* a quote that never ended swallowed what follows */
    LIST(char) bytes;
    LIST(char) line;
    struct csv_parser parser;
    bool has_parser, ended;
    char separator;
} table_row;

/* Returns where the next row begins. */
const char *row_cut(table_row *r, const char *text, char separator);
void row_free(table_row *r);

static inline const char *row_cell(const table_row *r, size_t index)
{
    return index < r->cells.count ? r->cells.items[index] : "";
}
