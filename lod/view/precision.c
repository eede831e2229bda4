#include "lod/view/precision.h"

/* Of the allowed error, what packing may take. Its error is the sum of many values' and so is all but
 * constant, where the allowance is for one that strays to nearly twice its RMS. */
#define WOOD_SHARE 0.6f

/* Most joints of a large tree move by less than a step, and so lose less than one. Unless the tree flails,
 * its share grows as the fourth root of its joints over these. */
#define BUSY_JOINTS 60.0f

#define WINDS_SHARE 0.6f

/* What a feed's values miss by, RMS, in steps. Two of a vector's three move the tips. */
#define MISS_STEPS 0.45f

#define FINEST_ERROR_M 2e-4f

/* The winds also set the leaves' flutter, so their step is at most this share of the speed. */
#define COARSEST_WIND_SHARE 0.4f

/* Flutter is held only to its statistics, for which these steps of a hinge are fine and coarse enough. */
#define FINEST_HINGE 0.125f
#define COARSEST_HINGE 0.25f

/* As ldexpf(1, exponent), which is a call. */
static float step_of(int exponent)
{
    return (float)(UINT64_C(1) << (exponent - TRACK_LOWEST_EXPONENT)) / (1 << -TRACK_LOWEST_EXPONENT);
}

static int exponent_for(float step, const int *last)
{
    if (last && step >= 0.85f * step_of(*last) && step < 2.4f * step_of(*last))
        return *last;
    return ilogbf(clampf(step, step_of(TRACK_LOWEST_EXPONENT + 6), step_of(TRACK_HIGHEST_EXPONENT)));
}

precision precision_for(const watch *t, const outlook *o, int cut, float allowed_m, const precision *last)
{
    const tree_model *model = t->model;
    const float unscaled_m = maxf(allowed_m, FINEST_ERROR_M) / t->place->scale;
    const float joints = (float)model->skeleton.level_end[cut > 0 ? cut : 0];

    const float idleness =
        mixf(sqrtf(sqrtf(clampf(joints / BUSY_JOINTS, 1, 25))), 1, watch_flailing(t, allowed_m));
    const float wood_step_m = WOOD_SHARE * idleness * unscaled_m / (MISS_STEPS * sqrtf(2 * joints));

    const float speed_m_s = maxf(o->models[t->place->model].crown_speed_m_s * t->place->exposure, 0.5f);
    const float wind_step =
        WINDS_SHARE * unscaled_m / (MISS_STEPS * 2 * speed_m_s * model->crown_yield_s2_m + 1e-9f);
    const float hinge_step = unscaled_m / (model->leaf_length_m + 1e-9f);
    return (precision){
        .winds = exponent_for(minf(wind_step, COARSEST_WIND_SHARE * speed_m_s), last ? &last->winds : NULL),
        .wood = exponent_for(maxf(wood_step_m, model->bounds.radius_m / TRACK_LIMIT * 2),
                             last ? &last->wood : NULL),
        .leaves = exponent_for(clampf(hinge_step, FINEST_HINGE, COARSEST_HINGE), last ? &last->leaves : NULL),
    };
}
