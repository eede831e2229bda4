#include "lod/detail/claim.h"

bool claim_has_terms(const claim *c, const claim_terms *terms)
{
    const claim_terms *had = &c->terms;
    return c->held && had->cut == terms->cut && had->rank == terms->rank && had->shown == terms->shown &&
           had->precision.winds == terms->precision.winds && had->precision.wood == terms->precision.wood &&
           had->precision.leaves == terms->precision.leaves;
}

packed_tree claim_as_drawn(const claim *c)
{
    packed_tree drawn = {.detail = (float)(c->terms.cut + 1)};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && c->wood[slot]; slot++)
        drawn.wood[slot] = &c->wood[slot]->broadcast;
    return drawn;
}

static void hold(feed **held, watch *t, uint32_t slot, const int *exponent, watchlist *list)
{
    const weather *w = &list->outlook->world->weather;
    feed *last = *held;
    if (last && exponent && last->broadcast.track.exponent == *exponent)
        return;
    *held =
        exponent ? tree_feeds_hold(&t->feeds, &t->model->skeleton, slot, *exponent, w, &list->feeds) : NULL;
    if (last && *held && feed_has_begun(last) && !feed_has_begun(*held))
        feed_take_over(*held, last);
    tree_feeds_release(&t->feeds, last, w, &list->feeds);
}

static void hold_limbs(claim *c, watch *t, const float *limbs, int exponent, watchlist *list)
{
    const uint32_t count = t->model->skeleton.limb_count;
    if (limbs && !c->limbs)
        c->limbs = NEW(feed *, count);
    for (uint32_t i = 0; c->limbs && i < count; i++)
        hold(&c->limbs[i], t, SLOT_FIRST_LIMB + i, limbs && limbs[i] > 0 ? &exponent : NULL, list);
    if (!limbs) {
        free(c->limbs);
        c->limbs = NULL;
    }
}

static void count_terms(const claim *c, watch *t, int change)
{
    if (!c->held)
        return;
    t->holders += (uint32_t)change;
    t->showings += c->terms.shown ? (uint32_t)change : 0;
    t->rank_claims[c->terms.rank] += (uint16_t)change;
}

void claim_set(claim *c, watch *t, const claim_terms *terms, const float *limbs, watchlist *list)
{
    for (int slot = SLOT_WINDS; slot < SLOT_FIRST_LEVEL + t->level_count; slot++) {
        const bool wanted = terms && slot <= SLOT_FIRST_LEVEL + terms->cut;
        hold(&c->wood[slot], t, (uint32_t)slot,
             !wanted              ? NULL
             : slot == SLOT_WINDS ? &terms->precision.winds
                                  : &terms->precision.wood,
             list);
    }
    hold_limbs(c, t, limbs, terms ? terms->precision.leaves : 0, list);
    count_terms(c, t, -1);
    c->held = terms;
    c->terms = terms ? *terms : (claim_terms){0};
    count_terms(c, t, 1);
    watchlist_wake(list, t);
}

void claim_release(claim *c, watch *t, watchlist *list)
{
    if (!c->held)
        return;
    t->holders++;
    claim_set(c, t, NULL, NULL, list);
    watchlist_release(list, t);
}
