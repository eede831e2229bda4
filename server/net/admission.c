#include "server/net/admission.h"

#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "server/net/load_balancing.h"

#define MOST_DEBT_S 0.25
#define LEAST_DEBT_ALLOWED 50.0 /* room for one large and costly message */

enum {
    OWN_DESCRIPTORS = 32,  /* the loop's and the state file's, with room to spare */
    SPARE_DESCRIPTORS = 8, /* for the token file, and for telling a newcomer why not */
};

/* At the limit libuv drops connections without a word, so we stop short of it. A new descriptor is the lowest
 * that is free, which also shows any that were inherited. */
static bool is_short_of_descriptors(connection *c)
{
    uv_os_fd_t descriptor;
    struct rlimit files;
    if (uv_fileno((uv_handle_t *)&c->tcp, &descriptor) != 0 || getrlimit(RLIMIT_NOFILE, &files) != 0)
        return false;
    const rlim_t counted = c->net->traffic.sockets + OWN_DESCRIPTORS;
    return (counted > (rlim_t)descriptor ? counted : (rlim_t)descriptor) + SPARE_DESCRIPTORS >=
           files.rlim_cur;
}

void admission_of_socket(connection *c)
{
    net *n = c->net;
    const bool short_of_descriptors = is_short_of_descriptors(c);
    if (short_of_descriptors) {
        n->traffic.descriptor_shortages++;
        connection_note(c, JOURNAL_ERROR, "descriptors", NULL,
                        "out of file descriptors; raise the limit with ulimit -n, or systemd's LimitNOFILE");
    }
    /* The oldest makes way, so that idle sockets cannot keep anyone out. */
    connection *oldest = TAILQ_FIRST(&n->strangers);
    const bool crowded = n->traffic.sockets - n->counts.connections > (uint64_t)n->def.limits.connections;
    c->lacks_descriptor = short_of_descriptors && (oldest == c || oldest->lacks_descriptor);
    if (oldest != c && (crowded || short_of_descriptors))
        connection_evict(oldest, "full", "too many connections are yet to say hello");
}

static int64_t connections_of_player(const net *n, const char *player)
{
    int64_t count = 0;
    size_t cursor = 0;
    for (const connection *c; (c = id_map_next(&n->connections, &cursor));)
        count += c->joined && c->pass.is_signed && strcmp(c->pass.name, player) == 0;
    return count;
}

static bool is_full(const net *n)
{
    return n->counts.connections >= (uint64_t)n->def.limits.connections;
}

const char *admission_obstacle(const net *n)
{
    return n->draining ? "shutdown" : is_full(n) ? "full" : n->vitals.overloaded ? "overloaded" : NULL;
}

bool admission_check_token(const net *n, bytes token, bool is_proxied, pass *out, error *err)
{
    if (n->keyring.count == 0 && is_proxied && !n->def.insecure)
        return error_set(err,
                         "this daemon has no tokens, so it refuses whoever may have come through a proxy; "
                         "start it with --tokens FILE");
    return keyring_admit(&n->keyring, token, (double)time(NULL), out, err);
}

bool admission_of_hello(connection *c, const request *r)
{
    const net *n = c->net;
    error err;
    if (!admission_check_token(n, r->hello.token, c->is_proxied, &c->pass, &err))
        connection_drop(c, "unauthorized", err.text);
    else if (c->pass.is_signed && connections_of_player(n, c->pass.name) >= n->def.limits.player_connections)
        connection_drop(c, "full", "this player has too many connections; close one");
    else if (n->draining)
        connection_send_away(c, "shutdown", "the daemon is stopping");
    else if (is_full(n) || c->lacks_descriptor)
        connection_send_away(c, "full", "the daemon has all the clients that it can take; try again later");
    return !c->ending;
}

bool admission_charge(connection *c, double cost)
{
    /* A stepped clock goes as fast as its clients ask. */
    if (c->net->def.stepped)
        return true;
    /* One that is in debt is not read until it has paid, so only one that never waits gets this far. */
    const double rate = c->net->def.limits.requests_per_s;
    c->credit -= cost;
    if (c->credit > -fmax(MOST_DEBT_S * rate, LEAST_DEBT_ALLOWED))
        return true;
    error why;
    error_set(&why, "messages came faster than %g a second; wait for answers before sending more", rate);
    connection_drop(c, "too_fast", why.text);
    return false;
}

const char *admission_refusal(connection *c, const request *r, error *err)
{
    const role needed = request_rule_of(r).needs;
    if (c->pass.role < needed) {
        c->net->traffic.requests_refused++;
        error_set(err, "that needs a token for %s, and this one is for %s", role_name(needed),
                  role_name(c->pass.role));
        return "forbidden";
    }
    const double furthest_m = c->net->def.limits.view_distance_m;
    if (r->kind == REQUEST_CAMERA && r->camera.view_distance_m > (float)furthest_m) {
        error_set(err, "\"view_distance_m\" is %g; this daemon allows up to %g", r->camera.view_distance_m,
                  furthest_m);
        return "invalid";
    }
    return NULL;
}

bool admission_of_viewer(connection *c, const request *r)
{
    if (r->kind == REQUEST_CAMERA) {
        c->has_region = true;
        c->region = region_at(r->camera.eye_m);
    }
    if (c->watching || (r->kind != REQUEST_CAMERA && r->kind != REQUEST_PINS))
        return true;
    if (c->net->vitals.overloaded)
        connection_send_away(c, "overloaded", "the daemon has no time for another viewer; try again later");
    else
        c->watching = load_balancing_of_viewer(c);
    return c->watching;
}

void admission_reload(net *n)
{
    keyring fresh;
    error err;
    if (!keyring_load(&fresh, n->def.tokens_path, n->def.tokens_text, &err)) {
        n->traffic.reloads_failed++;
        journal_write(n->def.journal, (journal_entry){JOURNAL_ERROR, .event = "reload"},
                      "%s; the old tokens stay in force", err.text);
        return;
    }
    free(n->keyring.items);
    n->keyring = fresh;
    size_t cursor = 0;
    for (connection *c; fresh.count && (c = id_map_next(&n->connections, &cursor));)
        if (c->joined && !keyring_renew(&fresh, &c->pass))
            connection_drop(c, "unauthorized", "the token has been withdrawn");
    journal_write(n->def.journal, (journal_entry){JOURNAL_INFO, .event = "reload"},
                  "%zu tokens and keys are in force", fresh.count);
}
