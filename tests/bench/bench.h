/* The benchmarks. Each scene measures sough beside a baseline, and adds its rows to one table. */
#pragma once

#include <jansson.h>

#include "sim/scene/scene.h"

#define FOREST_PATH SOUGH_SCENES "/forest.yaml"
#define BENCH_FILES SOUGH_SCENES "/../tests/bench/"

typedef struct bench {
    const char *scene_name;
    const char *plot_path; /* where `contract` draws its comparison, or NULL */
    bool as_json, failed;
    json_t *results;
    parallel workers;
} bench;

void bench_row(bench *b, double value, const char *unit, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Each ends the program if the scene does not load. */
scene *bench_load(const bench *b, const char *path);
typedef struct scene_file {
    char path[32];
} scene_file;

/* The caller removes it. */
scene_file bench_write_scene(const char *yaml);

scene *bench_load_text(const bench *b, const char *yaml);

void bench_kernels(bench *b);
void bench_peers(bench *b);
void bench_stand(bench *b);
void bench_scaling(bench *b);
void bench_viewers(bench *b);
void bench_garden(bench *b);
void bench_embedded(bench *b);
void bench_debris(bench *b);
void bench_budgets(bench *b);
void bench_damage(bench *b);
void bench_crown(bench *b);
void bench_capacity(bench *b);
void bench_rays(bench *b);
void bench_soft(bench *b);
void bench_stem_maps(bench *b);
void bench_cluster(bench *b);
void bench_contract(bench *b);
void bench_occlusion(bench *b);
void bench_join(bench *b);
void bench_local(bench *b);
void bench_paths(bench *b);
void bench_policies(bench *b);
