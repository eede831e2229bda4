#include <png.h>

#include "proto/base/memory.h"
#include "sim/export/texture.h"

enum {
    QUICK_COMPRESSION = 2
};

static void append_bytes(png_structp png, png_bytep bytes, size_t count)
{
    buffer_append(png_get_io_ptr(png), bytes, count);
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

static bool write_rows(png_structp png, png_infop info, const image *picture, buffer *out)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_write_fn(png, out, append_bytes, flush_nothing);
    png_set_IHDR(png, info, picture->width, picture->height, 8,
                 picture->channels == 4 ? PNG_COLOR_TYPE_RGBA : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_filter(png, 0, PNG_FILTER_SUB | PNG_FILTER_UP);
    png_set_compression_level(png, QUICK_COMPRESSION);
    png_write_info(png, info);
    for (int y = 0; y < picture->height; y++)
        png_write_row(png, picture->pixels + (size_t)y * picture->width * picture->channels);
    png_write_end(png, NULL);
    return true;
}

bool image_write_png(const image *picture, buffer *out)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const bool ok = info && write_rows(png, info, picture, out);
    png_destroy_write_struct(&png, &info);
    return ok && !out->failed;
}
