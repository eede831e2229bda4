#include "lod/error/policy.h"

#include <stdlib.h>
#include <string.h>

#include "proto/pose/skeleton.h"

/* Each of the distance policy's bands ends this share of the way to the end of the next. */
#define BAND_RATIO 0.7f

/* The margins of those that are offered keep the contract, with some to spare, over the trials of
 * `./dev bench --only policies`. The bands of `distance` are a setting that suits a moderate wind. */
static const struct {
    const char *name;
    bool offered; /* by the daemon */
    level_signal signal;
    float margin;
} policies[POLICY_KINDS] = {
    [POLICY_ERROR] = {"error", true, SIGNAL_LOSS_RMS, 1.1f},
    [POLICY_SPEED] = {"speed", true, SIGNAL_MOVEMENT_RMS, 12},
    [POLICY_L1] = {"l1", false, SIGNAL_LOSS_MEAN, 1.7f},
    [POLICY_PEAK] = {"peak", false, SIGNAL_LOSS_PEAK, 0.6f},
    [POLICY_DISTANCE] = {"distance", false, SIGNAL_LOSS_RMS, 400}, /* metres to the end of the trunk's band */
    [POLICY_FIXED] = {"fixed", false, SIGNAL_LOSS_RMS, 1},
    [POLICY_NONE] = {"none", false, SIGNAL_LOSS_RMS, 1},
};

bool policy_parse(const char *name, bool rivals, policy *out, error *err)
{
    const size_t length = strcspn(name, ":");
    for (policy_kind kind = 0; kind < POLICY_KINDS; kind++) {
        if (strlen(policies[kind].name) != length || strncmp(name, policies[kind].name, length) != 0 ||
            !(rivals || policies[kind].offered) || (kind != POLICY_FIXED && name[length]))
            continue;
        *out = (policy){.kind = kind};
        if (kind != POLICY_FIXED)
            return true;
        const char *level = name + length + (name[length] == ':');
        if (level[0] < '0' || level[0] >= '0' + SKELETON_MAX_LEVELS || level[1])
            return error_set(err, "the policy \"%s\" needs a level from 0 to %d, such as fixed:1", name,
                             SKELETON_MAX_LEVELS - 1);
        out->fixed_cut = level[0] - '0';
        return true;
    }
    return error_set(err, "there is no policy \"%s\"; use %s", name,
                     rivals ? "error, speed, l1, peak, distance, fixed:N or none" : "error or speed");
}

level_signal policy_signal(const policy *p)
{
    return policies[p->kind].signal;
}

float policy_margin(const policy *p)
{
    return policies[p->kind].margin * policy_caution(p);
}

float policy_error_share(const policy *p)
{
    /* `none` stands for the whole truth, so it gives up little to them either. */
    return p->kind == POLICY_NONE ? 0.15f : 1.0f;
}

bool policy_watches_motion(const policy *p)
{
    return p->kind < POLICY_DISTANCE;
}

int policy_cut_at(const policy *p, float distance_m)
{
    if (p->kind != POLICY_DISTANCE)
        return p->kind == POLICY_FIXED ? p->fixed_cut : SKELETON_MAX_LEVELS - 1;
    int cut = -1;
    float band_end_m = policy_margin(p);
    for (; distance_m < band_end_m && cut + 1 < SKELETON_MAX_LEVELS; cut++)
        band_end_m *= p->band_ratio > 0 ? p->band_ratio : BAND_RATIO;
    return cut;
}

float policy_reach_m(const policy *p)
{
    return p->kind == POLICY_DISTANCE ? policy_margin(p) : INFINITY;
}
