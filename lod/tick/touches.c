/* The trees that colliders, grabs and blows reach. Each is simulated closely while it is pushed and until it
 * has settled, and each client has a share of the work that this takes. */
#include <string.h>

#include "lod/tick/state.h"
#include "lod/view/precision.h"
#include "sim/plant/solvers.h"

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

/* As shares of the nominal tick: for the trees that clients reach, and for those that are settling. The first
 * grows by up to the third while the daemon has time to spare. */
#define REACHED_SHARE 0.6f
#define SETTLING_SHARE 0.2f
#define IDLE_REACHED_SHARE 0.3f

/* A tree that is met is also posed twice and recorded at every tick, and a soft plant's dent takes longer
 * still. */
#define MET_STEPS 3.0f
#define DENTED_STEPS 6.0f

/* So that there is a limit to their number even where there is none to their work. */
#define MOST_TOUCHED_TREES 1024.0f

typedef struct touched_tree {
    touch touch;
    tree_lod *lod;
    lod_request request;
    int cut;         /* that its latest touches need */
    uint64_t client; /* that reached it last, or 0 for a blow */
    uint64_t reached_tick, queried_tick;
    float reached_work;     /* that was allowed for it in that tick, colliders aside */
    float queue_work;       /* of this and its client's trees that were reached later */
    int32_t reported_joint; /* as broken */
} touched_tree;

/* What one client's colliders and grabs took in the last tick. */
typedef struct client_touches {
    float work;
    uint32_t left_out; /* colliders and grabs that reached more than its share allowed */
    bool was_told;     /* of a force, or of any left out */
} client_touches;

typedef struct near_tree {
    uint32_t tree;
    float distance_m;
} near_tree;

typedef struct turn {
    const client_inputs *inputs;
    client_touches *touches;
} turn;

typedef struct waiting_blow {
    uint64_t tree_id;
    touch_blow blow;
} waiting_blow;

struct touches {
    LIST(touched_tree *) trees;
    LIST(placement) bent;
    LIST(waiting_blow) blows;
    id_map by_client;
    LIST(turn) turns;
    LIST(near_tree) near;
    touch_envelope *envelopes[SCENE_MAX_MODELS];
};

touches *touches_new(void)
{
    return NEW(touches, 1);
}

static void let_go(ticker *t, touched_tree *touched)
{
    touched->lod->touch = NULL;
    lod_request_release(&touched->request, touched->lod, &t->lods);
    lod_table_release(&t->lods, touched->lod);
    touch_close(&touched->touch);
    free(touched);
}

void touches_let_go(ticker *t)
{
    touches *all = t->touches;
    while (all->trees.count)
        let_go(t, all->trees.items[--all->trees.count]);
    all->bent.count = all->blows.count = 0;
}

void touches_forget_client(ticker *t, uint64_t client)
{
    colliders_forget_client(&t->rules.colliders, client);
    free(id_map_remove(&t->touches->by_client, client));
}

void touches_free(ticker *t)
{
    touches *all = t->touches;
    touches_let_go(t);
    for (int i = 0; i < SCENE_MAX_MODELS; i++)
        free(all->envelopes[i]);
    id_map_free_with_values(&all->by_client);
    free(all->trees.items);
    free(all->bent.items);
    free(all->blows.items);
    free(all->turns.items);
    free(all->near.items);
    free(all);
}

/* With a stepped clock it only sets the scale by which trees are counted. */
static float share_of_tick(const ticker *t, float share)
{
    return share * (t->def.stepped ? 1e15f : t->governor.nominal_cost);
}

static float no_less_than_a_place(const ticker *t, float work, float share)
{
    return maxf(work, share_of_tick(t, share) / MOST_TOUCHED_TREES);
}

static touched_tree *find_touched(const ticker *t, uint32_t tree)
{
    const tree_lod *known = lod_table_find(&t->lods, tree);
    return known ? (touched_tree *)known->touch : NULL;
}

