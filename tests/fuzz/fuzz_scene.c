/* Scene files, and the files around which a scene is made up. */
#include "sim/import/scene_file.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const fuzz_file file = fuzz_file_open(data, size);
    error err = {0};
    scene *s = scene_load(file.path, &(parallel){0}, &err);
    fuzz_file_close(&file);
    if (!fuzz_outcome(s, &err))
        return 0;
    for (size_t i = 0; i < s->tree_count; i++)
        FUZZ_REQUIRE(s->trees[i].model < s->model_count && vec3_is_finite(s->trees[i].position_m));
    scene_free(s);
    return 0;
}
