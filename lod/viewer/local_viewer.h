/* A viewer that sways locally sleeps, and costs next to nothing, until something that it could see is pushed
 * or falls. It then goes through a tick's stages like any other, for those trees alone. */
#pragma once

#include "lod/viewer/viewer.h"

/* Before the stages. Returns whether it takes part in them. */
bool local_viewer_wake(viewer *v);

/* After them, whether it took part or not. Different viewers may be in this at once. */
void local_viewer_finish(viewer *v);

/* How far from the truth its tolerance lets it draw a tree that it sways itself. */
float local_viewer_tolerance_m(const viewer *v, uint32_t tree);
