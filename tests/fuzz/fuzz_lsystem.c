/* .ls files in all three layouts: parsed, rewritten and drawn, and a small one grown. */
#include "sim/import/lsystem/lsystem.h"
#include "tests/fuzz/grown.h"

enum {
    GROWN_SYMBOLS = 2000 /* larger ones would take the fuzzer's time and teach it nothing */
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_decode(data, size);
    if (!text)
        return 0;
    error err = {0};
    lsystem *system = lsystem_parse("fuzz.ls", text, &err);
    free(text);
    if (!fuzz_outcome(system, &err))
        return 0;
    lsystem_drawing drawing;
    const bool drawn = fuzz_outcome(lsystem_draw(system, 10, 1, &drawing, &err), &err);
    lsystem_free(system);
    if (!drawn)
        return 0;
    raw_tree_free(&drawing.raw);
    if (drawing.symbols < GROWN_SYMBOLS) {
        const fuzz_file file = fuzz_file_open(data, size);
        fuzz_grow(file.path, &(species_choices){0});
        fuzz_file_close(&file);
    }
    return 0;
}
