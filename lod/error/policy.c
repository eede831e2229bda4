#include "lod/error/policy.h"

#include <string.h>

bool policy_parse(const char *name, policy *out, error *err)
{
    const bool is_speed = strcmp(name, "speed") == 0;
    *out = is_speed ? (policy){SIGNAL_MOVEMENT_RMS, .margin = TUNING.speed_margin} : (policy){0};
    return is_speed || strcmp(name, "error") == 0 ||
           error_set(err, "there is no policy \"%s\"; use error or speed", name);
}

int policy_cut_at(const policy *p, float distance_m)
{
    int cut = -1;
    while (cut + 1 < SKELETON_MAX_LEVELS && distance_m < p->level_reach_m[cut + 1] * policy_caution(p))
        cut++;
    return cut;
}
