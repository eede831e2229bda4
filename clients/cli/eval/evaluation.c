#include "clients/cli/eval/evaluation.h"

#include <string.h>

#include "clients/c/replica.h"
#include "clients/cli/eval/coverage.h"
#include "clients/cli/eval/flapping.h"
#include "lod/camera/predicted_camera.h"
#include "sim/model/tip_sample.h"
#include "sim/scene/subset.h"

#define RATE_HZ 30.0f

/* Bytes are counted after this, when the models and tiles have arrived. */
#define JOINING_S 5.0f

enum {
    VIEWER = 1,
    HEAD_START_TICKS = 150, /* the full simulation's, so that it shares no start with a contender's trees */
    CAMERA_DELAY_TICKS = 2, /* from a camera to the frame that answers it */
    FAR_TIPS = 48,
    RENDER_EVERY_TICKS = 15, /* the whole picture, to choose the sample */
    COVER_EVERY_TICKS = 5,   /* each tree of the sample */
};

/* A sampled tree in the full simulation. */
typedef struct truth {
    const sampled_tree *sampled;
    const placement *place;
    const tip_sample *tips;
    bool in_view, is_covered;
    contract_weight weight;
    vec3 *tips_m;
    float *px_per_m;
} truth;

/* The same tree as one contender drew it in the last tick. */
typedef struct drawing {
    bool drawn;
    float detail;
    vec3 *errors_m;
    flapping flapping; /* with no points unless it is cloth */
} drawing;

typedef struct poser {
    tip_poser joints;
    LIST(vec3) tips_m, errors_m;
} poser;

/* A forest in this process, and its one client. */
typedef struct local_forest {
    session_host *host;
    session *session;
} local_forest;

typedef struct entry {
    contender *contender; /* NULL for the one that measures what a viewer is sent with no tree simulated */
    bool sampled_only;    /* simulating all in view would take too long, so its costs are scaled up */
    local_forest forest;
    replica replica;
    bool sound;
    double weighted_joint_steps; /* each sampled tree's, times the trees that it stands for */
    double bytes, busy_share, longest_tick_share;
    drawing *drawings;
    LIST(observation) observations;
} entry;

typedef struct run {
    evaluation *e;
    uint32_t ticks, tick;
    camera camera;
    tree_sample sample;
    LIST(uint32_t) in_view; /* at any time */
    ray_caster caster;      /* zeroed without occlusion */
    scene sampled_scene;
    tip_sample *tip_samples; /* for each model, a few tips and then all */
    local_forest full;
    truth *truths;
    entry *entries;
    size_t entry_count;
    poser *posers;
} run;

/* Handles it at once. It can fail only by a fault of this program. */
static void ask(const local_forest *f, request r)
{
    if (!session_ask(f->session, (client_rights){.is_admin = true}, &r, &(error){0}))
        abort();
    do
        host_serve(f->host, true);
    while (host_has_work(f->host, true));
}

static local_forest open_forest(const ticker_def *def, ticker_send *send, void *context)
{
    session_host *h = host_new(&(host_def){*def, .send = send, .context = context}, &(error){0});
    const local_forest f = {h, session_open(&h->sessions, VIEWER)};
    ask(&f, (request){REQUEST_HELLO, .hello = {WIRE_PROTOCOL, ENCODING_COMPACT, .kinds = UINT32_MAX}});
    return f;
}

static void discard(void *context, uint64_t viewer_id, buffer messages)
{
    (void)context, (void)viewer_id;
    buffer_free(&messages);
}

