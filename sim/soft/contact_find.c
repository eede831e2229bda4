/* Finds where obstacles and the ground may meet the surface in a step, and where goals and blows take hold.
 */
#include <string.h>

#include "sim/soft/body.h"

enum {
    APPROACH_ROUNDS = 3
};

static void place_touches(const workspace *w)
{
    const soft_dynamics *d = w->body->model->soft;
    for (uint32_t i = 0; i < d->touch_count; i++)
        w->touches_m[i] = tie_carry(&w->level->touch_ties[i], w->body->shifts_m) +
                          four_of(vec3_add(d->touches[i].position_m,
                                           yielding_under(&w->level->touch_leans[i], w->body->load)));
}

static contact contact_at(const workspace *w, uint32_t site, vec3 normal, float gap_m)
{
    const cage_tie *tie = &w->level->touch_ties[site];
    return (contact){
        .tie = *tie, .normal = four_of(normal), .start_m = tie_carry(tie, w->body->shifts_m), .gap_m = gap_m};
}

/* NO_NODE if there is none. */
static uint32_t nearest_touch(const workspace *w, vec3 point_m, bool outer)
{
    const soft_dynamics *d = w->body->model->soft;
    uint32_t nearest = NO_NODE;
    float least = INFINITY;
    for (uint32_t i = 0; i < d->touch_count; i++) {
        const four apart_m = w->touches_m[i] - four_of(point_m);
        if (four_dot(apart_m, apart_m) < least &&
            (!outer || vec3_dot(d->touches[i].outward, d->touches[i].outward) > 0)) {
            least = four_dot(apart_m, apart_m);
            nearest = i;
        }
    }
    return nearest;
}

/* How a solid would leave the plant. */
typedef struct way_out {
    vec3 direction; /* zero if there is none to tell */
    bool buried;    /* its centre is under the surface */
} way_out;

static way_out find_way_out(const workspace *w, vec3 centre_m)
{
    const uint32_t nearest = nearest_touch(w, centre_m, true);
    if (nearest == NO_NODE)
        return (way_out){0};
    const vec3 outward = w->body->model->soft->touches[nearest].outward;
    const vec3 to_surface_m = vec3_sub(four_xyz(w->touches_m[nearest]), centre_m);
    return (way_out){outward, vec3_dot(to_surface_m, outward) > 0.3f * vec3_length(to_surface_m)};
}

/* How far a site is beyond a solid's centre, if it blocks the way out; or else 0. Once the centre is
 * uncovered, only what is left of the same side does. */
static float blocking_m(way_out way, const touch_site *site, vec3 arm_m, float reach_m)
{
    const float beyond_m = maxf(vec3_dot(arm_m, way.direction), 0);
    return way.buried || (beyond_m < reach_m && vec3_dot(site->outward, way.direction) > 0.5f) ? beyond_m : 0;
}

/* The solid's surface where a moving point first meets it, or comes nearest. The distance is to that plane,
 * at the step's start. */
static surface_point approach(const solid *s, vec3 point_m, vec3 velocity_m_s, float dt_s, float *closing_m_s)
{
    const vec3 past_m_s = vec3_sub(velocity_m_s, solid_velocity_at(s, point_m));
    surface_point found;
    float time_s = 0;
    for (int round = 0;; round++) {
        found = solid_nearest(s, vec3_add_scaled(point_m, past_m_s, time_s));
        *closing_m_s = -vec3_dot(past_m_s, found.normal);
        if (round == APPROACH_ROUNDS - 1 || found.distance_m <= 0 || *closing_m_s * (dt_s - time_s) <= 1e-3f)
            break;
        time_s = minf(time_s + found.distance_m / *closing_m_s, dt_s);
    }
    found.distance_m += *closing_m_s * time_s;
    return found;
}

static void meet_obstacle(workspace *w, soft_obstacle *obstacle, float fastest_m_s)
{
    const soft_dynamics *d = w->body->model->soft;
    const solid *s = &obstacle->solid;
    const float dt_s = w->move->dt_s, margin_m = 0.02f * d->size_m;
    /* It is thickened by as much as it could sink between the sites. */
    const float thinnest_m =
        s->kind == SOLID_BOX ? minf(s->half_m.x, minf(s->half_m.y, s->half_m.z)) : s->radius_m;
    const float skin_m = maxf(0.1f * d->touch_spacing_m, hypotf(thinnest_m, d->touch_spacing_m) - thinnest_m);
    const float reach_m =
        solid_reach_m(s) + skin_m + margin_m + (vec3_length(s->velocity_m_s) + fastest_m_s) * dt_s;
    const vec3 centre_m = s->pose.position_m;
    const way_out way = find_way_out(w, centre_m);
    const vec3 out = way.direction;
    for (uint32_t i = 0; i < d->touch_count; i++) {
        const vec3 point_m = four_xyz(w->touches_m[i]), arm_m = vec3_sub(point_m, centre_m);
        /* What lies between a buried solid and the open air is drawn in past it, or it would be swallowed. */
        const float beyond_m = blocking_m(way, &d->touches[i], arm_m, reach_m);
        const vec3 level_m = vec3_add_scaled(arm_m, out, -beyond_m);
        if (vec3_dot(level_m, level_m) > reach_m * reach_m)
            continue;
        const float shaded_m = beyond_m > 0 ? solid_nearest(s, vec3_add(centre_m, level_m)).distance_m : 0;
        float closing_m_s = 0;
        const surface_point found =
            shaded_m < 0
                ? (surface_point){point_m, vec3_scale(out, -1), shaded_m - beyond_m}
                : approach(s, point_m, four_xyz(tie_carry(&w->level->touch_ties[i], w->body->velocities_m_s)),
                           dt_s, &closing_m_s);
        if (!(found.distance_m - skin_m < margin_m + maxf(closing_m_s, 0) * dt_s))
            continue;
        contact c = contact_at(w, i, found.normal, found.distance_m - skin_m);
        c.velocity_m_s = four_of(solid_velocity_at(s, point_m));
        c.friction = s->friction;
        c.obstacle = obstacle;
        c.arm_m = vec3_sub(found.point_m, centre_m);
        workspace_add(w, c);
    }
}

