#include "lod/detail/lod_request.h"

bool lod_request_has_terms(const lod_request *c, const lod_terms *terms)
{
    const lod_terms *had = &c->terms;
    return c->held && had->cut == terms->cut && had->rank == terms->rank && had->shown == terms->shown &&
           had->precision.winds == terms->precision.winds && had->precision.wood == terms->precision.wood &&
           had->precision.leaves == terms->precision.leaves;
}

packed_tree lod_request_as_drawn(const lod_request *c)
{
    packed_tree drawn = {.detail = (float)(c->terms.cut + 1)};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && c->wood[slot]; slot++)
        drawn.wood[slot] = &c->wood[slot]->broadcast;
    return drawn;
}

static void hold(track_encoder **held, tree_lod *t, uint32_t slot, const int *exponent, lod_table *list)
{
    const weather *w = &list->forecast->world->weather;
    track_encoder *last = *held;
    if (last && exponent && last->broadcast.track.exponent == *exponent)
        return;
    *held = exponent
                ? tree_encoders_hold(&t->encoders, &t->model->skeleton, slot, *exponent, w, &list->encoders)
                : NULL;
    if (last && *held && track_encoder_has_begun(last) && !track_encoder_has_begun(*held))
        track_encoder_take_over(*held, last);
    tree_encoders_release(&t->encoders, last, w, &list->encoders);
}

static void hold_limbs(lod_request *c, tree_lod *t, const float *limbs, int exponent, lod_table *list)
{
    const uint32_t count = t->model->skeleton.limb_count;
    if (limbs && !c->limbs)
        c->limbs = NEW(track_encoder *, count);
    for (uint32_t i = 0; c->limbs && i < count; i++) {
        const bool is_wanted = limbs && limbs[i] > 0;
        if (is_wanted != (c->limbs[i] != NULL))
            tree_lod_count_limb(t, i, is_wanted ? 1 : -1);
        hold(&c->limbs[i], t, SLOT_FIRST_LIMB + i, is_wanted ? &exponent : NULL, list);
    }
    if (!limbs) {
        free(c->limbs);
        c->limbs = NULL;
    }
}

static void count_terms(const lod_request *c, tree_lod *t, int change)
{
    if (!c->held)
        return;
    t->holders += (uint32_t)change;
    t->requests.all += (uint32_t)change;
    t->requests.by_levels[(c->terms.cut < t->level_count ? c->terms.cut : t->level_count - 1) + 1] +=
        (uint16_t)change;
    t->requests.poses += c->terms.shown ? (uint32_t)change : 0;
    t->requests.by_rank[c->terms.rank] += (uint16_t)change;
}

void lod_request_set(lod_request *c, tree_lod *t, const lod_terms *terms, const float *limbs, lod_table *list)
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
    c->terms = terms ? *terms : (lod_terms){0};
    count_terms(c, t, 1);
    lod_table_wake(list, t);
}

void lod_request_release(lod_request *c, tree_lod *t, lod_table *list)
{
    if (!c->held)
        return;
    t->holders++;
    lod_request_set(c, t, NULL, NULL, list);
    lod_table_release(list, t);
}
