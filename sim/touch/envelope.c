#include "sim/touch/touch.h"

enum {
    BANDS = 32
};

struct touch_envelope {
    float low_m, band_m;
    int levels;
    float reach_m[SKELETON_MAX_LEVELS][BANDS]; /* below 0 where the level has nothing */
};

static int band_of(const touch_envelope *e, float height_m)
{
    return (int)clampf((height_m - e->low_m) / e->band_m, 0, BANDS - 1);
}

touch_envelope *touch_envelope_new(const tree_model *model)
{
    const skeleton *s = &model->skeleton;
    touch_envelope *e = NEW(touch_envelope, 1);
    e->low_m = model->bounds.centre_m.y - model->bounds.radius_m;
    e->band_m = 2 * model->bounds.radius_m / BANDS + 1e-6f;
    e->levels = (int)s->level_count;
    for (int i = 0; i < SKELETON_MAX_LEVELS * BANDS; i++)
        e->reach_m[i / BANDS][i % BANDS] = -INFINITY;
    for (const skeleton_joint *j = s->joints; j < s->joints + s->joint_count; j++) {
        const float reach_m = maxf(hypotf(j->base_m.x, j->base_m.z), hypotf(j->tip_m.x, j->tip_m.z)) +
                              j->base_radius_m + (j->level ? model->leaf_length_m : 0.0f);
        for (int band = band_of(e, minf(j->base_m.y, j->tip_m.y));
             band <= band_of(e, maxf(j->base_m.y, j->tip_m.y)); band++)
            e->reach_m[j->level][band] = maxf(e->reach_m[j->level][band], reach_m);
    }
    return e;
}

int touch_envelope_cut(const touch_envelope *e, const placement *place, sphere ball, float sway_share)
{
    const vec3 at_m = vec3_scale(
        transform_undo((transform){place->position_m, place->rotation}, ball.centre_m), 1 / place->scale);
    const float radius_m = ball.radius_m / place->scale + sway_share * vec3_length(at_m);
    const float out_m = hypotf(at_m.x, at_m.z) - radius_m;
    for (int level = e->levels; level-- > 0;)
        for (int band = band_of(e, at_m.y - radius_m); band <= band_of(e, at_m.y + radius_m); band++)
            if (e->reach_m[level][band] >= out_m)
                return level;
    return -1;
}
