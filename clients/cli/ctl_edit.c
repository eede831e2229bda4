/* The requests of `sough ctl` that change the forest. Each is a row of one table. */
#include <string.h>

#include "clients/cli/ctl.h"
#include "proto/base/memory.h"
#include "proto/wire/request.h"
#include "sim/import/mesh_file.h"

enum {
    SPEED,
    DIRECTION,
    TREE,
    JOINT,
    MESH,
    AT,
    TOWARD,
    VELOCITY,
    IMPULSE,
    RADIUS,
    DURATION,
    SHARE,
    SPECIES,
    HEIGHT,
    HEADING,
    FILE_NAME,
    EDIT,
    TURBULENCE,
    SCALE,
    ROTATION,
    FLAGS
};

#define HAS(flag) (1u << (flag))
#define FIELD_NEEDS (HAS(AT) | HAS(RADIUS) | HAS(SPEED))
#define FIELD_MAY (HAS(DURATION) | HAS(VELOCITY))

static const struct edit_call {
    const char *name, *summary;
    uint32_t needs, may;
} calls[] = {
    [SOUGH_EDIT_WIND] = {"wind", "Change the wind, which ramps to the new value", 0,
                         HAS(SPEED) | HAS(DIRECTION) | HAS(TURBULENCE) | HAS(DURATION)},
    [SOUGH_EDIT_GUST] = {"gust", "Blow one way in one place", FIELD_NEEDS, FIELD_MAY | HAS(TOWARD)},
    [SOUGH_EDIT_BLAST] = {"blast", "Set off a blast, which shakes trees and strips leaves", FIELD_NEEDS,
                          FIELD_MAY},
    [SOUGH_EDIT_DOWNWASH] = {"downwash", "Blow down from a rotor and out along the ground", FIELD_NEEDS,
                             FIELD_MAY},
    [SOUGH_EDIT_VORTEX] = {"vortex", "Spin the air round an upright axis", FIELD_NEEDS, FIELD_MAY},
    [SOUGH_EDIT_ATTRACTOR] = {"attractor", "Draw the air toward a point", FIELD_NEEDS, FIELD_MAY},
    [SOUGH_EDIT_IMPULSE] = {"impulse", "Strike a tree at a point", HAS(TREE) | HAS(AT) | HAS(IMPULSE),
                            HAS(JOINT)},
    [SOUGH_EDIT_SEVER] = {"sever", "Cut a branch off", HAS(TREE) | HAS(JOINT), 0},
    [SOUGH_EDIT_FELL] = {"fell", "Fell a tree", HAS(TREE), HAS(TOWARD)},
    [SOUGH_EDIT_PLANT] = {"plant", "Plant a tree of a species that the scene has", HAS(SPECIES) | HAS(AT),
                          HAS(TREE) | HAS(HEIGHT) | HAS(HEADING) | HAS(SCALE) | HAS(ROTATION)},
    [SOUGH_EDIT_REMOVE] = {"remove", "Take a tree away, with all that has fallen from it", HAS(TREE), 0},
    [SOUGH_EDIT_CLEAR] = {"clear", "Take away one piece that has fallen from a tree, or all", HAS(TREE),
                          HAS(JOINT)},
    [SOUGH_EDIT_SHED] = {"shed", "Set the share of its leaves that a tree has lost", HAS(TREE) | HAS(SHARE),
                         0},
    [SOUGH_EDIT_AUTUMN] = {"autumn", "Have every broadleaf lose its leaves, or regain them", HAS(SHARE),
                           HAS(DURATION)},
    [SOUGH_EDIT_ADD_MESH] = {"add-mesh", "Add a small mesh that wood falls on and rays hit",
                             HAS(MESH) | HAS(FILE_NAME), HAS(AT)},
    [SOUGH_EDIT_REMOVE_MESH] = {"remove-mesh", "Take a mesh away", HAS(MESH), 0},
    [SOUGH_EDIT_CANCEL] = {"cancel", "Stop a force field or an edit that waits, or as an admin all of them",
                           0, HAS(EDIT)},
};

