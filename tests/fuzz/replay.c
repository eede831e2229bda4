/* Runs a fuzz target on the files that it is given, and on the first half of each. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/target.h"

/* An exact-size copy lets AddressSanitizer catch a read past the end. */
static void replay(FILE *file, size_t size)
{
    uint8_t *data = malloc(size ? size : 1);
    FUZZ_REQUIRE(data && fseek(file, 0, SEEK_SET) == 0 && fread(data, 1, size, file) == size);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    FUZZ_REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        FILE *file = fopen(argv[i], "rb");
        FUZZ_REQUIRE(file && fseek(file, 0, SEEK_END) == 0);
        const size_t size = (size_t)ftell(file);
        replay(file, size);
        replay(file, size / 2);
        fclose(file);
    }
    return 0;
}
