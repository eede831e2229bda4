#include "lod/query/query_poses.h"

#include <inttypes.h>

#include "lod/viewer/local_viewer.h"
#include "proto/wire/coded_model.h"
#include "sim/cost/work.h"

/* In real time, what one query may spend on catching trees up, as a share of one thread's tick. Trees that
 * are left over only lean, and their hits say so. */
#define CATCH_UP_SHARE 0.4f

/* A query that names a viewer is exact but for this: float rounding, and frames that the viewer skipped. */
#define SHOWN_ACCURACY_M 0.001f

/* Of the tolerance of a viewer that sways locally: how closely its queries are answered. */
#define LOCAL_ACCURACY_SHARE 0.5f

void query_poses_open(query_poses *poses, touched_trees *touched, const viewer_list *viewers)
{
    *poses = (query_poses){touched, .viewers = viewers};
}

void query_poses_close(query_poses *poses)
{
    queried_trees_close(&poses->trees);
    whole_trees_clear(&poses->whole);
    recall_scratch_free(&poses->recall);
    FREE_ALL(poses->later_bends.items, poses->hinges.items, poses->joints.items,
             poses->grids[0].winds_m_s.items, poses->grids[1].winds_m_s.items);
}

/* One turn at a job. */
typedef struct question {
    query_poses *poses;
    const world *world;
    query_job *job;
    const viewer *viewer; /* or NULL */
    uint64_t ticks[2];    /* on each side of the job's */
    float share;          /* of the way from the first to the second */
    float accuracy_m;     /* without a viewer */
} question;

static vec3 shown_grid_m_s(const question *q, int side, uint32_t tree)
{
    const shared_grid *grid = viewer_grid_at(q->viewer, q->ticks[side]);
    if (!grid || !track_encoder_has_begun(&grid->encoder))
        return VEC3_ZERO;
    query_poses *poses = q->poses;
    if (poses->grids[side].grid != grid)
        grid_recall(grid, q->ticks[side],
                    LIST_RESERVE(poses->grids[side].winds_m_s, grid_value_count(&grid->plan.layout)));
    poses->grids[side].grid = grid;
    wind_grid recalled = grid->plan.layout;
    recalled.winds_m_s = poses->grids[side].winds_m_s.items;
    return world_shed_wind_m_s(q->world, tree,
                               wind_grid_sample(&recalled, world_tree(q->world, tree)->position_m));
}

static recalled_tree recalled_of(const question *q, uint32_t tree, const lod_request *pushed)
{
    const placement *place = world_tree(q->world, tree);
    return (recalled_tree){q->viewer ? &q->viewer->relevancy : NULL, pushed, tree,
                           &world_model(q->world, place)->skeleton,
                           q->poses->touched->lods->forecast->calibrations[place->model].shapes};
}

/* The plant that a direct viewer's tree was drawn from at a tick, or NULL if that no longer holds the tick.
 */
static plant *plant_drawn_at(const question *q, uint32_t tree, uint64_t tick)
{
    const tree_lod *known = lod_table_find(q->poses->touched->lods, tree);
    const bool is_held = known && known->plant && tick + 1 >= q->world->weather.tick &&
                         (int64_t)(tick - plant_last_step(known->plant).start_tick) >= 0;
    return is_held ? known->plant : NULL;
}

static float drawn_detail(const question *q, uint32_t tree, int side)
{
    const recalled_tree recalled = recalled_of(q, tree, NULL);
    return recall_sent(&recalled, q->ticks[side]).detail;
}

static void resolve_direct(const question *q, uint32_t tree, int side, vec3 winds_m_s[SKELETON_ZONES],
                           vec3 *bends)
{
    const weather *w = &q->world->weather;
    const placement *place = world_tree(q->world, tree);
    const float detail = drawn_detail(q, tree, side);
    plant *drawn = detail > 0 ? plant_drawn_at(q, tree, q->ticks[side]) : NULL;
    pose_source pose = {0};
    if (drawn) {
        plant_show(drawn, w, q->ticks[side]);
        pose = *plant_pose(drawn);
        pose.detail = minf(pose.detail, detail);
    }
    pose_resolve(&world_model(q->world, place)->skeleton, place, &pose,
                 pose.detail < 1 ? shown_grid_m_s(q, side, tree) : VEC3_ZERO, winds_m_s, bends);
    if (drawn)
        plant_show(drawn, w, w->tick);
}

