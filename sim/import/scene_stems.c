/* Turns a stem map's rows into trees. */
#include <limits.h>

#include "proto/base/random.h"
#include "sim/import/stand/stem_reader.h"
#include "sim/import/stem_classes.h"

/* Trunks in a closed stand cover about this share of its ground, whatever their size. Trees with no diameter
 * are given that, if it makes them more slender than the second figure. */
#define CLOSED_BASAL_SHARE 30e-4f
#define OPEN_STOUTNESS (1 / 55.0f)
#define CROWDED_STOUTNESS (1 / 120.0f)
#define GROUND_CELL_M 20.0

#define PROMISED_GIRTH_ERROR 0.1f

typedef struct planter {
    scene_reader *reader;
    mapped_stand *stand;
    uint64_t seed;
    bool is_exact;         /* the file places its trees as a level does, so nothing is left to chance */
    float usual_height_m;  /* of a tree with no size, or 0 for its species' own */
    float usual_dbh_m;     /* of a stump with none */
    float usual_stoutness; /* of a tree with no diameter, or 0 for its species' own */
    size_t unmeasured;     /* trees with no diameter */
    size_t fixed_stems;    /* with a diameter that their species cannot take */
    stem_classes classes;
} planter;

/* A Chapman-Richards curve, which levels off at half as much again as the species' usual height. */
static float height_for_diameter_m(const scene_species *s, float dbh_m)
{
    return BREAST_HEIGHT_M + 1.5f * s->growth.height_m * (1 - expf(-3.5f * dbh_m));
}

static float height_for_no_size_m(const planter *p, const scene_species *s, float share)
{
    const height_range *given = p->stand->heights.low_m > 0 ? &p->stand->heights : &s->heights;
    if (given->low_m > 0)
        return mixf(given->low_m, given->high_m, p->is_exact ? 0.5f : share);
    return p->is_exact ? s->growth.height_m
                       : (p->usual_height_m > 0 ? p->usual_height_m : s->growth.height_m) *
                             mixf(USUAL_LOW, USUAL_HIGH, share);
}

/* Only a preset that was taken for its likeness has the wood of another genus. */
static const tree_genus *wood_genus(const planter *p, size_t name)
{
    const size_t named = p->stand->species_of_name.items[name];
    const scene_species *kind = named != ANY_FALLBACK ? &p->reader->species.items[named] : NULL;
    if (!kind || kind->states_wood || !species_is_plain_preset(kind->source))
        return NULL;
    const tree_genus *found = reader_genus_of(p->stand->map.names.items[name]);
    return found && found->name && strcmp(found->preset, kind->name) == 0 ? found : NULL;
}

/* Gives the stem its height, and keeps its class's number in place of its name. */
static void classify(planter *p, stem *s, const tree_genus *genus, random_stream *luck)
{
    const mapped_stand *stand = p->stand;
    const size_t named = stand->species_of_name.items[s->name];
    stem_size size = {
        named != ANY_FALLBACK ? named : stand->fallbacks.items[random_next(luck) % stand->fallbacks.count],
        s->state, genus, .dbh_m = s->dbh_m};
    const scene_species *kind = &p->reader->species.items[size.species];
    if (s->state == STEM_STUMP)
        s->height_m = STUMP_HEIGHT_M *
                      clampf((isnan(s->dbh_m) ? p->usual_dbh_m : s->dbh_m) / STUMP_DIAMETER_M, 0.25f, 4);
    else if (isnan(s->height_m))
        s->height_m = isnan(s->dbh_m) ? height_for_no_size_m(p, kind, random_between(luck, 0, 1))
                                      : height_for_diameter_m(kind, s->dbh_m);
    size.height_m = s->height_m = clampf(s->height_m, SHAPE_MIN_HEIGHT_M, SHAPE_MAX_HEIGHT_M);
    size.guessed_m = s->state == STEM_STUMP ? 0 : p->usual_stoutness * s->height_m;
    p->fixed_stems += !isnan(s->dbh_m) && species_has_fixed_stem(kind->source);
    s->name = stem_classes_add(&p->classes, size);
}

