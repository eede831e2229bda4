/* Clients' colliders and grabs, the trees that they reach, and the forces that come back. */
#include <inttypes.h>
#include <string.h>

#include "lod/tick/state.h"
#include "lod/view/precision.h"

/* A collider that has moved faster than this has been put somewhere else, and meets nothing on the way. */
#define TELEPORT_M_S 300.0f

/* Trees wake when a collider is this near, or this long away. */
#define WAKING_M 0.3f
#define WAKING_S 0.15f

/* What a touched tree is simulated and recorded to, and one that only has to settle. */
#define TOUCHED_ERROR_M 0.01f
#define SETTLING_ERROR_M 0.04f

/* A tree that is settling is held as closely as a touched one for this long after a query reaches it. */
#define QUERIED_S 2.0

/* A tree that nothing has pushed is let go this long after the last collider came near. */
#define LINGER_S 0.5

enum {
    MOST_COLLIDERS = 4096, /* of all clients */
    MOST_TOUCHED_TREES = 1024,
};

typedef struct held_collider {
    solid solid;    /* at the start of this tick */
    transform goal; /* at its end */
    uint32_t id;
} held_collider;

typedef struct held_grab {
    uint32_t id, tree;
    touch_grab grab;
} held_grab;

/* One client's. */
typedef struct hand {
    uint64_t viewer;
    uint32_t number; /* never used again */
    LIST(held_collider) colliders;
    LIST(held_grab) grabs;
    wire_force
        forces[WIRE_MAX_COLLIDERS + WIRE_MAX_GRABS]; /* in the same order, as impulses until they are sent */
    bool was_pushed;
} hand;

typedef struct touched_tree {
    touch touch;
    watch *watch;
    claim claim;
    int cut; /* that its latest touches need */
    uint64_t reached_tick, queried_tick;
    int32_t reported_joint; /* as broken */
} touched_tree;

typedef struct collider_place {
    hand *owner;
    size_t index;
} collider_place;

struct touches {
    LIST(hand *) hands;
    uint32_t hands_made;
    size_t collider_count;
    LIST(solid) solids;
    LIST(collider_place) places; /* of each of those */
    LIST(touched_tree *) trees;
    LIST(placement) bent;
    touch_envelope *envelopes[SCENE_MAX_MODELS];
};

touches *touches_new(void)
{
    return NEW(touches, 1);
}

static void let_go(ticker *t, touched_tree *touched)
{
    touched->watch->touch = NULL;
    claim_release(&touched->claim, touched->watch, &t->watches);
    watchlist_release(&t->watches, touched->watch);
    touch_close(&touched->touch);
    free(touched);
}

void touches_let_go(ticker *t)
{
    touches *all = t->touches;
    while (all->trees.count)
        let_go(t, all->trees.items[--all->trees.count]);
    for (size_t i = 0; i < all->hands.count; i++)
        all->hands.items[i]->grabs.count = 0;
    all->bent.count = 0;
}

void touches_forget_viewer(ticker *t, uint64_t viewer_id)
{
    touches *all = t->touches;
    size_t kept = 0;
    for (size_t i = 0; i < all->hands.count; i++) {
        hand *h = all->hands.items[i];
        if (h->viewer != viewer_id) {
            all->hands.items[kept++] = h;
            continue;
        }
        all->collider_count -= h->colliders.count;
        free(h->colliders.items);
        free(h->grabs.items);
        free(h);
    }
    all->hands.count = kept;
}

void touches_free(ticker *t)
{
    touches *all = t->touches;
    touches_let_go(t);
    while (all->hands.count)
        touches_forget_viewer(t, all->hands.items[0]->viewer);
    for (int i = 0; i < SCENE_MAX_MODELS; i++)
        free(all->envelopes[i]);
    free(all->hands.items);
    free(all->solids.items);
    free(all->places.items);
    free(all->trees.items);
    free(all->bent.items);
    free(all);
}

static hand *hand_of(touches *all, uint64_t viewer_id)
{
    for (size_t i = 0; i < all->hands.count; i++)
        if (all->hands.items[i]->viewer == viewer_id)
            return all->hands.items[i];
    hand *h = NEW(hand, 1);
    h->viewer = viewer_id;
    h->number = ++all->hands_made;
    LIST_PUSH(all->hands, h);
    return h;
}

