/* The viewer's files, read once at the start. No request then touches the disk, or can name another file. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/error.h"
#include "proto/base/memory.h"

typedef struct site_file {
    char *path; /* such as "/index.html" */
    const char *content_type;
    buffer body;
} site_file;

typedef struct site {
    LIST(site_file) files;
    size_t total_bytes;
} site;

/* Reads the regular files in and below `folder`, but not hidden ones or links. Free it even on failure. */
bool site_load(site *s, const char *folder, error *err);

/* One page that says how to build the viewer. */
void site_load_placeholder(site *s);

const site_file *site_find(const site *s, const char *path);
void site_free(site *s);
