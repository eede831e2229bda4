#include "lod/camera/predicted_camera.h"

#include "lod/error/tuning.h"

/* Past these an edge no longer bounds what a turn can bring into view, and the cone alone does. */
#define WIDEST_EDGE_RAD 1.4f
#define MOST_WIDENING_RAD 0.5f

/* A turn that goes further than this before it is answered is followed, where a slower one widens the view.
 */
#define FAST_TURN_AHEAD_RAD 0.3f

#define LEAST_TURN_RAD 1e-3f

float camera_focal_px(const camera *c)
{
    return c->height_px / (2 * tanf(0.5f * c->fov_deg * (float)RAD_PER_DEG));
}

static view_cone cone_of(const camera *c, float half_angle_rad, float pad_m)
{
    half_angle_rad = minf(half_angle_rad, (float)PI);
    return (view_cone){
        c->eye_m, c->forward,        half_angle_rad, cosf(half_angle_rad), sinf(half_angle_rad),
        pad_m,    c->view_distance_m};
}

view_cone camera_cone(const camera *c)
{
    return cone_of(c, atanf(0.5f * hypotf(c->width_px, c->height_px) / camera_focal_px(c)), 0);
}

static float turn_ahead_rad(const predicted_camera *cam)
{
    return minf(cam->turn_rad_s * TUNING.answer_s, TUNING.most_turn_ahead_rad);
}

static frustum turned_picture(const predicted_camera *cam, float after_s)
{
    const float turn_rad = minf(cam->turn_rad_s * after_s, TUNING.most_turn_ahead_rad);
    if (turn_rad < LEAST_TURN_RAD)
        return cam->picture;
    const quat turn = quat_about(cam->turn_axis, turn_rad);
    camera turned = cam->camera;
    turned.forward = quat_rotate(turn, turned.forward);
    turned.up = quat_rotate(turn, turned.up);
    return frustum_of(&turned);
}

void predicted_camera_follow(predicted_camera *cam, const camera *c, float dt_s)
{
    const float focal_px = camera_focal_px(c);
    const vec3 velocity_m_s = vec3_scale(vec3_sub(c->eye_m, cam->camera.eye_m), 1 / dt_s);
    cam->jumped = cam->focal_px == 0 || vec3_length(velocity_m_s) > TUNING.teleport_m_s;
    if (cam->jumped) {
        cam->velocity_m_s = VEC3_ZERO;
        cam->turn_rad_s = cam->zoom_per_s = 0;
    } else {
        const float share = dt_s / (dt_s + TUNING.camera_smoothing_s);
        cam->velocity_m_s = vec3_mix(cam->velocity_m_s, velocity_m_s, share);
        const float turn_rad_s = vec3_distance(c->forward, cam->camera.forward) / dt_s;
        cam->turn_rad_s = maxf(turn_rad_s, mixf(cam->turn_rad_s, turn_rad_s, share));
        cam->turn_axis = vec3_unit(vec3_cross(cam->camera.forward, c->forward), cam->turn_axis);
        cam->zoom_per_s = mixf(cam->zoom_per_s, logf(focal_px / cam->focal_px) / dt_s, share);
    }
    cam->slowness_s_m =
        vec3_scale(cam->velocity_m_s, 1 / (vec3_dot(cam->velocity_m_s, cam->velocity_m_s) + 1e-9f));
    cam->picture = frustum_of(c);
    cam->camera = *c;
    cam->focal_px = focal_px;
    cam->narrowness = maxf(TUNING.wide_picture_rad * predicted_camera_focal_ahead_px(cam) / c->width_px, 1);
    cam->cone = cam->picture.cone;
    cam->is_turning_fast = turn_ahead_rad(cam) > FAST_TURN_AHEAD_RAD;
    cam->is_sweeping = cam->turn_rad_s * TUNING.sweep_s > 2 * cam->cone.half_angle_rad;
    cam->last_drawn = turned_picture(cam, TUNING.latency_s - dt_s);
    cam->drawn = cam->is_turning_fast ? turned_picture(cam, TUNING.latency_s) : cam->picture;
    cam->heading = cam->is_turning_fast ? turned_picture(cam, TUNING.answer_s) : cam->picture;
}

view_cone predicted_camera_cone_ahead(const predicted_camera *cam, float extra)
{
    const float widening =
        1 + TUNING.spare_angle_share * (1 + extra) + maxf(-cam->zoom_per_s, 0) * TUNING.answer_s;
    return cone_of(&cam->camera, cam->cone.half_angle_rad * widening + turn_ahead_rad(cam),
                   vec3_length(cam->velocity_m_s) * TUNING.answer_s + extra);
}

