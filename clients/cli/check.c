/* `sough check`: loads a scene and reports on it. */
#include <stdio.h>

#include "clients/cli/commands.h"
#include "clients/cli/output.h"
#include "proto/base/memory.h"
#include "server/pool/pool.h"
#include "sim/read/scene_file.h"
#include "sim/read/text.h"

static json_t *text_value(const char *text)
{
    char *valid = text_to_utf8(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

static json_t *describe_models(const scene *s, const uint32_t *uses)
{
    json_t *models = json_array();
    for (uint32_t i = 0; i < s->model_count; i++) {
        const scene_model *m = &s->models[i];
        json_array_append_new(
            models, json_pack("{so sI so sI sI sI}", "species", text_value(m->species), "seed",
                              (json_int_t)m->seed, "height_m", output_number(m->model->height_m), "joints",
                              (json_int_t)m->model->skeleton.joint_count, "leaves",
                              (json_int_t)m->model->skeleton.leaf_count, "trees", (json_int_t)uses[i]));
    }
    return models;
}

static void print_models(const scene *s, const uint32_t *uses)
{
    printf("\n%5s %6s %9s %7s %7s %9s  %s\n", "model", "seed", "height_m", "joints", "leaves", "trees",
           "species");
    for (uint32_t i = 0; i < s->model_count; i++) {
        const scene_model *m = &s->models[i];
        printf("%5u %6llu %9.5g %7u %7u %9u  %s\n", i, (unsigned long long)m->seed, m->model->height_m,
               m->model->skeleton.joint_count, m->model->skeleton.leaf_count, uses[i],
               text_quote(m->species).text);
    }
}

static int report(const scene *s, bool as_json)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < s->warning_count; i++) {
        fprintf(stderr, "warning: %s\n", s->warnings[i].text);
        json_array_append_new(warnings, text_value(s->warnings[i].text));
    }
    uint32_t uses[SCENE_MAX_MODELS] = {0};
    for (uint32_t i = 0; i < s->tree_count; i++)
        uses[s->trees[i].model]++;
    const float extent_m[] = {s->high_m.x - s->low_m.x, s->high_m.z - s->low_m.z};
    json_t *result = json_pack("{sI so so}", "trees", (json_int_t)s->tree_count, "extent_m",
                               output_numbers(extent_m, 2), "warnings", warnings);
    if (as_json)
        json_object_set_new(result, "models", describe_models(s, uses));
    else
        json_object_set_new(result, "warnings", json_integer((json_int_t)s->warning_count));
    const int status = output_result(result, as_json);
    if (!as_json)
        print_models(s, uses);
    return status;
}

/* Part of a parallel-for. */
typedef struct batch {
    parallel_job *job;
    void *context;
    size_t first;
} batch;

static void run_in_batch(void *context, size_t item, int worker)
{
    const batch *b = context;
    b->job(b->context, b->first + item, worker);
}

/* A parallel-for that runs on another in batches, so that the growing of many models shows progress. */
static void run_with_progress(void *pool, size_t count, parallel_job *job, void *context)
{
    const parallel *workers = pool;
    const size_t each = (size_t)8 * parallel_width(workers);
    progress shown = progress_begin("growing models");
    for (batch b = {job, context, 0}; b.first < count; b.first += each) {
        progress_show(&shown, (double)b.first / (double)count);
        parallel_for(workers, count - b.first < each ? count - b.first : each, run_in_batch, &b);
    }
    progress_end(&shown);
}

int command_check(int argc, char **argv)
{
    const char *path = NULL;
    bool as_json = false;
    const arg args[] = {{"SCENE", .help = "a YAML scene", .text = &path}, ARG_JSON(&as_json)};
    int status = args_parse("sough check", "Loads a scene, and reports its trees, models and warnings.", args,
                            COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    error err;
    parallel workers = pool_start(pool_default_threads());
    scene *s = scene_load(path, &(parallel){run_with_progress, &workers, parallel_width(&workers)}, &err);
    pool_stop(&workers);
    status = s ? report(s, as_json) : output_failure("%s", err.text);
    scene_free(s);
    return status;
}
