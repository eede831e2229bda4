#include "clients/cli/eval/ray_caster.h"

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/pose/cage.h"
#include "sim/geometry/bvh.h"

enum {
    MOST_HEADINGS = 8,
    MOST_POSED_MODELS = 256,
};

#define GROUND_STEP_M 3.0f

typedef struct card {
    vec3 stalk_m, along_m, across_m; /* the last two are its whole length and width */
} card;

/* In the model's frame. Items of the index are its capsules, then its cards, then its triangles. */
struct posed_model {
    LIST(capsule) capsules;
    LIST(card) cards;
    LIST(triangle) triangles;
    aabb bounds;
    bvh index;
};

static void paint_mask(const ray_caster *c, uint32_t model)
{
    const scene_model *m = &c->scene->models[model];
    if (m->model->skeleton.leaf_count == 0)
        return;
    if (isnan(c->leaf_opacity)) {
        leaf_mask_paint(&c->masks[model], &m->look, foliage_aspect(&m->model->skeleton));
        return;
    }
    random_stream random = random_seeded(model, 0);
    for (int i = 0; i < LEAF_MASK_PX * LEAF_MASK_PX; i++)
        if (random_between(&random, 0, 1) < c->leaf_opacity)
            leaf_mask_set(&c->masks[model], i % LEAF_MASK_PX, i / LEAF_MASK_PX);
}

static void pose_wood(const ray_caster *c, const skeleton *s, const vec3 *bends, const vec3 *winds_m_s,
                      posed_model *out)
{
    const placement origin = {.rotation = QUAT_IDENTITY, .scale = 1};
    transform *joints = NEW(transform, s->joint_count);
    pose_joints(s, &origin, bends, joints);
    for (uint32_t i = 0; i < s->joint_count; i++)
        LIST_PUSH(out->capsules,
                  (capsule){joints[i].position_m, pose_point(s, &origin, joints, i, s->joints[i].tip_m),
                            s->joints[i].base_radius_m, s->joints[i].tip_radius_m});
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        if (pose_leaf_is_shed(i, piece_shed_share(s, 0, c->autumn_share)))
            continue;
        const leaf_hinge hinge = pose_particle(&s->air, leaf, joints[leaf->joint].rotation,
                                               winds_m_s[s->joints[leaf->joint].zone], 0);
        const transform at = pose_leaf(s, &origin, joints, leaf, hinge);
        LIST_PUSH(out->cards, (card){at.position_m, quat_rotate(at.rotation, (vec3){0, leaf->length_m, 0}),
                                     quat_rotate(at.rotation, (vec3){leaf->width_m, 0, 0})});
    }
    free(joints);
}

static void pose_surface(const skeleton *s, vec3 *bends, posed_model *out)
{
    cage_shifts(s, bends, bends);
    for (size_t i = 0; i < s->cage->triangle_count; i++) {
        triangle t;
        for (size_t corner = 0; corner < 3; corner++)
            t.corners_m[corner] =
                cage_vertex_at(&s->cage->vertices[s->cage->triangles[3 * i + corner]], bends);
        LIST_PUSH(out->triangles, t);
    }
}

/* Building an index costs far more than fitting one, so a model's later poses borrow the links of its first.
 */
static void index_model(posed_model *m, const posed_model *first)
{
    LIST(aabb) boxes = {0};
    LIST_EACH(const capsule, wood, m->capsules)
        LIST_PUSH(boxes, capsule_bounds(wood, 0));
    LIST_EACH(const card, leaf, m->cards) {
        aabb box = AABB_EMPTY;
        for (int corner = 0; corner < 4; corner++)
            box = aabb_join(box, aabb_around(vec3_add_scaled(vec3_add_scaled(leaf->stalk_m, leaf->along_m,
                                                                             (float)(corner >> 1)),
                                                             leaf->across_m, (float)(corner & 1) - 0.5f),
                                             0));
        LIST_PUSH(boxes, box);
    }
    LIST_EACH(const triangle, t, m->triangles)
        LIST_PUSH(boxes,
                  aabb_join(aabb_around(t->corners_m[0], 0),
                            aabb_join(aabb_around(t->corners_m[1], 0), aabb_around(t->corners_m[2], 0))));
    m->bounds = AABB_EMPTY;
    LIST_EACH(const aabb, box, boxes)
        m->bounds = aabb_join(m->bounds, *box);
    if (m == first) {
        m->index = bvh_build(boxes.items, (uint32_t)boxes.count);
    } else {
        m->index = first->index;
        m->index.boxes = memory_new_aligned(m->index.node_count, sizeof(bvh_boxes));
        bvh_refit(&m->index, boxes.items);
    }
    free(boxes.items);
}

