/* The entries of a scene's `stands` that name a file: their keys, and the species of their rows. */
#include <stdio.h>
#include <string.h>

#include "sim/import/file_kind.h"
#include "sim/import/scene_reader.h"
#include "sim/import/species_names.h"
#include "sim/import/stand/stem_reader.h"

#define FALLBACK_PRESET "birch"

enum {
    MOST_NAMES_SHOWN = 5000,
    MOST_OWN_NAMES = 10000,
};

enum {
    FILE_NAME,
    SPECIES,
    HEIGHT,
    NAMES,
    AT,
    COLUMNS,
    UNITS,
    DECIMAL,
    AXES,
    QUADRAT,
    WITHIN,
    CENTRE,
    SYSTEM,
    LAYER,
    KEYS
};

static const char *const keys[KEYS] = {"file",    "species", "height",  "names", "at",
                                       "columns", "units",   "decimal", "axes",  "quadrat",
                                       "within",  "centre",  "crs",     "layer"};

bool reader_names_file(scene_reader *r, const yaml_node_t *map)
{
    for (size_t i = 0; map->type == YAML_MAPPING_NODE && i < yaml_count(map); i++) {
        const yaml_node_t *key = yaml_key(&r->file, map, i);
        if (key->type == YAML_SCALAR_NODE && strcmp((const char *)key->data.scalar.value, "file") == 0 &&
            !yaml_is_absent(yaml_value(&r->file, map, i)))
            return true;
    }
    return false;
}

bool reader_read_axes(scene_reader *r, const yaml_node_t *node, stem_axes *out)
{
    int axes = AXES_FOUND;
    const bool ok = reader_read_word(r, node, "axes", stem_axes_names + 1, AXES_UNREAL, &axes);
    *out = (stem_axes)axes;
    return ok;
}

static bool is_known_species(const char *name)
{
    return preset_for_name(name);
}

static bool read_choices(scene_reader *r, yaml_node_t *const *v, stem_choices *c)
{
    static const number_rule quadrat = {"quadrat", " m", 0.1, 10000, "20"};
    static const number_rule within = {"within", " m", 1, 2 * SCENE_REACH_M, "500"};
    const bool ok = reader_read_table_choices(r, v + COLUMNS, stem_roles, stem_role_count, &c->table) &&
                    reader_read_axes(r, v[AXES], &c->axes) &&
                    yaml_text(&r->file, v[SYSTEM], "crs", &c->system) &&
                    yaml_text(&r->file, v[LAYER], "layer", &c->layer) &&
                    yaml_number(&r->file, v[QUADRAT], &quadrat, &c->quadrat_m) &&
                    yaml_number(&r->file, v[WITHIN], &within, &c->within_m) &&
                    reader_read_map_place(r, v[CENTRE], "centre", c->centre);
    c->is_species = is_known_species;
    c->has_centre = v[CENTRE];
    for (int role = ROLE_X; role <= ROLE_Z; role++)
        if (!c->table.units[role])
            c->table.units[role] = c->table.units[ROLE_POSITION];
    return ok;
}

/* A stem for each of the scan's trees, which is its own species. */
static bool load_scan(scene_reader *r, yaml_node_t *const *v, const char *path, mapped_stand *stand)
{
    species_choices choices = {0};
    if (!reader_read_table_choices(r, v + COLUMNS, scan_roles, scan_role_count, &choices.scan.table) ||
        !yaml_text(&r->file, v[SPECIES], "species", &choices.preset))
        return false;
    for (int key = HEIGHT; key < KEYS; key++)
        if (v[key] && (key < AT || key > DECIMAL))
            return yaml_fail(&r->file, v[key],
                             "the file holds scanned trees, which have no use for %s; remove it", keys[key]);
    scan all;
    if (!scan_load(path, &choices.scan, &all, &r->said, r->file.err))
        return reader_blame(r, v[FILE_NAME]);
    stem_map *map = &stand->map;
    *map = (stem_map){text_copy(path),  .axes = AXES_MAP,      .box = MAP_BOX_EMPTY(false),
                      .has_unit = true, .has_rotations = true, .rows = all.trees.count};
    bool ok = all.trees.count <= SCENE_MAX_MODELS ||
              yaml_fail(&r->file, v[FILE_NAME],
                        "it has %zu scanned trees, over the limit of %d models; split it, or keep fewer",
                        all.trees.count, SCENE_MAX_MODELS);
    for (size_t i = 0; ok && i < all.trees.count; i++) {
        const scan_tree *tree = &all.trees.items[i];
        char name[32];
        snprintf(name, sizeof name, "scan %zu", i + 1);
        LIST_PUSH(stand->species_of_name, r->species.count);
        ok = reader_add_species(r, name, v[FILE_NAME], species_from_scan(path, tree, &choices, r->file.err));
        LIST_PUSH(map->stems, (stem){tree->east_m, tree->north_m, .dbh_m = NAN, .height_m = NAN,
                                     .line = tree->line, .name = (uint32_t)i});
        map_box_add(&map->box, tree->east_m, tree->north_m);
    }
    scan_free(&all);
    return ok;
}

