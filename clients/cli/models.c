/* `sough models`: writes a scene's models to a file that a game ships. */
#include "clients/cli/base/output.h"
#include "clients/cli/commands.h"
#include "lod/tick/ticker.h"
#include "sim/import/scene_file.h"
#include "util/pool/pool.h"

/* The file comes from a ticker's catalog, so that it holds exactly what a daemon would send. */
static int write_models(const scene *s, parallel workers, const char *path, bool as_json)
{
    ticker_def def = ticker_default_def(s);
    def.parallel = workers;
    ticker *t = ticker_new(&def);
    buffer file = {0};
    asset_catalog_write_file(&t->catalog, &file);
    ticker_free(t);
    int status = file.failed ? output_failure("%s: out of memory for the models", path)
                             : output_file(path, file.data, file.size);
    if (status == STATUS_OK)
        status = output_result(
            json_pack("{sI sI}", "models", (json_int_t)s->model_count, "bytes", (json_int_t)file.size),
            as_json);
    buffer_free(&file);
    return status;
}

int command_models(int argc, char **argv)
{
    const char *scene_path = NULL, *out_path = NULL;
    bool as_json = false;
    const arg args[] = {{"SCENE", .help = "what the daemon serves", .text = &scene_path},
                        {"--out", "FILE", "where to write the models", .text = &out_path, .required = true},
                        ARG_JSON(&as_json)};
    int status = args_parse("sough models",
                            "Writes a scene's models to a file, so that clients need not download them.",
                            args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    error err;
    parallel workers = pool_start(pool_default_threads());
    scene *s = scene_load(scene_path, &workers, &err);
    status = s ? write_models(s, workers, out_path, as_json) : output_failure("%s", err.text);
    pool_stop(&workers);
    scene_free(s);
    return status;
}
