#include "proto/wire/coded_tile.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/wire/range_coder.h"
#include "proto/wire/read_stream.h"

/* Steps of position are powers of two, so that far from the origin, where floats are coarser, none is lost.
 */
#define LONGEST_STEP_M 0x1p-10f
#define SHORTEST_STEP_M 0x1p-16f
#define LEAST_STEPS_A_REACH 2048.0f
#define GROUND_STEP_M 0x1p-10
#define EXPOSURE_STEP 0x1p-10 /* of a logarithm */

enum {
    NODES = WIRE_GROUND_NODES,
    MOST_KINDS = 255,
};

/* A scattered stand has few sizes of each model. */
typedef struct tree_kind {
    uint32_t model;
    float scale, exposure;
} tree_kind;

typedef struct tile_coder {
    range_coder coder;
    double tile_m, step_m, turn_step_rad, exposure_power;
    double corner_x_m, corner_z_m;
    double ground_m[NODES * NODES];

    uint64_t next_id;
    double x_m, z_m; /* of the last tree, from the corner */
    uint32_t kind_count;
    tree_kind kinds[MOST_KINDS], true_kinds[MOST_KINDS];

    /* Pairs are for a tree whose id jumps, and one whose id follows the last. */
    number_odds ground[2], id_low, id_high, x[2], z[2], y, kind, model, scale, exposure, heading, rotation;
} tile_coder;

/* Continues the slope of the two nodes before this one in its row. */
static double along_row(const double *ground_m, int row, int column)
{
    const int at = row * NODES + column;
    return column == 0 ? 0 : column == 1 ? ground_m[at - 1] : 2 * ground_m[at - 1] - ground_m[at - 2];
}

static void code_ground(tile_coder *t, const float *wanted_m, float *out_m)
{
    for (int row = 0, at = 0; row < NODES; row++)
        for (int column = 0; column < NODES; column++, at++) {
            const double guess_m =
                along_row(t->ground_m, row, column) +
                (row ? t->ground_m[at - NODES] - along_row(t->ground_m, row - 1, column) : 0);
            t->ground_m[at] = guess_m + code_steps(&t->coder, &t->ground[row > 0 && column > 1],
                                                   wanted_m[at] - guess_m, GROUND_STEP_M);
            out_m[at] = (float)t->ground_m[at];
        }
}

/* Bilinear, and in whole steps. */
static double ground_under_m(const tile_coder *t)
{
    const double x = fmin(fmax(t->x_m / t->tile_m, 0), 1) * (NODES - 1),
                 z = fmin(fmax(t->z_m / t->tile_m, 0), 1) * (NODES - 1);
    const int column = (int)fmin(x, NODES - 2), row = (int)fmin(z, NODES - 2);
    const double *at = &t->ground_m[row * NODES + column], across = x - column;
    const double north_m = at[0] + (at[1] - at[0]) * across,
                 south_m = at[NODES] + (at[NODES + 1] - at[NODES]) * across;
    return floor((north_m + (south_m - north_m) * (z - row)) / t->step_m + 0.5) * t->step_m;
}

static uint64_t code_id(tile_coder *t, uint64_t wanted)
{
    const uint64_t jump = wanted - t->next_id;
    const uint64_t low = (uint64_t)(int64_t)code_integer(&t->coder, &t->id_low, (int32_t)(uint32_t)jump);
    const uint32_t high =
        (uint32_t)code_integer(&t->coder, &t->id_high, (int32_t)(uint32_t)((jump - low) >> 32));
    return t->next_id + low + ((uint64_t)high << 32);
}

static vec3 code_foot(tile_coder *t, vec3 wanted_m, bool follows)
{
    /* A foot must not be rounded into the next tile. */
    const double last_m = t->tile_m - t->step_m;
    t->x_m +=
        code_steps(&t->coder, &t->x[follows], fmin(wanted_m.x - t->corner_x_m, last_m) - t->x_m, t->step_m);
    t->z_m +=
        code_steps(&t->coder, &t->z[follows], fmin(wanted_m.z - t->corner_z_m, last_m) - t->z_m, t->step_m);
    const double ground_m = ground_under_m(t);
    return (vec3){(float)(t->corner_x_m + t->x_m),
                  (float)(ground_m + code_steps(&t->coder, &t->y, wanted_m.y - ground_m, t->step_m)),
                  (float)(t->corner_z_m + t->z_m)};
}

static quat code_rotation(tile_coder *t, quat wanted)
{
    range_coder *c = &t->coder;
    /* This bit is not adaptive, so that a reader can bound the number of trees by the message's size. */
    if (code_bits(c, wanted.x == 0 && wanted.z == 0, 1)) {
        const double half_rad =
            code_steps(c, &t->heading, c->out ? atan((double)wanted.y / wanted.w) : 0, t->turn_step_rad / 2);
        return (quat){0, (float)sin(half_rad), 0, (float)cos(half_rad)};
    }
    double parts[4] = {wanted.x, wanted.y, wanted.z, wanted.w}, square = 0;
    for (int i = 0; i < 4; i++) {
        parts[i] = code_steps(c, &t->rotation, parts[i], t->turn_step_rad / 4);
        square += parts[i] * parts[i];
    }
    const double length = sqrt(square);
    return (quat){(float)(parts[0] / length), (float)(parts[1] / length), (float)(parts[2] / length),
                  (float)(parts[3] / length)};
}

