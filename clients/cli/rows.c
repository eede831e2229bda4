#include "clients/cli/rows.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static bool open_with(rows *r, const char *path, const char *header, error *err)
{
    *r = (rows){.file = strcmp(path, "-") == 0 ? stdout : fopen(path, "w"), .path = path};
    if (!r->file)
        return error_at(err, path, 0, "cannot be written: %s", strerror(errno));
    fputs(header, r->file);
    return true;
}

/* In doubles, since a float has steps of 8 mm at 100 km. */
typedef struct world_point {
    double x, y, z;
} world_point;

static world_point in_world(const placement *place, vec3 from_foot_m)
{
    const vec3 foot_m = place->position_m;
    return (world_point){(double)foot_m.x + from_foot_m.x, (double)foot_m.y + from_foot_m.y,
                         (double)foot_m.z + from_foot_m.z};
}

bool rows_open(rows *r, const char *path, error *err)
{
    return open_with(r, path, "tick,tree,joint,parent,level,x,y,z\n", err);
}

bool rows_open_shapes(rows *r, const char *path, error *err)
{
    return open_with(r, path, "tick,tree,kind,index,joint,x0,y0,z0,x1,y1,z1,r0,r1,nx,ny,nz\n", err);
}

bool rows_write_shapes(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                       const transform *joints, const vec3 winds_m_s[SKELETON_ZONES], double time_s)
{
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        const world_point a = in_world(place, joints[i].position_m),
                          b = in_world(place, pose_point(s, place, joints, i, joint->tip_m));
        fprintf(r->file,
                "%" PRIu64 ",%" PRIu64 ",wood,%" PRIu32 ",%" PRIu32
                ",%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,,,\n",
                tick, place->id, i, i, a.x, a.y, a.z, b.x, b.y, b.z, joint->base_radius_m * place->scale,
                joint->tip_radius_m * place->scale);
    }
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        const leaf_hinge hinge = pose_particle(&s->air, leaf, joints[leaf->joint].rotation,
                                               winds_m_s[s->joints[leaf->joint].zone], time_s);
        const transform stalk = pose_leaf(s, place, joints, leaf, hinge);
        const world_point a = in_world(place, stalk.position_m),
                          b = in_world(place,
                                       transform_point(stalk, (vec3){0, leaf->length_m * place->scale, 0}));
        const vec3 n = quat_rotate(stalk.rotation, (vec3){0, 0, 1});
        const float half_m = 0.5f * leaf->width_m * place->scale;
        fprintf(r->file,
                "%" PRIu64 ",%" PRIu64 ",leaf,%" PRIu32 ",%" PRIu32
                ",%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,%.5f,%.4f,%.4f,%.4f\n",
                tick, place->id, i, leaf->joint, a.x, a.y, a.z, b.x, b.y, b.z, half_m, half_m, n.x, n.y, n.z);
    }
    return !ferror(r->file);
}

bool rows_write_tree(rows *r, uint64_t tick, const skeleton *s, const placement *place,
                     const transform *joints, const bool *gone)
{
    for (uint32_t i = 0; i < s->joint_count; i++) {
        if (gone && gone[i])
            continue;
        const skeleton_joint *joint = &s->joints[i];
        const world_point tip_m = in_world(place, pose_point(s, place, joints, i, joint->tip_m));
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
