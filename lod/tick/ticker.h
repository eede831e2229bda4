/* One forest and its viewers, a tick at a time. It knows no socket, clock or thread: the daemon, bake, eval
 * and the tests all drive it. One thread at a time may call these. */
#pragma once

#include "lod/error/policy.h"
#include "lod/tick/vitals.h"
#include "proto/base/buffer.h"
#include "proto/wire/edit.h"
#include "proto/wire/framing.h"
#include "proto/wire/touch.h"
#include "sim/scene/scene.h"

typedef struct ticker ticker;
typedef struct waiting_edit waiting_edit;
typedef struct world_rules world_rules;

enum {
    TICKER_MOST_PINNED_TREES = 4096
};

typedef struct ticker_def {
    const scene *scene; /* borrowed */
    parallel parallel;
    float rate_hz;
    uint32_t lod_window_ticks;
    policy policy;
    /* Time waits for the viewers: no frame is skipped, models and tiles go at once and whole, and the
     * governor is off. The bytes then depend on the calls alone. */
    bool stepped;
    bool paced_catch_up; /* even so, late trees queue for their turn as they do on a two-core daemon */
    uint64_t first_tick;
    /* A ticker of the same scene and rate, whose measurements of the models are copied rather than redone. */
    const ticker *sibling;
    uint32_t most_pinned_trees; /* for each viewer */
    /* These two are only reported, in the vitals. Without a clock, stages are not timed. */
    float loosest_px;
    double (*now_s)(void);
    /* Told of stored edits that no longer fit the scene. May be NULL. */
    void (*warn)(void *context, const char *text);
    void *warn_context;
    /* Told of an edit that was accepted and will not apply after all. May be NULL. */
    void (*cancelled)(void *context, const waiting_edit *w, const char *cause);
    void *cancelled_context;
} ticker_def;

ticker_def ticker_default_def(const scene *s);

/* Measures the scene's models, which takes some tens of milliseconds each. */
ticker *ticker_new(const ticker_def *def);
void ticker_free(ticker *t);

/* The caller chooses `viewer_id`. Calls that name an unknown one do nothing. A viewer is sent nothing until
 * it has a camera or a pin. */
void ticker_join(ticker *t, uint64_t viewer_id, pose_encoding encoding);
void ticker_compress(ticker *t, uint64_t viewer_id, bytes cached_hashes);     /* its models and tiles */
void ticker_spare_models(ticker *t, uint64_t viewer_id, bytes cached_hashes); /* without compressing */
void ticker_limit_kinds(ticker *t, uint64_t viewer_id, uint32_t kinds);       /* to trees and this set */
void ticker_leave(ticker *t, uint64_t viewer_id);
void ticker_set_camera(ticker *t, uint64_t viewer_id, const camera *c);
void ticker_set_options(ticker *t, uint64_t viewer_id, const view_options *options);
void ticker_acknowledge(ticker *t, uint64_t viewer_id, uint64_t frame_number);

/* Replaces the viewer's pins. Fails, changing nothing, on an unknown tree or past a limit. */
bool ticker_set_pins(ticker *t, uint64_t viewer_id, const pin *pins, size_t count, error *err);

/* Begins a change of wind at `tick`, which is after ticker_now(). Edits may come in any order of tick. */
void ticker_edit_wind(ticker *t, uint64_t tick, wind_edit change);

/* Edits go to these, and reports and snapshots come from them. They last as long as the ticker. */
world_rules *ticker_rules(ticker *t);

/* In place of rules_end_loading(). */
void ticker_end_loading(ticker *t);

/* Replaces the forest with a snapshot's, and keeps the tick and the viewers. On a fault, which is in `f`, the
 * forest may be only partly replaced. */
bool ticker_take_snapshot(ticker *t, const fields *f);

/* Each replaces the viewer's own, which have been checked, or fails and changes nothing. */
bool ticker_set_colliders(ticker *t, uint64_t viewer_id, bytes colliders, error *err);
bool ticker_set_grabs(ticker *t, uint64_t viewer_id, bytes grabs, error *err);

/* Sends the viewer every event after this one, or after the latest for UINT64_MAX. Those so far go to `out`,
 * and the rest with its ticks. Fails if some are no longer kept. */
bool ticker_follow_events(ticker *t, uint64_t viewer_id, uint64_t after, buffer *out, error *err);

void ticker_set_lod_window(ticker *t, uint32_t ticks);

/* Back to the first tick and the scene as it was. Viewers keep their cameras and models. */
void ticker_reset(ticker *t);

/* Takes ownership of `messages`: one or more, each with its length prefix. */
typedef void ticker_send(void *context, uint64_t viewer_id, buffer messages);

/* Moves to the next tick and calls `send`, on this thread, for each viewer that has something to be sent.
 * `busy_share` is the time that the last call took over the tick's period; the governor steers by it. */
void ticker_advance(ticker *t, float busy_share, ticker_send *send, void *context);

/* All that its ticks and the calls above have done since the start, in the units of sim/cost/work.h. */
double ticker_work(const ticker *t);

/* What its threads do in a tick on a slow machine, which is what all shares and budgets are of. */
double ticker_nominal_work(const ticker *t);

uint64_t ticker_now(const ticker *t);
forest_stats ticker_stats(const ticker *t);
ticker_vitals ticker_read_vitals(const ticker *t);
bool ticker_inspect(ticker *t, uint64_t viewer_id, uint64_t tree_id, tree_inspection *out, error *err);

/* Simulates these trees, given by their places in the scene, with nothing pruned, from now on. */
void ticker_hold_whole(ticker *t, const uint32_t *trees, size_t count);

/* The pose of a tree that is held whole, or NULL if it is not simulated. Valid until the next tick. */
const pose_source *ticker_pose(const ticker *t, uint32_t tree);

/* What a tree cost in the last tick. */
uint64_t ticker_tree_joint_steps(const ticker *t, uint32_t tree);
