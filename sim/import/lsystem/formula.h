/* Arithmetic in an L-system: compiled once, then evaluated for every module. */
#pragma once

#include "proto/base/error.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

typedef struct formula_step {
    uint8_t operation;
    uint16_t variable;
    float number;
} formula_step;

/* The steps of all of a file's formulas. */
typedef LIST(formula_step) formula_code;

/* One that has no steps is absent. */
typedef struct formula {
    uint32_t first, count;
} formula;

/* Variable i is names[i]; of two alike the later is meant. */
typedef struct formula_scope {
    const char *const *names;
    size_t count;
} formula_scope;

/* Compiles the formula at `*cursor` and moves the cursor past it. A failure's message names no file. */
bool formula_compile(const char **cursor, formula_scope scope, formula_code *code, formula *out, error *err);

float formula_value(const formula_code *code, formula f, const float *variables, random_stream *random);

enum {
    FORMULA_NAME_SIZE = 32
};

/* Skips blanks, then takes the name at `*cursor`. Returns false if there is none, or it is too long. */
bool formula_take_name(const char **cursor, char name[FORMULA_NAME_SIZE]);

/* Skips blanks, then takes `token` if it is next. */
bool formula_take(const char **cursor, const char *token);
