#include "lod/detail/lod_request.h"

bool lod_request_has_terms(const lod_request *req, const lod_terms *terms)
{
    const lod_terms *had = &req->terms;
    return req->held && had->cut == terms->cut && had->rank == terms->rank && had->shown == terms->shown &&
           had->unseen == terms->unseen && wood_format_equals(had->format, terms->format);
}

compact_tree lod_request_as_drawn(const lod_request *req)
{
    return (compact_tree){lod_request_wood(req), .detail = (float)(req->terms.cut + 1)};
}

static void hold_wood(lod_request *req, tree_lod *t, const lod_terms *terms, lod_table *table)
{
    const forecast *fc = table->forecast;
    wood_encoder *last = req->wood;
    req->wood = terms && !terms->direct
                    ? tree_encoders_hold_wood(&t->encoders, &t->model->skeleton,
                                              fc->calibrations[t->place->model].shapes, terms->format,
                                              &fc->world->weather, &table->encoders)
                    : NULL;
    tree_encoders_release_wood(&t->encoders, last, &fc->world->weather, &table->encoders);
}

static void hold_limbs(lod_request *req, tree_lod *t, const float *limbs, lod_table *table)
{
    const skeleton *s = &t->model->skeleton;
    const weather *w = &table->forecast->world->weather;
    if (limbs && !req->limbs)
        req->limbs = NEW(track_encoder *, s->limb_count);
    for (uint32_t i = 0; req->limbs && i < s->limb_count; i++) {
        const bool is_wanted = limbs && limbs[i] > 0;
        if (is_wanted == (req->limbs[i] != NULL))
            continue;
        if (!is_wanted)
            leaf_encoders_release(&t->leaf_encoders, i, w, &table->encoders);
        req->limbs[i] = is_wanted ? leaf_encoders_hold(&t->leaf_encoders, s, i, w, &table->encoders) : NULL;
        tree_lod_note_limb(t, i);
    }
    if (!limbs) {
        memory_free(req->limbs);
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
    t->requests.unseen += req->terms.unseen ? (uint32_t)change : 0;
    t->requests.joints += req->terms.format.layout.tier == TIER_NONE ? (uint32_t)change : 0;
    t->requests.by_rank[req->terms.rank] += (uint16_t)change;
}

void lod_request_set(lod_request *req, tree_lod *t, const lod_terms *terms, const float *limbs,
                     lod_table *table)
{
    hold_wood(req, t, terms, table);
    hold_limbs(req, t, limbs, table);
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