static touched_tree *reach_tree(ticker *t, uint32_t tree, int cut, uint64_t client)
{
    touched_tree *touched = find_touched(t, tree);
    if (!touched) {
        touched = NEW(touched_tree, 1);
        tree_lod *held = lod_table_hold(&t->lods, tree);
        *touched = (touched_tree){{held->model, held->place, .strength = t->def.scene->damage.strength},
                                  held,
                                  .reported_joint = -1};
        held->touch = &touched->touch;
        LIST_PUSH(t->touches->trees, touched);
    }
    const int top = touched->lod->level_count - 1;
    cut = cut < top ? cut : top;
    touched->cut = cut > touched->cut ? cut : touched->cut;
    touched->reached_work = touched->reached_tick == ticker_now(t) ? touched->reached_work : 0;
    touched->reached_tick = ticker_now(t);
    touched->client = client;
    lod_table_wake(&t->lods, touched->lod);
    return touched;
}

/* One client's turn at reaching trees. */
typedef struct reaching {
    ticker *ticker;
    const client_inputs *inputs;
    float work_left;
} reaching;

/* NULL if the client has had its share. `s` is NULL for a grab. */
static touch *reach_within_share(reaching *r, uint32_t tree, int cut, const solid *s)
{
    ticker *t = r->ticker;
    if (r->work_left <= 0)
        return NULL;
    touched_tree *touched = reach_tree(t, tree, cut, r->inputs->client);
    const tree_lod *w = touched->lod;
    /* A viewer may have it simulated more finely than the collider needs, and all that is simulated is met.
     */
    const int met_cut = touched->cut > w->demand.cut ? touched->cut : w->demand.cut;
    const float steps = solver_of(w->model)->sever ? MET_STEPS : DENTED_STEPS;
    const float tree_work = no_less_than_a_place(t, steps * tree_lod_step_work(w, met_cut), REACHED_SHARE);
    r->work_left -= maxf(tree_work - touched->reached_work, 0) +
                    (s ? touch_collider_work(&touched->touch, met_cut, s, 1 / t->def.rate_hz) : 0.0f);
    touched->reached_work = maxf(tree_work, touched->reached_work);
    return &touched->touch;
}

typedef struct near_search {
    touches *touches;
    vec3 centre_m;
} near_search;

static void note_near(void *context, uint32_t tree, const placement *place)
{
    const near_search *search = context;
    LIST_PUSH(search->touches->near, (near_tree){tree, vec3_distance(place->position_m, search->centre_m)});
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
    r->ticker->work += work;
}

/* The nearest trees first. Returns false if any was left out. */
static bool reach_with_collider(reaching *r, size_t index)
{
    ticker *t = r->ticker;
    touches *all = t->touches;
    const world *w = &t->rules.world;
    const solid *s = &r->inputs->colliders.items[index].solid;
    const float speed_m_s = vec3_length(s->velocity_m_s), sway_share = forecast_sway_share(&t->forecast);
    const float ahead_s = 0.5f * maxf(minf(WAKING_S, 3 / (speed_m_s + 1e-6f)), 1 / t->def.rate_hz);
    const sphere ball = {vec3_add_scaled(s->pose.position_m, s->velocity_m_s, ahead_s),
                         solid_reach_m(s) + WAKING_M + ahead_s * speed_m_s};
    if (r->work_left <= 0)
        return false;
    all->near.count = 0;
    const size_t seen =
        changes_visit(&w->changes, ball, sway_share, note_near, &(near_search){all, ball.centre_m});
    if (all->near.count > 1)
        qsort(all->near.items, all->near.count, sizeof(near_tree), compare_near);
    spend(r, BOUNDS_TEST_WORK * (float)seen + 2 * SHAPE_TEST_WORK * (float)all->near.count);
    for (size_t i = 0; i < all->near.count; i++) {
        const uint32_t tree = all->near.items[i].tree;
        const placement *place = world_tree(w, tree);
        touch_envelope **envelope = &all->envelopes[place->model];
        *envelope = *envelope ? *envelope : touch_envelope_new(world_model(w, place));
        /* A tree that is being pushed may be anywhere. */
        const touched_tree *known = find_touched(t, tree);
        const float pushed_m = known ? 3 * tree_lod_disturbance_m(known->lod) : 0.0f;
        uint32_t tests = 0;
        const int cut = touch_envelope_cut(
            *envelope, place, (sphere){ball.centre_m, ball.radius_m + pushed_m}, sway_share, &tests);
        touch *touched = cut >= 0 ? reach_within_share(r, tree, cut, s) : NULL;
        if (touched)
            LIST_PUSH(touched->colliders, (touch_collider){*s, collider_source(r->inputs, index)});
        else if (r->work_left <= 0)
            return false;
        spend(r, BOUNDS_TEST_WORK * (float)tests);
    }
    return true;
}

