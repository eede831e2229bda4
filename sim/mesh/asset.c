#include "sim/mesh/asset.h"

void asset_move(asset *a, quat turn, float factor, vec3 shift_m)
{
    for (size_t i = 0; i < a->vertices.count; i++) {
        asset_vertex *v = &a->vertices.items[i];
        v->position_m = vec3_add_scaled(shift_m, quat_rotate(turn, v->position_m), factor);
        v->normal = quat_rotate(turn, v->normal);
    }
    for (size_t i = 0; i < a->bones.count; i++) {
        asset_bone *bone = &a->bones.items[i];
        bone->position_m = vec3_add_scaled(shift_m, quat_rotate(turn, bone->position_m), factor);
        bone->rotation = quat_mul(turn, bone->rotation);
        bone->scale = vec3_scale(bone->scale, factor);
    }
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
    for (size_t i = 0; i < a->materials.count; i++) {
        buffer_free(&a->materials.items[i].color_image);
        buffer_free(&a->materials.items[i].normal_image);
    }
    for (size_t i = 0; i < a->bones.count; i++)
        free(a->bones.items[i].name);
    free(a->vertices.items);
    free(a->indices.items);
    free(a->parts.items);
    free(a->materials.items);
    free(a->bones.items);
    *a = (asset){0};
}
