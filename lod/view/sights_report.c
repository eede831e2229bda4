/* The tolerance that a viewer's picture really meets. */
#include "lod/view/sights.h"

/* A looser tolerance is sought in growing steps. */
#define FIRST_REPORT_STEP 1.1f
#define MOST_REPORTED_PX 1e5f

/* Whether every band is expected to keep the contract at this tolerance. */
static bool keeps_contract(const sights *s, const sight_context *c, float tolerance_px)
{
    const lens *l = &c->interest->lens;
    float over[BANDS] = {0};
    for (const sight *seen = s->all.items; seen && seen < s->all.items + s->all.count; seen++) {
        const float error_m =
            (seen->detail > 0 ? 1.0f : c->grid_penalty) * watch_error_m(seen->watch, seen->detail);
        const float share = contract_share_over(error_m * l->focal_px, tolerance_px * seen->distance_m);
        if (share > 0 && seen->near_picture && (share < 0.5f || cone_touches(&l->cone, seen->bounds)))
            over[seen->band] += share;
    }
    for (int band = 0; band < BANDS; band++)
        if (over[band] > (1 - CONTRACT_SHARE) * (float)s->band_trees[band])
            return false;
    return true;
}

float sights_delivered_px(const sights *s, const sight_context *c)
{
    if (!c->interest->has_camera)
        return 0;
    float tolerance_px = c->interest->lens.camera.tolerance_px * s->looseness;
    for (float step = FIRST_REPORT_STEP;
         tolerance_px < MOST_REPORTED_PX && !keeps_contract(s, c, tolerance_px); step *= FIRST_REPORT_STEP)
        tolerance_px *= step;
    return tolerance_px;
}