bool ticker_set_colliders(ticker *t, uint64_t viewer_id, bytes colliders, error *err)
{
    hand *h = hand_of(t->touches, viewer_id);
    const size_t count = colliders.size / sizeof(wire_collider),
                 others = t->touches->collider_count - h->colliders.count;
    if (others + count > MOST_COLLIDERS)
        return error_set(err, "all clients together may have %d colliders, and the others have %zu",
                         MOST_COLLIDERS, others);
    held_collider next[WIRE_MAX_COLLIDERS];
    for (size_t i = 0; i < count; i++) {
        wire_collider c;
        memcpy(&c, colliders.data + i * sizeof c, sizeof c);
        c.pose.rotation = quat_unit(c.pose.rotation);
        next[i] = (held_collider){
            {0, (solid_kind)c.shape, c.pose, c.radius_m, c.half_m, .friction = c.friction}, c.pose, c.id};
        for (const held_collider *last = h->colliders.items;
             last && last < h->colliders.items + h->colliders.count; last++)
            next[i].solid.pose = last->id == c.id ? last->solid.pose : next[i].solid.pose;
    }
    memcpy(LIST_RESERVE(h->colliders, count), next, count * sizeof *next);
    h->colliders.count = count;
    t->touches->collider_count = others + count;
    return true;
}

bool ticker_set_grabs(ticker *t, uint64_t viewer_id, bytes grabs, error *err)
{
    const size_t count = grabs.size / sizeof(wire_grab);
    held_grab next[WIRE_MAX_GRABS];
    for (size_t i = 0; i < count; i++) {
        wire_grab g;
        memcpy(&g, grabs.data + i * sizeof g, sizeof g);
        const int64_t tree = changes_find_tree(&t->world.changes, g.tree);
        if (tree < 0)
            return error_set(err, "there is no tree %" PRIu64 " to grab; use an id from a tile or a ray",
                             g.tree);
        const uint32_t joints =
            world_model(&t->world, world_tree(&t->world, (uint32_t)tree))->skeleton.joint_count;
        if (g.joint >= joints)
            return error_set(err, "tree %" PRIu64 " has no joint %u to grab; its last is %u", g.tree, g.joint,
                             joints - 1);
        next[i] = (held_grab){g.id, (uint32_t)tree, {0, g.joint, g.along, g.goal_m, g.most_n}};
    }
    hand *h = hand_of(t->touches, viewer_id);
    memcpy(LIST_RESERVE(h->grabs, count), next, count * sizeof *next);
    h->grabs.count = count;
    return true;
}

static void aim_collider(held_collider *c, float rate_hz)
{
    solid *s = &c->solid;
    s->velocity_m_s = vec3_scale(vec3_sub(c->goal.position_m, s->pose.position_m), rate_hz);
    const quat turn = quat_mul(c->goal.rotation, quat_inverse(s->pose.rotation));
    const vec3 axis = {turn.x, turn.y, turn.z};
    s->spin_rad_s = vec3_scale(vec3_unit(axis, VEC3_ZERO),
                               copysignf(2 * rate_hz, turn.w) * atan2f(vec3_length(axis), fabsf(turn.w)));
    if (vec3_length(s->velocity_m_s) > TELEPORT_M_S) {
        s->pose = c->goal;
        s->velocity_m_s = s->spin_rad_s = VEC3_ZERO;
    }
}

const solid *touches_move_colliders(ticker *t, size_t *count)
{
    touches *all = t->touches;
    all->solids.count = all->places.count = 0;
    for (size_t i = 0; i < all->hands.count; i++) {
        hand *h = all->hands.items[i];
        for (size_t k = 0; k < h->colliders.count; k++) {
            held_collider *c = &h->colliders.items[k];
            aim_collider(c, t->def.rate_hz);
            c->solid.id = all->solids.count;
            h->forces[k] = (wire_force){.id = c->id};
            LIST_PUSH(all->solids, c->solid);
            LIST_PUSH(all->places, (collider_place){h, k});
        }
        for (size_t k = 0; k < h->grabs.count; k++)
            h->forces[h->colliders.count + k] = (wire_force){.id = h->grabs.items[k].id, .is_grab = true};
    }
    *count = all->solids.count;
    return all->solids.items;
}

void touches_name_collider(const ticker *t, uint64_t place, forest_event *event)
{
    const collider_place *at = &t->touches->places.items[place];
    event->other = at->owner->colliders.items[at->index].id;
    event->other_viewer = at->owner->viewer;
}

static void push(hand *h, size_t index, vec3 point_m, vec3 impulse_n_s, vec3 moment_n_m_s)
{
    wire_force *f = &h->forces[index];
    f->force_n = vec3_add(f->force_n, impulse_n_s);
    if (index < h->colliders.count)
        f->torque_nm = vec3_add(
            vec3_add(f->torque_nm, moment_n_m_s),
            vec3_cross(vec3_sub(point_m, h->colliders.items[index].solid.pose.position_m), impulse_n_s));
}

void touches_push_collider(ticker *t, uint64_t place, vec3 point_m, vec3 impulse_n_s)
{
    const collider_place *at = &t->touches->places.items[place];
    push(at->owner, at->index, point_m, impulse_n_s, VEC3_ZERO);
}

