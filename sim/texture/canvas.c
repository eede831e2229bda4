#include "sim/texture/canvas.h"

#include "proto/base/memory.h"

typedef struct line_style {
    float half_width; /* in lengths of the stroke */
    vec3 color;
} line_style;

canvas canvas_new(int size, float aspect, vec3 background)
{
    const size_t count = (size_t)size * size;
    const canvas c = {size, aspect, NEW(vec3, count), NEW(float, count)};
    for (size_t i = 0; i < count; i++)
        c.colors[i] = background;
    return c;
}

/* The pixel at `share` of the way across the canvas, kept off the border so that edges stay clear. */
static int pixel_at(const canvas *c, float share)
{
    return (int)clampf(share * (float)c->size, 1, (float)c->size - 2);
}

void canvas_paint(canvas *c, stroke s, float reach, brush *mark, const void *context)
{
    const float sine = sinf(s.angle_rad), cosine = cosf(s.angle_rad), pixel = 1 / (float)c->size;
    const float end_x = s.x + s.length * sine, end_y = s.y + s.length * cosine,
                margin = reach * s.length + pixel;
    const int left = pixel_at(c, (minf(s.x, end_x) - margin) / c->aspect + 0.5f);
    const int right = pixel_at(c, (maxf(s.x, end_x) + margin) / c->aspect + 0.5f);
    const int top = pixel_at(c, 1 - maxf(s.y, end_y) - margin),
              bottom = pixel_at(c, 1 - minf(s.y, end_y) + margin);
    for (int row = top; row <= bottom; row++)
        for (int column = left; column <= right; column++) {
            const float dx = (((float)column + 0.5f) * pixel - 0.5f) * c->aspect - s.x;
            const float dy = 1 - ((float)row + 0.5f) * pixel - s.y;
            const float along = (dx * sine + dy * cosine) / s.length,
                        across = (dx * cosine - dy * sine) / s.length;
            if (along < 0 || along > 1 || fabsf(across) * s.length > margin)
                continue;
            vec3 color;
            const float cover = clampf(mark(context, along, across, &color) * s.length / pixel + 0.5f, 0, 1);
            const size_t at = (size_t)row * c->size + column;
            c->alphas[at] += cover * (1 - c->alphas[at]);
            if (cover > 0)
                c->colors[at] = vec3_mix(c->colors[at], color, cover / c->alphas[at]);
        }
}

static float line_brush(const void *context, float along, float across, vec3 *color)
{
    const line_style *style = context;
    *color = vec3_scale(style->color, 0.85f + 0.3f * along);
    return style->half_width * (1 - 0.45f * along) - fabsf(across);
}

void canvas_line(canvas *c, stroke s, float width, vec3 color)
{
    const line_style style = {0.5f * width / s.length, color};
    canvas_paint(c, s, style.half_width, line_brush, &style);
}

image canvas_finish(canvas *c)
{
    image picture = image_new(c->size, c->size, 4);
    for (int i = 0; i < c->size * c->size; i++)
        image_set(&picture, i % c->size, i / c->size, c->colors[i], c->alphas[i]);
    FREE_ALL(c->colors, c->alphas);
    return picture;
}
