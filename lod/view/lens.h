/* A viewer's camera as geometry: what it sees, how large, and where it is about to be. */
#pragma once

#include "proto/wire/messages.h"
#include "sim/model/model.h"

/* The round cone that holds the whole picture. */
typedef struct view_cone {
    vec3 eye_m, axis;
    float half_angle_rad, cosine, sine;
    float pad_m, depth_m;
} view_cone;

/* The picture's edges and its far end. */
typedef struct frustum {
    vec3 eye_m, outward[4];
    view_cone cone; /* planes alone admit large spheres that are behind the eye */
    float depth_m;
} frustum;

typedef struct lens {
    camera camera;
    float focal_px;
    view_cone cone;
    frustum last_picture;
    bool jumped; /* the last picture had nothing in common with this one */
    vec3 velocity_m_s;
    float turn_rad_s, zoom_per_s;
} lens;

float camera_focal_px(const camera *c);
view_cone camera_cone(const camera *c);

/* Call once a tick with the latest camera. A zeroed lens takes it as a jump. */
void lens_follow(lens *l, const camera *c, float dt_s);

/* All that the picture may hold before the next frames arrive, and `extra` times a little more. */
view_cone lens_cone_ahead(const lens *l, float extra);
float lens_focal_ahead_px(const lens *l);

/* The point of the eye's path over the next seconds that is nearest to `point_m`. */
vec3 lens_nearest_eye_m(const lens *l, vec3 point_m);

/* Whether a ball may already have been drawn, by a camera that is a little ahead of the one we know. */
bool lens_may_have_shown(const lens *l, sphere ball);

bool cone_touches(const view_cone *cone, sphere ball);

frustum frustum_of(const camera *c);
bool frustum_touches(const frustum *f, sphere ball);

static inline sphere sphere_placed(const placement *place, sphere ball)
{
    return (sphere){
        vec3_add(place->position_m, quat_rotate(place->rotation, vec3_scale(ball.centre_m, place->scale))),
        ball.radius_m * place->scale};
}

/* The one distance at which a motion projects as it does from all over a ball, given by its RMS radius. */
float spread_distance_m(sphere ball, vec3 eye_m);

/* The one distance at which a tree's error projects as it does from its tips' many. At least 1 m. */
float tree_tip_distance_m(const tree_model *model, const placement *place, vec3 eye_m);
