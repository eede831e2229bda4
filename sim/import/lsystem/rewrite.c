#include "sim/import/lsystem/rewrite.h"

#include <string.h>

#include "util/text/text.h"

/* Without a rule these stay, and every other character becomes "_". */
static const char survivors[] = "+-&^<>%|!?:;'\"c[]{}FftgZz*$~.()0123456789";

typedef struct pass_rules {
    const char *successor[256];
    size_t length[256];
    bool marked[256]; /* wrapped in fraction marks */
} pass_rules;

static void find_rules(const lsystem *system, int pass, pass_rules *rules)
{
    const bool fractional = system->turtle.fraction > 0 && pass == system->passes - 1;
    for (int c = 1; c < 256; c++) {
        const char *own = system->successors[c].text, *survivor = strchr(survivors, c);
        rules->successor[c] = own ? own : survivor ? survivor : "_";
        rules->length[c] = own ? strlen(own) : 1;
        rules->marked[c] = fractional && own && !strchr("FfZz", c);
    }
}

/* Turns the count of each symbol before a pass into the counts after it. Returns their sum. */
static double count_pass(const pass_rules *rules, double counts[256], double *work)
{
    double next[256] = {0}, total = 0;
    for (int c = 1; c < 256; c++) {
        for (size_t i = 0; counts[c] > 0 && i < rules->length[c]; i++)
            next[(unsigned char)rules->successor[c][i]] += counts[c];
        total += counts[c] * (double)(rules->length[c] + 2 * rules->marked[c]);
    }
    memcpy(counts, next, sizeof next);
    *work += total;
    return total;
}

bool rewrite_check_size(const lsystem *system, error *err)
{
    double counts[256] = {0}, work = 0;
    for (const char *c = system->axiom.text; *c; c++)
        counts[(unsigned char)*c]++;
    pass_rules rules;
    for (int pass = 0; pass < system->passes; pass++) {
        if (pass == 0 || pass == system->passes - 1)
            find_rules(system, pass, &rules);
        const double length = count_pass(&rules, counts, &work);
        if (length > LSYSTEM_MAX_SYMBOLS || work > LSYSTEM_MAX_WORK)
            return error_at(err, system->path, system->recursion_line,
                            "pass %d makes %.0f symbols, and the limits are %d in a pass and %d in all; "
                            "lower the recursion depth to %d or less",
                            pass + 1, length, LSYSTEM_MAX_SYMBOLS, LSYSTEM_MAX_WORK, pass);
    }
    return true;
}

static char *rewrite_once(const pass_rules *rules, const char *string)
{
    size_t length = 0;
    for (const unsigned char *c = (const unsigned char *)string; *c; c++)
        length += rules->length[*c] + 2 * rules->marked[*c];
    char *next = NEW(char, length + 1), *out = next;
    for (const unsigned char *c = (const unsigned char *)string; *c; c++) {
        if (rules->marked[*c])
            *out++ = TURTLE_FRACTION_MARK;
        for (size_t i = 0; i < rules->length[*c]; i++)
            *out++ = rules->successor[*c][i];
        if (rules->marked[*c])
            *out++ = TURTLE_FRACTION_MARK;
    }
    return next;
}

/* `at` is on the "(". Rules may have rewritten the digits, so what is not a number counts as 0. */
static const char *read_argument(const char *at, float *argument)
{
    double number = 0;
    text_scan_number(at + 1, &number);
    *argument = (float)fmin(fmax(number, -1e30), 1e30);
    at += strcspn(at, ")");
    return *at ? at + 1 : at;
}

size_t rewrite_and_draw(const lsystem *system, turtle *t)
{
    char *string = text_copy(system->axiom.text);
    pass_rules rules;
    for (int pass = 0; pass < system->passes; pass++) {
        if (pass == 0 || pass == system->passes - 1)
            find_rules(system, pass, &rules);
        char *next = rewrite_once(&rules, string);
        free(string);
        string = next;
    }
    for (const char *at = string; *at && !t->fault;) {
        const char symbol = *at++;
        const bool has_argument = *at == '(' && turtle_reads_argument(t, symbol);
        float argument = 0;
        if (has_argument)
            at = read_argument(at, &argument);
        turtle_obey(t, symbol, &argument, has_argument);
    }
    const size_t length = strlen(string);
    free(string);
    return length;
}
