/* The part of an asset's materials that a rigged copy keeps. */
#include "sim/asset/asset.h"

#ifdef SOUGH_ASSIMP

#include <assimp/material.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "sim/import/asset/import.h"
#include "util/text/text.h"

enum {
    MAX_IMAGE_MIB = 64
};

static void keep_image(const void *bytes, size_t size, buffer *out)
{
    if (size > 4 && (memcmp(bytes, "\x89PNG", 4) == 0 || memcmp(bytes, "\xff\xd8\xff", 3) == 0))
        buffer_append(out, bytes, size);
}

static const struct aiTexture *embedded_texture(const struct aiScene *from, const char *name)
{
    const unsigned long index = *name == '*' ? strtoul(name + 1, NULL, 10) : from->mNumTextures;
    for (unsigned i = 0; i < from->mNumTextures; i++)
        if (i == index || strcmp(from->mTextures[i]->mFilename.data, name) == 0)
            return from->mTextures[i];
    return NULL;
}

static void read_image(const struct aiScene *from, const struct aiMaterial *m, enum aiTextureType type,
                       const char *path, buffer *out)
{
    struct aiString name;
    if (aiGetMaterialTexture(m, type, 0, &name, NULL, NULL, NULL, NULL, NULL, NULL) != aiReturn_SUCCESS)
        return;
    const struct aiTexture *embedded = embedded_texture(from, name.data);
    if (embedded) {
        /* With no height, the width counts the bytes of a file. */
        keep_image(embedded->pcData, embedded->mHeight ? 0 : embedded->mWidth, out);
        return;
    }
    char *beside = text_path_beside(path, name.data);
    struct stat status;
    size_t size = 0;
    unsigned char *bytes = stat(beside, &status) == 0 && S_ISREG(status.st_mode)
                               ? text_load_bytes(beside, MAX_IMAGE_MIB, &size, &(error){0})
                               : NULL;
    if (bytes)
        keep_image(bytes, size, out);
    FREE_ALL(bytes, beside);
}

static float share_of(const struct aiMaterial *m, const char *key, float otherwise)
{
    ai_real value;
    return aiGetMaterialFloatArray(m, key, 0, 0, &value, NULL) == aiReturn_SUCCESS && isfinite(value)
               ? clampf(value, 0, 1)
               : otherwise;
}

static asset_material read_material(const struct aiMaterial *m)
{
    struct aiString name = {0}, alpha_mode = {0};
    struct aiColor4D color = {1, 1, 1, 1};
    int two_sided = 0;
    aiGetMaterialString(m, AI_MATKEY_NAME, &name);
    aiGetMaterialString(m, "$mat.gltf.alphaMode", 0, 0, &alpha_mode);
    aiGetMaterialColor(m, AI_MATKEY_COLOR_DIFFUSE, &color);
    aiGetMaterialIntegerArray(m, AI_MATKEY_TWOSIDED, &two_sided, NULL);
    asset_material out = {
        .color = {clampf(color.r, 0, 1), clampf(color.g, 0, 1), clampf(color.b, 0, 1), clampf(color.a, 0, 1)},
        .roughness = share_of(m, "$mat.roughnessFactor", 0.9f),
        .alpha_cutoff = share_of(m, "$mat.gltf.alphaCutoff", 0.5f),
        .masked = strcmp(alpha_mode.data, "MASK") == 0 || aiGetMaterialTextureCount(m, aiTextureType_OPACITY),
        .blended = strcmp(alpha_mode.data, "BLEND") == 0,
        .double_sided = two_sided & 0xff,
    };
    snprintf(out.name, sizeof out.name, "%.63s", name.data);
    return out;
}

void import_materials(const struct aiScene *from, const char *path, bool with_images, asset *out)
{
    for (unsigned i = 0; i < from->mNumMaterials; i++) {
        asset_material material = read_material(from->mMaterials[i]);
        if (with_images) {
            read_image(from, from->mMaterials[i], aiTextureType_DIFFUSE, path, &material.color_image);
            read_image(from, from->mMaterials[i], aiTextureType_NORMALS, path, &material.normal_image);
        }
        LIST_PUSH(out->materials, material);
    }
}

#endif
