#include "lod/detail/touched_trees.h"

#include "lod/detail/precision.h"
#include "lod/error/tuning.h"
#include "sim/plant/solvers.h"

/* A tree that is settling is held as closely as a touched one for this long after a query reaches it. */
#define QUERIED_S 2.0

/* A tree that nothing has pushed is let go this long after the last collider came near. */
#define LINGER_S 0.5

/* As shares of the nominal tick: for the trees that clients reach, and for those that are settling. The first
 * grows by up to the third while the daemon has time to spare. */
#define REACHED_SHARE 0.6f
#define SETTLING_SHARE 0.2f
#define IDLE_REACHED_SHARE 0.3f

/* A tree in contact is also posed twice and recorded at every tick, so it costs this many steps. A soft
 * plant's dent takes longer still. */
#define CONTACT_STEPS 3.0f
#define SOFT_CONTACT_STEPS 6.0f

struct touched_tree {
    touch touch;
    tree_lod *lod;
    lod_request request;
    int cut;         /* that its latest touches need */
    uint64_t client; /* that reached it last, or 0 for a blow */
    uint64_t reached_tick, queried_tick;
    float reached_work; /* that was allowed for it in that tick, colliders aside */
    float queue_work;   /* of this and its client's trees that were reached later */
};

static void let_go(touched_trees *all, touched_tree *touched)
{
    touched->lod->touch = NULL;
    lod_request_release(&touched->request, touched->lod, all->lods);
    lod_table_release(all->lods, touched->lod);
    touch_close(&touched->touch);
    memory_free(touched);
}

void touched_trees_clear(touched_trees *all)
{
    while (all->trees.count)
        let_go(all, all->trees.items[--all->trees.count]);
    FREE_ALL(all->trees.items, all->pushed.items, all->bent.items);
    *all = (touched_trees){all->rules, all->lods, .governor = all->governor};
}

/* With a stepped clock it only sets the scale by which trees are counted. */
static float share_of_tick(const touched_trees *all, float share)
{
    return share * (all->rules->def.stepped ? 1e15f : all->governor->nominal_cost);
}

/* Each tree counts for at least this much, which limits their number. */
static float at_least_counted(const touched_trees *all, float work, float share)
{
    return maxf(work, share_of_tick(all, share) / REACH_MOST_TREES);
}

static touched_tree *find_touched(const touched_trees *all, uint32_t tree)
{
    const tree_lod *known = lod_table_find(all->lods, tree);
    return known ? (touched_tree *)known->touch : NULL;
}

static touch *wake(void *context, uint32_t tree, int cut, uint64_t client)
{
    touched_trees *all = context;
    touched_tree *touched = find_touched(all, tree);
    if (!touched) {
        touched = NEW(touched_tree, 1);
        tree_lod *held = lod_table_hold(all->lods, tree);
        *touched = (touched_tree){{held->model, held->place,
                                   .strength = all->rules->def.scene->damage.strength, .reported_joint = -1},
                                  .lod = held};
        held->touch = &touched->touch;
        LIST_PUSH(all->trees, touched);
    }
    const int top = touched->lod->level_count - 1;
    cut = cut < top ? cut : top;
    touched->cut = cut > touched->cut ? cut : touched->cut;
    touched->reached_work = touched->reached_tick == rules_now(all->rules) ? touched->reached_work : 0;
    touched->reached_tick = rules_now(all->rules);
    touched->client = client;
    lod_table_wake(all->lods, touched->lod);
    return &touched->touch;
}

static float charge(void *context, uint32_t tree, const solid *collider)
{
    const touched_trees *all = context;
    touched_tree *touched = find_touched(all, tree);
    const tree_lod *lod = touched->lod;
    /* A viewer may have it simulated more finely than the collider needs, and contact is found with all that
     * is simulated. */
    const int cut = touched->cut > lod->demand.cut ? touched->cut : lod->demand.cut;
    const float steps = solver_of(lod->model)->sever ? CONTACT_STEPS : SOFT_CONTACT_STEPS;
    const float tree_work = at_least_counted(all, steps * tree_lod_step_work(lod, cut), REACHED_SHARE);
    const float added_work = maxf(tree_work - touched->reached_work, 0);
    touched->reached_work = maxf(tree_work, touched->reached_work);
    return added_work +
           (collider ? touch_collider_work(&touched->touch, cut, collider, 1 / all->rules->def.rate_hz)
                     : 0.0f);
}

