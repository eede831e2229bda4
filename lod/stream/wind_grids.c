#include "lod/stream/wind_grids.h"

#include "lod/error/calibration.h"
#include "lod/error/tuning.h"

#define MOST_NODES 5000.0f
#define LEAST_NODES 36.0f
#define PLAIN_NODE_BYTES 8.0f
#define PACKED_NODE_BYTES 0.5f

/* Edges fall on multiples of this many cells, so that a grid seldom moves and neighbours share it. */
#define SNAP_CELLS 4

#define LEAST_STEP_M_S 0.01f

static uint32_t lead_ticks(const world *w)
{
    return (uint32_t)fmax(round(WORLD_GRID_LEAD_S * w->weather.rate_hz), 1);
}

float grid_penalty(const grid_plan *plan)
{
    /* Turbulence between the nodes grows as the cube root of their spacing. */
    return plan->layout.cell_m > GRID_CELL_M ? cbrtf(plan->layout.cell_m / GRID_CELL_M) : 1.0f;
}

/* Nodes to within about a snap of `reach_m` from the eye, but no further than the trees. */
static uint32_t span_nodes(float eye_m, float reach_m, float low_m, float high_m, float cell_m,
                           float *first_m)
{
    const float middle_m = roundf(eye_m / (SNAP_CELLS * cell_m)) * SNAP_CELLS * cell_m;
    reach_m += 0.5f * SNAP_CELLS * cell_m;
    *first_m = floorf(clampf(middle_m - reach_m, low_m, high_m) / cell_m) * cell_m;
    return (uint32_t)maxf(ceilf((clampf(middle_m + reach_m, low_m, high_m) - *first_m) / cell_m), 1) + 1;
}

/* All round the eye, since it can turn faster than a grid can be sent. */
static wind_grid lay_out(const scene *s, const camera *c, float most_nodes)
{
    for (wind_grid grid = {.cell_m = GRID_CELL_M};; grid.cell_m *= 2) {
        grid.columns =
            span_nodes(c->eye_m.x, c->view_distance_m, s->low_m.x, s->high_m.x, grid.cell_m, &grid.x_m);
        grid.rows =
            span_nodes(c->eye_m.z, c->view_distance_m, s->low_m.z, s->high_m.z, grid.cell_m, &grid.z_m);
        if ((float)grid.columns * (float)grid.rows <= most_nodes)
            return grid;
    }
}

grid_plan grid_plan_for(const world *w, const camera *c, pose_encoding encoding, float budget_bytes,
                        const grid_plan *last)
{
    const float node_bytes = encoding == ENCODING_PLAIN ? PLAIN_NODE_BYTES : PACKED_NODE_BYTES;
    const float affordable = budget_bytes * (float)lead_ticks(w) / node_bytes;
    const float step_m_s = maxf(
        TUNING.grid_quantum_share * vec3_length(weather_moment(&w->weather, 0)->mean_m_s), LEAST_STEP_M_S);
    const bool step_suits =
        last && step_m_s > ldexpf(0.9f, last->exponent) && step_m_s < ldexpf(2.2f, last->exponent);
    return (grid_plan){lay_out(w->scene, c, clampf(affordable, LEAST_NODES, MOST_NODES)),
                       step_suits ? last->exponent : ilogbf(step_m_s)};
}

static void free_grid(shared_grid *g)
{
    track_encoder_close(&g->encoder);
    free(g);
}

void grid_bank_close(grid_bank *bank)
{
    for (size_t i = 0; i < bank->grids.count; i++)
        free_grid(bank->grids.items[i]);
    free(bank->grids.items);
    *bank = (grid_bank){.opened = bank->opened};
}

static bool same_plan(const grid_plan *a, const grid_plan *b)
{
    const wind_grid *p = &a->layout, *q = &b->layout;
    return a->exponent == b->exponent && p->x_m == q->x_m && p->z_m == q->z_m && p->cell_m == q->cell_m &&
           p->columns == q->columns && p->rows == q->rows;
}

shared_grid *grid_bank_want(grid_bank *bank, const world *w, const grid_plan *plan, shared_grid *last)
{
    shared_grid *found = last && same_plan(&last->plan, plan) ? last : NULL;
    for (size_t i = 0; !found && i < bank->grids.count; i++)
        found = bank->grids.items[i]->wanted_tick + 1 >= w->weather.tick &&
                        same_plan(&bank->grids.items[i]->plan, plan)
                    ? bank->grids.items[i]
                    : NULL;
    if (!found) {
        found = NEW(shared_grid, 1);
        found->plan = *plan;
        found->encoder = track_encoder_open(2 * plan->layout.columns * plan->layout.rows, plan->exponent,
                                            ++bank->opened, w->weather.rate_hz);
        LIST_PUSH(bank->grids, found);
    }
    found->wanted_tick = w->weather.tick;
    return found;
}

void grid_bank_sweep(grid_bank *bank, uint64_t tick)
{
    for (size_t i = bank->grids.count; i-- > 0;) {
        shared_grid *g = bank->grids.items[i];
        if (tick - g->wanted_tick > g->encoder.memory_ticks) {
            free_grid(g);
            bank->grids.items[i] = bank->grids.items[--bank->grids.count];
        }
    }
}

static const float *winds_for(const shared_grid *g, const world *w, uint64_t tick, encoder_scratch *scratch)
{
    wind_grid grid = g->plan.layout;
    grid.winds_m_s = LIST_RESERVE(scratch->values, g->encoder.broadcast.track.count);
    world_fill_grid(&w->weather, (uint32_t)(w->weather.tick + lead_ticks(w) - tick), w->crown_height_m,
                    &grid);
    return grid.winds_m_s;
}

void grid_update(shared_grid *g, const world *w, encoder_scratch *scratch)
{
    const uint64_t now = w->weather.tick;
    uint64_t end_tick = now - 1 + lead_ticks(w);
    if (g->wanted_tick != now || !track_encoder_is_due(&g->encoder, now))
        return;
    if (!track_encoder_has_begun(&g->encoder)) {
        track_encoder_begin(&g->encoder, now - 1, winds_for(g, w, now - 1, scratch));
        /* First spans differ in length, so that viewers who join together do not fall due together. */
        end_tick -= (g->encoder.broadcast.serial - 1) % lead_ticks(w);
    }
    track_encoder_lead_to(&g->encoder, end_tick, winds_for(g, w, end_tick, scratch), scratch);
}