static void pose_model(const ray_caster *c, size_t index, uint32_t heading)
{
    posed_model *first = &c->models[index * c->headings], *posed = first + heading;
    const tree_model *model = c->scene->models[index].model;
    const skeleton *s = &model->skeleton;
    const float toward_rad = 2 * (float)PI * (float)heading / (float)c->headings;
    vec3 winds_m_s[SKELETON_ZONES], *bends = NEW(vec3, s->joint_count);
    const float speed_m_s = c->scene->wind.speed_m_s * wind_profile(&c->scene->wind, model->drag_centre_m.y);
    const placement origin = {
        .rotation = QUAT_IDENTITY, .scale = 1, .exposure = 1 / maxf(skeleton_mean_exposure(s), 1e-3f)};
    pose_resolve(s, &origin, &(pose_source){0},
                 (vec3){speed_m_s * cosf(toward_rad), 0, speed_m_s * sinf(toward_rad)}, winds_m_s, bends);
    if (s->cage)
        pose_surface(s, bends, posed);
    else
        pose_wood(c, s, bends, winds_m_s, posed);
    free(bends);
    index_model(posed, first);
}

static void pose_job(void *context, size_t item, int worker)
{
    (void)worker;
    const ray_caster *c = context;
    for (uint32_t heading = 0; heading < c->headings; heading++)
        pose_model(c, item, heading);
    paint_mask(c, (uint32_t)item);
}

/* The pose whose wind is nearest to the scene's, once this tree has been turned. */
static const posed_model *model_of(const ray_caster *c, const placement *place)
{
    const float from_rad = c->scene->wind.direction_deg * (float)RAD_PER_DEG;
    const vec3 toward =
        quat_rotate(quat_inverse(place->rotation), (vec3){-sinf(from_rad), 0, cosf(from_rad)});
    const float turns = 1 + atan2f(toward.z, toward.x) / (2 * (float)PI);
    return &c->models[place->model * c->headings +
                      (uint32_t)(turns * (float)c->headings + 0.5f) % c->headings];
}

aabb ray_caster_bounds(const ray_caster *c, uint32_t tree)
{
    const placement *place = &c->scene->trees[tree];
    const aabb own = c->poses[tree]->bounds;
    aabb box = AABB_EMPTY;
    for (int corner = 0; corner < 8; corner++) {
        const vec3 point_m = {corner & 1 ? own.high_m.x : own.low_m.x,
                              corner & 2 ? own.high_m.y : own.low_m.y,
                              corner & 4 ? own.high_m.z : own.low_m.z};
        box = aabb_join(box, aabb_around(sphere_placed(place, (sphere){point_m, 0}).centre_m, 0));
    }
    return box;
}

void ray_caster_open(ray_caster *c, const uint32_t *trees, uint32_t count, const parallel *workers)
{
    const uint32_t models = c->scene->model_count;
    c->headings = (uint32_t)clampf((float)MOST_POSED_MODELS / (float)models, 1, MOST_HEADINGS);
    c->models = NEW(posed_model, (size_t)models * c->headings);
    c->masks = NEW(leaf_mask, models);
    c->poses = NEW(const posed_model *, c->scene->tree_count);
    c->trees = trees;
    parallel_for(workers, models, pose_job, c);
    aabb *boxes = NEW(aabb, count);
    for (uint32_t i = 0; i < count; i++) {
        c->poses[trees[i]] = model_of(c, &c->scene->trees[trees[i]]);
        boxes[i] = ray_caster_bounds(c, trees[i]);
    }
    c->index = NEW(bvh, 1);
    *c->index = bvh_build(boxes, count);
    free(boxes);
}

void ray_caster_close(ray_caster *c)
{
    for (posed_model *m = c->models; m < c->models + (size_t)c->scene->model_count * c->headings; m++) {
        FREE_ALL(m->capsules.items, m->cards.items, m->triangles.items);
        if ((m - c->models) % c->headings == 0)
            bvh_free(&m->index);
        else
            free(m->index.boxes);
    }
    bvh_free(c->index);
    FREE_ALL(c->models, c->masks, c->poses, c->index);
}

