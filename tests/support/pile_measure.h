/* Measures fallen wood and stumps from the model's own segments, as flat-ended cones. It uses none of the
 * solver's capsules or contacts. */
#pragma once

#include "sim/rules/state.h"

/* Thinner limbs would snap under a tree, so they yield to other wood as they do to the ground. */
#define MEASURED_RADIUS_M 0.05f

/* A piece can lie on wood that is a little thinner. */
#define CARRYING_RADIUS_M 0.04f

/* Wood this near to other wood, or to the ground, lies on it. */
#define MEASURED_TOUCH_M 0.03f

typedef struct measured_cone {
    size_t body;
    bool is_trunk, is_thick;
    vec3 from_m, axis;
    float length_m, radii_m[2];
    aabb box;
} measured_cone;

typedef struct measured_body {
    uint32_t tree;
    bool is_held; /* a stump, or a piece with wood under it on both sides of its middle */
    vec3 middle_m, along;
    float volume_m3; /* of wood that would weigh as much */
    float lowest_m;  /* the height of its middle above the ground */
} measured_body;

typedef struct measured_touch {
    size_t body, on; /* SIZE_MAX for the ground */
    vec3 point_m;
    bool is_from_above;
} measured_touch;

typedef struct pile_measure {
    LIST(measured_cone) cones;
    LIST(measured_body) bodies;
    LIST(measured_touch) touches;
    float deepest_m, deepest_trunks_m; /* the second, of one trunk in another */
    size_t in_the_air, on_wood;
} pile_measure;

static inline void pile_measure_free(pile_measure *m)
{
    FREE_ALL(m->cones.items, m->bodies.items, m->touches.items);
}

static inline void add_volume(measured_body *b, float volume_m3, vec3 at_m)
{
    b->volume_m3 += volume_m3;
    b->middle_m = vec3_mix(b->middle_m, at_m, volume_m3 / b->volume_m3);
}

static inline void measure_part(pile_measure *m, size_t body, const skeleton_joint *j, transform pose,
                                float scale, float from, float to)
{
    const vec3 from_m = transform_point(pose, vec3_scale(vec3_mix(j->base_m, j->tip_m, from), scale));
    const vec3 to_m = transform_point(pose, vec3_scale(vec3_mix(j->base_m, j->tip_m, to), scale));
    const measured_cone c = {body,
                             j->level == 0,
                             j->level == 0 || scale * j->base_radius_m >= MEASURED_RADIUS_M,
                             from_m,
                             vec3_unit(vec3_sub(to_m, from_m), VEC3_UP),
                             vec3_distance(from_m, to_m),
                             {scale * mixf(j->base_radius_m, j->tip_radius_m, from),
                              scale * mixf(j->base_radius_m, j->tip_radius_m, to)},
                             aabb_join(aabb_around(from_m, scale * j->base_radius_m + MEASURED_TOUCH_M),
                                       aabb_around(to_m, scale * j->base_radius_m + MEASURED_TOUCH_M))};
    measured_body *b = &m->bodies.items[body];
    add_volume(b, (float)PI * c.length_m * c.radii_m[0] * c.radii_m[1], vec3_mix(from_m, to_m, 0.5f));
    b->along = j->level == 0 ? vec3_add_scaled(b->along, c.axis, c.length_m) : b->along;
    if (c.radii_m[0] >= CARRYING_RADIUS_M || j->level == 0)
        LIST_PUSH(m->cones, c);
}

