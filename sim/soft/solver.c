/* Soft plants behind the solver interface: takes the world's frame and units to the model's and back. A
 * larger copy has the model's speeds, and its times by its scale. */
#include "sim/solver/solver.h"

#include "sim/soft/soft.h"
#include "sim/touch/touch.h"

enum {
    MOST_OBSTACLES = 64,
    MOST_GOALS = 16,
    MOST_BLOWS = 16,
};

typedef struct placed_body {
    soft_body *body;
    const placement *place;
} placed_body;

static vec3 turned_into_model(const placement *place, vec3 v, float factor)
{
    return quat_rotate(quat_inverse(place->rotation), vec3_scale(v, factor));
}

/* The plane through the ground under the plant's four sides. */
static soft_ground ground_under(const solver_site *site)
{
    const vec3 foot_m = site->place->position_m;
    const float reach_m = 0.5f * site->model->bounds.radius_m * site->place->scale;
    const float west_m = terrain_height_m(site->ground, foot_m.x - reach_m, foot_m.z),
                east_m = terrain_height_m(site->ground, foot_m.x + reach_m, foot_m.z),
                north_m = terrain_height_m(site->ground, foot_m.x, foot_m.z - reach_m),
                south_m = terrain_height_m(site->ground, foot_m.x, foot_m.z + reach_m);
    const vec3 normal = vec3_unit((vec3){west_m - east_m, 2 * reach_m, north_m - south_m}, VEC3_UP);
    return (soft_ground){
        placement_undo(site->place,
                       (vec3){foot_m.x, 0.25f * (west_m + east_m + north_m + south_m), foot_m.z}),
        turned_into_model(site->place, normal, 1)};
}

static void open_body(void *body, const solver_site *site)
{
    *(placed_body *)body =
        (placed_body){soft_open(site->model, site->kernel, ground_under(site)), site->place};
}

static void close_body(void *body)
{
    soft_close(((placed_body *)body)->body);
}

static void set_cut(void *body, int cut, const vec3 winds_m_s[SKELETON_ZONES])
{
    soft_set_cut(((placed_body *)body)->body, cut, winds_m_s);
}

static solid solid_in_model(const placement *place, solid s)
{
    s.pose = (transform){placement_undo(place, s.pose.position_m),
                         quat_mul(quat_inverse(place->rotation), s.pose.rotation)};
    s.radius_m /= place->scale;
    s.half_m = vec3_scale(s.half_m, 1 / place->scale);
    s.velocity_m_s = turned_into_model(place, s.velocity_m_s, 1);
    s.spin_rad_s = turned_into_model(place, s.spin_rad_s, place->scale);
    return s;
}

static void add_contact(touch *t, uint64_t source, vec3 point_m, vec3 impulse_n_s, vec3 moment_n_m_s)
{
    const placement *place = t->place;
    if (vec3_dot(impulse_n_s, impulse_n_s) > 0 && vec3_is_finite(impulse_n_s))
        LIST_PUSH(
            t->contacts,
            (touch_contact){source, .point_m = point_m,
                            .impulse_n_s = quat_rotate(
                                place->rotation, vec3_scale(impulse_n_s, placement_volume_scale(place))),
                            .moment_n_m_s = quat_rotate(
                                place->rotation,
                                vec3_scale(moment_n_m_s, placement_volume_scale(place) * place->scale))});
}

static bool step_touched(const placed_body *b, touch *t, soft_move move, solver_scratch *scratch)
{
    const placement *place = b->place;
    soft_obstacle obstacles[MOST_OBSTACLES];
    soft_goal goals[MOST_GOALS];
    soft_blow blows[MOST_BLOWS];
    for (uint32_t i = 0; i < t->colliders.count && i < MOST_OBSTACLES; i = ++move.obstacle_count)
        obstacles[i] = (soft_obstacle){.solid = solid_in_model(place, t->colliders.items[i].solid)};
    for (uint32_t i = 0; i < t->grabs.count && i < MOST_GOALS; i = ++move.goal_count)
        goals[i] = (soft_goal){t->grabs.items[i].joint, placement_undo(place, t->grabs.items[i].goal_m),
                               .most_n = t->grabs.items[i].most_n / (place->scale * place->scale)};
    for (uint32_t i = 0; i < t->blows.count && i < MOST_BLOWS; i = ++move.blow_count)
        blows[i] = (soft_blow){
            placement_undo(place, t->blows.items[i].point_m),
            turned_into_model(place, t->blows.items[i].impulse_n_s, 1 / placement_volume_scale(place))};
    move.obstacles = obstacles;
    move.goals = goals;
    move.blows = blows;
    const bool sound = soft_step(b->body, &move, scratch);
    for (uint32_t i = 0; i < move.obstacle_count; i++)
        add_contact(t, t->colliders.items[i].source, t->colliders.items[i].solid.pose.position_m,
                    obstacles[i].impulse_n_s, obstacles[i].moment_n_m_s);
    for (uint32_t i = 0; i < move.goal_count; i++)
        add_contact(t, t->grabs.items[i].source, t->grabs.items[i].goal_m, goals[i].impulse_n_s, VEC3_ZERO);
    for (uint32_t i = 0; i < move.blow_count; i++)
        add_contact(t, 0, t->blows.items[i].point_m, blows[i].impulse_n_s, VEC3_ZERO);
    return sound;
}

static void step(solver_move *moves, int count, solver_scratch *scratch)
{
    for (solver_move *m = moves; m < moves + count; m++) {
        const placed_body *b = m->body;
        const soft_move move = {m->winds_m_s, .dt_s = m->dt_s / b->place->scale};
        m->sound = m->touch ? step_touched(b, m->touch, move, scratch) : soft_step(b->body, &move, scratch);
    }
}

static void rewind_body(void *body, float share)
{
    soft_rewind(((placed_body *)body)->body, share);
}

static void read_bends(const void *body, float share, vec3 *bends)
{
    soft_read_bends(((const placed_body *)body)->body, share, bends);
}

static void read_level(const void *body, int level, bool earlier, const vec3 winds_m_s[SKELETON_ZONES],
                       vec3 *bends)
{
    soft_read_level(((const placed_body *)body)->body, level, earlier, winds_m_s, bends);
}

static tip_motion scaled(tip_motion m, float scale)
{
    return (tip_motion){scale * m.rms_m, scale * m.mean_m, scale * m.peak_m};
}

static tip_motion level_loss(const void *body, int level, const vec3 winds_m_s[SKELETON_ZONES])
{
    const placed_body *b = body;
    return scaled(soft_level_loss(b->body, level, winds_m_s), b->place->scale);
}

static tip_motion level_movement(const void *body, int level, float dt_s)
{
    const placed_body *b = body;
    return scaled(soft_level_movement(b->body, level, dt_s / b->place->scale), b->place->scale);
}

/* The solve finds its own contacts. */
static bool meet(touch *t, const pose_source *pose, const weather *w)
{
    (void)pose;
    (void)w;
    return touch_is_reached(t);
}

const solver soft_solver = {
    SOLVER_SOFT, sizeof(placed_body), false,      soft_step_cost, soft_memory_s,
    open_body,   close_body,          set_cut,    step,           rewind_body,
    read_bends,  read_level,          level_loss, level_movement, .begin_contacts = meet};
