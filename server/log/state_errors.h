/* What is said of a state file of either format. Each returns false. */
#pragma once

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "server/log/file_log.h"

static inline bool state_is_damaged(const char *path, const char *cause, error *err)
{
    return error_at(err, path, 0,
                    "the state file is damaged (%s); restore a backup, or move it aside to start afresh",
                    cause);
}

static inline bool state_is_foreign(const char *path, error *err)
{
    return error_at(err, path, 0, "this is not a state file of sough; give another path");
}

static inline bool state_system_failed(const char *path, int number, error *err)
{
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        return error_at(err, path, 0,
                        "the disk is full (%s), so this was not stored; make room and try again",
                        strerror(number));
    return error_at(err, path, 0, "%s; check that its folder exists and can be written", strerror(number));
}

static inline bool state_is_of_another_world(const file_log_def *def, uint64_t id, const char *name,
                                             error *err)
{
    return error_at(err, def->path, 0,
                    "the state file is of another world, \"%.80s\" (%016" PRIx64
                    "), not of \"%.80s\" (%016" PRIx64 "); serve that one, or give another path",
                    name, id, def->world_name, def->world_id);
}
