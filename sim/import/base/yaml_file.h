/* A YAML file, read with checks whose messages name the line, the cause and the cure. A function that takes
 * a node accepts NULL, for a key that is absent, and then leaves its output as it was. */
#pragma once

#include <stdint.h>
#include <yaml.h>

#include "proto/base/error.h"

typedef struct yaml_file {
    const char *path;
    yaml_document_t document;
    bool is_implied; /* its text is not the file's, so its lines mean nothing */
    error *err;      /* where every failure is written */
} yaml_file;

/* What a number may be. */
typedef struct number_rule {
    const char *name, *unit;
    double low, high;
    const char *example; /* the value as it would be written */
} number_rule;

/* Borrows `path` and `err`. On success the file has a root, and the caller closes it. */
bool yaml_file_open(yaml_file *f, const char *path, size_t limit_mib, error *err);
bool yaml_file_imply(yaml_file *f, const char *path, const char *text, error *err);
void yaml_file_close(yaml_file *f);

yaml_node_t *yaml_root(yaml_file *f);
int yaml_line(const yaml_node_t *node);

/* Returns false. */
bool yaml_fail(yaml_file *f, const yaml_node_t *node, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A key with nothing after it counts as absent. */
bool yaml_is_absent(const yaml_node_t *node);

/* The items of a list, or the pairs of a map; 0 for anything else. */
size_t yaml_count(const yaml_node_t *node);
yaml_node_t *yaml_item(yaml_file *f, const yaml_node_t *list, size_t index);
yaml_node_t *yaml_key(yaml_file *f, const yaml_node_t *map, size_t index);
yaml_node_t *yaml_value(yaml_file *f, const yaml_node_t *map, size_t index);

/* Sets values[i] to the value of keys[i], or NULL. Refuses other keys and repeated ones. */
bool yaml_fields(yaml_file *f, const yaml_node_t *map, const char *what, const char *const *keys,
                 size_t count, yaml_node_t **values);

bool yaml_text(yaml_file *f, const yaml_node_t *node, const char *what, const char **out);
bool yaml_flag(yaml_file *f, const yaml_node_t *node, const char *what, bool *out);
bool yaml_number(yaml_file *f, const yaml_node_t *node, const number_rule *rule, float *out);
bool yaml_whole(yaml_file *f, const yaml_node_t *node, const char *what, uint64_t low, uint64_t high,
                uint64_t *out);

/* A list of `fewest` to `most` numbers. If `fewest` is 1, a lone number will do. `count` may be NULL. */
bool yaml_numbers(yaml_file *f, const yaml_node_t *node, const number_rule *rule, size_t fewest, size_t most,
                  float *out, size_t *count);
