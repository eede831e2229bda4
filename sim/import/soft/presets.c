/* Our own soft plants, one of each kind: a hedge, a cactus and a banana. Colours are linear. */
#include "proto/base/random.h"
#include "sim/import/soft/source.h"

#define TURN_RAD ((float)(2 * PI))

const char *const soft_preset_names[] = {"hedge", "cactus", "banana"};

static uint32_t add_vertex(soft_source *s, vec3 at_m, vec3 color, float pin)
{
    const vec3 bytes = vec3_scale(vec3_min(color, (vec3){1, 1, 1}), 255);
    LIST_PUSH(s->surface.vertices,
              (asset_vertex){at_m, .color = {(uint8_t)bytes.x, (uint8_t)bytes.y, (uint8_t)bytes.z, 255}});
    LIST_PUSH(s->pins, pin);
    return (uint32_t)s->pins.count - 1;
}

static void add_quad(soft_source *s, uint32_t a, uint32_t b, uint32_t c, uint32_t d)
{
    const uint32_t corners[] = {a, b, c, a, c, d};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        LIST_PUSH(s->surface.indices, corners[i]);
}

/* Joins the last `rows` rows of vertices, into a sheet or a tube. */
static void join_rows(soft_source *s, uint32_t rows, uint32_t columns, bool is_tube)
{
    const uint32_t first = (uint32_t)s->pins.count - rows * columns;
    for (uint32_t row = first; row + columns < s->pins.count; row += columns)
        for (uint32_t i = 0; i + !is_tube < columns; i++)
            add_quad(s, row + i, row + columns + i, row + columns + (i + 1) % columns,
                     row + (i + 1) % columns);
}

static vec3 level_toward(float angle_rad)
{
    return (vec3){cosf(angle_rad), 0, sinf(angle_rad)};
}

static vec3 random_vector(random_stream *random)
{
    const float x = random_between(random, -1, 1), y = random_between(random, -1, 1);
    return (vec3){x, y, random_between(random, -1, 1)};
}

/* ---- A length of clipped hedge ---- */

#define HEDGE_HALF_M ((vec3){0.95f, 1.5f, 0.45f})

/* On a box with rounded edges, which stands on its open underside. */
static vec3 hedge_point_m(vec3 toward)
{
    const float norm =
        powf(powf(fabsf(toward.x), 8) + powf(fabsf(toward.y), 8) + powf(fabsf(toward.z), 8), 0.125f);
    return (vec3){HEDGE_HALF_M.x * toward.x / norm, HEDGE_HALF_M.y * toward.y / norm,
                  HEDGE_HALF_M.z * toward.z / norm};
}

/* `up` runs from 0 at the ground to 1 at the middle of the top. */
static vec3 hedge_direction(float up, float angle_rad)
{
    const vec3 round = level_toward(angle_rad);
    const float side = minf((1 - up) / 0.25f, 1) / maxf(fabsf(round.x), fabsf(round.z));
    return (vec3){side * round.x, minf(up / 0.75f, 1), side * round.z};
}

