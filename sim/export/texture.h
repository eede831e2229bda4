/* Generated textures. They depend only on a species' look, so its variants can share them. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/pose/skeleton.h"
#include "sim/model/look.h"

/* Rows from the top, of 8-bit RGB or RGBA. Release with free(pixels). */
typedef struct image {
    int width, height, channels;
    uint8_t *pixels;
} image;

image image_new(int width, int height, int channels);

/* `color` and `alpha` are from 0 to 1. */
void image_set(image *picture, int x, int y, vec3 color, float alpha);

/* Returns false if out of memory. */
bool image_write_png(const image *picture, buffer *out);

/* Both tile, and are twice as tall as wide. `normals` may be NULL. */
void bark_paint(const tree_look *look, int width, image *color, image *normals);

/* What to multiply the bark's texture by, in linear light: from the twigs' at 0 to the trunk's at 1. */
vec3 bark_tint(const tree_look *look, float trunk_share);

/* A leaf is drawn where its texture's alpha is over this. */
#define FOLIAGE_ALPHA_CUTOFF 0.4

/* Of a model's leaves, their width over their length. */
float foliage_aspect(const skeleton *s);

/* A square, to be stretched over a leaf that is `aspect` times as wide as long. The stalk is bottom centre.
 */
image foliage_paint(const tree_look *look, float aspect, int size);