static float pushed_m(void *context, uint32_t tree)
{
    const touched_tree *touched = find_touched(context, tree);
    return touched ? 3 * tree_lod_disturbance_m(touched->lod) : 0.0f;
}

static bool lingers(const touched_trees *all, const touched_tree *touched)
{
    return (double)(rules_now(all->rules) - touched->reached_tick) < LINGER_S * all->rules->def.rate_hz;
}

static void request_tree(touched_trees *all, touched_tree *touched)
{
    const bool queried = touched->queried_tick && (double)(rules_now(all->rules) - touched->queried_tick) <
                                                      QUERIED_S * all->rules->def.rate_hz;
    if (!lingers(all, touched))
        touched->cut = queried ? touched->lod->level_count - 1 : tree_lod_disturbed_cut(touched->lod);
    const float error_m = lingers(all, touched) || queried ? TUNING.touched_error_m : TUNING.settling_error_m;
    const int rank = error_rank_of(error_m);
    if (touched->request.held && touched->request.terms.cut == touched->cut &&
        touched->request.terms.rank == rank)
        return;
    const wood_wish wish = {touched->cut, TIER_NONE, 0.4f * error_m};
    const lod_terms terms = {touched->cut, rank,
                             .format = precision_for(touched->lod, wish, &touched->request)};
    lod_request_set(&touched->request, touched->lod, &terms, NULL, all->lods);
}

static float settling_work(const touched_trees *all, const touched_tree *touched)
{
    const tree_lod *lod = touched->lod;
    const float work = tree_lod_work_a_tick(lod, all->lods->forecast,
                                            (lod_choice){touched->cut, false, lod->demand.allowed_m});
    return touched->reached_tick == rules_now(all->rules) ? 0 : at_least_counted(all, work, SETTLING_SHARE);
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
static void limit_settling(touched_trees *all)
{
    float work = 0;
    for (size_t i = 0; i < all->trees.count; i++)
        work += settling_work(all, all->trees.items[i]);
    if (work <= share_of_tick(all, SETTLING_SHARE))
        return;
    touched_tree **trees = all->trees.items;
    qsort(trees, all->trees.count, sizeof(touched_tree *), compare_recency);
    for (size_t i = 0; i < all->trees.count; i++)
        trees[i]->queue_work =
            settling_work(all, trees[i]) +
            (i && trees[i - 1]->client == trees[i]->client ? trees[i - 1]->queue_work : 0.0f);
    qsort(trees, all->trees.count, sizeof(touched_tree *), compare_queue_work);
    while (work > share_of_tick(all, SETTLING_SHARE) && all->trees.count &&
           trees[all->trees.count - 1]->queue_work > 0) {
        work -= settling_work(all, trees[--all->trees.count]);
        let_go(all, trees[all->trees.count]);
    }
}

void touched_trees_reach(touched_trees *all)
{
    const float idle_share =
        all->rules->def.stepped ? 0.0f : IDLE_REACHED_SHARE * governor_spare_share(all->governor);
    rules_reach_trees(
        all->rules, &(tree_simulator){all, forecast_sway_share(all->lods->forecast), pushed_m, wake, charge},
        share_of_tick(all, REACHED_SHARE + idle_share));
    size_t kept = 0;
    for (size_t i = 0; i < all->trees.count; i++) {
        touched_tree *touched = all->trees.items[i];
        if (change_has_felled(changes_of(&all->rules->world.changes, touched->lod->tree)) ||
            !(lingers(all, touched) || touched->lod->pushed)) {
            let_go(all, touched);
        } else {
            all->trees.items[kept++] = touched;
            request_tree(all, touched);
        }
    }
    all->trees.count = kept;
    limit_settling(all);
    all->pushed.count = all->bent.count = 0;
    for (size_t i = 0; i < all->trees.count; i++)
        if (all->trees.items[i]->lod->pushed) {
            LIST_PUSH(all->pushed, all->trees.items[i]->lod);
            LIST_PUSH(all->bent, *all->trees.items[i]->lod->place);
        }
}

void touched_trees_finish(touched_trees *all)
{
    for (size_t i = 0; i < all->trees.count; i++)
        if (all->trees.items[i]->reached_tick == rules_now(all->rules))
            rules_take_touch(all->rules, all->trees.items[i]->lod->tree, &all->trees.items[i]->touch);
}

const lod_request *touched_trees_query(touched_trees *all, uint32_t tree)
{
    touched_tree *touched = find_touched(all, tree);
    if (!touched || !touched->lod->pushed)
        return NULL;
    touched->queried_tick = rules_now(all->rules);
    return &touched->request;
}
