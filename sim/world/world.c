#include "sim/world/world.h"

world world_open(const scene *s, double rate_hz, uint64_t tick)
{
    wind *blowing = wind_new(&s->wind, s->seed);
    if (s->wind_record)
        wind_follow_record(blowing, s->wind_record);
    world w = {.scene = s, .weather = weather_open(blowing, rate_hz, tick, WEATHER_HISTORY_S)};
    for (uint32_t i = 0; i < s->model_count; i++)
        w.crown_height_m += s->models[i].model->drag_centre_m.y / (float)s->model_count;
    return w;
}

void world_close(world *w)
{
    weather_close(&w->weather);
}

void world_fill_grid(const weather *w, uint32_t ticks_ago, float height_m, wind_grid *grid)
{
    wind_moment coarse;
    wind_moment_coarsen(weather_moment(w, ticks_ago), w->settings.turbulence, &coarse);
    const uint32_t count = grid->columns * grid->rows;
    uint32_t column = 0, row = 0;
    for (uint32_t first = 0; first < count; first += LANES) {
        point_row nodes_m, winds_m_s;
        for (int lane = 0; lane < LANES; lane++) {
            lanes_put(nodes_m.xyz, lane,
                      (vec3){grid->x_m + grid->cell_m * (float)column, height_m,
                             grid->z_m + grid->cell_m * (float)row});
            if (++column == grid->columns) {
                column = 0;
                row++;
            }
        }
        wind_sample(w->kernel, &coarse, &nodes_m, &winds_m_s);
        for (size_t lane = 0; lane < LANES && first + lane < count; lane++) {
            grid->winds_m_s[2 * (first + lane)] = winds_m_s.xyz[0][lane];
            grid->winds_m_s[2 * (first + lane) + 1] = winds_m_s.xyz[2][lane];
        }
    }
}
