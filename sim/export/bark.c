/* Bark, painted from noise that tiles. u runs around the stem and v down it, both from 0 to 1. */
#include "proto/base/memory.h"
#include "sim/export/texture.h"

#define GAMMA 2.2f

typedef struct bark_sample {
    float relief; /* in widths of the texture */
    float shade;  /* multiplies the colour */
    float warmth; /* shifts it toward red, or toward green if negative */
} bark_sample;

static uint32_t hash_cell(int x, int y, int columns, int rows)
{
    uint32_t bits = (uint32_t)((x + columns) % columns) * 0x9e3779b1u +
                    (uint32_t)((y + rows) % rows) * 0x85ebca77u +
                    (uint32_t)(columns * 131 + rows) * 0xc2b2ae3du;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    bits = (bits ^ bits >> 12) * 0x297a2d39u;
    return bits ^ bits >> 15;
}

static float byte_share(uint32_t bits, int byte)
{
    return (float)(bits >> 8 * byte & 0xff) / 255;
}

/* From 0 below `low` to 1 above `high`, eased. */
static float ramp(float value, float low, float high)
{
    const float share = clampf((value - low) / (high - low), 0, 1);
    return share * share * (3 - 2 * share);
}

/* From -1 to 1. */
static float noise(float u, float v, int columns, int rows)
{
    const float x = u * (float)columns, y = v * (float)rows;
    const int column = (int)x, row = (int)y;
    const float across = ramp(x - (float)column, 0, 1);
    float edges[2];
    for (int i = 0; i < 2; i++)
        edges[i] = mixf(byte_share(hash_cell(column, row + i, columns, rows), 0),
                        byte_share(hash_cell(column + 1, row + i, columns, rows), 0), across);
    return 2 * mixf(edges[0], edges[1], ramp(y - (float)row, 0, 1)) - 1;
}

static float rough_noise(float u, float v, int columns, int rows)
{
    return 0.55f * noise(u, v, columns, rows) + 0.3f * noise(u, v, 2 * columns + 1, 2 * rows + 1) +
           0.15f * noise(u, v, 4 * columns + 1, 4 * rows + 3);
}

/* Of the nearest of some points strewn one to a cell. Distances are in cells. */
typedef struct cell_sample {
    float dx, dy;
    float edge; /* how much farther the next nearest is */
    float luck;
} cell_sample;

static cell_sample cells(float u, float v, int columns, int rows)
{
    const float x = (u + 1) * (float)columns, y = (v + 1) * (float)rows;
    cell_sample found = {0};
    float nearest = 9, second = 9;
    for (int i = 0; i < 9; i++) {
        const int column = (int)x + i % 3 - 1, row = (int)y + i / 3 - 1;
        const uint32_t bits = hash_cell(column, row, columns, rows);
        const float dx = x - (float)column - byte_share(bits, 0), dy = y - (float)row - byte_share(bits, 1);
        const float distance = dx * dx + dy * dy;
        second = minf(second, maxf(distance, nearest));
        if (distance < nearest) {
            nearest = distance;
            found = (cell_sample){dx, dy, 0, byte_share(bits, 2)};
        }
    }
    found.edge = sqrtf(second) - sqrtf(nearest);
    return found;
}

static bark_sample furrowed(float u, float v)
{
    const float grain = rough_noise(u, v, 26, 40);
    const cell_sample c = cells(u + 0.025f * rough_noise(u, v, 6, 12), v + 0.01f * grain, 11, 4);
    const float ridge = ramp(c.edge + 0.14f * grain, -0.04f, 0.36f);
    const float crack = 1 - ramp(cells(u + 0.01f * grain, v + 0.008f * grain, 13, 19).edge, 0, 0.14f);
    return (bark_sample){0.016f * ridge + 0.004f * grain - 0.002f * crack,
                         (0.5f + 0.5f * ridge) * (0.95f + 0.2f * grain + 0.14f * c.luck - 0.2f * crack),
                         0.07f * (1 - ridge) - 0.08f * ramp(noise(u, v, 3, 4), 0, 0.8f)};
}

static bark_sample papery(float u, float v)
{
    const float grain = rough_noise(u, v, 12, 60);
    const cell_sample pore = cells(u, v, 5, 44), scar = cells(u, v, 2, 5);
    const float dash = 1 - ramp(hypotf(pore.dx / (0.1f + 0.4f * pore.luck), pore.dy / 0.13f), 0.5f, 1.1f);
    const float size = fabsf(scar.dx) / 0.5f + fabsf(scar.dy) / (0.1f + 0.3f * scar.luck * scar.luck);
    const float black = 1 - ramp(size + 0.6f * grain + 0.25f * noise(u, v, 40, 14), 0.65f, 0.9f);
    const float band = rough_noise(u, v, 2, 16);
    return (bark_sample){0.001f * (grain + dash + band) + 0.004f * black * noise(u, v, 36, 40),
                         (0.94f + 0.05f * grain + 0.08f * band) * (1 - 0.55f * dash) * (1 - 0.8f * black),
                         0.04f * ramp(band, 0.1f, 0.6f) + 0.08f * dash};
}

