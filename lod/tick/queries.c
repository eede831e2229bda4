#include "lod/tick/queries.h"

#include <inttypes.h>
#include <string.h>

#include "lod/detail/probe.h"
#include "lod/tick/state.h"
#include "proto/base/random.h"
#include "sim/query/query.h"

/* In real time, what one query may spend on catching trees up, as a share of one thread's tick. Trees that
 * are left over only lean, and their hits say so. */
#define CATCH_UP_SHARE 0.4f

/* A query may name a tick of the last TRACK_HISTORY_S, and must be answered within this much more. */
#define GRACE_S 0.2

/* A query that names a viewer is exact but for this: float rounding, and frames that the viewer skipped. */
#define SHOWN_ACCURACY_M 0.001f

enum {
    POSED_TREES_KEPT = 768,
    POSED_BYTES_KEPT = 64 << 20,
};

struct query_context {
    forest_query *forest;
    probes probes;
    LIST(vec3) streamed, later_bends;
    LIST(float) values;
    LIST(leaf_hinge) hinges;
    LIST(transform) joints;
    struct {
        const shared_grid *grid;
        uint64_t tick;
        LIST(float) winds_m_s;
    } grids[2]; /* as recalled for the two ticks of one query */
};

void query_context_free(query_context *a)
{
    if (!a)
        return;
    forest_query_free(a->forest);
    probes_close(&a->probes);
    void *lists[] = {a->streamed.items,
                     a->later_bends.items,
                     a->values.items,
                     a->hinges.items,
                     a->joints.items,
                     a->grids[0].winds_m_s.items,
                     a->grids[1].winds_m_s.items};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        free(lists[i]);
    free(a);
}

void query_context_forget_tree(query_context *a, uint32_t tree)
{
    if (a)
        probes_forget_tree(&a->probes, tree);
}

struct query_job {
    wire_query asked; /* without its rays; once it has begun, with a tick */
    bool has_begun;
    float catch_up_work;
    size_t ray_count;
    ray *rays;
    query_hit *found;
    wire_hit *hits;
    query_progress progress;
};

query_job *query_job_new(const wire_query *asked)
{
    query_job *job = NEW(query_job, 1);
    job->asked = *asked;
    job->asked.rays = (bytes){0};
    job->ray_count = asked->rays.size / sizeof(wire_ray);
    job->rays = NEW(ray, job->ray_count);
    job->found = NEW(query_hit, asked->radius_m > 0 ? WIRE_MAX_OVERLAP_HITS : job->ray_count);
    for (size_t i = 0; i < job->ray_count; i++) {
        wire_ray r;
        memcpy(&r, asked->rays.data + i * sizeof r, sizeof r);
        job->rays[i] = (ray){r.origin_m, vec3_unit(r.direction, VEC3_UP), r.reach_m};
    }
    return job;
}

void query_job_free(query_job *job)
{
    if (!job)
        return;
    query_progress_free(&job->progress);
    free(job->rays);
    free(job->found);
    free(job->hits);
    free(job);
}

/* One turn at a job. */
typedef struct question {
    ticker *ticker;
    query_job *job;
    query_context *queries;
    const viewer *viewer; /* or NULL */
    float accuracy_m;
    double tick;
    uint64_t ticks[2]; /* on each side of it */
    float share;
} question;

static vec3 shown_grid_m_s(const question *q, int side, vec3 position_m)
{
    const shared_grid *grid = viewer_grid_at(q->viewer, q->ticks[side]);
    if (!grid || !track_encoder_has_begun(&grid->encoder))
        return VEC3_ZERO;
    query_context *a = q->queries;
    if (a->grids[side].grid != grid)
        track_encoder_recall(&grid->encoder, q->ticks[side],
                             LIST_RESERVE(a->grids[side].winds_m_s, grid->encoder.broadcast.track.count));
    a->grids[side].grid = grid;
    wind_grid recalled = grid->plan.layout;
    recalled.winds_m_s = a->grids[side].winds_m_s.items;
    return wind_grid_sample(&recalled, position_m);
}

/* As the client's decoder would have it. */
static pose_source sent_history_wood(query_context *a, const packed_tree *drawn, const skeleton *s,
                                     uint64_t tick)
{
    pose_source pose = {drawn->wood[SLOT_WINDS] ? drawn->detail : 0.0f,
                        .bends = LIST_RESERVE(a->streamed, s->joint_count), .over_lean = true};
    if (drawn->wood[SLOT_WINDS])
        track_encoder_recall(encoder_of(drawn->wood[SLOT_WINDS]), tick, (float *)pose.winds_m_s);
    for (uint32_t level = 0; (float)level < pose.detail; level++) {
        const broadcast *b = drawn->wood[SLOT_FIRST_LEVEL + level];
        track_encoder_recall(encoder_of(b), tick, LIST_RESERVE(a->values, b->track.count));
        packing_unfold(s, level, (const vec3 *)a->values.items, a->streamed.items);
    }
    return pose;
}

