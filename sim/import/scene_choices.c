/* The keys with which a scene says how to read a file. */

#include "sim/import/scene_reader.h"

bool reader_read_word(scene_reader *r, const yaml_node_t *node, const char *what, const char *const *words,
                      size_t count, int *out)
{
    const char *text = "";
    if (!node)
        return true;
    if (!yaml_text(&r->file, node, what, &text))
        return false;
    *out = 1 + text_find(text_fold(text).text, words, count);
    return *out || yaml_fail(&r->file, node, "%s is %s; %s", what, text_quote(text).text,
                             text_suggest(text, words, count).text);
}

bool reader_read_unit(scene_reader *r, const yaml_node_t *node, quantity kinds, const unit **out)
{
    const char *text = "";
    if (!node)
        return true;
    return yaml_text(&r->file, node, "a unit", &text) &&
           ((*out = unit_named(text, kinds)) || yaml_fail(&r->file, node, "the unit is %s; use one of: %s",
                                                          text_quote(text).text, unit_choices(kinds).text));
}

bool reader_read_map_place(scene_reader *r, const yaml_node_t *node, const char *what, double out[2])
{
    bool ok = !node || (node->type == YAML_SEQUENCE_NODE && yaml_count(node) == 2);
    for (size_t i = 0; node && ok && i < 2; i++) {
        const char *text = "";
        ok = yaml_text(&r->file, yaml_item(&r->file, node, i), what, &text) &&
             text_to_number(text, &out[i]) && fabs(out[i]) < 1e9;
    }
    return ok ||
           yaml_fail(&r->file, node,
                     "%s is not a place on a map; give east and north, such as \"%s: [500763, 5544932]\"",
                     what, what);
}

static bool read_units(scene_reader *r, const yaml_node_t *map, const table_role *roles, size_t count,
                       table_choices *out)
{
    const char *keys[TABLE_MAX_ROLES];
    size_t measured = 0, role_of[TABLE_MAX_ROLES];
    for (size_t role = 0; role < count; role++)
        if (roles[role].kind) {
            role_of[measured] = role;
            keys[measured++] = roles[role].key;
        }
    yaml_node_t *v[TABLE_MAX_ROLES];
    if (!measured || !yaml_fields(&r->file, map, "units", keys, measured, v))
        return false;
    for (size_t i = 0; i < measured; i++)
        if (!reader_read_unit(r, v[i], roles[role_of[i]].kind, &out->units[role_of[i]]))
            return false;
    return true;
}

bool reader_read_table_choices(scene_reader *r, yaml_node_t *const nodes[3], const table_role *roles,
                               size_t count, table_choices *out)
{
    static const char *const marks[] = {"point", "comma"};
    const char *keys[TABLE_MAX_ROLES] = {0};
    yaml_node_t *v[TABLE_MAX_ROLES];
    for (size_t role = 0; role < count; role++)
        keys[role] = roles[role].key;
    if (!yaml_fields(&r->file, nodes[0], "columns", keys, count, v))
        return false;
    for (size_t role = 0; role < count; role++)
        if (!yaml_text(&r->file, v[role], keys[role], &out->columns[role]))
            return false;
    return read_units(r, nodes[1], roles, count, out) &&
           reader_read_word(r, nodes[2], "decimal", marks, COUNT_OF(marks), &out->decimal);
}

bool reader_need_file(scene_reader *r, yaml_node_t *const *values, const char *const *keys, int file, int end)
{
    for (int key = file + 1; !values[file] && key < end; key++)
        if (values[key])
            return yaml_fail(&r->file, values[key],
                             "%s says how to read a file, and there is none; add \"file\", or remove it",
                             keys[key]);
    return true;
}

char *reader_path(scene_reader *r, const yaml_node_t *node)
{
    const char *path = r->file.path;
    if (r->file.is_implied)
        return text_copy(path);
    return yaml_text(&r->file, node, "file", &path) ? text_path_beside(r->file.path, path) : NULL;
}

bool reader_blame(scene_reader *r, const yaml_node_t *node)
{
    const error cause = *r->file.err;
    return !r->file.is_implied && yaml_fail(&r->file, node, "%s", cause.text);
}
