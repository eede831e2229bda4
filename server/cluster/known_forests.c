#include "server/cluster/known_forests.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_name(known_forests *k, const char *host, const char *port)
{
    server_name name;
    snprintf(name.text, sizeof name.text, "%.240s:%.5s", host, port);
    LIST_PUSH(k->servers, name);
}

/* Only an address of this machine can be bound. */
static bool is_this_machine(const struct addrinfo *address)
{
    const int probe = socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    const bool is_bound = bind(probe, address->ai_addr, address->ai_addrlen) == 0;
    close(probe);
    return is_bound;
}

/* A server is recorded by its name and by its addresses, since it is often given a new name as others join
 * it. */
static void add_server(known_forests *k, const char *url)
{
    const server_address given = servers_address_of(url);
    add_name(k, given.host, given.port);
    struct addrinfo *found = NULL;
    if (getaddrinfo(given.host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        char number[INET6_ADDRSTRLEN];
        if (is_this_machine(each))
            add_name(k, "localhost", given.port);
        else if (getnameinfo(each->ai_addr, each->ai_addrlen, number, sizeof number, NULL, 0,
                             NI_NUMERICHOST) == 0)
            add_name(k, number, given.port);
    }
    freeaddrinfo(found);
}

forest_path known_forests_path(const known_forests *k, uint64_t world)
{
    forest_path path;
    snprintf(path.text, sizeof path.text, "%s/%" PRIu64, k->cluster_folder, world);
    return path;
}

static void path_of_server(const known_forests *k, uint64_t world, size_t server, char out[PATH_MAX])
{
    snprintf(out, PATH_MAX, "%s/%s", known_forests_path(k, world).text, k->servers.items[server].text);
}

static bool was_on_these_servers(const known_forests *k, uint64_t world)
{
    for (size_t i = 0; i < k->servers.count; i++) {
        char path[PATH_MAX];
        path_of_server(k, world, i, path);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

bool known_forests_read(known_forests *k, const char *folder, const char *cluster_name,
                        const server_list *servers, error *err)
{
    *k = (known_forests){0};
    if (snprintf(k->cluster_folder, sizeof k->cluster_folder, "%s/known-forests-1/%s", folder,
                 cluster_name) >= (int)sizeof k->cluster_folder)
        return error_set(err, "the state folder's path is too long; give --state-folder a shorter one");
    for (int i = 0; i < servers->count; i++)
        add_server(k, servers->urls[i]);
    /* A folder that cannot be read fails known_forests_prepare(), so no forest is begun for want of it. */
    DIR *listing = opendir(k->cluster_folder);
    if (!listing)
        return true;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const uint64_t world = strtoull(entry->d_name, NULL, 10);
        if (world && was_on_these_servers(k, world))
            LIST_PUSH(k->worlds, world);
    }
    closedir(listing);
    return true;
}

void known_forests_free(known_forests *k)
{
    FREE_ALL(k->servers.items, k->worlds.items);
}

bool known_forests_has(const known_forests *k, uint64_t world)
{
    LIST_EACH(const uint64_t, known, k->worlds)
        if (*known == world)
            return true;
    return false;
}

static bool cannot_write(const char *path, error *err)
{
    return error_at(err, path, 0,
                    "%s, so this daemon cannot record which forest it serves; give --state-folder a folder "
                    "that it can write, and that outlasts it",
                    strerror(errno));
}

/* Makes the names in a folder survive a power cut. */
static bool sync_folder(const char *path, error *err)
{
    const int folder = open(path, O_RDONLY | O_CLOEXEC);
    const bool is_synced = (folder >= 0 && fsync(folder) == 0) || cannot_write(path, err);
    if (folder >= 0)
        close(folder);
    return is_synced;
}

/* With any that are missing above it. */
static bool make_folder(const char *path, error *err)
{
    if (access(path, F_OK) == 0)
        return true;
    char parent[PATH_MAX] = ".";
    const char *slash = strrchr(path, '/');
    if (slash)
        snprintf(parent, sizeof parent, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    if (strcmp(parent, path) != 0 && !make_folder(parent, err))
        return false;
    return mkdir(path, 0755) == 0 || errno == EEXIST ? sync_folder(parent, err) : cannot_write(path, err);
}

bool known_forests_prepare(const known_forests *k, error *err)
{
    return make_folder(k->cluster_folder, err) &&
           (access(k->cluster_folder, R_OK | W_OK | X_OK) == 0 || cannot_write(k->cluster_folder, err));
}

bool known_forests_add(const known_forests *k, uint64_t world, error *err)
{
    const forest_path folder = known_forests_path(k, world);
    if (!make_folder(folder.text, err))
        return false;
    for (size_t i = 0; i < k->servers.count; i++) {
        char path[PATH_MAX];
        path_of_server(k, world, i, path);
        const int file = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0644);
        if (file < 0)
            return cannot_write(path, err);
        close(file);
    }
    return sync_folder(folder.text, err);
}
