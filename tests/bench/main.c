#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/memory.h"
#include "sim/import/scene_file.h"
#include "tests/bench/bench.h"
#include "util/args/args.h"
#include "util/pool/pool.h"

static const struct {
    const char *name;
    void (*run)(bench *b);
    bool slow; /* run only when named */
} scenes[] = {
    {"kernels", bench_kernels, false},  {"peers", bench_peers, false},
    {"stand", bench_stand, false},      {"scaling", bench_scaling, false},
    {"viewers", bench_viewers, false},  {"debris", bench_debris, false},
    {"rays", bench_rays, false},        {"crown", bench_crown, false},
    {"soft", bench_soft, false},        {"garden", bench_garden, false},
    {"capacity", bench_capacity, true}, {"damage", bench_damage, true},
    {"contract", bench_contract, true}, {"policies", bench_policies, true},
    {"budgets", bench_budgets, true},   {"stem_maps", bench_stem_maps, true},
    {"cluster", bench_cluster, true},   {"occlusion", bench_occlusion, false},
    {"paths", bench_paths, true},       {"join", bench_join, false},
    {"local", bench_local, false},      {"embedded", bench_embedded, false},
};

void bench_row(bench *b, double value, const char *unit, const char *format, ...)
{
    char measure[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(measure, sizeof measure, format, arguments);
    va_end(arguments);
    json_object_set_new(json_object_get(b->results, b->scene_name), measure,
                        json_pack("{so? ss}", "value", json_real(value), "unit", unit));
    const int decimals = fabs(value) >= 100 ? 0 : fabs(value) >= 10 ? 1 : fabs(value) >= 0.1 ? 2 : 4;
    fprintf(b->as_json ? stderr : stdout, "%-9s %-66s %10.*f %s\n", b->scene_name, measure, decimals, value,
            unit);
    fflush(stdout);
}

scene *bench_load(const bench *b, const char *path)
{
    error err;
    scene *s = scene_load(path, &b->workers, &err);
    if (!s) {
        fprintf(stderr, "bench: %s\n", err.text);
        exit(STATUS_FAILED);
    }
    return s;
}

scene_file bench_write_scene(const char *yaml)
{
    scene_file made = {"/tmp/sough-bench-XXXXXX"};
    const int file = mkstemp(made.path);
    if (file < 0 || write(file, yaml, strlen(yaml)) < 0 || close(file) != 0) {
        perror(made.path);
        exit(STATUS_FAILED);
    }
    return made;
}

scene *bench_load_text(const bench *b, const char *yaml)
{
    const scene_file file = bench_write_scene(yaml);
    scene *s = bench_load(b, file.path);
    unlink(file.path);
    return s;
}

static bool is_named(const char *names, const char *name)
{
    const char *at = strstr(names, name);
    return at && (at == names || at[-1] == ',') && (at[strlen(name)] == '\0' || at[strlen(name)] == ',');
}

int main(int argc, char **argv)
{
    bench b = {0};
    const char *only = NULL;
    const arg args[] = {
        {"--only", "SCENE,..",
         "any of kernels, peers, soft, stand, scaling, viewers, crown, garden, occlusion, join, local, "
         "debris, "
         "embedded and rays, "
         "which run by default, and the slower winds, damage, budgets, cluster, contract, paths, policies "
         "and stem_maps",
         .text = &only},
        {"--plot", "OUT", "draw the comparison of policies here, as SVG", .text = &b.plot_path},
        {"--json", .help = "print the table as one JSON object", .flag = &b.as_json},
    };
    const int status = args_parse("./dev bench", "Runs the benchmarks. Keep the machine otherwise idle.",
                                  args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    size_t unknown = only ? 1 : 0;
    for (const char *c = only; c && *c; c++)
        unknown += *c == ',';
    for (size_t i = 0; only && i < COUNT_OF(scenes); i++)
        unknown -= is_named(only, scenes[i].name);
    if (unknown)
        return args_wrong_call("./dev bench", "\"%s\" is not a list of its scenes", only);

    b.results = json_object();
    b.workers = pool_start(pool_default_threads());
    for (size_t i = 0; i < COUNT_OF(scenes); i++) {
        if (only ? !is_named(only, scenes[i].name) : scenes[i].slow)
            continue;
        b.scene_name = scenes[i].name;
        json_object_set_new(b.results, b.scene_name, json_object());
        scenes[i].run(&b);
    }
    if (b.as_json) {
        json_dumpf(b.results, stdout, JSON_REAL_PRECISION(5));
        putchar('\n');
    }
    json_decref(b.results);
    pool_stop(&b.workers);
    return b.failed ? STATUS_FAILED : STATUS_OK;
}
