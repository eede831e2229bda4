/* Chooses the joints of each axis: enough that it bends like a beam, and more where it curves. */
#include "sim/model/axes.h"

/* As shares of the tree's height. */
#define JOINT_SPACING 0.085f
#define CURVE_TOLERANCE 0.004f
#define SHORTEST_LIMB 0.08f
#define SHORTEST_SEGMENT 5e-4f

#define CORNER_COSINE 0.985f /* a turn of 10 degrees */
#define CORNER_PULL 0.35f    /* how far a joint moves to sit on a corner, in spacings */

enum {
    FEWEST_TRUNK_JOINTS = 12,
    MOST_JOINTS = 14,
    FEWEST_LIMB_JOINTS = 3,
    MOST_LIMB_JOINTS = 8,
    MOST_BRANCH_JOINTS = 6,
};

typedef struct knots {
    uint32_t joints;
    axis_point at[MOST_JOINTS + 1];
} knots;

typedef struct axis_plan {
    uint32_t joints; /* 0 if the axis is dropped */
    uint32_t first_segment;
} axis_plan;

/* Where a point of the raw tree went: the segment that carries it, and how far it moved. */
typedef struct landing {
    uint32_t segment;
    vec3 shift_m;
} landing;

static float turn_cosine(const axis_point *p)
{
    return vec3_dot(vec3_unit(vec3_sub(p[0].position_m, p[-1].position_m), VEC3_UP),
                    vec3_unit(vec3_sub(p[1].position_m, p[0].position_m), VEC3_UP));
}

/* Evenly spaced, except that each moves to the sharpest corner near it. */
static knots place_knots(const axis_set *set, const axis *a, uint32_t joints)
{
    const axis_point *p = &set->points.items[a->first_point], *last = &set->points.items[a->last_point];
    const float spacing_m = last->along_m / (float)joints;
    knots k = {.joints = joints, .at = {*p}};
    k.at[joints] = *last;
    for (uint32_t i = 1; i < joints; i++) {
        const float along_m = spacing_m * (float)i;
        const axis_point *corner = NULL;
        while (p + 1 < last && p[1].along_m < along_m - CORNER_PULL * spacing_m)
            p++;
        for (const axis_point *q = p + 1; q < last && q->along_m <= along_m + CORNER_PULL * spacing_m; q++)
            if (turn_cosine(q) < (corner ? turn_cosine(corner) : CORNER_COSINE))
                corner = q;
        while (p + 1 < last && p[1].along_m < along_m)
            p++;
        const float share = (along_m - p->along_m) / maxf(p[1].along_m - p->along_m, 1e-12f);
        k.at[i] = corner ? *corner : (axis_point){vec3_mix(p->position_m, p[1].position_m, share), along_m};
    }
    return k;
}

/* The segment is counted from the axis's first. */
static landing land(const knots *k, const axis_point *p)
{
    uint32_t i = 0;
    while (i + 1 < k->joints && p->along_m > k->at[i + 1].along_m)
        i++;
    const axis_point from = k->at[i], to = k->at[i + 1];
    const float share = (p->along_m - from.along_m) / maxf(to.along_m - from.along_m, 1e-12f);
    return (landing){i, vec3_sub(vec3_mix(from.position_m, to.position_m, share), p->position_m)};
}

static bool follows_curve(const axis_set *set, const axis *a, uint32_t joints, float tolerance_m)
{
    const knots k = place_knots(set, a, joints);
    for (uint32_t i = a->first_point + 1; i < a->last_point; i++)
        if (vec3_length(land(&k, &set->points.items[i]).shift_m) > tolerance_m)
            return false;
    return true;
}

/* `coarseness` is 1 while the budget allows, and more when it does not. */
static uint32_t joints_wanted(const axis_set *set, const axis *a, float height_m, float coarseness)
{
    const float length = set->points.items[a->last_point].along_m / height_m;
    if (a->level > 0 && length < SHORTEST_SEGMENT)
        return a->wood_m > SHORTEST_LIMB * height_m;
    uint32_t fewest = 1, most = MOST_BRANCH_JOINTS;
    if (a->level == 0) {
        fewest = FEWEST_TRUNK_JOINTS;
        most = MOST_JOINTS;
    } else if (a->level == 1 && length >= SHORTEST_LIMB) {
        fewest = FEWEST_LIMB_JOINTS;
        most = MOST_LIMB_JOINTS;
    }
    uint32_t joints = (uint32_t)clampf(0.6f + length / (JOINT_SPACING * coarseness), fewest, most);
    while (joints < most &&
           !follows_curve(set, a, joints, CURVE_TOLERANCE * height_m * coarseness * coarseness))
        joints++;
    return joints;
}