/* NULL if too many are touched already. */
static touch *reach_tree(ticker *t, uint32_t tree, int cut)
{
    const watch *known = watchlist_find(&t->watches, tree);
    touched_tree *touched = known ? (touched_tree *)known->touch : NULL;
    if (!touched && t->touches->trees.count == MOST_TOUCHED_TREES)
        return NULL;
    if (!touched) {
        touched = NEW(touched_tree, 1);
        watch *held = watchlist_hold(&t->watches, tree);
        *touched = (touched_tree){{held->model, held->place, .strength = t->def.scene->damage.strength},
                                  held,
                                  .reported_joint = -1};
        held->touch = &touched->touch;
        LIST_PUSH(t->touches->trees, touched);
    }
    const int top = touched->watch->level_count - 1;
    cut = cut < top ? cut : top;
    touched->cut = cut > touched->cut ? cut : touched->cut;
    touched->reached_tick = ticker_now(t);
    watchlist_wake(&t->watches, touched->watch);
    return &touched->touch;
}

void touches_add_blow(ticker *t, uint32_t tree, touch_blow blow)
{
    touch *touched = reach_tree(t, tree, SKELETON_MAX_LEVELS);
    if (touched)
        LIST_PUSH(touched->blows, blow);
}

static uint64_t source_of(const hand *h, size_t index)
{
    return (uint64_t)h->number << 32 | index;
}

typedef struct reaching {
    ticker *ticker;
    touch_collider collider;
    sphere ball;
    float sway_share;
} reaching;

static void reach_with_collider(void *context, uint32_t tree, const placement *place)
{
    const reaching *r = context;
    ticker *t = r->ticker;
    touch_envelope **envelope = &t->touches->envelopes[place->model];
    *envelope = *envelope ? *envelope : touch_envelope_new(world_model(&t->world, place));
    /* A tree that is being pushed may be anywhere. */
    const watch *known = watchlist_find(&t->watches, tree);
    const float pushed_m = known && known->touch ? 3 * watch_stirred_m(known) : 0.0f;
    const int cut = touch_envelope_cut(
        *envelope, place, (sphere){r->ball.centre_m, r->ball.radius_m + pushed_m}, r->sway_share);
    touch *touched = cut >= 0 ? reach_tree(t, tree, cut) : NULL;
    if (touched)
        LIST_PUSH(touched->colliders, r->collider);
}

static void reach_with_hand(ticker *t, const hand *h)
{
    for (size_t i = 0; i < h->colliders.count; i++) {
        const solid *s = &h->colliders.items[i].solid;
        const float ahead_s =
            0.5f * maxf(minf(WAKING_S, 3 / (vec3_length(s->velocity_m_s) + 1e-6f)), 1 / t->def.rate_hz);
        reaching r = {t,
                      {*s, source_of(h, i)},
                      {vec3_add_scaled(s->pose.position_m, s->velocity_m_s, ahead_s),
                       solid_reach_m(s) + WAKING_M + ahead_s * vec3_length(s->velocity_m_s)},
                      outlook_sway_share(&t->outlook)};
        changes_visit(&t->world.changes, r.ball, r.sway_share, reach_with_collider, &r);
    }
    for (size_t i = 0; i < h->grabs.count; i++) {
        touch_grab grab = h->grabs.items[i].grab;
        const uint32_t tree = h->grabs.items[i].tree;
        const skeleton *s = &world_model(&t->world, world_tree(&t->world, tree))->skeleton;
        touch *touched = change_has_joint(changes_of(&t->world.changes, tree), s, grab.joint)
                             ? reach_tree(t, tree, SKELETON_MAX_LEVELS)
                             : NULL;
        grab.source = source_of(h, h->colliders.count + i);
        if (touched)
            LIST_PUSH(touched->grabs, grab);
    }
}

static void claim_tree(ticker *t, touched_tree *touched, bool lingers)
{
    const bool queried =
        touched->queried_tick && (double)(ticker_now(t) - touched->queried_tick) < QUERIED_S * t->def.rate_hz;
    if (!lingers)
        touched->cut = queried ? touched->watch->level_count - 1 : watch_stirred_cut(touched->watch);
    const float error_m = lingers || queried ? TOUCHED_ERROR_M : SETTLING_ERROR_M;
    const int rank = watch_rank_of(error_m);
    if (touched->claim.held && touched->claim.terms.cut == touched->cut && touched->claim.terms.rank == rank)
        return;
    const claim_terms terms = {touched->cut, rank,
                               .precision = precision_for(touched->watch, &t->outlook, touched->cut,
                                                          0.5f * error_m, &touched->claim)};
    claim_set(&touched->claim, touched->watch, &terms, NULL, &t->watches);
}

