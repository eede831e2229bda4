#include "sim/debris/loose_leaves.h"

#include "proto/base/random.h"
#include "sim/debris/contact.h"
#include "sim/debris/leaf_flight.h"

#define SLOWEST_FALL_M_S 1.05f
#define FASTEST_FALL_M_S 1.65f
#define LONGEST_FLIGHT_S 60.0
#define SETTLING_S 0.3f
#define LYING_HEIGHT_M 0.02f

/* The midpoint method is stable for a leaf at up to four times this. */
#define LONGEST_STEP_S 0.051f

enum {
    /* A row feels the wind and the ground anew every so many ticks, which is about a leaf's own lag. */
    TICKS_A_SAMPLE = 4,
    ROWS_A_JOB = 64,
};

/* All that a leaf keeps from its start. Its turning is a function of its age, so no step pays for it. */
typedef struct leaf_facts {
    uint64_t serial;
    uint32_t model;
    float length_m, width_m;
    double start_s;
    quat rotation;
    vec3 tumble_axis;
    float tumble_rad_s, fall_m_s, glide_m_s, glide_hz, glide_cycles;
} leaf_facts;

/* Positions are of the leaves' middles. */
typedef struct flying_row {
    leaf_motion motion;
    leaf_pull pull;
    float ground_m[LANES];
    bool is_stale;  /* it has a new leaf, so it must sample at once */
    uint8_t ending; /* a bit for each leaf that has landed or flown too long */
} flying_row;

typedef struct lying_leaf {
    loose_leaf leaf; /* its position is its middle, and its rotation the one that it settles to */
    quat landing;
    double landed_s;
} lying_leaf;

struct loose_leaves {
    loose_leaves_def def;
    uint64_t serial, tick;
    double time_s;
    float dt_s;
    uint32_t flying_count, lying_count, first_lying;
    flying_row *rows;
    leaf_facts *facts;
    lying_leaf *lying; /* a ring, oldest first */
};

loose_leaves *loose_leaves_new(const loose_leaves_def *def)
{
    loose_leaves *all = NEW(loose_leaves, 1);
    all->def = *def;
    all->rows = NEW(flying_row, def->capacity / LANES + 1);
    all->facts = NEW(leaf_facts, def->capacity);
    all->lying = NEW(lying_leaf, def->capacity);
    return all;
}

void loose_leaves_free(loose_leaves *all)
{
    if (!all)
        return;
    FREE_ALL(all->rows, all->facts, all->lying, all);
}

uint32_t loose_leaves_count(const loose_leaves *all)
{
    return all->flying_count + all->lying_count;
}

static vec3 flying_position_m(const loose_leaves *all, uint32_t index)
{
    return lanes_get(all->rows[index / LANES].motion.position_m, index % LANES);
}

static void drop_oldest(loose_leaves *all)
{
    all->first_lying = (all->first_lying + 1) % all->def.capacity;
    all->lying_count--;
}

static leaf_facts invent_facts(const loose_leaves *all, const loose_leaf *leaf)
{
    random_stream random = random_seeded(all->serial, 0x6c656166);
    leaf_facts facts = {all->serial,   leaf->model, leaf->length_m,
                        leaf->width_m, all->time_s, .rotation = leaf->pose.rotation};
    const float heading_rad = random_between(&random, 0, (float)(2 * PI));
    facts.tumble_axis = vec3_unit(
        (vec3){cosf(heading_rad), random_between(&random, -0.6f, 0.6f), sinf(heading_rad)}, VEC3_UP);
    facts.tumble_rad_s = random_between(&random, 3, 9);
    facts.fall_m_s = random_between(&random, SLOWEST_FALL_M_S, FASTEST_FALL_M_S);
    facts.glide_m_s = random_between(&random, 0.3f, 0.9f);
    facts.glide_hz = random_between(&random, 0.3f, 0.9f);
    facts.glide_cycles = random_between(&random, 0, 1);
    return facts;
}