/* Judges by their heights, and by the ground that they stand on, whether they are a closed stand. */
static float crowded_stoutness(const planter *p)
{
    const mapped_stand *stand = p->stand;
    id_map cells = {0};
    double heights_m2 = 0;
    LIST_EACH(const stem, s, stand->map.stems) {
        const tile_key cell = {(int32_t)floor(map_x_m(&stand->frame, s->east) / GROUND_CELL_M),
                               (int32_t)floor(map_z_m(&stand->frame, s->north) / GROUND_CELL_M)};
        id_map_set(&cells, tile_id(cell), &cells);
        const double height_m = isnan(s->height_m) ? p->usual_height_m : s->height_m;
        heights_m2 += height_m * height_m;
    }
    const double ground_m2 = (double)cells.count * GROUND_CELL_M * GROUND_CELL_M;
    id_map_free(&cells);
    const float stoutness = (float)sqrt(CLOSED_BASAL_SHARE * ground_m2 / (PI / 4 * heights_m2 + 1e-9));
    return stoutness < OPEN_STOUTNESS ? maxf(stoutness, CROWDED_STOUTNESS) : 0;
}

/* Where many trees were measured, the rest are likelier to be like them than like their species. */
static void find_usual_sizes(planter *p)
{
    const stem_map *map = &p->stand->map;
    sample heights = {0}, widths = {0};
    size_t seen = 0;
    for (size_t i = 0; i < map->stems.count; i += sample_stride(map->stems.count), seen++) {
        const stem *s = &map->stems.items[i];
        const size_t named = p->stand->species_of_name.items[s->name];
        const scene_species *kind =
            &p->reader->species.items[named != ANY_FALLBACK ? named : *p->stand->fallbacks.items];
        sample_add(&widths, s->dbh_m);
        sample_add(&heights, isnan(s->height_m) ? height_for_diameter_m(kind, s->dbh_m) : s->height_m);
    }
    p->usual_dbh_m = widths.count ? (float)sample_rank(&widths, 0.5) : STUMP_DIAMETER_M;
    p->usual_height_m = 3 * heights.count > seen ? (float)sample_rank(&heights, 0.5) : 0;
    LIST_EACH(const stem, s, map->stems)
        p->unmeasured += isnan(s->dbh_m) && s->state != STEM_STUMP;
    p->usual_stoutness = p->is_exact || !p->unmeasured ? 0 : crowded_stoutness(p);
}

static placement place_stem(const planter *p, const stem *s, random_stream *luck)
{
    const mapped_stand *stand = p->stand;
    const stem_map *map = &stand->map;
    const placement kind = stem_classes_model(&p->classes, s->name, s->height_m);
    const stem_pose pose = map->poses.count ? map->poses.items[s->pose] : (stem_pose){NAN, QUAT_IDENTITY, 1};
    const float x_m = (float)(map_x_m(&stand->frame, s->east) + stand->at_m[0]),
                z_m = (float)(map_z_m(&stand->frame, s->north) + stand->at_m[1]);
    const bool on_ground = map->axes == AXES_MAP || isnan(pose.up_m);
    return (placement){s->id,
                       kind.model,
                       {x_m, on_ground ? scene_ground_m(p->reader->scene, x_m, z_m) : pose.up_m, z_m},
                       p->is_exact ? pose.rotation
                                   : quat_about(VEC3_UP, random_between(luck, 0, (float)(2 * PI))),
                       .scale = kind.scale * pose.scale};
}

static bool has_distinct_ids(const stem_map *map)
{
    size_t rising = 1;
    while (rising < map->stems.count && map->stems.items[rising].id > map->stems.items[rising - 1].id)
        rising++;
    id_map seen = {0};
    for (size_t i = 0; rising < map->stems.count && i < map->stems.count && seen.count == i; i++)
        id_map_put(&seen, map->stems.items[i].id, &map->stems.items[i]);
    const bool distinct = rising >= map->stems.count || seen.count == map->stems.count;
    id_map_free(&seen);
    return distinct;
}

static void widen(float range[2], float value)
{
    range[0] = fminf(range[0], value);
    range[1] = fmaxf(range[1], value);
}

/* A row that is no tree still takes an id and a heading, so that marking a site vacant changes neither for
 * any other tree. */
