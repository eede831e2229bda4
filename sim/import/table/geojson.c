/* GeoJSON as a table. Features are parsed one at a time, so a large file costs little more than its text. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "sim/import/table/cell.h"
#include "sim/import/table/layout.h"

enum {
    MOST_PROPERTIES = 200,
};

typedef LIST(char) text_list;

typedef struct tabulator {
    table *table;
    const char *at, *end;
    const char *counted; /* lines are counted up to here */
    int line;
    json_t *columns; /* each property seen: its column, or -1 if the reader has no use for it */
    size_t column_count, row_count;
    text_list header, rows;
} tabulator;

static int line_at(tabulator *g, const char *place)
{
    for (; g->counted < place; g->counted++)
        g->line += *g->counted == '\n';
    return g->line;
}

static void put(text_list *list, const char *text)
{
    const size_t length = strlen(text);
    LIST_RESERVE(*list, list->count + length + 1);
    memcpy(list->items + list->count, text, length + 1);
    list->count += length;
}

static void put_cell(text_list *list, const char *text)
{
    const size_t length = strlen(text);
    put(list, ",");
    LIST_RESERVE(*list, list->count + 2 * length + 3);
    char *cell = list->items + list->count;
    list->count += csv_write(cell, 2 * length + 2, text, length);
    list->items[list->count] = '\0';
    for (; *cell; cell++)
        *cell = (char)(*cell == '\n' || *cell == '\r' ? ' ' : *cell);
}

