/* L-systems: Lparser's two layouts, and our parametric one. docs/lsystems.md describes them. */
#pragma once

#include "sim/import/lsystem/keywords.h"
#include "sim/import/lsystem/turtle.h"

enum {
    LSYSTEM_MAX_FILE_MIB = 1,
    LSYSTEM_MAX_RECURSION = 1000,
    LSYSTEM_MAX_SYMBOLS = 8000000,
    LSYSTEM_MAX_WORK = 50000000, /* symbols written in all passes, or steps of formulas */
};

/* Text from the file, and where it began. */
typedef struct lsystem_line {
    char *text;
    int number;
} lsystem_line;

typedef struct grammar grammar;

typedef struct lsystem {
    char *path;
    char *text; /* which the lines point into */
    turtle_settings turtle;
    int passes, recursion_line;
    lsystem_line axiom;
    lsystem_line successors[256]; /* of each symbol, in Lparser's layouts */
    grammar *grammar;             /* in ours */
    species_keywords species;
    error warning; /* empty if there is none */
} lsystem;

typedef struct lsystem_drawing {
    raw_tree raw;
    size_t symbols, polygons;
} lsystem_drawing;

/* `path` is only for messages. Returns NULL, and says why, if `text` is wrong or would explode. */
lsystem *lsystem_parse(const char *path, const char *text, error *err);
void lsystem_free(lsystem *system);

/* Whether seeds make a difference. */
bool lsystem_is_random(const lsystem *system);

/* Rewrites and draws. Any thread may call it. The caller frees out->raw. */
bool lsystem_draw(const lsystem *system, float height_m, uint64_t seed, lsystem_drawing *out, error *err);