static bark_sample smooth(float u, float v)
{
    const float grain = rough_noise(u, v, 14, 44);
    const cell_sample pore = cells(u, v, 10, 22), knot = cells(u, v, 2, 3);
    const float diamond =
        1 - ramp(fabsf(pore.dx) + fabsf(pore.dy), 0.1f * pore.luck, 0.01f + 0.26f * pore.luck);
    /* The eye that a shed branch leaves: a pupil under an arched brow. */
    const float pupil = 1 - ramp(hypotf(knot.dx, 1.9f * knot.dy) + 0.08f * grain, 0.05f, 0.09f);
    const float arch = fabsf(knot.dy + 0.09f - 1.6f * knot.dx * knot.dx + 0.05f * grain);
    const float eye = maxf(pupil, 1 - ramp(arch + 0.12f * fabsf(knot.dx), 0.03f, 0.05f));
    const float band = rough_noise(u, v, 2, 9);
    return (bark_sample){0.001f * grain + 0.002f * (diamond + eye),
                         (0.92f + 0.06f * grain + 0.1f * band) * (1 - 0.5f * diamond) *
                             (1 - eye * (0.5f + 0.25f * knot.luck + 0.3f * grain)),
                         0.04f * band};
}

static bark_sample scaly(float u, float v)
{
    const float grain = rough_noise(u, v, 20, 36);
    const cell_sample c = cells(u + 0.012f * grain, v + 0.006f * noise(u, v, 25, 40), 15, 22);
    const float scale = ramp(c.edge, 0, 0.25f);
    return (bark_sample){0.004f * scale * (1 + c.dy) + 0.002f * grain,
                         (0.66f + 0.34f * scale) * (0.85f + 0.28f * c.luck + 0.15f * grain),
                         0.12f * (0.5f - c.luck) + 0.05f * noise(u, v, 3, 5)};
}

static bark_sample plated(float u, float v)
{
    const float grain = rough_noise(u, v, 16, 30);
    const cell_sample c = cells(u + 0.028f * rough_noise(u, v, 9, 26), v + 0.018f * grain, 9, 6);
    const cell_sample flake = cells(u + 0.01f * grain, v, 17, 26);
    const float plate = ramp(c.edge + 0.1f * grain, -0.04f, 0.26f + 0.2f * noise(u, v, 5, 9));
    return (bark_sample){0.011f * plate + 0.002f * (flake.luck + grain),
                         (0.52f + 0.48f * plate) * (0.8f + 0.14f * c.luck + 0.2f * flake.luck + 0.2f * grain),
                         0.12f * (0.5f - flake.luck)};
}

static bark_sample (*const patterns[])(float u, float v) = {
    [BARK_FURROWED] = furrowed, [BARK_PAPERY] = papery, [BARK_SMOOTH] = smooth,
    [BARK_SCALY] = scaly,       [BARK_PLATED] = plated,
};

/* A vertex's colour can only darken, so the texture has the brighter of trunk and twig in each channel. */
static vec3 painted_color(const tree_look *look)
{
    return vec3_max(vec3_max(look->bark_color, look->twig_color), (vec3){0.01f, 0.01f, 0.01f});
}

vec3 bark_tint(const tree_look *look, float trunk_share)
{
    const vec3 wanted = vec3_mix(look->twig_color, look->bark_color, trunk_share),
               painted = painted_color(look);
    return (vec3){powf(wanted.x / painted.x, GAMMA), powf(wanted.y / painted.y, GAMMA),
                  powf(wanted.z / painted.z, GAMMA)};
}

static image normals_of(const float *reliefs, int width, int height)
{
    image normals = image_new(width, height, 3);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const float *row = reliefs + y * width;
            const float rightward = row[(x + 1) % width] - row[(x + width - 1) % width];
            const float upward =
                reliefs[(y + height - 1) % height * width + x] - reliefs[(y + 1) % height * width + x];
            const vec3 normal = vec3_unit((vec3){-rightward, -upward, 2 / (float)width}, VEC3_UP);
            image_set(&normals, x, y, vec3_add_scaled((vec3){0.5f, 0.5f, 0.5f}, normal, 0.5f), 1);
        }
    return normals;
}

void bark_paint(const tree_look *look, int width, image *color, image *normals)
{
    const int height = 2 * width;
    const vec3 base = painted_color(look);
    float *reliefs = NEW(float, (size_t)width *height);
    *color = image_new(width, height, 3);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            const bark_sample s = patterns[look->bark]((float)x / (float)width, (float)y / (float)height);
            const vec3 tinted = {base.x * (1 + s.warmth), base.y, base.z * (1 - 0.6f * fabsf(s.warmth))};
            image_set(color, x, y, vec3_scale(tinted, s.shade), 1);
            reliefs[y * width + x] = s.relief;
        }
    if (normals)
        *normals = normals_of(reliefs, width, height);
    free(reliefs);
}
