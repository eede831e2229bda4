/* The --models option: a file that `sough bake-scene` wrote. */
#pragma once

#include <sough.h>

#define ARG_MODELS(destination)                                                                              \
    {                                                                                                        \
        "--models", "FILE", "have what \"sough bake-scene\" wrote, as a game that ships it would",           \
            .text = (destination)                                                                            \
    }

/* Reads and checks the file. Returns false, having printed why, if it is not sound. The caller frees `data`.
 */
bool model_file_load(const char *path, sough_saved_model *out);
