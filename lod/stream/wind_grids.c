#include "lod/stream/wind_grids.h"

#include "lod/error/calibration.h"
#include "lod/error/tuning.h"

#define MOST_NODES 5000.0f
#define LEAST_NODES 36.0f
#define PLAIN_NODE_BYTES 8.0f
#define UNEVEN_NODE_BYTES 0.5f

/* Edges fall on multiples of this many cells, so that a grid seldom moves and neighbours share it. */
#define SNAP_CELLS 4

#define LEAST_QUANTUM_M_S 0.001f
#define DEAD_ZONE 0.7f

/* A node's own value is this many octaves coarser than a wave's, since it is not one of dozens that add up.
 */
enum {
    UNEVEN_OCTAVES = 3
};

static uint32_t lead_ticks(const world *w)
{
    return (uint32_t)fmax(round(WORLD_GRID_LEAD_S * w->weather.rate_hz), 1);
}

static wind_moment coarse_moment(const world *w, uint32_t ticks_ago)
{
    wind_moment coarse;
    wind_moment_coarsen(weather_moment(&w->weather, ticks_ago), &coarse);
    return coarse;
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
        if ((float)grid.columns * (float)grid.rows <= most_nodes && grid.columns <= GRID_MOST_SIDE &&
            grid.rows <= GRID_MOST_SIDE)
            return grid;
    }
}

grid_plan grid_plan_for(const world *w, const camera *c, pose_encoding encoding, float budget_bytes,
                        const grid_plan *last)
{
    const wind_moment *now = weather_moment(&w->weather, 0);
    const bool is_uneven = now->record.samples_m_s;
    const float node_bytes = encoding == ENCODING_PLAIN ? PLAIN_NODE_BYTES
                             : is_uneven                ? UNEVEN_NODE_BYTES
                                                        : 1e-9f;
    const float affordable = budget_bytes * (float)lead_ticks(w) / node_bytes;
    const float quantum_m_s = maxf(TUNING.grid_quantum_share * vec3_length(now->mean_m_s), LEAST_QUANTUM_M_S);
    const bool quantum_suits = last && quantum_m_s > 0.7f * track_quantum(last->exponent) &&
                               quantum_m_s < 2 * track_quantum(last->exponent);
    /* Whole octaves, so that viewers who join at different times still share a grid. */
    return (grid_plan){lay_out(w->scene, c, clampf(affordable, LEAST_NODES, MOST_NODES)),
                       quantum_suits ? last->exponent : TRACK_EXPONENTS_AN_OCTAVE * ilogbf(quantum_m_s),
                       is_uneven, now->wave_count};
}

static void free_grid(shared_grid *g)
{
    track_encoder_close(&g->encoder);
    memory_free(g);
}

void grid_bank_close(grid_bank *bank)
{
    for (size_t i = 0; i < bank->grids.count; i++)
        free_grid(bank->grids.items[i]);
    memory_free(bank->grids.items);
    *bank = (grid_bank){.opened = bank->opened};
}

static bool same_plan(const grid_plan *a, const grid_plan *b)
{
    const wind_grid *p = &a->layout, *q = &b->layout;
    return a->exponent == b->exponent && a->wave_count == b->wave_count && p->x_m == q->x_m &&
           p->z_m == q->z_m && p->cell_m == q->cell_m && p->columns == q->columns && p->rows == q->rows;
}

