#include "clients/cli/eval/plot.h"

#include <math.h>

#include "proto/base/memory.h"

enum {
    WIDTH = 790,
    HEIGHT = 400,
    LEFT = 64,
    RIGHT = 640,
    TOP = 40,
    BOTTOM = 348
};

/* Okabe and Ito's colours, which stay apart for the colour-blind. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                      "#e69f00", "#56b4e9", "#000000", "#999999"};

typedef struct axis {
    bool logarithmic;
    double low, high; /* as logarithms, if it is */
    double from_px, to_px;
} axis;

void markup_write_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&' || *text == '"' || *text == '\'')
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

static void axis_hold(axis *a, double value)
{
    if (a->logarithmic && value <= 0)
        return;
    a->low = fmin(a->low, a->logarithmic ? log10(value) - 0.1 : 0);
    a->high = fmax(a->high, a->logarithmic ? log10(value) + 0.1 : fmax(1.05 * value, 1e-3));
}

/* What is below a logarithmic axis, such as zero, is drawn at its end. */
static double axis_px(const axis *a, double value)
{
    const double along = a->logarithmic ? fmax(log10(fmax(value, 1e-30)), a->low) : value;
    return a->from_px + (a->to_px - a->from_px) * (along - a->low) / (a->high - a->low);
}

static void write_tick(FILE *out, const axis *a, double value, bool across)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    const double at_px = axis_px(a, value);
    size_t thousands = 0;
    for (; value >= 999.5 && thousands + 1 < COUNT_OF(prefixes); thousands++)
        value /= 1000;
    if (across)
        fprintf(out, "<path d='M%.1f %dV%d' stroke='#e4e4e4'/><text x='%.1f' y='%d' text-anchor='middle'>",
                at_px, TOP, BOTTOM, at_px, BOTTOM + 18);
    else
        fprintf(out, "<path d='M%d %.1fH%d' stroke='#e4e4e4'/><text x='%d' y='%.1f' text-anchor='end'>", LEFT,
                at_px, RIGHT, LEFT - 8, at_px + 4);
    fprintf(out, "%.3g%s</text>\n", value, prefixes[thousands]);
}

static void write_ticks(FILE *out, const axis *a, bool across)
{
    static const double steps[] = {1, 2, 5};
    if (!a->logarithmic) {
        const double decade = pow(10, floor(log10(a->high / 3)));
        const double step = decade * (a->high > 20 * decade ? 5 : a->high > 8 * decade ? 2 : 1);
        for (int i = 0; i * step <= a->high; i++)
            write_tick(out, a, i * step, across);
        return;
    }
    for (int decade = (int)floor(a->low); decade <= a->high; decade++)
        for (size_t i = 0; i < (a->high - a->low > 3.5 ? 1 : COUNT_OF(steps)); i++)
            if (decade + log10(steps[i]) >= a->low && decade + log10(steps[i]) <= a->high)
                write_tick(out, a, steps[i] * pow(10, decade), across);
}

static void write_label(FILE *out, const char *attributes, double x_px, double y_px, const char *text)
{
    fprintf(out, "<text transform='translate(%.1f %.1f)%s>", x_px, y_px, attributes);
    markup_write_text(out, text);
    fputs("</text>\n", out);
}

static void write_series(FILE *out, const plot *p, size_t index, const axis *x, const axis *y)
{
    const plot_series *s = &p->series[index];
    const char *colour = colours[index % COUNT_OF(colours)];
    fprintf(out, "<g fill='%s'><polyline fill='none' stroke='%s' stroke-width='2' points='", colour, colour);
    for (size_t i = 0; i < s->count; i++)
        fprintf(out, "%.1f,%.1f ", axis_px(x, s->points[i].x), axis_px(y, s->points[i].y));
    fputs("'/>\n", out);
    for (size_t i = 0; p->logarithmic && i < s->count; i++)
        fprintf(out, "<circle cx='%.1f' cy='%.1f' r='3.5'/>", axis_px(x, s->points[i].x),
                axis_px(y, s->points[i].y));
    const double legend_px = TOP + 12 + 20.0 * (double)index;
    fprintf(out, "<rect x='%d' y='%.1f' width='14' height='4'/></g>", RIGHT + 16, legend_px - 6);
    write_label(out, "'", RIGHT + 36, legend_px, s->name);
}

void plot_write(FILE *out, const plot *p)
{
    axis x = {p->logarithmic, INFINITY, -INFINITY, LEFT, RIGHT},
         y = {p->logarithmic, INFINITY, -INFINITY, BOTTOM, TOP};
    axis_hold(&y, p->rule_y);
    for (const plot_series *s = p->series; s < p->series + p->series_count; s++)
        for (size_t i = 0; i < s->count; i++) {
            axis_hold(&x, s->points[i].x);
            /* An exact policy's rounding would stretch the axis over nothing of interest. */
            axis_hold(&y, s->points[i].y < 0.01 * p->rule_y ? 0 : s->points[i].y);
        }
    if (x.low > x.high)
        axis_hold(&x, 1);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='sans-serif' "
            "font-size='13' fill='#222'>\n"
            "<rect width='%d' height='%d' fill='#fff'/>\n",
            WIDTH, HEIGHT, WIDTH, HEIGHT);
    write_label(out, "' font-size='15' font-weight='bold'", LEFT, 24, p->title);
    write_label(out, "' text-anchor='middle'", 0.5 * (LEFT + RIGHT), HEIGHT - 10, p->x_label);
    write_label(out, " rotate(-90)' text-anchor='middle'", 16, 0.5 * (TOP + BOTTOM), p->y_label);
    write_ticks(out, &x, true);
    write_ticks(out, &y, false);
    fprintf(out, "<path d='M%d %.1fH%d' stroke='#444' stroke-dasharray='6 4'/>", LEFT, axis_px(&y, p->rule_y),
            RIGHT);
    write_label(out, "' text-anchor='end'", RIGHT - 4, axis_px(&y, p->rule_y) - 6, p->rule_label);
    for (size_t i = 0; i < p->series_count; i++)
        write_series(out, p, i, &x, &y);
    fputs("</svg>\n", out);
}
