#include "proto/pose/cage.h"
#include "sim/touch/touch.h"

enum {
    BANDS = 32
};

struct touch_envelope {
    float low_m, band_m;
    int levels;
    float soft_reach_m;                        /* of a soft plant, any part of which may sway far; or 0 */
    float reach_m[SKELETON_MAX_LEVELS][BANDS]; /* below 0 where the level has nothing */
    uint32_t level_end[SKELETON_MAX_LEVELS];
    sphere around[]; /* each joint's segment and leaves */
};

static int band_of(const touch_envelope *e, float height_m)
{
    return (int)clampf((height_m - e->low_m) / e->band_m, 0, BANDS - 1);
}

/* Any point of an element is within its longest edge of one of that edge's ends. */
static void reach_along_edges(touch_envelope *e, const tree_model *model)
{
    const skeleton *s = &model->skeleton;
    e->soft_reach_m = 2 * model->bounds.radius_m;
    for (size_t i = 0; i < 2 * (size_t)s->cage->edge_count; i++) {
        const uint32_t joint = s->cage->edges[i], other = s->cage->edges[i ^ 1];
        e->around[joint].radius_m =
            maxf(e->around[joint].radius_m, vec3_distance(s->joints[joint].base_m, s->joints[other].base_m));
    }
}

touch_envelope *touch_envelope_new(const tree_model *model)
{
    const skeleton *s = &model->skeleton;
    touch_envelope *e = (touch_envelope *)NEW(char, sizeof *e + s->joint_count * sizeof(sphere));
    e->low_m = model->bounds.centre_m.y - model->bounds.radius_m;
    e->band_m = 2 * model->bounds.radius_m / BANDS + 1e-6f;
    e->levels = (int)s->level_count;

    for (int level = 0; level < e->levels; level++)
        e->level_end[level] = s->level_end[level];
    for (int i = 0; i < SKELETON_MAX_LEVELS * BANDS; i++)
        e->reach_m[i / BANDS][i % BANDS] = -INFINITY;
    for (const skeleton_joint *j = s->joints; j < s->joints + s->joint_count; j++) {
        const float girth_m = j->base_radius_m + (j->level ? model->leaf_length_m : 0.0f);
        const float reach_m =
            maxf(hypotf(j->base_m.x, j->base_m.z), hypotf(j->tip_m.x, j->tip_m.z)) + girth_m;
        e->around[j - s->joints] = (sphere){vec3_scale(vec3_add(j->base_m, j->tip_m), 0.5f),
                                            0.5f * vec3_distance(j->base_m, j->tip_m) + girth_m};
        for (int band = band_of(e, minf(j->base_m.y, j->tip_m.y));
             band <= band_of(e, maxf(j->base_m.y, j->tip_m.y)); band++)
            e->reach_m[j->level][band] = maxf(e->reach_m[j->level][band], reach_m);
    }
    if (s->cage)
        reach_along_edges(e, model);
    return e;
}

static bool level_rings_ball(const touch_envelope *e, int level, sphere ball)
{
    const float out_m = hypotf(ball.centre_m.x, ball.centre_m.z) - ball.radius_m;
    for (int band = band_of(e, ball.centre_m.y - ball.radius_m);
         band <= band_of(e, ball.centre_m.y + ball.radius_m); band++)
        if (e->reach_m[level][band] >= out_m)
            return true;
    return false;
}

static bool level_nears_ball(const touch_envelope *e, int level, sphere ball, uint32_t *tests)
{
    for (uint32_t i = level ? e->level_end[level - 1] : 0; i < e->level_end[level]; i++) {
        const vec3 apart_m = vec3_sub(e->around[i].centre_m, ball.centre_m);
        const float within_m = e->around[i].radius_m + ball.radius_m;
        ++*tests;
        if (vec3_dot(apart_m, apart_m) <= within_m * within_m)
            return true;
    }
    return false;
}

int touch_envelope_cut(const touch_envelope *e, const placement *place, sphere ball, float sway_share,
                       uint32_t *tests)
{
    const vec3 at_m = placement_undo(place, ball.centre_m);
    const sphere swept = {at_m, ball.radius_m / place->scale + sway_share * vec3_length(at_m)};
    /* Only the finest cage can take a dent. */
    if (e->soft_reach_m > 0)
        return level_nears_ball(e, e->levels - 1,
                                (sphere){at_m, ball.radius_m / place->scale + sway_share * e->soft_reach_m},
                                tests)
                   ? e->levels - 1
                   : -1;
    for (int level = e->levels; level-- > 0;)
        if (level_rings_ball(e, level, swept) && level_nears_ball(e, level, swept, tests))
            return level;
    return -1;
}
