/* Who began each force field, so that a cancel can stop it. */
#pragma once

#include "sim/rules/state.h"

/* As the edit applies. */
void field_edits_add(world_rules *r, const edit *e, const force_field *field);

/* Whether a cancel finds a field blowing at `tick`. Daemons that share a log agree, however far each has got.
 */
bool field_edits_find(const world_rules *r, const edit *cancel, uint64_t tick);

/* As the cancel applies. */
void field_edits_stop(world_rules *r, const edit *cancel);
