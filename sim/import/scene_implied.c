/* The scene around a file that is given by itself. Its `file` keys stand for that file. */

#include "sim/import/file_kind.h"
#include "sim/import/scene_reader.h"

enum {
    MAX_FILE_MIB = 32
};

static size_t count_scanned_trees(const char *path)
{
    scan all;
    notes said = {0};
    const size_t count = scan_load(path, &(scan_choices){0}, &all, &said, &(error){0}) ? all.trees.count : 0;
    scan_free(&all);
    notes_free(&said);
    return count;
}

static const char *implied_scene(const char *path, file_kind kind)
{
    if (kind == FILE_STEMS || (kind == FILE_SCAN && count_scanned_trees(path) > 1))
        return "{sough: 1, stands: [{file: it}]}";
    if (kind == FILE_HEIGHTS)
        return "{sough: 1, terrain: {file: it}, stands: [{species: [birch, spruce], scatter: {size: [200, "
               "200], per_hectare: 150, clearing: 10}}]}";
    if (kind == FILE_WIND)
        return "{sough: 1, wind: {file: it}, stands: [{species: birch, scatter: {size: [100, 100], "
               "per_hectare: 100, clearing: 10}}]}";
    return "{sough: 1, species: {tree: {file: it}}, trees: [{species: tree}]}";
}

bool reader_open(scene_reader *r, const char *path, error *err)
{
    const char *advice = NULL;
    const file_kind kind = file_kind_of(path, &advice);
    if (kind == FILE_FOREIGN)
        return error_at(err, path, 0, "%s", advice);
    if (kind == FILE_SCENE || kind == FILE_UNKNOWN)
        return yaml_file_open(&r->file, path, MAX_FILE_MIB, err);
    return yaml_file_imply(&r->file, path, implied_scene(path, kind), err);
}
