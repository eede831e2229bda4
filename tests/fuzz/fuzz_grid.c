/* Terrain: ESRI grids, PNG and RAW. */
#include <math.h>

#include "sim/import/land/height_map.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const fuzz_file file = fuzz_file_open(data, size);
    const height_choices choices[] = {{0}, {.size_m = {100, 100}, .heights_m = {0, 50}, .has_heights = true}};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        error err = {0};
        notes said = {0};
        height_map map = {0};
        if (fuzz_outcome(height_map_load(file.path, &choices[i], &map, &said, &err), &err)) {
            for (size_t k = 0; k < (size_t)map.columns * map.rows; k++)
                FUZZ_REQUIRE(isfinite(map.heights_m[k]));
            free(map.heights_m);
        }
        notes_free(&said);
    }
    fuzz_file_close(&file);
    return 0;
}
