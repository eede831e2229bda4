/* This daemon's record, on its own disk, of the forests that it has served and the NATS servers that held
 * them. It is how a daemon that starts can tell servers which have lost a forest from servers which never had
 * one.
 *
 * The record is empty files, FOLDER/known-forests-1/CLUSTER/WORLD/HOST:PORT, so daemons can share a folder
 * with no lock. The 1 is the version of this layout. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "proto/base/memory.h"
#include "server/cluster/nats_urls.h"

typedef struct server_name {
    char text[SERVERS_URL_CHARS];
} server_name;

typedef struct known_forests {
    char cluster_folder[PATH_MAX / 2];
    LIST(server_name) servers;
    LIST(uint64_t) worlds; /* that these servers have held under this cluster's name */
} known_forests;

/* Reads the record, which need not exist. It resolves the servers' names, and so may wait. The caller calls
 * known_forests_free() whatever the result. */
bool known_forests_read(known_forests *k, const char *folder, const char *cluster_name,
                        const server_list *servers, error *err);
void known_forests_free(known_forests *k);

bool known_forests_has(const known_forests *k, uint64_t world);

typedef struct forest_path {
    char text[PATH_MAX / 2 + 32];
} forest_path;

/* The folder whose removal forgets that forest. */
forest_path known_forests_path(const known_forests *k, uint64_t world);

/* Fails if known_forests_add() would have nowhere to write. */
bool known_forests_prepare(const known_forests *k, error *err);

/* Returns once it is on the disk. */
bool known_forests_add(const known_forests *k, uint64_t world, error *err);
