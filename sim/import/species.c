#include "sim/import/species.h"

#include "sim/export/asset_glb.h"
#include "sim/import/asset/tree_asset.h"
#include "sim/import/file_kind.h"
#include "sim/import/found_model.h"
#include "sim/import/lsystem/lsystem.h"
#include "sim/import/presets.h"
#include "sim/model/stem_form.h"
#include "sim/model/taper.h"

#define SCAN_PRESET "oak"
#define MESH_YOUNGS_MODULUS_PA 7.6e9f /* the presets' median, for a mesh of no known species */

struct species {
    lsystem *system; /* for a found tree, its preset's, or NULL */
    char *path;      /* of a found tree, or NULL */
    found_tree found;
    uint32_t joint_budget;
    soft_source soft; /* with no vertices for a tree */
    wood_kind wood;
    bool is_preset;
    int soft_preset; /* from 1, or 0 */
};

bool species_is_soft(const species *s)
{
    return s->soft.pins.count;
}

const char *species_preset_name(size_t index)
{
    return index < preset_count                                 ? preset_names[index]
           : index - preset_count < COUNT_OF(soft_preset_names) ? soft_preset_names[index - preset_count]
                                                                : NULL;
}

static int find_soft_preset(const char *name)
{
    return text_find(name, soft_preset_names, COUNT_OF(soft_preset_names));
}

bool species_is_preset(const char *name)
{
    return text_find(name, preset_names, preset_count) >= 0 || find_soft_preset(name) >= 0 ||
           genus_with_wood(name);
}

static species *species_from_text(const char *path, const char *text, error *err)
{
    const species s = {.system = lsystem_parse(path, text, err)};
    return s.system ? memory_copy(&s, 1, sizeof s) : NULL;
}

const char *species_preset_text(const char *name, error *err)
{
    const int found = text_find(name, preset_names, preset_count);
    if (found >= 0)
        return preset_texts[found];
    const char **names = NEW(const char *, preset_count + COUNT_OF(soft_preset_names));
    size_t count = 0;
    for (; species_preset_name(count); count++)
        names[count] = species_preset_name(count);
    if (find_soft_preset(name) >= 0)
        error_set(err,
                  "%s is a soft plant, with no wood or L-system; to change it, export it with \"sough tree "
                  "%s --gltf %s.glb\"",
                  name, name, name);
    else
        error_set(err, "there is no preset %s; %s", text_quote(name).text,
                  text_suggest(name, names, count).text);
    free(names);
    return NULL;
}

static species *tree_from_preset(const char *name, error *err)
{
    const tree_genus *own = genus_with_wood(name);
    const char *text = species_preset_text(own ? own->preset : name, err);
    species *s = text ? species_from_text(name, text, err) : NULL;
    if (s) {
        s->wood = own ? own->wood : (wood_kind){0};
        s->is_preset = !own;
    }
    return s;
}

species *species_from_soft_preset(const char *name, const soft_choices *choices, error *err)
{
    const int preset = find_soft_preset(name);
    if (preset < 0 && (genus_with_wood(name) || species_preset_text(name, err)))
        error_set(err,
                  "%s is a tree, and only a mesh can be soft; give a file, or use hedge, cactus or banana",
                  name);
    if (preset < 0)
        return NULL;
    if ((choices->kind && choices->kind != preset + 1) || choices->pinning || !isnan(choices->pin_depth_m)) {
        error_set(
            err,
            "%s has its own kind and pins; to change them, export it with \"sough tree %s --gltf %s.glb\"",
            name, name, name);
        return NULL;
    }
    species s = {.soft = soft_preset_draw(preset, 0), .soft_preset = preset + 1};
    soft_choose_traits(choices, &s.soft.traits);
    return memory_copy(&s, 1, sizeof s);
}

species *species_from_preset(const char *name, error *err)
{
    const soft_choices none = soft_no_choices();
    return find_soft_preset(name) < 0 ? tree_from_preset(name, err)
                                      : species_from_soft_preset(name, &none, err);
}

/* Takes `found` over. `preset` may be NULL. */
static species *species_from_found(const char *path, found_tree *found, const char *preset,
                                   uint32_t joint_budget, error *err)
{
    species *s = preset ? tree_from_preset(preset, err) : NEW(species, 1);
    if (s)
        *s = (species){s->system, text_copy(path), *found, .joint_budget = joint_budget, .wood = s->wood};
    else
        found_tree_free(found);
    return s;
}

