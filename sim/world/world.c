#include "sim/world/world.h"

#include "sim/scene/shelter.h"

enum {
    GRID_ROWS_AT_ONCE = 16
};

world world_open(const scene *s, double rate_hz, uint64_t tick)
{
    wind *blowing = wind_new(&s->wind, s->seed);
    if (s->wind_record)
        wind_follow_record(blowing, s->wind_record);
    world w = {.scene = s, .weather = weather_open(blowing, rate_hz, tick, WEATHER_HISTORY_S)};
    w.changes = changes_open(s);
    for (uint32_t i = 0; i < s->model_count; i++)
        w.crown_height_m += s->models[i].model->drag_centre_m.y / (float)s->model_count;
    return w;
}

void world_close(world *w)
{
    weather_close(&w->weather);
    changes_close(&w->changes);
}

void world_fill_grid(const weather *w, uint32_t ticks_ago, float height_m, wind_grid *grid)
{
    wind_moment coarse;
    wind_moment_coarsen(weather_moment(w, ticks_ago), &coarse);
    const uint32_t count = grid->columns * grid->rows;
    uint32_t column = 0, row = 0;
    /* A vector load of floats just stored one by one would stall, so several rows are filled before any is
     * read. */
    point_row nodes_m[GRID_ROWS_AT_ONCE], winds_m_s[GRID_ROWS_AT_ONCE];
    for (size_t first = 0; first < count; first += (size_t)GRID_ROWS_AT_ONCE * LANES) {
        const size_t most = (size_t)GRID_ROWS_AT_ONCE * LANES,
                     nodes = count - first < most ? count - first : most;
        const size_t filled = (nodes + LANES - 1) / LANES;
        for (size_t i = 0; i < filled; i++)
            for (int lane = 0; lane < LANES; lane++) {
                lanes_put(nodes_m[i].xyz, lane,
                          (vec3){grid->x_m + grid->cell_m * (float)column, height_m,
                                 grid->z_m + grid->cell_m * (float)row});
                if (++column == grid->columns) {
                    column = 0;
                    row++;
                }
            }
        for (size_t i = 0; i < filled; i++)
            wind_sample(w->kernel, &coarse, &nodes_m[i], &winds_m_s[i]);
        for (size_t i = 0; i < nodes; i++) {
            grid->winds_m_s[2 * (first + i)] = winds_m_s[i / LANES].xyz[0][i % LANES];
            grid->winds_m_s[2 * (first + i) + 1] = winds_m_s[i / LANES].xyz[2][i % LANES];
        }
    }
}

float world_autumn_share(const world *w, double time_s)
{
    const autumn *a = &w->autumn;
    return mixf(a->from_share, a->to_share,
                clampf((float)((time_s - a->start_s) / (a->duration_s + 1e-9)), 0, 1));
}

float world_shed_share(const world *w, uint32_t tree)
{
    const tree_change *change = changes_of(&w->changes, tree);
    return piece_shed_share(&world_model(w, world_tree(w, tree))->skeleton,
                            change ? change->shed_share : 0.0f,
                            world_autumn_share(w, weather_time_s(&w->weather)));
}

vec3 world_shed_wind_m_s(const world *w, uint32_t tree, vec3 grid_m_s)
{
    const placement *place = world_tree(w, tree);
    return pose_shed_wind(&world_model(w, place)->skeleton, place, world_shed_share(w, tree), grid_m_s);
}

vec3 world_grid_wind_m_s(const weather *w, float height_m, vec3 position_m)
{
    float winds_m_s[2];
    wind_grid grid = {
        .x_m = position_m.x, .z_m = position_m.z, .columns = 1, .rows = 1, .winds_m_s = winds_m_s};
    world_fill_grid(w, (uint32_t)lround(WORLD_GRID_LEAD_S * w->rate_hz), height_m, &grid);
    return (vec3){winds_m_s[0], 0, winds_m_s[1]};
}

static void sample_without_fields(const world *w, const wind_moment *moment, const point_row *points_m,
                                  const float *heights_m, point_row *winds_m_s)
{
    point_row above_m = *points_m;
    for (int lane = 0; lane < LANES; lane++)
        above_m.xyz[1][lane] = heights_m[lane];
    wind_sample(w->weather.kernel, moment, &above_m, winds_m_s);
    for (int lane = 0; lane < LANES; lane++)
        lanes_put(winds_m_s->xyz, lane,
                  vec3_scale(lanes_get(winds_m_s->xyz, lane),
                             wind_profile(&w->weather.settings, maxf(heights_m[lane], 0))));
}

void world_sample_leaf_winds(const world *w, const point_row *points_m, const float *heights_m,
                             point_row *winds_m_s)
{
    sample_without_fields(w, &w->weather.gusts, points_m, heights_m, winds_m_s);
    for (int lane = 0; lane < LANES && w->weather.fields.count; lane++) {
        const vec3 point_m = {points_m->xyz[0][lane], points_m->xyz[1][lane], points_m->xyz[2][lane]};
        lanes_put(winds_m_s->xyz, lane,
                  vec3_add(weather_few_fields_m_s(&w->weather, point_m), lanes_get(winds_m_s->xyz, lane)));
    }
}

static vec3 wind_at_m_s(const world *w, const wind_moment *moment, vec3 point_m)
{
    point_row points_m, winds_m_s;
    float heights_m[LANES];
    const float height_m = point_m.y - scene_ground_m(w->scene, point_m.x, point_m.z);
    for (int lane = 0; lane < LANES; lane++) {
        lanes_put(points_m.xyz, lane, point_m);
        heights_m[lane] = height_m;
    }
    sample_without_fields(w, moment, &points_m, heights_m, &winds_m_s);
    return vec3_add_scaled(
        weather_fields_m_s(&w->weather, point_m, 0, 1), lanes_get(winds_m_s.xyz, 0),
        shelter_at(w->scene, (vec3){point_m.x, maxf(height_m, 0), point_m.z}, moment->mean_m_s));
}

vec3 world_wind_m_s(const world *w, vec3 point_m)
{
    return wind_at_m_s(w, &w->weather.gusts, point_m);
}

vec3 world_measured_wind_m_s(const world *w, vec3 point_m)
{
    return wind_at_m_s(w, weather_moment(&w->weather, 0), point_m);
}

sphere world_field_bounds(const force_field *f, double from_s, double to_s)
{
    const vec3 first_m = force_field_centre_m(f, from_s), last_m = force_field_centre_m(f, to_s);
    sphere ball = {vec3_mix(first_m, last_m, 0.5f),
                   force_field_reach_m(f) + 0.5f * vec3_distance(first_m, last_m)};
    /* These two reach the ground from any height. */
    if (f->kind == FIELD_DOWNWASH || f->kind == FIELD_VORTEX) {
        ball.centre_m.y = f->ground_m + 10;
        ball.radius_m += 10;
    }
    return ball;
}
