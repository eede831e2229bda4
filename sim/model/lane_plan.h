/* Chooses the row and the lane of each joint of a skeleton. */
#pragma once

#include "sim/kernel/lanes.h"

/* The caller frees it with lane_plan_free(), which also takes NULL. */
lane_plan *lane_plan_new(const skeleton *s);
void lane_plan_free(lane_plan *plan);

/* Used by lane_plan_new(), once the joints have their slots. The caller frees the tasks. */
schedule schedule_new(const lane_plan *plan, uint32_t cut, bool loaded);
