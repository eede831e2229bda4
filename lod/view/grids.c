#include "lod/view/grids.h"

#include "lod/detail/calibration.h"

#define MOST_NODES 5000.0f
#define NODE_BYTES 8.0f
#define SHARE_OF_BUDGET 0.3f
#define LEAST_NODES 25.0f

void grids_close(grids *g)
{
    free(g->winds_m_s.items);
}

float grids_penalty(const grids *g)
{
    /* Turbulence between the nodes grows as the cube root of their spacing. */
    return g->cell_m > GRID_CELL_M ? cbrtf(g->cell_m / GRID_CELL_M) : 1.0f;
}

/* Nodes on whole multiples of the cell, from `low_m` to `high_m` or just beyond. */
static uint32_t span_nodes(float low_m, float high_m, float cell_m, float *first_m)
{
    *first_m = floorf(low_m / cell_m) * cell_m;
    return (uint32_t)maxf(ceilf((high_m - *first_m) / cell_m), 1) + 1;
}

/* Covers all round the eye, since it can turn faster than a grid can be sent, but no further than the trees.
 */
static wind_grid lay_out(const scene *s, const camera *c, float most_nodes)
{
    const float low_x_m = clampf(c->eye_m.x - c->view_distance_m, s->low_m.x, s->high_m.x);
    const float high_x_m = clampf(c->eye_m.x + c->view_distance_m, s->low_m.x, s->high_m.x);
    const float low_z_m = clampf(c->eye_m.z - c->view_distance_m, s->low_m.z, s->high_m.z);
    const float high_z_m = clampf(c->eye_m.z + c->view_distance_m, s->low_m.z, s->high_m.z);
    for (wind_grid grid = {.cell_m = GRID_CELL_M};; grid.cell_m *= 2) {
        grid.columns = span_nodes(low_x_m, high_x_m, grid.cell_m, &grid.x_m);
        grid.rows = span_nodes(low_z_m, high_z_m, grid.cell_m, &grid.z_m);
        if ((float)grid.columns * (float)grid.rows <= most_nodes)
            return grid;
    }
}

uint32_t grids_due(grids *g, const world *w, const interest *in, float budget_bytes)
{
    const uint64_t now = w->weather.tick;
    const uint32_t lead_ticks = (uint32_t)fmax(round(WORLD_GRID_LEAD_S * w->weather.rate_hz), 1);
    const camera *c = &in->lens.camera;
    const bool moved_off = vec3_distance(c->eye_m, g->last_eye_m) > 2 * GRID_CELL_M;
    const bool lapsed = !g->any_sent || moved_off || g->last_tick + lead_ticks <= now;
    if (!in->has_camera || (!lapsed && g->last_tick > now))
        return 0;

    const float affordable = SHARE_OF_BUDGET * budget_bytes * (float)lead_ticks / NODE_BYTES;
    const wind_grid layout = lay_out(w->scene, c, clampf(affordable, LEAST_NODES, MOST_NODES));
    const uint32_t count = lapsed ? 2 : 1;
    const size_t floats = 2 * (size_t)layout.columns * layout.rows;
    LIST_RESERVE(g->winds_m_s, count * floats);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t ticks_ago = (count - 1 - i) * lead_ticks;
        g->next[i] = layout;
        g->next[i].tick = now + lead_ticks - ticks_ago;
        g->next[i].winds_m_s = g->winds_m_s.items + i * floats;
        world_fill_grid(&w->weather, ticks_ago, w->crown_height_m, &g->next[i]);
    }
    g->any_sent = true;
    g->last_tick = now + lead_ticks;
    g->last_eye_m = c->eye_m;
    g->cell_m = layout.cell_m;
    return count;
}