static packed_tree drawn_for(const question *q, uint32_t tree, int side)
{
    const relevant_tree *seen = relevancy_find(&q->viewer->relevancy, tree);
    packed_tree drawn = seen && seen->replicated ? seen->replicated->drawn : (packed_tree){0};
    sent_history_tree(&q->viewer->relevancy.history, tree, q->ticks[side], &drawn);
    if (!q->viewer->relevancy.plain)
        drawn.detail = ceilf(drawn.detail * PACKED_DETAIL_STEPS) / PACKED_DETAIL_STEPS;
    return drawn;
}

/* Returns the pose's accuracy, and adds to `work`. */
static float resolve(const question *q, uint32_t tree, int side, vec3 winds_m_s[SKELETON_ZONES], vec3 *bends,
                     float *work)
{
    ticker *t = q->ticker;
    const placement *place = world_tree(&t->rules.world, tree);
    const skeleton *s = &world_model(&t->rules.world, place)->skeleton;
    const lod_request *pushed = q->viewer ? NULL : touches_query_request(t, tree);
    *work += POSE_WORK_A_JOINT * (float)s->joint_count;
    if (q->viewer || pushed) {
        const packed_tree drawn = q->viewer ? drawn_for(q, tree, side) : lod_request_as_drawn(pushed);
        const pose_source pose = sent_history_wood(q->queries, &drawn, s, q->ticks[side]);
        *work += REPLAY_WORK_A_JOINT * (float)pose_streamed_joints(s, pose.detail);
        pose_resolve(s, place, &pose,
                     q->viewer && pose.detail < 1 ? shown_grid_m_s(q, side, place->position_m) : VEC3_ZERO,
                     winds_m_s, bends);
        if (!q->viewer)
            return 2 * tree_lod_error_m(lod_table_find(&t->lods, tree), pose.detail) + 0.005f;
        return q->viewer->relevancy.plain && drawn.wood[SLOT_FIRST_LEVEL]
                   ? SHOWN_ACCURACY_M + 2 * sqrtf(encoder_of(drawn.wood[SLOT_FIRST_LEVEL])->miss2)
                   : SHOWN_ACCURACY_M;
    }
    probe_request probed = {q->accuracy_m, .catch_up_work = q->job->catch_up_work};
    const pose_source *pose = probes_pose(&q->queries->probes, &t->forecast, tree, q->ticks[side], &probed);
    q->job->catch_up_work = probed.catch_up_work;
    *work += probed.work;
    vec3 grid_m_s = VEC3_ZERO;
    if (pose->detail == 0) {
        const weather then =
            weather_as_of(&t->rules.world.weather, (uint32_t)(ticker_now(t) - q->ticks[side]));
        grid_m_s = world_grid_wind_m_s(&then, t->rules.world.crown_height_m, place->position_m);
    }
    pose_resolve(s, place, pose, grid_m_s, winds_m_s, bends);
    return probed.accuracy_m;
}

static void add_hinges(const question *q, const packed_tree *drawn, int side, const placement *place,
                       tree_pose *out)
{
    query_context *a = q->queries;
    const skeleton *s = &world_model(&q->ticker->rules.world, place)->skeleton;
    if (!out->hinges) {
        out->hinges = LIST_RESERVE(a->hinges, s->leaf_count);
        for (uint32_t i = 0; i < s->leaf_count; i++)
            a->hinges.items[i].pitch = NAN;
        pose_joints(s, place, out->bends, LIST_RESERVE(a->joints, s->joint_count));
    }
    for (const packed_limb *limb = drawn->limbs; limb < drawn->limbs + drawn->limb_count; limb++) {
        const skeleton_limb leaves = s->limbs[limb->limb];
        const float weight = (side ? q->share : 1 - q->share) * limb->weight;
        track_encoder_recall(encoder_of(limb->hinges), q->ticks[side],
                             LIST_RESERVE(a->values, 2 * (size_t)leaves.leaf_count));
        out->work += REPLAY_WORK_A_JOINT * (float)leaves.leaf_count;
        for (size_t i = 0; i < leaves.leaf_count; i++) {
            const skeleton_leaf *leaf = &s->leaves[leaves.first_leaf + i];
            leaf_hinge *hinge = &a->hinges.items[leaves.first_leaf + i];
            if (isnan(hinge->pitch))
                *hinge = pose_particle(&s->air, leaf, a->joints.items[leaf->joint].rotation,
                                       out->winds_m_s[s->joints[leaf->joint].zone], out->time_s);
            hinge->pitch += weight * a->values.items[2 * i];
            hinge->twist += weight * a->values.items[2 * i + 1];
        }
    }
}