static void truth_job(void *context, size_t item, int worker)
{
    const run *r = context;
    truth *t = &r->truths[item];
    const frustum view = frustum_of(&r->camera);
    t->in_view = frustum_touches(&view, t->sampled->bounds);
    t->is_covered &= t->in_view && r->tick % COVER_EVERY_TICKS != 0;
    if (!t->in_view)
        return;
    if (!r->caster.scene) {
        t->weight.pairs = t->sampled->weight;
    } else if (!t->is_covered) {
        const coverage covered = coverage_of_tree(&r->caster, &r->camera, t->sampled->tree, r->tick);
        t->weight = (contract_weight){covered.shown_share >= CONTRACT_SHOWN_SHARE ? t->sampled->weight : 0.0f,
                                      covered.picture_share * t->sampled->weight};
        t->is_covered = true;
    }
    tip_sample_pose(t->tips, t->place, ticker_pose(r->full.host->ticker, t->sampled->tree), VEC3_ZERO,
                    &r->posers[worker].joints, t->tips_m);
    const vec3 eye_m = vec3_sub(r->camera.eye_m, t->place->position_m);
    const float focal_px = camera_focal_px(&r->camera);
    for (uint32_t i = 0; i < t->tips->tip_count; i++)
        t->px_per_m[i] = focal_px / maxf(vec3_distance(t->tips_m[i], eye_m), 1);
}

static void observe(const run *r, entry *en, size_t index, const frame *latest, poser *p)
{
    const truth *t = &r->truths[index];
    drawing *last = &en->drawings[index];
    const bool was_drawn = last->drawn;
    const placement *place = t->in_view ? replica_tree(&en->replica, t->place->id) : NULL;
    last->drawn = place && replica_skeleton(&en->replica, place->model);
    if (!last->drawn)
        return;
    const tree_record *record = replica_record(&en->replica, place->id, 0);
    pose_source source = record ? record->pose : (pose_source){0};
    vec3 grid_m_s = replica_grid_wind_m_s(&en->replica, place, replica_skeleton(&en->replica, place->model),
                                          (double)latest->tick);
    if (en->contender->without_leaning) {
        grid_m_s = VEC3_ZERO;
        memset(source.winds_m_s, 0, sizeof source.winds_m_s);
    }
    vec3 *tips_m = LIST_RESERVE(p->tips_m, t->tips->tip_count);
    tip_sample_pose(t->tips, place, &source, grid_m_s, &p->joints, tips_m);

    vec3 *errors_m = LIST_RESERVE(p->errors_m, t->tips->tip_count);
    for (uint32_t i = 0; i < t->tips->tip_count; i++)
        errors_m[i] = vec3_sub(tips_m[i], t->tips_m[i]);
    const float flapping_px = flapping_split(
        &last->flapping, &(flapping_tick){tips_m, t->tips_m, t->px_per_m, 1 / RATE_HZ, !was_drawn}, errors_m);

    float error_px2 = flapping_px * flapping_px, jump_px2 = 0;
    for (uint32_t i = 0; i < t->tips->tip_count; i++) {
        const vec3 error_m = errors_m[i], jump_m = vec3_sub(error_m, last->errors_m[i]);
        const float weight = t->px_per_m[i] * t->px_per_m[i] / (float)t->tips->tip_count;
        error_px2 += weight * vec3_dot(error_m, error_m);
        jump_px2 += weight * vec3_dot(jump_m, jump_m);
        last->errors_m[i] = error_m;
    }
    LIST_PUSH(
        en->observations,
        (observation){
            .tick = r->tick,
            .band = (uint8_t)band_at(vec3_distance(t->sampled->bounds.centre_m, r->camera.eye_m)),
            .is_past_grace = path_since_jump_s(r->e->path, (float)r->tick / RATE_HZ) >= JOIN_GRACE_S,
            .switching = was_drawn && (source.detail != last->detail || (record && record->is_switching)),
            .kept = sqrtf(error_px2) <= latest->tolerance_px,
            .weight = t->weight,
            .error_px = sqrtf(error_px2),
            .jump_px = sqrtf(jump_px2),
        });
    last->detail = source.detail;
}

static void receive(void *context, uint64_t viewer_id, buffer messages)
{
    (void)viewer_id;
    entry *en = context;
    en->bytes += (double)messages.size;
    en->sound &= replica_feed(&en->replica, messages.data, messages.size);
    buffer_free(&messages);
}

/* A stepped clock would catch every late tree up at once. Make them queue as they do on two idle cores, for
 * as long as those could carry the viewer. */
