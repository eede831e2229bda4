/* Where the thick wood of a body at rest is inside other wood, and which of the two gives way. */
#include "sim/cost/work.h"
#include "sim/debris/field.h"

/* Wood that only lies on other wood sinks less far into it. */
#define CRUSHED_M 0.025f

/* A thinner limb bends out of the way. */
#define THINNEST_CRUSHED_M 0.045f

#define MOST_SEARCH_WORK 40000.0f

/* One of two capsules that overlap. */
typedef struct pressed_wood {
    const body_record *of; /* NULL for a stump */
    capsule wood;
    bool is_stem;
} pressed_wood;

/* Where one of them would break. */
typedef struct weak_spot {
    const body_record *of; /* NULL if it cannot */
    uint32_t joint;
    float radius_m;
} weak_spot;

typedef struct overlap {
    weak_spot weaker, stronger;
    size_t order;
} overlap;

typedef LIST(overlap) overlap_list;

static bool bends(const pressed_wood *p)
{
    const bool is_trunk =
        !p->of || (p->is_stem && p->of->shown.joint < p->of->shown.model->skeleton.level_end[0]);
    return !is_trunk && p->wood.from_radius_m < THINNEST_CRUSHED_M;
}

static uint32_t nearest_joint(const body_record *r, vec3 point_m, float *work_left)
{
    const skeleton *s = &r->shown.model->skeleton;
    const piece_detail *d = piece_detail_of(r->shape);
    const vec3 own_m = vec3_scale(transform_undo(r->shown.pose, point_m), 1 / r->shown.scale);
    uint32_t nearest = r->shown.joint;
    float least_m = INFINITY;
    *work_left -= 0.25f * BOUNDS_TEST_WORK * (float)(s->joint_count - r->shown.joint);
    for (uint32_t i = r->shown.joint; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        const bool is_twig = j->level > 0 && r->shown.scale * j->base_radius_m < 0.5f * THINNEST_CRUSHED_M;
        if (is_twig || !joint_set_has(d->joints, i))
            continue;
        *work_left -= 2 * BOUNDS_TEST_WORK;
        const float along = segment_nearest(j->base_m, j->tip_m, own_m);
        const float distance_m = vec3_distance(vec3_mix(j->base_m, j->tip_m, along), own_m);
        nearest = distance_m < least_m ? i : nearest;
        least_m = minf(least_m, distance_m);
    }
    return nearest;
}

/* It breaks at the joint before the place where it enters the other wood, so that its stub is clear. */
static weak_spot find_weak_spot(fall *f, const pressed_wood *p, const capsule *other)
{
    const capsule *c = &p->wood;
    float outside = 0, inside = segment_nearest_to_segment(c->from_m, c->to_m, other->from_m, other->to_m);
    const float radius_m = mixf(c->from_radius_m, c->to_radius_m, inside);
    if (!p->of)
        return (weak_spot){.radius_m = radius_m};
    for (int halving = 0; halving < 8; halving++) {
        const float middle = 0.5f * (outside + inside);
        const capsule stub = capsule_between(c, 0, middle);
        *(capsule_gap(&stub, other).distance_m < -CRUSHED_M ? &inside : &outside) = middle;
        f->around.work_left -= SHAPE_TEST_WORK;
    }
    const vec3 entry_m = vec3_add(f->around.origin_m, vec3_mix(c->from_m, c->to_m, inside));
    const uint32_t joint = nearest_joint(p->of, entry_m, &f->around.work_left);
    return (weak_spot){joint == p->of->shown.joint ? NULL : p->of, joint, radius_m};
}

static bool is_weaker(const weak_spot *a, const weak_spot *b)
{
    if (!a->of || !b->of)
        return a->of;
    return a->radius_m != b->radius_m ? a->radius_m < b->radius_m : a->of->shown.id > b->of->shown.id;
}