_Static_assert(COUNT_OF(calls) == CTL_EDITS, "every edit has a call");

typedef struct edit_flags {
    double speed_m_s, direction_deg, radius_m, duration_s, share, height_m, heading_deg, turbulence, scale;
    int64_t joint, mesh, tick, edit_id, cancelled_id;
    id_list tree;
    vec3 at_m, toward, velocity_m_s, impulse_n_s;
    quat rotation;
    const char *species, *file;
} edit_flags;

static int parse(const struct edit_call *which, ctl_call *c, edit_flags *f, const char *name, int argc,
                 char **argv)
{
    const arg flags[FLAGS] = {
        [SPEED] = {"--speed", "V", which->needs ? "m/s at its strongest" : "m/s at 10 m in the open",
                   .number = &f->speed_m_s, .high = WIRE_MAX_WIND_M_S},
        [DIRECTION] = {"--direction", "DEG", "where it comes from, clockwise from north",
                       .number = &f->direction_deg, .low = -360, .high = 360},
        [TREE] = {"--tree", "ID", "the tree's id", .ids = &f->tree},
        [JOINT] = {"--joint", "N", "the joint, as a ray or a bake names it", .integer = &f->joint,
                   .high = SKELETON_MAX_JOINTS - 1},
        [MESH] = {"--mesh", "ID", "a number of your own; the scene's meshes count from 0",
                  .integer = &f->mesh, .high = 1e15},
        [AT] = {"--at", "X,Y,Z", "where", .vector = &f->at_m},
        [TOWARD] = {"--toward", "X,Y,Z", "which way (downwind)", .vector = &f->toward},
        [VELOCITY] = {"--velocity", "X,Y,Z", "of its centre, in m/s", .vector = &f->velocity_m_s},
        [IMPULSE] = {"--impulse", "X,Y,Z", "in N s", .vector = &f->impulse_n_s},
        [RADIUS] = {"--radius", "M", "how far it reaches", .number = &f->radius_m, .low = 0.1, .high = 100},
        [DURATION] = {"--duration", "S", "how long it takes", .number = &f->duration_s, .low = 0.02,
                      .high = 86400},
        [SHARE] = {"--share", "S", "of the leaves that are gone, from 0 to 1", .number = &f->share,
                   .high = 1},
        [SPECIES] = {"--species", "NAME", "as the scene has it", .text = &f->species},
        [HEIGHT] = {"--height", "M", "(that of the species' first model)", .number = &f->height_m, .low = 0.1,
                    .high = 150},
        [HEADING] = {"--heading", "DEG", "clockwise from north", .number = &f->heading_deg, .low = -360,
                     .high = 360},
        [TURBULENCE] = {"--turbulence", "T", "the gusts' standard deviation over the mean",
                        .number = &f->turbulence, .high = 1},
        [SCALE] = {"--scale", "S", "resizes it, leaves and all (1)", .number = &f->scale, .low = 0.05,
                   .high = 20},
        [ROTATION] = {"--rotation", "X,Y,Z,W", "a quaternion, in place of --heading",
                      .rotation = &f->rotation},
        [FILE_NAME] = {"--file", "FILE", "glTF, GLB, FBX or OBJ", .text = &f->file},
        [EDIT] = {"--edit", "N", "its --edit-id", .integer = &f->cancelled_id, .low = 1, .high = 1e15},
    };
    arg args[FLAGS + 4] = {ARG_DAEMON(&c->daemon)};
    size_t count = 1;
    for (int flag = 0; flag < FLAGS; flag++)
        if ((which->needs | which->may) & HAS(flag)) {
            args[count] = flags[flag];
            args[count++].required = which->needs & HAS(flag);
        }
    if (which != &calls[SOUGH_EDIT_CANCEL])
        args[count++] = (arg){"--tick", "N",         "when it applies (the next tick)", .integer = &f->tick,
                              .low = 1, .high = 1e15};
    args[count++] = (arg){
        "--edit-id", "N",         "edits with one id apply once, so a retry is safe", .integer = &f->edit_id,
        .low = 1,    .high = 1e15};
    args[count++] = (arg)ARG_JSON(&c->json);
    char summary[128];
    snprintf(summary, sizeof summary, "%s.", which->summary);
    return args_parse(name, summary, args, count, argc, argv);
}

