#include "clients/c/dialer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_WAIT_S 0.25
#define LONGEST_WAIT_S 8.0

/* A daemon that welcomes a client and then turns it away must not reset the wait. */
#define STEADY_AFTER_S 10.0

static bool set_target(dial_target *t, const char *address, size_t length, unsigned long port)
{
    if (length == 0 || length >= sizeof t->address || port == 0 || port > UINT16_MAX)
        return false;
    *t = (dial_target){.port = (uint16_t)port};
    memcpy(t->address, address, length);
    return true;
}

static bool add_target(dialer *d, const char *address, uint32_t port)
{
    return address && set_target(&d->targets[d->count++], address, strlen(address), port);
}

bool dialer_open(dialer *d, const sough_client_def *def, error *err)
{
    *d = (dialer){.is_movable = def->reconnect};
    if (def->fallback_count > SOUGH_MAX_FALLBACKS)
        return error_set(err, "there are too many fallbacks; give at most %d", SOUGH_MAX_FALLBACKS);
    bool sound = add_target(d, def->address, def->port);
    for (size_t i = 0; sound && i < def->fallback_count; i++)
        sound = add_target(d, def->fallbacks[i].address, def->fallbacks[i].port);
    d->given = d->count;
    return sound || error_set(err, "an address or a port is wrong; start from sough_default_client_def()");
}

dial_target dialer_take(dialer *d)
{
    d->taken = d->redirect.port ? d->redirect : d->targets[d->current];
    d->redirected = d->redirect.port != 0;
    d->redirect.port = 0;
    return d->taken;
}

static bool set_place(dial_target *t, const char *place)
{
    const char *colon = strrchr(place, ':');
    const size_t bracket = place[0] == '[';
    return colon && (size_t)(colon - place) > 2 * bracket &&
           set_target(t, place + bracket, (size_t)(colon - place) - 2 * bracket,
                      strtoul(colon + 1, NULL, 10));
}

/* The daemon in use comes last, since it may be all that is left of the cluster. */
void dialer_forget_peers(dialer *d)
{
    d->count = d->given;
    d->targets[d->count++] = d->taken;
    d->has_fresh_peers = true;
}

void dialer_add_peer(dialer *d, const char *place)
{
    if (d->count - d->given <= WIRE_MAX_PEERS && set_place(&d->targets[d->count - 1], place))
        d->targets[d->count++] = d->taken;
}

bool dialer_has_choice(const dialer *d)
{
    return (d->count > d->given + 1 && d->failures < d->count) || (d->redirected && d->failures == 0);
}

void dialer_fail(dialer *d, double now_s, double lasted_s, const char *redirect, uint64_t random_bits)
{
    if (lasted_s > STEADY_AFTER_S)
        d->failures = 0;
    if (d->has_fresh_peers)
        d->current = d->given;
    else if (!d->redirected)
        d->current = (d->current + 1) % d->count;
    d->has_fresh_peers = false;
    /* To be sent on at the first try is no failure. */
    if (set_place(&d->redirect, redirect) && d->is_movable) {
        d->is_movable = false;
        d->due_s = now_s;
        return;
    }
    d->is_movable &= lasted_s == 0;
    /* The wait doubles with each round of the targets. Jitter keeps a restarted daemon from meeting all of
     * its viewers at once. */
    const size_t rounds = d->failures++ / d->count;
    const double wait_s = fmin(FIRST_WAIT_S * pow(2, (double)rounds), LONGEST_WAIT_S);
    d->due_s = now_s + wait_s * (1 - (double)(random_bits % 1024) / 2048);
}
