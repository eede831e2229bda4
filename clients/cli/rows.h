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

/* `joints` is what pose_joints() gave, but measured from the tree's foot. Those flagged in `gone`, which may
 * be NULL, are left out. Returns false once a write has failed; rows_close() says why. */
bool rows_write_tree(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                     const transform *joints, const bool *gone);

/* For offline sensors: tick,tree,kind,index,joint,x0,y0,z0,x1,y1,z1,r0,r1,nx,ny,nz for every segment and
 * leaf. */
bool rows_open_shapes(rows *r, const char *path, error *err);
bool rows_write_shapes(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                       const transform *joints, const vec3 winds_m_s[SKELETON_ZONES], double time_s);

/* Fails if any row was lost. */
bool rows_close(rows *r, error *err);
