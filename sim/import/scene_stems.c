/* Turns a stem map's rows into trees. Those of like species, state and size share a model, and are scaled to
 * it. */
#include "proto/base/random.h"
#include "sim/import/scene_reader.h"
#include "sim/import/stand/stem_reader.h"

/* The finest classes differ by these factors, in height and in diameter for a height. */
#define HEIGHT_STEP 1.1f
#define STOUTNESS_STEP 1.2f

#define LEAST_STOUTNESS (1 / 200.0f)
#define MOST_STOUTNESS (1 / 8.0f)

enum {
    MODELS_A_MAP = 24, /* each takes time to grow, so classes are widened until there are no more */
    WIDEST_CLASS = 10, /* in steps */
};

typedef struct size_class {
    size_t species;
    stem_state state;
    int height_step, stoutness_step; /* the second is 0 if its trees have no diameter */
    double count, log_height, measured, log_stoutness;
    struct size_class *merged;
    placement model;
    float height_m;
    uint32_t number;
} size_class;

typedef struct planter {
    scene_reader *reader;
    mapped_stand *stand;
    uint64_t seed;
    bool is_exact;        /* the file places its trees as a level does, so nothing is left to chance */
    float usual_height_m; /* of a tree with no size, or 0 for its species' own */
    float usual_dbh_m;    /* of a stump with none */
    id_map by_key;
    LIST(size_class *) classes;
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

static uint64_t key_of(const size_class *c, int width)
{
    const uint64_t height = (uint64_t)(c->height_step / width),
                   stoutness =
                       (uint64_t)(width > WIDEST_CLASS / 2 ? 0 : (c->stoutness_step + width - 1) / width);
    return (uint64_t)c->species << 32 | (uint64_t)c->state << 24 | height << 12 | stoutness;
}

/* Gives the stem its height, and keeps its class's number in place of its name. */
static void classify(planter *p, stem *s, random_stream *luck)
{
    const mapped_stand *stand = p->stand;
    const size_t named = stand->species_of_name.items[s->name];
    size_class own = {.species = named != ANY_FALLBACK
                                     ? named
                                     : stand->fallbacks.items[random_next(luck) % stand->fallbacks.count],
                      .state = s->state};
    const scene_species *kind = &p->reader->species.items[own.species];
    if (s->state == STEM_STUMP)
        s->height_m = STUMP_HEIGHT_M *
                      clampf((isnan(s->dbh_m) ? p->usual_dbh_m : s->dbh_m) / STUMP_DIAMETER_M, 0.25f, 4);
    else if (isnan(s->height_m))
        s->height_m = isnan(s->dbh_m) ? height_for_no_size_m(p, kind, random_between(luck, 0, 1))
                                      : height_for_diameter_m(kind, s->dbh_m);
    s->height_m = clampf(s->height_m, SHAPE_MIN_HEIGHT_M, SHAPE_MAX_HEIGHT_M);
    const float log_height = logf(s->height_m),
                log_stoutness = logf(clampf(s->dbh_m / s->height_m, LEAST_STOUTNESS, MOST_STOUTNESS));
    const bool measured = !isnan(s->dbh_m) && s->state != STEM_STUMP;
    own.height_step =
        s->state == STEM_STUMP ? 0 : (int)((log_height - logf(SHAPE_MIN_HEIGHT_M / 2)) / logf(HEIGHT_STEP));
    own.stoutness_step =
        measured ? 1 + (int)((log_stoutness - logf(LEAST_STOUTNESS)) / logf(STOUTNESS_STEP)) : 0;
    size_class *c = id_map_get(&p->by_key, key_of(&own, 1));
    if (!c) {
        own.number = (uint32_t)p->classes.count;
        c = memory_copy(&own, 1, sizeof own);
        LIST_PUSH(p->classes, c);
        id_map_put(&p->by_key, key_of(c, 1), c);
    }
    c->height_m = !c->count++ || c->height_m == s->height_m ? s->height_m : 0;
    c->log_height += log_height;
    c->measured += measured;
    c->log_stoutness += measured ? log_stoutness : 0;
    s->name = c->number;
}

static void merge_classes(planter *p)
{
    for (int width = 1; width <= WIDEST_CLASS; width++) {
        id_map_clear(&p->by_key);
        for (size_t i = 0; i < p->classes.count; i++) {
            size_class *c = p->classes.items[i], *first = id_map_get(&p->by_key, key_of(c, width));
            c->merged = first ? first : c;
            id_map_put(&p->by_key, key_of(c, width), c->merged);
        }
        if (p->by_key.count <= MODELS_A_MAP)
            break;
    }
    for (size_t i = 0; i < p->classes.count; i++) {
        const size_class *c = p->classes.items[i];
        if (c->merged == c)
            continue;
        c->merged->height_m = c->merged->height_m == c->height_m ? c->height_m : 0;
        c->merged->count += c->count;
        c->merged->log_height += c->log_height;
        c->merged->measured += c->measured;
        c->merged->log_stoutness += c->log_stoutness;
    }
}

static bool order_models(planter *p)
{
    scene_reader *r = p->reader;
    for (size_t i = 0; i < p->classes.count; i++) {
        size_class *c = p->classes.items[i];
        if (c->merged != c)
            continue;
        scene_species *kind = &r->species.items[c->species];
        if (c->state == STEM_STUMP || c->height_m == 0)
            c->height_m = c->state == STEM_STUMP ? STUMP_HEIGHT_M
                                                 : roundf(100 * (float)exp(c->log_height / c->count)) / 100;
        const model_order order = {
            c->species, kind->growth.seed + (p->is_exact ? 0 : kind->placed++), c->height_m,
            c->measured > 0 ? c->height_m * (float)exp(c->log_stoutness / c->measured) : 0, c->state};
        if (!reader_order_model(r, p->stand->node, order, &c->model))
            return false;
    }
    return true;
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
}

static placement place_stem(const planter *p, const stem *s, random_stream *luck)
{
    const mapped_stand *stand = p->stand;
    const stem_map *map = &stand->map;
    const size_class *c = p->classes.items[s->name]->merged;
    const stem_pose pose = map->poses.count ? map->poses.items[s->pose] : (stem_pose){NAN, QUAT_IDENTITY, 1};
    const float x_m = (float)(map_x_m(&stand->frame, s->east) + stand->at_m[0]),
                z_m = (float)(map_z_m(&stand->frame, s->north) + stand->at_m[1]);
    const bool on_ground = map->axes == AXES_MAP || isnan(pose.up_m);
    return (placement){s->id,
                       c->model.model,
                       {x_m, on_ground ? scene_ground_m(p->reader->scene, x_m, z_m) : pose.up_m, z_m},
                       p->is_exact ? pose.rotation
                                   : quat_about(VEC3_UP, random_between(luck, 0, (float)(2 * PI))),
                       .scale = c->model.scale * s->height_m / c->height_m * pose.scale};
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
    LIST_EACH(const stem, s, map->stems) {
        LIST_PUSH(r->trees, place_stem(p, s, &luck));
        LIST_PUSH(r->has_id, keeps_ids);
        if (keeps_ids)
            LIST_PUSH(r->user_ids, (user_id){s->id, s->line, (int)r->summaries.count + 1});
        summary.dead += s->state == STEM_DEAD;
        summary.stumps += s->state == STEM_STUMP;
        widen(summary.dbh_m, s->dbh_m);
        widen(summary.height_m, s->state == STEM_STUMP ? NAN : s->height_m);
    }
    notes_assume(&r->said, map->path, "trees %s (columns.id)",
                 keeps_ids ? "keep the file's ids" : "take the free ids, in the file's order");
    summary.path = map->path;
    map->path = NULL;
    LIST_PUSH(r->summaries, summary);
}

bool reader_plant_map(scene_reader *r, mapped_stand *stand)
{
    planter p = {r, stand, .seed = random_seeded(r->scene->seed, r->summaries.count).state,
                 .is_exact = stand->map.has_rotations || stand->map.axes != AXES_MAP};
    find_usual_sizes(&p);
    random_stream luck = random_seeded(p.seed, 0);
    LIST_EACH(stem, s, stand->map.stems)
        classify(&p, s, &luck);
    merge_classes(&p);
    const bool ok = order_models(&p);
    if (ok)
        add_trees(&p);
    for (size_t i = 0; i < p.classes.count; i++)
        free(p.classes.items[i]);
    free(p.classes.items);
    id_map_free(&p.by_key);
    mapped_stand_free(stand);
    return ok;
}
