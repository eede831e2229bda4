#include "sim/export/gltf.h"

#include <string.h>

enum {
    LINEAR = 9729,
    LINEAR_MIPMAP_LINEAR = 9987,
    REPEAT = 10497,
    CLAMP_TO_EDGE = 33071,
    HEADERS_BYTES = 28, /* of the file and its two chunks */
};

gltf gltf_begin(void)
{
    return (gltf){
        .root = json_pack("{s{ss ss}}", "asset", "version", "2.0", "generator", "sough " SOUGH_VERSION)};
}

int gltf_count(const gltf *g, const char *list)
{
    return (int)json_array_size(json_object_get(g->root, list));
}

int gltf_add(gltf *g, const char *list, json_t *item)
{
    if (!json_object_get(g->root, list))
        json_object_set_new(g->root, list, json_array());
    g->failed |= json_array_append_new(json_object_get(g->root, list), item) != 0;
    return gltf_count(g, list) - 1;
}

static void pad(buffer *b, char filler)
{
    while (b->size % 4 && !b->failed)
        buffer_append(b, &filler, 1);
}

/* Makes a view of all that was appended since `start`. */
static int end_view(gltf *g, size_t start, int target)
{
    json_t *view = json_pack("{si sI sI}", "buffer", 0, "byteOffset", (json_int_t)start, "byteLength",
                             (json_int_t)(g->binary.size - start));
    if (target)
        json_object_set_new(view, "target", json_integer(target));
    pad(&g->binary, 0);
    return gltf_add(g, "bufferViews", view);
}

static json_t *extremes(const gltf_items *items, float (*pick)(float, float))
{
    json_t *array = json_array();
    for (int part = 0; part < items->width; part++) {
        float best = ((const float *)items->first)[part], value;
        for (size_t i = 1; i < items->count; i++) {
            memcpy(&value, (const char *)items->first + i * items->stride + part * sizeof value,
                   sizeof value);
            best = pick(best, value);
        }
        json_array_append_new(array, json_real(best));
    }
    return array;
}

int gltf_add_accessor(gltf *g, const gltf_items *items)
{
    static const char *const types[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    const size_t size = items->width * (items->component == GLTF_BYTES    ? 1
                                        : items->component == GLTF_SHORTS ? 2
                                                                          : 4);
    const size_t start = g->binary.size;
    uint8_t *packed = buffer_extend(&g->binary, items->count * size);
    for (size_t i = 0; packed && i < items->count; i++)
        memcpy(packed + i * size, (const char *)items->first + i * items->stride, size);
    json_t *accessor =
        json_pack("{si si sI ss}", "bufferView", end_view(g, start, items->target), "componentType",
                  items->component, "count", (json_int_t)items->count, "type", types[items->width]);
    if (items->component == GLTF_BYTES)
        json_object_set_new(accessor, "normalized", json_true());
    if (items->bounded) {
        json_object_set_new(accessor, "min", extremes(items, minf));
        json_object_set_new(accessor, "max", extremes(items, maxf));
    }
    return gltf_add(g, "accessors", accessor);
}

json_t *gltf_add_primitive(gltf *g, const gltf_primitive *p)
{
    json_t *attributes = json_object();
    for (const gltf_attribute *a = p->attributes; a < p->attributes + p->attribute_count; a++) {
        const gltf_items items = {a->first,
                                  p->vertex_count,
                                  p->vertex_size,
                                  a->component,
                                  a->width,
                                  GLTF_VERTICES,
                                  .bounded = a == p->attributes};
        if (a->first)
            json_object_set_new(attributes, a->name, json_integer(gltf_add_accessor(g, &items)));
    }
    /* Both ends are little-endian, so a small index's first two bytes are its value. */
    const int component = p->vertex_count < UINT16_MAX ? GLTF_SHORTS : GLTF_INTS;
    const int indices = gltf_add_accessor(
        g, &(gltf_items){p->indices, p->index_count, sizeof(uint32_t), component, 1, GLTF_INDICES, false});
    return json_pack("{so si si}", "attributes", attributes, "indices", indices, "material", p->material);
}

int gltf_add_texture(gltf *g, const image *picture, bool repeats)
{
    buffer png = {0};
    g->failed |= !image_write_png(picture, &png);
    const int texture = gltf_add_image_file(g, &png, repeats);
    buffer_free(&png);
    return texture;
}

int gltf_add_image_file(gltf *g, const buffer *png_or_jpeg, bool repeats)
{
    const size_t start = g->binary.size;
    const bool is_jpeg = png_or_jpeg->size && png_or_jpeg->data[0] == 0xff;
    buffer_append(&g->binary, png_or_jpeg->data, png_or_jpeg->size);
    const int view = end_view(g, start, 0), wrap = repeats ? REPEAT : CLAMP_TO_EDGE;
    const int source =
        gltf_add(g, "images",
                 json_pack("{si ss}", "bufferView", view, "mimeType", is_jpeg ? "image/jpeg" : "image/png"));
    const int sampler = gltf_add(g, "samplers",
                                 json_pack("{si si si si}", "magFilter", LINEAR, "minFilter",
                                           LINEAR_MIPMAP_LINEAR, "wrapS", wrap, "wrapT", wrap));
    return gltf_add(g, "textures", json_pack("{si si}", "source", source, "sampler", sampler));
}

static int append_json(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

static void append_chunk(buffer *out, const char kind[4], const buffer *content)
{
    buffer_append(out, &(uint32_t){(uint32_t)content->size}, 4);
    buffer_append(out, kind, 4);
    buffer_append(out, content->data, content->size);
}

bool gltf_finish(gltf *g, buffer *out, error *err)
{
    buffer text = {0};
    gltf_add(g, "buffers", json_pack("{sI}", "byteLength", (json_int_t)g->binary.size));
    g->failed |= json_dump_callback(g->root, append_json, &text, JSON_COMPACT | JSON_REAL_PRECISION(9)) != 0;
    pad(&text, ' ');
    const size_t total = HEADERS_BYTES + text.size + g->binary.size;
    const bool built = !g->failed && !text.failed && !g->binary.failed;
    if (built && total <= UINT32_MAX) {
        buffer_append(out, "glTF", 4);
        buffer_append(out, (uint32_t[]){2, (uint32_t)total}, 8);
        append_chunk(out, "JSON", &text);
        append_chunk(out, "BIN", &g->binary);
    }
    buffer_free(&text);
    buffer_free(&g->binary);
    json_decref(g->root);
    if (total > UINT32_MAX)
        return error_set(err, "the GLB would pass its format's limit of 4 GiB; export fewer trees or frames");
    return (built && !out->failed) ||
           error_set(err, "there is no memory for the GLB; export fewer trees or frames");
}
