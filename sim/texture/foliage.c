/* Leaves and needles, painted as sprays: a stem, side shoots, and what grows along them. */
#include "sim/texture/foliage.h"

#include "proto/base/random.h"
#include "sim/texture/canvas.h"

#define STEM_WIDTH 0.009f
#define CLEAR_EDGE 0.008f

/* Lengths are shares of the card's, and angles are in radians. */
typedef struct spray_style {
    int shoots;
    float first_shoot, last_shoot, shoot_rad, shoot_length;
    float bare_share; /* of each shoot, from its base */
    float spacing, leaf_rad, stalk;
    float leaf_length, leaf_width; /* the width is a share of the leaf's length */
    float (*outline)(float along); /* half width, up to 1; NULL for needles */
} spray_style;

static float oval(float along)
{
    return sinf((float)PI * powf(along, 0.8f));
}

/* Oak: widest near the tip, in round lobes. */
static float lobed(float along)
{
    const float body = powf(maxf(sinf((float)PI * powf(along, 1.45f)), 0), 0.6f);
    return body * (0.52f + 0.48f * powf(fabsf(sinf((float)PI * (4.5f * along + 0.05f))), 0.7f));
}

/* Birch: a toothed triangle, drawn out to a point. */
static float toothed(float along)
{
    const float body =
        along < 0.27f ? powf(along / 0.27f, 0.65f) : sinf(0.5f * (float)PI * powf((1 - along) / 0.73f, 1.2f));
    return body * (1 - 0.14f * fmodf(11 * along, 1));
}

/* Aspen: nearly a circle, with a wavy edge and a small point. */
static float rounded(float along)
{
    const float across = 1 - (along - 0.45f) * (along - 0.45f) / (0.45f * 0.45f);
    const float point = along > 0.7f ? (1 - along) * (3.1f - 2.2f * along) : 0;
    return maxf(sqrtf(maxf(across, 0)) * (0.96f + 0.04f * sinf(42 * along)), point);
}

static const spray_style styles[] = {
    [FOLIAGE_LOBED] = {5, 0.1f, 0.66f, 0.8f, 0.4f, 0.5f, 0.048f, 1.05f, 0.01f, 0.175f, 0.6f, lobed},
    [FOLIAGE_TOOTHED] = {4, 0.04f, 0.5f, 0.36f, 0.55f, 0.2f, 0.055f, 0.8f, 0.025f, 0.098f, 0.82f, toothed},
    [FOLIAGE_ROUND] = {5, 0.08f, 0.62f, 0.66f, 0.42f, 0.3f, 0.066f, 1.0f, 0.055f, 0.118f, 0.98f, rounded},
    [FOLIAGE_NARROW] = {4, 0.02f, 0.4f, 0.2f, 0.62f, 0.15f, 0.046f, 0.4f, 0.005f, 0.13f, 0.17f, oval},
    [FOLIAGE_NEEDLES] = {13, 0.04f, 0.84f, 0.66f, 0.42f, 0, 0.0022f, 0.75f, 0, 0.042f, 0.15f, NULL},
    [FOLIAGE_TUFT] = {6, 0.08f, 0.6f, 0.8f, 0.46f, 0.52f, 0.0022f, 0.85f, 0, 0.135f, 0.05f, NULL},
};

typedef struct painter {
    canvas canvas;
    const tree_look *look;
    const spray_style *style;
    random_stream random;
} painter;

typedef struct blade {
    float (*outline)(float along);
    float half_width;
    vec3 color;
} blade;

static float blade_brush(const void *context, float along, float across, vec3 *color)
{
    const blade *b = context;
    const float side = fabsf(across), inside = b->half_width * b->outline(along) - side;
    const float rib = fmodf(5.5f * (along + 1 - 0.9f * side), 1);
    const float vein =
        maxf(clampf(1 - side / 0.022f, 0, 1), 0.55f * clampf(1 - fabsf(rib - 0.5f) / 0.09f, 0, 1));
    /* One half catches more light, as if folded on the midrib, and a dark rim parts overlapping leaves. */
    const float light =
        (across < 0 ? 0.92f : 1.04f) * (0.9f + 0.16f * along) * mixf(0.82f, 1, clampf(inside / 0.04f, 0, 1));
    const vec3 vein_color = {1.4f * b->color.x, 1.25f * b->color.y, 1.3f * b->color.z};
    *color = vec3_mix(vec3_scale(b->color, light), vein_color, 0.6f * vein);
    return inside;
}

static vec3 varied_green(painter *p, float light)
{
    const float yellow = random_between(&p->random, -0.1f, 0.12f);
    const vec3 c = p->look->leaf_color;
    return vec3_scale((vec3){c.x * (1 + yellow), c.y, c.z * (1 - yellow)},
                      light * random_between(&p->random, 0.86f, 1.14f));
}

