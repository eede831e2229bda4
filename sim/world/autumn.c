#include "sim/world/autumn.h"

enum {
    LEAVES_A_TREE = 6,
};

static float shed_share(const world *w, double ago_s)
{
    return world_autumn_share(w, weather_time_s(&w->weather) - ago_s);
}

bool autumn_is_under_way(const world *w)
{
    return shed_share(w, 0) > shed_share(w, AUTUMN_EVERY_S);
}

static void drop_leaves(void *context, uint32_t tree, const placement *place)
{
    wreckage *wreck = context;
    const world *w = wreck->world;
    const tree_change *change = changes_of(&w->changes, tree);
    if (world_model(w, place)->skeleton.air.flutter_rad > 0 &&
        (!change || change->shed_share < shed_share(w, 0)))
        wreckage_tear_leaves(wreck, tree, shed_share(w, AUTUMN_EVERY_S), shed_share(w, 0), LEAVES_A_TREE);
}

void autumn_drop_leaves(wreckage *wreck, vec3 centre_m)
{
    changes_visit(&wreck->world->changes, (sphere){centre_m, AUTUMN_RADIUS_M}, -1, drop_leaves, wreck);
}