static void put_value(text_list *list, const json_t *value)
{
    char number[40] = ",";
    if (json_is_string(value)) {
        put_cell(list, json_string_value(value));
        return;
    }
    if (json_is_integer(value))
        snprintf(number, sizeof number, ",%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        snprintf(number, sizeof number, ",%.15g", json_real_value(value));
    else if (json_is_boolean(value))
        snprintf(number, sizeof number, ",%s", json_is_true(value) ? "true" : "false");
    put(list, number);
}

static int column_of(tabulator *g, const char *key)
{
    const json_t *known = json_object_get(g->columns, key);
    if (known)
        return (int)json_integer_value(known);
    /* A feature's place is its geometry's, whatever its properties say. */
    const bool is_place =
        text_rank(text_fold(key).text, "x y z lon lng long longitude lat latitude geometry") >= 0;
    const bool wanted = !is_place && g->column_count < MOST_PROPERTIES && layout_knows(&g->table->def, key);
    if (wanted)
        put_cell(&g->header, key);
    json_object_set_new(g->columns, key, json_integer(wanted ? (json_int_t)g->column_count : -1));
    return wanted ? (int)g->column_count++ : -1;
}

static void gather(tabulator *g, json_t *properties, const json_t **values)
{
    const char *key;
    json_t *value;
    json_object_foreach(properties, key, value)
    {
        const int column = json_is_object(value) || json_is_array(value) ? -1 : column_of(g, key);
        if (column >= 0)
            values[column] = value;
    }
}

static void put_row(tabulator *g, const json_t *east, const json_t *north, const json_t **values)
{
    char line[16];
    snprintf(line, sizeof line, "%d", g->line);
    put(&g->rows, line);
    put_value(&g->rows, east);
    put_value(&g->rows, north);
    for (size_t i = 0; i < g->column_count; i++)
        put_value(&g->rows, values[i]);
    put(&g->rows, "\n");
    g->row_count++;
}

/* Also takes a bare geometry, and a node of OpenStreetMap's own JSON. */
static void put_feature(tabulator *g, json_t *feature)
{
    const json_t *values[MOST_PROPERTIES] = {0};
    json_t *properties = json_object_get(feature, "properties"),
           *geometry = json_object_get(feature, "geometry");
    gather(g, properties, values);
    gather(g, json_object_get(properties ? properties : feature, "tags"), values);
    geometry = geometry ? geometry : feature;
    const char *type = json_string_value(json_object_get(geometry, "type"));
    const json_t *place = json_object_get(geometry, "coordinates");
    if (type && strcasecmp(type, "MultiPoint") == 0)
        for (size_t i = 0; i < json_array_size(place); i++)
            put_row(g, json_array_get(json_array_get(place, i), 0),
                    json_array_get(json_array_get(place, i), 1), values);
    else if (place)
        put_row(g, json_array_get(place, 0), json_array_get(place, 1), values);
    else
        put_row(g, json_object_get(feature, "lon"), json_object_get(feature, "lat"), values);
}

static bool take(tabulator *g, char wanted)
{
    g->at += strspn(g->at, " \t\n\x1e");
    const bool found = *g->at == wanted;
    g->at += found;
    return found;
}

static bool refuse(tabulator *g, const char *cause)
{
    char *valid = text_to_utf8(cause);
    error_at(g->table->err, g->table->def.path, line_at(g, g->at),
             "not JSON: %s; check its brackets, commas and quotes", text_quote(valid).text);
    free(valid);
    return false;
}

static json_t *parse(tabulator *g)
{
    json_error_t problem;
    g->at += strspn(g->at, " \t\n");
    line_at(g, g->at);
    json_t *value =
        json_loadb(g->at, (size_t)(g->end - g->at), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &problem);
    g->at += problem.position;
    if (!value)
        refuse(g, problem.text);
    return value;
}

static bool put_features(tabulator *g)
{
    while (!take(g, ']')) {
        json_t *feature = parse(g);
        if (!feature)
            return false;
        put_feature(g, feature);
        json_decref(feature);
        if (g->row_count > TABLE_MAX_ROWS)
            return table_fail(g->table, "it has over the limit of %d features; split it", TABLE_MAX_ROWS);
        take(g, ',');
    }
    return true;
}

static void read_system(table *t, const json_t *crs)
{
    const char *name = json_string_value(json_object_get(json_object_get(crs, "properties"), "name"));
    const char *colon = name && strcasestr(name, "EPSG") ? strrchr(name, ':') : NULL;
    const long code = colon ? strtol(colon + 1, NULL, 10) : 0;
    t->is_projected = code > 0 && (code < 4000 || code > 4999);
    t->is_web_mercator = code == 3857 || code == 900913;
}

/* A collection, or one feature of a file that has one on each line. */
static bool put_object(tabulator *g)
{
    json_t *members = json_object();
    bool ok = true, is_collection = false;
    while (ok && !take(g, '}')) {
        json_t *key = parse(g), *value = NULL;
        const char *name = json_string_value(key);
        ok = key && ((name && take(g, ':')) || refuse(g, "a key and a colon expected"));
        if (ok && (strcmp(name, "features") == 0 || strcmp(name, "elements") == 0) && take(g, '[')) {
            is_collection = true;
            ok = put_features(g);
        } else if (ok && (ok = (value = parse(g)) != NULL)) {
            json_object_set_new(members, name, value);
        }
        json_decref(key);
        take(g, ',');
    }
    if (is_collection)
        read_system(g->table, json_object_get(members, "crs"));
    else if (ok)
        put_feature(g, members);
    json_decref(members);
    return ok;
}

bool geojson_tabulate(table *t)
{
    tabulator g = {t, t->text, t->text + strlen(t->text), t->text, 1, .columns = json_object()};
    put(&g.header, "line,longitude,latitude");
    put(&g.rows, "\n");
    bool ok = !take(&g, '[') || put_features(&g);
    while (ok && take(&g, '{'))
        ok = put_object(&g);
    ok = ok && (!*g.at || refuse(&g, "more follows its end"));
    put(&g.header, g.rows.items);
    FREE_ALL(g.rows.items, t->text);
    json_decref(g.columns);
    t->cursor = t->text = g.header.items;
    t->separator = ',';
    if (!t->def.choices.decimal)
        t->def.choices.decimal = DECIMAL_POINT;
    return ok;
}
