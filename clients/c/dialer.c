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
    *d = (dialer){.count = 0};
    if (def->fallback_count > SOUGH_MAX_FALLBACKS)
        return error_set(err, "there are too many fallbacks; give at most %d", SOUGH_MAX_FALLBACKS);
    bool sound = add_target(d, def->address, def->port);
    for (size_t i = 0; sound && i < def->fallback_count; i++)
        sound = add_target(d, def->fallbacks[i].address, def->fallbacks[i].port);
    return sound || error_set(err, "an address or a port is wrong; start from sough_default_client_def()");
}

dial_target dialer_take(dialer *d)
{
    const dial_target next = d->redirect.port ? d->redirect : d->targets[d->current];
    d->redirected = d->redirect.port != 0;
    d->redirect.port = 0;
    return next;
}

static void set_redirect(dialer *d, const char *place)
{
    const char *colon = strrchr(place, ':');
    const size_t bracket = place[0] == '[';
    if (colon && (size_t)(colon - place) > 2 * bracket)
        set_target(&d->redirect, place + bracket, (size_t)(colon - place) - 2 * bracket,
                   strtoul(colon + 1, NULL, 10));
}

void dialer_fail(dialer *d, double now_s, double lasted_s, const char *redirect, uint64_t random_bits)
{
    if (lasted_s > STEADY_AFTER_S)
        d->failures = 0;
    if (!d->redirected)
        d->current = (d->current + 1) % d->count;
    set_redirect(d, redirect);
    /* The wait doubles with each round of the targets. Jitter keeps a restarted daemon from meeting all of
     * its viewers at once. */
    const size_t rounds = d->failures++ / d->count;
    const double wait_s = fmin(FIRST_WAIT_S * pow(2, (double)rounds), LONGEST_WAIT_S);
    d->due_s = now_s + wait_s * (1 - (double)(random_bits % 1024) / 2048);
}
