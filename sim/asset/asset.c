#include "sim/asset/asset.h"

void asset_move(asset *a, quat turn, float factor, vec3 shift_m)
{
    LIST_EACH(asset_vertex, v, a->vertices) {
        v->position_m = vec3_add_scaled(shift_m, quat_rotate(turn, v->position_m), factor);
        v->normal = quat_rotate(turn, v->normal);
    }
    LIST_EACH(asset_bone, bone, a->bones) {
        bone->position_m = vec3_add_scaled(shift_m, quat_rotate(turn, bone->position_m), factor);
        bone->rotation = quat_mul(turn, bone->rotation);
        bone->scale = vec3_scale(bone->scale, factor);
    }
}

static buffer copy_of(buffer b)
{
    return (buffer){
        .data = b.size ? memory_copy(b.data, b.size, 1) : NULL, .size = b.size, .capacity = b.size};
}

asset asset_copy(const asset *a)
{
    asset copy = {0};
    LIST_EACH(const asset_vertex, v, a->vertices)
        LIST_PUSH(copy.vertices, *v);
    LIST_EACH(const uint32_t, index, a->indices)
        LIST_PUSH(copy.indices, *index);
    LIST_EACH(asset_part, part, a->parts)
        LIST_PUSH(copy.parts, *part);
    LIST_EACH(asset_material, material, a->materials) {
        asset_material m = *material;
        m.color_image = copy_of(m.color_image);
        m.normal_image = copy_of(m.normal_image);
        LIST_PUSH(copy.materials, m);
    }
    return copy;
}

void asset_finish_as_one(asset *a, vec3 color, bool has_colors)
{
    asset_vertex *v = a->vertices.items;
    for (size_t i = 0; v && i < a->indices.count; i += 3) {
        const uint32_t *c = a->indices.items + i;
        const vec3 normal = vec3_cross(vec3_sub(v[c[1]].position_m, v[c[0]].position_m),
                                       vec3_sub(v[c[2]].position_m, v[c[0]].position_m));
        for (int k = 0; k < 3; k++)
            v[c[k]].normal = vec3_add(v[c[k]].normal, normal);
    }
    for (size_t i = 0; v && i < a->vertices.count; i++)
        v[i].normal = vec3_unit(v[i].normal, VEC3_UP);
    LIST_PUSH(a->materials,
              (asset_material){"plant", {color.x, color.y, color.z, 1}, 0.85f, .double_sided = true});
    LIST_PUSH(a->parts, (asset_part){"plant", .vertex_count = (uint32_t)a->vertices.count,
                                     .index_count = (uint32_t)a->indices.count, .has_normals = true,
                                     .has_colors = has_colors});
}

void asset_box(const asset *a, vec3 *low_m, vec3 *high_m)
{
    *low_m = *high_m = a->vertices.items[0].position_m;
    for (size_t i = 1; i < a->vertices.count; i++) {
        *low_m = vec3_min(*low_m, a->vertices.items[i].position_m);
        *high_m = vec3_max(*high_m, a->vertices.items[i].position_m);
    }
}

void asset_free(asset *a)
{
    LIST_EACH(asset_material, material, a->materials) {
        buffer_free(&material->color_image);
        buffer_free(&material->normal_image);
    }
    LIST_EACH(const asset_bone, bone, a->bones)
        memory_free(bone->name);
    FREE_ALL(a->vertices.items, a->indices.items, a->parts.items, a->materials.items, a->bones.items);
    *a = (asset){0};
}
