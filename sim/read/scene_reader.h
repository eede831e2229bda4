/* What the parts of the scene reader share. Failures go to file.err. */
#pragma once

#include "sim/read/species.h"
#include "sim/read/yaml_file.h"
#include "sim/world/planting.h"

typedef struct height_range {
    float low_m, high_m; /* 0 if not given */
} height_range;

typedef struct scene_species {
    const char *name;
    const yaml_node_t *node;
    species *source;
    growth growth; /* of its first variant */
    height_range heights;
    uint64_t variants; /* 0 if not given */
    uint64_t placed;   /* entries of `trees` so far */
    bool used;
} scene_species;

/* A model to grow. */
typedef struct model_order {
    size_t species;
    uint64_t seed;
    float height_m;
} model_order;

typedef struct user_id {
    uint64_t id;
    int line;
} user_id;

typedef struct scene_reader {
    yaml_file file;
    scene *scene;
    LIST(scene_species) species;
    LIST(model_order) orders;
    LIST(placement) trees;
    LIST(bool) has_id; /* for each of `trees` */
    LIST(user_id) user_ids;
    LIST(scatter) stands;
    double tree_total;
    LIST(error) warnings;
} scene_reader;

void reader_warn(scene_reader *r, const yaml_node_t *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Refuses a `file` key where this version reads no such file. */
bool reader_refuse_file(scene_reader *r, const yaml_node_t *file, const char *what, const char *instead);

/* scene_species.c */

bool reader_read_species(scene_reader *r, const yaml_node_t *map);

/* A declared species or a preset. */
bool reader_find_species(scene_reader *r, const yaml_node_t *name, size_t *index);

/* One height, or the least and the greatest. */
bool reader_read_heights(scene_reader *r, const yaml_node_t *node, height_range *out);

/* Gives `tree` the model and scale for `wanted`, ordering a new model unless one will do. */
bool reader_order_model(scene_reader *r, const yaml_node_t *node, model_order wanted, placement *tree);

bool reader_grow_models(scene_reader *r, const parallel *workers);

/* scene_trees.c */

bool reader_read_tree(scene_reader *r, const yaml_node_t *map);
bool reader_read_stand(scene_reader *r, const yaml_node_t *map);
