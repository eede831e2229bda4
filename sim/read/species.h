/* A species: a preset or a file, from which any number of models grow. */
#pragma once

#include "sim/model/sketch.h"
#include "sim/world/scene.h"

typedef struct species species;

/* One model of a species. The same growth always gives the same model. */
typedef struct growth {
    float height_m;
    uint64_t seed;
    bool bare; /* without leaves, as in winter */
    float stiffness_scale[SKELETON_MAX_LEVELS], damping_scale[SKELETON_MAX_LEVELS];
} growth;

/* Each returns NULL, and says why, on failure. The caller frees with species_free(). */
species *species_from_file(const char *path, error *err);
species *species_from_preset(const char *name, error *err);
void species_free(species *s);

/* A preset's .ls file, or NULL. */
const char *species_preset_text(const char *name, error *err);

/* In leaf, at the height that the species' file gives. */
growth species_default_growth(const species *s);

/* Whether seeds make a difference. */
bool species_varies(const species *s);

/* Something odd but legal in its file, or NULL. */
const char *species_warning(const species *s);

/* Any thread may call it. The caller frees `out`, which is given `name`, with scene_model_free(). */
bool species_grow(const species *s, const char *name, const growth *g, scene_model *out, error *err);
