/* Scanned trees: tables of cylinders, and treetools' files with a tree on each line. */
#pragma once

#include "sim/import/table/table.h"
#include "sim/model/measured_wood.h"

enum {
    SCAN_MAX_FILE_MIB = 512,
    SCAN_MAX_CYLINDERS = 2000000,
};

typedef enum up_axis {
    UP_FOUND,
    UP_Y,
    UP_Z,
} up_axis;

typedef struct scan_choices {
    table_choices table;
    const unit *unit; /* of every length whose column names none */
    up_axis up;
} scan_choices;

typedef struct scan_tree {
    wood wood;              /* joined, with Y up, its foot over the origin and its lowest point at y = 0 */
    double east_m, north_m; /* of its foot, in the file */
    float height_m;
    int line;
    text_excerpt species; /* as the file has it, or empty */
} scan_tree;

typedef struct scan {
    LIST(scan_tree) trees;
    size_t cylinder_count;
} scan;

extern const table_role scan_roles[];
extern const size_t scan_role_count;

/* Whether the text that a file begins with is a scan's. */
bool scan_recognises(const char *head);

/* On success there is a tree, and the caller frees `out` with scan_free(). */
bool scan_load(const char *path, const scan_choices *choices, scan *out, notes *said, error *err);
void scan_free(scan *s);