typedef struct ranked_axis {
    float wood_m;
    uint32_t index;
} ranked_axis;

static int by_falling_wood(const void *left, const void *right)
{
    const ranked_axis *a = left, *b = right;
    if (a->wood_m != b->wood_m)
        return a->wood_m > b->wood_m ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Serves the axes that carry most first, which puts each after its parent. Returns whether all fitted. */
static bool share_budget(const axis_set *set, const ranked_axis *ranks, const shape_options *options,
                         float coarseness, axis_plan *plans)
{
    uint32_t spent = 0;
    bool fits = true;
    for (size_t i = 0; i < set->axes.count; i++) {
        const uint32_t index = ranks[i].index;
        const axis *a = &set->axes.items[index];
        const bool borne = index == 0 || plans[a->fork.axis].joints > 0;
        const uint32_t joints = fits && borne ? joints_wanted(set, a, options->height_m, coarseness) : 0;
        fits = fits && (index == 0 || (float)(spent + joints) <= options->joint_budget);
        plans[index].joints = fits ? joints : 0;
        spent += joints;
    }
    return fits;
}

static axis_plan *plan_joints(const axis_set *set, const shape_options *options)
{
    static const float coarsenesses[] = {1, 1.15f, 1.3f, 1.5f, 1.75f, 2};
    ranked_axis *ranks = NEW(ranked_axis, set->axes.count);
    for (uint32_t i = 0; i < set->axes.count; i++)
        ranks[i] = (ranked_axis){set->axes.items[i].wood_m, i};
    qsort(ranks, set->axes.count, sizeof *ranks, by_falling_wood);
    axis_plan *plans = NEW(axis_plan, set->axes.count);
    for (size_t i = 0; i < COUNT_OF(coarsenesses); i++)
        if (share_budget(set, ranks, options, coarsenesses[i], plans))
            break;
    memory_free(ranks);
    return plans;
}

/* A straightened axis takes its branches along, so that they stay on it and keep their own shapes. */
static void lay_axis(const axis_set *set, uint32_t index, axis_plan plan, float shortest_m,
                     shape_segment *segments, landing *landings)
{
    const axis *a = &set->axes.items[index];
    const landing fork = index ? landings[a->fork.point] : (landing){0};
    if (!plan.joints) {
        for (uint32_t i = a->first_point; i <= a->last_point; i++)
            landings[i] = fork;
        return;
    }
    const knots k = place_knots(set, a, plan.joints);
    vec3 base_m = vec3_add(k.at[0].position_m, fork.shift_m);
    for (uint32_t i = 0; i < plan.joints; i++) {
        const int32_t parent = i ? (int32_t)(plan.first_segment + i - 1) : index ? (int32_t)fork.segment : -1;
        shape_segment *s = &segments[plan.first_segment + i];
        *s = (shape_segment){parent, a->level, base_m,
                             .tip_m = vec3_add(k.at[i + 1].position_m, fork.shift_m)};
        /* An axis that doubles back can put two knots in one place. */
        shape_lengthen(s, shortest_m);
        base_m = s->tip_m;
    }
    for (uint32_t i = a->first_point; i <= a->last_point; i++) {
        const landing own = land(&k, &set->points.items[i]);
        landings[i] = (landing){plan.first_segment + own.segment, vec3_add(own.shift_m, fork.shift_m)};
    }
}

tree_shape axes_to_shape(const axis_set *set, const raw_tree *s, const shape_options *options)
{
    axis_plan *plans = plan_joints(set, options);
    tree_shape shape = {.leaf_count = (uint32_t)s->leaves.count, .leaves = NEW(shape_leaf, s->leaves.count)};
    for (size_t i = 0; i < set->axes.count; i++) {
        plans[i].first_segment = shape.segment_count;
        shape.segment_count += plans[i].joints;
    }
    shape.segments = NEW(shape_segment, shape.segment_count);
    landing *landings = NEW(landing, set->points.count);
    for (uint32_t i = 0; i < set->axes.count; i++)
        lay_axis(set, i, plans[i], SHORTEST_SEGMENT * options->height_m, shape.segments, landings);
    for (uint32_t i = 0; i < shape.leaf_count; i++) {
        const raw_leaf *leaf = &s->leaves.items[i];
        const landing at = landings[leaf->cylinder < 0 ? 0 : set->tips[leaf->cylinder].point];
        shape.leaves[i] = (shape_leaf){at.segment, vec3_add(leaf->position, at.shift_m), leaf->rotation,
                                       leaf->length, .width_m = leaf->width};
    }
    FREE_ALL(landings, plans);
    return shape;
}
