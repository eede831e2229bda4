#include "sim/read/species.h"

#include <stdio.h>
#include <string.h>

#include "sim/read/lsystem/lsystem.h"
#include "sim/read/presets.h"
#include "sim/read/text.h"

struct species {
    lsystem *system;
};

static species *species_from_text(const char *path, const char *text, error *err)
{
    const species s = {lsystem_parse(path, text, err)};
    return s.system ? memory_copy(&s, 1, sizeof s) : NULL;
}

species *species_from_file(const char *path, error *err)
{
    char *text = text_load(path, LSYSTEM_MAX_FILE_MIB, err);
    species *s = text ? species_from_text(path, text, err) : NULL;
    free(text);
    return s;
}

const char *species_preset_text(const char *name, error *err)
{
    const int found = text_find(name, preset_names, preset_count);
    if (found >= 0)
        return preset_texts[found];
    error_set(err, "there is no preset %s; %s", text_quote(name).text,
              text_suggest(name, preset_names, preset_count).text);
    return NULL;
}

species *species_from_preset(const char *name, error *err)
{
    const char *text = species_preset_text(name, err);
    return text ? species_from_text(name, text, err) : NULL;
}

void species_free(species *s)
{
    if (s)
        lsystem_free(s->system);
    free(s);
}

growth species_default_growth(const species *s)
{
    growth g = {.height_m = s->system->species.fixed.shape.height_m};
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        g.stiffness_scale[level] = g.damping_scale[level] = 1;
    return g;
}

bool species_varies(const species *s)
{
    return lsystem_is_random(s->system);
}

const char *species_warning(const species *s)
{
    return s->system->warning.text[0] ? s->system->warning.text : NULL;
}

/* The wood is sized to carry its leaves first, so that a tree is the same in winter. */
static tree_model *model_of(sketch *drawn, species_traits *traits, const growth *g, error *err)
{
    tree_shape shape;
    if (!sketch_to_shape(drawn, &traits->shape, &traits->physics, &shape, err))
        return NULL;
    if (g->bare) {
        shape.leaf_count = 0;
        traits->physics.damping_ratio = traits->bare_damping_ratio;
    }
    memcpy(traits->physics.stiffness_scale, g->stiffness_scale, sizeof g->stiffness_scale);
    memcpy(traits->physics.damping_scale, g->damping_scale, sizeof g->damping_scale);
    tree_model *model = tree_model_new(&shape, &traits->physics, err);
    shape_free(&shape);
    return model;
}

bool species_grow(const species *s, const char *name, const growth *g, scene_model *out, error *err)
{
    const lsystem *system = s->system;
    species_traits traits;
    lsystem_drawing drawing;
    if (!species_traits_at(&system->species, system->path, g->height_m, &traits, err) ||
        !lsystem_draw(system, g->height_m, g->seed, &drawing, err))
        return false;
    *out = (scene_model){
        .look = traits.look, .seed = g->seed, .source_segments = (uint32_t)drawing.sketch.cylinders.count};
    error cause;
    out->model = model_of(&drawing.sketch, &traits, g, &cause);
    sketch_free(&drawing.sketch);
    if (!out->model)
        return error_at(err, system->path, system->axiom.number, "%s", cause.text);
    out->species = memory_copy(name, strlen(name) + 1, 1);
    return true;
}
