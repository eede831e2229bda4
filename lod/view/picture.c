#include "lod/view/picture.h"

#include "lod/view/weights.h"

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

/* A crown may be wider than the picture, and so be cut by both sides. */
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

bool picture_may_have_shown(const relevancy_context *c, const placement *place, sphere bounds)
{
    const predicted_camera *cam = &c->interest->predicted;
    return predicted_camera_may_have_shown(cam, bounds) &&
           (c->visibility->map_count == 0 ||
            radii_outside(further_in(sides_of(c, &cam->picture, place, bounds),
                                     sides_of(c, &cam->last_drawn, place, bounds))) <= 1);
}

bool picture_holds(const relevancy_context *c, const placement *place, sphere bounds)
{
    const predicted_camera *cam = &c->interest->predicted;
    return (frustum_touches(&cam->picture, bounds) ||
            (cam->is_turning_fast && frustum_touches(&cam->drawn, bounds))) &&
           (c->visibility->map_count == 0 || radii_outside(sides_as_drawn(c, place, bounds)) < 1);
}

tree_visibility picture_visibility(const relevancy_context *c, const frustum *ahead,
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
        minf(all_round.share, weights_full_detail_share(all_round) /
                                  (1 + TUNING.slack_a_radius_beside * maxf(radii_outside(soon) + 1, 0)));
    return (tree_visibility){maxf(all_round.share * share_within(radii_outside(soon)), ready),
                             all_round.sr * share_within(radii_outside(soon)),
                             all_round.share_here * share_within(radii_outside(now)),
                             all_round.sr_here * share_between(now), all_round.size_sr};
}