static uint32_t index_of(const ticker *t, const placement *place)
{
    return (uint32_t)changes_find_tree(&t->rules.world.changes, place->id);
}

static void pose_tree(void *context, const placement *place, tree_pose *out)
{
    const question *q = context;
    const world *w = &q->ticker->rules.world;
    const uint32_t tree = index_of(q->ticker, place), joints = world_model(w, place)->skeleton.joint_count;
    const tree_change *change = changes_of(&w->changes, tree);
    out->time_s = q->tick / w->weather.rate_hz;
    out->severed = change ? change->severed : NULL;
    out->shed_share = world_shed_share(w, tree);
    out->accuracy_m = resolve(q, tree, 0, out->winds_m_s, out->bends, &out->work);
    if (q->share > 0) {
        vec3 later_m_s[SKELETON_ZONES], *later = LIST_RESERVE(q->queries->later_bends, joints);
        resolve(q, tree, 1, later_m_s, later, &out->work);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            out->winds_m_s[zone] = vec3_mix(out->winds_m_s[zone], later_m_s[zone], q->share);
        for (uint32_t i = 0; i < joints; i++)
            out->bends[i] = vec3_mix(out->bends[i], later[i], q->share);
    }
    for (int side = 0; q->viewer && side < 1 + (q->share > 0); side++) {
        const packed_tree drawn = drawn_for(q, tree, side);
        if (drawn.limb_count)
            add_hinges(q, &drawn, side, place, out);
    }
}

static uint64_t pose_key(void *context, const placement *place)
{
    const question *q = context;
    const tree_change *change = changes_of(&q->ticker->rules.world.changes, index_of(q->ticker, place));
    uint64_t words[] = {0, 0, q->viewer ? q->viewer->id + 1 : 0, change ? change->revision : 0};
    memcpy(&words[0], &q->tick, sizeof q->tick);
    memcpy(&words[1], &q->accuracy_m, sizeof q->accuracy_m);
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        key = random_seeded(key, words[i]).state;
    return key;
}

static size_t planted_in(void *context, int32_t tile_x, int32_t tile_z, const placement **trees)
{
    const tile_changes *changed =
        changes_in(&((const question *)context)->ticker->rules.world.changes, (tile_key){tile_x, tile_z});
    *trees = changed ? changed->planted.items : NULL;
    return changed ? changed->planted.count : 0;
}

static bool is_removed(void *context, uint64_t tree)
{
    const changes *c = &((const question *)context)->ticker->rules.world.changes;
    if (c->planting_revision == 0)
        return false;
    const int64_t found = changes_find_tree(c, tree);
    const tree_change *change = found < 0 ? NULL : changes_of(c, (uint32_t)found);
    return found < 0 || (change && change->removed);
}

static bool is_blown(void *context, int32_t tile_x, int32_t tile_z)
{
    const world *w = &((const question *)context)->ticker->rules.world;
    const vec3 centre_m = {((float)tile_x + 0.5f) * SCENE_TILE_M, 0, ((float)tile_z + 0.5f) * SCENE_TILE_M};
    field_search near = field_search_start(&w->weather.field_index, centre_m,
                                           0.5f * SCENE_TILE_M + 2 * w->changes.reach_m, false);
    return field_search_next(&near) >= 0;
}

static void show_falls_at(const ticker *t, double tick)
{
    for (size_t i = 0; i < t->rules.wreck->falls.count; i++) {
        const falling_piece *piece = t->rules.wreck->falls.items[i];
        if (piece->launched)
            debris_show_at(t->rules.wreck->debris, piece_id(piece->tree, piece->joint),
                           wreckage_pose_at(t->rules.wreck, piece, tick));
    }
}

static bool begin_job(const ticker *t, query_job *job, error *err)
{
    const double now = (double)ticker_now(t), tick = isnan(job->asked.tick) ? now : job->asked.tick;
    const double oldest = fmax(now - ceil(TRACK_HISTORY_S * t->def.rate_hz), (double)t->def.first_tick);
    if (tick > now || tick < oldest)
        return error_set(err, "tick %.10g is not in the last second; name one from %.0f to %.0f, or none",
                         tick, oldest, now);
    job->has_begun = true;
    job->asked.tick = tick;
    job->catch_up_work = t->def.stepped ? INFINITY : CATCH_UP_SHARE * WORK_A_THREAD_SECOND / t->def.rate_hz;
    return true;
}

