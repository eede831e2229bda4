/* Why a viewer's trees have the detail that they have, for a person who asks. */
#pragma once

#include "lod/viewer/viewer.h"

tree_inspection viewer_inspect(const viewer *v, const tree_lod *t);

typedef LIST(shown_tree) shown_tree_list;

/* Lists the trees of which anything shows, in any direction. Returns the distance out to which the list is
 * complete, which is 0 if the viewer has no occlusion. */
float viewer_list_shown(const viewer *v, shown_tree_list *out);
