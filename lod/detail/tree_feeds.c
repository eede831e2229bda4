#include "lod/detail/tree_feeds.h"

#define LONGEST_SPAN_S 0.27f

void tree_feeds_close(tree_feeds *f)
{
    for (size_t i = 0; i < f->all.count; i++)
        feed_close(&f->all.items[i].feed);
    free(f->all.items);
    *f = (tree_feeds){0};
}

static uint32_t bit_of(int exponent)
{
    return 1u << (exponent - TRACK_LOWEST_EXPONENT);
}

void tree_feeds_want(tree_feeds *f, precision p, int levels, bool leaves)
{
    f->wanted[SLOT_WINDS] |= bit_of(p.winds);
    for (int level = 0; level < levels; level++)
        f->wanted[SLOT_FIRST_LEVEL + level] |= bit_of(p.wood);
    f->wanted[SLOT_FIRST_LIMB] |= leaves ? bit_of(p.leaves) : 0;
}

const broadcast *tree_feeds_find(const tree_feeds *f, uint32_t slot, int exponent)
{
    for (size_t i = 0; i < f->all.count; i++)
        if (f->all.items[i].slot == slot && f->all.items[i].feed.broadcast.track.exponent == exponent)
            return &f->all.items[i].feed.broadcast;
    return NULL;
}

static uint32_t wanted_of(const tree_feeds *f, const feed_source *source, uint32_t slot)
{
    if (slot < SLOT_FIRST_LIMB)
        return f->wanted[slot];
    return source->limbs && source->limbs[slot - SLOT_FIRST_LIMB] ? f->wanted[SLOT_FIRST_LIMB] : 0;
}

static void match_wants(tree_feeds *f, const feed_source *source)
{
    uint32_t had[SLOT_FIRST_LIMB] = {0};
    for (size_t i = f->all.count; i-- > 0;) {
        slot_feed *held = &f->all.items[i];
        const uint32_t bit = bit_of(held->feed.broadcast.track.exponent);
        if (!(wanted_of(f, source, held->slot) & bit)) {
            feed_close(&held->feed);
            *held = f->all.items[--f->all.count];
        } else if (held->slot < SLOT_FIRST_LIMB) {
            had[held->slot] |= bit;
        }
    }
    const uint32_t slots = SLOT_FIRST_LIMB + (source->limbs ? source->skeleton->limb_count : 0);
    for (uint32_t slot = 0; slot < slots; slot++)
        for (uint32_t bits = wanted_of(f, source, slot) & ~(slot < SLOT_FIRST_LIMB ? had[slot] : 0); bits;
             bits &= bits - 1) {
            const int exponent = __builtin_ctz(bits) + TRACK_LOWEST_EXPONENT;
            const uint64_t serial = 32 * source->weather->tick + (uint64_t)__builtin_ctz(bits);
            if (slot < SLOT_FIRST_LIMB || !tree_feeds_find(f, slot, exponent))
                LIST_PUSH(f->all, (slot_feed){slot, feed_open(packing_count(source->skeleton, slot), exponent,
                                                              source->weather->tick, serial)});
        }
}

static void read_values(const feed_source *source, uint32_t slot, uint32_t count, float *values)
{
    const skeleton *s = source->skeleton;
    const pose_source *pose = plant_pose(source->plant);
    if (slot == SLOT_WINDS) {
        memcpy(values, pose->winds_m_s, count * sizeof *values);
    } else if (slot >= SLOT_FIRST_LIMB) {
        plant_leaves_over_particles(source->plant, source->weather, slot - SLOT_FIRST_LIMB,
                                    (leaf_hinge *)values);
    } else {
        vec3 loads[SKELETON_ZONES];
        for (int zone = 0; zone < SKELETON_ZONES && slot > SLOT_FIRST_LEVEL; zone++)
            loads[zone] =
                pose_load(&s->air, quat_rotate(quat_inverse(source->place->rotation), pose->winds_m_s[zone]));
        packing_fold(s, slot - SLOT_FIRST_LEVEL, pose->bends, loads, (vec3 *)values);
    }
}

void tree_feeds_update(tree_feeds *f, const feed_source *source, feed_scratch *scratch)
{
    match_wants(f, source);
    memset(f->wanted, 0, sizeof f->wanted);
    for (size_t i = 0; i < f->all.count; i++) {
        slot_feed *held = &f->all.items[i];
        if (!feed_is_due(&held->feed, source->weather->tick))
            continue;
        const uint32_t count = held->feed.broadcast.track.count;
        read_values(source, held->slot, count, LIST_RESERVE(scratch->values, count));
        feed_follow(&held->feed, (uint32_t)(LONGEST_SPAN_S * source->weather->rate_hz), scratch);
    }
}
