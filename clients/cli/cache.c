#include "clients/cli/cache.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "clients/cli/base/output.h"
#include "util/args/args.h"
#include "util/text/text.h"

#define SUFFIX ".model"

enum {
    MAX_FILE_MIB = 64
};

static void read_model(const char *path, saved_models *models)
{
    struct stat about;
    sough_saved_model saved = {0};
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) &&
        (saved.data = text_load_bytes(path, MAX_FILE_MIB, &saved.data_size, &(error){0})))
        LIST_PUSH(*models, saved);
}

saved_models cache_read(const char *folder)
{
    saved_models models = {0};
    DIR *listing = mkdir(folder, 0777) == 0 || errno == EEXIST ? opendir(folder) : NULL;
    if (!listing) {
        fprintf(stderr, "sough: %s: cannot be used as a cache (%s)\n", folder, strerror(errno));
        return models;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *dot = strrchr(entry->d_name, '.');
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (dot && strcmp(dot, SUFFIX) == 0)
            read_model(path, &models);
    }
    closedir(listing);
    return models;
}

void cache_free(saved_models *models)
{
    for (size_t i = 0; i < models->count; i++)
        free((void *)models->items[i].data);
    free(models->items);
}

void cache_write(const char *folder, const sough_event *model)
{
    if (!model->data)
        return;
    /* Written aside and then renamed, so that programs can share the folder. */
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof path, "%s/%016" PRIx64 SUFFIX, folder, model->hash);
    snprintf(draft, sizeof draft, "%s/%ld.draft", folder, (long)getpid());
    if (output_file(draft, model->data, model->data_size) != STATUS_OK || rename(draft, path) != 0)
        unlink(draft);
}
