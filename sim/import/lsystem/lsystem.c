/* Reads the lines of an .ls file, in any layout. */
#include "sim/import/lsystem/lsystem.h"

#include <string.h>

#include "sim/import/lsystem/grammar.h"
#include "sim/import/lsystem/rewrite.h"
#include "util/text/text.h"

enum {
    RECURSION,
    ANGLE,
    AXIOM,
    RULE,
    LET,
    SOUGH,
    THICKNESS,
    MIN_THICKNESS,
    OWN_KEYWORDS = 15,
    DEFAULT_ANGLE_DEG = 45,
};

/* Those after min_thickness steer only Lparser's own output. */
static const char *const own_keywords[OWN_KEYWORDS] = {
    "recursion", "angle",     "axiom", "rule",     "let",        "sough",   "thickness", "min_thickness",
    "shape",     "switch_yz", "color", "mutation", "poly_limit", "no_wait", "trace"};

/* Without comments and blank lines, and up to a line that begins with "@". */
static lsystem_lines split_lines(char *cursor)
{
    lsystem_lines lines = {0};
    int number = 0;
    for (char *text; (text = text_next_line(&cursor));) {
        number++;
        text[strcspn(text, "#")] = '\0';
        text = text_trim(text);
        if (*text == '@')
            break;
        if (*text)
            LIST_PUSH(lines, (lsystem_line){text, number});
    }
    return lines;
}

/* Joins to each line that ends in a backslash the one after it. The text only ever moves down. */
static void join_continued(lsystem_lines *lines)
{
    size_t kept = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const lsystem_line joined = lines->items[i];
        char *end = joined.text + strlen(joined.text);
        while (end[-1] == '\\' && i + 1 < lines->count) {
            const char *next = lines->items[++i].text;
            const size_t length = strlen(next);
            end[-1] = ' ';
            memmove(end, next, length + 1);
            end += length;
        }
        lines->items[kept++] = joined;
    }
    lines->count = kept;
}

static char *without_blanks(char *text)
{
    char *out = text;
    for (const char *c = text; *c; c++)
        if (*c != ' ' && *c != '\t')
            *out++ = *c;
    *out = '\0';
    return text;
}

static bool read_number(const lsystem *s, lsystem_line l, const char *what, double *value, error *err)
{
    if (text_to_number(l.text, value) && fabs(*value) < 1e9)
        return true;
    return error_at(err, s->path, l.number, "the %s is %s; give one number, with a point for decimals", what,
                    text_quote(l.text).text);
}

static bool read_recursion(lsystem *s, lsystem_line l, error *err)
{
    double depth;
    if (!read_number(s, l, "recursion depth", &depth, err))
        return false;
    if (depth < 0 || depth > LSYSTEM_MAX_RECURSION)
        return error_at(err, s->path, l.number, "the recursion depth is %g; set it from 0 to the limit of %d",
                        depth, LSYSTEM_MAX_RECURSION);
    if (depth != floor(depth) && s->turtle.dialect != LSYSTEM_CLASSIC)
        return error_at(err, s->path, l.number, "the recursion depth is %g; give a whole number", depth);
    s->passes = (int)ceil(depth);
    s->turtle.fraction = (float)(depth - floor(depth));
    s->recursion_line = l.number;
    return true;
}

static bool read_angle(lsystem *s, lsystem_line l, error *err)
{
    double angle_deg = 0;
    const bool ok = read_number(s, l, "angle", &angle_deg, err);
    s->turtle.angle_deg = (float)angle_deg;
    return ok;
}

/* A curly quote or a dash from a word processor would otherwise vanish, and change the tree in silence. */
static bool check_symbols(const lsystem *s, const char *text, int number, error *err)
{
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c > '~' || (unsigned char)*c < ' ')
            return error_at(err, s->path, number, "%s begins with no symbol; retype it in plain ASCII",
                            text_quote(c).text);
    for (const char *c = text; (c = strchr(c, '(')); c++)
        if (c[1 + strspn(c + 1, "-.0123456789")] == ',')
            return error_at(err, s->path, number,
                            "the argument at %s has a comma; write decimals with a point, "
                            "or add the line \"sough 1\" for parameters",
                            text_quote(c).text);
    return true;
}

static bool read_plain_rule(lsystem *s, char *text, int number, error *err)
{
    if (!check_symbols(s, text, number, err))
        return false;
    if (!text[0] || text[1] != '=')
        return error_at(err, s->path, number,
                        "%s is not a rule; write one symbol, \"=\" and its successor, "
                        "such as A=F[+A]A",
                        text_quote(text).text);
    lsystem_line *successor = &s->successors[(unsigned char)text[0]];
    if (!successor->text)
        *successor = (lsystem_line){text + 2, number};
    return true;
}

