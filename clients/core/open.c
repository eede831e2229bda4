/* From a baked scene to a running forest. */
#include <stdio.h>

#include "clients/c/sized.h"
#include "clients/core/forest.h"
#include "sim/baked/baked_scene.h"

static sough_result open_scene(sough_forest *f, void *context)
{
    const sough_forest_def *def = context;
    const parallel workers = forest_parallel(f);
    scene *s = baked_scene_open((bytes){def->scene, def->scene_size}, &workers, &f->error);
    if (!s || !forest_start(f, ticker_default_def(s)))
        return SOUGH_INVALID;
    /* The ticker has read them into its own form. */
    for (uint32_t i = 0; i < s->model_count; i++)
        buffer_free(&s->models[i].measurements);
    return SOUGH_OK;
}

static sough_result open_forest(const sough_forest_def *given, sough_forest **out, error *err)
{
    sough_forest_def def = sough_default_forest_def();
    if (!SIZED_READ(def, given) || !def.scene) {
        error_set(err,
                  "the def has no size or no scene; start from sough_default_forest_def(), and give it the "
                  "bytes that `sough bake-scene` wrote");
        return SOUGH_INVALID;
    }
    sough_result result;
    sough_forest *f = forest_new(&def, &result, err);
    if (!f)
        return result;
    result = forest_run(f, open_scene, &def);
    if (result == SOUGH_OK)
        result = sough_forest_set_budget(f, def.budget_s);
    if (result == SOUGH_OK) {
        *out = f;
        return SOUGH_OK;
    }
    *err = f->error;
    sough_forest_close(f);
    return result;
}

sough_result sough_forest_open(const sough_forest_def *def, sough_forest **forest,
                               char error_text[SOUGH_ERROR_CHARS])
{
    error err = {""};
    *forest = NULL;
    const sough_result result = open_forest(def, forest, &err);
    if (error_text)
        snprintf(error_text, SOUGH_ERROR_CHARS, "%s", err.text);
    return result;
}
