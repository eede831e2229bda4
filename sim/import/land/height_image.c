/* Height maps as engines export them: grey PNG, and RAW, which is 16-bit samples with no header. */
#include <math.h>
#include <png.h>
#include <string.h>

#include "sim/import/land/height_map.h"

typedef struct png_source {
    const char *path;
    const unsigned char *at, *end;
    unsigned char *pixels;
    error *err;
} png_source;

static void on_read(png_structp png, png_bytep out, size_t size)
{
    png_source *source = png_get_io_ptr(png);
    if (size > (size_t)(source->end - source->at))
        png_error(png, "it is cut short");
    memcpy(out, source->at, size);
    source->at += size;
}

static void on_error(png_structp png, png_const_charp cause)
{
    const png_source *source = png_get_error_ptr(png);
    error_at(source->err, source->path, 0, "cannot be read as a PNG (%s); export it again", cause);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp cause)
{
    (void)png;
    (void)cause;
}

static float sample_at(const unsigned char *bytes, size_t index, bool big_first)
{
    return (float)(bytes[2 * index + !big_first] << 8 | bytes[2 * index + big_first]) / UINT16_MAX;
}

/* A clear pixel is a hole. */
static bool take_greys(const png_source *source, size_t channels, height_map *out)
{
    for (size_t i = 0; i < (size_t)out->columns * out->rows; i++) {
        const unsigned char *pixel = source->pixels + 2 * channels * i;
        const bool is_clear = channels % 2 == 0 && sample_at(pixel, channels - 1, true) == 0;
        if (!is_clear && channels > 2 &&
            (memcmp(pixel, pixel + 2, 2) != 0 || memcmp(pixel, pixel + 4, 2) != 0))
            return error_at(
                source->err, source->path, 0,
                "it is in colour, which could stand for heights in many ways; save it as a grey PNG");
        out->heights_m[i] = is_clear ? NAN : sample_at(pixel, 0, true);
    }
    return true;
}

/* Through libpng's full interface, since its simple one would correct the heights for gamma. */
static bool decode(png_structp png, png_infop info, png_source *source, height_map *out)
{
    png_set_read_fn(png, source, on_read);
    png_read_info(png, info);
    if (!height_map_size(source->path, png_get_image_width(png, info), png_get_image_height(png, info), out,
                         source->err))
        return false;
    png_set_expand_16(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t row_bytes = png_get_rowbytes(png, info);
    source->pixels = memory_new(out->rows, row_bytes);
    for (size_t row = 0; row < (size_t)passes * out->rows; row++)
        png_read_row(png, source->pixels + row % out->rows * row_bytes, NULL);
    return take_greys(source, png_get_channels(png, info), out);
}

static bool decode_or_return(png_structp png, png_infop info, png_source *source, height_map *out)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    return decode(png, info, source, out);
}

bool height_png_read(const char *path, const unsigned char *bytes, size_t size, height_map *out, error *err)
{
    png_source source = {path, bytes, bytes + size, NULL, err};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &source, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    const bool ok = info ? decode_or_return(png, info, &source, out)
                         : error_at(err, path, 0, "there is no memory to read it; use a larger machine");
    png_destroy_read_struct(&png, &info, NULL);
    free(source.pixels);
    return ok;
}

/* Ground is smooth, and read in the wrong order it is noise. */
static double roughness(const unsigned char *bytes, size_t count, bool big_first)
{
    double sum = 0;
    for (size_t i = 1; i < count; i++)
        sum += fabsf(sample_at(bytes, i, big_first) - sample_at(bytes, i - 1, big_first));
    return sum;
}

bool height_raw_read(const char *path, const unsigned char *bytes, size_t size, const height_choices *choices,
                     height_map *out, notes *said, error *err)
{
    const size_t count = size / 2;
    const double side = round(sqrt((double)count));
    const double columns = choices->samples[0] > 0 ? choices->samples[0] : side,
                 rows = choices->samples[0] > 0 ? choices->samples[1] : side;
    if (2 * columns * rows != (double)size)
        return error_at(err, path, 0,
                        "its %zu bytes are not %g by %g samples of 16 bits; if it is RAW, give its columns "
                        "and rows, as in \"samples: [1025, 513]\"",
                        size, columns, rows);
    if (!height_map_size(path, columns, rows, out, err))
        return false;
    const bool big_first = choices->order
                               ? choices->order == ORDER_BIG
                               : roughness(bytes, count, true) < roughness(bytes, count, false) / 2;
    for (size_t i = 0; i < count; i++)
        out->heights_m[i] = sample_at(bytes, i, big_first);
    notes_assume(said, path, "it is RAW of %g by %g samples (samples), %s-endian (byte_order)", columns, rows,
                 big_first ? "big" : "little");
    return true;
}