static void pace_catching_up(ticker *t)
{
    const governor idle = governor_open(RATE_HZ, 2);
    t->governor.catch_up_budget = t->viewers.items[0]->relevancy.cost < idle.allowance
                                      ? TUNING.most_catch_up * idle.nominal_cost
                                      : INFINITY;
}

static void advance_entry(const run *r, entry *en)
{
    camera c = path_camera(r->e->path, ((float)r->tick - CAMERA_DELAY_TICKS) / RATE_HZ);
    c.tolerance_px = en->contender ? en->contender->tolerance_px : c.tolerance_px;
    c.occlusion = r->caster.scene && !en->sampled_only;
    if (r->e->leaf_opacity > 0 && en->contender && !en->contender->without_stating_opacity)
        c.leaf_opacity = r->e->leaf_opacity;
    if (r->tick == (uint32_t)(JOINING_S * RATE_HZ))
        en->bytes = 0;
    ask(&en->forest, (request){REQUEST_CAMERA, .camera = c});
    ticker *t = en->forest.host->ticker;
    const bool timed = r->e->joint_steps_a_tick > 0;
    if (!timed && policy_follows_motion(&t->def.policy))
        pace_catching_up(t);
    const uint64_t steps_before = timed ? t->lods.joint_steps : 0;
    host_tick(en->forest.host, (float)en->busy_share);
    if (timed)
        en->busy_share = (double)(t->lods.joint_steps - steps_before) / r->e->joint_steps_a_tick;
    for (uint32_t i = 0; en->sampled_only && i < r->sample.trees.count; i++)
        en->weighted_joint_steps += r->sample.trees.items[i].weight * (double)ticker_tree_joint_steps(t, i);
    en->longest_tick_share = fmax(en->longest_tick_share, en->busy_share);
}

static void entry_job(void *context, size_t item, int worker)
{
    const run *r = context;
    entry *en = &r->entries[item];
    if (en->sampled_only)
        advance_entry(r, en);
    const frame *latest = replica_frame(&en->replica, 0);
    if (!latest || !en->contender)
        return;
    ask(&en->forest, (request){REQUEST_ACK, .acknowledged_frame = latest->number});
    if (path_since_jump_s(r->e->path, (float)r->tick / RATE_HZ) >= JOIN_GRACE_S)
        en->contender->reported_px = maxf(en->contender->reported_px, latest->tolerance_px);
    en->contender->trees_streamed += (double)latest->record_count / r->ticks;
    for (size_t i = 0; i < r->sample.trees.count; i++)
        observe(r, en, i, latest, &r->posers[worker]);
}

static void change_wind(const run *r)
{
    for (const timed_wind *next = r->e->winds; next && next < r->e->winds + r->e->wind_count; next++) {
        if (r->tick != (uint32_t)(next->time_s * RATE_HZ))
            continue;
        request change = {REQUEST_EDIT, .edit = edit_blank(EDIT_WIND)};
        change.edit.speed_m_s = next->speed_m_s;
        change.edit.direction_deg = fmodf(r->e->scene->wind.direction_deg + next->turn_deg, 360);
        ask(&r->full, change);
        for (size_t i = 0; i < r->entry_count; i++)
            ask(&r->entries[i].forest, change);
    }
}

/* Since before the first tick, or the trees would spring upright as the trial began. */
static void shed_leaves(const evaluation *e, const local_forest *f)
{
    f->host->ticker->rules.world.autumn = (autumn){e->autumn_share, .to_share = e->autumn_share};
    forecast_forget(&f->host->ticker->forecast);
}