/* The scene's `names`, by folded name. */
static bool index_names(scene_reader *r, const yaml_node_t *names, id_map *out)
{
    if (names && (names->type != YAML_MAPPING_NODE || yaml_count(names) > MOST_OWN_NAMES))
        return yaml_fail(&r->file, names,
                         "names must give up to %d of the file's names a species, as in {PSYBRA: oak}",
                         MOST_OWN_NAMES);
    for (size_t i = 0; i < yaml_count(names); i++) {
        const char *name = "";
        size_t index;
        if (!yaml_text(&r->file, yaml_key(&r->file, names, i), "a name", &name) ||
            !reader_find_species(r, yaml_value(&r->file, names, i), &index))
            return false;
        id_map_put(out, text_hash(0, text_fold(name).text), yaml_value(&r->file, names, i));
    }
    return true;
}

const tree_genus *reader_genus_of(const stem_name *name)
{
    /* Beside a genus a species is only its epithet, and a code could only be mistaken for another's. */
    const char *genus = name->texts[ROLE_GENUS - ROLE_SPECIES];
    const tree_genus *found = genus_for_name(genus);
    for (int role = ROLE_SPECIES; !found && role <= ROLE_LEAF_TYPE; role++) {
        const char *text = name->texts[role - ROLE_SPECIES];
        if (*text && !(*genus && (role == ROLE_CODE || (role == ROLE_SPECIES && !strchr(text, ' ')))))
            found = genus_for_name(text);
    }
    return found;
}

/* The scene's word comes first, then the name of one of its species, then the likeness to a preset. */
static const char *species_called(const scene_reader *r, const id_map *own, const stem_name *name)
{
    for (int i = 0; i < STEM_NAME_COLUMNS; i++) {
        if (!*name->texts[i])
            continue;
        const text_key key = text_fold(name->texts[i]);
        const yaml_node_t *given = id_map_get(own, text_hash(0, key.text));
        if (given)
            return (const char *)given->data.scalar.value;
        LIST_EACH(scene_species, kind, r->species)
            if (strcasecmp(kind->name, name->texts[i]) == 0)
                return kind->name;
    }
    const tree_genus *genus = reader_genus_of(name);
    return genus ? genus->preset : NULL;
}

static text_hint show_name(const stem_name *name)
{
    text_hint shown = {""};
    for (int i = 0; i < STEM_NAME_COLUMNS; i++)
        if (*name->texts[i] && strlen(shown.text) < 180)
            snprintf(shown.text + strlen(shown.text), 70, "%s%s", *shown.text ? ", " : "",
                     text_quote(name->texts[i]).text);
    return shown;
}

static bool read_fallbacks(scene_reader *r, const yaml_node_t *node, mapped_stand *stand)
{
    const bool listed = node && node->type == YAML_SEQUENCE_NODE;
    for (size_t i = 0; node && i < (listed ? yaml_count(node) : 1); i++) {
        LIST_PUSH(stand->fallbacks, 0);
        if (!reader_find_species(r, listed ? yaml_item(&r->file, node, i) : node, &stand->fallbacks.items[i]))
            return false;
    }
    if (stand->fallbacks.count)
        return true;
    LIST_PUSH(stand->fallbacks, 0);
    return reader_species_named(r, stand->node, FALLBACK_PRESET, stand->fallbacks.items);
}

