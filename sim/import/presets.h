/* The .ls files in presets/, compiled in, in order of name. */
#pragma once

#include <stddef.h>

extern const size_t preset_count;
extern const char *const preset_names[];
extern const char *const preset_texts[];