static void choose_sample(run *r)
{
    const evaluation *e = r->e;
    exposure *exposures = sample_expose(e->scene, e->path, r->ticks, RATE_HZ);
    float *pixels = NULL;
    for (uint32_t tree = 0; tree < e->scene->tree_count; tree++)
        if (exposures[tree].ticks)
            LIST_PUSH(r->in_view, tree);
    if (r->in_view.count && !e->without_occlusion && !e->sampled_only) {
        r->caster = (ray_caster){e->scene, e->leaf_opacity > 0 ? e->leaf_opacity : NAN,
                                 .autumn_share = e->autumn_share};
        ray_caster_open(&r->caster, r->in_view.items, (uint32_t)r->in_view.count, &e->workers);
        pixels = NEW(float, e->scene->tree_count);
        for (uint32_t tick = RENDER_EVERY_TICKS / 2; tick < r->ticks; tick += RENDER_EVERY_TICKS) {
            const camera view = path_camera(e->path, (float)tick / RATE_HZ);
            coverage_render(&r->caster, &view, tick, &e->workers, pixels);
        }
    }
    r->sample = sample_trees(e->scene, exposures, pixels, e->trees_per_ring);
    FREE_ALL(exposures, pixels);
}

static void start_full(run *r)
{
    const scene *s = r->e->scene;
    const size_t count = r->sample.trees.count;
    r->tip_samples = NEW(tip_sample, 2 * (size_t)s->model_count);
    for (size_t i = 0; i < 2 * (size_t)s->model_count; i++)
        r->tip_samples[i] = sample_tips(s->models[i / 2].model, i % 2 ? UINT32_MAX : FAR_TIPS);
    uint32_t *trees = NEW(uint32_t, count);
    r->truths = NEW(truth, count);
    for (size_t i = 0; i < count; i++) {
        const sampled_tree *sampled = &r->sample.trees.items[i];
        const placement *place = &s->trees[trees[i] = sampled->tree];
        const tip_sample *tips = &r->tip_samples[2 * place->model + sampled->near];
        r->truths[i] =
            (truth){sampled, place, tips, .tips_m = NEW(vec3, tips->tip_count), NEW(float, tips->tip_count)};
    }
    r->sampled_scene = scene_subset(s, trees, (uint32_t)count);

    ticker_def def = ticker_default_def(s);
    def.parallel = r->e->workers;
    def.stepped = true;
    def.sibling = r->e->sibling;
    r->full = open_forest(&def, discard, NULL);
    shed_leaves(r->e, &r->full);
    ticker_hold_whole(r->full.host->ticker, trees, count);
    free(trees);
    while (ticker_now(r->full.host->ticker) < HEAD_START_TICKS)
        host_tick(r->full.host, 0);
}

static void start_entry(run *r, contender *c)
{
    entry *en = &r->entries[r->entry_count++];
    *en = (entry){.contender = c,
                  .sampled_only = !c || r->e->sampled_only || !policy_follows_motion(&c->policy),
                  .replica.rate_hz = RATE_HZ,
                  .sound = true};
    ticker_def def = ticker_default_def(en->sampled_only ? &r->sampled_scene : r->e->scene);
    def.policy = c ? c->policy : def.policy;
    def.stepped = r->e->joint_steps_a_tick == 0;
    def.first_tick = HEAD_START_TICKS;
    def.sibling = r->full.host->ticker;
    def.parallel = en->sampled_only ? (parallel){0} : r->e->workers;
    en->forest = open_forest(&def, receive, en);
    shed_leaves(r->e, &en->forest);
    if (c)
        c->trees_streamed = 0;
    view_options options = view_default_options();
    if (!c) {
        options.cut = -1;
        options.leaves = LEAVES_PARTICLES;
    }
    ask(&en->forest, (request){REQUEST_OPTIONS, .options = options});
    en->drawings = NEW(drawing, r->sample.trees.count);
    for (size_t i = 0; c && i < r->sample.trees.count; i++) {
        const tree_model *model = r->e->scene->models[r->truths[i].place->model].model;
        const uint32_t count = r->truths[i].tips->tip_count;
        en->drawings[i].errors_m = NEW(vec3, count);
        en->drawings[i].flapping =
            flapping_open(model->soft && soft_model_traits(model)->kind == SOFT_CLOTH ? count : 0);
    }
}

