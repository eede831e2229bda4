#include "lod/view/weights.h"

#include <string.h>

/* Bins are even in the square root of the share, as codes are. */
static float share_at_bin(float bin)
{
    return TUNING.most_full_detail_share * bin * bin / (SHOWN_BINS * SHOWN_BINS);
}

void weights_clear(relevancy *rel)
{
    memset(rel->band_weights, 0, sizeof rel->band_weights);
    memset(rel->hidden_pixels, 0, sizeof rel->hidden_pixels);
    memset(rel->missing_pixels, 0, sizeof rel->missing_pixels);
}

contract_weight weights_count(relevancy *rel, const relevancy_context *c, const placement *place,
                              float shown_share, float distance_m)
{
    const int band = band_at(distance_m);
    contract_weight weight = {.pairs = 1};
    if (c->visibility->map_count > 0) {
        /* A tree cannot fill more than the picture. */
        const float area_m2 =
            place->scale * place->scale * c->visibility->maps[0]->silhouettes_m2[place->model];
        const float picture_sr =
            2 * c->interest->predicted.cone.half_angle_rad * c->interest->predicted.cone.half_angle_rad;
        weight.pixels =
            shown_share * area_m2 /
            (distance_m * distance_m + TUNING.near_trees_in_picture * area_m2 / picture_sr + 1e-9f);
        /* The share is an estimate, so a tree near the contract's limit may be on either side of it. */
        weight.pairs = clampf(shown_share / CONTRACT_SHOWN_SHARE - 0.5f, 0, 1);
        if (shown_share < TUNING.most_full_detail_share)
            rel->hidden_pixels[band][(int)(sqrtf(shown_share / TUNING.most_full_detail_share) *
                                           (SHOWN_BINS - 1e-3f))] += weight.pixels;
    }
    contract_weight_add(&rel->band_weights[band], weight, 1);
    return weight;
}

bool weights_choose_shares(relevancy *rel, int bands)
{
    bool has_fallen = false;
    for (int band = 0; band < bands; band++) {
        const float *pixels = rel->hidden_pixels[band];
        float spare = TUNING.hidden_pixel_share * relevancy_band_weight(rel, band).pixels;
        int bin = 0;
        for (; bin < SHOWN_BINS && pixels[bin] <= spare; bin++)
            spare -= pixels[bin];
        const float share = share_at_bin((float)bin + (bin < SHOWN_BINS ? spare / pixels[bin] : 0.0f));
        has_fallen |= maxf(share, TUNING.least_shown_share) * TUNING.keep_margin * TUNING.keep_margin <
                      weights_full_detail_share(rel, band);
        rel->full_detail_shares[band] = maxf(share, TUNING.least_shown_share);
    }
    return has_fallen;
}
