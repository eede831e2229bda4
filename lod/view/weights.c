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

/* Past twice its tolerance a tree is no longer within the contract, so it may as well be much cheaper. */
static float slack_for(float ratio)
{
    ratio = minf(ratio, 1e4f);
    return maxf(maxf(ratio, 0.5f * ratio * ratio), 1);
}

float weights_slack(const relevancy *rel, tree_visibility shown, float work)
{
    const float full_share = weights_full_detail_share(shown);
    if (shown.share >= full_share)
        return 1;
    const float full_worth_sr = rel->full_worth_sr > 0 ? rel->full_worth_sr : worth_at_bin(0.5f * WORTH_BINS);
    const float ratio =
        minf(full_share / (shown.share + 1e-9f), full_worth_sr / (worth_sr(shown, work) + 1e-20f));
    return slack_for(rel->full_sr > 0 ? minf(ratio, rel->full_sr / (shown.sr + 1e-20f)) : ratio);
}

void weights_clear(relevancy *rel)
{
    memset(rel->band_weights, 0, (size_t)rel->counted_bands * sizeof *rel->band_weights);
    memset(rel->left_out_pixels, 0, (size_t)rel->counted_bands * sizeof *rel->left_out_pixels);
    memset(rel->missing_pixels, 0, sizeof rel->missing_pixels);
}

/* How far a tree's axis is beyond each side of a picture, in radii of its crown. A tall tree's sphere would
 * reach the picture from much further away. */
typedef struct sides {
    float radii[2];
} sides;

static sides sides_of(const relevancy_context *c, const frustum *f, const placement *place, sphere bounds)
{
    const bool is_upright = place->rotation.x == 0 && place->rotation.z == 0;
    const float crown_m = place->scale * c->visibility->cache->occluders.models[place->model].radius_m +
                          0.25f * forecast_sway_share(c->forecast) * bounds.radius_m;
    const vec3 to_m = vec3_sub(
        is_upright ? (vec3){place->position_m.x, bounds.centre_m.y, place->position_m.z} : bounds.centre_m,
        f->eye_m);
    sides out;
    for (int side = 0; side < 2; side++) {
        const float radius_m =
            is_upright ? crown_m + fabsf(f->outward[side].y) * bounds.radius_m : bounds.radius_m;
        out.radii[side] = (vec3_dot(to_m, f->outward[side]) - f->cone.pad_m) / radius_m;
    }
    return out;
}

static float radii_outside(sides s)
{
    return maxf(s.radii[0], s.radii[1]);
}

static sides further_in(sides a, sides b)
{
    return radii_outside(a) < radii_outside(b) ? a : b;
}

static float share_within(float radii_beyond)
{
    return clampf(0.5f - 0.5f * radii_beyond, 0, 1);
}

/* A crown may be wider than a zoomed picture, and so be cut by both sides. */
static float share_between(sides s)
{
    return maxf(share_within(s.radii[0]) + share_within(s.radii[1]) - 1, 0);
}

static sides sides_as_drawn(const relevancy_context *c, const placement *place, sphere bounds)
{
    const predicted_camera *cam = &c->interest->predicted;
    const sides known = sides_of(c, &cam->picture, place, bounds);
    return cam->is_turning_fast ? further_in(known, sides_of(c, &cam->drawn, place, bounds)) : known;
}

bool weights_may_have_shown(const relevancy_context *c, const placement *place, sphere bounds)
{
    const predicted_camera *cam = &c->interest->predicted;
    return predicted_camera_may_have_shown(cam, bounds) &&
           (c->visibility->map_count == 0 ||
            radii_outside(further_in(sides_of(c, &cam->picture, place, bounds),
                                     sides_of(c, &cam->last_drawn, place, bounds))) <= 1);
}

bool weights_is_drawn(const relevancy_context *c, const placement *place, sphere bounds)
{
    const predicted_camera *cam = &c->interest->predicted;
    return (frustum_touches(&cam->picture, bounds) ||
            (cam->is_turning_fast && frustum_touches(&cam->drawn, bounds))) &&
           (c->visibility->map_count == 0 || radii_outside(sides_as_drawn(c, place, bounds)) < 1);
}

tree_visibility weights_in_picture(const relevancy_context *c, const frustum *ahead,
                                   tree_visibility all_round, const placement *place, sphere bounds)
{
    if (c->visibility->map_count == 0 || all_round.share == 0)
        return all_round;
    const predicted_camera *cam = &c->interest->predicted;
    const sides now = sides_as_drawn(c, place, bounds);
    const sides soon = cam->is_turning_fast ? further_in(now, sides_of(c, &cam->heading, place, bounds))
                                            : sides_of(c, ahead, place, bounds);
    /* Its lower levels take longest to wake, so they are kept ready for a turn. */
    const float ready =
        minf(all_round.share, TUNING.full_detail_share /
                                  (1 + TUNING.slack_a_radius_beside * maxf(radii_outside(soon) + 1, 0)));
    return (tree_visibility){
        maxf(all_round.share * share_within(radii_outside(soon)), ready),
        all_round.sr * share_within(radii_outside(soon)),
        all_round.share_here * share_within(radii_outside(now)),
        all_round.sr_here * (cam->narrowness > 1 ? share_between(now) : share_within(radii_outside(now)))};
}

void weights_leave_out(relevancy *rel, int band, tree_visibility shown, float lean_over)
{
    if (band < rel->counted_bands)
        rel->left_out_pixels[band][bin_of(worth_sr(shown, 0))] += lean_over * shown.sr_here;
}

/* The weight of the pixels that slack would put over the tolerance, if it began at this bin. */
static float pixels_over(const float pixels[WORTH_BINS], float first_bin)
{
    float sum = 0;
    for (int bin = 0; (float)bin < first_bin; bin++)
        sum += pixels[bin] *
               contract_share_over(slack_for(worth_at_bin(first_bin) / worth_at_bin((float)bin + 0.5f)),
                                   TUNING.usual_safety_factor);
    return sum;
}

void weights_give_slack(relevancy *rel)
{
    float pixels[WORTH_BINS] = {0}, first_bin = 0;
    for (int i = 0; i < BANDS * WORTH_BINS; i++)
        pixels[i % WORTH_BINS] += rel->left_out_pixels[i / WORTH_BINS][i % WORTH_BINS];
    LIST_EACH(const relevant_tree, relevant, rel->all)
        if (relevant->shown.share < weights_full_detail_share(relevant->shown))
            pixels[bin_of(worth_sr(relevant->shown, relevant->full_work))] +=
                relevant->lean_over * relevant->weight.pixels;
    for (int halving = 1; halving <= 7; halving++) {
        const float next = first_bin + (float)WORTH_BINS / (float)(1 << halving);
        if (pixels_over(pixels, next) <= TUNING.hidden_pixels_over * relevancy_all_pixels(rel))
            first_bin = next;
    }
    rel->full_worth_sr = worth_at_bin(first_bin);
    rel->full_sr = TUNING.lone_tree_pixels * relevancy_all_pixels(rel);
    LIST_EACH(relevant_tree, relevant, rel->all)
        if (!relevant->choice_stands)
            relevant->slack = weights_slack(rel, relevant->shown, relevant->full_work);
}
