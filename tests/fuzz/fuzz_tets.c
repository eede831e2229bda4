/* TetGen's files. The input is a .node file, a "|", and an .ele file. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/fuzz/grown.h"

static void write_file(const char *path, const uint8_t *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    FUZZ_REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *bar = size ? memchr(data, '|', size) : NULL;
    char folder[] = "/tmp/sough-fuzz-XXXXXX", nodes[64], tets[64];
    if (!bar)
        return 0;
    FUZZ_REQUIRE(mkdtemp(folder));
    snprintf(nodes, sizeof nodes, "%s/a.node", folder);
    snprintf(tets, sizeof tets, "%s/a.ele", folder);
    write_file(nodes, data, (size_t)(bar - data));
    write_file(tets, bar + 1, size - (size_t)(bar + 1 - data));
    fuzz_grow(nodes, &(species_choices){0});
    unlink(nodes);
    unlink(tets);
    rmdir(folder);
    return 0;
}