/* The one that was chosen, or that its species names; or NULL. */
static const char *preset_of_scan(const scan_tree *tree, const species_choices *choices)
{
    const tree_genus *named = genus_for_name(tree->species.text);
    return choices->preset ? choices->preset : !named ? NULL : named->name ? named->name : named->preset;
}

species *species_from_scan(const char *path, const scan_tree *tree, const species_choices *choices,
                           error *err)
{
    found_tree found = {FOUND_SCAN, wood_to_shape(&tree->wood, NULL),
                        .source_segments = (uint32_t)tree->wood.count};
    const char *preset = preset_of_scan(tree, choices);
    species *s = species_from_found(path, &found, preset ? preset : SCAN_PRESET, choices->joint_budget, err);
    if (s && !preset)
        s->wood =
            (wood_kind){tree_default_traits().youngs_modulus_pa, tree_default_traits().density_kg_m3, 0};
    return s;
}

static species *load_scan(const char *path, const species_choices *choices, notes *said, error *err)
{
    scan all;
    if (!scan_load(path, &choices->scan, &all, said, err))
        return NULL;
    size_t chosen = choices->tree ? choices->tree - 1 : 0;
    for (size_t i = 0; !choices->tree && i < all.trees.count; i++)
        chosen = all.trees.items[i].height_m > all.trees.items[chosen].height_m ? i : chosen;
    species *s =
        chosen < all.trees.count ? species_from_scan(path, &all.trees.items[chosen], choices, err) : NULL;
    if (chosen >= all.trees.count)
        error_at(err, path, 0, "it has no tree %zu; choose from 1 to %zu", chosen + 1, all.trees.count);
    if (s) {
        s->found.source_segments = (uint32_t)all.cylinder_count;
        const char *preset = preset_of_scan(&all.trees.items[chosen], choices);
        notes_assume(said, path, "its %s those of %s (preset)",
                     preset ? "wood and leaves are" : "wood is a typical broadleaf's, and its leaves are",
                     preset ? preset : SCAN_PRESET);
    }
    if (s && !choices->tree && all.trees.count > 1)
        notes_warn(said, path, 0,
                   "it has %zu trees, and this is the tallest; choose one with \"tree: %zu\", or give the "
                   "file as a stand for all of them",
                   all.trees.count, chosen + 1);
    scan_free(&all);
    return s;
}

static species *load_lsystem(const char *path, const species_choices *choices, notes *said, error *err)
{
    if (choices->preset || choices->tree || choices->joint_budget || choices->scan.unit || choices->scan.up) {
        error_at(err, path, 0,
                 "an L-system has no use for a preset, tree, joints, unit or up, which are for scans and "
                 "meshes; keep one of the file and that key");
        return NULL;
    }
    char *text = text_load(path, LSYSTEM_MAX_FILE_MIB, err);
    species *s = text ? species_from_text(path, text, err) : NULL;
    free(text);
    if (s && s->system->warning.text[0])
        LIST_PUSH(said->warnings, s->system->warning);
    return s;
}

static species *load_soft(const char *path, const species_choices *choices, notes *said, error *err)
{
    const soft_choices none = soft_no_choices();
    species s = {0};
    if (choices->preset || choices->tree || choices->joint_budget) {
        error_at(err, path, 0,
                 "a soft plant has no use for a preset, tree or joints; remove that, and set its elements "
                 "instead");
        return NULL;
    }
    if (!soft_source_load(path, choices->soft ? choices->soft : &none, &choices->scan, &s.soft, said, err))
        return NULL;
    s.path = text_copy(path);
    return memory_copy(&s, 1, sizeof s);
}

species *species_from_file(const char *path, const species_choices *choices, notes *said, error *err)
{
    const char *advice = "is no tree; give an L-system, a table of cylinders, or a mesh";
    const char *foreign = NULL;
    found_tree found;
    if (choices->soft || tet_files_are_named(path))
        return load_soft(path, choices, said, err);
    switch (file_kind_of(path, &foreign)) {
    case FILE_SCAN:
    case FILE_STEMS:
    case FILE_WIND:
        return load_scan(path, choices, said, err);
    case FILE_MESH:
        return tree_asset_load(path, choices->scan.unit, choices->scan.up, &found, said, err)
                   ? species_from_found(path, &found, choices->preset, choices->joint_budget, err)
                   : NULL;
    case FILE_LSYSTEM:
    case FILE_UNKNOWN:
        return load_lsystem(path, choices, said, err);
    default:
        error_at(err, path, 0, "%s", foreign ? foreign : advice);
        return NULL;
    }
}

