/* A canvas for painting foliage, with soft edges. It is 1 tall and `aspect` wide, with x = 0 up its middle.
 */
#pragma once

#include "sim/texture/image.h"

typedef struct canvas {
    int size; /* pixels each way */
    float aspect;
    vec3 *colors;
    float *alphas;
} canvas;

/* A straight run from a point, at an angle clockwise from up. */
typedef struct stroke {
    float x, y, angle_rad, length;
} stroke;

/* What a brush leaves at a point `along` and `across` a stroke, both in lengths of it. Returns how far
 * inside the mark's edge the point is, in the same unit. */
typedef float brush(const void *context, float along, float across, vec3 *color);

/* `background` shows only where filtering mixes clear pixels into an edge. */
canvas canvas_new(int size, float aspect, vec3 background);

/* `reach` bounds the mark's half width, in lengths of the stroke. */
void canvas_paint(canvas *c, stroke s, float reach, brush *mark, const void *context);

/* A line that thins toward its end. */
void canvas_line(canvas *c, stroke s, float width, vec3 color);

/* Frees the canvas. */
image canvas_finish(canvas *c);

/* A stroke from the point `share` of the way along `s`, turned from it. */
static inline stroke stroke_from(stroke s, float share, float turn_rad, float length)
{
    return (stroke){s.x + share * s.length * sinf(s.angle_rad), s.y + share * s.length * cosf(s.angle_rad),
                    s.angle_rad + turn_rad, length};
}
