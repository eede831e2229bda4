#include "sim/wind/settings.h"

#include "proto/base/vec.h"

#define GRASS_ROUGHNESS_M 0.03f
#define REFERENCE_HEIGHT_M 10.0f

/* A canopy's displacement and roughness as shares of its height, and how fast the wind dies inside it. */
#define CANOPY_DISPLACEMENT 0.66f
#define CANOPY_ROUGHNESS 0.123f
#define CANOPY_ATTENUATION 1.0f

float wind_profile(const wind_settings *settings, float height_m)
{
    height_m = maxf(height_m, 0);
    if (settings->canopy_height_m <= 0)
        return log1pf(height_m / GRASS_ROUGHNESS_M) / log1pf(REFERENCE_HEIGHT_M / GRASS_ROUGHNESS_M);
    const float share = height_m / settings->canopy_height_m;
    if (share < 1)
        return expf(CANOPY_ATTENUATION * (share - 1));
    return logf((share - CANOPY_DISPLACEMENT) / CANOPY_ROUGHNESS) /
           logf((1 - CANOPY_DISPLACEMENT) / CANOPY_ROUGHNESS);
}