/* In the classic layout whatever follows a blank is a remark. */
static lsystem_line first_word(lsystem_line l)
{
    l.text[strcspn(l.text, " \t")] = '\0';
    return l;
}

static bool read_classic(lsystem *s, const lsystem_lines *lines, error *err)
{
    static const char *const heads[] = {"recursion depth", "angle", "thickness", "axiom"};
    const lsystem_line *l = lines->items;
    if (lines->count < COUNT_OF(heads))
        return error_at(
            err, s->path, l[lines->count - 1].number,
            "the file ends before its %s; give the depth, angle, thickness and axiom, a line each",
            heads[lines->count]);
    double thickness;
    if (!read_recursion(s, first_word(l[0]), err) || !read_angle(s, first_word(l[1]), err) ||
        !read_number(s, first_word(l[2]), "thickness", &thickness, err))
        return false;
    s->axiom = first_word(l[3]);
    if (s->axiom.text[1] == '=')
        return error_at(err, s->path, l[3].number,
                        "a rule stands where the axiom should; put the axiom first");
    for (size_t i = COUNT_OF(heads); i < lines->count; i++) {
        if (l[i].text[1] == '=' && (l[i].text[2] == ' ' || l[i].text[2] == '\t'))
            return error_at(err, s->path, l[i].number, "a blank after \"=\" ends the rule; remove it");
        if (!read_plain_rule(s, first_word(l[i]).text, l[i].number, err))
            return false;
    }
    return true;
}

/* Splits off the line's keyword and returns its index: one of ours, or OWN_KEYWORDS and up for a species'. */
static int take_keyword(const lsystem *s, lsystem_line *l, error *err)
{
    const char *names[OWN_KEYWORDS + SPECIES_KEYWORDS];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = i < OWN_KEYWORDS ? own_keywords[i] : species_keyword_name(i - OWN_KEYWORDS);
    const char *word = l->text;
    l->text += strcspn(word, " \t");
    if (*l->text)
        *l->text++ = '\0';
    l->text = text_trim(l->text);
    const int found = text_find(word, names, COUNT_OF(names));
    if (found < 0)
        error_at(err, s->path, l->number, "there is no keyword %s; %s", text_quote(word).text,
                 text_suggest(word, names, COUNT_OF(names)).text);
    return found;
}

static bool read_keyword(lsystem *s, lsystem_line l, lsystem_lines *lets, lsystem_lines *rules, error *err)
{
    const bool parametric = s->turtle.dialect == LSYSTEM_PARAMETRIC;
    const int keyword = take_keyword(s, &l, err);
    double unused;
    error cause;
    switch (keyword) {
    case -1:
        return false;
    case RECURSION:
        return read_recursion(s, l, err);
    case ANGLE:
        return read_angle(s, l, err);
    case THICKNESS:
    case MIN_THICKNESS:
        return read_number(s, l, "thickness", &unused, err);
    case AXIOM:
        s->axiom = (lsystem_line){parametric ? l.text : without_blanks(l.text), l.number};
        return true;
    case RULE:
        LIST_PUSH(*rules, l);
        return parametric || read_plain_rule(s, without_blanks(l.text), l.number, err);
    case LET:
        LIST_PUSH(*lets, l);
        return parametric || error_at(err, s->path, l.number, "\"let\" needs the line \"sough 1\"; add it");
    case SOUGH:
        return (parametric && strcmp(l.text, "1") == 0) ||
               error_at(err, s->path, l.number, "this reads only version 1; write \"sough 1\"");
    default:
        return keyword < OWN_KEYWORDS ||
               species_read_keyword(&s->species, (size_t)keyword - OWN_KEYWORDS, l.text, l.number, &cause) ||
               error_at(err, s->path, l.number, "%s", cause.text);
    }
}

static bool read_keywords(lsystem *s, lsystem_lines *lines, error *err)
{
    const bool parametric = s->turtle.dialect == LSYSTEM_PARAMETRIC;
    s->passes = parametric ? LSYSTEM_MAX_RECURSION : 1;
    s->turtle.angle_deg = DEFAULT_ANGLE_DEG;
    if (parametric)
        join_continued(lines);
    lsystem_lines lets = {0}, rules = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < lines->count; i++)
        ok = read_keyword(s, lines->items[i], &lets, &rules, err);
    if (ok && !s->axiom.text)
        ok = error_at(err, s->path, lines->items[lines->count - 1].number,
                      "the file ends with no axiom; add a line such as \"axiom FA\"");
    ok = ok && (!parametric || grammar_compile(s, &lets, &rules, err));
    FREE_ALL(lets.items, rules.items);
    return ok;
}

