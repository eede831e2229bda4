/* A model: one tree's shape and all that is derived from it. It is constant, and shared by its trees. */
#pragma once

#include "proto/base/error.h"
#include "sim/model/shape.h"
#include "sim/wind/settings.h"

typedef struct sphere {
    vec3 centre_m;
    float radius_m;
} sphere;

/* From a model's frame to the world, and back. */
static inline vec3 placement_point(const placement *place, vec3 point_m)
{
    return vec3_add(place->position_m, quat_rotate(place->rotation, vec3_scale(point_m, place->scale)));
}

static inline __attribute__((always_inline)) vec3 placement_undo(const placement *place, vec3 point_m)
{
    return vec3_scale(quat_rotate(quat_inverse(place->rotation), vec3_sub(point_m, place->position_m)),
                      1 / place->scale);
}

static inline float placement_volume_scale(const placement *place)
{
    return place->scale * place->scale * place->scale;
}

static inline sphere sphere_placed(const placement *place, sphere ball)
{
    return (sphere){placement_point(place, ball.centre_m), ball.radius_m * place->scale};
}

/* A part of the crown that feels the wind at one point. */
typedef struct crown_zone {
    vec3 probe_m;
    sphere tips; /* their centre, and their RMS distance from it */
    float tip_share;
} crown_zone;

uint32_t crown_nearest_zone(const crown_zone *zones, int count, vec3 point_m);

/* A tree that has lost leaves moves as one in leaf would with these three changes, each a factor. */
typedef struct leaf_loss {
    float drag;
    float pace;    /* of time, for the mass that is gone */
    float damping; /* of its springs */
} leaf_loss;

#define LEAF_LOSS_NONE ((leaf_loss){1, 1, 1})

/* Of most green wood. */
#define USUAL_RUPTURE_STRAIN 0.005f

typedef struct tree_dynamics tree_dynamics;
typedef struct soft_dynamics soft_dynamics;

typedef struct tree_model {
    skeleton skeleton;
    tree_traits traits;
    float height_m, dbh_m, wood_volume_m3;
    float rupture_strain; /* its stem's modulus of rupture over its Young's modulus */
    float leaf_length_m;  /* root mean square */
    float frequency_hz;   /* of the first sway, from the linearised equations */
    float lean_s2_m;      /* how far the tips lean, on average, for each unit of pose_load() */
    leaf_loss bare;       /* with no leaf left; zeroed for a soft plant */
    sphere bounds;        /* of wood and leaves at rest */
    crown_zone zones[SKELETON_ZONES];
    vec3 drag_centre_m;
    float drag_area_m2;        /* times the drag coefficient, in still air; 0 for a soft plant */
    sphere *limb_spreads;      /* the centre of each skeleton_limb's leaves, and their RMS distance from it */
    uint32_t tip_count, *tips; /* the childless joints */
    /* One of these is NULL. */
    tree_dynamics *dynamics;
    soft_dynamics *soft;
    void (*free_soft)(soft_dynamics *soft);
} tree_model;

/* Copies from `shape`, whose segments are renumbered by level and whose leaves by limb. Returns NULL, and
 * says why, if the shape is not a tree. Any thread may call it. The caller frees with tree_model_free(). */
tree_model *tree_model_new(const tree_shape *shape, const tree_traits *traits, error *err);
void tree_model_free(tree_model *model);

/* The shape from which tree_model_new() makes a tree's model again, bit for bit. The caller frees it with
 * shape_free(). */
tree_shape tree_model_shape(const tree_model *model);

/* The `frequency_hz` that its model would have, at less cost. NaN if the shape is not a tree. */
float tree_shape_frequency_hz(const tree_shape *shape, const tree_traits *traits);

/* With that share of its leaves shed. */
leaf_loss tree_model_leaf_loss(const tree_model *model, float shed_share);

/* The speed at which pose_load() gives a load of that size. */
float tree_model_wind_for_load_m_s(const tree_model *model, float load);

/* Sets the skeleton's zone_exposure for a scene's wind profile. */
void tree_model_shelter(tree_model *model, const wind_settings *wind);

/* The `exposure` of a placement that nothing shelters. */
float tree_model_exposure(const tree_model *model, const wind_settings *wind, float scale);