static void test_pair(fall *f, const pressed_wood *own, const pressed_wood *other, overlap_list *out)
{
    /* The contact solver keeps stems apart, and a limb that is cut off where it lies is still in its socket.
     */
    const bool are_of_one_tree = other->of && other->of->shown.tree == own->of->shown.tree;
    if ((own->is_stem && other->is_stem) || are_of_one_tree || bends(own) || bends(other))
        return;
    f->around.work_left -= SHAPE_TEST_WORK;
    if (capsule_gap(&own->wood, &other->wood).distance_m >= -CRUSHED_M)
        return;
    const weak_spot a = find_weak_spot(f, own, &other->wood), b = find_weak_spot(f, other, &own->wood);
    const overlap found = is_weaker(&a, &b) ? (overlap){a, b, out->count} : (overlap){b, a, out->count};
    if (found.weaker.of)
        LIST_PUSH(*out, found);
}

static void list_overlaps(debris_field *field, const body_record *r, fall *f, const id_map *ignored,
                          overlap_list *out)
{
    surroundings *around = &f->around;
    capsule placed[PIECE_MAX_CAPSULES];
    fall_place_capsules(f, placed);
    for (uint32_t i = 0; i < f->capsule_count && around->work_left > 0; i++) {
        const pressed_wood own = {r, placed[i], i < around->stem_count};
        const aabb box = capsule_bounds(&placed[i], 0);
        for (size_t at = 0; (at = surroundings_next(around, box, at)) < around->obstacles.count; at++) {
            const obstacle *o = &around->obstacles.items[at];
            const bool is_body = o->kind == STRUCK_DEBRIS;
            if (around->work_left <= 0 || (is_body ? id_map_get(ignored, o->id) != NULL : !o->is_stump))
                continue;
            const pressed_wood other = {is_body ? id_map_get(&field->records, o->id) : NULL, o->wood,
                                        o->is_stem};
            test_pair(f, &own, &other, out);
        }
    }
}

static int by_falling_radius(const void *left, const void *right)
{
    const overlap *a = left, *b = right;
    if (a->weaker.radius_m != b->weaker.radius_m)
        return a->weaker.radius_m < b->weaker.radius_m ? 1 : -1;
    return a->order > b->order ? 1 : -1;
}

static bool is_lost(const weak_spot *spot, const debris_crushes *crushes)
{
    LIST_EACH(const debris_crush, crush, *crushes)
        if (spot->of && crush->body_id == spot->of->shown.id &&
            joint_grows_from(&spot->of->shown.model->skeleton, spot->joint, crush->joint))
            return true;
    return false;
}

float debris_find_crushes(debris_field *field, uint64_t id, const id_map *ignored, debris_crushes *out)
{
    body_record *r = id_map_get(&field->records, id);
    const skeleton_joint *thickest = &r->shown.model->skeleton.joints[r->shown.joint];
    if (r->was_tried_for_crushes ||
        (thickest->level > 0 && r->shown.scale * thickest->base_radius_m < THINNEST_CRUSHED_M))
        return 0;
    r->was_tried_for_crushes = true;
    float work_left = MOST_SEARCH_WORK;
    field_detail_of(r, &work_left);
    fall f;
    field_start_lying(field, r, &f);
    f.around.work_left = work_left;
    field_gather(field, r, &f, 0, NULL, 0);
    surroundings_group(&f.around);
    overlap_list overlaps = {0};
    list_overlaps(field, r, &f, ignored, &overlaps);
    /* A thick limb takes its branches with it, and what they were inside can then stay. */
    LIST_SORT(overlaps, by_falling_radius);
    LIST_EACH(const overlap, o, overlaps) {
        f.around.work_left -= BOUNDS_TEST_WORK * (float)out->count;
        if (!is_lost(&o->weaker, out) && !is_lost(&o->stronger, out))
            LIST_PUSH(*out, (debris_crush){o->weaker.of->shown.id, o->weaker.joint});
    }
    const float work = MOST_SEARCH_WORK - f.around.work_left;
    memory_free(overlaps.items);
    fall_end(&f);
    return work;
}
