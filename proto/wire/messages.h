/* What the messages of docs/protocol.md hold, apart from how they are encoded. */
#pragma once

#include "proto/pose/cage.h"
#include "proto/pose/piece.h"
#include "proto/pose/wind_grid.h"

enum {
    WIRE_PROTOCOL = 1,
    WIRE_CODING = 1,            /* the version of coded models and tiles */
    WIRE_MAX_PINS = 256,        /* trees and spheres together */
    WIRE_GROUND_NODES = 17,     /* along each edge of a tile */
    WIRE_GRIDS_KEPT = 4,        /* a client keeps this many of the latest wind grids */
    WIRE_CUT_AUTOMATIC = -1000, /* absent on the wire */
};

typedef enum model_kind {
    MODEL_TREE,
    MODEL_SOFT,
    MODEL_KINDS,
} model_kind;

/* A set of kinds has bit 1 << kind for each. */
#define MODEL_EVERY_KIND ((1u << MODEL_KINDS) - 1)

static inline model_kind model_kind_of(const skeleton *s)
{
    return s->cage ? MODEL_SOFT : MODEL_TREE;
}

typedef enum pose_encoding {
    ENCODING_PLAIN,
    ENCODING_COMPACT,
} pose_encoding;

typedef enum leaf_mode {
    LEAVES_AUTOMATIC,
    LEAVES_ARTICULATED,
    LEAVES_PARTICLES,
    LEAVES_OFF,
} leaf_mode;

typedef struct camera {
    vec3 eye_m;
    vec3 forward, up; /* of length 1 and at right angles, once decoded */
    float fov_deg;    /* vertical */
    float width_px, height_px;
    float view_distance_m;
    float tolerance_px;
    bool occlusion;     /* trees may be less exact where others hide them */
    float leaf_opacity; /* the share of a leaf's rectangle that is drawn */
} camera;

static inline camera camera_default(void)
{
    return (camera){.forward = {0, 0, -1},
                    .up = {0, 1, 0},
                    .fov_deg = 60,
                    .width_px = 1920,
                    .height_px = 1080,
                    .view_distance_m = 500,
                    .tolerance_px = 2,
                    .occlusion = true,
                    .leaf_opacity = 0.3f};
}

typedef struct view_options {
    int cut; /* the highest level to simulate, -1 for none, or WIRE_CUT_AUTOMATIC */
    leaf_mode leaves;
    float leaf_tolerance; /* leaves are particles while their flutter is under this many tolerances */
    float max_kbit_s;     /* 0 for no limit */
} view_options;

static inline view_options view_default_options(void)
{
    return (view_options){.cut = WIRE_CUT_AUTOMATIC, .leaf_tolerance = 4};
}

/* One tree, or with a radius every tree that reaches into a sphere, held to an error in metres. */
typedef struct pin {
    uint64_t tree;
    vec3 centre_m;
    float radius_m;    /* 0 to name `tree` */
    float tolerance_m; /* 0 prunes nothing */
} pin;

/* A change of wind. A member that is NaN stays as it is. */
typedef struct wind_edit {
    float speed_m_s, direction_deg;
} wind_edit;

typedef struct limb_record {
    uint32_t limb;
    float weight; /* 0 draws particles, 1 draws `hinges` */
    uint32_t leaf_count;
    const leaf_hinge *hinges; /* less their particles', if the record's pose is `over_lean` */
} limb_record;

typedef struct tree_record {
    uint64_t tree;
    pose_source pose;
    uint32_t joint_count; /* of pose.bends */
    uint32_t limb_count;
    const limb_record *limbs;
    bool is_switching; /* from one track to another: at once in this tick, or with an ease */
} tree_record;

typedef struct falling_record {
    uint64_t tree;
    uint32_t joint;
    transform pose;
} falling_record;

typedef enum event_kind {
    EVENT_BREAK,
    EVENT_IMPACT,
    EVENT_REST,
    EVENT_CLEAR,
    EVENT_PLANT,
    EVENT_REMOVE,
    EVENT_STRIP, /* only in the log: a storm has taken the broadleaves' leaves up to `amount` */
    EVENT_RESTORE,
    EVENT_RESET,
    EVENT_WAKE,   /* a piece at rest moves again */
    EVENT_MOVING, /* only in a shared log: a piece has yet to rest, so no other daemon should take it over */
    EVENT_CRUSH,  /* only in the log: a piece at rest in this pose loses the limb at joint `detail` */
} event_kind;

typedef enum break_cause {
    BROKEN_BY_EDIT,
    BROKEN_BY_WIND,
    BROKEN_BY_TOUCH,
} break_cause;

/* The `detail` of a rest, if a collider was against the piece. */
#define REST_ON_COLLIDER 1U

/* Something that happened to a tree, or to its piece at `joint`. */
typedef struct forest_event {
    uint64_t sequence, tick, tree;
    uint64_t other, other_viewer; /* the id of what was struck, and a collider's owner */
    uint32_t kind, joint;
    uint32_t detail; /* a break's cause, or the kind of thing struck */
    vec3 point_m;
    quat rotation; /* of a break's joint, or with `point_m` a piece's resting pose */
    vec3 vector;   /* an impact's impulse on the piece, or a break's velocity */
    float amount;  /* an impact's closing speed */
} forest_event;

typedef struct frame {
    uint64_t number, tick;
    float tolerance_px;
    float wind_speed_m_s, wind_direction_deg;
    leaf_mode leaves;
    uint32_t grid_count, record_count;
    const wind_grid *grids;
    const tree_record *records;
    float autumn_share;
    uint32_t falling_count;
    const falling_record *falling;
    float pin_excess_m;  /* the most by which a pinned tree may be further out than its pin allows */
    float missing_share; /* of the plants' picture, for which the viewer lacks a tile or a model */
} frame;

typedef struct tile {
    int32_t x, z;
    uint32_t tree_count;
    const placement *trees;
    float ground_m[WIRE_GROUND_NODES * WIRE_GROUND_NODES]; /* row by row, from the lowest x and z */
    /* Not sent, but worked out by the reader: the box around the trees' feet, and their largest scale. */
    vec3 low_m, high_m;
    float largest_scale;
} tile;

/* The part of `stats` that the forest knows; the daemon adds its clock's and its connections'. */
typedef struct forest_stats {
    uint64_t tick, trees, trees_simulated, joints_simulated, leaves_articulated;
    uint64_t joint_steps; /* since the start, catching up included */
    uint64_t frames_skipped;
    uint32_t viewers, lod_window_ticks, level_count;
    float level_rms_m[SKELETON_MAX_LEVELS], leaf_rms_m;
    float wind_speed_m_s, wind_direction_deg;
    uint64_t pieces, pieces_falling, leaves_loose, events, edits_unapplied, edits_waiting;
} forest_stats;

/* Why one tree has the cut that it has, for the viewer that asks. */
typedef struct tree_inspection {
    uint32_t level_count;
    int cut, simulated_cut; /* sent to this viewer, and stepped for anyone; -1 for none */
    float level_rms_m[SKELETON_MAX_LEVELS], leaf_rms_m;
    float threshold_m; /* the pruned levels' RMS must add up to less than this */
    float distance_m;
    float shown_share; /* of the tree, past what is in front of it */
} tree_inspection;

/* In the answer to `visibility`. */
typedef struct shown_tree {
    uint64_t tree;
    float share;
    uint32_t unused;
} shown_tree;
