/* Parametric rules, compiled. grammar.c reads them and derive.c runs them. */
#pragma once

#include "sim/import/lsystem/lsystem.h"

enum {
    GRAMMAR_MAX_PARAMETERS = 8,
    GRAMMAR_MAX_CONSTANTS = 64,
    GRAMMAR_MAX_RULES = 1000,
};

/* A formula's variables are these, then the constants, then its rule's parameters. */
enum {
    VARIABLE_HEIGHT,
    VARIABLE_Y,
    VARIABLE_OUT,
    VARIABLE_RISE,
    GRAMMAR_BUILT_IN,
    GRAMMAR_MAX_VARIABLES = GRAMMAR_BUILT_IN + GRAMMAR_MAX_CONSTANTS + GRAMMAR_MAX_PARAMETERS,
};

typedef struct grammar_module {
    int32_t rule; /* the first rule of its name, or -1 for a symbol of the turtle's */
    char symbol;
    uint8_t argument_count;
    formula arguments[GRAMMAR_MAX_PARAMETERS];
} grammar_module;

typedef struct grammar_rule {
    char name[FORMULA_NAME_SIZE];
    char parameters[GRAMMAR_MAX_PARAMETERS][FORMULA_NAME_SIZE];
    uint8_t parameter_count;
    int line;
    int32_t next; /* of the same name, or -1 */
    formula condition, weight;
    uint32_t first_module, module_count;
} grammar_rule;

typedef struct grammar_constant {
    char name[FORMULA_NAME_SIZE];
    formula value;
} grammar_constant;

struct grammar {
    formula_code code;
    LIST(grammar_constant) constants;
    LIST(grammar_rule) rules;
    LIST(grammar_module) modules;
    grammar_rule axiom;
};

typedef LIST(lsystem_line) lsystem_lines;

/* Compiles what followed each "let" and "rule", and the axiom, into system->grammar. */
bool grammar_compile(lsystem *system, const lsystem_lines *lets, const lsystem_lines *rules, error *err);
void grammar_free(grammar *g);

/* Expands the axiom depth first, straight into the turtle, so that formulas can ask where it is. */
bool grammar_derive(const lsystem *system, float height_m, turtle *t, size_t *symbols, error *err);