/* Returns the pose's accuracy, and adds to `work`. */
static float resolve(const question *q, uint32_t tree, int side, vec3 winds_m_s[SKELETON_ZONES], vec3 *bends,
                     float *work)
{
    touched_trees *touched = q->poses->touched;
    const placement *place = world_tree(q->world, tree);
    const skeleton *s = &world_model(q->world, place)->skeleton;
    const lod_request *pushed = q->viewer ? NULL : touched_trees_query(touched, tree);
    *work += POSE_WORK_A_JOINT * (float)s->joint_count;
    if (q->viewer && q->viewer->relevancy.direct) {
        resolve_direct(q, tree, side, winds_m_s, bends);
        return SHOWN_ACCURACY_M;
    }
    if (q->viewer || pushed) {
        const recalled_tree recalled = recalled_of(q, tree, pushed);
        const pose_source pose = recall_wood(&recalled, q->ticks[side], &q->poses->recall);
        pose_resolve(s, place, &pose,
                     q->viewer && pose.detail < 1 ? shown_grid_m_s(q, side, tree) : VEC3_ZERO, winds_m_s,
                     bends);
        if (!q->viewer)
            return 2 * tree_lod_error_m(lod_table_find(touched->lods, tree), pose.detail, false) + 0.005f;
        /* A plain viewer was sent what its encoder only approaches. */
        const broadcast *wood =
            q->viewer->relevancy.plain ? recall_sent(&recalled, q->ticks[side]).wood : NULL;
        return SHOWN_ACCURACY_M +
               (wood ? 2 * place->scale * sqrtf(((const wood_encoder *)wood)->miss_m2) : 0.0f);
    }
    pose_request asked = {q->accuracy_m, .catch_up_work = q->job->posing_work};
    const pose_source *pose =
        queried_trees_pose(&q->poses->trees, touched->lods->forecast, tree, q->ticks[side], &asked);
    q->job->posing_work = asked.catch_up_work;
    *work += asked.work;
    vec3 grid_m_s = VEC3_ZERO;
    if (pose->detail == 0) {
        const weather then =
            weather_as_of(&q->world->weather, (uint32_t)(q->world->weather.tick - q->ticks[side]));
        grid_m_s = world_shed_wind_m_s(
            q->world, tree, world_grid_wind_m_s(&then, q->world->crown_height_m, place->position_m));
    }
    pose_resolve(s, place, pose, grid_m_s, winds_m_s, bends);
    return asked.accuracy_m;
}

static void add_hinges(const question *q, const compact_tree *drawn, int side, const placement *place,
                       tree_pose *out)
{
    query_poses *poses = q->poses;
    const skeleton *s = &world_model(q->world, place)->skeleton;
    if (!out->hinges) {
        out->hinges = LIST_RESERVE(poses->hinges, s->leaf_count);
        for (uint32_t i = 0; i < s->leaf_count; i++)
            poses->hinges.items[i].pitch = NAN;
        pose_joints(s, place, out->bends, LIST_RESERVE(poses->joints, s->joint_count));
    }
    for (const compact_limb *limb = drawn->limbs; limb < drawn->limbs + drawn->limb_count; limb++) {
        const skeleton_limb leaves = s->limbs[limb->limb];
        const float weight = (side ? q->share : 1 - q->share) * limb->weight;
        const leaf_hinge *exact =
            q->viewer->relevancy.plain
                ? leaf_encoder_plain_hinges(encoder_of(limb->flutter), leaves, q->ticks[side])
                : NULL;
        const leaf_hinge *sent =
            exact ? exact : recall_hinges(s, limb, q->ticks[side], q->world->weather.rate_hz, &poses->recall);
        for (size_t i = 0; i < leaves.leaf_count; i++) {
            const skeleton_leaf *leaf = &s->leaves[leaves.first_leaf + i];
            leaf_hinge *hinge = &poses->hinges.items[leaves.first_leaf + i], particle = {0};
            if (exact || isnan(hinge->pitch))
                particle = pose_particle(&s->air, leaf, poses->joints.items[leaf->joint].rotation,
                                         out->winds_m_s[s->joints[leaf->joint].zone], out->time_s);
            *hinge = isnan(hinge->pitch) ? particle : *hinge;
            /* A track has only what a leaf adds to its particle. */
            hinge->pitch += weight * (sent[i].pitch - (exact ? particle.pitch : 0.0f));
            hinge->twist += weight * (sent[i].twist - (exact ? particle.twist : 0.0f));
        }
    }
}

