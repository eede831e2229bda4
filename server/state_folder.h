/* The paths that go with --state-folder. */
#pragma once

#include <limits.h>
#include <stdint.h>

/* Where a program of this user, or of this systemd service, keeps its state. */
void state_folder_default(char out[PATH_MAX]);

/* A scene's state file, such as FOLDER/grove-00c0ffee00c0ffee.db. A state file holds only one world, and two
 * scenes may be of the same world, so the name has both the scene's file name and the world's id. */
void state_folder_file(const char *folder, const char *scene_path, uint64_t world_id, char out[PATH_MAX]);
