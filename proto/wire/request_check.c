#include "proto/wire/request.h"

#include "proto/wire/finite_check.h"

#define MAX_COORDINATE_M 1e7f

static bool within(float value, const char *name, float low, float high, error *err)
{
    return (value >= low && value <= high) ||
           error_set(err, "\"%s\" is %g; set it from %g to %g", name, value, low, high);
}

static bool is_near(vec3 v, const char *name, error *err)
{
    return within(v.x, name, -MAX_COORDINATE_M, MAX_COORDINATE_M, err) &&
           within(v.y, name, -MAX_COORDINATE_M, MAX_COORDINATE_M, err) &&
           within(v.z, name, -MAX_COORDINATE_M, MAX_COORDINATE_M, err);
}

static vec3 across(vec3 v, vec3 unit_axis)
{
    return vec3_add_scaled(v, unit_axis, -vec3_dot(v, unit_axis));
}

static bool check_camera(camera *c, error *err)
{
    if (!is_near(c->eye_m, "eye", err) || !is_near(c->forward, "forward", err) || !is_near(c->up, "up", err))
        return false;
    if (vec3_length(c->forward) < 1e-9f)
        return error_set(err, "\"forward\" has no direction; the camera must look somewhere");
    c->forward = vec3_unit(c->forward, VEC3_ZERO);
    /* Looking straight up or down is common, and then any `up` will do. */
    vec3 up = across(vec3_unit(c->up, VEC3_UP), c->forward);
    if (vec3_length(up) < 1e-3f)
        up = across(fabsf(c->forward.y) > 0.5f ? (vec3){0, 0, -1} : VEC3_UP, c->forward);
    c->up = vec3_unit(up, VEC3_UP);
    return within(c->fov_deg, "fov_deg", 0.1f, 170, err) && within(c->width_px, "width_px", 1, 32768, err) &&
           within(c->height_px, "height_px", 1, 32768, err) &&
           within(c->view_distance_m, "view_distance_m", 1, WIRE_MAX_VIEW_DISTANCE_M, err) &&
           within(c->tolerance_px, "tolerance_px", WIRE_MIN_TOLERANCE_PX, WIRE_MAX_TOLERANCE_PX, err) &&
           within(c->leaf_opacity, "leaf_opacity", 0, 1, err);
}

static bool check_options(const view_options *o, error *err)
{
    return (o->cut == WIRE_CUT_AUTOMATIC || within((float)o->cut, "cut", -1, SKELETON_MAX_LEVELS - 1, err)) &&
           within((float)o->leaves, "leaves", LEAVES_AUTOMATIC, LEAVES_OFF, err) &&
           within(o->leaf_tolerance, "leaf_tolerance", 0.01f, 1000, err) &&
           within(o->max_kbit_s, "max_kbit_s", 0, 1e8f, err);
}

static bool check_pins(const pin *pins, size_t count, error *err)
{
    if (count > WIRE_MAX_PINS)
        return error_set(err, "there are %zu pins; set at most %d", count, WIRE_MAX_PINS);
    for (size_t i = 0; i < count; i++)
        if (!is_near(pins[i].centre_m, "centre", err) ||
            !within(pins[i].radius_m, "radius_m", 0, 1000, err) ||
            !within(pins[i].tolerance_m, "tolerance_m", 0, 1000, err))
            return false;
    return true;
}

static bool check_points(bytes points, size_t point_bytes, size_t most, error *err)
{
    if (points.size / point_bytes > most)
        return error_set(err, "there are too many points; ask for at most %zu at once", most);
    return words_are_tame(points.data, points.size / sizeof(float)) ||
           error_set(err, "\"points\" holds a number that is out of range");
}

bool request_check(request *r, error *err)
{
    switch (r->kind) {
    case REQUEST_CAMERA:
        return check_camera(&r->camera, err);
    case REQUEST_OPTIONS:
        return check_options(&r->options, err);
    case REQUEST_PINS:
        return check_pins(r->pins.items, r->pins.count, err);
    case REQUEST_EDIT:
        return edit_check(&r->edit, err);
    case REQUEST_COLLIDERS:
        return wire_check_colliders(r->items, r->most_n, err);
    case REQUEST_GRABS:
        return wire_check_grabs(r->items, err);
    case REQUEST_RAYS:
    case REQUEST_LIGHT:
    case REQUEST_OVERLAP:
    case REQUEST_GEOMETRY:
        return wire_check_query(&r->query, request_query_form(r), err);
    case REQUEST_BACKUP:
        return (r->items.size > 0 && r->items.size <= WIRE_MAX_PATH_BYTES &&
                !memchr(r->items.data, 0, r->items.size)) ||
               error_set(err, "\"path\" must name a file, in at most %d bytes", WIRE_MAX_PATH_BYTES);
    case REQUEST_STEP:
        return r->step_ticks <= WIRE_MAX_STEP_TICKS ||
               error_set(err, "\"ticks\" is too many; set it from 0 to %d", WIRE_MAX_STEP_TICKS);
    case REQUEST_CONFIGURE:
        return within((float)r->lod_window_ticks, "lod_window", 1, WIRE_MAX_LOD_WINDOW_TICKS, err);
    case REQUEST_MESH:
        return within((float)r->mesh.detail, "detail", 0, WIRE_MAX_MESH_DETAIL, err);
    case REQUEST_GROUND:
        return check_points(r->items, WIRE_POINT_BYTES, WIRE_MAX_GROUND_POINTS, err);
    case REQUEST_WIND_AT:
        return check_points(r->items, sizeof(vec3), WIRE_MAX_WIND_POINTS, err);
    default:
        return true;
    }
}