float predicted_camera_focal_ahead_px(const predicted_camera *cam)
{
    return cam->focal_px * clampf(expf(cam->zoom_per_s * FORECAST_AHEAD_S), 1, TUNING.most_zoom_ahead);
}

bool predicted_camera_may_have_shown(const predicted_camera *cam, sphere ball)
{
    return !cam->jumped && (frustum_touches(&cam->picture, ball) || frustum_touches(&cam->last_drawn, ball));
}

frustum frustum_of(const camera *c)
{
    const float tall = tanf(0.5f * c->fov_deg * (float)RAD_PER_DEG),
                broad = tall * c->width_px / c->height_px;
    const vec3 right = vec3_cross(c->forward, c->up);
    frustum f = {.eye_m = c->eye_m, .depth_m = c->view_distance_m, .cone = camera_cone(c)};
    for (int side = 0; side < 4; side++) {
        const vec3 across = vec3_scale(side < 2 ? right : c->up, side % 2 ? -1.0f : 1.0f);
        f.outward[side] = vec3_unit(vec3_add_scaled(across, c->forward, side < 2 ? -broad : -tall), VEC3_UP);
    }
    return f;
}

frustum predicted_camera_frustum_ahead(const predicted_camera *cam, float extra)
{
    frustum f = cam->picture;
    f.cone = predicted_camera_cone_ahead(cam, extra);
    const float wider_rad = minf(f.cone.half_angle_rad - cam->cone.half_angle_rad, 0.5f * (float)PI);
    for (int side = 0; side < 4; side++) {
        const float sine = -vec3_dot(f.outward[side], cam->camera.forward),
                    half_rad = asinf(sine) + wider_rad;
        const vec3 across = vec3_unit(vec3_add_scaled(f.outward[side], cam->camera.forward, sine), VEC3_UP);
        f.outward[side] =
            half_rad > WIDEST_EDGE_RAD || wider_rad > MOST_WIDENING_RAD
                ? VEC3_ZERO
                : vec3_add_scaled(vec3_scale(across, cosf(half_rad)), cam->camera.forward, -sinf(half_rad));
    }
    return f;
}

bool frustum_touches(const frustum *f, sphere ball)
{
    return frustum_edges_admit(f, ball) && vec3_distance(ball.centre_m, f->eye_m) <= f->depth_m &&
           cone_touches(&f->cone, ball);
}

static inline float spread_distance_m2(sphere ball, vec3 eye_m)
{
    /* From inside, the nearest few points dominate; from outside, it acts as a slightly nearer point. */
    const vec3 to_m = vec3_sub(ball.centre_m, eye_m);
    const float spread_m2 = ball.radius_m * ball.radius_m;
    return maxf(vec3_dot(to_m, to_m) - spread_m2, 0.3f * spread_m2);
}

float spread_distance_m(sphere ball, vec3 eye_m)
{
    return sqrtf(spread_distance_m2(ball, eye_m));
}

float tree_tip_distance_m(const tree_model *model, const placement *place, vec3 eye_m)
{
    const vec3 local_m = vec3_scale(
        quat_rotate(quat_inverse(place->rotation), vec3_sub(eye_m, place->position_m)), 1 / place->scale);
    const float per_height_m = 1 / maxf(model->drag_centre_m.y, 1e-3f);
    float weights = 0, inverse_squares = 0;
    for (int i = 0; i <= SKELETON_ZONES; i++) {
        /* The few tips at the very top move most of all, and a zone's middle is far below them. */
        const sphere tips =
            i < SKELETON_ZONES
                ? model->zones[i].tips
                : (sphere){{model->drag_centre_m.x, 0.93f * model->height_m, model->drag_centre_m.z},
                           0.07f * model->height_m};
        const float height = clampf(tips.centre_m.y * per_height_m, 0, 2);
        const float motion = mixf(1, height * height, TUNING.error_by_height);
        const float weight =
            (i < SKELETON_ZONES ? model->zones[i].tip_share : TUNING.top_tip_share) * motion * motion;
        weights += weight;
        inverse_squares += weight / maxf(place->scale * place->scale * spread_distance_m2(tips, local_m), 1);
    }
    return sqrtf(weights / inverse_squares);
}
