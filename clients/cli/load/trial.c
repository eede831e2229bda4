#include "clients/cli/load/trial.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "clients/cli/base/output.h"
#include "clients/cli/load/actor.h"
#include "proto/base/clock.h"

enum {
    ROUND_MS = 10,
    JOINS_A_ROUND = 20, /* more at once would overflow the daemon's queue of connections */
    EVENTS_A_PASS = 1024,
};

typedef struct trial {
    stage stage;
    actor *actors;
    size_t count;

    bool settled;
    daemon_reading at_settling;
    double settled_s, waited_s;

    progress shown;
    char label[160];
    double labelled_s;
    uint64_t labelled_frames;
} trial;

static void cast_group(trial *t, const viewer_group *g, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const double delay_s = g->spread_s * (double)i / (double)count;
        t->actors[t->count++] =
            (actor){.group = g, .join_after_s = g->join_s + delay_s, .leave_after_s = g->leave_s + delay_s};
    }
}

/* Evenly among those that count in the figures. */
static void choose_decoders(trial *t)
{
    size_t sound = 0, passed = 0, chosen = 0;
    for (size_t i = 0; i < t->count; i++)
        sound += !group_is_hindered(t->actors[i].group);
    for (actor *a = t->actors; a < t->actors + t->count; a++) {
        if (group_is_hindered(a->group))
            continue;
        a->decodes = 2 * ++passed * t->stage.def->decoders > (2 * chosen + 1) * sound;
        chosen += a->decodes;
    }
}

static bool plan_routes(trial *t)
{
    control *c = &t->stage.control;
    size_t counts[ROUTE_KEYS + 1] = {0}, planned[ROUTE_KEYS + 1] = {0};
    for (size_t i = 0; i < t->count; i++)
        counts[t->actors[i].group->route]++;
    const float apart_m = route_apart_m(&c->forest, counts[ROUTE_APART]);
    if (apart_m < ROUTE_APART_M)
        fprintf(stderr,
                "sough: %zu viewers do not fit %g m apart in this forest; they will be %.0f m apart\n",
                counts[ROUTE_APART], ROUTE_APART_M, apart_m);
    for (actor *a = t->actors; a < t->actors + t->count; a++) {
        const route_kind kind = a->group->route;
        a->route = route_plan(a->group, &c->forest, planned[kind]++, counts[kind]);
        if (!control_survey(c, &a->route))
            return false;
    }
    return true;
}

static bool prepare(trial *t)
{
    const trial_def *def = t->stage.def;
    if (t->stage.epoll < 0) {
        output_failure("cannot wait on sockets: %s", strerror(errno));
        return false;
    }
    for (size_t i = 0; i < def->script->groups.count; i++)
        cast_group(t, &def->script->groups.items[i], script_share(def->script, i, def->viewers));
    choose_decoders(t);
    return control_open(&t->stage.control, &def->daemon) && link_find(&def->daemon, &t->stage.target) &&
           plan_routes(t) && control_read(&t->stage.control);
}

static void show_progress(trial *t, double now_s)
{
    const stage *s = &t->stage;
    if (now_s - t->labelled_s >= 1) {
        const double frames_per_s = (double)(s->frames - t->labelled_frames) / (now_s - t->labelled_s);
        const uint64_t framed = s->figures->local ? s->figures->decoders : s->watching;
        snprintf(t->label, sizeof t->label,
                 "%" PRIu64 " viewers, %.1f frames/s each, tick %.1f ms, %" PRIu64 " errors", s->watching,
                 framed ? frames_per_s / (double)framed : 0, s->control.latest.tick_ms_p50,
                 s->figures->errors);
        t->labelled_s = now_s;
        t->labelled_frames = s->frames;
    }
    if (t->label[0])
        progress_show(&t->shown, (now_s - s->start_s) / s->def->seconds);
}

static bool do_round(trial *t, double now_s)
{
    stage *s = &t->stage;
    const double elapsed_s = now_s - s->start_s;
    if (!t->settled && elapsed_s >= s->def->settle_s) {
        t->settled = true;
        t->settled_s = now_s;
        t->at_settling = s->control.latest;
    }
    int joins = 0;
    for (actor *a = t->actors; a < t->actors + t->count; a++) {
        if (a->state == ACTOR_JOINED)
            actor_keep_time(a, s, now_s);
        else if (a->state == ACTOR_WAITING && elapsed_s >= a->join_after_s && joins++ < JOINS_A_ROUND)
            actor_join(a, s, now_s);
    }
    show_progress(t, now_s);
    return control_serve(&s->control, s->def->script, elapsed_s);
}

static void do_pass(trial *t)
{
    struct epoll_event ready[EVENTS_A_PASS];
    const double before_s = clock_now_s();
    const int count = epoll_wait(t->stage.epoll, ready, EVENTS_A_PASS, ROUND_MS);
    const double woken_s = clock_now_s();
    for (int i = 0; i < count; i++)
        actor_serve(ready[i].data.ptr, &t->stage);
    if (!t->settled)
        return;
    t->waited_s += woken_s - before_s;
    if (count > 0)
        histogram_add(&t->stage.figures->pass_ms, 1e3 * (clock_now_s() - woken_s));
}

static bool perform(trial *t)
{
    stage *s = &t->stage;
    t->shown = progress_begin(t->label);
    t->labelled_s = s->start_s = clock_now_s();
    bool going = true;
    double now_s, round_due_s = 0;
    while (going && (now_s = clock_now_s()) < s->start_s + s->def->seconds) {
        if (now_s >= round_due_s) {
            going = do_round(t, now_s);
            round_due_s = now_s + 1e-3 * ROUND_MS;
        }
        do_pass(t);
    }
    progress_end(&t->shown);
    s->figures->busy_share = t->settled ? 1 - t->waited_s / (clock_now_s() - t->settled_s) : NAN;
    return going;
}

static void dismiss(trial *t)
{
    const double end_s = clock_now_s();
    for (actor *a = t->actors; a < t->actors + t->count; a++) {
        if (a->state == ACTOR_JOINED)
            actor_leave(a, &t->stage, end_s);
        free(a->route.keys.items);
    }
}

static void add_daemon_figures(const trial *t, figures *out)
{
    const daemon_reading *last = &t->stage.control.latest, *first = t->settled ? &t->at_settling : last;
    out->ticks = (uint64_t)(last->tick - first->tick);
    out->late_ticks = (uint64_t)(last->late_ticks - first->late_ticks);
    out->tick_ms_p50 = last->tick_ms_p50;
    out->tick_ms_p99 = last->tick_ms_p99;
    out->period_ms = 1e3 * t->stage.control.period_s;
}

bool trial_run(const trial_def *def, figures *out)
{
    trial t = {.stage = {.def = def,
                         .figures = out,
                         .draw.size = sizeof(sough_draw),
                         .epoll = epoll_create1(EPOLL_CLOEXEC)},
               .actors = NEW(actor, def->viewers)};
    bool done = prepare(&t) && perform(&t);
    /* Asked before the viewers leave, and so also after every command has been answered. */
    done = done && control_read(&t.stage.control);
    dismiss(&t);
    add_daemon_figures(&t, out);
    sough_close(t.stage.control.client);
    if (t.stage.epoll >= 0)
        close(t.stage.epoll);
    FREE_ALL(t.stage.draw.instances, t.stage.draw.rows, t.stage.target.ca_pem, t.actors);
    return done;
}