static void draw_hedge(soft_source *s, random_stream *random)
{
    enum {
        ROWS = 13,
        COLUMNS = 32,
        LEAVES = 1100
    };
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < COLUMNS; i++) {
            const vec3 at_m = hedge_point_m(
                hedge_direction(0.995f * (float)row / (ROWS - 1), TURN_RAD * (float)i / COLUMNS));
            const float shade = random_between(random, 0.6f, 1.2f) * (0.5f + 0.5f * at_m.y / HEDGE_HALF_M.y);
            add_vertex(s, vec3_scale(at_m, random_between(random, 0.95f, 0.98f)),
                       vec3_scale((vec3){0.04f, 0.105f, 0.025f}, shade), row == 0);
        }
    join_rows(s, ROWS, COLUMNS, true);
    for (int i = 0; i < LEAVES; i++) {
        const float up = random_between(random, 0.07f, 0.99f);
        const vec3 toward = hedge_direction(up, random_between(random, 0, TURN_RAD)),
                   at_m = vec3_scale(hedge_point_m(toward), 0.985f);
        const vec3 out = vec3_unit((vec3){powf(toward.x, 7), powf(toward.y, 7), powf(toward.z, 7)}, VEC3_UP);
        const vec3 face = vec3_unit(
            vec3_add_scaled(vec3_add_scaled(out, VEC3_UP, 0.3f), random_vector(random), 0.45f), out);
        const vec3 along = vec3_unit(vec3_cross(face, random_vector(random)), VEC3_UP),
                   across = vec3_cross(face, along);
        const float half_m = random_between(random, 0.045f, 0.07f);
        const vec3 color = vec3_scale(vec3_mix((vec3){0.05f, 0.15f, 0.03f}, (vec3){0.14f, 0.25f, 0.04f},
                                               up * random_between(random, 0, 1)),
                                      random_between(random, 0.7f, 1.2f));
        const uint32_t first = add_vertex(s, vec3_add_scaled(at_m, along, half_m), color, 0);
        add_vertex(s, vec3_add_scaled(at_m, across, 0.6f * half_m), color, 0);
        add_vertex(s, vec3_add_scaled(at_m, along, -half_m), vec3_scale(color, 0.7f), 0);
        add_vertex(s, vec3_add_scaled(at_m, across, -0.6f * half_m), color, 0);
        add_quad(s, first, first + 1, first + 2, first + 3);
    }
    s->height_m = HEDGE_HALF_M.y;
}

/* ---- A clump of ribbed columns ---- */

typedef struct column {
    vec3 outward;
    float out_m, height_m, radius_m;
} column;

static vec3 column_point_m(const column *c, float up, float angle_rad, float radius_m)
{
    const float bow = 0.55f + 0.45f * (1 - (1 - up) * (1 - up) * (1 - up));
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(c->outward, c->out_m * bow), VEC3_UP, up * c->height_m),
                           level_toward(angle_rad), radius_m);
}

static void draw_column_skin(soft_source *s, const column *c)
{
    enum {
        ROWS = 11,
        COLUMNS = 16,
        CAP_ROWS = 3
    };
    for (int row = 0; row < ROWS; row++) {
        const float cap_rad = 0.245f * TURN_RAD * maxf((float)(row - (ROWS - 1 - CAP_ROWS)), 0) / CAP_ROWS,
                    cap = c->radius_m / c->height_m;
        const float up = (1 - cap) * minf((float)row / (ROWS - 1 - CAP_ROWS), 1) + cap * sinf(cap_rad);
        for (int i = 0; i < COLUMNS; i++)
            add_vertex(s,
                       column_point_m(c, up, TURN_RAD * (float)i / COLUMNS,
                                      c->radius_m * cosf(cap_rad) * (i % 2 ? 0.74f : 1.0f)),
                       vec3_scale(i % 2 ? (vec3){0.04f, 0.11f, 0.05f} : (vec3){0.2f, 0.32f, 0.14f},
                                  0.7f + 0.4f * up),
                       row == 0);
    }
    join_rows(s, ROWS, COLUMNS, true);
}

/* A stack of prisms about its axis. Each is split by its corners' numbers, so that neighbours agree. */
static void fill_column(tet_mesh *m, const column *c)
{
    enum {
        LAYERS = 10,
        SIDES = 5,
        RING = SIDES + 1
    };
    const uint32_t first = (uint32_t)m->nodes_m.count;
    for (int layer = 0; layer <= LAYERS; layer++)
        for (int i = 0; i < RING; i++)
            LIST_PUSH(m->nodes_m, column_point_m(c, (float)layer / LAYERS, TURN_RAD * (float)i / SIDES,
                                                 i ? 1.25f * c->radius_m : 0));
    for (uint32_t a = first; a < first + LAYERS * RING; a += RING)
        for (uint32_t i = 1; i <= SIDES; i++) {
            const uint32_t b = a + (i < SIDES ? i : 1), d = a + (i < SIDES ? i + 1 : SIDES);
            const uint32_t corners[] = {a,        b,        d, d + RING, a,        b,
                                        b + RING, d + RING, a, a + RING, b + RING, d + RING};
            for (size_t k = 0; k < COUNT_OF(corners); k++)
                LIST_PUSH(m->corners, corners[k]);
        }
}

