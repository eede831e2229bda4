#include "sim/export/rig.h"

#include <string.h>

#include "proto/base/memory.h"

static joint_bind bind_of(const skeleton *s, int32_t joint)
{
    return s->binds && joint >= 0 ? s->binds[joint] : (joint_bind){QUAT_IDENTITY, {1, 1, 1}};
}

static vec3 divide(vec3 v, vec3 by)
{
    return (vec3){v.x / by.x, v.y / by.y, v.z / by.z};
}

static vec3 into_frame(joint_bind frame, vec3 v)
{
    return divide(quat_rotate(quat_inverse(frame.rotation), v), frame.scale);
}

quat rig_node_rotation(const skeleton *s, uint32_t joint, quat streamed)
{
    if (!s->binds)
        return streamed;
    return quat_unit(quat_mul(quat_inverse(bind_of(s, s->joints[joint].parent).rotation),
                              quat_mul(streamed, s->binds[joint].rotation)));
}

static void adopt(json_t *parent, int child)
{
    if (!json_object_get(parent, "children"))
        json_object_set_new(parent, "children", json_array());
    json_array_append_new(json_object_get(parent, "children"), json_integer(child));
}

json_t *rig_add_joints(gltf *g, const skeleton *s, json_t *root)
{
    const int first = gltf_count(g, "nodes");
    json_t *indices = json_array();
    const char *name = s->names;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        const joint_bind above = bind_of(s, j->parent);
        const vec3 offset_m = j->parent < 0 ? j->base_m : vec3_sub(j->base_m, s->joints[j->parent].base_m);
        json_t *node = json_pack("{so so}", "name", name ? json_string(name) : json_sprintf("joint_%u", i),
                                 "translation", json_vec3(into_frame(above, offset_m)));
        if (name) {
            const quat q = rig_node_rotation(s, i, QUAT_IDENTITY);
            json_object_update_new(node, json_pack("{s[ffff] so}", "rotation", q.x, q.y, q.z, q.w, "scale",
                                                   json_vec3(divide(s->binds[i].scale, above.scale))));
            name += strlen(name) + 1;
        }
        const int index = gltf_add(g, "nodes", node);
        adopt(j->parent < 0 ? root : json_array_get(json_object_get(g->root, "nodes"), first + j->parent),
              index);
        json_array_append_new(indices, json_integer(index));
    }
    return indices;
}

int rig_add_bind_matrices(gltf *g, const skeleton *s)
{
    typedef struct column {
        vec3 xyz;
        float w;
    } column;
    column *columns = NEW(column, (size_t)4 * s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const vec3 sources[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, vec3_scale(s->joints[i].base_m, -1)};
        for (size_t k = 0; k < 4; k++)
            columns[(size_t)4 * i + k] = (column){into_frame(bind_of(s, (int32_t)i), sources[k]), k == 3};
    }
    const int accessor = gltf_add_accessor(
        g, &(gltf_items){columns, s->joint_count, 4 * sizeof(column), GLTF_FLOATS, .width = 16});
    free(columns);
    return accessor;
}
