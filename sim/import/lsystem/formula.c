#include "sim/import/lsystem/formula.h"

#include <string.h>

#include "proto/base/vec.h"
#include "util/text/text.h"

enum {
    DEEPEST = 24,
    STACK_SIZE = 8 * DEEPEST, /* each depth holds at most one value a precedence, and two arguments */
};

/* In order of how many values each takes. */
typedef enum operation {
    NUMBER,
    VARIABLE,
    NEGATE,
    ABS,
    SQRT,
    FLOOR,
    SIN,
    COS,
    OR,
    AND,
    AT_MOST,
    AT_LEAST,
    BELOW,
    ABOVE,
    EQUAL,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    POWER,
    MIN,
    MAX,
    RAND,
    MIX,
    CLAMP,
} operation;

static const char *const function_names[] = {"abs", "sqrt", "floor", "sin", "cos",
                                             "min", "max",  "rand",  "mix", "clamp"};
static const operation functions[] = {ABS, SQRT, FLOOR, SIN, COS, MIN, MAX, RAND, MIX, CLAMP};

static const struct infix {
    const char *token;
    operation does;
    int precedence;
} infixes[] = {{"||", OR, 1},      {"&&", AND, 2},     {"<=", AT_MOST, 3}, {">=", AT_LEAST, 3},
               {"<", BELOW, 3},    {">", ABOVE, 3},    {"==", EQUAL, 3},   {"+", ADD, 4},
               {"-", SUBTRACT, 4}, {"*", MULTIPLY, 5}, {"/", DIVIDE, 5}};

static int operand_count(operation op)
{
    return op <= VARIABLE ? 0 : op <= COS ? 1 : op <= RAND ? 2 : 3;
}

typedef struct compiler {
    const char *at;
    formula_scope scope;
    formula_code *code;
    int depth;
    error *err;
} compiler;

bool formula_take(const char **cursor, const char *token)
{
    *cursor += strspn(*cursor, " \t");
    if (strncmp(*cursor, token, strlen(token)) != 0)
        return false;
    *cursor += strlen(token);
    return true;
}

