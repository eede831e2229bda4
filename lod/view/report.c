#include "lod/view/report.h"

#include "lod/detail/precision.h"
#include "lod/view/picture.h"

/* A looser tolerance is sought in growing steps. */
#define FIRST_REPORT_STEP 1.1f
#define MOST_REPORTED_PX 1e5f

/* Even a whole tree is only caught up to about this. */
#define LEAST_PIN_EXCESS_M 0.002f

/* The RMS error of a swaying tree that would be over a limit as often as this one is. */
static float error_m(const relevant_tree *relevant, float grid_penalty)
{
    const replicated_tree *sent = relevant->replicated;
    if (!sent || sent->detail == 0)
        return grid_penalty * tree_lod_error_m(relevant->lod, 0, false);
    const float sway_m = replicated_tree_error_m(sent);
    /* Packing's error is steady, where the square of a sway's is three times its mean on one tick in twenty.
     */
    const float packing_m = sent->terms.shown ? 0.0f : precision_error_m(sent->lod, sent->terms.format);
    return sqrtf(sway_m * sway_m + packing_m * packing_m / 3);
}

float relevancy_error_px(const relevant_tree *relevant, const relevancy_context *c)
{
    const predicted_camera *cam = &c->interest->predicted;
    const float error_px =
        error_m(relevant, c->grid_penalty) * cam->focal_px / (relevant->distance_m * relevant->slack);
    return relevant->near_picture && (error_px < cam->camera.tolerance_px ||
                                      picture_holds(c, relevant->lod->place, relevant->bounds))
               ? error_px
               : 0.0f;
}

static bool bands_hold(const relevancy *rel, const contract_weight over[BANDS], float share_over)
{
    float pixels_over = 0;
    for (int band = 0; band < BANDS; band++) {
        if (over[band].pairs > share_over * rel->band_weights[band].pairs ||
            over[band].pixels > share_over * relevancy_band_pixels(rel, band))
            return false;
        pixels_over += over[band].pixels;
    }
    return pixels_over <= share_over * relevancy_all_pixels(rel);
}

/* Whether every band is expected to keep the contract at this tolerance, with room for chance. */
static bool keeps_contract(const relevancy *rel, const relevancy_context *c, float tolerance_px)
{
    contract_weight over[BANDS] = {0};
    LIST_EACH(const relevant_tree, relevant, rel->all)
        contract_weight_add(&over[relevant->band], relevant->weight,
                            contract_share_over(relevant->choice_stands ? relevant->error_px
                                                                        : relevancy_error_px(relevant, c),
                                                tolerance_px));
    return bands_hold(rel, over, TUNING.reported_share_over);
}

/* Whether it is expected to be kept at the tolerance that the cuts were chosen for, from what the choice had
 * already summed. */
static bool keeps_plan(const relevancy *rel, const relevancy_context *c, float tolerance_px)
{
    contract_weight over[BANDS];
    memcpy(over, rel->steady_over, sizeof over);
    for (size_t i = 0; i < rel->converging.count; i++) {
        const relevant_tree *relevant = &rel->all.items[rel->converging.items[i]];
        contract_weight_add(&over[relevant->band], relevant->weight,
                            contract_share_over(relevancy_error_px(relevant, c), tolerance_px));
    }
    return bands_hold(rel, over, 1 - CONTRACT_SHARE);
}

float relevancy_delivered_px(const relevancy *rel, const relevancy_context *c)
{
    if (!c->interest->has_camera)
        return 0;
    float tolerance_px = c->interest->predicted.camera.tolerance_px * rel->looseness;
    bool kept = keeps_plan(rel, c, tolerance_px);
    for (float step = FIRST_REPORT_STEP; tolerance_px < MOST_REPORTED_PX && !kept;
         step *= FIRST_REPORT_STEP) {
        tolerance_px *= step;
        kept = keeps_contract(rel, c, tolerance_px);
    }
    return tolerance_px;
}

float relevancy_pin_excess_m(const relevancy *rel)
{
    float most_m = 0;
    LIST_EACH(const relevant_tree, relevant, rel->all)
        if (!isinf(relevant->pin_tolerance_m))
            most_m =
                maxf(most_m, TUNING.most_safety_factor * error_m(relevant, 1) - relevant->pin_tolerance_m);
    return most_m > LEAST_PIN_EXCESS_M ? most_m : 0.0f;
}