void species_free(species *s)
{
    if (!s)
        return;
    lsystem_free(s->system);
    found_tree_free(&s->found);
    soft_source_free(&s->soft);
    FREE_ALL(s->path, s);
}

growth species_default_growth(const species *s)
{
    growth g = {.height_m = species_is_soft(s) ? s->soft.height_m
                            : s->path          ? shape_height_m(&s->found.shape)
                                               : s->system->species.fixed.shape.height_m,
                .wood = s->wood};
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        g.stiffness_scale[level] = g.damping_scale[level] = 1;
    return g;
}

bool species_has_fixed_stem(const species *s)
{
    return species_is_soft(s) || (s->path && s->found.kind != FOUND_SCAN);
}

bool species_is_plain_preset(const species *s)
{
    return s->is_preset;
}

bool species_varies(const species *s)
{
    return s->soft_preset || (!s->path && lsystem_is_random(s->system));
}

static bool traits_of(const species *s, const growth *g, species_traits *out, error *err)
{
    *out = species_default_keywords().fixed;
    if (s->system && !species_traits_at(&s->system->species, s->system->path, g->height_m, out, err))
        return false;
    if (!s->system) {
        out->physics.youngs_modulus_pa = MESH_YOUNGS_MODULUS_PA;
        out->look.foliage = FOLIAGE_TOOTHED;
    }
    if (!s->system && s->found.kind == FOUND_EXPORT) {
        out->physics = s->found.traits;
        out->look = s->found.look;
    }
    if (g->bare)
        out->physics.damping_ratio = out->bare_damping_ratio;
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++) {
        out->physics.stiffness_scale[level] *= g->stiffness_scale[level];
        out->physics.damping_scale[level] *= g->damping_scale[level];
    }
    return true;
}

/* A tree is shaped with its preset's wood and only then given another, so that its joints stay those which
 * stored edits name. */
static tree_traits with_wood(tree_traits traits, wood_kind own)
{
    traits.youngs_modulus_pa = own.youngs_modulus_pa > 0 ? own.youngs_modulus_pa : traits.youngs_modulus_pa;
    traits.density_kg_m3 = own.density_kg_m3 > 0 ? own.density_kg_m3 : traits.density_kg_m3;
    return traits;
}

/* The wood is sized to carry its leaves first, so that a tree is the same in winter. */
static bool grow_lsystem(const lsystem *system, const growth *g, const species_traits *traits,
                         scene_model *out, error *err)
{
    lsystem_drawing drawing;
    if (!lsystem_draw(system, g->height_m, g->seed, &drawing, err))
        return false;
    out->source_segments = (uint32_t)drawing.raw.cylinders.count;
    tree_shape shape;
    error cause;
    if (raw_tree_to_shape(&drawing.raw, &traits->shape, &traits->physics, &shape, &cause)) {
        tree_traits physics = with_wood(traits->physics, g->wood);
        if (g->dbh_m > 0)
            shape_fit_stem(&shape, g->dbh_m, &physics);
        else if (physics.youngs_modulus_pa / physics.density_kg_m3 <
                 traits->physics.youngs_modulus_pa / traits->physics.density_kg_m3)
            brace_wood(&shape, &physics);
        shape.leaf_count = g->bare ? 0 : shape.leaf_count;
        out->model = tree_model_new(&shape, &physics, &cause);
        shape_free(&shape);
    }
    raw_tree_free(&drawing.raw);
    return out->model || error_at(err, system->path, system->axiom.number, "%s", cause.text);
}

/* The preset's leaves at this height, with as much more area as the tree's trunk has more section. */
static bool leaves_of_preset(const species *s, const growth *g, const species_traits *traits, leafage *out,
                             error *err)
{
    lsystem_drawing drawing;
    if (!lsystem_draw(s->system, g->height_m, 0, &drawing, err))
        return false;
    const raw_tree *drawn = &drawing.raw;
    LIST_EACH(const raw_leaf, leaf, drawn->leaves) {
        out->area_m2 += leaf->length * leaf->width;
        out->length_m += leaf->length / (float)drawn->leaves.count;
        out->width_m += leaf->width / (float)drawn->leaves.count;
    }
    raw_tree_free(&drawing.raw);
    const float scale = g->height_m / shape_height_m(&s->found.shape);
    const float section_m2 = scale * scale * shape_trunk_section_m2(&s->found.shape);
    out->area_m2 *= minf(section_m2 / ((float)PI / 4 * traits->shape.dbh_m * traits->shape.dbh_m), 2);
    return true;
}

