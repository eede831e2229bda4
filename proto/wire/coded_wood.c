#include "proto/wire/coded_wood.h"

#include "proto/base/heap.h"
#include "proto/pose/pose.h"

#define STEPS_A_REACH 16384.0f
#define LONGEST_STEP_M 0.001f
#define PACKING_STEP 1.5e-4 /* of a logarithm */

/* What the predictions need of a joint and all that grows from it. */
typedef struct joint_sums {
    double base_root, tip_root; /* of its radii */
    double reach_m;             /* along the wood to its furthest tip */
    double joints, tips;
    dvec ends_m, tips_m; /* sums over every segment's end, and over those that bear no other */
    double tips_m2;
    dvec sweep;
    double pliancy, own_bend_m, branch_yield;
    uint32_t branch_start;
    bool has_child, is_continued;
} joint_sums;

typedef struct wood_coder {
    range_coder *coder;
    const skeleton *from;
    skeleton *out;
    coded_segment *segments;
    double step_m, root_step, lean_step, leaf_length_m;
    int32_t last_fork;
    double last_first_root;
    /* Pairs are for a joint that starts a branch, and one that continues its parent's. */
    flag_odds follows[2], at_tip[2];
    number_odds level, fork, zone, base[3], tip[2][3], base_root[2], tip_root[2], lean[2][3];
    number_odds branch, own_bend[2], branch_bend;
    joint_sums sums[];
} wood_coder;

bool coded_wood_suits(const skeleton *s)
{
    if (s->cage || !s->packing)
        return false;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        const joint_packing *p = &s->packing[i];
        const vec3 sum =
            vec3_add(joint->lean, joint->parent < 0 ? VEC3_ZERO : s->joints[joint->parent].sweep);
        if (vec3_distance(sum, joint->sweep) > 0 || !(p->own_bend_m > 0) ||
            (p->branch < 0 ? p->branch_bend_m != 0 : !(p->branch_bend_m > 0)))
            return false;
    }
    return true;
}

static void code_step_sizes(wood_coder *w)
{
    const skeleton *s = w->from;
    float reach_m = 1e-6f, radius_m = 1e-9f, leaf_m2 = 0;
    for (uint32_t i = 0; s && i < s->joint_count; i++) {
        reach_m = maxf(reach_m, vec3_length(s->joints[i].tip_m));
        radius_m = maxf(radius_m, maxf(s->joints[i].base_radius_m, s->joints[i].tip_radius_m));
    }
    for (uint32_t i = 0; s && i < s->leaf_count; i++)
        leaf_m2 += s->leaves[i].length_m * s->leaves[i].length_m / (float)s->leaf_count;
    const float step_m = minf(reach_m / STEPS_A_REACH, LONGEST_STEP_M);
    const float load = s ? pose_load(&s->air, (vec3){CODED_LEAN_WIND_M_S, 0, 0}).x : 1.0f;
    w->step_m = code_float(w->coder, step_m);
    w->root_step = code_float(w->coder, step_m / (2 * sqrtf(radius_m)));
    w->lean_step = code_float(w->coder, 2 * step_m / load);
    w->leaf_length_m = code_float(w->coder, sqrtf(leaf_m2));
}

static bool continues(const skeleton *s, uint32_t i)
{
    return s->joints[i].parent >= 0 && s->joints[s->joints[i].parent].level == s->joints[i].level;
}

static void code_lineage(wood_coder *w, uint32_t i, const skeleton_joint *wanted)
{
    range_coder *c = w->coder;
    skeleton_joint *joints = w->out->joints;
    const uint32_t last_level = i ? joints[i - 1].level : 0;
    const uint32_t level =
        last_level + (uint32_t)code_integer(c, &w->level, (int32_t)(wanted->level - last_level));
    int64_t parent = (int64_t)i - 1;
    if (!code_flag(c, &w->follows[i && continues(w->out, i - 1)], wanted->parent == parent))
        parent = (int64_t)w->last_fork + code_integer(c, &w->fork, wanted->parent - w->last_fork);
    c->faulty |= parent < -1 || parent >= i || level >= SKELETON_MAX_LEVELS;
    if (c->faulty)
        return;
    w->last_fork = parent == (int64_t)i - 1 ? w->last_fork : (int32_t)parent;
    const uint32_t zone = parent < 0 ? 0 : joints[parent].zone;
    joints[i] =
        (skeleton_joint){(int32_t)parent, level,
                         .zone = zone + (uint32_t)code_integer(c, &w->zone, (int32_t)(wanted->zone - zone))};
}

