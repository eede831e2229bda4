#include "lod/view/weights.h"

#include <string.h>

/* A tree's worth is the solid angle that shows of it, over its work. It is binned in half octaves from this.
 */
#define LEAST_WORTH_SR 2e-7f

static float worth_sr(tree_visibility shown, float work)
{
    return shown.sr / (work + TUNING.streamed_tree_work);
}

static float worth_at_bin(float bin)
{
    return LEAST_WORTH_SR * exp2f(0.5f * bin);
}

static int bin_of(float worth)
{
    /* The exponent of a float's square counts its half octaves. */
    const float ratio = maxf(worth * (1 / LEAST_WORTH_SR), 1), square = ratio * ratio;
    uint32_t bits;
    memcpy(&bits, &square, sizeof bits);
    const int half_octaves = (int)(bits >> 23) - 127;
    return half_octaves < WORTH_BINS ? half_octaves : WORTH_BINS - 1;
}

/* For a tree that shows `ratio` times less than would need full detail. It rises steeply, since a tree that
 * is a little over the tolerance is as far outside the contract as one that costs nothing. */
static float slack_for(float ratio)
{
    ratio = clampf(ratio, 1, 1e4f);
    return ratio * ratio;
}

float weights_slack(const relevancy *rel, int band, tree_visibility shown, float work)
{
    const float full_share = weights_full_detail_share(shown);
    if (shown.share >= full_share)
        return 1;
    const slack_limits limits = rel->slack_limits[band];
    const float full_worth_sr = limits.worth_sr > 0 ? limits.worth_sr : worth_at_bin(0.5f * WORTH_BINS);
    const float ratio =
        minf(full_share / (shown.share + 1e-9f), full_worth_sr / (worth_sr(shown, work) + 1e-20f));
    return slack_for(limits.sr > 0 ? minf(ratio, limits.sr / (shown.sr + 1e-20f)) : ratio);
}

void weights_clear(relevancy *rel)
{
    memset(rel->band_weights, 0, (size_t)rel->counted_bands * sizeof *rel->band_weights);
    memset(rel->left_out_pixels, 0, (size_t)rel->counted_bands * sizeof *rel->left_out_pixels);
    memset(rel->missing_pixels, 0, sizeof rel->missing_pixels);
}

void weights_leave_out(relevancy *rel, int band, tree_visibility shown, float lean_over)
{
    if (band < rel->counted_bands)
        rel->left_out_pixels[band][bin_of(worth_sr(shown, 0))] += lean_over * shown.sr_here;
}

/* The weight of the pixels that slack would put over the tolerance, if it began at this bin. */
static float pixels_over(const float pixels[WORTH_BINS], float first_bin)
{
    const float full_worth_sr = worth_at_bin(first_bin);
    float sum = 0;
    for (int bin = 0; (float)bin < first_bin; bin++)
        if (pixels[bin] > 0)
            sum +=
                pixels[bin] * contract_share_over(slack_for(full_worth_sr / worth_at_bin((float)bin + 0.5f)),
                                                  TUNING.most_safety_factor);
    return sum;
}

/* The last bin at which slack can begin, and put no more than `most_over` of these pixels over. */
static float first_slack_bin(const float pixels[WORTH_BINS], float most_over)
{
    float first_bin = 0;
    for (int halving = 1; halving <= 7; halving++) {
        const float next = first_bin + (float)WORTH_BINS / (float)(1 << halving);
        if (pixels_over(pixels, next) <= most_over)
            first_bin = next;
    }
    return first_bin;
}

/* A wrong forecast for one tree matters by how much of its band it is. */
static void limit_safety_factor(relevant_tree *relevant, float band_pixels)
{
    const float as_pair = 2 * relevant->shown.share / TUNING.full_detail_share - 1,
                pixel_share = relevant->shown.sr / (band_pixels + 1e-20f);
    relevant->most_safety_factor =
        mixf(TUNING.minor_tree_safety_factor, TUNING.most_safety_factor * (1 + TUNING.lone_tree_doubt),
             clampf(maxf(as_pair, pixel_share / TUNING.doubted_tree_pixels), 0, 1));
    relevant->least_safety_factor =
        mixf(1, relevant->most_safety_factor, minf(pixel_share / TUNING.cautious_tree_pixels, 1));
}

void weights_give_slack(relevancy *rel)
{
    float pixels[BANDS][WORTH_BINS], band_pixels[BANDS];
    memcpy(pixels, rel->left_out_pixels, sizeof pixels);
    LIST_EACH(const relevant_tree, relevant, rel->all)
        if (relevant->shown.share < weights_full_detail_share(relevant->shown))
            pixels[relevant->band][bin_of(worth_sr(relevant->shown, relevant->full_work))] +=
                relevant->lean_over * relevant->weight.pixels;
    for (int band = 0; band < BANDS; band++) {
        band_pixels[band] = relevancy_band_pixels(rel, band);
        rel->slack_limits[band] = (slack_limits){
            worth_at_bin(first_slack_bin(pixels[band], TUNING.hidden_pixels_over * band_pixels[band])),
            TUNING.lone_tree_pixels * band_pixels[band]};
    }
    LIST_EACH(relevant_tree, relevant, rel->all) {
        if (relevant->choice_stands)
            continue;
        relevant->slack = weights_slack(rel, relevant->band, relevant->shown, relevant->full_work);
        limit_safety_factor(relevant, band_pixels[relevant->band]);
    }
}
