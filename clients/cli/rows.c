#include "clients/cli/rows.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

bool rows_open(rows *r, const char *path, error *err)
{
    *r = (rows){.file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w"), .path = path};
    if (!r->file)
        return error_at(err, path, 0, "cannot be written: %s", strerror(errno));
    fputs("tick,tree,joint,parent,level,x,y,z\n", r->file);
    return true;
}

bool rows_write_tree(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                     const transform *joints)
{
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        const vec3 tip_m = pose_point(s, place, joints, i, joint->tip_m);
        fprintf(r->file, "%" PRIu64 ",%" PRIu64 ",%" PRIu32 ",%" PRId32 ",%" PRIu32 ",%.5f,%.5f,%.5f\n", tick,
                place->id, i, joint->parent, joint->level, tip_m.x, tip_m.y, tip_m.z);
    }
    return !ferror(r->file);
}

bool rows_close(rows *r, error *err)
{
    const bool lost = ferror(r->file);
    const bool closed = (r->file == stdout ? fflush(r->file) : fclose(r->file)) == 0;
    r->file = NULL;
    return (closed && !lost) || error_at(err, r->path, 0, "was not written in full: %s", strerror(errno));
}
