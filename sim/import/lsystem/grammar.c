#include "sim/import/lsystem/grammar.h"

#include <string.h>

#include "util/text/text.h"

static const char turtle_letters[] = "FZfzgtcTL";
static const char turtle_signs[] = "+-&^<>|%$~'\"!?:;[]{}.";

typedef struct reader {
    grammar *g;
    const char *names[GRAMMAR_MAX_VARIABLES];
    size_t name_count;
    const char *at;
    error cause;
} reader;

static bool read_formula(reader *r, formula *out)
{
    return formula_compile(&r->at, (formula_scope){r->names, r->name_count}, &r->g->code, out, &r->cause);
}

static bool expect(reader *r, const char *token, const char *example)
{
    return formula_take(&r->at, token) ||
           error_set(&r->cause, "\"%s\" is missing before %s; write it like %s", token,
                     text_quote(r->at).text, example);
}

static bool read_constant(reader *r)
{
    if (r->g->constants.count == GRAMMAR_MAX_CONSTANTS)
        return error_set(&r->cause, "there are over %d constants; use fewer", GRAMMAR_MAX_CONSTANTS);
    grammar_constant *constant = &r->g->constants.items[r->g->constants.count++];
    if (!formula_take_name(&r->at, constant->name))
        return error_set(&r->cause, "the constant has no name; write it like \"let droop = 0.2\"");
    if (!expect(r, "=", "\"let droop = 0.2\"") || !read_formula(r, &constant->value))
        return false;
    r->names[r->name_count++] = constant->name;
    return !*r->at || error_set(&r->cause, "%s follows the formula; remove it", text_quote(r->at).text);
}

static int32_t find_rule(const grammar *g, const char *name)
{
    for (size_t i = 0; i < g->rules.count; i++)
        if (strcmp(g->rules.items[i].name, name) == 0)
            return (int32_t)i;
    return -1;
}

static bool is_turtle_letter(const char *name)
{
    return !name[1] && strchr(turtle_letters, name[0]);
}

static bool read_parameters(reader *r, grammar_rule *rule)
{
    if (!formula_take(&r->at, "("))
        return true;
    do {
        if (rule->parameter_count == GRAMMAR_MAX_PARAMETERS ||
            !formula_take_name(&r->at, rule->parameters[rule->parameter_count++]))
            return error_set(&r->cause,
                             "a rule takes up to %d named parameters; write it like \"rule "
                             "limb(size, age) = ...\"",
                             GRAMMAR_MAX_PARAMETERS);
    } while (formula_take(&r->at, ","));
    return expect(r, ")", "\"rule limb(size, age) = ...\"");
}

/* Heads are read before any body, since a body may use a rule that comes later. */
static bool read_head(reader *r, int line)
{
    grammar_rule rule = {.line = line, .next = -1};
    if (r->g->rules.count == GRAMMAR_MAX_RULES)
        return error_set(&r->cause, "there are over %d rules; use fewer", GRAMMAR_MAX_RULES);
    if (!formula_take_name(&r->at, rule.name) || is_turtle_letter(rule.name))
        return error_set(&r->cause,
                         "a rule needs a name that is not one of the turtle's (%s); write it like "
                         "\"rule limb(size) = ...\"",
                         turtle_letters);
    if (!read_parameters(r, &rule))
        return false;
    int32_t last = find_rule(r->g, rule.name);
    if (last >= 0) {
        const grammar_rule *first = &r->g->rules.items[last];
        if (first->parameter_count != rule.parameter_count)
            return error_set(&r->cause, "\"%s\" has %d parameters on line %d and %d here; make them agree",
                             rule.name, first->parameter_count, first->line, rule.parameter_count);
        while (r->g->rules.items[last].next >= 0)
            last = r->g->rules.items[last].next;
        r->g->rules.items[last].next = (int32_t)r->g->rules.count;
    }
    LIST_PUSH(r->g->rules, rule);
    return true;
}

static bool refuse_name(reader *r, const char *name)
{
    if (!name[strspn(name, turtle_letters)])
        return error_set(&r->cause, "there is no rule \"%s\"; put spaces between the turtle's letters", name);
    const char **names = NEW(const char *, r->g->rules.count);
    size_t count = 0;
    LIST_EACH(const grammar_rule, rule, r->g->rules)
        if (rule->next < 0)
            names[count++] = rule->name;
    error_set(&r->cause, "there is no rule \"%s\"; %s", name,
              count ? text_suggest(name, names, count).text : "add one");
    free(names);
    return false;
}

