/* What the three stages of an edit share: its check, its wait, and its application. */
#pragma once

#include "lod/tick/state.h"

static inline bool edit_is_field(edit_kind kind)
{
    return kind >= EDIT_GUST && kind <= EDIT_ATTRACTOR;
}

static inline bool edit_names_tree(const edit *e)
{
    return e->tree != EDIT_NO_ID && e->kind != EDIT_PLANT;
}

/* A copy owns its bulk. */
edit edit_copy(const edit *e);
void edit_free_copy(const edit *e);

bool edit_add_mesh(static_meshes *set, const edit *e, error *err);
void ticker_apply_edit(ticker *t, const edit *e, bool ours);

/* No change that is yet to come will begin before `settled_tick`. */
void ticker_change_wind(ticker *t, const edit *e, uint64_t settled_tick);
