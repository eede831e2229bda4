/* Every viewer, in order of id. A zeroed list is empty. */
#pragma once

#include "lod/viewer/viewer.h"

typedef LIST(viewer *) viewer_list;

viewer *viewer_list_find(const viewer_list *viewers, uint64_t id);
void viewer_list_add(viewer_list *viewers, viewer *v);
void viewer_list_remove(viewer_list *viewers, const viewer *v);

/* Whether a viewer before this place in the list is sent loose leaves, and is within `distance_m` of that
 * one. */
bool viewer_list_has_earlier_near(const viewer_list *viewers, size_t place, float distance_m);
