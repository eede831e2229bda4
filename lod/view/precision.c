#include "lod/view/precision.h"

/* Of the allowed error, what packing may take. It adds to what pruning takes as squares do. */
#define SHARE_IF_PRUNED 0.25f
#define SHARE_IF_WHOLE 0.35f
#define WINDS_SHARE 0.22f

/* What a feed's values miss by, RMS, in steps. Two of a vector's three move the tips. */
#define MISS_STEPS 0.45f

#define FINEST_ERROR_M 2e-4f

/* The winds also set the leaves' flutter, so their step is at most this share of the speed. */
#define COARSEST_WIND_SHARE 0.4f

/* Flutter is held only to its statistics, for which these steps of a hinge are fine and coarse enough. */
#define FINEST_HINGE 0.125f
#define COARSEST_HINGE 0.25f

static int exponent_for(float step, const int *last)
{
    if (last && step >= ldexpf(0.85f, *last) && step < ldexpf(2.4f, *last))
        return *last;
    return ilogbf(clampf(step, ldexpf(1, TRACK_LOWEST_EXPONENT + 6), ldexpf(1, TRACK_HIGHEST_EXPONENT)));
}

precision precision_for(const watch *t, const outlook *o, int cut, float allowed_m, const precision *last)
{
    const tree_model *model = t->model;
    const float unscaled_m = maxf(allowed_m, FINEST_ERROR_M) / t->place->scale;
    const float joints = (float)model->skeleton.level_end[cut > 0 ? cut : 0];
    const float share = cut + 1 == t->level_count ? SHARE_IF_WHOLE : SHARE_IF_PRUNED;
    const float wood_step_m = share * unscaled_m / (MISS_STEPS * sqrtf(2 * joints));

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
