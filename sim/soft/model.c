#include "proto/base/memory.h"
#include "sim/soft/dynamics.h"

/* Cloth resists stretch no more than a sheet this thick, over the plant's size, that bends as it does; but at
 * least LEAST_CAP_N_M if its material does. Any more could not be seen, and would lock its triangles. */
#define STRETCH_THICKNESS_SHARE 0.03f
#define LEAST_CAP_N_M 1e4f

soft_traits soft_default_traits(soft_kind kind)
{
    soft_traits t = {.kind = kind, .thickness_m = 0.02f, .lift = 1, .streamline_m_s = 12, .elements = 1000};
    t.youngs_modulus_pa = kind == SOFT_LATTICE ? 5e3f : kind == SOFT_TETS ? 4e6f : 4e7f;
    t.poisson_ratio = kind == SOFT_TETS ? 0.4f : 0.3f;
    t.density_kg_m3 = kind == SOFT_LATTICE ? 8 : kind == SOFT_TETS ? 600 : 40;
    t.damping_ratio = kind == SOFT_LATTICE ? 0.15f : 0.1f;
    t.drag = kind == SOFT_LATTICE ? 1.0f : kind == SOFT_TETS ? 0.8f : 1.2f;
    if (kind == SOFT_CLOTH) {
        t.elements = 400;
        t.self_collision = true;
    }
    return t;
}

static bool check_traits(const soft_traits *t, error *err)
{
    const bool cloth = t->kind == SOFT_CLOTH;
    const struct {
        const char *name;
        float value, least, most;
    } ranges[] = {
        {"Young's modulus", t->youngs_modulus_pa, 10, 1e12f},
        {"Poisson's ratio", t->poisson_ratio, 0, 0.499f},
        {"density", t->density_kg_m3, 0.01f, 3e4f},
        {"thickness", cloth ? t->thickness_m : 1, 1e-5f, 1},
        {"damping ratio", t->damping_ratio, 0, 2},
        {"drag", t->drag, 1e-3f, 100},
        {"lift", cloth ? t->lift : 0, 0, 4},
        {"streamlining speed", t->streamline_m_s, 0.01f, 1e6f},
        {"number of elements", t->kind == SOFT_TETS ? SOFT_FEWEST_ELEMENTS : (float)t->elements,
         SOFT_FEWEST_ELEMENTS, SOFT_MOST_ELEMENTS},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (!(ranges[i].value >= ranges[i].least && ranges[i].value <= ranges[i].most))
            return error_set(err, "its %s is %g; set it from %g to %g", ranges[i].name, ranges[i].value,
                             ranges[i].least, ranges[i].most);
    return true;
}

static void choose_material(soft_dynamics *d)
{
    const float ratio = d->traits.poisson_ratio, modulus_pa = d->traits.youngs_modulus_pa;
    if (d->traits.kind != SOFT_CLOTH) {
        d->shear = modulus_pa / (2 + 2 * ratio);
        d->bulk = 2 * ratio / (1 - 2 * ratio);
        return;
    }
    const float thickness_m = d->traits.thickness_m, stretch_n_m = modulus_pa * thickness_m;
    const float thinness = thickness_m / (STRETCH_THICKNESS_SHARE * d->size_m);
    d->flexure_nm = stretch_n_m * thickness_m * thickness_m / (12 - 12 * ratio * ratio);
    d->shear = minf(stretch_n_m, maxf(stretch_n_m * thinness * thinness, LEAST_CAP_N_M)) / (2 + 2 * ratio);
    d->bulk = 2 * ratio / (1 - ratio);
}

static void draft_free(soft_draft *draft)
{
    for (int i = 0; i < SKELETON_MAX_LEVELS; i++) {
        level_draft *own = &draft->levels[i];
        FREE_ALL(own->shapes, own->firmness, own->hangs, own->clamped, own->creases);
        matrix_close(&own->stiffness);
        for (int axis = 0; axis < 3; axis++)
            FREE_ALL(own->response[axis], own->wanted[axis]);
    }
    memory_free(draft->vertex_ties);
    soft_surface_free(&draft->surface);
}

static void soft_dynamics_free(soft_dynamics *d)
{
    for (int i = 0; i < d->level_count; i++) {
        soft_level *level = &d->levels[i];
        FREE_ALL(level->joint_corners, level->held, level->points, level->face_drag_kg_m, level->coarser,
                 level->elements, level->creases, level->links, level->edges, level->skin,
                 level->edge_inverses_m2, level->touch_ties, level->touch_leans, level->parts);
        cage_mesh_free(&level->mesh);
        factor_free(&level->fit);
        for (int k = 0; k < MOST_FACTORS; k++)
            factor_free(&level->factors[k]);
    }
    const soft_shape *s = &d->shape;
    FREE_ALL((void *)s->positions_m, (void *)s->triangles, (void *)s->pins, (void *)s->nodes_m,
             (void *)s->tets, d->touches, d);
}

static soft_shape copy_of(const soft_shape *s)
{
    return (soft_shape){s->vertex_count,
                        s->triangle_count,
                        memory_copy(s->positions_m, s->vertex_count, sizeof(vec3)),
                        memory_copy(s->triangles, s->triangle_count, 3 * sizeof(uint32_t)),
                        memory_copy(s->pins, s->vertex_count, sizeof(float)),
                        s->node_count,
                        s->tet_count,
                        memory_copy(s->nodes_m, s->node_count, sizeof(vec3)),
                        memory_copy(s->tets, s->tet_count, 4 * sizeof(uint32_t))};
}

static bool build(soft_draft *draft, const soft_shape *shape, error *err)
{
    if (!SOFT_IS_BUILT)
        return error_set(err, "this build has no soft plants; install libsuitesparse-dev and build it again");
    if (!check_traits(&draft->d->traits, err) ||
        !soft_surface_open(shape, &draft->surface, &draft->repairs, err))
        return false;
    draft->d->size_m = draft->surface.size_m;
    choose_material(draft->d);
    if (!draft_cages(draft, shape, err))
        return false;
    draft_weigh(draft, shape);
    return draft_tune(draft, err);
}

tree_model *soft_model_new(const soft_shape *shape, const soft_traits *traits, soft_repairs *repairs,
                           error *err)
{
    soft_draft draft = {.d = NEW(soft_dynamics, 1)};
    draft.d->traits = *traits;
    tree_model *model = NULL;
    if (build(&draft, shape, err)) {
        model = NEW(tree_model, 1);
        model->soft = draft.d;
        model->soft->shape = copy_of(shape);
        model->free_soft = soft_dynamics_free;
        draft_describe(&draft, shape, model);
    } else {
        soft_dynamics_free(draft.d);
    }
    if (repairs)
        *repairs = draft.repairs;
    draft_free(&draft);
    return model;
}

soft_elements soft_model_elements(const tree_model *model, int level)
{
    const soft_level *own = &model->soft->levels[level];
    return (soft_elements){own->mesh.count, own->mesh.corners_each, own->joint_corners};
}

bool soft_model_is_held(const tree_model *model, uint32_t joint)
{
    const soft_level *finest = &model->soft->levels[model->soft->level_count - 1];
    return finest->held[joint - finest->first_joint];
}

const soft_traits *soft_model_traits(const tree_model *model)
{
    return &model->soft->traits;
}

const soft_shape *soft_model_shape(const tree_model *model)
{
    return &model->soft->shape;
}

float soft_model_mass_kg(const tree_model *model)
{
    return model->soft->mass_kg;
}
