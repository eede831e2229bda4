#include "server/web/site.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/text/text.h"

enum {
    SITE_MAX_FILES = 1024,
    SITE_MAX_BYTES = 64 << 20,
};

static const char *content_type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript"},
        {".mjs", "text/javascript"},
        {".css", "text/css"},
        {".json", "application/json"},
        {".map", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".ico", "image/x-icon"},
        {".wasm", "application/wasm"},
        {".glb", "model/gltf-binary"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < COUNT_OF(types); i++)
        if (strcmp(ending, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static buffer *add_file(site *s, const char *path)
{
    LIST_PUSH(s->files, (site_file){text_copy(path), content_type_of(path), {0}});
    return &s->files.items[s->files.count - 1].body;
}

static bool load_file(site *s, const char *path, size_t root_length, size_t size, error *err)
{
    s->total_bytes += size;
    if (s->total_bytes > SITE_MAX_BYTES || s->files.count == SITE_MAX_FILES)
        return error_at(err, path, 0, "takes the viewer past %d files or %d MiB; name only its built folder",
                        SITE_MAX_FILES, SITE_MAX_BYTES >> 20);
    uint8_t *body = buffer_extend(add_file(s, path + root_length), size);
    FILE *file = fopen(path, "rb");
    const bool read = file && body && fread(body, 1, size, file) == size;
    if (!read)
        error_at(err, path, 0, "cannot be read: %s", strerror(errno));
    if (file)
        fclose(file);
    return read;
}

static bool load_folder(site *s, const char *folder, size_t root_length, error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_at(err, folder, 0, "cannot be listed: %s", strerror(errno));
    bool loaded = true;
    for (const struct dirent *entry; loaded && (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat about;
        if (entry->d_name[0] == '.' || snprintf(path, PATH_MAX, "%s/%s", folder, entry->d_name) >= PATH_MAX ||
            lstat(path, &about) != 0)
            continue;
        if (S_ISDIR(about.st_mode))
            loaded = load_folder(s, path, root_length, err);
        else if (S_ISREG(about.st_mode))
            loaded = load_file(s, path, root_length, (size_t)about.st_size, err);
    }
    closedir(listing);
    return loaded;
}

bool site_load(site *s, const char *folder, error *err)
{
    return load_folder(s, folder, strlen(folder), err) &&
           (site_find(s, "/index.html") ||
            error_at(err, folder, 0, "has no index.html; name the viewer's built folder"));
}

void site_load_placeholder(site *s)
{
    static const char page[] =
        "<!doctype html><meta charset=utf-8><title>sough</title><link rel=icon href=data:,>\n"
        "<h1>sough is running</h1>\n"
        "<p>The forest is being served on this port, but the web viewer has not been built.\n"
        "With Node.js, run <code>npm ci &amp;&amp; npm run build</code> in the repository\n"
        "and start <code>soughd</code> again, or name a built viewer with <code>--viewer FOLDER</code>.\n";
    buffer_append(add_file(s, "/index.html"), page, sizeof page - 1);
}

const site_file *site_find(const site *s, const char *path)
{
    LIST_EACH(site_file, file, s->files)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}

void site_free(site *s)
{
    LIST_EACH(site_file, file, s->files) {
        free(file->path);
        buffer_free(&file->body);
    }
    free(s->files.items);
    *s = (site){0};
}