static void score_entry(const run *r, const entry *en)
{
    const entry *idle = &r->entries[r->entry_count - 1];
    const double joint_steps = (double)ticker_stats(en->forest.host->ticker).joint_steps;
    const double scale = en->sampled_only && joint_steps > 0 ? en->weighted_joint_steps / joint_steps : 1;
    const double received = en->sampled_only ? idle->bytes + (en->bytes - idle->bytes) * scale : en->bytes;
    const double seconds = r->ticks / RATE_HZ;
    contender *c = en->contender;
    c->score = score_observations(en->observations.items, en->observations.count, r->ticks, RATE_HZ);
    c->joint_steps = round(joint_steps * scale);
    c->trees_streamed = en->sampled_only ? NAN : c->trees_streamed;
    c->kbit_s = received / 125 / (seconds > JOINING_S ? seconds - JOINING_S : seconds);
    r->e->longest_tick_share = maxf(r->e->longest_tick_share, (float)en->longest_tick_share);
}

static void free_run(run *r)
{
    for (entry *en = r->entries; en < r->entries + r->entry_count; en++) {
        for (size_t i = 0; i < r->sample.trees.count; i++) {
            free(en->drawings[i].errors_m);
            flapping_close(&en->drawings[i].flapping);
        }
        FREE_ALL(en->drawings, en->observations.items);
        replica_free(&en->replica);
        host_free(en->forest.host);
    }
    for (size_t i = 0; i < r->sample.trees.count; i++) {
        FREE_ALL(r->truths[i].tips_m, r->truths[i].px_per_m);
    }
    for (size_t i = 0; i < 2 * (size_t)r->e->scene->model_count; i++)
        tip_sample_free(&r->tip_samples[i]);
    for (poser *p = r->posers; p < r->posers + parallel_width(&r->e->workers); p++) {
        tip_poser_free(&p->joints);
        FREE_ALL(p->tips_m.items, p->errors_m.items);
    }
    host_free(r->full.host);
    if (r->caster.scene)
        ray_caster_close(&r->caster);
    free(r->in_view.items);
    scene_subset_free(&r->sampled_scene);
    FREE_ALL(r->tip_samples, r->truths, r->entries, r->posers, r->sample.trees.items);
}

static void play(run *r)
{
    const evaluation *e = r->e;
    for (r->tick = 0; r->tick < r->ticks; r->tick++) {
        r->camera = path_camera(e->path, (float)r->tick / RATE_HZ);
        change_wind(r);
        host_tick(r->full.host, 0);
        parallel_for(&e->workers, r->sample.trees.count, truth_job, r);
        /* A whole scene's tick is long enough to share out. The sampled ones each take a thread. */
        for (size_t i = 0; i < r->entry_count; i++)
            if (!r->entries[i].sampled_only)
                advance_entry(r, &r->entries[i]);
        parallel_for(&e->workers, r->entry_count, entry_job, r);
        if (e->progress)
            e->progress(e->progress_context, (double)r->tick / r->ticks);
    }
}

bool evaluation_run(evaluation *e, contender *contenders, size_t count, error *err)
{
    run r = {.e = e, .ticks = (uint32_t)roundf(e->seconds * RATE_HZ)};
    choose_sample(&r);
    if (r.sample.trees.count == 0)
        return error_set(
            err, "no tree is in view along the path; give one that looks at the trees with --path FILE");
    e->trees_sampled = r.sample.trees.count;
    e->joint_steps_in_view = r.sample.joint_ticks;
    r.posers = NEW(poser, (size_t)parallel_width(&e->workers));
    r.entries = NEW(entry, count + 1);
    start_full(&r);
    bool any_scaled = false;
    for (size_t i = 0; i < count; i++) {
        start_entry(&r, &contenders[i]);
        any_scaled |= r.entries[i].sampled_only;
    }
    if (any_scaled)
        start_entry(&r, NULL);

    play(&r);
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        score_entry(&r, &r.entries[i]);
        if (!r.entries[i].sound)
            sound = error_set(err, "the client refused the stream: %s", r.entries[i].replica.error.text);
    }
    free_run(&r);
    return sound;
}

void contenders_free(contender *contenders, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(contenders[i].score.p95_px_by_second);
}

bool contender_passes(const contender *c)
{
    return c->score.p95_px <= c->tolerance_px && c->score.jump_px < 0.5f * c->tolerance_px;
}