static void pose_as_asked(const question *q, uint32_t tree, tree_pose *out)
{
    const placement *place = world_tree(q->world, tree);
    const uint32_t joints = world_model(q->world, place)->skeleton.joint_count;
    out->accuracy_m = resolve(q, tree, 0, out->winds_m_s, out->bends, &out->work);
    if (q->share > 0) {
        vec3 later_m_s[SKELETON_ZONES], *later = LIST_RESERVE(q->poses->later_bends, joints);
        resolve(q, tree, 1, later_m_s, later, &out->work);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            out->winds_m_s[zone] = vec3_mix(out->winds_m_s[zone], later_m_s[zone], q->share);
        for (uint32_t i = 0; i < joints; i++)
            out->bends[i] = vec3_mix(out->bends[i], later[i], q->share);
    }
    if (q->viewer && q->viewer->assets.form == FORM_CODED) {
        float wind_m_s = 0;
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            wind_m_s = maxf(wind_m_s, vec3_length(out->winds_m_s[zone]));
        out->accuracy_m +=
            coded_wood_error_m(&world_model(q->world, place)->skeleton, place->scale, wind_m_s);
    }
    for (int side = 0; q->viewer && side < 1 + (q->share > 0); side++) {
        const recalled_tree recalled = recalled_of(q, tree, NULL);
        const compact_tree drawn = recall_sent(&recalled, q->ticks[side]);
        if (drawn.limb_count)
            add_hinges(q, &drawn, side, place, out);
    }
    out->work += q->poses->recall.work;
    q->poses->recall.work = 0;
}

static bool is_drawn_pose_unknown(const question *q, uint32_t tree)
{
    for (int side = 0; q->viewer && q->viewer->relevancy.direct && side < 2; side++)
        if (drawn_detail(q, tree, side) > 0 && !plant_drawn_at(q, tree, q->ticks[side]))
            return true;
    if (!q->viewer || !q->viewer->feed.is_local)
        return false;
    const recalled_tree recalled = recalled_of(q, tree, NULL);
    return !recall_sent(&recalled, q->ticks[0]).wood || !recall_sent(&recalled, q->ticks[1]).wood;
}

/* What a client has swayed for itself, or a direct one drew some ticks ago, is not known here. It is within
 * the client's tolerance of the truth, so the truth stands for it. */
static void pose_tree(void *context, uint32_t tree, tree_pose *out)
{
    question q = *(const question *)context;
    float drawn_m = 0;
    if (is_drawn_pose_unknown(&q, tree)) {
        drawn_m = local_viewer_tolerance_m(q.viewer, tree);
        q.accuracy_m = clampf(LOCAL_ACCURACY_SHARE * drawn_m, WIRE_LEAST_ACCURACY_M, q.accuracy_m);
        q.viewer = NULL;
    }
    pose_as_asked(&q, tree, out);
    out->accuracy_m += drawn_m;
}

