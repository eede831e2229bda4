#include "sim/import/base/yaml_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <strings.h>

#include "proto/base/memory.h"
#include "util/text/text.h"

enum {
    DEEPEST_NESTING = 32,
    MOST_ANCHORS = 1000,
};

static int line_at(const char *text, size_t offset)
{
    int line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n';
    return line;
}

static bool line_has_tab(const char *text, int line)
{
    for (; *text && line > 0; text++) {
        if (line == 1 && *text == '\t')
            return true;
        line -= *text == '\n';
    }
    return false;
}

static bool refuse_syntax(yaml_file *f, const yaml_parser_t *parser, const char *text)
{
    const char *problem = parser->problem ? parser->problem : "it is too large";
    if (parser->error == YAML_READER_ERROR)
        return error_at(f->err, f->path, line_at(text, parser->problem_offset),
                        "not YAML: %s; remove the character", problem);
    const int line = (int)parser->problem_mark.line + 1, began = (int)parser->context_mark.line + 1;
    if (line_has_tab(text, line))
        return error_at(f->err, f->path, line, "not YAML: %s; indent with spaces, not tabs", problem);
    /* An unclosed bracket or quote is noticed only lines later. */
    const bool unclosed =
        parser->context && (strstr(parser->context, "flow") || strstr(parser->context, "quoted") ||
                            strstr(parser->context, "simple key"));
    return error_at(
        f->err, f->path, unclosed ? began : line,
        "not YAML: %s; check the brackets, quotes and indentation, and that a space follows each colon",
        problem);
}

static bool has_anchor(const yaml_event_t *e)
{
    return (e->type == YAML_SCALAR_EVENT && e->data.scalar.anchor) ||
           (e->type == YAML_SEQUENCE_START_EVENT && e->data.sequence_start.anchor) ||
           (e->type == YAML_MAPPING_START_EVENT && e->data.mapping_start.anchor);
}

/* libyaml's time is quadratic in depth and in anchors, so both are bounded before the document is built. */
static bool check_outline(yaml_file *f, yaml_parser_t *parser, const char *text)
{
    int depth = 0, documents = 0, anchors = 0;
    for (yaml_event_t event; yaml_parser_parse(parser, &event);) {
        const yaml_event_type_t type = event.type;
        const int line = (int)event.start_mark.line + 1;
        anchors += has_anchor(&event);
        yaml_event_delete(&event);
        depth += type == YAML_SEQUENCE_START_EVENT || type == YAML_MAPPING_START_EVENT;
        depth -= type == YAML_SEQUENCE_END_EVENT || type == YAML_MAPPING_END_EVENT;
        documents += type == YAML_DOCUMENT_START_EVENT;
        if (depth > DEEPEST_NESTING || anchors > MOST_ANCHORS)
            return error_at(f->err, f->path, line,
                            "the limits are %d levels of nesting and %d anchors; use fewer", DEEPEST_NESTING,
                            MOST_ANCHORS);
        if (documents > 1)
            return error_at(f->err, f->path, line, "a second document begins; remove the \"---\"");
        if (type == YAML_STREAM_END_EVENT)
            return documents || error_at(f->err, f->path, 1, "the file is empty; begin it with \"sough: 1\"");
    }
    return refuse_syntax(f, parser, text);
}

static bool load_document(yaml_file *f, yaml_parser_t *parser, const char *text)
{
    return yaml_parser_load(parser, &f->document) || refuse_syntax(f, parser, text);
}

static bool with_parser(yaml_file *f, const char *text,
                        bool (*use)(yaml_file *, yaml_parser_t *, const char *))
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_at(f->err, f->path, 0, "there is no memory to read it; use a larger machine");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    const bool ok = use(f, &parser, text);
    yaml_parser_delete(&parser);
    return ok;
}

bool yaml_file_open(yaml_file *f, const char *path, size_t limit_mib, error *err)
{
    *f = (yaml_file){.path = path, .err = err};
    char *text = text_load(path, limit_mib, err);
    const bool ok = text && with_parser(f, text, check_outline) && with_parser(f, text, load_document);
    free(text);
    return ok;
}

bool yaml_file_imply(yaml_file *f, const char *path, const char *text, error *err)
{
    *f = (yaml_file){.path = path, .is_implied = true, .err = err};
    return with_parser(f, text, load_document);
}

void yaml_file_close(yaml_file *f)
{
    yaml_document_delete(&f->document);
}

yaml_node_t *yaml_root(yaml_file *f)
{
    return yaml_document_get_root_node(&f->document);
}

int yaml_line(const yaml_node_t *node)
{
    return (int)node->start_mark.line + 1;
}

bool yaml_fail(yaml_file *f, const yaml_node_t *node, const char *format, ...)
{
    error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    return error_at(f->err, f->path, f->is_implied ? 0 : yaml_line(node), "%s", cause.text);
}

/* Lists and maps get a stand-in, which is no valid key or number. */
static const char *text_of(const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE)
        return (const char *)node->data.scalar.value;
    return node->type == YAML_SEQUENCE_NODE ? "[...]" : "{...}";
}

bool yaml_is_absent(const yaml_node_t *node)
{
    static const char *const nulls[] = {"", "~", "null"};
    return !node || (text_find(text_of(node), nulls, COUNT_OF(nulls)) >= 0 &&
                     node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE);
}