static bool grow_found(const species *s, const growth *g, const species_traits *traits, scene_model *out,
                       error *err)
{
    found_plan plan = {g->height_m,     s->joint_budget,
                       traits->physics, !s->system && s->found.kind != FOUND_EXPORT,
                       .bare = g->bare, .dbh_m = g->dbh_m};
    const tree_traits own = with_wood(traits->physics, g->wood);
    plan.youngs_modulus_pa = own.youngs_modulus_pa;
    plan.density_kg_m3 = own.density_kg_m3;
    if (s->system && !s->found.shape.leaf_count && !leaves_of_preset(s, g, traits, &plan.leaves, err))
        return false;
    out->source_segments = s->found.source_segments;
    error cause;
    return found_tree_model(&s->found, &plan, out, &cause) || error_at(err, s->path, 0, "%s", cause.text);
}

/* Its mesh ends in a point, so a short second segment gives it a cut face. */
static bool grow_stump(const growth *g, const species_traits *traits, scene_model *out, error *err)
{
    const float radius_m = (g->dbh_m > 0 ? g->dbh_m : STUMP_DIAMETER_M) / 2;
    const vec3 rim_m = {0, 0.98f * STUMP_HEIGHT_M, 0};
    shape_segment segments[] = {{-1, 0, VEC3_ZERO, rim_m, radius_m, .tip_radius_m = radius_m},
                                {0, 0, rim_m, {0, STUMP_HEIGHT_M, 0}, radius_m, .tip_radius_m = radius_m}};
    out->model =
        tree_model_new(&(tree_shape){COUNT_OF(segments), .segments = segments}, &traits->physics, err);
    return out->model;
}

static bool grow_soft(const species *s, const growth *g, scene_model *out, error *err)
{
    soft_source variant = s->soft_preset ? soft_preset_draw(s->soft_preset - 1, g->seed) : (soft_source){0};
    variant.traits = s->soft.traits;
    error cause;
    const bool ok = soft_source_grow(s->soft_preset ? &variant : &s->soft, g->height_m, g->stiffness_scale[0],
                                     g->damping_scale[0], out, &cause);
    soft_source_free(&variant);
    return ok ||
           error_at(err, s->path ? s->path : soft_preset_names[s->soft_preset - 1], 0, "%s", cause.text);
}

void species_note_repairs(const species *s, const scene_model *m, notes *said)
{
    const soft_repairs *r = &m->repairs;
    if (s->path && r->degenerate_faces + r->slivers + r->loose_parts > 0)
        notes_warn(said, s->path, 0,
                   "%u faces with no area are left out, %u slivers are mended, and %u loose parts with no "
                   "pin follow what is nearest",
                   r->degenerate_faces, r->slivers, r->loose_parts);
}

bool species_grow(const species *s, const char *name, const growth *g, scene_model *out, error *err)
{
    species_traits traits;
    if (!traits_of(s, g, &traits, err))
        return false;
    *out = (scene_model){.look = traits.look, .seed = g->seed};
    const bool ok = g->stump             ? grow_stump(g, &traits, out, err)
                    : species_is_soft(s) ? grow_soft(s, g, out, err)
                    : s->path            ? grow_found(s, g, &traits, out, err)
                                         : grow_lsystem(s->system, g, &traits, out, err);
    if (!ok)
        return false;
    out->species = text_copy(name);
    const float strength_pa = g->wood.strength_pa > 0 ? g->wood.strength_pa : traits.strength_pa;
    if (strength_pa > 0 && !species_is_soft(s))
        out->model->rupture_strain = strength_pa / out->model->traits.youngs_modulus_pa;
    out->model->rupture_strain *= g->dbh_m > 0 ? powf(UNDER_BARK_SHARE, 3) : 1;
    if (s->system && out->model->skeleton.leaf_count)
        out->model->bare.damping = traits.bare_damping_ratio / traits.physics.damping_ratio;
    return true;
}

bool species_has_mesh(const species *s)
{
    return s->found.segment_of_vertex;
}

bool species_write_mesh(const species *s, const scene_model *m, buffer *out, error *err)
{
    return asset_write_glb(&s->found.asset, s->found.segment_of_vertex, m,
                           m->model->height_m / shape_height_m(&s->found.shape), out, err);
}
