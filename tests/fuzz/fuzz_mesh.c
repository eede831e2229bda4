/* Our code on top of Assimp. Raw bytes would only fuzz Assimp, so the input is written as a well-formed GLB
 * whose triangles, bones and weights are anything at all.
 *
 * Input: the number of bones, the scale's power of ten, 4 bytes a bone (parent, x, y, z), and then 5 a corner
 * (x, y, z, bone, weight). */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "sim/import/mesh_file.h"
#include "tests/fuzz/grown.h"

enum {
    MOST_BONES = 16,
    BONE_BYTES = 4,
    CORNER_BYTES = 5,
    BIND_BYTES = MOST_BONES * 16 * (int)sizeof(float),
};

typedef struct corner {
    float position[3], weights[4];
    uint8_t bones[4];
} corner;

__attribute__((format(printf, 2, 3))) static void print(buffer *out, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    buffer_append(out, text, (size_t)vsnprintf(text, sizeof text, format, arguments));
    va_end(arguments);
}

static void write_bones(buffer *json, const uint8_t *bones, size_t count, float unit_m)
{
    for (size_t i = 0; i < count; i++) {
        const int8_t *b = (const int8_t *)bones + BONE_BYTES * i;
        print(json, ",{\"name\":\"b%zu\",\"translation\":[%g,%g,%g]", i, b[1] * unit_m, b[2] * unit_m,
              b[3] * unit_m);
        size_t children = 0;
        for (size_t k = i + 1; k < count; k++)
            if (bones[BONE_BYTES * k] % k == i)
                print(json, "%s%zu", children++ ? "," : ",\"children\":[", k + 1);
        print(json, "%s}", children ? "]" : "");
    }
    print(json, "]");
    for (size_t i = 0; i < count; i++)
        print(json, "%s%zu%s", i ? "," : ",\"skins\":[{\"inverseBindMatrices\":3,\"joints\":[", i + 1,
              i + 1 == count ? "]}]" : "");
}

static buffer write_json(const uint8_t *bones, size_t bone_count, size_t corners, float unit_m)
{
    buffer json = {0};
    print(&json,
          "{\"asset\":{\"version\":\"2.0\"},\"scene\":0,\"scenes\":[{\"nodes\":[0%s]}],"
          "\"buffers\":[{\"byteLength\":%zu}],"
          "\"bufferViews\":[{\"buffer\":0,\"byteLength\":%zu,\"byteStride\":%zu},"
          "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%d}],\"accessors\":["
          "{\"bufferView\":0,\"componentType\":5126,\"count\":%zu,\"type\":\"VEC3\"},"
          "{\"bufferView\":0,\"byteOffset\":12,\"componentType\":5126,\"count\":%zu,\"type\":\"VEC4\"},"
          "{\"bufferView\":0,\"byteOffset\":28,\"componentType\":5121,\"count\":%zu,\"type\":\"VEC4\"},"
          "{\"bufferView\":1,\"componentType\":5126,\"count\":%d,\"type\":\"MAT4\"}],"
          "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0%s}}]}],\"nodes\":[{\"mesh\":0%s}",
          bone_count ? ",1" : "", corners * sizeof(corner) + BIND_BYTES, corners * sizeof(corner),
          sizeof(corner), corners * sizeof(corner), BIND_BYTES, corners, corners, corners, MOST_BONES,
          bone_count ? ",\"WEIGHTS_0\":1,\"JOINTS_0\":2" : "", bone_count ? ",\"skin\":0" : "");
    write_bones(&json, bones, bone_count, unit_m);
    print(&json, "}%*s", (int)(3 - json.size % 4), "");
    return json;
}

static buffer write_glb(const uint8_t *data, size_t bone_count, size_t corners, float unit_m)
{
    buffer json = write_json(data, bone_count, corners, unit_m), glb = {0};
    const uint32_t binary_size = (uint32_t)(corners * sizeof(corner) + BIND_BYTES),
                   json_size = (uint32_t)json.size;
    buffer_append(&glb, (uint32_t[]){0x46546c67, 2, 28 + json_size + binary_size, json_size, 0x4e4f534a}, 20);
    buffer_append(&glb, json.data, json.size);
    buffer_append(&glb, (uint32_t[]){binary_size, 0x004e4942}, 8);
    for (size_t i = 0; i < corners; i++) {
        const uint8_t *at = data + BONE_BYTES * bone_count + CORNER_BYTES * i;
        const float weight = (float)at[4] / 255;
        const size_t bones = bone_count ? bone_count : 1;
        const corner c = {
            {(int8_t)at[0] * unit_m, at[1] == 255 ? NAN : at[1] * unit_m, (int8_t)at[2] * unit_m},
            {weight, 1 - weight},
            {(uint8_t)(at[3] % 16 % bones), (uint8_t)(at[3] / 16 % bones)}};
        buffer_append(&glb, &c, sizeof c);
    }
    float binds[MOST_BONES][16] = {{0}};
    for (size_t i = 0; i < MOST_BONES; i++) {
        binds[i][0] = binds[i][5] = binds[i][10] = binds[i][15] = 1;
        const uint8_t *bone = data + BONE_BYTES * i;
        for (size_t axis = 0; axis < 3 && i < bone_count; axis++)
            binds[i][12 + axis] = (i ? binds[bone[0] % i][12 + axis] : 0) - (int8_t)bone[1 + axis] * unit_m;
    }
    buffer_append(&glb, binds, sizeof binds);
    buffer_free(&json);
    return glb;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const size_t bone_count = size ? data[0] % MOST_BONES : 0, head = 2 + BONE_BYTES * bone_count;
    const size_t corners = size > head ? (size - head) / CORNER_BYTES / 3 * 3 : 0;
    if (corners == 0)
        return 0;
    buffer glb = write_glb(data + 2, bone_count, corners, 0.05f * powf(10, (float)((int8_t)data[1] % 36)));
    const fuzz_file file = fuzz_file_open(glb.data, glb.size);
    buffer_free(&glb);

    error err = {0};
    triangle_mesh mesh;
    if (fuzz_outcome(mesh_file_load(file.path, &mesh, &err), &err)) {
        for (size_t i = 0; i < 3 * (size_t)mesh.triangle_count; i++)
            FUZZ_REQUIRE(mesh.indices[i] < mesh.vertex_count &&
                         vec3_is_finite(mesh.positions_m[mesh.indices[i]]));
        triangle_mesh_free(&mesh);
    }
    fuzz_grow(file.path, &(species_choices){0});
    soft_choices soft = soft_no_choices();
    soft.kind = 1 + (size % 2 ? SOFT_CLOTH : SOFT_LATTICE);
    soft.elements = 100;
    fuzz_grow(file.path, &(species_choices){.soft = &soft});
    fuzz_file_close(&file);
    return 0;
}
