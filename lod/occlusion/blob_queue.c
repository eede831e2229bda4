#include "lod/occlusion/blob_queue.h"

#include "proto/wire/messages.h"
#include "sim/cost/work.h"

/* A tree's radius over its distance, past which it is laid in as 8 blobs rather than 2, and as 32. */
#define FINER_SIZE 0.12f
#define FINEST_SIZE 0.4f

static void queue_blob(blob_queue *q, size_t batched, uint32_t plant)
{
    const blob_batch *batch = &q->batch;
    /* One that is nearer than some that have been laid in goes next. */
    uint32_t *first =
        &q->first_blobs[(int)clampf(batch->distance_m[batched], (float)q->laid_m, BLOB_QUEUE_M - 1)];
    float size_sr = batch->solid_angle_sr[batched];
    const patch seen = viewpoint_crop(q->from, batch->patches[batched], &size_sr);
    LIST_PUSH(q->blobs,
              (queued_blob){batch->patches[batched], seen, batch->opacity[batched], size_sr, plant, *first});
    *first = (uint32_t)q->blobs.count;
}

static void queue_batch(blob_queue *q)
{
    blob_batch_project(&q->batch, q->from->blur_m);
    for (size_t next = 0; q->first_batched < q->plants.count; q->first_batched++) {
        queued_plant *plant = &q->plants.items[q->first_batched];
        const size_t end = next + plant->blob_count;
        if (plant->has_near_trunk)
            blob_batch_project_trunk(&q->batch, next, q->from->blur_m);
        plant->outline_sr = blob_batch_outline_sr(&q->batch, next, end, plant->box_m2);
        for (; next < end; next++)
            queue_blob(q, next, (uint32_t)q->first_batched);
    }
    q->batch.count = 0;
}

static float box_m2(const blob *part)
{
    return 4 * part->half_width_m * part->half_height_m;
}

float blob_queue_add_plant(blob_queue *q, uint32_t tree, sighting *result)
{
    const viewpoint *from = q->from;
    const placement *place = world_tree(q->world, tree);
    const tree_model *model = world_model(q->world, place);
    const tree_change *change = changes_of(&q->world->changes, tree);
    if (change_has_felled(change) || from->unknown_kinds >> model_kind_of(&model->skeleton) & 1)
        return 0;
    const float leaf_opacity =
        from->leaf_opacity *
        (1 - piece_shed_share(&model->skeleton, change ? change->shed_share : 0.0f, from->autumn_share));
    const vec3 foot_m = vec3_sub(place->position_m, from->eye_m);
    const float size = place->scale * model->bounds.radius_m / (vec3_length(foot_m) + 1e-3f);
    const size_t crown_count = size > FINEST_SIZE ? 32 : size > FINER_SIZE ? 8 : 2;
    const bool is_upright = place->rotation.x == 0 && place->rotation.z == 0;
    if (q->batch.count + 1 + crown_count > BATCH_BLOBS)
        queue_batch(q);
    queued_plant added = {result, .is_at_hand = length_over_ground_m(foot_m) <
                                                    TUNING.trunk_at_hand_blurs * from->blur_m &&
                                                -foot_m.y < place->scale * model->height_m + from->blur_m};
    const blob *parts = q->occluders->models[place->model].blobs;
    added.box_m2 = place->scale * place->scale * (box_m2(&parts[0]) + box_m2(&parts[1]));
    const float cosine = 1 - 2 * place->rotation.y * place->rotation.y,
                sine = 2 * place->rotation.w * place->rotation.y;
    for (size_t i = 0; i <= crown_count; i++) {
        const blob *part = &parts[i ? crown_count + i - 1 : 0];
        const float area_m2 = place->scale * place->scale * (leaf_opacity * part->leaf_m2 + part->wood_m2);
        if (!(area_m2 > 0) ||
            (change && change->pieces.count && !change_has_joint(change, &model->skeleton, part->joint)))
            continue;
        /* A tilted box is taken as the cube inside it, which hides no more than it does. */
        const float least_m = minf(part->half_width_m, part->half_height_m);
        const vec3 at_m = part->centre_m;
        const vec3 turned_m =
            is_upright ? (vec3){cosine * at_m.x + sine * at_m.z, at_m.y, cosine * at_m.z - sine * at_m.x}
                       : quat_rotate(place->rotation, at_m);
        blob_batch_add(&q->batch, vec3_add_scaled(foot_m, turned_m, place->scale),
                       place->scale * (is_upright ? part->half_width_m : least_m),
                       place->scale * (is_upright ? part->half_height_m : least_m), area_m2);
        added.has_near_trunk |= i == 0 && is_upright && size > FINEST_SIZE;
        added.blob_count++;
    }
    LIST_PUSH(q->plants, added);
    return BLOB_WORK * (float)added.blob_count * (1 + 2 * minf(size, 1));
}

void blob_queue_lay_in(blob_queue *q, int to_m)
{
    queue_batch(q);
    for (; q->laid_m < to_m; q->laid_m++)
        for (uint32_t next = q->first_blobs[q->laid_m]; next; next = q->blobs.items[next - 1].next) {
            const queued_blob *part = &q->blobs.items[next - 1];
            const float clear = panorama_mean(q->panorama, &part->seen);
            q->plants.items[part->plant].shown_sr += clear * part->seen_sr;
            if (clear >= TUNING.least_shown_share)
                panorama_dim(q->panorama, &part->whole, part->opacity);
        }
}

void blob_queue_finish(blob_queue *q)
{
    blob_queue_lay_in(q, BLOB_QUEUE_M);
    LIST_EACH(const queued_plant, plant, q->plants) {
        const bool is_whole = plant->is_at_hand || plant->shown_sr >= plant->outline_sr;
        *plant->result = is_whole ? sighting_of(1, plant->shown_sr)
                                  : sighting_of(plant->shown_sr / plant->outline_sr, plant->outline_sr);
    }
    FREE_ALL(q->plants.items, q->blobs.items);
}
