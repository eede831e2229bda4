/* A viewer's camera as geometry: what it sees, how large, and where it is about to be. */
#pragma once

#include "lod/error/forecast.h"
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

typedef struct predicted_camera {
    camera camera;
    float focal_px;
    float narrowness; /* how many times narrower than a wide picture it is about to be, or 1 */
    view_cone cone;
    frustum picture;
    /* Turned on by as much as the client's own will have: when it drew the last frame, when it draws this
     * one, and when the frames that answer this camera arrive. The last two follow only a fast turn. */
    frustum last_drawn, drawn, heading;
    bool is_turning_fast;
    bool is_sweeping;                /* so fast that a tree crosses the picture before a blend could end */
    bool jumped;                     /* the last picture had nothing in common with this one */
    vec3 velocity_m_s, slowness_s_m; /* the second is the first over the speed squared */
    vec3 turn_axis;
    float turn_rad_s, zoom_per_s;
} predicted_camera;

float camera_focal_px(const camera *c);
view_cone camera_cone(const camera *c);

/* Call once a tick with the latest camera. A zeroed one takes it as a jump. */
void predicted_camera_follow(predicted_camera *cam, const camera *c, float dt_s);

/* All that the picture may hold before the next frames arrive, and `extra` times a little more. */
view_cone predicted_camera_cone_ahead(const predicted_camera *cam, float extra);
float predicted_camera_focal_ahead_px(const predicted_camera *cam);

/* The point of the eye's path over the next seconds that is nearest to `point_m`. */
static inline vec3 predicted_camera_nearest_eye_m(const predicted_camera *cam, vec3 point_m)
{
    const float when_s = vec3_dot(vec3_sub(point_m, cam->camera.eye_m), cam->slowness_s_m);
    return vec3_add_scaled(cam->camera.eye_m, cam->velocity_m_s, clampf(when_s, 0, FORECAST_AHEAD_S));
}

/* Whether a ball may already have been drawn, by a camera that is a little ahead of the one we know. */
bool predicted_camera_may_have_shown(const predicted_camera *cam, sphere ball);

static inline bool cone_touches(const view_cone *cone, sphere ball)
{
    const vec3 to_m = vec3_sub(ball.centre_m, cone->eye_m);
    const float radius_m = ball.radius_m + cone->pad_m, distance_squared = vec3_dot(to_m, to_m);
    if (distance_squared <= radius_m * radius_m)
        return true;
    if (distance_squared > (cone->depth_m + radius_m) * (cone->depth_m + radius_m))
        return false;
    const float along_m = vec3_dot(to_m, cone->axis),
                across_m = sqrtf(maxf(distance_squared - along_m * along_m, 0));
    const float outside_m = across_m * cone->cosine - along_m * cone->sine;
    return outside_m <= 0 || (outside_m <= radius_m && along_m * cone->cosine + across_m * cone->sine > 0);
}

frustum frustum_of(const camera *c);
/* The picture's edges, each turned out as far as a cone from predicted_camera_cone_ahead() is, within that
 * cone. */
frustum predicted_camera_frustum_ahead(const predicted_camera *cam, float extra);

static inline bool frustum_edges_admit(const frustum *f, sphere ball)
{
    const vec3 to_m = vec3_sub(ball.centre_m, f->eye_m);
    float outside_m = -INFINITY;
    for (int side = 0; side < 4; side++)
        outside_m = maxf(outside_m, vec3_dot(to_m, f->outward[side]));
    return outside_m <= ball.radius_m + f->cone.pad_m;
}

bool frustum_touches(const frustum *f, sphere ball);

/* The one distance at which a motion projects as it does from all over a ball, given by its RMS radius. */
float spread_distance_m(sphere ball, vec3 eye_m);

/* The one distance at which a tree's error projects as it does from its tips' many. At least 1 m. */
float tree_tip_distance_m(const tree_model *model, const placement *place, vec3 eye_m);
