#include "sim/rules/reach.h"

#include <string.h>

#include "sim/cost/work.h"
#include "sim/rules/reports.h"

/* Trees wake when a collider is this near, or this long away. */
#define WAKING_M 0.3f
#define WAKING_S 0.15f

/* One client's turn at reaching trees. */
typedef struct reaching {
    world_rules *rules;
    const tree_simulator *trees;
    const client_inputs *inputs;
    float work_left;
} reaching;

/* NULL if the client has had its share. `s` is NULL for a grab. */
static touch *reach_within_share(reaching *r, uint32_t tree, int cut, const solid *s)
{
    if (r->work_left <= 0)
        return NULL;
    touch *touched = r->trees->wake(r->trees->context, tree, cut, r->inputs->client);
    r->work_left -= r->trees->charge(r->trees->context, tree, s);
    return touched;
}

typedef struct near_search {
    reach_scratch *scratch;
    vec3 centre_m;
} near_search;

static void note_near(void *context, uint32_t tree, const placement *place)
{
    const near_search *search = context;
    LIST_PUSH(search->scratch->near, (near_tree){tree, vec3_distance(place->position_m, search->centre_m)});
}

static int compare_near(const void *left, const void *right)
{
    const near_tree *a = left, *b = right;
    return a->distance_m != b->distance_m ? (a->distance_m > b->distance_m) - (a->distance_m < b->distance_m)
                                          : (a->tree > b->tree) - (a->tree < b->tree);
}

static void spend(reaching *r, float work)
{
    r->work_left -= work;
    r->rules->work += work;
}

/* The nearest trees first. Returns false if any was left out. */
static bool reach_with_collider(reaching *r, size_t index)
{
    reach_scratch *scratch = &r->rules->reach;
    const world *w = &r->rules->world;
    const solid *s = &r->inputs->colliders.items[index].solid;
    const float speed_m_s = vec3_length(s->velocity_m_s), sway_share = r->trees->sway_share;
    const float ahead_s = 0.5f * maxf(minf(WAKING_S, 3 / (speed_m_s + 1e-6f)), 1 / r->rules->def.rate_hz);
    const sphere ball = {vec3_add_scaled(s->pose.position_m, s->velocity_m_s, ahead_s),
                         solid_reach_m(s) + WAKING_M + ahead_s * speed_m_s};
    if (r->work_left <= 0)
        return false;
    scratch->near.count = 0;
    const size_t seen =
        changes_visit(&w->changes, ball, sway_share, note_near, &(near_search){scratch, ball.centre_m});
    LIST_SORT(scratch->near, compare_near);
    spend(r, BOUNDS_TEST_WORK * (float)seen + 2 * SHAPE_TEST_WORK * (float)scratch->near.count);
    for (size_t i = 0; i < scratch->near.count; i++) {
        const uint32_t tree = scratch->near.items[i].tree;
        const placement *place = world_tree(w, tree);
        touch_envelope **envelope = &scratch->envelopes[place->model];
        *envelope = *envelope ? *envelope : touch_envelope_new(world_model(w, place));
        const float pushed_m = r->trees->pushed_m(r->trees->context, tree);
        uint32_t tests = 0;
        const int cut = touch_envelope_cut(
            *envelope, place, (sphere){ball.centre_m, ball.radius_m + pushed_m}, sway_share, &tests);
        touch *touched = cut >= 0 ? reach_within_share(r, tree, cut, s) : NULL;
        if (touched)
            LIST_PUSH(touched->colliders,
                      (touch_collider){*s, collider_source(r->inputs, index),
                                       collider_most_n(&r->inputs->colliders.items[index])});
        else if (r->work_left <= 0)
            return false;
        spend(r, BOUNDS_TEST_WORK * (float)tests);
    }
    return true;
}

static bool reach_with_grab(reaching *r, size_t index)
{
    const world_rules *rules = r->rules;
    touch_grab grab = r->inputs->grabs.items[index].grab;
    const int64_t found = changes_find_tree(&rules->world.changes, r->inputs->grabs.items[index].tree_id);
    const uint32_t tree = (uint32_t)found;
    if (found < 0 ||
        !change_has_joint(changes_of(&rules->world.changes, tree), rules_skeleton(rules, tree), grab.joint))
        return true;
    touch *touched = reach_within_share(r, tree, SKELETON_MAX_LEVELS, NULL);
    grab.source = collider_source(r->inputs, r->inputs->colliders.count + index);
    if (touched)
        LIST_PUSH(touched->grabs, grab);
    return touched;
}