static bool card_cast(const card *leaf, const leaf_mask *mask, const ray *r, surface_point *out)
{
    const vec3 normal = vec3_cross(leaf->across_m, leaf->along_m);
    const float distance_m =
        vec3_dot(vec3_sub(leaf->stalk_m, r->origin_m), normal) / vec3_dot(r->direction, normal);
    if (!(distance_m > 0 && distance_m < r->reach_m))
        return false;
    const vec3 from_stalk_m = vec3_sub(ray_point(r, distance_m), leaf->stalk_m);
    const float across =
        0.5f + vec3_dot(from_stalk_m, leaf->across_m) / vec3_dot(leaf->across_m, leaf->across_m);
    const float along = vec3_dot(from_stalk_m, leaf->along_m) / vec3_dot(leaf->along_m, leaf->along_m);
    out->distance_m = distance_m;
    return across >= 0 && across < 1 && along >= 0 && along < 1 && leaf_mask_covers(mask, across, along);
}

static float cast_at(const ray_caster *c, uint32_t tree, const ray *world_ray, bool any_will_do)
{
    const placement *place = &c->scene->trees[tree];
    const posed_model *m = c->poses[tree];
    const transform foot = {place->position_m, place->rotation};
    ray r = {vec3_scale(transform_undo(foot, world_ray->origin_m), 1 / place->scale),
             quat_rotate(quat_inverse(place->rotation), world_ray->direction),
             world_ray->reach_m / place->scale};
    bool has_hit = false;
    bvh_walk walk;
    bvh_walk_start(&walk, &m->index, r.origin_m, r.direction);
    for (int32_t next; !(has_hit && any_will_do) && (next = bvh_walk_next(&walk, r.reach_m)) >= 0;) {
        const size_t item = (size_t)next;
        surface_point hit;
        if (m->triangles.count ? triangle_cast(&m->triangles.items[item], &r, &hit)
            : item < m->capsules.count
                ? capsule_is_in_line(&m->capsules.items[item], &r) &&
                      capsule_cast(&m->capsules.items[item], &r, &hit)
                : card_cast(&m->cards.items[item - m->capsules.count], &c->masks[place->model], &r, &hit)) {
            r.reach_m = hit.distance_m;
            has_hit = true;
        }
    }
    return has_hit ? r.reach_m * place->scale : INFINITY;
}

float ray_caster_cast_at(const ray_caster *c, uint32_t tree, const ray *r)
{
    return cast_at(c, tree, r, false);
}

bool ray_caster_meets(const ray_caster *c, uint32_t tree, const ray *r)
{
    return !isinf(cast_at(c, tree, r, true));
}

/* An eye that is under the ground sees through it. */
static bool meets_ground(const scene *s, const ray *r)
{
    if (r->origin_m.y < scene_ground_m(s, r->origin_m.x, r->origin_m.z))
        return false;
    for (int step = 0; (float)step * GROUND_STEP_M < r->reach_m && (s->terrain || step == 0); step++) {
        const vec3 point_m = ray_point(r, r->reach_m - (float)step * GROUND_STEP_M);
        if (point_m.y < scene_ground_m(s, point_m.x, point_m.z))
            return true;
    }
    return false;
}

int64_t ray_caster_cast(const ray_caster *c, ray r)
{
    int64_t nearest = -1;
    bvh_walk walk;
    bvh_walk_start(&walk, c->index, r.origin_m, r.direction);
    for (int32_t next; (next = bvh_walk_next(&walk, r.reach_m)) >= 0;) {
        const float distance_m = cast_at(c, c->trees[next], &r, false);
        nearest = distance_m < r.reach_m ? c->trees[next] : nearest;
        r.reach_m = minf(r.reach_m, distance_m);
    }
    return nearest >= 0 && !meets_ground(c->scene, &r) ? nearest : -1;
}

bool ray_caster_is_blocked(const ray_caster *c, const ray *r, uint32_t tree)
{
    bvh_walk walk;
    bvh_walk_start(&walk, c->index, r->origin_m, r->direction);
    for (int32_t next; (next = bvh_walk_next(&walk, r->reach_m)) >= 0;)
        if (c->trees[next] != tree && ray_caster_meets(c, c->trees[next], r))
            return true;
    return meets_ground(c->scene, r);
}