uint64_t loose_leaves_add(loose_leaves *all, const loose_leaf *leaf, vec3 velocity_m_s)
{
    if (all->flying_count == all->def.capacity)
        return 0;
    if (loose_leaves_count(all) == all->def.capacity)
        drop_oldest(all);
    all->serial++;
    const uint32_t index = all->flying_count++, lane = index % LANES;
    flying_row *row = &all->rows[index / LANES];
    all->facts[index] = invent_facts(all, leaf);
    lanes_put(row->motion.position_m, lane, transform_point(leaf->pose, (vec3){0, 0.5f * leaf->length_m, 0}));
    lanes_put(row->motion.velocity_m_s, lane, velocity_m_s);
    row->pull.rate_hz[lane] = GRAVITY_M_S2 / all->facts[index].fall_m_s;
    row->is_stale = true;
    return all->serial;
}

/* Near enough to a sine for a swaying glide. `cycles` is not negative. */
static inline float sway(float cycles)
{
    const float x = 2 * (cycles - (float)(int32_t)cycles) - 1;
    return 4 * x * (1 - fabsf(x));
}

static void sample_row(const loose_leaves *all, flying_row *row, const leaf_facts *facts, uint32_t count)
{
    point_row points_m, winds_m_s;
    float heights_m[LANES];
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const uint32_t from = lane < count ? lane : 0;
        const vec3 at_m = lanes_get(row->motion.position_m, from);
        row->ground_m[lane] = all->def.ground_m(all->def.context, at_m.x, at_m.z);
        heights_m[lane] = maxf(at_m.y - row->ground_m[lane], 0);
        lanes_put(points_m.xyz, lane, at_m);
    }
    all->def.winds(all->def.context, &points_m, heights_m, &winds_m_s);
    for (uint32_t lane = 0; lane < count; lane++) {
        const leaf_facts *f = &facts[lane];
        const double age_s = all->time_s - f->start_s;
        const float cycles = f->glide_cycles + f->glide_hz * (float)age_s;
        /* From side to side across its tumbling, and a little along it. */
        const float across = f->glide_m_s * sway(cycles), along = 0.4f * f->glide_m_s * sway(cycles + 0.25f);
        const vec3 axis = f->tumble_axis;
        row->pull.goal_m_s[0][lane] = winds_m_s.xyz[0][lane] + along * axis.x - across * axis.z;
        row->pull.goal_m_s[1][lane] = winds_m_s.xyz[1][lane] - f->fall_m_s;
        row->pull.goal_m_s[2][lane] = winds_m_s.xyz[2][lane] + along * axis.z + across * axis.x;
        row->ending |= (age_s > LONGEST_FLIGHT_S) << lane;
    }
    row->is_stale = false;
}

static void step_rows(void *context, size_t item, int worker)
{
    (void)worker;
    const loose_leaves *all = context;
    const int parts = 1 + (int)(all->dt_s / LONGEST_STEP_S);
    for (size_t at = item * ROWS_A_JOB; at < (item + 1) * ROWS_A_JOB && at * LANES < all->flying_count;
         at++) {
        flying_row *row = &all->rows[at];
        const uint32_t left = all->flying_count - (uint32_t)at * LANES, count = left < LANES ? left : LANES;
        if (row->is_stale || (at + all->tick) % TICKS_A_SAMPLE == 0)
            sample_row(all, row, &all->facts[at * LANES], count);
        for (int part = 0; part < parts; part++)
            leaf_fly(INTEGRATE_MIDPOINT, &row->pull, &row->motion, all->dt_s / (float)parts);
        for (uint32_t lane = 0; lane < count; lane++)
            row->ending |= (row->motion.position_m[1][lane] <= row->ground_m[lane] + LYING_HEIGHT_M) << lane;
    }
}

static loose_leaf in_flight(const loose_leaves *all, uint32_t index)
{
    const leaf_facts *f = &all->facts[index];
    const quat turn = quat_about(f->tumble_axis, f->tumble_rad_s * (float)(all->time_s - f->start_s));
    return (loose_leaf){f->serial, f->model, f->length_m, f->width_m,
                        .pose = {flying_position_m(all, index), quat_mul(turn, f->rotation)}};
}

