/* A picture in memory. */
#pragma once

#include <stdint.h>

#include "proto/base/vec.h"

/* Rows from the top, of 8-bit RGB or RGBA. Release with memory_free(pixels). */
typedef struct image {
    int width, height, channels;
    uint8_t *pixels;
} image;

image image_new(int width, int height, int channels);

/* `color` and `alpha` are from 0 to 1. */
void image_set(image *picture, int x, int y, vec3 color, float alpha);