static bool nears_ground(const workspace *w)
{
    const soft_body *body = w->body;
    const four down = -four_of(body->ground.normal);
    bool near = false;
    for (uint32_t i = 0; i < w->level->mesh.node_count; i++)
        near |= four_dot(down, body->shifts_m[i]) +
                    maxf(four_dot(down, body->velocities_m_s[i]), 0) * w->move->dt_s >
                0.8f * body->headroom_m[i];
    return near;
}

static void meet_ground(workspace *w)
{
    const soft_body *body = w->body;
    const soft_dynamics *d = body->model->soft;
    const four up = four_of(body->ground.normal);
    for (uint32_t i = 0; i < d->touch_count; i++) {
        const cage_tie *tie = &w->level->touch_ties[i];
        const float allowed_m = body_depth_allowed_m(body, d->touches[i].position_m);
        const float gap_m = allowed_m + four_dot(up, tie_carry(tie, body->shifts_m));
        if (gap_m + minf(four_dot(up, tie_carry(tie, body->velocities_m_s)), 0) * w->move->dt_s <
            0.2f * allowed_m)
            workspace_add(w, contact_at(w, i, body->ground.normal, gap_m));
    }
}

/* As it is drawn. */
static four joint_shift_m(const soft_body *body, uint32_t joint)
{
    const skeleton *s = &body->model->skeleton;
    const cage_node *node = &s->cage->nodes[joint];
    four shift_m =
        joint < s->level_end[body->cut] ? body->bends[joint] : four_of(cage_lean(node, body->load));
    for (int k = 0; k < 4; k++)
        if (node->coarser.weights[k] != 0)
            shift_m += joint_shift_m(body, node->coarser.joints[k]) * node->coarser.weights[k];
    return shift_m;
}

static void add_weights(const workspace *w, uint32_t joint, float weight, float *weights)
{
    const cage_tie *tie = &w->body->model->skeleton.cage->nodes[joint].coarser;
    if (joint < w->level->first_joint + w->level->mesh.node_count)
        weights[joint - w->level->first_joint] += weight;
    else
        for (int k = 0; k < 4; k++)
            if (tie->weights[k] != 0)
                add_weights(w, tie->joints[k], weight * tie->weights[k], weights);
}

/* The four nodes of the solved cage that most move a joint, or for a coarser joint the free one nearest. */
static cage_tie tie_of_joint(const workspace *w, uint32_t joint)
{
    const cage_mesh *m = &w->level->mesh;
    const vec3 rest_m = w->body->model->skeleton.joints[joint].base_m;
    const bool coarser = joint < w->level->first_joint;
    float *weights = w->crowding, total = 1e-30f;
    for (uint32_t i = 0; i < m->node_count; i++)
        weights[i] = coarser && !w->level->held[i] ? 1 / (vec3_distance(m->nodes_m[i], rest_m) + 1e-6f) : 0;
    if (!coarser)
        add_weights(w, joint, 1, weights);
    cage_tie tie = {0};
    for (int k = 0; k < (coarser ? 1 : 4); k++) {
        for (uint32_t i = 0; i < m->node_count; i++)
            if (weights[i] > weights[tie.joints[k]])
                tie.joints[k] = i;
        total += tie.weights[k] = weights[tie.joints[k]];
        weights[tie.joints[k]] = 0;
    }
    for (int k = 0; k < 4; k++)
        tie.weights[k] /= total;
    return tie;
}

static void take_hold(workspace *w, soft_goal *goal)
{
    const skeleton *s = &w->body->model->skeleton;
    if (goal->joint >= s->joint_count)
        return;
    contact c = {.tie = tie_of_joint(w, goal->joint), .goal = goal};
    c.start_m = four_of(vec3_sub(goal->goal_m, s->joints[goal->joint].base_m));
    if (goal->joint >= w->level->first_joint)
        c.start_m += tie_carry(&c.tie, w->body->shifts_m) - joint_shift_m(w->body, goal->joint);
    workspace_add(w, c);
}

void soft_contacts_find(workspace *w)
{
    const soft_move *move = w->move;
    const uint32_t count = w->level->mesh.node_count;
    memset(w->blows_n, 0, count * sizeof(four));
    for (uint32_t i = 0; i < move->goal_count; i++)
        take_hold(w, &move->goals[i]);
    if (move->obstacle_count || move->blow_count) {
        place_touches(w);
        float fastest = 0;
        for (uint32_t i = 0; i < count; i++)
            fastest = maxf(fastest, four_dot(w->body->velocities_m_s[i], w->body->velocities_m_s[i]));
        for (uint32_t i = 0; i < move->obstacle_count; i++)
            meet_obstacle(w, &move->obstacles[i], sqrtf(fastest));
    }
    for (uint32_t i = 0; i < move->blow_count; i++) {
        const uint32_t site = nearest_touch(w, move->blows[i].point_m, false);
        if (site != NO_NODE)
            tie_spread(&w->level->touch_ties[site], four_of(move->blows[i].impulse_n_s) / move->dt_s,
                       w->blows_n);
    }
    if (nears_ground(w))
        meet_ground(w);
    if (w->body->model->soft->traits.self_collision)
        soft_contacts_find_self(w);
}
