/* One tree as rays meet it, piece by piece, for a client that holds no models. */
#pragma once

#include "proto/wire/geometry.h"
#include "sim/rules/query_job.h"

/* Answers a job that has begun. Fails if there is no such tree. Otherwise the caller frees `out->items`. */
bool tree_geometry_find(const query_job *job, world_rules *r, const tree_poser *poser, tree_geometry *out,
                        error *err);
