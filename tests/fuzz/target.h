/* What the fuzz targets share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "proto/base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts, which is how a fuzzer learns of a broken promise. */
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Every reader either succeeds or says why not. Returns `succeeded`, and clears `err` for the next. */
bool fuzz_outcome(bool succeeded, error *err);

/* An input as a file in memory. A scene finds the repository at "../cwd". */
typedef struct fuzz_file {
    int descriptor;
    char path[32];
} fuzz_file;

fuzz_file fuzz_file_open(const void *data, size_t size);
void fuzz_file_close(const fuzz_file *file);
