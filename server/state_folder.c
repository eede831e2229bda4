#include "server/state_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

void state_folder_default(char out[PATH_MAX])
{
    const char *of_user = getenv("XDG_STATE_HOME"), *of_service = getenv("STATE_DIRECTORY");
    if (of_user && of_user[0] == '/') {
        snprintf(out, PATH_MAX, "%s/sough", of_user);
    } else if (of_service && of_service[0] == '/') {
        snprintf(out, PATH_MAX, "%.*s", (int)strcspn(of_service, ":"), of_service);
    } else {
        char home[PATH_MAX / 2];
        snprintf(out, PATH_MAX, "%s/.local/state/sough",
                 uv_os_homedir(home, &(size_t){sizeof home}) == 0 ? home : "");
    }
}

void state_folder_file(const char *folder, const char *scene_path, uint64_t world_id, char out[PATH_MAX])
{
    const char *name = basename(scene_path), *dot = strrchr(name, '.');
    snprintf(out, PATH_MAX, "%s/%.*s-%016" PRIx64 ".db", folder,
             (int)(dot ? (size_t)(dot - name) : strlen(name)), name, world_id);
}