static grid_form form_of(const grid_plan *plan, const world *w)
{
    const wind_moment moment = coarse_moment(w, 0);
    grid_form form = {plan->layout, plan->is_uneven, .wave_count = moment.wave_count};
    for (uint32_t i = 0; i < moment.wave_count; i++) {
        form.wave_cycles[i][0] = moment.waves[i].cycles_m.x * plan->layout.cell_m;
        form.wave_cycles[i][1] = moment.waves[i].cycles_m.z * plan->layout.cell_m;
    }
    return form;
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
        found->form = form_of(plan, w);
        track layout = grid_track_of(&found->form);
        layout.parts[0].exponent =
            plan->exponent + plan->is_uneven * UNEVEN_OCTAVES * TRACK_EXPONENTS_AN_OCTAVE;
        layout.parts[1].exponent = plan->exponent;
        found->encoder = track_encoder_open(layout, ++bank->opened, w->weather.rate_hz);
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

/* The wind at each node, for a moment with no waves. */
static void put_nodes(const world *w, const wind_moment *moment, const wind_grid *layout, float *values)
{
    const uint32_t count = layout->columns * layout->rows;
    for (uint32_t first = 0; first < count; first += LANES) {
        point_row nodes_m, winds_m_s;
        for (uint32_t i = 0; i < LANES; i++) {
            const uint32_t column = (first + i) % layout->columns, row = (first + i) / layout->columns;
            nodes_m.xyz[0][i] = layout->x_m + layout->cell_m * (float)column;
            nodes_m.xyz[1][i] = w->crown_height_m;
            nodes_m.xyz[2][i] = layout->z_m + layout->cell_m * (float)row;
        }
        wind_sample(w->weather.kernel, moment, &nodes_m, &winds_m_s);
        for (size_t i = 0; i < LANES && first + i < count; i++) {
            values[2 * (first + i)] = winds_m_s.xyz[0][i];
            values[2 * (first + i) + 1] = winds_m_s.xyz[2][i];
        }
    }
}

static void put_wave(const gust_wave *wave, vec3 at_m, float values[GRID_WAVE_VALUES])
{
    const double cycles = wave->phase_cycles + (double)wave->cycles_m.x * at_m.x +
                          (double)wave->cycles_m.y * at_m.y + (double)wave->cycles_m.z * at_m.z;
    for (size_t quarter = 0; quarter < 2; quarter++) {
        const float sine = quick_sine((float)(cycles - floor(cycles)) + 0.25f * (float)quarter);
        values[2 * quarter] = wave->amplitude_m_s.x * sine;
        values[2 * quarter + 1] = wave->amplitude_m_s.z * sine;
    }
}

static const float *values_at(const shared_grid *g, const world *w, uint64_t tick, track_scratch *scratch)
{
    const track *t = &g->encoder.broadcast.track;
    const wind_grid *layout = &g->form.layout;
    wind_moment moment = coarse_moment(w, (uint32_t)(w->weather.tick + lead_ticks(w) - tick));
    float *values = memset(LIST_RESERVE(scratch->values, t->count), 0, t->count * sizeof(float));
    /* A calm has no waves, and a grid's form is only changed at its viewers' next scan. */
    for (size_t i = 0; i < moment.wave_count && i < g->form.wave_count; i++)
        put_wave(&moment.waves[i], (vec3){layout->x_m, w->crown_height_m, layout->z_m},
                 values + t->parts[0].count + GRID_WAVE_VALUES * i);
    moment.wave_count = 0;
    put_nodes(w, &moment, g->form.is_uneven ? layout : &(wind_grid){.columns = 1, .rows = 1}, values);
    return values;
}

void grid_update(shared_grid *g, const world *w, track_scratch *scratch)
{
    const uint64_t now = w->weather.tick;
    uint32_t span_ticks = lead_ticks(w);
    if (g->wanted_tick != now || !track_encoder_is_due(&g->encoder, now))
        return;
    if (!track_encoder_has_begun(&g->encoder)) {
        track_encoder_restart(&g->encoder, now - 1, values_at(g, w, now - 1, scratch), now);
        /* First spans differ in length, so that viewers who join together do not fall due together. */
        span_ticks -= (uint32_t)((g->encoder.broadcast.serial - 1) % lead_ticks(w));
    }
    float misses[TRACK_PARTS];
    const track_goal goal = {values_at(g, w, now - 1 + span_ticks, scratch), span_ticks, DEAD_ZONE};
    track_encoder_advance(&g->encoder, &goal, scratch, misses);
}

void grid_recall(const shared_grid *g, uint64_t tick, float *winds_m_s)
{
    float *values = NEW(float, g->encoder.broadcast.track.count);
    track_encoder_recall(&g->encoder, tick, tick, values);
    grid_track_winds(&g->form, values, winds_m_s);
    memory_free(values);
}
