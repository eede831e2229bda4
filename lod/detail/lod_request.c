#include "lod/detail/lod_request.h"

bool lod_request_has_terms(const lod_request *req, const lod_terms *terms)
{
    const lod_terms *had = &req->terms;
    return req->held && had->cut == terms->cut && had->rank == terms->rank && had->shown == terms->shown &&
           had->precision.winds == terms->precision.winds && had->precision.wood == terms->precision.wood &&
           had->precision.leaves == terms->precision.leaves;
}

packed_tree lod_request_as_drawn(const lod_request *req)
{
    packed_tree drawn = {.detail = (float)(req->terms.cut + 1)};
    for (int slot = 0; slot < SLOT_FIRST_LIMB && req->wood[slot]; slot++)
        drawn.wood[slot] = &req->wood[slot]->broadcast;
    return drawn;
}

static void hold(track_encoder **held, tree_lod *t, uint32_t slot, const int *exponent, lod_table *table)
{
    const weather *w = &table->forecast->world->weather;
    track_encoder *last = *held;
    if (last && exponent && last->broadcast.track.exponent == *exponent)
        return;
    *held = exponent
                ? tree_encoders_hold(&t->encoders, &t->model->skeleton, slot, *exponent, w, &table->encoders)
                : NULL;
    if (last && *held && track_encoder_has_begun(last) && !track_encoder_has_begun(*held))
        track_encoder_take_over(*held, last);
    tree_encoders_release(&t->encoders, last, w, &table->encoders);
}

static void hold_limbs(lod_request *req, tree_lod *t, const float *limbs, int exponent, lod_table *table)
{
    const uint32_t count = t->model->skeleton.limb_count;
    if (limbs && !req->limbs)
        req->limbs = NEW(track_encoder *, count);
    for (uint32_t i = 0; req->limbs && i < count; i++) {
        const bool is_wanted = limbs && limbs[i] > 0;
        if (is_wanted != (req->limbs[i] != NULL))
            tree_lod_count_limb(t, i, is_wanted ? 1 : -1);
        hold(&req->limbs[i], t, SLOT_FIRST_LIMB + i, is_wanted ? &exponent : NULL, table);
    }
    if (!limbs) {
        free(req->limbs);
        req->limbs = NULL;
    }
}

static void count_terms(const lod_request *req, tree_lod *t, int change)
{
    if (!req->held)
        return;
    t->holders += (uint32_t)change;
    t->requests.all += (uint32_t)change;
    t->requests.by_levels[(req->terms.cut < t->level_count ? req->terms.cut : t->level_count - 1) + 1] +=
        (uint16_t)change;
    t->requests.poses += req->terms.shown ? (uint32_t)change : 0;
    t->requests.by_rank[req->terms.rank] += (uint16_t)change;
}

void lod_request_set(lod_request *req, tree_lod *t, const lod_terms *terms, const float *limbs,
                     lod_table *table)
{
    for (int slot = SLOT_WINDS; slot < SLOT_FIRST_LEVEL + t->level_count; slot++) {
        const bool wanted = terms && slot <= SLOT_FIRST_LEVEL + terms->cut;
        hold(&req->wood[slot], t, (uint32_t)slot,
             !wanted              ? NULL
             : slot == SLOT_WINDS ? &terms->precision.winds
                                  : &terms->precision.wood,
             table);
    }
    hold_limbs(req, t, limbs, terms ? terms->precision.leaves : 0, table);
    count_terms(req, t, -1);
    req->held = terms;
    req->terms = terms ? *terms : (lod_terms){0};
    count_terms(req, t, 1);
    lod_table_wake(table, t);
}

void lod_request_release(lod_request *req, tree_lod *t, lod_table *table)
{
    if (!req->held)
        return;
    t->holders++;
    lod_request_set(req, t, NULL, NULL, table);
    lod_table_release(table, t);
}
