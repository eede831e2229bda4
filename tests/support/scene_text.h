/* Scenes and species that a test writes out as text, in a folder of their own. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sim/import/scene_file.h"
#include "tests/support/check.h"

/* Quick to grow, and different for each seed. */
#define SAPLING_LS "recursion 3\nangle 30\naxiom FFA\nrule A = ~(9)F[&FA]>(120)[&FA]F\n"

#define assert_mentions(text, part)                                                                          \
    do {                                                                                                     \
        if (!strstr(text, part))                                                                             \
            fail_msg("\"%s\" does not mention \"%s\"", text, part);                                          \
    } while (0)

static inline void write_bytes(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

/* Loads `yaml` as scene.yaml, with `ls` beside it as mine.ls. */
static inline scene *scene_from_bytes(const void *yaml, size_t size, const char *ls, error *err)
{
    char folder[] = "/tmp/sough-test-XXXXXX", scene_path[64], ls_path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(scene_path, sizeof scene_path, "%s/scene.yaml", folder);
    snprintf(ls_path, sizeof ls_path, "%s/mine.ls", folder);
    write_bytes(scene_path, yaml, size);
    write_bytes(ls_path, ls, strlen(ls));
    scene *s = scene_load(scene_path, &(parallel){0}, err);
    assert_int_equal(unlink(scene_path) | unlink(ls_path) | rmdir(folder), 0);
    return s;
}

/* The scene must load, and may use SAPLING_LS as mine.ls. */
static inline scene *scene_from_text(const char *yaml)
{
    error err;
    scene *s = scene_from_bytes(yaml, strlen(yaml), SAPLING_LS, &err);
    if (!s) {
        fail_msg("%s", err.text);
        abort();
    }
    return s;
}

static inline const placement *tree_with_id(const scene *s, uint64_t id)
{
    const int64_t index = scene_find_tree(s, id);
    assert_true(index >= 0 && s->trees[index].id == id);
    return &s->trees[index];
}

static inline float tree_height_m(const scene *s, const placement *tree)
{
    return s->models[tree->model].model->height_m * tree->scale;
}
