/* A small stream written by hand: one model of two joints and two leaves, and a tile with two trees. */
#pragma once

#include "proto/wire/write_stream.h"

#define SAMPLE_TREE UINT64_C(0xf000000000000007)

enum {
    SAMPLE_MODEL = 3,
    SAMPLE_NEIGHBOUR = 8,
};

/* An upright trunk of 2 m, and an upright branch of 1 m on top of it. */
static inline void sample_model(buffer *out)
{
    skeleton_joint joints[] = {
        {.parent = -1, .tip_m = {0, 2, 0}, .lean = {0, 0.001f, 0}},
        {.parent = 0, .level = 1, .zone = 1, .base_m = {0, 2, 0}, .tip_m = {0, 3, 0}, .lean = {0, 0.01f, 0}},
    };
    const skeleton_leaf leaf = {1, {0, 3, 0}, QUAT_IDENTITY, 0.1f, 0.05f, .flutter_hz = 4};
    const skeleton s = {
        .joint_count = 2,
        .leaf_count = 2,
        .limb_count = 2,
        .joints = joints,
        .leaves = (skeleton_leaf[]){leaf, leaf},
        .limbs = (skeleton_limb[]){{0, 1}, {1, 1}},
        .air = {.streamline_m_s = 12, .leaf_yield_m_s = 5, .flutter_onset_m_s = 1, .flutter_rad = 0.6f},
        .zone_exposure = {1, 1, 1, 1, 1, 1, 1, 1},
    };
    wire_write_model(out, SAMPLE_MODEL, "sapling", &s);
}

static inline void sample_tile(buffer *out)
{
    const placement trees[] = {{SAMPLE_TREE, SAMPLE_MODEL, {-10, 0, 20}, QUAT_IDENTITY, 1, 1},
                               {SAMPLE_NEIGHBOUR, SAMPLE_MODEL, {-20, 0, 20}, QUAT_IDENTITY, 2, 1}};
    wire_write_tile(out, &(tile){.x = -1, .z = 0, .tree_count = 2, .trees = trees, .ground_m = {[288] = 5}});
}

/* SAMPLE_TREE's trunk is bent by `bend` about Z in still air, and its second leaf is half articulated. The
 * grid blows toward +x. */
static inline void sample_frame(buffer *out, uint64_t tick, float bend, float grid_m_s)
{
    const wind_grid grid = {.tick = tick,
                            .cell_m = 10,
                            .columns = 2,
                            .rows = 2,
                            .winds_m_s = (float[]){grid_m_s, 0, grid_m_s, 0, grid_m_s, 0, grid_m_s, 0}};
    const tree_record record = {
        .tree = SAMPLE_TREE,
        .pose = {.detail = 1, .bends = &(vec3){0, 0, bend}},
        .joint_count = 1,
        .limb_count = 1,
        .limbs = &(limb_record){1, 0.5f, 1, &(leaf_hinge){bend, 0.2f}},
    };
    wire_write_frame(out, &(frame){.number = tick + 100,
                                   .tick = tick,
                                   .tolerance_px = 2.5f,
                                   .grid_count = 1,
                                   .record_count = 1,
                                   .grids = &grid,
                                   .records = &record});
}
