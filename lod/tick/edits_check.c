/* Whether an edit makes sense, before it goes to the log. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/edits.h"
#include "sim/world/mark.h"

#define LONGEST_FIELD_S 600.0f

#define SMALLEST_SCALE 0.1f
#define LARGEST_SCALE 4.0f

enum {
    MOST_FIELDS = 256, /* blowing, or within the weather's history */
    MOST_WAITING_EDITS = 65536,
};

static bool check_tree(const ticker *t, edit *e, error *err)
{
    const int64_t tree = changes_find_tree(&t->world.changes, e->tree);
    const tree_change *change = tree < 0 ? NULL : changes_of(&t->world.changes, (uint32_t)tree);
    if (tree < 0 || (change && change->removed))
        return error_set(err, "there is no tree %" PRIu64 "%s; use an id from a tile or a ray", e->tree,
                         change ? " any more" : "");
    const tree_model *model = world_model(&t->world, world_tree(&t->world, (uint32_t)tree));
    const skeleton *s = &model->skeleton;
    if (!solver_of(model)->sever && (e->kind == EDIT_SEVER || e->kind == EDIT_FELL || e->kind == EDIT_SHED))
        return error_set(err,
                         "%" PRIu64 " is a plant with no wood to break or leaves to shed; remove it instead",
                         e->tree);
    e->marks = ticker_marks_of(t, (uint32_t)tree);
    if (e->joint != EDIT_NO_JOINT && e->joint >= s->joint_count)
        return error_set(err, "tree %" PRIu64 " has no joint %u; its last is %u", e->tree, e->joint,
                         s->joint_count - 1);
    if (e->kind == EDIT_CLEAR)
        return (e->joint == EDIT_NO_JOINT ? change && change->pieces.count
                                          : change_piece(change, e->joint) != NULL) ||
               error_set(err,
                         "nothing has been severed there from tree %" PRIu64 "; name the joint of a piece",
                         e->tree);
    if (e->kind != EDIT_REMOVE && change_has_felled(change))
        return error_set(err, "tree %" PRIu64 " has been felled already", e->tree);
    if (e->joint != EDIT_NO_JOINT && !change_has_joint(change, s, e->joint))
        return error_set(err, "joint %u of tree %" PRIu64 " has been severed already", e->joint, e->tree);
    return (e->kind != EDIT_SEVER && e->kind != EDIT_FELL) ||
           t->world.changes.piece_count < CHANGES_MAX_PIECES ||
           error_set(err, "a world holds at most %d pieces of broken wood", CHANGES_MAX_PIECES);
}

static bool check_planting(const ticker *t, edit *e, error *err)
{
    const scene *s = t->def.scene;
    const scene_model *best = NULL;
    for (const scene_model *m = s->models; m < s->models + s->model_count; m++)
        if (strcmp(m->species, e->species) == 0 && m->state == STEM_ALIVE &&
            (!best || fabsf(logf(m->model->height_m / e->height_m)) <
                          fabsf(logf(best->model->height_m / e->height_m))))
            best = m;
    if (!best)
        return error_set(err,
                         "the scene has no tree of species \"%s\"; plant one that it has, such as \"%s\"",
                         e->species, s->models[0].species);
    e->height_m = isnan(e->height_m) ? best->model->height_m : e->height_m;
    if (e->height_m < SMALLEST_SCALE * best->model->height_m ||
        e->height_m > LARGEST_SCALE * best->model->height_m)
        return error_set(
            err, "\"height_m\" is %g, and the nearest %s is %g m tall; keep within %g to %g times that",
            e->height_m, best->species, best->model->height_m, SMALLEST_SCALE, LARGEST_SCALE);
    e->marks = (tree_marks){.model = mark_of_model(best)};
    if (changes_find_tree(&t->world.changes, edit_planted_id(e)) >= 0)
        return error_set(err, "the id %" PRIu64 " has been used; give the tree another, or none",
                         edit_planted_id(e));
    return t->world.changes.planted.count < CHANGES_MAX_PLANTED ||
           error_set(err, "at most %d trees can be planted", CHANGES_MAX_PLANTED);
}

static bool check_mesh(const ticker *t, const edit *e, error *err)
{
    if (e->kind == EDIT_REMOVE_MESH)
        return static_meshes_has(t->wreck->meshes, e->mesh) ||
               error_set(err, "there is no mesh %" PRIu64 " to remove", e->mesh);
    static_meshes *trial = static_meshes_new();
    const bool sound = edit_add_mesh(trial, e, err);
    static_meshes_free(trial);
    return sound &&
           static_meshes_have_room(t->wreck->meshes, e->mesh, e->indices.size / (3 * sizeof(uint32_t)), err);
}

static bool check_field(const ticker *t, const edit *e, error *err)
{
    size_t count = t->world.weather.fields.count;
    for (size_t i = 0; i < t->waiting.count && count <= MOST_FIELDS; i++)
        count += edit_is_field(t->waiting.items[i].edit.kind);
    if (e->duration_s > LONGEST_FIELD_S)
        return error_set(err, "\"duration_s\" is %g; a force field lasts at most %g", e->duration_s,
                         LONGEST_FIELD_S);
    return count < MOST_FIELDS ||
           error_set(err, "there are %d force fields, counting those of the last %g s; wait for some to end",
                     MOST_FIELDS, WEATHER_HISTORY_S);
}

static vec3 downwind(const ticker *t)
{
    const weather *w = &t->world.weather;
    const float from_rad = wind_settings_at(w->wind, weather_time_s(w)).direction_deg * (float)RAD_PER_DEG;
    return (vec3){-sinf(from_rad), 0, cosf(from_rad)};
}

bool ticker_check_edit(const ticker *t, edit *e, error *err)
{
    if (t->waiting.count >= MOST_WAITING_EDITS)
        return error_set(err, "%d edits wait for their ticks; let some apply first", MOST_WAITING_EDITS);
    /* Settled now, so that it is the same whenever the log is replayed. */
    if ((e->kind == EDIT_FELL || e->kind == EDIT_GUST) && isnan(e->toward.x))
        e->toward = downwind(t);
    if (e->kind == EDIT_PLANT)
        return check_planting(t, e, err);
    if (e->kind == EDIT_ADD_MESH || e->kind == EDIT_REMOVE_MESH)
        return check_mesh(t, e, err);
    return edit_is_field(e->kind) ? check_field(t, e, err) : !edit_names_tree(e) || check_tree(t, e, err);
}