static bool read_arguments(reader *r, grammar_module *module)
{
    if (!formula_take(&r->at, "("))
        return true;
    do {
        if (module->argument_count == GRAMMAR_MAX_PARAMETERS)
            return error_set(&r->cause, "a module has over %d arguments; use fewer", GRAMMAR_MAX_PARAMETERS);
        if (!read_formula(r, &module->arguments[module->argument_count++]))
            return false;
    } while (formula_take(&r->at, ","));
    return expect(r, ")", "\"F(0.5 * size)\"");
}

static bool check_argument_count(reader *r, const grammar_module *module, const char *name)
{
    int fewest = module->symbol == 'T' || module->symbol == 'L';
    int most = module->symbol == 'L' ? 2 : !strchr("|%$[]{}.", module->symbol);
    if (module->rule >= 0)
        fewest = most = r->g->rules.items[module->rule].parameter_count;
    const int count = module->argument_count;
    return (count >= fewest && count <= most) ||
           error_set(&r->cause, "\"%s\" is given %d arguments; give it %d", name, count,
                     count < fewest ? fewest : most);
}

static bool read_module(reader *r)
{
    char name[FORMULA_NAME_SIZE] = {*r->at};
    grammar_module module = {.rule = -1, .symbol = *r->at};
    if (strchr(turtle_signs, *r->at))
        r->at++;
    else if (!formula_take_name(&r->at, name))
        return error_set(&r->cause, "%s begins with no rule's name or turtle symbol; remove it",
                         text_quote(r->at).text);
    else if (!is_turtle_letter(name) && (module.rule = find_rule(r->g, name)) < 0)
        return refuse_name(r, name);
    if (!read_arguments(r, &module) || !check_argument_count(r, &module, name))
        return false;
    LIST_PUSH(r->g->modules, module);
    return true;
}

static bool read_successor(reader *r, grammar_rule *rule)
{
    rule->first_module = (uint32_t)r->g->modules.count;
    int open = 0;
    while (open >= 0 && *(r->at += strspn(r->at, " \t"))) {
        open += (*r->at == '[') - (*r->at == ']');
        if (!read_module(r))
            return false;
        rule->module_count++;
    }
    return !open ||
           error_set(&r->cause, "the brackets do not pair; close each \"[\" with a \"]\" in its rule");
}

static bool read_clause(reader *r, const char *word, formula *out)
{
    static const char example[] = "\"rule limb(size) when(size > 1) weight(2) = ...\"";
    return !formula_take(&r->at, word) ||
           (expect(r, "(", example) && read_formula(r, out) && expect(r, ")", example));
}

static bool read_body(reader *r, grammar_rule *rule)
{
    const size_t shared_names = r->name_count;
    for (size_t i = 0; i < rule->parameter_count; i++)
        r->names[r->name_count++] = rule->parameters[i];
    const bool ok = read_clause(r, "when", &rule->condition) && read_clause(r, "weight", &rule->weight) &&
                    expect(r, "=", "\"rule limb(size) when(size > 1) = ...\"") && read_successor(r, rule);
    r->name_count = shared_names;
    return ok;
}

/* Returns the line that is wrong, or 0. */
static int read_all(reader *r, const lsystem *system, const lsystem_lines *lets, const lsystem_lines *rules)
{
    const char *bodies[GRAMMAR_MAX_RULES];
    for (size_t i = 0; i < lets->count; i++) {
        r->at = lets->items[i].text;
        if (!read_constant(r))
            return lets->items[i].number;
    }
    for (size_t i = 0; i < rules->count; i++) {
        r->at = rules->items[i].text;
        if (!read_head(r, rules->items[i].number))
            return rules->items[i].number;
        bodies[i] = r->at;
    }
    for (size_t i = 0; i < rules->count; i++) {
        r->at = bodies[i];
        if (!read_body(r, &r->g->rules.items[i]))
            return rules->items[i].number;
    }
    r->at = system->axiom.text;
    r->g->axiom.line = system->axiom.number;
    return read_successor(r, &r->g->axiom) ? 0 : system->axiom.number;
}

bool grammar_compile(lsystem *system, const lsystem_lines *lets, const lsystem_lines *rules, error *err)
{
    system->grammar = NEW(grammar, 1);
    /* The scope points at the constants' names, so they must not move. */
    LIST_RESERVE(system->grammar->constants, GRAMMAR_MAX_CONSTANTS);
    reader r = {
        .g = system->grammar, .names = {"height", "y", "out", "rise"}, .name_count = GRAMMAR_BUILT_IN};
    const int wrong_line = read_all(&r, system, lets, rules);
    return !wrong_line || error_at(err, system->path, wrong_line, "%s", r.cause.text);
}

void grammar_free(grammar *g)
{
    if (!g)
        return;
    FREE_ALL(g->code.items, g->constants.items, g->rules.items, g->modules.items, g);
}
