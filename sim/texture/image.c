#include "sim/texture/image.h"

#include "proto/base/memory.h"

image image_new(int width, int height, int channels)
{
    return (image){width, height, channels, NEW(uint8_t, (size_t)width * height * channels)};
}

void image_set(image *picture, int x, int y, vec3 color, float alpha)
{
    const float values[] = {color.x, color.y, color.z, alpha};
    uint8_t *pixel = picture->pixels + ((size_t)y * picture->width + x) * picture->channels;
    for (int i = 0; i < picture->channels && i < 4; i++)
        pixel[i] = (uint8_t)(255 * clampf(values[i], 0, 1) + 0.5f);
}
