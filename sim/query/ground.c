#include "sim/query/ground.h"

#include "sim/debris/contact.h"

#define SAMPLE_SPACING_M 2.0f
#define OVERSTEP_M 0.5f /* beyond what is surely clear, so that a stride soon ends underground */
#define CLOSE_ENOUGH_M 5e-4f

enum {
    MOST_SAMPLES = 64, /* along a side */
    MOST_REFINEMENTS = 12,
};

static void note_slope(ground_patch *patch, int axis, float slope)
{
    patch->least_slope[axis] = minf(patch->least_slope[axis], slope);
    patch->most_slope[axis] = maxf(patch->most_slope[axis], slope);
}

ground_patch ground_survey(ground_height *height_m, void *context, float west_m, float north_m, float width_m)
{
    ground_patch patch = {height_m, context, -INFINITY, {INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    const int cells = (int)clampf(ceilf(width_m / SAMPLE_SPACING_M), 1, MOST_SAMPLES);
    const float spacing_m = width_m / (float)cells;
    float row_m[MOST_SAMPLES + 1] = {0};
    for (int z = 0; z <= cells; z++)
        for (int x = 0; x <= cells; x++) {
            const float here_m = height_m(context, west_m + spacing_m * x, north_m + spacing_m * z);
            if (x > 0)
                note_slope(&patch, 0, (here_m - row_m[x - 1]) / spacing_m);
            if (z > 0)
                note_slope(&patch, 1, (here_m - row_m[x]) / spacing_m);
            row_m[x] = here_m;
            patch.top_m = maxf(patch.top_m, here_m);
        }
    /* Between the samples the ground can be steeper, and higher. */
    for (int axis = 0; axis < 2; axis++) {
        const float spare = 0.25f * (patch.most_slope[axis] - patch.least_slope[axis]);
        patch.least_slope[axis] -= spare;
        patch.most_slope[axis] += spare;
        patch.top_m += 0.5f * spacing_m * maxf(patch.most_slope[axis], -patch.least_slope[axis]);
    }
    return patch;
}

static float clearance_m(const ground_patch *patch, const ray *r, float distance_m)
{
    const vec3 at_m = ray_point(r, distance_m);
    return at_m.y - patch->height_m(patch->context, at_m.x, at_m.z);
}

/* False position, between a distance at which the ray is `over_m` above and one at which it is below. */
static float crossing_m(const ground_patch *patch, const ray *r, float near_m, float over_m, float far_m,
                        float under_m)
{
    float at_m = far_m;
    for (int i = 0; i < MOST_REFINEMENTS; i++) {
        at_m = mixf(near_m, far_m, over_m / (over_m - under_m));
        const float clear_m = clearance_m(patch, r, at_m);
        if (fabsf(clear_m) < CLOSE_ENOUGH_M)
            break;
        *(clear_m > 0 ? &near_m : &far_m) = at_m;
        *(clear_m > 0 ? &over_m : &under_m) = clear_m;
    }
    return at_m;
}

bool ground_cast(const ground_patch *patch, const ray *r, float from_m, float to_m, float *distance_m)
{
    const vec3 d = r->direction;
    if (minf(ray_point(r, from_m).y, ray_point(r, to_m).y) > patch->top_m)
        return false;
    /* The most that the ray can lose of its clearance in a metre. */
    const float closing = maxf(d.x * patch->least_slope[0], d.x * patch->most_slope[0]) +
                          maxf(d.z * patch->least_slope[1], d.z * patch->most_slope[1]) - d.y;
    /* Nothing is in the way until it is down to the top. */
    const float above_m = ray_point(r, from_m).y - patch->top_m;
    float at_m = above_m > 0 ? minf(from_m - above_m / d.y, to_m) : from_m,
          clear_m = clearance_m(patch, r, at_m);
    while (clear_m > 0) {
        if (clear_m > closing * (to_m - at_m))
            return false;
        const float next_m = minf(at_m + clear_m / closing + OVERSTEP_M, to_m);
        const float next_clear_m = clearance_m(patch, r, next_m);
        at_m = next_clear_m < 0 ? crossing_m(patch, r, at_m, clear_m, next_m, next_clear_m) : next_m;
        clear_m = next_clear_m;
    }
    *distance_m = at_m;
    return true;
}

surface_point ground_nearest(ground_height *height_m, void *context, vec3 point_m)
{
    surface_point found = {.point_m = point_m};
    for (int i = 0; i < 3; i++) {
        found.point_m.y = height_m(context, found.point_m.x, found.point_m.z);
        found.normal = ground_normal(height_m, context, found.point_m.x, found.point_m.z);
        found.distance_m = vec3_dot(vec3_sub(point_m, found.point_m), found.normal);
        found.point_m = vec3_add_scaled(point_m, found.normal, -found.distance_m);
    }
    return found;
}
