/* Colliders, grabs and queries, and their answers. Each struct travels as its words. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/messages.h"
#include "proto/wire/msgpack_read.h"
#include "proto/wire/msgpack_write.h"

enum {
    WIRE_MAX_COLLIDERS = 64, /* of one client */
    WIRE_MAX_GRABS = 16,
    WIRE_MAX_RAYS = 2048, /* in one request */
    WIRE_MAX_OVERLAP_HITS = 1024,
};

#define WIRE_MAX_COLLIDER_M 50.0f
#define WIRE_MAX_COLLIDER_N 1e7f
#define WIRE_MAX_GRAB_N 1e6f
#define WIRE_MAX_RAY_M 2000.0f
#define WIRE_MAX_OVERLAP_M 64.0f
#define WIRE_LEAST_ACCURACY_M 0.001f

/* In the order of hit_kind, less its first. */
#define WIRE_HIT_KINDS "wood|leaf|debris|ground|mesh"

typedef struct wire_collider {
    uint32_t id, shape; /* sphere, capsule or box */
    transform pose;
    vec3 half_m;
    float radius_m, friction;
} wire_collider;

typedef struct wire_grab {
    uint64_t tree;
    uint32_t id, joint;
    float along; /* the segment, from its base at 0 to its tip at 1 */
    vec3 goal_m;
    float most_n;
    uint32_t unused;
} wire_grab;

/* On one collider or grab, over the last tick. */
typedef struct wire_force {
    uint32_t id, is_grab;
    vec3 force_n, torque_nm;
} wire_force;

typedef struct wire_ray {
    vec3 origin_m, direction;
    float reach_m;
} wire_ray;

typedef struct wire_hit {
    uint64_t tree, mesh;
    uint32_t what, joint;
    int32_t leaf;
    float distance_m;
    vec3 point_m, normal;
    float accuracy_m;
    uint32_t piece; /* the joint at which debris was severed */
} wire_hit;

_Static_assert(sizeof(wire_collider) == 56 && sizeof(wire_grab) == 40 && sizeof(wire_force) == 32 &&
                   sizeof(wire_ray) == 28 && sizeof(wire_hit) == 64,
               "protocol 1 fixes these");

typedef struct wire_query {
    bytes rays; /* not aligned; none for an overlap */
    vec3 centre_m;
    float radius_m;
    double tick;     /* NaN means the present */
    uint64_t viewer; /* whose picture to meet, or 0 to go by `accuracy_m` */
    float accuracy_m;
    uint32_t kinds; /* a bit for each word of WIRE_HIT_KINDS */
    uint64_t tree;  /* these two are for a tree's geometry */
    bool of_leaves;
    bool of_light; /* along the rays, and not what they hit */
} wire_query;

typedef enum query_form {
    QUERY_OF_RAYS,
    QUERY_OF_SPHERE,
    QUERY_OF_TREE,
} query_form;

static inline wire_query wire_default_query(void)
{
    return (wire_query){.tick = NAN, .accuracy_m = 0.02f, .kinds = 31};
}

/* The most force that a collider has stated, or 0. `most_n` is empty, or has a float for each collider. */
float wire_collider_most_n(bytes most_n, size_t index);

bool wire_check_colliders(bytes items, bytes most_n, error *err);
bool wire_check_grabs(bytes items, error *err);
bool wire_check_query(const wire_query *q, query_form form, error *err);

void wire_put_query(packer *p, const wire_query *q, query_form form);
void wire_take_query(const fields *f, query_form form, wire_query *out);

/* `total` counts those that an overlap left out too. */
void wire_write_hits(buffer *out, uint64_t id, uint64_t tick, const wire_hit *hits, size_t count,
                     size_t total);

void wire_write_light(buffer *out, uint64_t id, uint64_t tick, const float *shares, size_t count);

/* `left_out` counts the colliders and grabs that did not act on all that they reached. */
void wire_write_forces(buffer *out, uint64_t tick, const wire_force *forces, size_t count, uint32_t left_out);