size_t yaml_count(const yaml_node_t *node)
{
    if (node && node->type == YAML_SEQUENCE_NODE)
        return (size_t)(node->data.sequence.items.top - node->data.sequence.items.start);
    if (node && node->type == YAML_MAPPING_NODE)
        return (size_t)(node->data.mapping.pairs.top - node->data.mapping.pairs.start);
    return 0;
}

yaml_node_t *yaml_item(yaml_file *f, const yaml_node_t *list, size_t index)
{
    return yaml_document_get_node(&f->document, list->data.sequence.items.start[index]);
}

yaml_node_t *yaml_key(yaml_file *f, const yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&f->document, map->data.mapping.pairs.start[index].key);
}

yaml_node_t *yaml_value(yaml_file *f, const yaml_node_t *map, size_t index)
{
    return yaml_document_get_node(&f->document, map->data.mapping.pairs.start[index].value);
}

static bool refuse_key(yaml_file *f, const yaml_node_t *key, const char *what, const char *const *keys,
                       size_t count)
{
    const char *word = text_of(key);
    double number;
    text_hint hint = text_suggest(word, keys, count);
    if (text_to_number(word, &number))
        hint = (text_hint){"write decimals with a point, and put lists in [ ]"};
    else if (strchr(word, ':'))
        hint = (text_hint){"put a space after the colon"};
    return yaml_fail(f, key, "%s has no key %s; %s", what, text_quote(word).text, hint.text);
}

bool yaml_fields(yaml_file *f, const yaml_node_t *map, const char *what, const char *const *keys,
                 size_t count, yaml_node_t **values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NULL;
    if (map && map->type != YAML_MAPPING_NODE)
        return yaml_fail(f, map, "%s is %s; give it keys and values, such as \"%s: ...\"", what,
                         text_quote(text_of(map)).text, keys[0]);
    for (size_t i = 0; i < yaml_count(map); i++) {
        const yaml_node_t *key = yaml_key(f, map, i);
        const int found = text_find(text_of(key), keys, count);
        if (found < 0)
            return refuse_key(f, key, what, keys, count);
        if (values[found])
            return yaml_fail(f, key, "\"%s\" is given twice; keep one", keys[found]);
        if (!yaml_is_absent(yaml_value(f, map, i)))
            values[found] = yaml_value(f, map, i);
    }
    return true;
}

bool yaml_text(yaml_file *f, const yaml_node_t *node, const char *what, const char **out)
{
    if (!node)
        return true;
    *out = text_of(node);
    if (node->type != YAML_SCALAR_NODE || !**out || strlen(*out) != node->data.scalar.length)
        return yaml_fail(f, node, "%s is %s; give one name", what, text_quote(*out).text);
    return true;
}

bool yaml_flag(yaml_file *f, const yaml_node_t *node, const char *what, bool *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; node && i < COUNT_OF(words); i++)
        if (strcasecmp(text_of(node), words[i]) == 0) {
            *out = i % 2;
            return true;
        }
    return !node || yaml_fail(f, node, "%s is %s; write true or false", what, text_quote(text_of(node)).text);
}

bool yaml_number(yaml_file *f, const yaml_node_t *node, const number_rule *rule, float *out)
{
    double value;
    if (!node)
        return true;
    if (!text_to_number(text_of(node), &value))
        return yaml_fail(f, node, "%s is %s; give a plain number, such as \"%s: %s\"", rule->name,
                         text_quote(text_of(node)).text, rule->name, rule->example);
    if (value < rule->low || value > rule->high)
        return yaml_fail(f, node, "%s is %.9g%s; set it from %g to %g, such as \"%s: %s\"", rule->name, value,
                         rule->unit, rule->low, rule->high, rule->name, rule->example);
    *out = (float)value;
    return true;
}

bool yaml_whole(yaml_file *f, const yaml_node_t *node, const char *what, uint64_t low, uint64_t high,
                uint64_t *out)
{
    if (!node)
        return true;
    const char *text = text_of(node);
    char *end;
    errno = 0;
    const uint64_t value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (*end == '.')
        end += 1 + strspn(end + 1, "0");
    if (*text < '0' || *text > '9' || *end || errno || value < low || value > high)
        return yaml_fail(f, node, "%s is %s; give a whole number from %" PRIu64 " to %" PRIu64, what,
                         text_quote(text).text, low, high);
    *out = value;
    return true;
}

bool yaml_numbers(yaml_file *f, const yaml_node_t *node, const number_rule *rule, size_t fewest, size_t most,
                  float *out, size_t *count)
{
    if (!node)
        return true;
    const bool listed = node->type == YAML_SEQUENCE_NODE;
    const size_t found = listed ? yaml_count(node) : 1;
    if (found < fewest || found > most)
        return yaml_fail(f, node, "%s has %zu value%s; give it %zu, such as \"%s: %s\"", rule->name, found,
                         found == 1 ? "" : "s", found < fewest ? fewest : most, rule->name, rule->example);
    for (size_t i = 0; i < found; i++)
        if (!yaml_number(f, listed ? yaml_item(f, node, i) : node, rule, &out[i]))
            return false;
    if (count)
        *count = found;
    return true;
}
