#include "clients/cli/eval/report.h"

static const char *verdict(const contender *c)
{
    return contender_passes(c) ? "kept" : c->score.p95_px > c->tolerance_px ? "broken" : "pops";
}

static double saving(const report *r, const contender *c)
{
    return r->joint_steps_in_view / fmax(c->joint_steps, 1);
}

void report_write_table(FILE *out, const report *r)
{
    fprintf(out, "%-10s %-8s %8s %8s %14s %9s %10s\n", "policy", "contract", "p95_px", "jump_px",
            "joint_steps", "saving", "kbit_s");
    for (size_t i = 0; i < r->count; i++) {
        const contender *c = r->standings[i].chosen;
        fprintf(out, "%-10s %-8s %8.2f %8.2f %14.0f %8.*fx %10.0f\n", c->name, verdict(c), c->score.p95_px,
                c->score.jump_px, c->joint_steps, saving(r, c) < 10, saving(r, c), c->kbit_s);
    }
    fprintf(out, "\n%-10s %-12s %9s %8s %8s %16s %14s\n", "policy", "distance", "median_px", "p95_px",
            "worst_px", "within_reported", "pixels_p95_px");
    for (size_t i = 0; i < r->count; i++) {
        const contender *c = r->standings[i].chosen;
        for (int band = 0; band < BANDS; band++) {
            const band_score *b = &c->score.bands[band];
            if (b->observations)
                fprintf(out, "%-10s %-12s %9.2f %8.2f %8.2f %15.1f%% %14.2f\n", c->name, band_name(band),
                        b->median_px, b->p95_px, b->worst_px, 100 * minf(b->kept_share, b->pixels_kept_share),
                        b->pixels_p95_px);
        }
        if (c->score.pixels_p95_px > 0)
            fprintf(out, "%-10s %-12s %43.1f%% %14.2f\n", c->name, "all pixels",
                    100 * c->score.pixels_kept_share, c->score.pixels_p95_px);
    }
}

static void write_html_tables(FILE *out, const report *r)
{
    fputs("<table><tr><th>Policy<th>Contract<th>95th percentile, px<th>Jump, "
          "px<th>Joint-steps<th>Saving<th>kbit/s\n",
          out);
    for (size_t i = 0; i < r->count; i++) {
        const contender *c = r->standings[i].chosen;
        fprintf(out, "<tr><td>%s<td class='%s'>%s<td>%.2f<td>%.2f<td>%.0f<td>%.*f&times;<td>%.0f\n", c->name,
                verdict(c), verdict(c), c->score.p95_px, c->score.jump_px, c->joint_steps, saving(r, c) < 10,
                saving(r, c), c->kbit_s);
    }
    fputs("</table>\n<table><caption>Error by distance, px: median / 95th percentile / "
          "worst, and the pixels' 95th percentile</caption><tr><th>Policy",
          out);
    for (int band = 0; band < BANDS; band++)
        fprintf(out, "<th>%s", band_name(band));
    for (size_t i = 0; i < r->count; i++) {
        const contender *c = r->standings[i].chosen;
        fprintf(out, "\n<tr><td>%s", c->name);
        for (const band_score *b = c->score.bands; b < c->score.bands + BANDS; b++)
            if (b->observations)
                fprintf(out, "<td>%.2f / %.2f / %.2f<br>%.2f", b->median_px, b->p95_px, b->worst_px,
                        b->pixels_p95_px);
            else
                fputs("<td>no trees", out);
    }
    fputs("\n</table>\n", out);
}

static void write_html_plots(FILE *out, const report *r)
{
    const double tolerance_px = r->standings[0].chosen->tolerance_px;
    const char *error_label = "95th percentile of the worst band, px";
    plot cost = {"Error against cost", "joint-steps",           error_label, true, tolerance_px,
                 "tolerance",          .series_count = r->count};
    plot course = {"Error over time",       "seconds", error_label, false, tolerance_px, "tolerance",
                   .series_count = r->count};
    plot_point *points[PLOT_MAX_SERIES];
    for (size_t i = 0; i < r->count; i++) {
        const standing *s = &r->standings[i];
        const score *chosen = &s->chosen->score;
        points[i] = NEW(plot_point, s->tried_count + chosen->seconds);
        for (size_t k = 0; k < s->tried_count; k++)
            points[i][k] = (plot_point){s->tried[k].joint_steps, s->tried[k].score.p95_px};
        for (uint32_t second = 0; second < chosen->seconds; second++)
            points[i][s->tried_count + second] = (plot_point){second + 0.5, chosen->p95_px_by_second[second]};
        cost.series[i] = (plot_series){s->chosen->name, points[i], s->tried_count};
        course.series[i] = (plot_series){s->chosen->name, points[i] + s->tried_count, chosen->seconds};
    }
    plot_write(out, &cost);
    plot_write(out, &course);
    for (size_t i = 0; i < r->count; i++)
        free(points[i]);
}

void report_write_html(FILE *out, const report *r)
{

    fputs("<!doctype html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' "
          "content='width=device-width'>\n"
          "<title>sough eval</title>\n<style>body{font:15px/1.5 "
          "sans-serif;color:#222;max-width:820px;margin:2em auto;padding:0 1em}"
          "table{border-collapse:collapse;width:100%;margin:1.5em 0}caption{text-align:left;font-weight:bold}"
          "td,th{padding:.3em .6em;text-align:right;border-bottom:1px solid "
          "#ddd}td:first-child,th:first-child{text-align:left}"
          ".kept{color:#00734f}.broken,.pops{color:#b83d00;font-weight:bold}</style>\n<h1>",
          out);
    markup_write_text(out, r->scene_name);
    fputs("</h1>\n<p>Path: ", out);
    markup_write_text(out, r->path_name);
    fprintf(out,
            ", for %g s, in a wind of %g m/s, at a tolerance of %g px. %zu trees were held against the full "
            "simulation. "
            "The contract is kept if, in every band, 95%% of the plants' pixels and of the trees that show "
            "are within the tolerance, and switches "
            "jump by under half of it. "
            "The %g s after a join or a teleport show only in the plot over time. "
            "Saving is against simulating every tree in view in full.</p>\n",
            r->seconds, r->wind_m_s, r->standings[0].chosen->tolerance_px, r->trees_sampled, JOIN_GRACE_S);
    write_html_tables(out, r);
    write_html_plots(out, r);
    fputs("</html>\n", out);
}
