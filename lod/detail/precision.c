#include "lod/detail/precision.h"

#include "lod/error/tuning.h"

/* A format is kept until it is this much coarser than is wished for, or finer. */
#define KEPT_COARSER 1.08f
#define KEPT_FINER 1.6f

/* A trunk's track is so small that a key costs more than a second or two of needless precision. */
#define TRUNK_KEPT_FINER 6.0f
#define TRUNK_FIRST_FINER 1.4f

static bool tier_will_do(const tree_lod *t, shape_tier tier, float error_m, bool is_held)
{
    return tree_lod_missed_m(t, tier) <= TUNING.missed_shapes_share * error_m * (is_held ? 1.2f : 1.0f);
}

static wood_layout layout_for(const tree_lod *t, wood_wish wish, float error_m, wood_layout last)
{
    const uint8_t levels = (uint8_t)(wish.cut + 1);
    if (wish.top_tier == TIER_NONE || wish.cut < 0)
        return (wood_layout){TIER_NONE, levels};
    if (wish.cut == 0)
        return (wood_layout){TIER_TRUNK, 0};
    shape_tier tier = TIER_FIRST_SET;
    while (tier < wish.top_tier && !tier_will_do(t, tier, error_m, tier == last.tier))
        tier++;
    /* Joints cost several times as much, so they wait until shapes would leave no room for rounding. */
    const float missed_share = tree_lod_missed_m(t, tier) / error_m;
    const bool needs_joints = levels == t->level_count &&
                              missed_share > TUNING.most_missed_shapes_share * (last.levels ? 0.85f : 1.0f);
    return (wood_layout){(uint8_t)tier, needs_joints ? levels : 0};
}

wood_format precision_for(const tree_lod *t, wood_wish wish, const lod_request *had)
{
    const wood_format last = had->terms.format;
    const float last_m = wood_rank_error_m(last.rank);
    const bool is_trunk = wish.cut <= 0, was_trunk = had->terms.cut <= 0;
    const bool suits = had->held && is_trunk == was_trunk && last_m <= KEPT_COARSER * wish.error_m &&
                       last_m * (is_trunk ? TRUNK_KEPT_FINER : KEPT_FINER) > wish.error_m;
    const int rank =
        suits ? last.rank : wood_rank_within(wish.error_m / (is_trunk ? TRUNK_FIRST_FINER : 1.0f));
    return (wood_format){layout_for(t, wish, wood_rank_error_m(rank), last.layout), (int8_t)rank};
}

float precision_error_m(const tree_lod *t, wood_format format)
{
    const float target_m = wood_rank_error_m(format.rank);
    const float missed_m = format.layout.levels ? 0.0f : tree_lod_missed_m(t, format.layout.tier);
    return maxf(target_m, hypotf(missed_m, TUNING.least_rounding_share * target_m));
}
