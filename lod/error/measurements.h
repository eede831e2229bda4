/* What is slow to find of a model, as a baked scene stores it: its shapes, and the results of its trials.
 * They are only a cache. Those of another SOLVER_VERSION, or that do not fit, are measured again. */
#pragma once

#include "lod/error/calibration.h"
#include "proto/wire/framing.h"

/* `out` must be empty. */
void measurements_write(const calibration *c, buffer *out);

/* Sets the shapes, speeds and profiles of a zeroed `out`. Nobody need vouch for `stored`. Returns false, and
 * leaves `out` zeroed, if it cannot be used. */
bool measurements_read(bytes stored, const tree_model *model, calibration *out);