static bool reach_with_grab(reaching *r, size_t index)
{
    const world_rules *rules = &r->ticker->rules;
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
static void reach_with_client(ticker *t, turn client, float share)
{
    const client_inputs *in = client.inputs;
    reaching r = {t, in, share};
    near_tree by_size[WIRE_MAX_COLLIDERS];
    for (size_t i = 0; i < in->colliders.count; i++)
        by_size[i] = (near_tree){(uint32_t)i, solid_reach_m(&in->colliders.items[i].solid)};
    qsort(by_size, in->colliders.count, sizeof *by_size, compare_near);
    client.touches->left_out = 0;
    for (size_t i = 0; i < in->grabs.count; i++)
        client.touches->left_out += !reach_with_grab(&r, i);
    for (size_t i = 0; i < in->colliders.count; i++)
        client.touches->left_out += !reach_with_collider(&r, by_size[i].tree);
    client.touches->work = share - r.work_left;
}

static int compare_turns(const void *left, const void *right)
{
    const turn *a = left, *b = right;
    const bool a_wants_more = a->touches->left_out, b_wants_more = b->touches->left_out;
    if (a_wants_more != b_wants_more)
        return a_wants_more - b_wants_more;
    return a->touches->work != b->touches->work ? (a->touches->work > b->touches->work ? 1 : -1)
                                                : (a->inputs->number > b->inputs->number ? 1 : -1);
}

/* Those who took least in the last tick go first, and what they leave is divided among the others. */
static void reach_with_clients(ticker *t)
{
    touches *all = t->touches;
    const collider_set *set = &t->rules.colliders;
    all->turns.count = 0;
    for (size_t i = 0; i < set->clients.count; i++)
        LIST_PUSH(all->turns, (turn){set->clients.items[i],
                                     id_map_get_or_new(&all->by_client, set->clients.items[i]->client,
                                                       sizeof(client_touches))});
    if (all->turns.count > 1)
        qsort(all->turns.items, all->turns.count, sizeof(turn), compare_turns);
    float work_left = share_of_tick(
        t, REACHED_SHARE + (t->def.stepped ? 0.0f : IDLE_REACHED_SHARE * governor_spare_share(&t->governor)));
    for (size_t i = 0; i < all->turns.count; i++) {
        reach_with_client(t, all->turns.items[i], work_left / (float)(all->turns.count - i));
        work_left -= all->turns.items[i].touches->work;
    }
}

/* Each has been paid for as a request. Only a stepped clock can bring so many that some must wait. */
static void reach_with_blows(ticker *t)
{
    touches *all = t->touches;
    const world *w = &t->rules.world;
    for (size_t i = 0; i < t->rules.effects.blows.count; i++) {
        const tree_blow *next = &t->rules.effects.blows.items[i];
        LIST_PUSH(all->blows, (waiting_blow){world_tree(w, next->tree)->id, next->blow});
    }
    const size_t struck =
        (float)all->blows.count < MOST_TOUCHED_TREES ? all->blows.count : (size_t)MOST_TOUCHED_TREES;
    for (size_t i = 0; i < struck; i++) {
        const int64_t tree = changes_find_tree(&w->changes, all->blows.items[i].tree_id);
        if (tree < 0)
            continue;
        touch *touched = &reach_tree(t, (uint32_t)tree, SKELETON_MAX_LEVELS, 0)->touch;
        LIST_PUSH(touched->blows, all->blows.items[i].blow);
    }
    all->blows.count -= struck;
    if (all->blows.count)
        memmove(all->blows.items, all->blows.items + struck, all->blows.count * sizeof(waiting_blow));
}

static bool lingers(const ticker *t, const touched_tree *touched)
{
    return (double)(ticker_now(t) - touched->reached_tick) < LINGER_S * t->def.rate_hz;
}

static void request_tree(ticker *t, touched_tree *touched)
{
    const bool queried =
        touched->queried_tick && (double)(ticker_now(t) - touched->queried_tick) < QUERIED_S * t->def.rate_hz;
    if (!lingers(t, touched))
        touched->cut = queried ? touched->lod->level_count - 1 : tree_lod_disturbed_cut(touched->lod);
    const float error_m = lingers(t, touched) || queried ? TOUCHED_ERROR_M : SETTLING_ERROR_M;
    const int rank = error_rank_of(error_m);
    if (touched->request.held && touched->request.terms.cut == touched->cut &&
        touched->request.terms.rank == rank)
        return;
    const lod_terms terms = {touched->cut, rank,
                             .precision = precision_for(touched->lod, &t->forecast, touched->cut,
                                                        0.5f * error_m, &touched->request)};
    lod_request_set(&touched->request, touched->lod, &terms, NULL, &t->lods);
}

static float settling_work(const ticker *t, const touched_tree *touched)
{
    const tree_lod *w = touched->lod;
    const float work = tree_lod_work_a_tick(w, &t->forecast, touched->cut, w->demand.allowed_m);
    return touched->reached_tick == ticker_now(t) ? 0 : no_less_than_a_place(t, work, SETTLING_SHARE);
}

static int compare_recency(const void *left, const void *right)
{
    const touched_tree *a = *(touched_tree *const *)left, *b = *(touched_tree *const *)right;
    if (a->client != b->client)
        return a->client > b->client ? 1 : -1;
    return a->reached_tick != b->reached_tick ? (a->reached_tick < b->reached_tick ? 1 : -1)
                                              : (a->lod->tree > b->lod->tree ? 1 : -1);
}

static int compare_queue_work(const void *left, const void *right)
{
    const touched_tree *a = *(touched_tree *const *)left, *b = *(touched_tree *const *)right;
    return a->queue_work != b->queue_work ? (a->queue_work > b->queue_work ? 1 : -1)
                                          : compare_recency(left, right);
}

/* Where too many are settling, the oldest of the client that has most are let go. Any viewer that sees one of
 * them keeps it moving, within its own allowance. */
static void limit_settling(ticker *t)
{
    touches *all = t->touches;
    float work = 0;
    for (size_t i = 0; i < all->trees.count; i++)
        work += settling_work(t, all->trees.items[i]);
    if (work <= share_of_tick(t, SETTLING_SHARE))
        return;
    touched_tree **trees = all->trees.items;
    qsort(trees, all->trees.count, sizeof(touched_tree *), compare_recency);
    for (size_t i = 0; i < all->trees.count; i++)
        trees[i]->queue_work =
            settling_work(t, trees[i]) +
            (i && trees[i - 1]->client == trees[i]->client ? trees[i - 1]->queue_work : 0.0f);
    qsort(trees, all->trees.count, sizeof(touched_tree *), compare_queue_work);
    while (work > share_of_tick(t, SETTLING_SHARE) && all->trees.count &&
           trees[all->trees.count - 1]->queue_work > 0) {
        work -= settling_work(t, trees[--all->trees.count]);
        let_go(t, trees[all->trees.count]);
    }
}

static void tell_viewers_of_push(ticker *t, tree_lod *lod)
{
    LIST_PUSH(t->touches->bent, *lod->place);
    LIST_PUSH(t->news.pushed, lod->tree);
    if (!lod->disturbance_is_news)
        return;
    LIST_PUSH(t->news.alarms,
              (alarm_zone){sphere_placed(lod->place, lod->model->bounds), tree_lod_disturbance_m(lod)});
    lod_table_review_soon(&t->lods, lod);
    lod->disturbance_is_news = false;
}

void touches_reach(ticker *t)
{
    touches *all = t->touches;
    reach_with_blows(t);
    reach_with_clients(t);
    size_t kept = 0;
    for (size_t i = 0; i < all->trees.count; i++) {
        touched_tree *touched = all->trees.items[i];
        if (change_has_felled(changes_of(&t->rules.world.changes, touched->lod->tree)) ||
            !(lingers(t, touched) || touched->lod->pushed)) {
            let_go(t, touched);
        } else {
            all->trees.items[kept++] = touched;
            request_tree(t, touched);
        }
    }
    all->trees.count = kept;
    limit_settling(t);
    all->bent.count = 0;
    for (size_t i = 0; i < all->trees.count; i++)
        if (all->trees.items[i]->lod->pushed)
            tell_viewers_of_push(t, all->trees.items[i]->lod);
}

static void answer_tree(ticker *t, touched_tree *touched)
{
    touch *done = &touched->touch;
    t->work += done->work;
    done->work = 0;
    /* Another daemon's client is seen late and in jerks, so what it breaks is for that daemon to say. */
    size_t distant_contacts = 0;
    for (const touch_contact *c = done->contacts.items; c && c < done->contacts.items + done->contacts.count;
         c++) {
        const client_inputs *owner =
            colliders_push(&t->rules.colliders, c->source, c->point_m, vec3_scale(c->impulse_n_s, -1),
                           vec3_scale(c->moment_n_m_s, -1));
        distant_contacts += owner && t->rules.log.is_shared && !ticker_find_viewer(t, owner->client);
    }
    /* One break at a time: until the log has severed it, its neighbours are as overloaded as it is. */
    const tree_change *change = changes_of(&t->rules.world.changes, touched->lod->tree);
    if (done->broken_joint < 0 || distant_contacts == done->contacts.count ||
        (touched->reported_joint >= 0 &&
         change_has_joint(change, &done->model->skeleton, (uint32_t)touched->reported_joint)))
        return;
    touched->reported_joint = done->broken_joint;
    rules_report(&t->rules, touched->lod->tree,
                 (forest_event){.kind = EVENT_BREAK,
                                .joint = (uint32_t)done->broken_joint,
                                .detail = BROKEN_BY_TOUCH,
                                done->broken_pose.position_m,
                                done->broken_pose.rotation,
                                .vector = done->broken_m_s});
}

static void answer_client(ticker *t, turn client)
{
    wire_force forces[WIRE_MAX_COLLIDERS + WIRE_MAX_GRABS];
    const size_t count = colliders_list_forces(client.inputs, t->def.rate_hz, forces);
    const bool has_news = count > 0 || client.touches->left_out > 0;
    viewer *v = ticker_find_viewer(t, client.inputs->client);
    if (v && (has_news || client.touches->was_told))
        wire_write_forces(&v->out, ticker_now(t), forces, count, client.touches->left_out);
    client.touches->was_told = has_news;
}

void touches_answer(ticker *t)
{
    touches *all = t->touches;
    for (size_t i = 0; i < all->trees.count; i++)
        if (all->trees.items[i]->reached_tick == ticker_now(t))
            answer_tree(t, all->trees.items[i]);
    for (size_t i = 0; i < all->turns.count; i++)
        answer_client(t, all->turns.items[i]);
    colliders_end_tick(&t->rules.colliders);
}

const lod_request *touches_query_request(ticker *t, uint32_t tree)
{
    touched_tree *touched = find_touched(t, tree);
    if (!touched || !touched->lod->pushed)
        return NULL;
    touched->queried_tick = ticker_now(t);
    return &touched->request;
}

size_t touches_list_bent(const ticker *t, const placement **bent)
{
    *bent = t->touches->bent.items;
    return t->touches->bent.count;
}