static dvec code_base(wood_coder *w, uint32_t i, const skeleton_joint *wanted)
{
    const int32_t parent = w->out->joints[i].parent;
    const coded_segment on = parent < 0 ? (coded_segment){0} : w->segments[parent];
    const vec3 true_tip_m = w->from && parent >= 0 ? w->from->joints[parent].tip_m : VEC3_ZERO;
    if (code_flag(w->coder, &w->at_tip[continues(w->out, i)], vec3_distance(wanted->base_m, true_tip_m) == 0))
        return on.tip_m;
    return code_point(w->coder, w->base, dvec_of(wanted->base_m), on.tip_m, axes_along(on.steps), w->step_m);
}

/* At least one step, since a renderer divides by a segment's length. */
static dvec steps_to(dvec offset_m, double step_m)
{
    const dvec v = dvec_scale(offset_m, 1 / step_m), steps = {round(v.x), round(v.y), round(v.z)};
    return dvec_length(steps) > 0 ? steps : (dvec){0, v.y < 0 ? -1 : 1, 0};
}

static void code_segment(wood_coder *w, uint32_t i, const skeleton_joint *wanted)
{
    range_coder *c = w->coder;
    skeleton_joint *joint = &w->out->joints[i];
    coded_segment *segment = &w->segments[i];
    const bool goes_on = continues(w->out, i);
    segment->base_m = code_base(w, i, wanted);
    /* Measured from the reader's own base, so that errors do not add up along a chain. */
    const dvec steps = steps_to(dvec_sub(dvec_of(wanted->tip_m), segment->base_m), w->step_m);
    segment->steps = code_point(c, w->tip[goes_on], steps,
                                goes_on ? w->segments[joint->parent].steps : (dvec){0}, WORLD_AXES, 1);
    segment->tip_m = dvec_add_scaled(segment->base_m, segment->steps, w->step_m);
    joint->base_m = dvec_rounded(segment->base_m);
    joint->tip_m = dvec_rounded(segment->tip_m);

    joint_sums *own = &w->sums[i];
    const double guess = goes_on ? w->sums[joint->parent].tip_root : w->last_first_root;
    own->base_root =
        guess + code_steps(c, &w->base_root[goes_on],
                           fmax(sqrtf(wanted->base_radius_m), w->root_step) - guess, w->root_step);
    own->tip_root = own->base_root + code_steps(c, &w->tip_root[goes_on],
                                                sqrtf(wanted->tip_radius_m) - own->base_root, w->root_step);
    w->last_first_root = goes_on ? w->last_first_root : own->base_root;
    joint->base_radius_m = (float)(own->base_root * own->base_root);
    joint->tip_radius_m = (float)(own->tip_root * own->tip_root);
}

static void sum_subtrees(wood_coder *w)
{
    for (uint32_t i = w->out->joint_count; i-- > 0;) {
        const coded_segment *segment = &w->segments[i];
        joint_sums *own = &w->sums[i];
        own->reach_m = fmax(own->reach_m, fmax(dvec_length(segment->steps), 1) * w->step_m);
        own->joints++;
        own->ends_m = dvec_add_scaled(own->ends_m, segment->tip_m, 1);
        if (!own->has_child) {
            own->tips = 1;
            own->tips_m = segment->tip_m;
            own->tips_m2 = dvec_dot(segment->tip_m, segment->tip_m);
        }
        const int32_t parent = w->out->joints[i].parent;
        if (parent < 0)
            continue;
        joint_sums *up = &w->sums[parent];
        up->has_child = true;
        up->is_continued |= continues(w->out, i);
        up->reach_m = fmax(up->reach_m,
                           own->reach_m + dvec_length(dvec_sub(segment->base_m, w->segments[parent].base_m)));
        up->joints += own->joints;
        up->ends_m = dvec_add_scaled(up->ends_m, own->ends_m, 1);
        up->tips += own->tips;
        up->tips_m = dvec_add_scaled(up->tips_m, own->tips_m, 1);
        up->tips_m2 += own->tips_m2;
    }
}

