#include "sim/export/asset_glb.h"

#include <string.h>

#include "sim/export/rig.h"
#include "sim/model/nearest.h"

static int32_t *find_heirs(const skeleton *s)
{
    int32_t *heirs = NEW(int32_t, s->joint_count);
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const int32_t parent = s->joints[i].parent;
        heirs[i] = -1;
        if (parent >= 0 && s->joints[parent].level == s->joints[i].level && heirs[parent] < 0)
            heirs[parent] = (int32_t)i;
    }
    return heirs;
}

/* Each joint's hold fades over half a segment either side of it. */
static void weigh_vertex(const skeleton *s, const int32_t *heirs, uint32_t joint, bool is_leaf,
                         asset_vertex *v)
{
    float share = share_along(s->joints[joint].base_m, s->joints[joint].tip_m, v->position_m);
    if (share == 1 && heirs[joint] >= 0 && !is_leaf) {
        joint = (uint32_t)heirs[joint];
        share = share_along(s->joints[joint].base_m, s->joints[joint].tip_m, v->position_m);
    }
    const int32_t other = is_leaf ? -1 : share < 0.5f ? s->joints[joint].parent : heirs[joint];
    const float fade = other < 0 ? 0 : fabsf(share - 0.5f);
    memcpy(v->bones, (uint16_t[ASSET_INFLUENCES]){(uint16_t)joint, (uint16_t)(fade > 0 ? other : 0)},
           sizeof v->bones);
    memcpy(v->weights, (float[ASSET_INFLUENCES]){1 - fade, fade}, sizeof v->weights);
}

static asset_vertex *skin_vertices(const asset *a, const uint32_t *segment_of_vertex, const scene_model *m,
                                   float scale)
{
    asset_vertex *vertices = memory_copy(a->vertices.items, a->vertices.count, sizeof *vertices);
    int32_t *heirs = find_heirs(&m->model->skeleton);
    LIST_EACH(const asset_part, part, a->parts)
        for (uint32_t i = part->first_vertex; i < part->first_vertex + part->vertex_count; i++) {
            asset_vertex *v = &vertices[i];
            v->position_m = vec3_scale(v->position_m, scale);
            if (!a->bones.count || v->weights[0] == 0)
                weigh_vertex(&m->model->skeleton, heirs, m->joint_of_source[segment_of_vertex[i]],
                             part->is_leafy, v);
            else
                for (int k = 0; k < ASSET_INFLUENCES && v->weights[k] > 0; k++)
                    v->bones[k] = (uint16_t)m->joint_of_source[v->bones[k]];
        }
    free(heirs);
    return vertices;
}

static json_t *name_of(const char *text)
{
    json_t *name = json_string(text);
    return name ? name : json_string("");
}

static void add_material(gltf *g, const asset_material *m)
{
    json_t *surface = json_pack("{s[ffff] si sf}", "baseColorFactor", m->color[0], m->color[1], m->color[2],
                                m->color[3], "metallicFactor", 0, "roughnessFactor", m->roughness);
    json_t *material = json_pack("{so so sb ss}", "name", name_of(m->name), "pbrMetallicRoughness", surface,
                                 "doubleSided", m->double_sided, "alphaMode",
                                 m->masked    ? "MASK"
                                 : m->blended ? "BLEND"
                                              : "OPAQUE");
    if (m->masked)
        json_object_set_new(material, "alphaCutoff", json_real(m->alpha_cutoff));
    if (m->color_image.size)
        json_object_set_new(surface, "baseColorTexture",
                            json_pack("{si}", "index", gltf_add_image_file(g, &m->color_image, true)));
    if (m->normal_image.size)
        json_object_set_new(material, "normalTexture",
                            json_pack("{si}", "index", gltf_add_image_file(g, &m->normal_image, true)));
    gltf_add(g, "materials", material);
}

static json_t *add_part(gltf *g, const asset *a, const asset_part *part, const asset_vertex *vertices,
                        int first_material)
{
    const asset_vertex *v = vertices + part->first_vertex;
    const gltf_attribute attributes[] = {{"POSITION", &v->position_m, GLTF_FLOATS, 3},
                                         {"NORMAL", part->has_normals ? &v->normal : NULL, GLTF_FLOATS, 3},
                                         {"TEXCOORD_0", part->has_uvs ? v->uv : NULL, GLTF_FLOATS, 2},
                                         {"COLOR_0", part->has_colors ? v->color : NULL, GLTF_BYTES, 4},
                                         {"JOINTS_0", v->bones, GLTF_SHORTS, 4},
                                         {"WEIGHTS_0", v->weights, GLTF_FLOATS, 4}};
    uint32_t *indices = NEW(uint32_t, part->index_count);
    for (uint32_t i = 0; i < part->index_count; i++)
        indices[i] = a->indices.items[part->first_index + i] - part->first_vertex;
    json_t *primitive = gltf_add_primitive(
        g, &(gltf_primitive){attributes, COUNT_OF(attributes), part->vertex_count, sizeof *v, indices,
                             part->index_count, first_material + (int)part->material});
    free(indices);
    return primitive;
}

json_t *asset_add_primitives(gltf *g, const asset *a, const asset_vertex *vertices)
{
    const int first_material = gltf_count(g, "materials");
    LIST_EACH(asset_material, material, a->materials)
        add_material(g, material);
    json_t *primitives = json_array();
    LIST_EACH(asset_part, part, a->parts)
        json_array_append_new(primitives, add_part(g, a, part, vertices, first_material));
    return primitives;
}

bool asset_write_glb(const asset *a, const uint32_t *segment_of_vertex, const scene_model *m, float scale,
                     buffer *out, error *err)
{
    gltf g = gltf_begin();
    asset_vertex *vertices = skin_vertices(a, segment_of_vertex, m, scale);
    json_t *primitives = asset_add_primitives(&g, a, vertices), *root = json_pack("{ss}", "name", "tree");
    free(vertices);
    json_t *joints = rig_add_joints(&g, &m->model->skeleton, root);
    const int root_node = gltf_add(&g, "nodes", root),
              matrices = rig_add_bind_matrices(&g, &m->model->skeleton);
    gltf_add(&g, "meshes", json_pack("{so so}", "name", name_of(m->species), "primitives", primitives));
    gltf_add(
        &g, "skins",
        json_pack("{so si si}", "joints", joints, "skeleton", root_node, "inverseBindMatrices", matrices));
    const int mesh_node =
        gltf_add(&g, "nodes", json_pack("{so si si}", "name", name_of(m->species), "mesh", 0, "skin", 0));
    json_object_set_new(
        g.root, "scene",
        json_integer(gltf_add(&g, "scenes", json_pack("{s[ii]}", "nodes", root_node, mesh_node))));
    return gltf_finish(&g, out, err);
}
