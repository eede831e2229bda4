/* Tables, as each of their readers takes them: a stem map, a scan and a wind record. */
#include "sim/import/file_kind.h"
#include "sim/import/land/wind_file.h"
#include "sim/import/scan/scan.h"
#include "sim/import/stand/stem_map.h"
#include "tests/fuzz/target.h"

static void read_stems(const char *path, notes *said, error *err)
{
    stem_map map = {0};
    if (fuzz_outcome(stem_map_load(path, &(stem_choices){0}, &map, said, err), err))
        for (size_t i = 0; i < map.stems.count; i++)
            FUZZ_REQUIRE(isfinite(map.stems.items[i].east) && isfinite(map.stems.items[i].north));
    stem_map_free(&map);
}

static void read_scan(const char *path, notes *said, error *err)
{
    scan found;
    if (!fuzz_outcome(scan_load(path, &(scan_choices){0}, &found, said, err), err))
        return;
    FUZZ_REQUIRE(found.trees.count > 0 && isfinite(found.trees.items[0].height_m));
    scan_free(&found);
}

static void read_wind(const char *path, notes *said, error *err)
{
    wind_series series = {0};
    if (fuzz_outcome(wind_file_load(path, &(wind_choices){0}, &series, said, err), err))
        for (size_t i = 0; i < series.winds_m_s.count; i++)
            FUZZ_REQUIRE(vec3_is_finite(series.winds_m_s.items[i]));
    free(series.winds_m_s.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const fuzz_file file = fuzz_file_open(data, size);
    error err = {0};
    notes said = {0};
    const char *foreign = NULL;
    (void)file_kind_of(file.path, &foreign);
    read_stems(file.path, &said, &err);
    read_scan(file.path, &said, &err);
    read_wind(file.path, &said, &err);
    notes_free(&said);
    fuzz_file_close(&file);
    return 0;
}
