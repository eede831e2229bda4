/* Rotations and scales, as engines write them. */
#include "sim/import/stand/stem_reader.h"

#define LEAST_SCALE 0.05
#define MOST_SCALE 20.0

static quat turn(float x, float y, float z, double angle_deg)
{
    return quat_about((vec3){x, y, z}, (float)(fmod(angle_deg, 360) * RAD_PER_DEG));
}

/* In each engine's own order. Unreal's roll and pitch turn the other way from its yaw. */
static quat from_euler(stem_axes axes, const double deg[3])
{
    if (has_y_up(axes))
        return quat_mul(turn(0, 1, 0, deg[1]), quat_mul(turn(1, 0, 0, deg[0]), turn(0, 0, 1, deg[2])));
    const double sign = axes == AXES_UNREAL ? -1 : 1;
    return quat_mul(turn(0, 0, 1, deg[2]),
                    quat_mul(turn(0, 1, 0, sign * deg[1]), turn(1, 0, 0, sign * deg[0])));
}

static quat into_scene(stem_axes axes, quat q)
{
    if (has_y_up(axes))
        return axes == AXES_UNITY ? (quat){q.x, -q.y, -q.z, q.w} : q;
    return axes == AXES_UNREAL ? (quat){-q.x, -q.z, -q.y, q.w} : (quat){q.x, q.z, -q.y, q.w};
}

/* A cell that is there must be a number. */
static double number_or(table *t, int role, double otherwise)
{
    const double value = table_number(t, role, 1);
    if (isnan(value) && *table_text(t, role))
        table_fail(t, "%s is %s; give a number", text_quote(table_name(t, role)).text,
                   text_quote(table_text(t, role)).text);
    return isnan(value) ? otherwise : value;
}

/* Of a cell that may hold one number or several. */
static size_t read_numbers(table *t, int role, double *values, size_t most)
{
    const char *text = table_text(t, role);
    const numeral n = cell_numeral(text);
    const size_t count = n.rest && !*n.rest ? 1 : table_vector(t, role, values, most);
    if (count <= 1)
        values[0] = number_or(t, role, values[0]);
    return *text ? (count ? count : 1) : 0;
}

static quat read_rotation(stem_reader *r)
{
    table *t = &r->table;
    const stem_axes axes = r->map->axes;
    if (table_has(t, ROLE_HEADING))
        return turn(0, 1, 0, -number_or(t, ROLE_HEADING, 0));
    double v[4] = {0};
    size_t count = read_numbers(t, ROLE_ROTATION, v, 4);
    if (count == 1)
        return into_scene(axes, turn(0, has_y_up(axes), !has_y_up(axes), v[0]));
    for (int k = 0; !count && k < 3; k++)
        v[k] = number_or(t, ROLE_ROTATION_X + k, 0);
    if (!count && table_has(t, ROLE_ROTATION_W)) {
        v[3] = number_or(t, ROLE_ROTATION_W, 1);
        count = 4;
    }
    if (count == 0 || count == 3)
        return into_scene(axes, from_euler(axes, v));
    const double length = sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2] + v[3] * v[3]);
    if (count == 4 && fabs(length - 1) < 0.05)
        return into_scene(axes, quat_unit((quat){(float)v[0], (float)v[1], (float)v[2], (float)v[3]}));
    table_fail(t, "the rotation is no unit quaternion; give x, y, z and w, such as 0, 0, 0, 1, or three "
                  "angles, or one");
    return QUAT_IDENTITY;
}

static float read_scale(stem_reader *r)
{
    table *t = &r->table;
    double v[3] = {NAN, NAN, NAN};
    if (read_numbers(t, ROLE_SCALE, v, 3) < 3) {
        v[1] = number_or(t, ROLE_SCALE_Y, v[0]);
        v[2] = number_or(t, ROLE_SCALE_Z, v[0]);
    }
    const double upright = has_y_up(r->map->axes) ? v[1] : v[2];
    if (fabs(v[0] / v[1] - 1) > 0.01 || fabs(v[2] / v[1] - 1) > 0.01)
        tally_add(&r->stretched, t->line);
    if (upright < LEAST_SCALE || upright > MOST_SCALE)
        table_fail(t, "the scale is %g; give one from %g to %g, or set \"columns: {scale: none}\"", upright,
                   LEAST_SCALE, MOST_SCALE);
    return isnan(upright) ? 1 : (float)upright;
}

stem_pose stems_read_pose(stem_reader *r, double up_m)
{
    if (!r->has_poses)
        return (stem_pose){(float)up_m, QUAT_IDENTITY, 1};
    const stem_pose pose = {(float)up_m, read_rotation(r), read_scale(r)};
    if (fabs(up_m) > 1e5)
        table_fail(&r->table, "the tree is %g m up; check the \"units\" of its position", up_m);
    if (!(quat_rotate(pose.rotation, VEC3_UP).y >= 0.5f))
        tally_add(&r->toppled, r->table.line);
    return pose;
}