/* Its grabs and then its smallest colliders go first, so that a large one does not crowd out the rest. */
static void reach_with_client(world_rules *rules, const tree_simulator *trees, client_inputs *in, float share)
{
    reaching r = {rules, trees, in, share};
    near_tree by_size[WIRE_MAX_COLLIDERS];
    for (size_t i = 0; i < in->colliders.count; i++)
        by_size[i] = (near_tree){(uint32_t)i, solid_reach_m(&in->colliders.items[i].solid)};
    qsort(by_size, in->colliders.count, sizeof *by_size, compare_near);
    in->left_out = 0;
    for (size_t i = 0; i < in->grabs.count; i++)
        in->left_out += !reach_with_grab(&r, i);
    for (size_t i = 0; i < in->colliders.count; i++)
        in->left_out += !reach_with_collider(&r, by_size[i].tree);
    in->work = share - r.work_left;
}

static int compare_turns(const void *left, const void *right)
{
    const client_inputs *a = *(client_inputs *const *)left, *b = *(client_inputs *const *)right;
    const bool a_wants_more = a->left_out, b_wants_more = b->left_out;
    if (a_wants_more != b_wants_more)
        return a_wants_more - b_wants_more;
    return a->work != b->work ? (a->work > b->work ? 1 : -1) : (a->number > b->number ? 1 : -1);
}

/* Those who took least in the last tick go first, and what they leave is divided among the others. */
static void reach_with_clients(world_rules *r, const tree_simulator *trees, float work_left)
{
    const size_t count = r->colliders.clients.count;
    if (count == 0)
        return;
    client_inputs **turns = memory_copy(r->colliders.clients.items, count, sizeof(client_inputs *));
    qsort(turns, count, sizeof(client_inputs *), compare_turns);
    for (size_t i = 0; i < count; i++) {
        reach_with_client(r, trees, turns[i], work_left / (float)(count - i));
        work_left -= turns[i]->work;
    }
    memory_free(turns);
}

/* Each has been paid for as a request. Only a stepped clock can bring so many that some must wait. */
static void reach_with_blows(world_rules *r, const tree_simulator *trees)
{
    tree_blow *blows = r->blows.items;
    const size_t struck =
        (float)r->blows.count < REACH_MOST_TREES ? r->blows.count : (size_t)REACH_MOST_TREES;
    for (size_t i = 0; i < struck; i++) {
        const int64_t tree = changes_find_tree(&r->world.changes, blows[i].tree_id);
        if (tree < 0)
            continue;
        touch *touched = trees->wake(trees->context, (uint32_t)tree, SKELETON_MAX_LEVELS, 0);
        LIST_PUSH(touched->blows, blows[i].blow);
    }
    r->blows.count -= struck;
    if (r->blows.count)
        memmove(blows, blows + struck, r->blows.count * sizeof *blows);
}

void rules_reach_trees(world_rules *r, const tree_simulator *trees, float most_work)
{
    reach_with_blows(r, trees);
    reach_with_clients(r, trees, most_work);
}

void rules_take_touch(world_rules *r, uint32_t tree, touch *done)
{
    r->work += done->work;
    done->work = 0;
    /* Another daemon's client is seen late and in jerks, so what it breaks is for that daemon to say. Wood
     * breaks only if those who may break it push hardest, or a harmless client could wait for another to
     * brush by. */
    size_t breaking_contacts = 0;
    float breaking_lead_n_s = 0;
    LIST_EACH(const touch_contact, c, done->contacts) {
        colliders_push(&r->colliders, c->source, c->point_m, vec3_scale(c->impulse_n_s, -1),
                       vec3_scale(c->moment_n_m_s, -1));
        const bool may_break = !c->is_harmless && colliders_may_break(&r->colliders, c->source);
        breaking_contacts += may_break;
        breaking_lead_n_s += (may_break ? 1.0f : -1.0f) * vec3_length(c->impulse_n_s);
    }
    /* One break at a time: until the log has severed it, its neighbours are as overloaded as it is. */
    const tree_change *change = changes_of(&r->world.changes, tree);
    if (done->broken_joint < 0 || breaking_contacts == 0 || breaking_lead_n_s < 0 ||
        (done->reported_joint >= 0 &&
         change_has_joint(change, &done->model->skeleton, (uint32_t)done->reported_joint)))
        return;
    done->reported_joint = done->broken_joint;
    rules_report(r, tree,
                 (forest_event){.kind = EVENT_BREAK,
                                .joint = (uint32_t)done->broken_joint,
                                .detail = BROKEN_BY_TOUCH,
                                done->broken_pose.position_m,
                                done->broken_pose.rotation,
                                .vector = done->broken_m_s});
}