static void draw_cactus(soft_source *s, random_stream *random)
{
    enum {
        COLUMNS = 4
    };
    s->height_m = 1.8f;
    for (int i = 0; i < COLUMNS; i++) {
        column c = {level_toward(TURN_RAD * ((float)i + random_between(random, 0, 0.3f)) / (COLUMNS - 1)),
                    .height_m = s->height_m, .radius_m = 0.1f};
        if (i > 0) {
            c.out_m = random_between(random, 0.44f, 0.52f);
            c.height_m *= random_between(random, 0.45f, 0.85f);
            c.radius_m *= 0.85f;
        }
        draw_column_skin(s, &c);
        fill_column(&s->volume, &c);
    }
}

/* ---- A banana plant ---- */

#define STEM_M 1.5f

static void draw_stem(soft_source *s)
{
    enum {
        ROWS = 3,
        COLUMNS = 6
    };
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < COLUMNS; i++) {
            const float up = (float)row / (ROWS - 1);
            add_vertex(s,
                       vec3_add_scaled((vec3){0, up * STEM_M, 0}, level_toward(TURN_RAD * (float)i / COLUMNS),
                                       mixf(0.11f, 0.055f, up)),
                       vec3_mix((vec3){0.13f, 0.1f, 0.04f}, (vec3){0.2f, 0.3f, 0.06f}, up), 1);
        }
    join_rows(s, ROWS, COLUMNS, true);
}

/* It arches from its stalk, and is folded along its midrib, which is what stiffens it. */
static void draw_frond(soft_source *s, float heading_rad, float rise_rad, float length_m, float shade)
{
    static const float widths[] = {0.2f, 0.22f, 0.62f, 0.92f, 1, 0.98f, 0.85f, 0.6f, 0.14f};
    const uint32_t rows = COUNT_OF(widths), columns = 5;
    const vec3 outward = level_toward(heading_rad), across = vec3_cross(outward, VEC3_UP);
    vec3 rib_m = vec3_add_scaled((vec3){0, STEM_M - 0.15f, 0}, outward, 0.045f);
    for (uint32_t row = 0; row < rows; row++) {
        const float along = (float)row / (float)(rows - 1),
                    slope_rad = mixf(1.35f, rise_rad, minf(4 * along, 1)) - 1.25f * along * along;
        const vec3 ahead = vec3_add_scaled(vec3_scale(outward, cosf(slope_rad)), VEC3_UP, sinf(slope_rad));
        for (uint32_t i = 0; i < columns; i++) {
            const float side = 0.5f * (float)i - 1, out_m = 0.14f * length_m * widths[row] * side;
            const vec3 color = i == columns / 2 ? (vec3){0.26f, 0.38f, 0.08f}
                                                : (vec3){0.07f, 0.22f + 0.03f * (float)(row % 2), 0.035f};
            add_vertex(s,
                       vec3_add_scaled(vec3_add_scaled(rib_m, across, out_m), vec3_cross(across, ahead),
                                       0.3f * fabsf(out_m)),
                       vec3_scale(color, shade), row < 2);
        }
        rib_m = vec3_add_scaled(rib_m, ahead, length_m / (float)(rows - 1));
    }
    join_rows(s, rows, columns, false);
}

static void draw_banana(soft_source *s, random_stream *random)
{
    enum {
        FRONDS = 6
    };
    s->traits.youngs_modulus_pa = 6e6f;
    draw_stem(s);
    for (int i = 0; i < FRONDS; i++) {
        const float age = (float)i / (FRONDS - 1),
                    heading_rad = 2.4f * (float)i + random_between(random, -0.15f, 0.15f);
        draw_frond(s, heading_rad, mixf(1.3f, 0.6f, age), random_between(random, 1.35f, 1.6f),
                   mixf(1.2f, 0.85f, age));
    }
    vec3 low_m, high_m;
    asset_box(&s->surface, &low_m, &high_m);
    s->height_m = high_m.y;
}

soft_source soft_preset_draw(int preset, uint64_t seed)
{
    static void (*const draw[])(soft_source *, random_stream *) = {draw_hedge, draw_cactus, draw_banana};
    soft_source s = {.traits = soft_default_traits((soft_kind)preset)};
    random_stream random = random_seeded(seed, (uint64_t)preset);
    draw[preset](&s, &random);
    asset_finish_as_one(&s.surface, (vec3){1, 1, 1}, true);
    return s;
}