/* A coded model's leaves are rounded more coarsely than its wood. */
static void widen_leaf_hits(const world *w, wire_hit *hits, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const int64_t tree = hits[i].what == HIT_LEAF ? changes_find_tree(&w->changes, hits[i].tree) : -1;
        const placement *place = tree < 0 ? NULL : world_tree(w, (uint32_t)tree);
        const skeleton *s = place ? &world_model(w, place)->skeleton : NULL;
        if (s && (uint32_t)hits[i].leaf < s->leaf_count)
            hits[i].accuracy_m += coded_leaf_error_m(s, (uint32_t)hits[i].leaf) * place->scale;
    }
}

static bool begin_turn(query_poses *poses, query_job *job, question *q, tree_poser *poser, error *err)
{
    const touched_trees *touched = poses->touched;
    world_rules *rules = touched->rules;
    if (!job->has_begun)
        job->posing_work =
            rules->def.stepped ? INFINITY : CATCH_UP_SHARE * WORK_A_THREAD_SECOND / rules->def.rate_hz;
    if (!query_job_check_tick(job, rules, TRACK_HISTORY_S, err))
        return false;
    const uint64_t viewer_id = job->asked.viewer;
    const viewer *v = viewer_id ? viewer_list_find(poses->viewers, viewer_id) : NULL;
    if (viewer_id && !(v && viewer_is_watching(v))) {
        error_set(err, "there is no viewer %" PRIu64 " with a camera or a pin; use the number in its welcome",
                  viewer_id);
        return false;
    }
    queried_trees_sweep(&poses->trees, &rules->world.weather);
    poses->grids[0].grid = poses->grids[1].grid = NULL;
    const double tick = job->asked.tick;
    *q = (question){poses,
                    &rules->world,
                    job,
                    v,
                    {(uint64_t)tick, (uint64_t)ceil(tick)},
                    (float)(tick - floor(tick)),
                    job->asked.accuracy_m};
    *poser = (tree_poser){q,
                          viewer_id,
                          pose_tree,
                          forecast_sway_share(touched->lods->forecast),
                          touched->bent.items,
                          touched->bent.count};
    return true;
}

query_status query_poses_answer(query_poses *poses, query_job *job, float most_work, query_answer *out,
                                error *err)
{
    world_rules *rules = poses->touched->rules;
    question q;
    tree_poser poser;
    if (!begin_turn(poses, job, &q, &poser, err))
        return QUERY_REFUSED;
    const query_status status = query_job_work(job, rules, &poser, most_work, out, err);
    if (status == QUERY_ANSWERED && !job->asked.of_light && q.viewer && q.viewer->assets.form == FORM_CODED)
        widen_leaf_hits(&rules->world, job->hits, out->count);
    return status;
}

static void pose_whole_tree(void *context, uint32_t tree, tree_pose *out)
{
    const question *q = context;
    const lod_table *lods = q->poses->touched->lods;
    const tree_lod *known = lod_table_find(lods, tree);
    if (changes_of(&q->world->changes, tree) ||
        (known && (known->pushed || tree_lod_disturbance_m(known) > 0))) {
        pose_tree(context, tree, out);
        return;
    }
    const placement *place = world_tree(q->world, tree);
    pose_resolve(&world_model(q->world, place)->skeleton, place,
                 whole_trees_pose(&q->poses->whole, lods->forecast, tree), VEC3_ZERO, out->winds_m_s,
                 out->bends);
}

bool query_poses_find_geometry(query_poses *poses, const wire_query *asked, bool is_edited,
                               tree_geometry *out, error *err)
{
    world_rules *rules = poses->touched->rules;
    query_job job = {.asked = *asked};
    job.asked.accuracy_m = maxf(asked->accuracy_m, WIRE_LEAST_ACCURACY_M);
    question q;
    tree_poser poser;
    if (!begin_turn(poses, &job, &q, &poser, err))
        return false;
    if (is_edited)
        whole_trees_clear(&poses->whole);
    else if (asked->accuracy_m == 0 && rules->def.stepped && !asked->viewer && q.ticks[0] == rules_now(rules))
        poser.pose = pose_whole_tree;
    return tree_geometry_find(&job, rules, &poser, out, err);
}
