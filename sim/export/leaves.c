#include "proto/base/random.h"
#include "sim/export/glb.h"
#include "sim/export/mesh.h"

/* How far a card's normal turns from its face toward the outside, so that a crown is lit as one mass. */
#define ROUNDING 1.4f
#define DEEPEST_SHADE 0.55f

static const uint32_t most_cards[MESH_DETAILS] = {SKELETON_MAX_LEAVES, 2500, 900, 300};

/* The leaves' mean place, and their RMS distance from it across and upward. */
typedef struct crown {
    vec3 centre_m;
    float across_m, up_m;
} crown;

static crown measure_crown(const skeleton *s)
{
    const float each = 1 / (float)s->leaf_count;
    crown c = {0};
    for (uint32_t i = 0; i < s->leaf_count; i++)
        c.centre_m = vec3_add_scaled(c.centre_m, s->leaves[i].position_m, each);
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const vec3 d = vec3_sub(s->leaves[i].position_m, c.centre_m);
        c.across_m += each * (d.x * d.x + d.z * d.z);
        c.up_m += each * d.y * d.y;
    }
    c.across_m = maxf(sqrtf(c.across_m), 0.01f);
    c.up_m = maxf(sqrtf(c.up_m), 0.01f);
    return c;
}

static void add_card(mesh *m, const skeleton_leaf *leaf, const crown *c, float size, random_stream *random)
{
    const vec3 d = vec3_sub(leaf->position_m, c->centre_m);
    const vec3 outward = {d.x / c->across_m, 0.6f * d.y / c->up_m + 0.4f, d.z / c->across_m};
    const vec3 face = quat_rotate(leaf->rotation, (vec3){0, 0, 1});
    /* The front is whichever side looks out of the crown. */
    const float front = vec3_dot(face, outward) < 0 ? -1 : 1;
    mesh_vertex v = {.joints = {(uint16_t)leaf->joint}, .weights = {1}};
    v.normal =
        vec3_unit(vec3_add_scaled(vec3_scale(face, front), vec3_unit(outward, VEC3_UP), ROUNDING), face);
    const float light = mixf(DEEPEST_SHADE, 1, clampf(vec3_length(outward) - 0.25f, 0, 1));
    const vec3 tint = {random_between(random, 0.7f, 1), 0.95f, random_between(random, 0.75f, 1)};
    mesh_set_color(&v, vec3_scale(tint, light * random_between(random, 0.85f, 1.05f)));

    const uint32_t first = (uint32_t)m->vertices.count;
    for (int corner = 0; corner < 4; corner++) {
        const float right = (float)(corner & 1), top = (float)(corner >> 1);
        /* An enlarged card grows about its middle, which keeps the crown's outline. */
        const vec3 local_m = {front * (right - 0.5f) * size * leaf->width_m,
                              (0.5f + (top - 0.5f) * size) * leaf->length_m, 0};
        v.position_m = vec3_add(leaf->position_m, quat_rotate(leaf->rotation, local_m));
        /* The texture lies the same way on every leaf, whichever side is its front, as rays find it. */
        v.uv[0] = 0.5f + front * (right - 0.5f);
        v.uv[1] = 1 - top;
        LIST_PUSH(m->vertices, v);
    }
    mesh_add_triangle(m, first, first + 1, first + 3);
    mesh_add_triangle(m, first, first + 3, first + 2);
}

mesh mesh_leaves(const tree_model *model, int detail)
{
    const skeleton *s = &model->skeleton;
    const uint32_t count = s->leaf_count < most_cards[detail] ? s->leaf_count : most_cards[detail];
    mesh m = {0};
    if (!count)
        return m;
    const crown c = measure_crown(s);
    /* A little under the size that keeps the area, since fewer cards overlap less. */
    const float size = powf((float)s->leaf_count / (float)count, 0.43f);
    random_stream random = {0};
    for (uint64_t i = 0; i < count; i++)
        add_card(&m, &s->leaves[i * s->leaf_count / count], &c, size, &random);
    return m;
}
