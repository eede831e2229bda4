/* How one model looks, from which a daemon makes its meshes. */
#include <string.h>

#include "sim/asset/asset.h"
#include "sim/baked/parts.h"

enum {
    MOST_SURFACE_ITEMS = 1 << 16, /* parts, or materials */
    COLORS_SIZE = sizeof(tree_look) - offsetof(tree_look, bark_color),
};

_Static_assert(COLORS_SIZE == 44 && sizeof(asset_vertex) == 60, "the format holds these rows");

static void put_part(const packer *list, const asset_part *part)
{
    packer p = pack_map(list, 9);
    put_bin(&p, "name", part->name, strlen(part->name));
    put_unsigned(&p, "material", part->material);
    put_unsigned(&p, "first_vertex", part->first_vertex);
    put_unsigned(&p, "vertices", part->vertex_count);
    put_unsigned(&p, "first_index", part->first_index);
    put_unsigned(&p, "indices", part->index_count);
    put_flag(&p, "normals", part->has_normals);
    put_flag(&p, "uvs", part->has_uvs);
    put_flag(&p, "colors", part->has_colors);
}

static void put_material(const packer *list, const asset_material *m)
{
    packer p = pack_map(list, 9);
    put_bin(&p, "name", m->name, strlen(m->name));
    PUT_TABLE(&p, "color", m->color, 4);
    put_float(&p, "roughness", m->roughness);
    put_float(&p, "alpha_cutoff", m->alpha_cutoff);
    put_flag(&p, "masked", m->masked);
    put_flag(&p, "blended", m->blended);
    put_flag(&p, "double_sided", m->double_sided);
    put_bin(&p, "color_image", m->color_image.data, m->color_image.size);
    put_bin(&p, "normal_image", m->normal_image.data, m->normal_image.size);
}

void look_part_write(const scene_model *m, buffer *out)
{
    buffer content = {0};
    packer p = pack_begin(&content, "look");
    put_unsigned(&p, "bark", m->look.bark);
    put_unsigned(&p, "foliage", m->look.foliage);
    put_bin(&p, "colors", &m->look.bark_color, COLORS_SIZE);
    if (m->surface) {
        PUT_TABLE(&p, "vertices", m->surface->vertices.items, m->surface->vertices.count);
        put_array(&p, "materials", m->surface->materials.count);
        LIST_EACH(const asset_material, material, m->surface->materials)
            put_material(&p, material);
        put_array(&p, "parts", m->surface->parts.count);
        LIST_EACH(const asset_part, part, m->surface->parts)
            put_part(&p, part);
    }
    part_end(&p, out);
}

static void read_name(const fields *f, char *zeroed, size_t size)
{
    const bytes name = field_bin(f, "name", 1, size - 1);
    if (fields_ok(f) && name.size)
        memcpy(zeroed, name.data, name.size);
}

static buffer read_image(const fields *f, const char *key)
{
    const bytes file = field_bin(f, key, 1, UINT32_MAX);
    return fields_ok(f) && file.size
               ? (buffer){memory_copy(file.data, file.size, 1), file.size, file.size, false}
               : (buffer){0};
}

static asset_material read_material(const fields *f)
{
    asset_material m = {
        .masked = field_flag(f, "masked"), field_flag(f, "blended"), field_flag(f, "double_sided")};
    read_name(f, m.name, sizeof m.name);
    table_read_floats(f, "color", m.color, sizeof m.color, -1e6f, 1e6f);
    m.roughness = (float)field_number(f, "roughness", -1e6, 1e6);
    m.alpha_cutoff = (float)field_number(f, "alpha_cutoff", -1e6, 1e6);
    m.color_image = read_image(f, "color_image");
    m.normal_image = read_image(f, "normal_image");
    return m;
}

static asset_part read_part(const fields *f, const asset *a)
{
    asset_part part = {
        .has_normals = field_flag(f, "normals"), field_flag(f, "uvs"), field_flag(f, "colors")};
    read_name(f, part.name, sizeof part.name);
    part.material = (uint32_t)field_unsigned(f, "material", a->materials.count - 1);
    part.first_vertex = (uint32_t)field_unsigned(f, "first_vertex", a->vertices.count);
    part.vertex_count = (uint32_t)field_unsigned(f, "vertices", a->vertices.count - part.first_vertex);
    part.first_index = (uint32_t)field_unsigned(f, "first_index", a->indices.count);
    part.index_count = (uint32_t)field_unsigned(f, "indices", a->indices.count - part.first_index);
    if (part.first_index % 3 || part.index_count % 3)
        fields_fail(f, "a part of its surface is not of whole triangles");
    for (uint32_t i = 0; i < part.index_count && fields_ok(f); i++)
        if (a->indices.items[part.first_index + i] - part.first_vertex >= part.vertex_count)
            fields_fail(f, "a part of its surface names a vertex of another");
    return part;
}

/* Its triangles are those of the model. */
static bool read_surface(const fields *f, const soft_shape *shape, asset *a)
{
    a->vertices.items = NEW(asset_vertex, a->vertices.capacity = a->vertices.count = shape->vertex_count);
    a->indices.capacity = a->indices.count = 3 * (size_t)shape->triangle_count;
    a->indices.items = memory_copy(shape->triangles, a->indices.count, sizeof(uint32_t));
    table_read(f, "vertices", a->vertices.items, a->vertices.count * sizeof(asset_vertex));
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        a->vertices.items[i].position_m = shape->positions_m[i];
        floats_check(f, "a normal or a texture coordinate", &a->vertices.items[i].normal, 5, -1e30f, 1e30f);
    }
    const msgpack_object_array materials =
        value_array(f, field_needed(f, "materials"), "materials", 1, MOST_SURFACE_ITEMS);
    for (uint32_t i = 0; i < materials.size && fields_ok(f); i++) {
        const fields item = value_map(f, &materials.ptr[i], "materials");
        LIST_PUSH(a->materials, read_material(&item));
    }
    const msgpack_object_array parts =
        value_array(f, field_needed(f, "parts"), "parts", 1, MOST_SURFACE_ITEMS);
    for (uint32_t i = 0; i < parts.size && fields_ok(f); i++) {
        const fields item = value_map(f, &parts.ptr[i], "parts");
        LIST_PUSH(a->parts, read_part(&item, a));
    }
    return fields_ok(f);
}

bool look_part_read(const fields *f, scene_model *m)
{
    m->look.bark = (bark_kind)field_unsigned(f, "bark", BARK_PLATED);
    m->look.foliage = (foliage_kind)field_unsigned(f, "foliage", FOLIAGE_TUFT);
    if (!table_read_floats(f, "colors", (uint8_t *)&m->look + offsetof(tree_look, bark_color), COLORS_SIZE, 0,
                           3))
        return false;
    return !m->model->soft || read_surface(f, soft_model_shape(m->model), m->surface = NEW(asset, 1));
}