static void pass_other_rows(const planter *p, int line, bool keeps_ids, size_t *passed, random_stream *luck)
{
    const stem_map *map = &p->stand->map;
    for (; *passed < map->other_lines.count && map->other_lines.items[*passed] < line; ++*passed) {
        random_next(luck);
        if (!keeps_ids)
            LIST_PUSH(p->reader->id_gaps, p->reader->trees.count);
    }
}

static void add_trees(planter *p)
{
    scene_reader *r = p->reader;
    stem_map *map = &p->stand->map;
    /* A forester's ids are kept only where they can clash with nothing. */
    const bool keeps_ids =
        map->needs_ids || (map->has_ids && r->maps.count == 1 && !r->user_ids.count && has_distinct_ids(map));
    map_summary summary = {.rows = map->rows,
                           .trees = map->stems.count,
                           .unplaced = map->unplaced,
                           .outlying = map->outlying,
                           .superseded = map->superseded,
                           .dbh_m = {NAN, NAN},
                           .height_m = {NAN, NAN}};
    random_stream luck = random_seeded(p->seed, 1);
    LIST_RESERVE(r->trees, r->trees.count + map->stems.count);
    size_t passed = 0;
    LIST_EACH(const stem, s, map->stems) {
        pass_other_rows(p, s->line, keeps_ids, &passed, &luck);
        LIST_PUSH(r->trees, place_stem(p, s, &luck));
        LIST_PUSH(r->has_id, keeps_ids);
        if (keeps_ids)
            LIST_PUSH(r->user_ids, (user_id){s->id, s->line, (int)r->summaries.count + 1});
        summary.dead += s->state == STEM_DEAD;
        summary.stumps += s->state == STEM_STUMP;
        widen(summary.dbh_m, s->dbh_m);
        widen(summary.height_m, s->state == STEM_STUMP ? NAN : s->height_m);
    }
    pass_other_rows(p, INT_MAX, keeps_ids, &passed, &luck);
    notes_assume(&r->said, map->path, "trees %s (columns.id)",
                 keeps_ids ? "keep the file's ids" : "take the free ids, in the file's order");
    summary.path = map->path;
    map->path = NULL;
    LIST_PUSH(r->summaries, summary);
}

static void say_what_differs(const planter *p)
{
    notes *said = &p->reader->said;
    const char *path = p->stand->map.path;
    if (p->classes.worst_girth_error > PROMISED_GIRTH_ERROR)
        notes_warn(
            said, path, 0,
            "trunks are up to %.0f%% from their diameters, since a scene has at most %d models; use fewer "
            "species, or join its stem maps into one",
            100 * p->classes.worst_girth_error, SCENE_MAX_MODELS);
    if (p->fixed_stems)
        notes_warn(
            said, path, 0,
            "the diameters of %zu trees are not used, since a mesh is drawn as it is; give them a preset, "
            "an L-system or a scan (names)",
            p->fixed_stems);
    if (p->classes.woods_dropped)
        notes_assume(said, path,
                     "the %d rarest genera have the wood of their presets, to keep the models few",
                     p->classes.woods_dropped);
    if (p->usual_stoutness > 0)
        notes_assume(said, path, "%zu trees with no diameter are %.0f diameters tall, as in a closed stand",
                     p->unmeasured, 1 / p->usual_stoutness);
}

bool reader_plant_map(scene_reader *r, mapped_stand *stand)
{
    planter p = {r, stand, .seed = random_seeded(r->scene->seed, r->summaries.count).state,
                 .is_exact = stand->map.has_rotations || stand->map.axes != AXES_MAP};
    find_usual_sizes(&p);
    random_stream luck = random_seeded(p.seed, 0);
    const tree_genus **genera = NEW(const tree_genus *, stand->species_of_name.count);
    for (size_t i = 0; i < stand->species_of_name.count; i++)
        genera[i] = wood_genus(&p, i);
    LIST_EACH(stem, s, stand->map.stems)
        classify(&p, s, genera[s->name], &luck);
    memory_free(genera);
    const bool ok = stem_classes_order_models(&p.classes, r, stand->node, p.is_exact);
    if (ok) {
        say_what_differs(&p);
        add_trees(&p);
    }
    stem_classes_free(&p.classes);
    mapped_stand_free(stand);
    return ok;
}