static tree_kind code_kind(tile_coder *t, tree_kind wanted)
{
    range_coder *c = &t->coder;
    uint32_t number = c->out ? t->kind_count : 0;
    for (const tree_kind *k = t->true_kinds; number > 0; number--)
        if (k[number - 1].scale == wanted.scale && k[number - 1].model == wanted.model &&
            k[number - 1].exposure == wanted.exposure)
            break;
    number = (uint32_t)code_integer(c, &t->kind, (int32_t)number);
    c->faulty |= number > t->kind_count;
    if (number > 0)
        return t->kinds[c->faulty ? 0 : number - 1];
    const uint32_t model = (uint32_t)code_integer(c, &t->model, (int32_t)wanted.model);
    const double log_scale = code_steps(c, &t->scale, c->out ? logf(wanted.scale) : 0, t->turn_step_rad / 2);
    const double guess = t->exposure_power * log_scale;
    const double log_exposure =
        guess + code_steps(c, &t->exposure, c->out ? logf(wanted.exposure) - guess : 0, EXPOSURE_STEP);
    const tree_kind kind = {model, (float)exp(log_scale), (float)exp(log_exposure)};
    if (t->kind_count < MOST_KINDS) {
        t->true_kinds[t->kind_count] = wanted;
        t->kinds[t->kind_count++] = kind;
    }
    return kind;
}

static placement code_tree(tile_coder *t, placement wanted)
{
    placement tree = {.id = code_id(t, wanted.id)};
    tree.position_m = code_foot(t, wanted.position_m, tree.id == t->next_id);
    t->next_id = tree.id + 1;
    tree.rotation = code_rotation(t, wanted.rotation);
    const tree_kind kind = code_kind(t, (tree_kind){wanted.model, wanted.scale, wanted.exposure});
    tree.model = kind.model;
    tree.scale = kind.scale;
    tree.exposure = kind.exposure;
    return tree;
}

/* The power of the scale that best gives the exposure. */
static float fit_exposure(const tile *from)
{
    float both = 0, scales = 1e-6f;
    for (uint32_t i = 0; i < from->tree_count; i++) {
        const float log_scale = logf(from->trees[i].scale);
        both += log_scale * logf(from->trees[i].exposure);
        scales += log_scale * log_scale;
    }
    return both / scales;
}

/* Returns the number of trees. A reader gives a `from` that has only its place. */
static uint32_t code_header(tile_coder *t, const tile *from, tile_sizes sizes)
{
    float step_m = LONGEST_STEP_M;
    while (step_m > SHORTEST_STEP_M && step_m * LEAST_STEPS_A_REACH > sizes.least_reach_m)
        step_m /= 2;
    t->tile_m = code_float(&t->coder, sizes.tile_m);
    t->step_m = code_float(&t->coder, step_m);
    t->turn_step_rad = code_float(&t->coder, 2 * LONGEST_STEP_M / maxf(sizes.most_reach_m, 8));
    t->exposure_power = code_float(&t->coder, fit_exposure(from));
    t->corner_x_m = from->x * t->tile_m;
    t->corner_z_m = from->z * t->tile_m;
    return code_bits(&t->coder, from->tree_count, 32);
}

bool coded_tile_write(buffer *out, const tile *from, tile_sizes sizes)
{
    const size_t start = out->size;
    tile_coder *t = memory_try_zeroed(1, sizeof *t);
    if (!t)
        return false;
    t->coder = coder_for_writing(out);
    code_header(t, from, sizes);
    code_ground(t, from->ground_m, (float[NODES * NODES]){0});
    for (uint32_t i = 0; i < from->tree_count; i++)
        code_tree(t, from->trees[i]);
    const bool written = coder_finish(&t->coder);
    out->size = written ? out->size : start;
    memory_free(t);
    return written;
}

static tile *read_tile(tile_coder *t, const tile *place)
{
    const uint32_t count = code_header(t, place, (tile_sizes){0});
    const bool fits = count / 8 <= t->coder.in.size && count <= WIRE_MAX_MESSAGE_BYTES / sizeof(placement);
    tile *out = fits ? memory_try(sizeof *out + count * sizeof(placement)) : NULL;
    if (!out)
        return NULL;
    placement *trees = (placement *)(out + 1);
    *out = (tile){place->x, place->z, count, .trees = trees};
    code_ground(t, place->ground_m, out->ground_m);
    for (uint32_t i = 0; i < count && !t->coder.faulty; i++)
        trees[i] = code_tree(t, (placement){0});
    if (coder_finish(&t->coder))
        return out;
    memory_free(out);
    return NULL;
}

tile *coded_tile_read(const fields *f)
{
    tile place = {0};
    const bytes coded = wire_coded_bytes(f);
    if (!wire_read_tile_place(f, &place.x, &place.z))
        return NULL;
    tile_coder *t = memory_try_zeroed(1, sizeof *t);
    if (t)
        t->coder = coder_for_reading(coded);
    tile *out = t ? read_tile(t, &place) : NULL;
    memory_free(t);
    if (!out)
        fields_fail(f, "a coded tile is damaged, or too large for the memory");
    return out;
}