void touches_reach(ticker *t)
{
    touches *all = t->touches;
    for (size_t i = 0; i < all->hands.count; i++)
        reach_with_hand(t, all->hands.items[i]);
    size_t kept = 0;
    all->bent.count = 0;
    for (size_t i = 0; i < all->trees.count; i++) {
        touched_tree *touched = all->trees.items[i];
        watch *watched = touched->watch;
        const bool lingers = (double)(ticker_now(t) - touched->reached_tick) < LINGER_S * t->def.rate_hz;
        if (change_has_felled(changes_of(&t->world.changes, watched->tree)) ||
            !(lingers || watched->pushed)) {
            let_go(t, touched);
            continue;
        }
        all->trees.items[kept++] = touched;
        claim_tree(t, touched, lingers);
        if (!watched->pushed)
            continue;
        const sphere bounds = sphere_placed(watched->place, watched->model->bounds);
        LIST_PUSH(all->bent, *watched->place);
        LIST_PUSH(t->bulletin.stirs,
                  (sphere){bounds.centre_m, -0.95f * bounds.radius_m}); /* which touches it alone */
        if (watched->stir_is_news) {
            LIST_PUSH(t->bulletin.alarms, (alarm_zone){bounds, watch_stirred_m(watched)});
            watchlist_review_soon(&t->watches, watched);
            watched->stir_is_news = false;
        }
    }
    all->trees.count = kept;
}

static void answer_tree(ticker *t, touched_tree *touched)
{
    const touch *done = &touched->touch;
    /* Another daemon's client is seen late and in jerks, so what it breaks is for that daemon to say. */
    size_t distant_contacts = 0;
    for (const touch_contact *c = done->contacts.items; c && c < done->contacts.items + done->contacts.count;
         c++)
        for (size_t i = 0; i < t->touches->hands.count; i++)
            if (t->touches->hands.items[i]->number == c->source >> 32) {
                push(t->touches->hands.items[i], (uint32_t)c->source, c->point_m,
                     vec3_scale(c->impulse_n_s, -1), vec3_scale(c->moment_n_m_s, -1));
                distant_contacts += t->shared && !ticker_find_viewer(t, t->touches->hands.items[i]->viewer);
            }
    /* One break at a time: until the log has severed it, its neighbours are as overloaded as it is. */
    const tree_change *change = changes_of(&t->world.changes, touched->watch->tree);
    if (done->broken_joint < 0 || distant_contacts == done->contacts.count ||
        (touched->reported_joint >= 0 &&
         change_has_joint(change, &done->model->skeleton, (uint32_t)touched->reported_joint)))
        return;
    touched->reported_joint = done->broken_joint;
    ticker_report(t, touched->watch->tree,
                  (forest_event){.kind = EVENT_BREAK,
                                 .joint = (uint32_t)done->broken_joint,
                                 .detail = BROKEN_BY_TOUCH,
                                 done->broken_pose.position_m,
                                 done->broken_pose.rotation,
                                 .vector = done->broken_m_s});
}

static void answer_hand(ticker *t, hand *h)
{
    size_t count = 0;
    for (size_t i = 0; i < h->colliders.count + h->grabs.count; i++) {
        const wire_force f = h->forces[i];
        if (vec3_dot(f.force_n, f.force_n) > 0)
            h->forces[count++] = (wire_force){f.id, f.is_grab, vec3_scale(f.force_n, t->def.rate_hz),
                                              vec3_scale(f.torque_nm, t->def.rate_hz)};
    }
    viewer *v = ticker_find_viewer(t, h->viewer);
    if (v && (count > 0 || h->was_pushed))
        wire_write_forces(&v->out, ticker_now(t), h->forces, count);
    h->was_pushed = count > 0;
    for (size_t i = 0; i < h->colliders.count; i++)
        h->colliders.items[i].solid.pose = h->colliders.items[i].goal;
}

void touches_answer(ticker *t)
{
    for (size_t i = 0; i < t->touches->trees.count; i++)
        if (t->touches->trees.items[i]->reached_tick == ticker_now(t))
            answer_tree(t, t->touches->trees.items[i]);
    for (size_t i = 0; i < t->touches->hands.count; i++)
        answer_hand(t, t->touches->hands.items[i]);
}

const claim *touches_query_claim(ticker *t, uint32_t tree)
{
    const watch *known = watchlist_find(&t->watches, tree);
    touched_tree *touched = known && known->pushed ? (touched_tree *)known->touch : NULL;
    if (!touched)
        return NULL;
    touched->queried_tick = ticker_now(t);
    return &touched->claim;
}

size_t touches_list_bent(const ticker *t, const placement **bent)
{
    *bent = t->touches->bent.items;
    return t->touches->bent.count;
}