static bool on_canvas(const painter *p, stroke s, float share, float margin)
{
    const stroke at = stroke_from(s, share, 0, 0);
    return fabsf(at.x) + margin < 0.5f * p->canvas.aspect && at.y - margin > 0 && at.y + margin < 1;
}

/* One that the card's edge would cut is left out. */
static void paint_leaf(painter *p, stroke stalk, float light)
{
    const spray_style *style = p->style;
    const float length = style->leaf_length * random_between(&p->random, 0.8f, 1.12f);
    const stroke midrib = stroke_from(stalk, 1, random_between(&p->random, -0.2f, 0.2f), length);
    const blade b = {style->outline, 0.5f * style->leaf_width * random_between(&p->random, 0.8f, 1.05f),
                     varied_green(p, light)};
    for (int i = 1; i <= 8; i++) {
        const float along = (float)i / 8,
                    half_width = b.half_width * (b.outline ? b.outline(0.999f * along) : 1);
        if (!on_canvas(p, midrib, along, half_width * length + CLEAR_EDGE))
            return;
    }
    if (!style->outline) {
        canvas_line(&p->canvas, midrib, style->leaf_width * length, b.color);
        return;
    }
    canvas_line(&p->canvas, stalk, 0.55f * STEM_WIDTH, b.color);
    canvas_paint(&p->canvas, midrib, b.half_width, blade_brush, &b);
}

static void paint_growth(painter *p, stroke shoot, float light)
{
    const spray_style *style = p->style;
    const int count = 1 + (int)((1 - style->bare_share) * shoot.length / style->spacing);
    for (int i = 0; i <= count; i++) {
        const float share = mixf(style->bare_share, 1, (float)i / (float)count);
        /* Needles stand all round a shoot, so seen flat they take every angle; leaves close up at its end. */
        const float spread = !style->outline ? random_between(&p->random, 0.1f, 1.25f)
                             : i == count    ? 0
                                             : random_between(&p->random, 0.7f, 1.2f);
        const float turn_rad = (i % 2 ? -1.0f : 1.0f) * style->leaf_rad * spread;
        const float youth = style->outline ? 0.92f + 0.12f * share : 0.76f + 0.42f * share * share;
        paint_leaf(p, stroke_from(shoot, share, turn_rad, style->stalk), light * youth);
    }
}

static stroke side_shoot(painter *p, stroke stem, int index)
{
    const spray_style *style = p->style;
    const float rank = (float)index / (float)(style->shoots - 1);
    const float share = mixf(style->first_shoot, style->last_shoot, rank);
    const float turn_rad =
        (index % 2 ? -1.0f : 1.0f) * style->shoot_rad * random_between(&p->random, 0.85f, 1.15f);
    stroke shoot = stroke_from(stem, share, turn_rad,
                               style->shoot_length * minf(1, 1.3f * (1.05f - share)) *
                                   random_between(&p->random, 0.78f, 1.1f));
    for (int i = 0; i < 20 && !on_canvas(p, shoot, 1, 0.55f * style->leaf_length); i++)
        shoot.length *= 0.93f;
    return shoot;
}

static void paint_spray(painter *p)
{
    const spray_style *style = p->style;
    const vec3 wood = vec3_mix(vec3_scale(p->look->twig_color, 0.7f), p->look->leaf_color, 0.25f);
    const float stem_width = STEM_WIDTH * (0.2f + 1.3f * minf(p->canvas.aspect, 1));
    const stroke stem = {0, 0, 0, 0.98f - 1.12f * style->leaf_length - style->stalk};
    canvas_line(&p->canvas, stem, stem_width, wood);
    for (int i = 0; i < style->shoots; i++) {
        const stroke shoot = side_shoot(p, stem, i);
        canvas_line(&p->canvas, shoot, 0.65f * stem_width, wood);
        paint_growth(p, shoot, 0.9f + 0.1f * (float)i / (float)style->shoots);
    }
    paint_growth(p, stem, 1.04f);
}

image foliage_paint(const tree_look *look, float aspect, int size)
{
    painter p = {canvas_new(size, aspect, vec3_scale(look->leaf_color, 0.92f)), look, &styles[look->foliage],
                 random_seeded(look->foliage, 0)};
    if (look->foliage == FOLIAGE_BLADE) {
        const blade b = {oval, 0.475f * aspect, look->leaf_color};
        canvas_paint(&p.canvas, (stroke){0, 0, 0, 1}, b.half_width, blade_brush, &b);
    } else {
        paint_spray(&p);
    }
    return canvas_finish(&p.canvas);
}

/* Rounded, so that a species' variants get the same texture. */
float foliage_aspect(const skeleton *s)
{
    double width_m = 0, length_m = 0;
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        width_m += s->leaves[i].width_m;
        length_m += s->leaves[i].length_m;
    }
    return clampf(roundf(20 * (float)(width_m / length_m)) / 20, 0.1f, 2);
}