static inline void measure_tree(pile_measure *m, const world_rules *r, const tree_change *change)
{
    const placement *place = world_tree(&r->world, change->tree);
    const skeleton *s = rules_skeleton(r, change->tree);
    const tree_piece *pieces = change->pieces.items;
    const size_t stump = m->bodies.count;
    for (size_t i = 0; i <= change->pieces.count; i++)
        LIST_PUSH(m->bodies,
                  (measured_body){change->tree, .is_held = i == 0 || pieces[i - 1].state == PIECE_GONE});
    int32_t *owners = NEW(int32_t, s->joint_count);
    pieces_find_owners(pieces, change->pieces.count, change_spans(change), s, owners);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        float to = 0;
        while (to < 1) {
            const float from = to;
            const wood_span *span = spans_find(change_spans(change), i, from);
            const int32_t owner = span ? pieces_find(pieces, change->pieces.count, span->piece) : owners[i];
            to = span ? span->to : 1;
            if (owner < 0 || pieces[owner].state != PIECE_GONE)
                measure_part(m, stump + (size_t)(owner + 1), &s->joints[i],
                             owner < 0 ? (transform){place->position_m, place->rotation} : pieces[owner].pose,
                             place->scale, from, to);
        }
    }
    const tree_traits *traits = &world_model(&r->world, place)->traits;
    for (const skeleton_leaf *leaf = s->leaves; leaf < s->leaves + s->leaf_count; leaf++) {
        const int32_t owner = owners[leaf->joint];
        const float leaf_kg =
            traits->leaf_kg_m2 * leaf->length_m * leaf->width_m * placement_volume_scale(place);
        if (owner >= 0)
            add_volume(&m->bodies.items[stump + 1 + (size_t)owner], leaf_kg / traits->density_kg_m3,
                       transform_point(pieces[owner].pose, vec3_scale(leaf->position_m, place->scale)));
    }
    memory_free(owners);
}

/* Negative inside. */
static inline float cone_distance_m(const measured_cone *c, vec3 point_m)
{
    const vec3 arm_m = vec3_sub(point_m, c->from_m);
    const float along_m = vec3_dot(arm_m, c->axis), past_m = maxf(-along_m, along_m - c->length_m);
    const float out_m = vec3_length(vec3_add_scaled(arm_m, c->axis, -along_m)) -
                        mixf(c->radii_m[0], c->radii_m[1], clampf(along_m / c->length_m, 0, 1));
    return past_m > 0 && out_m > 0 ? hypotf(past_m, out_m) : maxf(past_m, out_m);
}

/* The least distance from one cone's bark to another cone, or to the ground if that is NULL. */
static inline float bark_distance_m(const measured_cone *c, const measured_cone *other, const scene *s,
                                    vec3 *at_m)
{
    const vec3 across = direction_across(c->axis), third = vec3_cross(c->axis, across);
    const int rings = 1 + (int)(c->length_m / (other ? 0.02f : 0.2f));
    float least_m = INFINITY;
    for (int ring = 0; ring <= rings; ring++) {
        const float share = (float)ring / (float)rings, radius_m = mixf(c->radii_m[0], c->radii_m[1], share);
        const vec3 centre_m = vec3_add_scaled(c->from_m, c->axis, share * c->length_m);
        if (other && cone_distance_m(other, centre_m) > radius_m + MEASURED_TOUCH_M)
            continue;
        for (int side = 0; side < 24; side++) {
            const float angle_rad = (float)PI * (float)side / 12;
            const vec3 bark_m = vec3_add_scaled(vec3_add_scaled(centre_m, across, radius_m * cosf(angle_rad)),
                                                third, radius_m * sinf(angle_rad));
            const float distance_m =
                other ? cone_distance_m(other, bark_m) : bark_m.y - scene_ground_m(s, bark_m.x, bark_m.z);
            *at_m = distance_m < least_m ? bark_m : *at_m;
            least_m = minf(least_m, distance_m);
        }
    }
    return least_m;
}

static inline bool is_above_axis(const measured_cone *c, vec3 point_m)
{
    return point_m.y > c->from_m.y + c->axis.y * vec3_dot(vec3_sub(point_m, c->from_m), c->axis);
}

