#include "lod/detail/precision.h"

#include "lod/error/tuning.h"

#define FINEST_ERROR_M 2e-4f

static int exponent_for(float step, const int *last)
{
    if (last && step >= 0.85f * track_step(*last) && step < 2.4f * track_step(*last))
        return *last;
    return ilogbf(clampf(step, track_step(TRACK_LOWEST_EXPONENT + 6), track_step(TRACK_HIGHEST_EXPONENT)));
}

/* How far a request's packing moves the tips, RMS, in the model's units. 0 until it is known. */
static float measured_miss_m(const lod_request *had)
{
    float miss_m2 = 0;
    for (int level = 0; level <= had->terms.cut; level++) {
        if (had->wood[SLOT_FIRST_LEVEL + level]->miss2 == 0)
            return 0;
        miss_m2 += had->wood[SLOT_FIRST_LEVEL + level]->miss2;
    }
    return sqrtf(miss_m2 * 2 / 3);
}

static int wood_exponent(const tree_model *model, int cut, float allowed_m, const lod_request *had)
{
    const float joints = (float)model->skeleton.level_end[cut > 0 ? cut : 0];
    const float least_m = model->bounds.radius_m / TRACK_LIMIT * 2;
    const float busy_step_m =
        maxf(TUNING.packed_wood_share * allowed_m / (TUNING.miss_quanta * sqrtf(2 * joints)), least_m);
    const int *last = had->held ? &had->terms.precision.wood : NULL;
    const float miss_m = cut > 0 && had->held && had->terms.cut == cut ? measured_miss_m(had) : 0.0f;
    if (miss_m == 0 || !last)
        return exponent_for(busy_step_m * (cut > 0 ? TUNING.first_idleness : 1.0f), last);
    const float excess = miss_m / (TUNING.most_packed_wood_share * allowed_m);
    if (excess > 1)
        return exponent_for(maxf(track_step(*last) / excess, busy_step_m), NULL);
    return *last + (excess * TUNING.doubled_quantum_miss < 0.92f &&
                    2 * track_step(*last) < TUNING.most_idleness * busy_step_m &&
                    *last < TRACK_HIGHEST_EXPONENT);
}

precision precision_for(const tree_lod *t, const forecast *fc, int cut, float allowed_m,
                        const lod_request *had)
{
    const precision *last = had->held ? &had->terms.precision : NULL;
    const tree_model *model = t->model;
    const float unscaled_m = maxf(allowed_m, FINEST_ERROR_M) / t->place->scale;
    const bool hurried = tree_lod_step_ticks_for(t, fc, cut, allowed_m) < 3;
    const float speed_m_s = maxf(fc->models[t->place->model].crown_speed_m_s * t->place->exposure, 0.5f);
    const float wind_step = TUNING.packed_winds_share * unscaled_m /
                            (TUNING.miss_quanta * 2 * speed_m_s * model->crown_yield_s2_m + 1e-9f);
    const float hinge_step = unscaled_m / (model->leaf_length_m + 1e-9f);
    return (precision){
        .winds =
            exponent_for(minf(wind_step, TUNING.coarsest_wind_share * speed_m_s), last ? &last->winds : NULL),
        .wood = wood_exponent(model, cut, unscaled_m * (hurried ? TUNING.packed_hurried_share : 1.0f), had),
        .leaves = exponent_for(clampf(hinge_step, TUNING.finest_hinge, TUNING.coarsest_hinge),
                               last ? &last->leaves : NULL),
    };
}
