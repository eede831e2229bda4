#include "clients/cli/base/model_file.h"

#include <stdlib.h>

#include "clients/cli/base/output.h"
#include "proto/wire/baked_file.h"
#include "util/text/text.h"

enum {
    MAX_FILE_MIB = 1024
};

bool model_file_load(const char *path, sough_saved_model *out)
{
    error err;
    size_t size;
    uint8_t *data = text_load_bytes(path, MAX_FILE_MIB, &size, &err);
    if (!data) {
        output_failure("%s", err.text);
        return false;
    }
    if (!baked_file_read_assets((bytes){data, size}, NULL, NULL, &err)) {
        output_failure("%s: %s", path, err.text);
        free(data);
        return false;
    }
    *out = (sough_saved_model){data, size};
    return true;
}
