/* The CSV of `bake` and `watch`: tick,tree,joint,parent,level,x,y,z for the far end of every segment. */
#pragma once

#include <stdio.h>

#include "proto/base/error.h"
#include "proto/pose/pose.h"

typedef struct rows {
    FILE *file;
    const char *path;
} rows;

/* Writes the header. The path "-" is standard output. Borrows `path`. */
bool rows_open(rows *r, const char *path, error *err);

/* `joints` is what pose_joints() gave. Returns false once a write has failed; rows_close() says why. */
bool rows_write_tree(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                     const transform *joints);

/* Fails if any row was lost. */
bool rows_close(rows *r, error *err);