bool formula_take_name(const char **cursor, char name[FORMULA_NAME_SIZE])
{
    *cursor += strspn(*cursor, " \t");
    const size_t length = strspn(*cursor, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    if (!length || length >= FORMULA_NAME_SIZE || **cursor <= '9')
        return false;
    memcpy(name, *cursor, length);
    name[length] = '\0';
    *cursor += length;
    return true;
}

static bool emit(compiler *c, formula_step step)
{
    LIST_PUSH(*c->code, step);
    return true;
}

static bool expect(compiler *c, const char *token)
{
    return formula_take(&c->at, token) ||
           error_set(c->err, "a formula lacks \"%s\" before %s; add it", token, text_quote(c->at).text);
}

static bool compile_infix(compiler *c, int precedence);

static bool compile_call(compiler *c, const char *name)
{
    const int found = text_find(name, function_names, COUNT_OF(function_names));
    if (found < 0)
        return error_set(c->err, "there is no function \"%s\"; %s", name,
                         text_suggest(name, function_names, COUNT_OF(function_names)).text);
    for (int i = 0; i < operand_count(functions[found]); i++)
        if ((i && !expect(c, ",")) || !compile_infix(c, 1))
            return false;
    return expect(c, ")") && emit(c, (formula_step){.operation = functions[found]});
}

static bool compile_atom(compiler *c)
{
    char name[FORMULA_NAME_SIZE];
    if (formula_take(&c->at, "("))
        return compile_infix(c, 1) && expect(c, ")");
    if (formula_take_name(&c->at, name)) {
        if (formula_take(&c->at, "("))
            return compile_call(c, name);
        for (size_t i = c->scope.count; i-- > 0;)
            if (strcmp(name, c->scope.names[i]) == 0)
                return emit(c, (formula_step){.operation = VARIABLE, .variable = (uint16_t)i});
        return error_set(c->err, "nothing is named \"%s\" here; %s", name,
                         text_suggest(name, c->scope.names, c->scope.count).text);
    }
    double number;
    const char *end = text_scan_number(c->at, &number);
    if (end == c->at || !(fabs(number) < 1e30))
        return error_set(c->err, "a formula lacks a value at %s; write a number or a name",
                         text_quote(c->at).text);
    c->at = end;
    return emit(c, (formula_step){.operation = NUMBER, .number = (float)number});
}

static bool compile_factor(compiler *c)
{
    if (++c->depth > DEEPEST)
        return error_set(c->err, "a formula nests over %d deep; name its parts with \"let\"", DEEPEST);
    bool ok;
    if (formula_take(&c->at, "-"))
        ok = compile_factor(c) && emit(c, (formula_step){.operation = NEGATE});
    else if ((ok = compile_atom(c)) && formula_take(&c->at, "^"))
        ok = compile_factor(c) && emit(c, (formula_step){.operation = POWER});
    c->depth--;
    return ok;
}

static const struct infix *take_infix(compiler *c, int precedence)
{
    for (size_t i = 0; i < COUNT_OF(infixes); i++)
        if (infixes[i].precedence >= precedence && formula_take(&c->at, infixes[i].token))
            return &infixes[i];
    return NULL;
}

static bool compile_infix(compiler *c, int precedence)
{
    if (!compile_factor(c))
        return false;
    for (const struct infix *infix; (infix = take_infix(c, precedence));) {
        if (!compile_infix(c, infix->precedence + 1))
            return false;
        emit(c, (formula_step){.operation = infix->does});
    }
    return true;
}

bool formula_compile(const char **cursor, formula_scope scope, formula_code *code, formula *out, error *err)
{
    compiler c = {.at = *cursor, .scope = scope, .code = code, .err = err};
    const size_t first = code->count;
    const bool ok = compile_infix(&c, 1);
    *out = (formula){(uint32_t)first, (uint32_t)(code->count - first)};
    *cursor = c.at;
    return ok;
}

static float apply(operation op, const float *v, random_stream *random)
{
    switch (op) {
    case NEGATE:
        return -v[0];
    case ABS:
        return fabsf(v[0]);
    case SQRT:
        return sqrtf(v[0]);
    case FLOOR:
        return floorf(v[0]);
    case SIN:
        return sinf(v[0] * (float)RAD_PER_DEG);
    case COS:
        return cosf(v[0] * (float)RAD_PER_DEG);
    case ADD:
        return v[0] + v[1];
    case SUBTRACT:
        return v[0] - v[1];
    case MULTIPLY:
        return v[0] * v[1];
    case DIVIDE:
        return v[0] / v[1];
    case POWER:
        return powf(v[0], v[1]);
    case MIN:
        return minf(v[0], v[1]);
    case MAX:
        return maxf(v[0], v[1]);
    case RAND:
        return random_between(random, v[0], v[1]);
    case MIX:
        return mixf(v[0], v[1], v[2]);
    case CLAMP:
        return clampf(v[0], v[1], v[2]);
    case OR:
        return v[0] != 0 || v[1] != 0;
    case AND:
        return v[0] != 0 && v[1] != 0;
    case AT_MOST:
        return v[0] <= v[1];
    case AT_LEAST:
        return v[0] >= v[1];
    case BELOW:
        return v[0] < v[1];
    case ABOVE:
        return v[0] > v[1];
    default:
        return v[0] == v[1];
    }
}

float formula_value(const formula_code *code, formula f, const float *variables, random_stream *random)
{
    float stack[STACK_SIZE], result = 0;
    int size = 0;
    for (uint32_t i = 0; i < f.count; i++) {
        const formula_step step = code->items[f.first + i];
        float operands[3] = {0};
        for (int k = operand_count(step.operation); k > 0 && size > 0; k--)
            operands[k - 1] = stack[--size];
        if (step.operation <= VARIABLE)
            result = step.operation == NUMBER ? step.number : variables[step.variable];
        else
            result = apply(step.operation, operands, random);
        stack[size++] = result;
    }
    return result;
}
