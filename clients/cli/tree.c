/* `sough tree`, which grows one model to describe or export, and `sough preset`. */
#include <stdio.h>
#include <string.h>

#include "clients/cli/commands.h"
#include "clients/cli/output.h"
#include "sim/mesh/glb.h"
#include "sim/read/presets.h"
#include "sim/read/species.h"
#include "sim/read/text.h"
#include "sim/tree/ring_down.h"

typedef struct tree_call {
    const char *source, *gltf_path, *preset, *unit, *up;
    double height_m;
    int64_t seed, detail, tree, joints;
    bool bare, as_json;
} tree_call;

/* A word with no folder or extension is meant as a preset, unless only a file has that name. */
static species *open_species(const char *source, const species_choices *choices, error *err)
{
    FILE *file = text_find(source, preset_names, preset_count) < 0 ? fopen(source, "rb") : NULL;
    if (file)
        fclose(file);
    if (!file && !strpbrk(source, "./"))
        return species_from_preset(source, err);
    notes said = {0};
    species *s = species_from_file(source, choices, &said, err);
    for (size_t i = 0; i < said.warnings.count; i++)
        fprintf(stderr, "warning: %s\n", said.warnings.items[i].text);
    notes_free(&said);
    return s;
}

static bool grow(const tree_call *call, const species *s, scene_model *out, error *err)
{
    growth g = species_default_growth(s);
    g.height_m = call->height_m > 0 ? (float)call->height_m : g.height_m;
    g.seed = (uint64_t)call->seed;
    g.bare = call->bare;
    const char *slash = strrchr(call->source, '/');
    return species_grow(s, slash ? slash + 1 : call->source, &g, out, err);
}

static json_t *describe(const scene_model *m)
{
    const tree_model *model = m->model;
    const skeleton *s = &model->skeleton;
    json_t *levels = json_array();
    for (uint32_t i = 0; i < s->level_count; i++)
        json_array_append_new(levels, json_integer(s->level_end[i] - (i ? s->level_end[i - 1] : 0)));
    const ring_down sway = tree_ring_down(model);
    return json_pack("{sI so sI so so so so so sI}", "joints", (json_int_t)s->joint_count, "levels", levels,
                     "leaves", (json_int_t)s->leaf_count, "height_m", output_number(model->height_m), "dbh_m",
                     output_number(model->dbh_m), "wood_volume_m3", output_number(model->wood_volume_m3),
                     "frequency_hz", output_number(sway.frequency_hz), "damping_ratio",
                     output_number(sway.damping_ratio), "source_segments", (json_int_t)m->source_segments);
}

static int export(const tree_call *call, const species *s, const scene_model *model)
{
    const mesh_options options = {
        .detail = (int)call->detail, .leaf_cards = true, .with_record = call->detail == 0};
    buffer glb = {0};
    error err;
    const bool built = species_has_mesh(s) && call->detail == 0 ? species_write_mesh(s, model, &glb, &err)
                                                                : mesh_write_glb(model, &options, &glb, &err);
    const int status =
        built ? output_file(call->gltf_path, glb.data, glb.size) : output_failure("%s", err.text);
    buffer_free(&glb);
    return status;
}

int command_tree(int argc, char **argv)
{
    tree_call call = {0};
    const arg args[] = {
        {"FILE|PRESET", .help = "an L-system, a scan or a mesh; or oak, birch, aspen, spruce, pine or willow",
         .text = &call.source},
        {"--height", "M", "grow it this tall; by default, as its file says or 10", .number = &call.height_m,
         .low = SHAPE_MIN_HEIGHT_M, .high = SHAPE_MAX_HEIGHT_M},
        {"--seed", "N", "which variant to grow", .integer = &call.seed, .high = UINT32_MAX},
        {"--bare", .help = "without leaves, as in winter", .flag = &call.bare},
        {"--preset", "NAME", "give a scan or a mesh this species' wood and leaves", .text = &call.preset},
        {"--tree", "N", "which of a scan's trees, from 1; by default the tallest", .integer = &call.tree,
         .low = 1, .high = SCAN_MAX_CYLINDERS},
        {"--joints", "N", "the most for a scan, or a mesh with no rig; by default 2500",
         .integer = &call.joints, .low = SPECIES_FEWEST_JOINTS, .high = SPECIES_MOST_JOINTS},
        {"--unit", "UNIT", "of a scan's or a mesh's lengths, such as cm", .text = &call.unit},
        {"--up", "y|z", "which of its axes is up", .text = &call.up},
        {"--gltf", "OUT", "write it as a skinned, textured .glb", .text = &call.gltf_path},
        {"--detail", "N", "of that mesh: 0, the default, is full, and 3 is the lightest",
         .integer = &call.detail, .high = MESH_DETAILS - 1},
        ARG_JSON(&call.as_json),
    };
    int status = args_parse("sough tree", "Grows one model, pulls and releases it, and describes it.", args,
                            COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    const species_choices choices = {call.preset,
                                     (uint32_t)call.tree,
                                     (uint32_t)call.joints,
                                     {.unit = call.unit ? unit_named(call.unit, QUANTITY_LENGTH) : NULL,
                                      .up = !call.up                    ? UP_FOUND
                                            : strcmp(call.up, "y") == 0 ? UP_Y
                                                                        : UP_Z}};
    if (call.unit && !choices.scan.unit)
        return args_wrong_call("sough tree", "--unit must be one of: %s", unit_choices(QUANTITY_LENGTH).text);
    if (choices.scan.up == UP_Z && strcmp(call.up, "z") != 0)
        return args_wrong_call("sough tree", "--up must be y or z");
    scene_model model = {0};
    error err;
    species *s = open_species(call.source, &choices, &err);
    status = !s || !grow(&call, s, &model, &err) ? output_failure("%s", err.text)
             : call.gltf_path                    ? export(&call, s, &model)
                                                 : STATUS_OK;
    species_free(s);
    if (model.model && status == STATUS_OK)
        status = output_result(describe(&model), call.as_json);
    scene_model_free(&model);
    return status;
}

int command_preset(int argc, char **argv)
{
    const char *name = "";
    const arg args[] = {{"NAME", .help = "oak, birch, aspen, spruce, pine or willow", .text = &name}};
    const int status = args_parse("sough preset", "Prints a preset's .ls file, for you to save and change.",
                                  args, COUNT_OF(args), argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    error err;
    const char *text = species_preset_text(name, &err);
    if (!text)
        return output_failure("%s", err.text);
    fputs(text, stdout);
    return STATUS_OK;
}
