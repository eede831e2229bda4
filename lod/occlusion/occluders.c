#include "lod/occlusion/occluders.h"

#include "proto/base/memory.h"
#include "proto/pose/cage.h"

/* A leaf, a length of wood or a triangle. */
typedef struct element {
    vec3 centre_m;
    float across_m2, up_m2; /* its own variance */
    float leaf_m2, wood_m2;
    uint32_t joint;
} element;

typedef LIST(element) element_list;

/* A flat thing that may face any way shows half its area on average. */
#define FLAT_SHARE 0.5f

static void add_wood(element_list *list, const skeleton *s, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        const skeleton_joint *j = &s->joints[i];
        const vec3 span_m = vec3_sub(j->tip_m, j->base_m);
        const float width_m = j->base_radius_m + j->tip_radius_m;
        LIST_PUSH(*list, (element){vec3_mix(j->base_m, j->tip_m, 0.5f),
                                   (span_m.x * span_m.x + span_m.z * span_m.z) / 24 + width_m * width_m / 12,
                                   span_m.y * span_m.y / 12, 0,
                                   0.25f * (float)PI * width_m * vec3_length(span_m), i});
    }
}

static void add_leaves(element_list *list, const skeleton *s)
{
    for (const skeleton_leaf *leaf = s->leaves; leaf && leaf < s->leaves + s->leaf_count; leaf++) {
        const float area_m2 = leaf->length_m * leaf->width_m;
        const vec3 middle_m =
            vec3_add(leaf->position_m, quat_rotate(leaf->rotation, (vec3){0, 0.5f * leaf->length_m, 0}));
        LIST_PUSH(*list,
                  (element){middle_m, area_m2 / 18, area_m2 / 18, FLAT_SHARE * area_m2, 0, leaf->joint});
    }
}

/* A soft plant's texture may be cut out as a leaf's is, so its surface counts as leaves. */
static void add_surface(element_list *list, const cage *c)
{
    for (const uint32_t *corners = c->triangles; corners < c->triangles + 3 * (size_t)c->triangle_count;
         corners += 3) {
        const vec3 a = c->vertices[corners[0]].position_m, b = c->vertices[corners[1]].position_m,
                   d = c->vertices[corners[2]].position_m;
        const float area_m2 = 0.5f * vec3_length(vec3_cross(vec3_sub(b, a), vec3_sub(d, a)));
        LIST_PUSH(*list, (element){vec3_scale(vec3_add(a, vec3_add(b, d)), 1.0f / 3), area_m2 / 18,
                                   area_m2 / 18, .leaf_m2 = FLAT_SHARE * area_m2});
    }
}

/* Also gives the variance of the elements' centres along each axis. */
static blob blob_of(const element *all, size_t count, vec3 *variance_m2)
{
    blob out = {0};
    for (size_t i = 0; i < count; i++) {
        out.leaf_m2 += all[i].leaf_m2;
        out.wood_m2 += all[i].wood_m2;
    }
    const float per_m2 = 1 / (out.leaf_m2 + out.wood_m2 + 1e-20f);
    for (size_t i = 0; i < count; i++)
        out.centre_m =
            vec3_add_scaled(out.centre_m, all[i].centre_m, (all[i].leaf_m2 + all[i].wood_m2) * per_m2);
    float across_m2 = 1e-6f, up_m2 = 1e-6f, nearest_m = INFINITY;
    *variance_m2 = VEC3_ZERO;
    for (size_t i = 0; i < count; i++) {
        const float weight = (all[i].leaf_m2 + all[i].wood_m2) * per_m2;
        const vec3 d = vec3_sub(all[i].centre_m, out.centre_m);
        *variance_m2 = vec3_add_scaled(*variance_m2, (vec3){d.x * d.x, d.y * d.y, d.z * d.z}, weight);
        across_m2 += weight * all[i].across_m2;
        up_m2 += weight * all[i].up_m2;
        out.joint = vec3_length(d) < nearest_m ? all[i].joint : out.joint;
        nearest_m = minf(nearest_m, vec3_length(d));
    }
    /* A box's variance is a third of the square of its half side. */
    out.half_width_m = sqrtf(3 * (across_m2 + 0.5f * (variance_m2->x + variance_m2->z)));
    out.half_height_m = sqrtf(3 * (up_m2 + variance_m2->y));
    return out;
}

/* Fills in a blob and all of its parts, cutting each across its longest axis. */
static void split(model_blobs *out, size_t node, element *all, size_t count)
{
    vec3 variance_m2;
    const vec3 centre_m = (out->blobs[node] = blob_of(all, count, &variance_m2)).centre_m;
    if (2 * node >= COUNT_OF(out->blobs))
        return;
    const vec3 axis = variance_m2.y >= maxf(variance_m2.x, variance_m2.z) ? VEC3_UP
                      : variance_m2.x >= variance_m2.z                    ? (vec3){1, 0, 0}
                                                                          : (vec3){0, 0, 1};
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const element next = all[i];
        if (vec3_dot(vec3_sub(next.centre_m, centre_m), axis) >= 0)
            continue;
        all[i] = all[below];
        all[below++] = next;
    }
    split(out, 2 * node, all, below);
    split(out, 2 * node + 1, all + below, count - below);
}

typedef struct fitting {
    const scene *scene;
    model_blobs *models;
} fitting;

static void fit_job(void *context, size_t item, int worker)
{
    (void)worker;
    const fitting *f = context;
    const skeleton *s = &f->scene->models[item].model->skeleton;
    element_list list = {0};
    LIST_RESERVE(list, 1);
    if (s->cage) {
        add_surface(&list, s->cage);
    } else {
        add_wood(&list, s, 0, s->level_end[0]);
        f->models[item].blobs[0] = blob_of(list.items, list.count, &(vec3){0});
        list.count = 0;
        add_wood(&list, s, s->level_end[0], s->joint_count);
        add_leaves(&list, s);
    }
    split(&f->models[item], 1, list.items, list.count);
    for (const blob *part = f->models[item].blobs + (1 << BLOB_SPLITS);
         part < f->models[item].blobs + (2 << BLOB_SPLITS); part++)
        f->models[item].radius_m =
            maxf(f->models[item].radius_m, hypotf(part->centre_m.x, part->centre_m.z) + part->half_width_m);
    memory_free(list.items);
}

occluders occluders_open(const scene *s, const parallel *workers)
{
    occluders all = {.models = NEW(model_blobs, s->model_count)};
    parallel_for(workers, s->model_count, fit_job, &(fitting){s, all.models});
    for (uint32_t tree = 0; tree < s->tree_count;) {
        const tile_key key = tile_at(s->trees[tree].position_m);
        const tree_span span = scene_tile(s, key.x, key.z);
        height_range *range = id_map_get_or_new(&all.tile_heights, tile_id(key), sizeof *range);
        *range = (height_range){INFINITY, -INFINITY};
        do {
            const height_range own = tree_heights(s->models[s->trees[tree].model].model, &s->trees[tree]);
            *range = (height_range){minf(range->low_m, own.low_m), maxf(range->high_m, own.high_m)};
        } while (++tree < span.first + span.count);
    }
    return all;
}

void occluders_close(occluders *all)
{
    memory_free(all->models);
    id_map_free_with_values(&all->tile_heights);
}
