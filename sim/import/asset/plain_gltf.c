#include "sim/import/asset/plain_gltf.h"

#include <jansson.h>
#include <nettle/base64.h>
#include <string.h>

#include "sim/export/gltf.h"
#include "sim/import/asset/asset_file.h"
#include "util/text/text.h"

#define DATA_URI "data:application/octet-stream;base64,"

enum {
    MOST_INSTANCES = 200000,
};

typedef struct document {
    const char *path;
    json_t *root;
    buffer chunk;         /* of a GLB; borrowed */
    LIST(buffer) buffers; /* once they are needed */
    size_t instances;
    bool changed;
    error *err;
} document;

static size_t whole(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

static json_t *item(const document *d, const char *list, const json_t *index)
{
    return json_is_integer(index)
               ? json_array_get(json_object_get(d->root, list), (size_t)json_integer_value(index))
               : NULL;
}

static json_t *extension(const json_t *object, const char *name)
{
    return json_object_get(json_object_get(object, "extensions"), name);
}

static json_t *embed(const void *bytes, size_t size)
{
    char *uri = NEW(char, sizeof DATA_URI + BASE64_ENCODE_RAW_LENGTH(size));
    base64_encode_raw(stpcpy(uri, DATA_URI), size, bytes);
    json_t *embedded = json_pack("{ss sI}", "uri", uri, "byteLength", (json_int_t)size);
    free(uri);
    return embedded;
}

/* Loads each buffer and embeds it, since the new text has no folder. One that cannot be loaded is empty. */
static void begin_change(document *d)
{
    json_t *entry;
    size_t i;
    json_array_foreach(d->changed ? NULL : json_object_get(d->root, "buffers"), i, entry)
    {
        const char *uri = json_string_value(json_object_get(entry, "uri")),
                   *digits = uri ? strstr(uri, ";base64,") : NULL;
        buffer b = {0};
        if (digits) {
            struct base64_decode_ctx decoder;
            base64_decode_init(&decoder);
            b.data = NEW(uint8_t, strlen(digits));
            base64_decode_update(&decoder, &b.size, b.data, strlen(digits + 8), digits + 8);
        } else if (uri) {
            char *beside = text_path_beside(d->path, uri);
            b.data = text_load_bytes(beside, ASSET_MAX_FILE_MIB, &b.size, d->err);
            b.size = b.data ? b.size : 0;
            free(beside);
        } else {
            buffer_append(&b, d->chunk.data, d->chunk.size);
        }
        json_object_update_new(entry, embed(b.data, b.size));
        LIST_PUSH(d->buffers, b);
    }
    d->changed = true;
}

/* An accessor's numbers, `width` to an element. Returns NULL on failure. The caller frees. */
static float *read_floats(document *d, const json_t *accessor, size_t width)
{
    static const float largest[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
    begin_change(d);
    const json_t *view = item(d, "bufferViews", json_object_get(accessor, "bufferView"));
    const size_t type = whole(accessor, "componentType"), count = whole(accessor, "count"),
                 size = type == GLTF_FLOATS ? 4
                        : type > GLTF_BYTES ? 2
                                            : 1,
                 stride = whole(view, "byteStride") ? whole(view, "byteStride") : width * size,
                 start = whole(view, "byteOffset") + whole(accessor, "byteOffset");
    const buffer b =
        whole(view, "buffer") < d->buffers.count ? d->buffers.items[whole(view, "buffer")] : (buffer){0};
    if (!view || json_object_get(accessor, "sparse") ||
        (type != GLTF_FLOATS && (type < GLTF_SIGNED_BYTES || type > GLTF_SHORTS)) || !count ||
        count > b.size || start > b.size || stride > UINT8_MAX ||
        start + (count - 1) * stride + width * size > b.size) {
        error_at(d->err, d->path, 0,
                 "an accessor is sparse, or lies outside its buffer; export it again, with its .bin file");
        return NULL;
    }
    const bool is_share = json_is_true(json_object_get(accessor, "normalized"));
    float *values = NEW(float, count *width);
    for (size_t i = 0; i < count * width; i++) {
        const uint8_t *at = b.data + start + i / width * stride + i % width * size;
        if (type == GLTF_FLOATS) {
            memcpy(&values[i], at, size);
            continue;
        }
        const float bits = (float)(size == 1 ? at[0] : at[0] | at[1] << 8),
                    most = largest[type - GLTF_SIGNED_BYTES],
                    value = bits > most ? bits - 2 * (most + 1) : bits;
        values[i] = is_share ? maxf(value / most, -1) : value;
    }
    return values;
}

static bool make_floats(document *d, json_t *accessor)
{
    const char *type = json_string_value(json_object_get(accessor, "type"));
    const size_t width = 2 + (size_t)text_rank(type ? type : "", "VEC2 VEC3 VEC4"),
                 size = 4 * width * whole(accessor, "count");
    if (whole(accessor, "componentType") == GLTF_FLOATS || !json_object_get(accessor, "bufferView"))
        return true;
    float *values = read_floats(d, accessor, width);
    if (!values)
        return false;
    json_t *buffers = json_object_get(d->root, "buffers"), *views = json_object_get(d->root, "bufferViews");
    json_object_update_new(accessor,
                           json_pack("{sI si si sb}", "bufferView", (json_int_t)json_array_size(views),
                                     "byteOffset", 0, "componentType", GLTF_FLOATS, "normalized", false));
    json_array_append_new(views, json_pack("{sI sI}", "buffer", (json_int_t)json_array_size(buffers),
                                           "byteLength", (json_int_t)size));
    json_array_append_new(buffers, embed(values, size));
    free(values);
    return true;
}

static bool dequantize(document *d)
{
    json_t *mesh, *primitive, *index;
    const char *name;
    size_t i, k;
    json_array_foreach(json_object_get(d->root, "meshes"), i,
                       mesh) json_array_foreach(json_object_get(mesh, "primitives"), k, primitive)
        json_object_foreach(json_object_get(primitive, "attributes"), name,
                            index) if (text_rank(name, "POSITION NORMAL TANGENT TEXCOORD_0 WEIGHTS_0") >= 0 &&
                                       !make_floats(d, item(d, "accessors", index))) return false;
    return true;
}

/* Each instance becomes a child of the node. */
static bool spread_instances(document *d, json_t *nodes, json_t *node)
{
    static const char *const attributes[] = {"TRANSLATION", "ROTATION", "SCALE"}, *const keys[] = {
                                                                                      "translation",
                                                                                      "rotation", "scale"};
    const json_t *given = json_object_get(extension(node, "EXT_mesh_gpu_instancing"), "attributes");
    const size_t first = json_array_size(nodes);
    for (size_t k = 0; json_object_get(node, "mesh") && k < COUNT_OF(keys); k++) {
        const json_t *accessor = item(d, "accessors", json_object_get(given, attributes[k]));
        const size_t width = k == 1 ? 4 : 3, count = whole(accessor, "count");
        if (count > MOST_INSTANCES - d->instances)
            return error_at(d->err, d->path, 0,
                            "it has over the limit of %d instances; join them into one mesh", MOST_INSTANCES);
        float *values = accessor ? read_floats(d, accessor, width) : NULL;
        if (accessor && !values)
            return false;
        for (size_t i = 0; values && i < count; i++) {
            const float *v = values + i * width;
            if (first + i == json_array_size(nodes))
                json_array_append_new(nodes, json_pack("{sO sO*}", "mesh", json_object_get(node, "mesh"),
                                                       "name", json_object_get(node, "name")));
            json_object_set_new(json_array_get(nodes, first + i), keys[k],
                                json_pack(width == 4 ? "[ffff]" : "[fff]", v[0], v[1], v[2], v[width - 1]));
        }
        free(values);
    }
    if (json_array_size(nodes) > first && !json_object_get(node, "children"))
        json_object_set_new(node, "children", json_array());
    for (size_t i = first; i < json_array_size(nodes); i++, d->instances++) {
        json_array_append_new(json_object_get(node, "children"), json_integer((json_int_t)i));
        json_object_del(node, "mesh");
    }
    return true;
}

static bool make_plain(document *d)
{
    json_t *nodes = json_object_get(d->root, "nodes"), *entry;
    size_t i;
    json_array_foreach(json_object_get(d->root, "extensionsRequired"), i, entry)
    {
        const char *name = json_is_string(entry) ? json_string_value(entry) : "";
        if (!strstr(name, "material") && !strstr(name, "texture") && !strstr(name, "light") &&
            text_rank(name, "KHR_mesh_quantization EXT_mesh_gpu_instancing KHR_node_visibility "
                            "KHR_draco_mesh_compression") < 0)
            return error_at(d->err, d->path, 0,
                            "it needs the extension %s, which is not read; export it again without that",
                            text_quote(name).text);
    }
    /* glTF lets a skin leave its bind matrices out, but Assimp 5.2 crashes on one that does. */
    json_array_foreach(json_object_get(d->root, "skins"), i, entry) if (
        !json_object_get(entry, "inverseBindMatrices")) return error_at(d->err, d->path, 0,
                                                                        "a skin has no inverseBindMatrices; "
                                                                        "export it again with its bind pose");
    json_array_foreach(nodes, i, entry)
    {
        if (json_is_false(json_object_get(extension(entry, "KHR_node_visibility"), "visible"))) {
            begin_change(d);
            json_object_del(entry, "mesh");
            json_object_del(entry, "children");
        }
        if (!spread_instances(d, nodes, entry))
            return false;
    }
    return dequantize(d);
}

bool gltf_make_plain(const char *path, const unsigned char *bytes, size_t size, char **plain, error *err)
{
    document d = {path, .err = err};
    uint32_t length = (uint32_t)size;
    if (size >= 20 && memcmp(bytes, "glTF", 4) == 0) {
        memcpy(&length, bytes + 12, sizeof length);
        length = length > size - 20 ? 0 : length;
        if (size > (size_t)28 + length)
            d.chunk = (buffer){.data = (uint8_t *)bytes + 28 + length, .size = size - 28 - length};
        bytes += 20;
    }
    /* Assimp says what is wrong with a text that is not JSON. */
    char *text = text_decode(bytes, length);
    d.root = text ? json_loads(text, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const bool ok = make_plain(&d);
    *plain = ok && d.changed ? json_dumps(d.root, JSON_COMPACT) : NULL;
    LIST_EACH(buffer, b, d.buffers)
        free(b->data);
    FREE_ALL(d.buffers.items, text);
    json_decref(d.root);
    return ok;
}