static lsystem_dialect find_dialect(const lsystem_lines *lines)
{
    double depth;
    if (text_scan_number(lines->items[0].text, &depth) != lines->items[0].text)
        return LSYSTEM_CLASSIC;
    for (size_t i = 0; i < lines->count; i++)
        if (strncmp(lines->items[i].text, "sough ", 6) == 0 ||
            strncmp(lines->items[i].text, "sough\t", 6) == 0)
            return LSYSTEM_PARAMETRIC;
    return LSYSTEM_KEYWORD;
}

static int count_open(const char *text, char opener, char closer)
{
    int open = 0;
    for (; text && *text; text++)
        open += (*text == opener) - (*text == closer);
    return open;
}

/* The first line with more of `opener` than of `closer`, or 0. */
static int unpaired_line(const lsystem *s, char opener, char closer)
{
    int first = count_open(s->axiom.text, opener, closer) > 0 ? s->axiom.number : 0;
    for (size_t c = 0; c < COUNT_OF(s->successors); c++)
        if (count_open(s->successors[c].text, opener, closer) > 0 &&
            (!first || s->successors[c].number < first))
            first = s->successors[c].number;
    return first;
}

static bool check_plain(lsystem *s, error *err)
{
    int number = unpaired_line(s, '(', ')');
    if (number)
        return error_at(err, s->path, number, "an argument is never closed; add the \")\"");
    /* Lparser draws such files, and some rely on it. */
    if ((number = unpaired_line(s, '[', ']')))
        error_at(&s->warning, s->path, number,
                 "a \"[\" is not closed on its line; add the \"]\" if it is missing");
    return check_symbols(s, s->axiom.text, s->axiom.number, err) && rewrite_check_size(s, err);
}

static bool read_lines(lsystem *s, lsystem_lines *lines, error *err)
{
    if (!lines->count)
        return error_at(err, s->path, 1, "the file holds no L-system; the least is the line \"axiom F\"");
    s->turtle.dialect = find_dialect(lines);
    if (!(s->turtle.dialect == LSYSTEM_CLASSIC ? read_classic(s, lines, err) : read_keywords(s, lines, err)))
        return false;
    return s->grammar || check_plain(s, err);
}

lsystem *lsystem_parse(const char *path, const char *text, error *err)
{
    lsystem *s = NEW(lsystem, 1);
    s->path = text_copy(path);
    s->text = text_copy(text);
    s->species = species_default_keywords();
    lsystem_lines lines = split_lines(s->text);
    const bool ok = read_lines(s, &lines, err);
    free(lines.items);
    if (ok)
        return s;
    lsystem_free(s);
    return NULL;
}

void lsystem_free(lsystem *system)
{
    if (!system)
        return;
    grammar_free(system->grammar);
    FREE_ALL(system->species.code.items, system->path, system->text, system);
}

bool lsystem_is_random(const lsystem *system)
{
    bool found = system->grammar || strchr(system->axiom.text, '~');
    for (size_t c = 0; c < COUNT_OF(system->successors); c++)
        found = found || (system->successors[c].text && strchr(system->successors[c].text, '~'));
    return found;
}

static bool draw_plain(const lsystem *s, turtle *t, size_t *symbols, error *err)
{
    *symbols = rewrite_and_draw(s, t);
    if (!t->fault)
        return true;
    const int number = t->overclosed ? unpaired_line(s, ']', '[') : s->recursion_line;
    return error_at(err, s->path, number ? number : s->axiom.number, "%s", t->fault);
}

bool lsystem_draw(const lsystem *system, float height_m, uint64_t seed, lsystem_drawing *out, error *err)
{
    turtle t = turtle_start(&system->turtle, seed);
    *out = (lsystem_drawing){0};
    const bool ok = system->grammar ? grammar_derive(system, height_m, &t, &out->symbols, err)
                                    : draw_plain(system, &t, &out->symbols, err);
    if (ok) {
        out->raw = t.drawing;
        out->polygons = t.polygons;
        t.drawing = (raw_tree){0};
    }
    turtle_free(&t);
    return ok;
}