static sough_edit_def edit_of(sough_edit_kind kind, const edit_flags *f)
{
    sough_edit_def e = sough_default_edit(kind);
    e.edit_id = (uint64_t)f->edit_id;
    e.cancelled_id = (uint64_t)f->cancelled_id;
    e.tick = (uint64_t)f->tick;
    e.tree = f->tree.count ? f->tree.ids[0] : e.tree;
    e.mesh = (uint64_t)f->mesh;
    e.joint = (uint32_t)f->joint;
    e.speed_m_s = (float)f->speed_m_s;
    e.direction_deg = (float)f->direction_deg;
    e.radius_m = (float)f->radius_m;
    e.duration_s = (float)f->duration_s;
    e.share = (float)f->share;
    e.height_m = (float)f->height_m;
    e.heading_deg = (float)f->heading_deg;
    e.turbulence = (float)f->turbulence;
    e.scale = (float)f->scale;
    e.species = f->species;
    memcpy(e.rotation, &f->rotation, sizeof e.rotation);
    memcpy(e.toward, &f->toward, sizeof e.toward);
    memcpy(e.velocity_m_s, &f->velocity_m_s, sizeof e.velocity_m_s);
    memcpy(e.impulse_n_s, &f->impulse_n_s, sizeof e.impulse_n_s);
    if (kind != SOUGH_EDIT_ADD_MESH)
        memcpy(e.at_m, &f->at_m, sizeof e.at_m);
    return e;
}

static int run_edit(int argc, char **argv)
{
    const struct edit_call *which = calls;
    while (strcmp(which->name, argv[0]) != 0)
        which++;
    char name[32];
    snprintf(name, sizeof name, "sough ctl %s", which->name);
    const vec3 none = {NAN, NAN, NAN};
    edit_flags f = {NAN, NAN, NAN, NAN,          NAN,  NAN,  NAN,  NAN,
                    NAN, -1,  -1,  .at_m = none, none, none, none, {NAN, NAN, NAN, NAN}};
    ctl_call c = {0};
    const int status = parse(which, &c, &f, name, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    if (f.tree.count > 1)
        return args_wrong_call(name, "--tree takes one id");
    if (which == calls && isnan(f.speed_m_s) && isnan(f.direction_deg) && isnan(f.turbulence))
        return args_wrong_call(name, "give --speed, --direction or --turbulence");

    sough_edit_def e = edit_of((sough_edit_kind)(which - calls), &f);
    triangle_mesh mesh = {0};
    error err;
    if (f.file && !mesh_file_load(f.file, &mesh, &err))
        return output_failure("%s", err.text);
    for (uint32_t i = 0; i < mesh.vertex_count && !isnan(f.at_m.x); i++)
        mesh.positions_m[i] = vec3_add(mesh.positions_m[i], f.at_m);
    e.positions_m = (const float *)mesh.positions_m;
    e.position_count = mesh.vertex_count;
    e.indices = mesh.indices;
    e.triangle_count = mesh.triangle_count;
    c.client = link_open(&c.daemon);
    const int outcome =
        c.client ? ctl_finish(&c, sough_edit(c.client, &e, NULL), ctl_print_reply) : STATUS_FAILED;
    triangle_mesh_free(&mesh);
    return outcome;
}

void ctl_list_edits(command *out)
{
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        out[i] = (command){calls[i].name, calls[i].summary, run_edit};
}
