#include "lod/view/weights.h"

#include <string.h>

/* Bins are even in the square root of the share, as codes are. */
static float share_at_bin(float bin)
{
    return TUNING.most_full_detail_share * bin * bin / (SHOWN_BINS * SHOWN_BINS);
}

void weights_clear(relevancy *rel)
{
    memset(rel->band_weights, 0, (size_t)rel->counted_bands * sizeof *rel->band_weights);
    memset(rel->hidden_pixels, 0, (size_t)rel->counted_bands * sizeof *rel->hidden_pixels);
    memset(rel->missing_pixels, 0, sizeof rel->missing_pixels);
}

contract_weight weights_count(relevancy *rel, int band, tree_visibility shown)
{
    /* The share is an estimate, so a tree near the contract's limit may be on either side of it. */
    const contract_weight weight = {clampf(shown.share_here / CONTRACT_SHOWN_SHARE - 0.5f, 0, 1),
                                    shown.shown_sr};
    if (band >= rel->counted_bands)
        return weight;
    if (shown.share < TUNING.most_full_detail_share)
        rel->hidden_pixels[band][(int)(sqrtf(shown.share / TUNING.most_full_detail_share) *
                                       (SHOWN_BINS - 1e-3f))] += weight.pixels;
    contract_weight_add(&rel->band_weights[band], weight, 1);
    return weight;
}

/* The weight of the pixels that slack would put over the tolerance, if it began at this bin. */
static float pixels_over(const relevancy *rel, float first_bin)
{
    float sum = 0;
    for (int bin = 0; (float)bin < first_bin; bin++) {
        float pixels = 0;
        for (int band = 0; band < BANDS; band++)
            pixels += rel->hidden_pixels[band][bin];
        const float slack = slack_at(share_at_bin(first_bin), share_at_bin((float)bin + 0.5f));
        sum += pixels * contract_share_over(slack, TUNING.usual_safety_factor);
    }
    return sum;
}

bool weights_choose_share(relevancy *rel)
{
    const float most_over = TUNING.hidden_pixels_over * relevancy_all_pixels(rel);
    float bin = SHOWN_BINS;
    if (pixels_over(rel, bin) > most_over) {
        bin = 0;
        for (int halving = 1; halving <= 6; halving++) {
            const float next = bin + (float)SHOWN_BINS / (float)(1 << halving);
            bin = pixels_over(rel, next) > most_over ? bin : next;
        }
    }
    const float last = weights_full_detail_share(rel);
    rel->full_detail_share = maxf(share_at_bin(bin), TUNING.least_shown_share);
    return rel->full_detail_share * TUNING.keep_margin * TUNING.keep_margin < last;
}

float radii_beside(const relevancy_context *c, const frustum *f, const placement *place, sphere bounds)
{
    const bool is_upright = place->rotation.x == 0 && place->rotation.z == 0;
    const float crown_m = place->scale * c->visibility->cache->occluders.models[place->model].radius_m +
                          0.25f * forecast_sway_share(c->forecast) * bounds.radius_m;
    const vec3 to_m = vec3_sub(
        is_upright ? (vec3){place->position_m.x, bounds.centre_m.y, place->position_m.z} : bounds.centre_m,
        f->eye_m);
    float most = -INFINITY;
    for (int side = 0; side < 2; side++) {
        const float radius_m =
            is_upright ? crown_m + fabsf(f->outward[side].y) * bounds.radius_m : bounds.radius_m;
        most = maxf(most, (vec3_dot(to_m, f->outward[side]) - f->cone.pad_m) / radius_m);
    }
    return most;
}
