#include "sim/read/scene_file.h"

#include <inttypes.h>
#include <stdarg.h>

#include "sim/read/scene_reader.h"
#include "sim/read/text.h"
#include "sim/world/terrain.h"

enum {
    FORMAT_VERSION = 1,
    MAX_FILE_MIB = 32,
    DEFAULT_LOD_WINDOW_TICKS = 15,
    LONGEST_LOD_WINDOW_TICKS = 1000,
    MOST_WARNINGS = 100,
};

void reader_warn(scene_reader *r, const yaml_node_t *node, const char *format, ...)
{
    if (r->warnings.count >= MOST_WARNINGS)
        return;
    error cause, warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.text, sizeof cause.text, format, arguments);
    va_end(arguments);
    error_at(&warning, r->file.path, node ? yaml_line(node) : 0, "%s", cause.text);
    LIST_PUSH(r->warnings, warning);
}

bool reader_refuse_file(scene_reader *r, const yaml_node_t *file, const char *what, const char *instead)
{
    return !file || yaml_fail(&r->file, file, "this version reads no %s; %s", what, instead);
}

static bool read_wind(scene_reader *r, const yaml_node_t *map)
{
    enum {
        SPEED,
        DIRECTION,
        TURBULENCE,
        CANOPY_HEIGHT,
        FILE_NAME,
        KEYS
    };
    static const char *const keys[KEYS] = {"speed", "direction", "turbulence", "canopy_height", "file"};
    static const number_rule speed = {"speed", " m/s", 0, WIND_MAX_SPEED_M_S, "4"};
    static const number_rule direction = {"direction", " degrees", -360, 360, "270"};
    static const number_rule turbulence = {"turbulence", "", 0, 1, "0.3"};
    static const number_rule canopy = {"canopy_height", " m", 0, SHAPE_MAX_HEIGHT_M, "20"};
    yaml_file *f = &r->file;
    wind_settings *wind = &r->scene->wind;
    yaml_node_t *v[KEYS];
    return yaml_fields(f, map, "wind", keys, KEYS, v) &&
           reader_refuse_file(r, v[FILE_NAME], "wind records", "give a speed, such as {speed: 4}") &&
           yaml_number(f, v[SPEED], &speed, &wind->speed_m_s) &&
           yaml_number(f, v[DIRECTION], &direction, &wind->direction_deg) &&
           yaml_number(f, v[TURBULENCE], &turbulence, &wind->turbulence) &&
           yaml_number(f, v[CANOPY_HEIGHT], &canopy, &wind->canopy_height_m);
}

static bool read_terrain(scene_reader *r, const yaml_node_t *map)
{
    enum {
        RELIEF,
        SPACING,
        FILE_NAME,
        KEYS
    };
    static const char *const keys[KEYS] = {"relief", "spacing", "file"};
    static const number_rule relief = {"relief", " m", 0, 2000, "30"};
    static const number_rule spacing = {"spacing", " m", 10, SCENE_REACH_M, "600"};
    yaml_file *f = &r->file;
    yaml_node_t *v[KEYS];
    float relief_m = 0;
    if (!yaml_fields(f, map, "terrain", keys, KEYS, v) ||
        !reader_refuse_file(r, v[FILE_NAME], "height maps",
                            "ask for hills, such as {relief: 30, spacing: 600}") ||
        !yaml_number(f, v[RELIEF], &relief, &relief_m))
        return false;
    float spacing_m = maxf(20 * relief_m, 10);
    if (!yaml_number(f, v[SPACING], &spacing, &spacing_m))
        return false;
    if (relief_m > 0)
        r->scene->terrain = terrain_hills(r->scene->seed, relief_m, spacing_m);
    else if (v[SPACING] && !v[RELIEF])
        reader_warn(r, map, "the terrain is flat, since it has no relief; add one, such as \"relief: 30\"");
    return true;
}

static bool read_list(scene_reader *r, const yaml_node_t *list, const char *what,
                      bool (*read_item)(scene_reader *, const yaml_node_t *))
{
    if (list && list->type != YAML_SEQUENCE_NODE)
        return yaml_fail(&r->file, list, "%s is not a list; begin each entry with \"- \"", what);
    for (size_t i = 0; i < yaml_count(list); i++)
        if (!read_item(r, yaml_item(&r->file, list, i)))
            return false;
    return true;
}

/* Checked before the other keys, which a later version may have added to. */
static bool check_version(yaml_file *f, const yaml_node_t *root)
{
    for (size_t i = 0; root->type == YAML_MAPPING_NODE && i < yaml_count(root); i++) {
        const char *key = "";
        uint64_t version;
        if (yaml_text(f, yaml_key(f, root, i), "a key", &key) && strcmp(key, "sough") == 0 &&
            !yaml_whole(f, yaml_value(f, root, i), key, FORMAT_VERSION, FORMAT_VERSION, &version))
            return yaml_fail(f, yaml_key(f, root, i),
                             "this reads only format version %d; write \"sough: %d\"", FORMAT_VERSION,
                             FORMAT_VERSION);
    }
    return true;
}

