#include "lod/view/report.h"

/* A looser tolerance is sought in growing steps. */
#define FIRST_REPORT_STEP 1.1f
#define MOST_REPORTED_PX 1e5f

/* Even a whole tree is only caught up to about this. */
#define LEAST_PIN_EXCESS_M 0.002f

float relevancy_error_px(const relevant_tree *seen, const relevancy_context *c)
{
    const predicted_camera *l = &c->interest->predicted;
    const float detail = seen->replicated ? seen->replicated->detail : 0.0f;
    const float error_m = (detail > 0 ? 1.0f : c->grid_penalty) * tree_lod_error_m(seen->lod, detail);
    const float error_px = TUNING.reported_share * error_m * l->focal_px / seen->distance_m;
    return seen->near_picture &&
                   (error_px < l->camera.tolerance_px || frustum_touches(&l->picture, seen->bounds))
               ? error_px
               : 0.0f;
}

static bool bands_hold(const relevancy *s, const float over[BANDS])
{
    for (int band = 0; band < BANDS; band++)
        if (over[band] > (1 - CONTRACT_SHARE) * (float)s->band_trees[band])
            return false;
    return true;
}

/* Whether every band is expected to keep the contract at this tolerance. */
static bool keeps_contract(const relevancy *s, const relevancy_context *c, float tolerance_px)
{
    float over[BANDS] = {0};
    for (const relevant_tree *seen = s->all.items; seen && seen < s->all.items + s->all.count; seen++)
        over[seen->band] += contract_share_over(
            seen->is_settled ? seen->error_px : relevancy_error_px(seen, c), tolerance_px);
    return bands_hold(s, over);
}

/* The same for the tolerance that the cuts were chosen for, from what the choice had already summed. */
static bool keeps_plan(const relevancy *s, const relevancy_context *c, float tolerance_px)
{
    float over[BANDS];
    memcpy(over, s->settled_over, sizeof over);
    for (size_t i = 0; i < s->unsettled.count; i++) {
        const relevant_tree *seen = &s->all.items[s->unsettled.items[i]];
        over[seen->band] += contract_share_over(relevancy_error_px(seen, c), tolerance_px);
    }
    return bands_hold(s, over);
}

float relevancy_delivered_px(const relevancy *s, const relevancy_context *c)
{
    if (!c->interest->has_camera)
        return 0;
    float tolerance_px = c->interest->predicted.camera.tolerance_px * s->looseness;
    bool kept = keeps_plan(s, c, tolerance_px);
    for (float step = FIRST_REPORT_STEP; tolerance_px < MOST_REPORTED_PX && !kept;
         step *= FIRST_REPORT_STEP) {
        tolerance_px *= step;
        kept = keeps_contract(s, c, tolerance_px);
    }
    return tolerance_px;
}

float relevancy_pin_excess_m(const relevancy *s)
{
    float most_m = 0;
    for (const relevant_tree *seen = s->all.items; seen && seen < s->all.items + s->all.count; seen++)
        if (!isinf(seen->pin_tolerance_m)) {
            const float error_m =
                tree_lod_error_m(seen->lod, seen->replicated ? seen->replicated->detail : 0.0f);
            most_m = maxf(most_m, TUNING.most_safety_factor * error_m - seen->pin_tolerance_m);
        }
    return most_m > LEAST_PIN_EXCESS_M ? most_m : 0.0f;
}
