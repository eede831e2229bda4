#include "tests/fuzz/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}

bool fuzz_outcome(bool succeeded, error *err)
{
    FUZZ_REQUIRE(succeeded || err->text[0]);
    err->text[0] = '\0';
    return succeeded;
}

fuzz_file fuzz_file_open(const void *data, size_t size)
{
    fuzz_file file = {.descriptor = memfd_create("input", 0)};
    FUZZ_REQUIRE(file.descriptor >= 0 && write(file.descriptor, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

void fuzz_file_close(const fuzz_file *file)
{
    close(file->descriptor);
}