static bool read_root(scene_reader *r)
{
    enum {
        SOUGH,
        SEED,
        WIND,
        LOD_WINDOW,
        TERRAIN,
        SPECIES,
        TREES,
        STANDS,
        KEYS
    };
    static const char *const keys[KEYS] = {"sough",   "seed",    "wind",  "lod_window",
                                           "terrain", "species", "trees", "stands"};
    yaml_file *f = &r->file;
    const yaml_node_t *root = yaml_root(f);
    yaml_node_t *v[KEYS];
    uint64_t window_ticks = DEFAULT_LOD_WINDOW_TICKS;
    if (!check_version(f, root) || !yaml_fields(f, root, "a scene", keys, KEYS, v))
        return false;
    if (!v[SOUGH])
        return yaml_fail(f, root, "the scene has no format version; begin it with \"sough: %d\"",
                         FORMAT_VERSION);
    const bool ok = yaml_whole(f, v[SEED], "seed", 0, UINT64_MAX, &r->scene->seed) &&
                    yaml_whole(f, v[LOD_WINDOW], "lod_window", 1, LONGEST_LOD_WINDOW_TICKS, &window_ticks) &&
                    read_wind(r, v[WIND]) && read_terrain(r, v[TERRAIN]) &&
                    reader_read_species(r, v[SPECIES]) && read_list(r, v[TREES], "trees", reader_read_tree) &&
                    read_list(r, v[STANDS], "stands", reader_read_stand);
    r->scene->lod_window_ticks = (uint32_t)window_ticks;
    return ok;
}

static int by_id_then_line(const void *left, const void *right)
{
    const user_id *a = left, *b = right;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : a->line - b->line;
}

static bool sort_user_ids(scene_reader *r)
{
    const user_id *ids = r->user_ids.items;
    if (r->user_ids.count)
        qsort(r->user_ids.items, r->user_ids.count, sizeof *ids, by_id_then_line);
    for (size_t i = 1; i < r->user_ids.count; i++)
        if (ids[i].id == ids[i - 1].id)
            return error_at(r->file.err, r->file.path, ids[i].line,
                            "id %" PRIu64 " is already used on line %d; give each tree its own", ids[i].id,
                            ids[i - 1].line);
    return true;
}

static void expose(const scene *s, placement *trees, size_t count)
{
    for (size_t i = 0; i < count; i++)
        trees[i].exposure = tree_model_exposure(s->models[trees[i].model].model, &s->wind, trees[i].scale);
}

static bool plant(scene_reader *r)
{
    uint64_t *taken = NEW(uint64_t, r->user_ids.count);
    for (size_t i = 0; i < r->user_ids.count; i++)
        taken[i] = r->user_ids.items[i].id;
    planting plan = {r->trees.items, r->trees.count, r->stands.items, r->stands.count,
                     .ids = {.taken = taken, .taken_count = r->user_ids.count}};
    for (size_t i = 0; i < r->trees.count; i++)
        if (!r->has_id.items[i])
            r->trees.items[i].id = id_source_next(&plan.ids);
    expose(r->scene, r->trees.items, r->trees.count);
    for (size_t i = 0; i < r->stands.count; i++)
        expose(r->scene, r->stands.items[i].kinds, r->stands.items[i].kind_count);
    scene_plant(r->scene, &plan);
    free(taken);
    return r->scene->tree_count ||
           yaml_fail(&r->file, yaml_root(&r->file),
                     "the scene has no trees; add some, such as \"trees: [{species: birch, at: [0, -20]}]\"");
}

static int by_position(const void *left, const void *right)
{
    const vec3 a = ((const placement *)left)->position_m, b = ((const placement *)right)->position_m;
    if (a.x != b.x)
        return a.x < b.x ? -1 : 1;
    return a.z != b.z ? (a.z > b.z) - (a.z < b.z) : (a.y > b.y) - (a.y < b.y);
}

static void warn_of_slips(scene_reader *r)
{
    for (size_t i = 0; i < r->species.count; i++)
        if (!r->species.items[i].used)
            reader_warn(r, r->species.items[i].node, "no tree is of species %s; plant it or remove it",
                        text_quote(r->species.items[i].name).text);
    const placement *trees = r->trees.items;
    if (r->trees.count)
        qsort(r->trees.items, r->trees.count, sizeof *trees, by_position);
    for (size_t i = 1; i < r->trees.count; i++)
        if (by_position(&trees[i - 1], &trees[i]) == 0)
            reader_warn(r, NULL, "trees %" PRIu64 " and %" PRIu64 " both stand at [%g, %g]; move one",
                        trees[i - 1].id, trees[i].id, trees[i].position_m.x, trees[i].position_m.z);
}

static void reader_free(scene_reader *r)
{
    for (size_t i = 0; i < r->species.count; i++)
        species_free(r->species.items[i].source);
    for (size_t i = 0; i < r->stands.count; i++)
        free(r->stands.items[i].kinds);
    free(r->species.items);
    free(r->orders.items);
    free(r->trees.items);
    free(r->has_id.items);
    free(r->user_ids.items);
    free(r->stands.items);
    yaml_file_close(&r->file);
}

scene *scene_load(const char *path, const parallel *workers, error *err)
{
    scene_reader r = {0};
    if (!yaml_file_open(&r.file, path, MAX_FILE_MIB, err))
        return NULL;
    scene *s = r.scene = NEW(scene, 1);
    s->wind = wind_default_settings();
    const bool ok = read_root(&r) && sort_user_ids(&r) && reader_grow_models(&r, workers) && plant(&r);
    if (ok)
        warn_of_slips(&r);
    s->warnings = r.warnings.items;
    s->warning_count = r.warnings.count;
    reader_free(&r);
    if (ok)
        return s;
    scene_free(s);
    return NULL;
}