static bool is_in_time(const ticker *t, const query_job *job, error *err)
{
    const double age_s = ((double)ticker_now(t) - job->asked.tick) / t->def.rate_hz;
    if (age_s >= 0 && age_s <= TRACK_HISTORY_S + GRACE_S && job->asked.tick >= (double)t->def.first_tick)
        return true;
    if (job->asked.radius_m > 0)
        return error_set(err,
                         "the overlap takes more than this client's share of the %g s for which its tick is "
                         "kept; use a smaller radius",
                         TRACK_HISTORY_S + GRACE_S);
    return error_set(err,
                     "%zu of these %zu rays took this client's share of the %g s for which their tick is "
                     "kept; send fewer or shorter ones",
                     job->progress.rays_done, job->ray_count, TRACK_HISTORY_S + GRACE_S);
}

static bool begin_question(ticker *t, query_job *job, question *q, error *err)
{
    const wire_query *asked = &job->asked;
    const viewer *v = asked->viewer ? ticker_find_viewer(t, asked->viewer) : NULL;
    if (asked->viewer && !(v && viewer_is_watching(v)))
        return error_set(
            err, "there is no viewer %" PRIu64 " with a camera or a pin; use the number in its welcome",
            asked->viewer);
    if (!t->queries) {
        t->queries = NEW(query_context, 1);
        t->queries->forest = forest_query_new(t->def.scene, POSED_TREES_KEPT, POSED_BYTES_KEPT);
        probes_open(&t->queries->probes);
    }
    query_context *a = t->queries;
    probes_sweep(&a->probes, &t->rules.world.weather);
    a->grids[0].grid = a->grids[1].grid = NULL;
    const double tick = asked->tick;
    *q = (question){t,
                    job,
                    a,
                    v,
                    asked->accuracy_m,
                    tick,
                    {(uint64_t)tick, (uint64_t)ceil(tick)},
                    (float)(tick - floor(tick))};
    return true;
}

static query_view view_of(question *q)
{
    const ticker *t = q->ticker;
    query_view view = {q,
                       q->job->asked.kinds << 1,
                       pose_tree,
                       pose_key,
                       forecast_sway_share(&t->forecast),
                       .is_blown = t->rules.world.weather.fields.count ? is_blown : NULL,
                       planted_in,
                       is_removed,
                       t->rules.world.changes.planting_revision,
                       t->rules.wreck->debris,
                       t->rules.wreck->meshes};
    view.bent_count = touches_list_bent(t, &view.bent);
    return view;
}

static wire_hit hit_for_wire(const query_hit *hit)
{
    return (wire_hit){
        hit->tree,       hit->what == HIT_MESH ? hit->id : 0,
        hit->what,       hit->joint,
        hit->leaf,       hit->at.distance_m,
        hit->at.point_m, hit->at.normal,
        hit->accuracy_m, hit->what == HIT_DEBRIS ? (uint32_t)(hit->id % SKELETON_MAX_JOINTS) : 0};
}

static query_answer answer_of(query_job *job)
{
    const bool is_overlap = job->asked.radius_m > 0;
    const size_t count = is_overlap ? job->progress.kept : job->ray_count;
    job->hits = NEW(wire_hit, count);
    for (size_t i = 0; i < count; i++)
        job->hits[i] = hit_for_wire(&job->found[i]);
    return (query_answer){(uint64_t)job->asked.tick, job->hits, count,
                          is_overlap ? job->progress.total : count};
}

query_status ticker_work_on_query(ticker *t, query_job *job, float most_work, query_answer *out, error *err)
{
    question q = {0};
    if (!(job->has_begun ? is_in_time(t, job, err) : begin_job(t, job, err)) ||
        !begin_question(t, job, &q, err) || !q.queries)
        return QUERY_REFUSED;
    const query_view view = view_of(&q);
    const wire_query *asked = &job->asked;
    job->progress.most_work = most_work;
    show_falls_at(t, q.tick);
    const bool ended =
        asked->radius_m > 0
            ? forest_query_overlap(q.queries->forest, &view, (sphere){asked->centre_m, asked->radius_m},
                                   job->found, WIRE_MAX_OVERLAP_HITS, &job->progress)
            : forest_query_cast(q.queries->forest, &view, job->rays, job->ray_count, job->found,
                                &job->progress);
    show_falls_at(t, (double)ticker_now(t));
    t->work += job->progress.work + 2 * SHAPE_TEST_WORK * (float)t->rules.wreck->falls.count;
    if (job->progress.met_too_many_triangles) {
        error_set(err,
                  "one ray or sphere meets over %d of the meshes' triangles; leave \"mesh\" out of "
                  "\"kinds\", or use simpler meshes",
                  QUERY_MAX_TRIANGLES);
        return QUERY_REFUSED;
    }
    if (ended)
        *out = answer_of(job);
    return ended ? QUERY_ANSWERED : QUERY_UNFINISHED;
}