static bool name_species(scene_reader *r, const id_map *own, const size_t *counts, mapped_stand *stand)
{
    const stem_map *map = &stand->map;
    size_t unknown = 0;
    text_hint first_unknown = {""};
    for (size_t i = 0; i < map->names.count; i++) {
        const char *called = counts[i] ? species_called(r, own, map->names.items[i]) : NULL;
        const text_hint shown =
            i < MOST_NAMES_SHOWN || !called ? show_name(map->names.items[i]) : (text_hint){""};
        size_t index = *shown.text ? stand->fallbacks.items[text_hash(0, shown.text) % stand->fallbacks.count]
                                   : ANY_FALLBACK;
        if (called && !reader_species_named(r, stand->node, called, &index))
            return false;
        LIST_PUSH(stand->species_of_name, index);
        if (!counts[i])
            continue;
        if (!called && *shown.text && unknown++ == 0)
            first_unknown = shown;
        if (index == ANY_FALLBACK)
            notes_assume(&r->said, map->path, "%zu trees with no species are %s%s (species)", counts[i],
                         r->species.items[*stand->fallbacks.items].name,
                         stand->fallbacks.count > 1 ? " or the others listed" : "");
        else if (i < MOST_NAMES_SHOWN)
            notes_assume(&r->said, map->path, "species %s %s %s: %zu tree%s (names)", shown.text,
                         called ? "is" : "is not known, and falls back to",
                         text_quote(r->species.items[index].name).text, counts[i], counts[i] == 1 ? "" : "s");
    }
    if (unknown)
        notes_warn(&r->said, map->path, 0,
                   "%zu species, such as %s, %s not known, and fall back to the stand's \"species\"; give "
                   "each its own, as in \"names: {NAME: oak}\"",
                   unknown, first_unknown.text, unknown == 1 ? "is" : "are");
    return true;
}

static bool load_map(scene_reader *r, yaml_node_t *const *v, const char *path, mapped_stand *stand)
{
    stem_choices choices = {0};
    id_map own = {0};
    bool ok =
        read_choices(r, v, &choices) && reader_read_heights(r, v[HEIGHT], &stand->heights) &&
        read_fallbacks(r, v[SPECIES], stand) && index_names(r, v[NAMES], &own) &&
        (stem_map_load(path, &choices, &stand->map, &r->said, r->file.err) || reader_blame(r, v[FILE_NAME]));
    size_t *counts = NEW(size_t, stand->map.names.count);
    for (size_t i = 0; ok && i < stand->map.stems.count; i++)
        counts[stand->map.stems.items[i].name]++;
    ok = ok && name_species(r, &own, counts, stand);
    free(counts);
    id_map_free(&own);
    return ok;
}

bool reader_load_map(scene_reader *r, const yaml_node_t *map)
{
    static const number_rule at = {"at", " m", -SCENE_REACH_M, SCENE_REACH_M, "[0, -20]"};
    yaml_node_t *v[KEYS];
    if (!reader_names_file(r, map))
        return true;
    if (!yaml_fields(&r->file, map, "a stand from a file", keys, KEYS, v))
        return false;
    LIST_PUSH(r->maps, (mapped_stand){.node = map});
    mapped_stand *stand = &r->maps.items[r->maps.count - 1];
    char *path =
        yaml_numbers(&r->file, v[AT], &at, 2, 2, stand->at_m, NULL) ? reader_path(r, v[FILE_NAME]) : NULL;
    const char *advice = NULL;
    const file_kind kind = path ? file_kind_of(path, &advice) : FILE_UNKNOWN;
    /* The scene has said that it is a stand, so its looks only choose between the two kinds, or explain a
     * failure. */
    bool ok = path && !advice &&
              (kind == FILE_SCAN && !v[NAMES] && !v[AXES] ? load_scan(r, v, path, stand)
                                                          : load_map(r, v, path, stand));
    if (!ok && (kind == FILE_LSYSTEM || kind == FILE_MESH))
        advice = "is one tree, and no stem map; declare it under \"species\"";
    if (advice)
        ok = yaml_fail(&r->file, v[FILE_NAME], "%s: %s", path, advice);
    free(path);
    return ok && ((r->tree_total += (double)stand->map.stems.count) <= SCENE_MAX_TREES ||
                  yaml_fail(&r->file, map, "this makes %.0f trees, over the limit of %d; use fewer",
                            r->tree_total, SCENE_MAX_TREES));
}

void mapped_stand_free(mapped_stand *stand)
{
    stem_map_free(&stand->map);
    FREE_ALL(stand->species_of_name.items, stand->fallbacks.items);
    *stand = (mapped_stand){0};
}
