/* Takes a file as far as a user's would go: to a model, and that model's mesh. */
#pragma once

#include "sim/read/species.h"
#include "tests/fuzz/target.h"

static inline void fuzz_grow(const char *path, const species_choices *choices)
{
    error err = {0};
    notes said = {0};
    species *s = species_from_file(path, choices, &said, &err);
    notes_free(&said);
    if (!fuzz_outcome(s, &err) || !s)
        return;
    const growth g = species_default_growth(s);
    scene_model grown;
    if (fuzz_outcome(species_grow(s, "fuzz", &g, &grown, &err), &err)) {
        const skeleton *bones = &grown.model->skeleton;
        for (uint32_t i = 0; i < bones->joint_count; i++)
            FUZZ_REQUIRE(bones->joints[i].parent < (int32_t)i && vec3_is_finite(bones->joints[i].tip_m) &&
                         vec3_is_finite(bones->joints[i].lean));
        buffer glb = {0};
        if (species_has_mesh(s))
            fuzz_outcome(species_write_mesh(s, &grown, &glb, &err), &err);
        buffer_free(&glb);
        scene_model_free(&grown);
    }
    species_free(s);
}
