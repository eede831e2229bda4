/* What a file holds, told by its content. Its name decides only where that is too broken to tell. */
#pragma once

#include <stdbool.h>

typedef enum file_kind {
    FILE_UNKNOWN, /* or unreadable, which the reader that tries it will say */
    FILE_SCENE,
    FILE_LSYSTEM,
    FILE_SCAN,
    FILE_MESH,
    FILE_STEMS,
    FILE_HEIGHTS,
    FILE_WIND,
    FILE_FOREIGN,
} file_kind;

/* For FILE_FOREIGN, `*advice` says what it is and what to do. */
file_kind file_kind_of(const char *path, const char **advice);

/* Whether it is a baked scene, or is named as one. Only scene_load() reads those. */
bool file_is_baked(const char *path);
