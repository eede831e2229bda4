#include "clients/cli/map_plot.h"

#include <nettle/base64.h>
#include <stdio.h>
#include <string.h>

#include "clients/cli/base/output.h"
#include "proto/base/memory.h"
#include "sim/export/texture.h"
#include "util/text/text.h"

enum {
    SIDE_PX = 800,
    MARGIN_PX = 60,
    LEGEND_PX = 240,
    RELIEF_PX = 400,
    CONTOURS = 12,
    MOST_DOTS = 50000,
};

static const char *const colors[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                     "#e69f00", "#56b4e9", "#7a4b00", "#444444"};

typedef struct sheet {
    FILE *out;
    const scene *scene;
    float west_m, north_m, side_m;
} sheet;

static float px_of(const sheet *p, float offset_m)
{
    return MARGIN_PX + offset_m / p->side_m * SIDE_PX;
}

/* 1, 2 or 5 times a power of ten, and at least `least`. */
static float round_step(float least)
{
    const float power = powf(10, floorf(log10f(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void put_text(FILE *out, const char *text)
{
    char *valid = text_to_utf8(text);
    for (const char *c = valid; *c; c++)
        if (strchr("<>&\"'", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc((unsigned char)*c < ' ' ? '?' : *c, out);
    free(valid);
}

static void put_base64(FILE *out, const buffer *bytes)
{
    char *text = NEW(char, BASE64_ENCODE_RAW_LENGTH(bytes->size) + 1);
    base64_encode_raw(text, bytes->size, bytes->data);
    fputs(text, out);
    free(text);
}

static float ground_at(const sheet *p, int column, int row)
{
    const float cell_m = p->side_m / RELIEF_PX;
    return scene_ground_m(p->scene, p->west_m + cell_m * ((float)column + 0.5f),
                          p->north_m + cell_m * ((float)row + 0.5f));
}

/* Lit from the north-west, with contours. */
static void draw_ground(const sheet *p)
{
    float low_m = INFINITY, high_m = -INFINITY;
    for (int i = 0; i < RELIEF_PX * RELIEF_PX; i++) {
        low_m = minf(low_m, ground_at(p, i % RELIEF_PX, i / RELIEF_PX));
        high_m = maxf(high_m, ground_at(p, i % RELIEF_PX, i / RELIEF_PX));
    }
    const float step_m = round_step(maxf(high_m - low_m, 0.1f) / CONTOURS), cell_m = p->side_m / RELIEF_PX;
    image relief = image_new(RELIEF_PX, RELIEF_PX, 3);
    for (int row = 0; row < RELIEF_PX; row++)
        for (int column = 0; column < RELIEF_PX; column++) {
            const float here_m = ground_at(p, column, row), east_m = ground_at(p, column + 1, row),
                        south_m = ground_at(p, column, row + 1);
            const vec3 normal = vec3_unit((vec3){here_m - east_m, cell_m, here_m - south_m}, VEC3_UP);
            const float band = floorf(here_m / step_m),
                        light = 0.62f + 0.45f * vec3_dot(normal, (vec3){-0.5f, 0.707f, -0.5f});
            const bool on_contour = band != floorf(east_m / step_m) || band != floorf(south_m / step_m);
            const vec3 tint = vec3_mix((vec3){0.9f, 0.96f, 0.86f}, (vec3){1, 0.95f, 0.88f},
                                       (here_m - low_m) / maxf(high_m - low_m, 0.1f));
            image_set(&relief, column, row, vec3_scale(tint, minf(light, 1) * (on_contour ? 0.82f : 1)), 1);
        }
    buffer png = {0};
    image_write_png(&relief, &png);
    fprintf(p->out, "<image x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" href=\"data:image/png;base64,",
            MARGIN_PX, MARGIN_PX, SIDE_PX, SIDE_PX);
    put_base64(p->out, &png);
    fprintf(p->out, "\"/>\n<text x=\"%d\" y=\"44\">North is up. Ground from %.1f to %.1f m", MARGIN_PX, low_m,
            high_m);
    if (high_m > low_m)
        fprintf(p->out, ", with contours every %g m", step_m);
    fputs(".</text>\n", p->out);
    buffer_free(&png);
    free(relief.pixels);
}

static void draw_axes(const sheet *p)
{
    const float step_m = round_step(p->side_m / 8);
    for (int i = (int)ceilf(p->west_m / step_m); (float)i * step_m <= p->west_m + p->side_m; i++)
        fprintf(p->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                px_of(p, (float)i * step_m - p->west_m), MARGIN_PX + SIDE_PX + 18, (float)i * step_m);
    for (int i = (int)ceilf(p->north_m / step_m); (float)i * step_m <= p->north_m + p->side_m; i++)
        fprintf(p->out, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n", MARGIN_PX - 6,
                px_of(p, (float)i * step_m - p->north_m) + 4, (float)i * step_m);
    fprintf(
        p->out,
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">The scene's x across and z down, in metres</text>\n",
        MARGIN_PX + SIDE_PX / 2, MARGIN_PX + SIDE_PX + 42);
}

/* Gives each model its species' colour. The last colour is for all the rest. */
static void draw_legend(const sheet *p, const char **color_of_model, uint32_t stride)
{
    const scene *s = p->scene;
    const int x_px = MARGIN_PX + SIDE_PX + 24;
    int shown = 0;
    for (uint32_t i = 0; i < s->model_count; i++) {
        uint32_t first = 0;
        while (strcmp(s->models[first].species, s->models[i].species) != 0)
            first++;
        const int last = COUNT_OF(colors) - 1;
        color_of_model[i] = first < i ? color_of_model[first] : colors[shown < last ? shown : last];
        if (first < i || shown > last)
            continue;
        const int y_px = MARGIN_PX + 14 + 22 * shown;
        fprintf(p->out,
                "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\"/><text x=\"%d\" y=\"%d\">",
                x_px, y_px - 11, color_of_model[i], x_px + 18, y_px);
        put_text(p->out, shown++ == last ? "others" : s->models[i].species);
        fputs("</text>\n", p->out);
    }
    fprintf(p->out,
            "<text x=\"%d\" y=\"%d\">Dots grow with height.</text>\n<text x=\"%d\" y=\"%d\">Rings are dead, "
            "or stumps.</text>\n",
            x_px, MARGIN_PX + 30 + 22 * shown, x_px, MARGIN_PX + 52 + 22 * shown);
    fprintf(p->out, "<text x=\"%d\" y=\"24\" font-size=\"17\">%u trees", MARGIN_PX, s->tree_count);
    if (stride > 1)
        fprintf(p->out, ", of which one in %u is drawn", stride);
    fputs("</text>\n", p->out);
}

static void draw_trees(const sheet *p)
{
    const scene *s = p->scene;
    const char *color_of_model[SCENE_MAX_MODELS] = {0};
    const uint32_t stride = 1 + (s->tree_count - 1) / MOST_DOTS;
    draw_legend(p, color_of_model, stride);
    fputs("<g fill=\"none\" fill-opacity=\"0.75\">\n", p->out);
    for (uint32_t i = 0; i < s->tree_count; i += stride) {
        const placement *tree = &s->trees[i];
        const scene_model *m = &s->models[tree->model];
        const float radius_px =
            clampf(0.05f * m->model->height_m * tree->scale / p->side_m * SIDE_PX, 1.2f, 16);
        fprintf(p->out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" %s=\"%s\"/>\n",
                px_of(p, tree->position_m.x - p->west_m), px_of(p, tree->position_m.z - p->north_m),
                radius_px, m->state == STEM_ALIVE ? "fill" : "stroke", color_of_model[tree->model]);
    }
    fputs("</g>\n", p->out);
}

int map_plot_write(const scene *s, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    const vec3 middle_m = vec3_mix(s->low_m, s->high_m, 0.5f);
    const float side_m = 1.1f * maxf(s->high_m.x - s->low_m.x, s->high_m.z - s->low_m.z) + 4;
    const sheet p = {open_memstream(&text, &size), s, middle_m.x - side_m / 2, middle_m.z - side_m / 2,
                     side_m};
    if (!p.out)
        return output_failure("there is no memory for the plot; use a larger machine");
    fprintf(p.out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" "
            "font-size=\"13\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
            MARGIN_PX + SIDE_PX + LEGEND_PX, SIDE_PX + 2 * MARGIN_PX);
    draw_ground(&p);
    draw_axes(&p);
    draw_trees(&p);
    fputs("</svg>\n", p.out);
    fclose(p.out);
    const int status = output_file(path, text, size);
    free(text);
    return status;
}
