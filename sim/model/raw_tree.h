/* A raw tree: the cylinders and leaves that a reader found, in its own units, with Y up. It may have gaps,
 * several stems and any number of pieces; raw_tree_to_shape() makes a tree of it. */
#pragma once

#include "proto/base/error.h"
#include "proto/base/memory.h"
#include "sim/model/shape.h"

#define SHAPE_MIN_HEIGHT_M 0.1
#define SHAPE_MAX_HEIGHT_M 150.0

enum {
    RAW_TREE_MAX_CYLINDERS = 1000000,
    RAW_TREE_DEFAULT_JOINTS = 2500,
};

/* What the file says about whether a cylinder carries on its parent's axis. */
typedef enum raw_link {
    RAW_TREE_FOLLOWS, /* it does, unless a sibling is much stronger */
    RAW_TREE_FORKS,   /* only if no better child does */
    RAW_TREE_SIDE,    /* never */
} raw_link;

typedef struct raw_cylinder {
    int32_t parent; /* another cylinder, or -1; the links hold no loop */
    raw_link link;
    vec3 base, tip;
} raw_cylinder;

/* Its frame is that of a skeleton_leaf. */
typedef struct raw_leaf {
    int32_t cylinder; /* whose tip it grows from, or -1 for the foot */
    vec3 position;
    quat rotation;
    float length, width;
} raw_leaf;

typedef struct raw_tree {
    LIST(raw_cylinder) cylinders;
    LIST(raw_leaf) leaves;
} raw_tree;

typedef struct shape_options {
    float height_m;
    float dbh_m;         /* the trunk's diameter at breast height; 0 to take it from the height */
    float pipe_exponent; /* a stem's radius to this power is shared among its branches */
    float twig_thinning; /* 0 keeps to that rule to the ends; more makes the youngest wood thinner */
    float twig_radius_m; /* of the thinnest wood; 0 to take it from the height */
    float
        wind_bend; /* wood is thickened until its leaves bend it less than this in a breeze; 0 for no limit */
    float joint_budget;
} shape_options;

static inline shape_options shape_default_options(void)
{
    return (shape_options){.height_m = 10,
                           .pipe_exponent = 2.3f,
                           .twig_thinning = 0.3f,
                           .wind_bend = 0.15f,
                           .joint_budget = RAW_TREE_DEFAULT_JOINTS};
}

/* The rotation of a leaf that reaches along `along` and faces `facing`: unit vectors at right angles. */
quat raw_tree_leaf_rotation(vec3 along, vec3 facing);

/* Adds the leaf that covers an outline, with its stalk at the corner nearest the wood. An outline with no
 * area adds nothing. */
void raw_tree_add_outline(raw_tree *s, int32_t cylinder, const vec3 *corners, size_t count);

/* Joins, scales and thins out `s` (which it changes), then gives the wood radii that carry it. The message
 * of a failure names no file. The caller frees the result with shape_free(). */
bool raw_tree_to_shape(raw_tree *s, const shape_options *options, const tree_traits *traits, tree_shape *out,
                       error *err);

void raw_tree_free(raw_tree *s);