static void land(loose_leaves *all, loose_leaf leaf)
{
    vec3 *at_m = &leaf.pose.position_m;
    at_m->y = all->def.ground_m(all->def.context, at_m->x, at_m->z) + LYING_HEIGHT_M;
    const vec3 up = ground_normal(all->def.ground_m, all->def.context, at_m->x, at_m->z);
    const quat landing = leaf.pose.rotation;
    const vec3 face = quat_rotate(landing, (vec3){0, 0, 1});
    leaf.pose.rotation =
        quat_mul(turn_between(face, vec3_scale(up, vec3_dot(face, up) < 0 ? -1 : 1)), landing);
    leaf.landed = true;
    all->lying[(all->first_lying + all->lying_count++) % all->def.capacity] =
        (lying_leaf){leaf, landing, all->time_s};
}

/* The last leaf takes its place. */
static void end_flight(loose_leaves *all, uint32_t index)
{
    const uint32_t last = --all->flying_count, lane = index % LANES, from = last % LANES;
    flying_row *row = &all->rows[index / LANES];
    flying_row *source = &all->rows[last / LANES];
    all->facts[index] = all->facts[last];
    lanes_put(row->motion.position_m, lane, lanes_get(source->motion.position_m, from));
    lanes_put(row->motion.velocity_m_s, lane, lanes_get(source->motion.velocity_m_s, from));
    lanes_put(row->pull.goal_m_s, lane, lanes_get(source->pull.goal_m_s, from));
    row->pull.rate_hz[lane] = source->pull.rate_hz[from];
    row->ground_m[lane] = source->ground_m[from];
}

void loose_leaves_step(loose_leaves *all, float dt_s, const parallel *workers)
{
    const uint32_t row_count = (all->flying_count + LANES - 1) / LANES;
    all->dt_s = dt_s;
    parallel_for(workers, (row_count + ROWS_A_JOB - 1) / ROWS_A_JOB, step_rows, all);
    all->time_s += dt_s;
    all->tick++;

    /* Backward, so that a leaf that fills a gap has been seen to already. */
    for (uint32_t at = row_count; at-- > 0;) {
        flying_row *row = &all->rows[at];
        for (uint32_t lane = LANES; row->ending && lane-- > 0;) {
            if (!(row->ending >> lane & 1))
                continue;
            if (row->motion.position_m[1][lane] <= row->ground_m[lane] + LYING_HEIGHT_M)
                land(all, in_flight(all, at * LANES + lane));
            end_flight(all, at * LANES + lane);
        }
        row->ending = 0;
    }
    while (all->lying_count && all->time_s - all->lying[all->first_lying].landed_s >= all->def.lying_s)
        drop_oldest(all);
}

static loose_leaf on_ground(const loose_leaves *all, const lying_leaf *l)
{
    loose_leaf leaf = l->leaf;
    const float share = (float)(all->time_s - l->landed_s) / SETTLING_S;
    const quat a = l->landing, b = leaf.pose.rotation;
    if (share < 1)
        leaf.pose.rotation = quat_unit((quat){mixf(a.x, b.x, share), mixf(a.y, b.y, share),
                                              mixf(a.z, b.z, share), mixf(a.w, b.w, share)});
    return leaf;
}

static loose_leaf from_its_stalk(loose_leaf leaf)
{
    leaf.pose.position_m = transform_point(leaf.pose, (vec3){0, -0.5f * leaf.length_m, 0});
    return leaf;
}

static inline bool is_within(vec3 a_m, vec3 b_m, float radius_m)
{
    const vec3 apart_m = vec3_sub(a_m, b_m);
    return vec3_dot(apart_m, apart_m) <= radius_m * radius_m;
}

size_t loose_leaves_near(const loose_leaves *all, vec3 point_m, float radius_m, loose_leaf *out,
                         size_t capacity)
{
    size_t count = 0;
    for (uint32_t i = 0; i < all->flying_count && count < capacity; i++)
        if (is_within(flying_position_m(all, i), point_m, radius_m))
            out[count++] = from_its_stalk(in_flight(all, i));
    for (uint32_t i = all->lying_count; i-- > 0 && count < capacity;) {
        const uint32_t at = all->first_lying + i;
        const lying_leaf *l = &all->lying[at < all->def.capacity ? at : at - all->def.capacity];
        if (is_within(l->leaf.pose.position_m, point_m, radius_m))
            out[count++] = from_its_stalk(on_ground(all, l));
    }
    return count;
}
