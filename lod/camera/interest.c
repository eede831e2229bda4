#include "lod/camera/interest.h"

#include <inttypes.h>

#include "sim/cost/work.h"

/* Spheres may overlap, or be far above the trees, and so take a long search for few pins. */
enum {
    MOST_TREES_SEARCHED = 1 << 20
};

typedef struct pinning {
    interest *interest;
    float tolerance_m;
} pinning;

static void pin_tree(void *context, uint32_t tree, const placement *place)
{
    (void)place;
    const pinning *p = context;
    if (p->interest->pinned.count <= p->interest->most_pinned)
        LIST_PUSH(p->interest->pinned, (pinned_tree){tree, p->tolerance_m});
}

static int compare_pinned(const void *left, const void *right)
{
    const pinned_tree *a = left, *b = right;
    if (a->tree != b->tree)
        return a->tree < b->tree ? -1 : 1;
    return (a->tolerance_m > b->tolerance_m) - (a->tolerance_m < b->tolerance_m);
}

static bool gather_pinned(interest *in, const changes *c, const pin *pins, size_t count, size_t *searched,
                          error *err)
{
    for (const pin *p = pins; p < pins + count; p++) {
        if (p->radius_m > INTEREST_MAX_PIN_RADIUS_M)
            return error_set(err, "a pinned sphere's radius is %g m; keep it to %g", p->radius_m,
                             INTEREST_MAX_PIN_RADIUS_M);
        if (p->radius_m > 0) {
            *searched += changes_visit(c, (sphere){p->centre_m, p->radius_m}, 0, pin_tree,
                                       &(pinning){in, p->tolerance_m});
        } else {
            const int64_t tree = changes_find_tree(c, p->tree);
            if (tree < 0)
                return error_set(err, "there is no tree %" PRIu64 " to pin; use an id from a tile", p->tree);
            LIST_PUSH(in->pinned, (pinned_tree){(uint32_t)tree, p->tolerance_m});
        }
        if (in->pinned.count > in->most_pinned)
            return error_set(err, "the pins hold over %u trees; use smaller spheres", in->most_pinned);
        if (*searched > MOST_TREES_SEARCHED)
            return error_set(err,
                             "the pinned spheres lie over more than %d trees in all; use smaller or fewer",
                             MOST_TREES_SEARCHED);
    }
    return true;
}

bool interest_pin(interest *in, const changes *c, const pin *pins, size_t count, double *work, error *err)
{
    interest next = {.most_pinned = in->most_pinned};
    size_t searched = 0;
    const bool gathered = gather_pinned(&next, c, pins, count, &searched, err);
    *work += BOUNDS_TEST_WORK * (double)searched + RELEVANCY_PASS_WORK * (double)next.pinned.count;
    if (!gathered) {
        memory_free(next.pinned.items);
        return false;
    }
    LIST_SORT(next.pinned, compare_pinned);
    in->pinned.count = 0;
    for (size_t i = 0; i < next.pinned.count; i++)
        if (i == 0 || next.pinned.items[i].tree != next.pinned.items[i - 1].tree)
            LIST_PUSH(in->pinned, next.pinned.items[i]);
    memory_free(next.pinned.items);
    in->area_revision++;
    in->detail_revision++;
    return true;
}

void interest_unpin_planted(interest *in, const changes *c, bool all)
{
    size_t kept = 0;
    for (size_t i = 0; i < in->pinned.count; i++) {
        const pinned_tree pinned = in->pinned.items[i];
        if (!changes_is_planted(c, pinned.tree) || !(all || changes_of(c, pinned.tree)->removed))
            in->pinned.items[kept++] = pinned;
    }
    in->pinned.count = kept;
}
