/* Models as GLB. Each is built once, when first asked for, on neither the loop's thread nor the tick's. */
#pragma once

#include <uv.h>

#include "proto/wire/request.h"
#include "sim/scene/scene.h"

/* Called on the loop's thread. Takes ownership of `answer`. */
typedef void meshes_send(void *context, uint64_t connection, buffer answer);

typedef struct meshes {
    const scene *scene;
    uv_loop_t *loop;
    meshes_send *send;
    void *context;
    struct mesh_slot **slots; /* by model, then by options */
} meshes;

void meshes_init(meshes *m, const scene *s, uv_loop_t *loop, meshes_send *send, void *context);

/* Answers now or later, unless it fails here. */
bool meshes_request(meshes *m, uint64_t connection, const request *r, error *err);

/* Only once the loop has ended. */
void meshes_free(meshes *m);
