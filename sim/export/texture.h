/* Generated textures. They depend only on a species' look, so its variants can share them. */
#pragma once

#include "proto/base/buffer.h"
#include "sim/texture/foliage.h"

/* Returns false if out of memory. */
bool image_write_png(const image *picture, buffer *out);

/* Both tile, and are twice as tall as wide. `normals` may be NULL. */
void bark_paint(const tree_look *look, int width, image *color, image *normals);

/* What to multiply the bark's texture by, in linear light: from the twigs' at 0 to the trunk's at 1. */
vec3 bark_tint(const tree_look *look, float trunk_share);
