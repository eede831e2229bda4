#include "clients/cli/eval/rivals.h"

#include <math.h>
#include <string.h>

/* These bands suit a moderate wind. */
#define TRUNK_REACH_M 400.0f
#define BAND_RATIO 0.7f

policy rival_with_bands(float ratio)
{
    policy p = {.level_reach_m[0] = TRUNK_REACH_M};
    for (int level = 1; level < SKELETON_MAX_LEVELS; level++)
        p.level_reach_m[level] = p.level_reach_m[level - 1] * ratio;
    return p;
}

static policy with_fixed_cut(int cut)
{
    policy p = {.margin = 1};
    for (int level = 0; level <= cut; level++)
        p.level_reach_m[level] = INFINITY;
    return p;
}

bool rival_parse(const char *name, policy *out, error *err)
{
    if (strcmp(name, "l1") == 0) {
        *out = (policy){SIGNAL_LOSS_MEAN, .margin = 1.7f};
    } else if (strcmp(name, "peak") == 0) {
        *out = (policy){SIGNAL_LOSS_PEAK, .margin = 0.6f};
    } else if (strcmp(name, "distance") == 0) {
        *out = rival_with_bands(BAND_RATIO);
    } else if (strcmp(name, "none") == 0) {
        /* It stands for the whole truth, so it gives up little to packing either. */
        *out = with_fixed_cut(SKELETON_MAX_LEVELS - 1);
        out->error_share = 0.15f;
    } else if (strcmp(name, "fixed") == 0 || strncmp(name, "fixed:", 6) == 0) {
        if (strlen(name) != 7 || name[6] < '0' || name[6] >= '0' + SKELETON_MAX_LEVELS)
            return error_set(err, "the policy \"%s\" needs a level from 0 to %d, such as fixed:1", name,
                             SKELETON_MAX_LEVELS - 1);
        *out = with_fixed_cut(name[6] - '0');
    } else if (!policy_parse(name, out, err)) {
        return error_set(
            err, "there is no policy \"%s\"; use error, speed, l1, peak, distance, fixed:N or none", name);
    }
    return true;
}
