/* Autumn's falling leaves. */
#include "lod/tick/state.h"

/* Autumn's leaves are only for show, so they are set loose only near cameras, and only some of them. */
#define AUTUMN_RADIUS_M 30.0f
#define AUTUMN_EVERY_S 0.5

enum {
    AUTUMN_LEAVES_AT_ONCE = 6,
};

typedef struct leaf_fall {
    ticker *ticker;
    uint64_t every_ticks;
    float from_share, to_share;
} leaf_fall;

static void drop_leaves(void *context, uint32_t tree, const placement *place)
{
    const leaf_fall *fall = context;
    ticker *t = fall->ticker;
    const tree_change *change = changes_of(&t->rules.world.changes, tree);
    if (world_model(&t->rules.world, place)->skeleton.air.flutter_rad > 0 &&
        (!change || change->shed_share < fall->to_share))
        wreckage_tear_leaves(t->rules.wreck, tree, fall->from_share, fall->to_share, AUTUMN_LEAVES_AT_ONCE);
}

/* Whether an earlier viewer's leaves fall around this one too. */
static bool shares_leaves(const ticker *t, size_t place)
{
    const vec3 eye_m = t->viewers.items[place]->latest_camera.eye_m;
    for (size_t i = 0; i < place; i++)
        if (t->viewers.items[i]->interest.has_camera &&
            vec3_distance(t->viewers.items[i]->latest_camera.eye_m, eye_m) < AUTUMN_RADIUS_M)
            return true;
    return false;
}

void ticker_drop_autumn_leaves(ticker *t)
{
    const weather *w = &t->rules.world.weather;
    leaf_fall fall = {t, .every_ticks = (uint64_t)ceil(AUTUMN_EVERY_S * w->rate_hz),
                      .from_share = world_autumn_share(&t->rules.world, weather_time_s(w) - AUTUMN_EVERY_S),
                      .to_share = world_autumn_share(&t->rules.world, weather_time_s(w))};
    for (size_t i = w->tick % fall.every_ticks; i < t->viewers.count && fall.to_share > fall.from_share;
         i += fall.every_ticks)
        if (t->viewers.items[i]->interest.has_camera && !shares_leaves(t, i))
            changes_visit(&t->rules.world.changes,
                          (sphere){t->viewers.items[i]->latest_camera.eye_m, AUTUMN_RADIUS_M}, -1,
                          drop_leaves, &fall);
}
