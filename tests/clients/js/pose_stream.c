/* pose_stream TREE TICK < STREAM: writes that tree's joints, then its leaves, as the C SDK poses them. Each
 * is a position and a quaternion, in floats. A soft plant's vertices follow. */
#include <stdio.h>
#include <stdlib.h>

#include "clients/c/replica.h"

static bool write_pose(replica *r, uint64_t tree, double tick)
{
    drawn_pose posed;
    const leaf_hinge *hinges = replica_pose(r, tree, tick, &posed) ? replica_hinges(r, &posed) : NULL;
    if (!hinges)
        return false;
    const skeleton *s = posed.skeleton;
    fwrite(posed.joints, sizeof(transform), s->joint_count, stdout);
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const transform leaf = pose_leaf(s, posed.place, posed.joints, &s->leaves[i], hinges[i]);
        fwrite(&leaf, sizeof leaf, 1, stdout);
    }
    const size_t count = s->cage ? s->cage->vertex_count : 0;
    vec3 *points_m = calloc(count + 1, sizeof(vec3));
    const bool skinned = points_m && (!count || replica_skin(r, &posed, points_m, count));
    if (skinned)
        fwrite(points_m, sizeof(vec3), count, stdout);
    free(points_m);
    return skinned;
}

int main(int argc, char **argv)
{
    replica r = {0};
    uint8_t block[4096];
    bool ok = argc == 3;
    while (ok && !feof(stdin) && !ferror(stdin))
        ok = replica_feed(&r, block, fread(block, 1, sizeof block, stdin));
    ok = ok && write_pose(&r, strtoull(argv[1], NULL, 10), strtod(argv[2], NULL));
    if (!ok)
        fprintf(stderr, "pose_stream: no pose: %s\n", r.error.text);
    replica_free(&r);
    return !ok;
}
