/* What the parts of the scan reader share: cylinders as a file lists them. */
#pragma once

#include "sim/import/scan/scan.h"

#define NO_CYLINDER INT64_MIN

typedef struct cylinder {
    int64_t id, parent, extension; /* the last two may be NO_CYLINDER */
    uint64_t tree;
    double base_m[3], tip_m[3];
    float radius_m;
    float length_m;      /* NaN unless the file gives it */
    float order, branch; /* likewise */
    int line;
    bool is_point; /* its base is its parent's tip; a root is then only a place */
} cylinder;

typedef struct cylinder_list {
    const char *path;
    LIST(cylinder) rows;
    const char *noun;           /* "cylinder" or "node" */
    bool parents_complete;      /* so a parent that is missing means that the file is corrupt */
    LIST(text_excerpt) species; /* for each row, if the file names any */
    notes *said;
    error *err;
} cylinder_list;

static inline bool cylinders_add(cylinder_list *list, cylinder c)
{
    LIST_PUSH(list->rows, c);
    return list->rows.count <= SCAN_MAX_CYLINDERS ||
           error_at(list->err, list->path, c.line,
                    "there are over the limit of %d cylinders; split the file, or simplify its trees",
                    SCAN_MAX_CYLINDERS);
}

/* cylinder_table.c. Takes `text` over. */
bool cylinder_table_recognises(const char *head);
bool cylinder_table_read(char *text, const scan_choices *choices, cylinder_list *out);

/* treetools.c. Changes `text`. */
bool treetools_recognises(const char *head);
bool treetools_read(char *text, double unit_m, cylinder_list *out);
