/* A folder of saved models, one file each. It only saves time, so its faults are warnings. */
#pragma once

#include <sough.h>

#include "proto/base/memory.h"

typedef LIST(sough_saved_model) saved_models;

/* Makes the folder if need be. The caller frees the result with cache_free(). */
saved_models cache_read(const char *folder);
void cache_free(saved_models *models);

/* Keeps the data of a SOUGH_EVENT_MODEL or SOUGH_EVENT_ASSET, if it has any. */
void cache_write(const char *folder, const sough_event *model);
