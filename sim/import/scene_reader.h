/* What the parts of the scene reader share. Failures go to file.err. */
#pragma once

#include "sim/import/base/yaml_file.h"
#include "sim/import/land/height_map.h"
#include "sim/import/species.h"
#include "sim/import/stand/stem_map.h"
#include "sim/scene/planting.h"

/* With no height given, a stand's trees are these shares of their species' usual one. */
#define USUAL_LOW 0.8f
#define USUAL_HIGH 1.15f

/* A map in metres that is this near to 0 is a plot's own, and is not shifted. */
#define LOCAL_REACH_M 10000.0

typedef struct height_range {
    float low_m, high_m; /* 0 if not given */
} height_range;

typedef struct scene_species {
    char *name;
    const yaml_node_t *node;
    species *source;
    growth growth; /* of its first variant */
    height_range heights;
    uint64_t variants; /* 0 if not given */
    uint64_t placed;   /* entries of `trees` so far */
    bool used, states_wood;
} scene_species;

/* A model to grow. */
typedef struct model_order {
    size_t species;
    uint64_t seed;
    float height_m;
    float dbh_m; /* 0 for the species' own */
    stem_state state;
    const tree_genus *genus; /* whose wood it has, or NULL for the species' own */
    bool is_mapped;
} model_order;

typedef struct user_id {
    uint64_t id;
    int line;
    int map; /* the line is of this stem map, from 1, or of the scene */
} user_id;

#define ANY_FALLBACK SIZE_MAX

/* A stand from a file, between its reading and its planting. */
typedef struct mapped_stand {
    const yaml_node_t *node;
    stem_map map;
    LIST(size_t) species_of_name; /* for each of the map's names, or ANY_FALLBACK */
    LIST(size_t) fallbacks;
    height_range heights;
    float at_m[2];
    map_frame frame;
} mapped_stand;

typedef struct scene_reader {
    yaml_file file;
    scene *scene;
    LIST(scene_species) species;
    LIST(model_order) orders;
    size_t girth_orders; /* of those, how many differ from another only in girth or wood */
    LIST(placement) trees;
    LIST(bool) has_id;    /* for each of `trees` */
    LIST(size_t) id_gaps; /* for each free id that is to stay unused, how many of `trees` come before it */
    LIST(user_id) user_ids;
    LIST(scatter) stands;
    double tree_total;
    size_t obstacle_capacity;
    LIST(size_t) trees_before; /* for each of `stands`, how many of `trees` take their ids first */
    LIST(mapped_stand) maps;
    LIST(map_summary) summaries; /* of the maps that are planted */
    height_map land;
    const yaml_node_t *land_node;
    stem_axes land_axes;
    bool has_origin;
    notes said;
} scene_reader;

void reader_warn(scene_reader *r, const yaml_node_t *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* scene_implied.c */

/* Opens a scene, or makes one up around any other file that we read. */
bool reader_open(scene_reader *r, const char *path, error *err);

/* scene_choices.c. Like those of yaml_file.h, each leaves its output alone for a NULL node. */

/* Sets `*out` to the word's place among `words`, from 1. */
bool reader_read_word(scene_reader *r, const yaml_node_t *node, const char *what, const char *const *words,
                      size_t count, int *out);
bool reader_read_unit(scene_reader *r, const yaml_node_t *node, quantity kinds, const unit **out);
bool reader_read_map_place(scene_reader *r, const yaml_node_t *node, const char *what, double out[2]);

/* From the values of `columns`, `units` and `decimal`. The names that it sets are the scene's to keep. */
bool reader_read_table_choices(scene_reader *r, yaml_node_t *const nodes[3], const table_role *roles,
                               size_t count, table_choices *out);

/* Refuses the keys after `file`, up to `end`, unless there is a file. */
bool reader_need_file(scene_reader *r, yaml_node_t *const *values, const char *const *keys, int file,
                      int end);

/* The path that a `file` key means, or NULL. The caller frees. */
char *reader_path(scene_reader *r, const yaml_node_t *node);

/* Puts the scene's line before the failure of a file that it names. Returns false. */
bool reader_blame(scene_reader *r, const yaml_node_t *node);

/* scene_wind.c */

bool reader_read_wind(scene_reader *r, const yaml_node_t *map);

/* scene_land.c */

bool reader_read_terrain(scene_reader *r, const yaml_node_t *map);

/* Once the terrain and the stem maps are read, and before any tree is placed. */
bool reader_resolve_origin(scene_reader *r, const yaml_node_t *node);
void reader_warn_of_edges(scene_reader *r);

/* scene_systems.c */

/* Brings the terrain and the stands that are on maps into one system of coordinates. */
bool reader_unite_systems(scene_reader *r);

/* Whether its coordinates are a plot's or a level's own, and no map's. */
bool mapped_stand_is_local(const mapped_stand *stand);

/* scene_maps.c */

bool reader_read_axes(scene_reader *r, const yaml_node_t *node, stem_axes *out);
bool reader_names_file(scene_reader *r, const yaml_node_t *map);

/* Adds to `maps` if this entry of `stands` names a file. */
bool reader_load_map(scene_reader *r, const yaml_node_t *map);
void mapped_stand_free(mapped_stand *stand);

/* scene_stems.c */

/* Adds its trees, and frees what it holds. */
bool reader_plant_map(scene_reader *r, mapped_stand *stand);

/* The genus that a row's names give, or NULL. */
const tree_genus *reader_genus_of(const stem_name *name);

/* scene_species.c */

bool reader_read_species(scene_reader *r, const yaml_node_t *map);

/* A declared species or a preset. */
bool reader_find_species(scene_reader *r, const yaml_node_t *name, size_t *index);
bool reader_species_named(scene_reader *r, const yaml_node_t *node, const char *name, size_t *index);

/* Takes `source` over. If it is NULL, fails with the cause that is in file.err. */
bool reader_add_species(scene_reader *r, const char *name, const yaml_node_t *node, species *source);

/* One height, or the least and the greatest. */
bool reader_read_heights(scene_reader *r, const yaml_node_t *node, height_range *out);

/* Gives `tree` the model and scale for `wanted`, ordering a new model unless one will do. */
bool reader_order_model(scene_reader *r, const yaml_node_t *node, model_order wanted, placement *tree);

bool reader_grow_models(scene_reader *r, const parallel *workers);

/* scene_soft.c */

bool reader_read_soft(scene_reader *r, const yaml_node_t *node, soft_choices *out);

/* scene_trees.c */

bool reader_read_tree(scene_reader *r, const yaml_node_t *map);
bool reader_read_stand(scene_reader *r, const yaml_node_t *map);

/* scene_damage.c */

bool reader_read_damage(scene_reader *r, const yaml_node_t *map);
bool reader_read_obstacle(scene_reader *r, const yaml_node_t *map);