static inline void measure_touches(pile_measure *m, const scene *s)
{
    vec3 at_m = VEC3_ZERO;
    LIST_EACH(const measured_cone, a, m->cones) {
        if (a->box.low_m.y < scene_ground_m(s, a->from_m.x, a->from_m.z) + 1 &&
            bark_distance_m(a, NULL, s, &at_m) < MEASURED_TOUCH_M) {
            LIST_PUSH(m->touches, (measured_touch){a->body, SIZE_MAX, a->from_m, false});
            LIST_PUSH(m->touches, (measured_touch){a->body, SIZE_MAX,
                                                   vec3_add_scaled(a->from_m, a->axis, a->length_m), false});
        }
        LIST_EACH(const measured_cone, b, m->cones) {
            const float gap_m = a->body != b->body && aabb_overlaps(a->box, b->box)
                                    ? bark_distance_m(a, b, s, &at_m)
                                    : INFINITY;
            m->deepest_m = maxf(m->deepest_m, a->is_thick && b->is_thick ? -gap_m : 0);
            m->deepest_trunks_m = maxf(m->deepest_trunks_m, a->is_trunk && b->is_trunk ? -gap_m : 0);
            if (gap_m >= MEASURED_TOUCH_M)
                continue;
            LIST_PUSH(m->touches, (measured_touch){a->body, b->body, at_m, is_above_axis(a, at_m)});
            /* Only bark is sampled, so a cut face that rests on other wood is found from that wood's side. */
            LIST_PUSH(m->touches, (measured_touch){b->body, a->body, at_m, is_above_axis(b, at_m)});
        }
    }
}

/* It touches the ground, or wood that is joined to the ground, on both sides of its middle. Or it is a lever,
 * whose short end is held down by other wood. */
static inline bool is_held_by(const pile_measure *m, size_t body, const bool *is_grounded)
{
    const measured_body *b = &m->bodies.items[body];
    const vec3 level = vec3_unit((vec3){b->along.x, 0, b->along.z}, VEC3_ZERO);
    float least_m = INFINITY, most_m = -INFINITY, nearest_m = INFINITY, held_down_m = 0;
    LIST_EACH(const measured_touch, t, m->touches)
        if (t->body == body && (t->on == SIZE_MAX || is_grounded[t->on])) {
            const float along_m = vec3_dot(vec3_sub(t->point_m, b->middle_m), level);
            least_m = minf(least_m, along_m);
            most_m = maxf(most_m, along_m);
            nearest_m = minf(nearest_m, fabsf(along_m));
            held_down_m = maxf(held_down_m, t->is_from_above ? fabsf(along_m) : 0);
        }
    /* A limb that holds it from one side can be this far along from its middle. */
    const float slack_m = 0.5f;
    return (least_m < slack_m && most_m > -slack_m) || held_down_m > nearest_m + slack_m;
}

/* The caller frees it. */
static inline pile_measure measure_pile(const world_rules *r)
{
    pile_measure m = {0};
    for (uint32_t tree = 0; tree < r->def.scene->tree_count; tree++) {
        const tree_change *change = changes_of(&r->world.changes, tree);
        if (change && change->pieces.count)
            measure_tree(&m, r, change);
    }
    measure_touches(&m, r->def.scene);
    bool *is_grounded = NEW(bool, m.bodies.count);
    for (size_t round = 0; round < m.bodies.count; round++)
        LIST_EACH(const measured_touch, t, m.touches)
            is_grounded[t->body] |= t->on == SIZE_MAX || is_grounded[t->on];
    for (size_t i = 0; i < m.bodies.count; i++) {
        measured_body *b = &m.bodies.items[i];
        b->lowest_m = b->is_held ? INFINITY
                                 : b->middle_m.y - scene_ground_m(r->def.scene, b->middle_m.x, b->middle_m.z);
        bool is_on_wood = false;
        LIST_EACH(const measured_touch, t, m.touches)
            is_on_wood |=
                !b->is_held && t->body == i && t->on != SIZE_MAX && m.bodies.items[t->on].tree != b->tree;
        m.on_wood += is_on_wood;
        m.in_the_air += !b->is_held && !is_held_by(&m, i, is_grounded);
    }
    memory_free(is_grounded);
    return m;
}
