#include "sim/model/axes.h"

/* How much more a fork must carry than the child which the file continues with, to take over the axis. */
#define FOLLOWER_ADVANTAGE 4.0f

typedef struct family {
    int32_t first_child, next_sibling;
    float wood_m;
} family;

typedef struct axis_start {
    int32_t cylinder;
    uint32_t level;
} axis_start;

static family *find_families(const raw_tree *s, int32_t root)
{
    const int32_t count = (int32_t)s->cylinders.count;
    const raw_cylinder *cylinders = s->cylinders.items;
    family *families = NEW(family, count);
    for (int32_t i = 0; i < count; i++)
        families[i] = (family){-1, -1, vec3_distance(cylinders[i].base, cylinders[i].tip)};
    for (int32_t i = count - 1; i >= 0; i--)
        if (i != root) {
            families[i].next_sibling = families[cylinders[i].parent].first_child;
            families[cylinders[i].parent].first_child = i;
        }

    int32_t *order = NEW(int32_t, count), reached = 0;
    order[reached++] = root;
    for (int32_t i = 0; i < reached; i++)
        for (int32_t child = families[order[i]].first_child; child >= 0; child = families[child].next_sibling)
            order[reached++] = child;
    while (--reached > 0)
        families[cylinders[order[reached]].parent].wood_m += families[order[reached]].wood_m;
    memory_free(order);
    return families;
}

static vec3 direction_of(const raw_cylinder *c)
{
    return vec3_unit(vec3_sub(c->tip, c->base), VEC3_UP);
}

/* The strongest and straightest child, or -1. */
static int32_t find_heir(const raw_tree *s, const family *families, int32_t parent)
{
    const vec3 heading = direction_of(&s->cylinders.items[parent]);
    int32_t heir = -1;
    float best = 0;
    for (int32_t child = families[parent].first_child; child >= 0; child = families[child].next_sibling) {
        const raw_cylinder *c = &s->cylinders.items[child];
        const float straightness = 1.01f + vec3_dot(heading, direction_of(c));
        const float claim =
            families[child].wood_m * straightness * (c->link == RAW_TREE_FOLLOWS ? FOLLOWER_ADVANTAGE : 1);
        if (c->link != RAW_TREE_SIDE && claim > best) {
            best = claim;
            heir = child;
        }
    }
    return heir;
}

axis_set axes_trace(const raw_tree *s, int32_t root)
{
    family *families = find_families(s, root);
    axis_set set = {.tips = NEW(axis_place, s->cylinders.count)};
    LIST(axis_start) starts = {0};
    LIST_PUSH(starts, (axis_start){root, 0});
    for (uint32_t index = 0; index < starts.count; index++) {
        const axis_start start = starts.items[index];
        const raw_cylinder *first = &s->cylinders.items[start.cylinder];
        const uint32_t side_level = start.level + (start.level + 1 < SKELETON_MAX_LEVELS);
        axis a = {.fork = index ? set.tips[first->parent] : (axis_place){0},
                  .level = start.level,
                  .first_point = (uint32_t)set.points.count,
                  .wood_m = families[start.cylinder].wood_m};
        axis_point point = {index ? s->cylinders.items[first->parent].tip : first->base, 0};
        LIST_PUSH(set.points, point);
        for (int32_t at = start.cylinder, heir; at >= 0; at = heir) {
            const vec3 tip_m = s->cylinders.items[at].tip;
            point = (axis_point){tip_m, point.along_m + vec3_distance(point.position_m, tip_m)};
            a.last_point = (uint32_t)set.points.count;
            set.tips[at] = (axis_place){index, a.last_point};
            LIST_PUSH(set.points, point);
            heir = find_heir(s, families, at);
            for (int32_t child = families[at].first_child; child >= 0; child = families[child].next_sibling)
                if (child != heir)
                    LIST_PUSH(starts, (axis_start){child, side_level});
        }
        LIST_PUSH(set.axes, a);
    }
    FREE_ALL(starts.items, families);
    return set;
}

void axes_free(axis_set *set)
{
    FREE_ALL(set->axes.items, set->points.items, set->tips);
}
