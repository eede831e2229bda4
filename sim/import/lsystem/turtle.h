/* The turtle, which draws an L-system's symbols as a raw tree. It works with Z up, as Lparser does. */
#pragma once

#include "proto/base/random.h"
#include "sim/model/raw_tree.h"

typedef enum lsystem_dialect {
    LSYSTEM_CLASSIC,
    LSYSTEM_KEYWORD,
    LSYSTEM_PARAMETRIC, /* ours: words with parameters, and a frame that stays true */
} lsystem_dialect;

typedef struct turtle_settings {
    lsystem_dialect dialect;
    float angle_deg;
    float fraction; /* of the last pass of a fractional depth */
} turtle_settings;

/* Opens and closes the part of a string that grew in a fractional pass. */
#define TURTLE_FRACTION_MARK '\x01'

typedef struct turtle_pose {
    vec3 position, heading, left, up;
    float step, angle_deg;
    int32_t cylinder; /* the last drawn on the way here, or -1 */
    bool forked;      /* a bracket has opened since then */
} turtle_pose;

typedef struct turtle {
    turtle_settings settings;
    turtle_pose pose;
    LIST(turtle_pose) saved;
    LIST(vec3) corners;    /* of every open outline */
    LIST(size_t) outlines; /* where each begins in `corners` */
    size_t polygons;       /* closed, with three corners or more */
    bool in_fraction;
    float whole_step, whole_angle_deg; /* to restore after the fraction */
    random_stream random;
    raw_tree drawing;
    const char *fault; /* cause and cure, once the turtle cannot go on */
    bool overclosed;   /* the fault is a "]" with no "[" */
} turtle;

turtle turtle_start(const turtle_settings *settings, uint64_t seed);

/* Whether `symbol` would now read an argument in parentheses. */
bool turtle_reads_argument(const turtle *t, char symbol);

/* Symbols that mean nothing are ignored. Check `fault` afterwards. */
void turtle_obey(turtle *t, char symbol, const float *arguments, size_t count);

void turtle_free(turtle *t);
