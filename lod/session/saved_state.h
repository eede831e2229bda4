/* A host's tick and snapshot as one run of bytes, for a game to keep in its own saves. See docs/state.md. */
#pragma once

#include "lod/session/host.h"

/* Both are for a stepped host whose log is in memory, between calls of host_serve(). `lead_ticks` is the
 * caller's own, from 0 to 1. */
void saved_state_write(session_host *h, double lead_ticks, buffer *out);

/* Nobody need vouch for `saved`. On failure the forest keeps its tick and edits. */
bool saved_state_read(session_host *h, bytes saved, double *lead_ticks, error *err);