/* The sweep is what is rounded, so that each lean makes up for its ancestors' errors. */
static void code_lean(wood_coder *w, uint32_t i)
{
    skeleton_joint *joint = &w->out->joints[i];
    joint_sums *own = &w->sums[i];
    const dvec before = joint->parent < 0 ? (dvec){0} : w->sums[joint->parent].sweep;
    const dvec arm_m = dvec_add_scaled(own->ends_m, w->segments[i].base_m, -own->joints);
    const double step = w->lean_step / own->reach_m;
    own->sweep =
        code_point(w->coder, w->lean[own->has_child], w->from ? dvec_of(w->from->joints[i].sweep) : before,
                   before, axes_along(arm_m), step);
    own->pliancy = dvec_length(dvec_sub(own->sweep, before)) + 0.25 * step;
    joint->lean = dvec_rounded(dvec_sub(own->sweep, before));
    joint->sweep = dvec_rounded(own->sweep);
}

static double code_ratio(wood_coder *w, number_odds *odds, double wanted, double guess)
{
    return guess * exp(code_steps(w->coder, odds, w->from ? log(wanted / guess) : 0, PACKING_STEP));
}

/* The guesses follow sim/model/packing_weights.c. If that changes, models only grow a little. */
static void code_packing(wood_coder *w)
{
    const skeleton *s = w->out;
    uint32_t branches[SKELETON_MAX_LEVELS] = {0};
    double all_tips = 0;
    for (uint32_t i = 0; i < s->joint_count; i++)
        all_tips += !w->sums[i].has_child;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const joint_packing wanted = w->from ? w->from->packing[i] : (joint_packing){0};
        const int32_t parent = s->joints[i].parent;
        joint_sums *own = &w->sums[i];
        const uint32_t branch = continues(s, i)     ? (uint32_t)s->packing[parent].branch
                                : own->is_continued ? branches[s->joints[i].level]++
                                                    : UINT32_MAX;
        s->packing[i].branch =
            (int32_t)(branch + (uint32_t)code_integer(w->coder, &w->branch,
                                                      (int32_t)((uint32_t)wanted.branch - branch)));
        const dvec base_m = w->segments[i].base_m;
        const double wood_m2 =
            own->tips_m2 - 2 * dvec_dot(own->tips_m, base_m) + own->tips * dvec_dot(base_m, base_m);
        const double lever_m =
            sqrt(fmax(wood_m2, own->tips * w->leaf_length_m * w->leaf_length_m) / all_tips) + 1e-6;
        own->own_bend_m = code_ratio(w, &w->own_bend[own->has_child], wanted.own_bend_m, 1 / lever_m);
        s->packing[i].own_bend_m = (float)own->own_bend_m;
        own->branch_start = continues(s, i) ? w->sums[parent].branch_start : i;
        w->sums[own->branch_start].branch_yield += own->pliancy / own->own_bend_m;
    }
    for (uint32_t i = 0; i < s->joint_count; i++)
        if (s->packing[i].branch >= 0)
            s->packing[i].branch_bend_m =
                (float)code_ratio(w, &w->branch_bend, w->from ? w->from->packing[i].branch_bend_m : 0,
                                  w->sums[i].pliancy / w->sums[w->sums[i].branch_start].branch_yield);
}

void code_wood(range_coder *c, const skeleton *from, skeleton *out, coded_segment *segments)
{
    wood_coder *w = memory_try_zeroed(1, sizeof *w + out->joint_count * sizeof *w->sums);
    if (!w) {
        c->faulty = true;
        return;
    }
    w->coder = c;
    w->from = from;
    w->out = out;
    w->segments = segments;
    code_step_sizes(w);
    for (uint32_t i = 0; i < out->joint_count && !c->faulty; i++) {
        const skeleton_joint wanted = from ? from->joints[i] : (skeleton_joint){0};
        code_lineage(w, i, &wanted);
        if (!c->faulty)
            code_segment(w, i, &wanted);
    }
    if (!c->faulty) {
        sum_subtrees(w);
        for (uint32_t i = 0; i < out->joint_count; i++)
            code_lean(w, i);
        code_packing(w);
    }
    memory_free(w);
}
