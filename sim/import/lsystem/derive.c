#include <string.h>

#include "sim/import/lsystem/grammar.h"

/* A module costs about as much as this many steps of a formula. */
enum {
    MODULE_WORK = 20
};

typedef struct derivation {
    const lsystem *system;
    const grammar *g;
    turtle *turtle;
    float variables[GRAMMAR_MAX_VARIABLES];
    float *parameters; /* their part of `variables` */
    size_t symbols, work;
    error *err;
} derivation;

static float evaluate(derivation *d, formula f)
{
    d->work += f.count;
    return formula_value(&d->g->code, f, d->variables, &d->turtle->random);
}

static void set_scope(derivation *d, const float parameters[GRAMMAR_MAX_PARAMETERS])
{
    const turtle_pose *pose = &d->turtle->pose;
    d->variables[VARIABLE_Y] = pose->position.z;
    d->variables[VARIABLE_OUT] =
        sqrtf(pose->position.x * pose->position.x + pose->position.y * pose->position.y);
    d->variables[VARIABLE_RISE] = pose->heading.z;
    memcpy(d->parameters, parameters, GRAMMAR_MAX_PARAMETERS * sizeof *parameters);
}

/* The first rule whose condition holds, unless it has a weight: then a draw among the weighted that hold. */
static const grammar_rule *choose_rule(derivation *d, int32_t first)
{
    const grammar_rule *chosen = NULL;
    float total = 0;
    for (int32_t i = first; i >= 0; i = d->g->rules.items[i].next) {
        const grammar_rule *rule = &d->g->rules.items[i];
        if (rule->condition.count && evaluate(d, rule->condition) == 0)
            continue;
        if (!rule->weight.count)
            return chosen ? chosen : rule;
        const float weight = maxf(evaluate(d, rule->weight), 0);
        total += weight;
        if (random_between(&d->turtle->random, 0, total) < weight)
            chosen = rule;
    }
    return chosen;
}

static bool evaluate_arguments(derivation *d, const grammar_module *module, float *arguments)
{
    for (size_t i = 0; i < module->argument_count; i++)
        if (!isfinite(arguments[i] = evaluate(d, module->arguments[i])))
            return false;
    return true;
}

static bool expand(derivation *d, const grammar_rule *rule, const float *parameters, int passes_left)
{
    const char *path = d->system->path;
    for (uint32_t i = 0; i < rule->module_count; i++) {
        const grammar_module *module = &d->g->modules.items[rule->first_module + i];
        float arguments[GRAMMAR_MAX_PARAMETERS] = {0};
        d->symbols++;
        if ((d->work += MODULE_WORK) > LSYSTEM_MAX_WORK)
            return error_at(d->err, path, rule->line,
                            "growth passes the limit of %d steps; end this rule with a condition, or lower "
                            "the recursion depth",
                            LSYSTEM_MAX_WORK);
        set_scope(d, parameters);
        if (!evaluate_arguments(d, module, arguments))
            return error_at(d->err, path, rule->line,
                            "a formula gives no number; look for a division by 0 or a root of less than 0");
        if (module->rule < 0) {
            turtle_obey(d->turtle, module->symbol, arguments, module->argument_count);
            if (d->turtle->fault)
                return error_at(d->err, path, rule->line, "%s", d->turtle->fault);
        } else if (passes_left > 0) {
            set_scope(d, arguments);
            const grammar_rule *next = choose_rule(d, module->rule);
            if (next && !expand(d, next, arguments, passes_left - 1))
                return false;
        }
    }
    return true;
}

bool grammar_derive(const lsystem *system, float height_m, turtle *t, size_t *symbols, error *err)
{
    const grammar *g = system->grammar;
    const float none[GRAMMAR_MAX_PARAMETERS] = {0};
    derivation d = {
        .system = system, .g = g, .turtle = t, .variables = {[VARIABLE_HEIGHT] = height_m}, .err = err};
    d.parameters = d.variables + GRAMMAR_BUILT_IN + g->constants.count;
    for (size_t i = 0; i < g->constants.count; i++)
        d.variables[GRAMMAR_BUILT_IN + i] = evaluate(&d, g->constants.items[i].value);
    const bool ok = expand(&d, &g->axiom, none, system->passes);
    *symbols = d.symbols;
    return ok;
}
