/* Plants as blobs that are laid into a panorama, nearest first. Crowns reach past each other, so the order of
 * their trunks would not do. */
#pragma once

#include "lod/occlusion/blob_batch.h"
#include "lod/occlusion/occluders.h"
#include "lod/occlusion/sighting.h"
#include "sim/world/world.h"

/* Blobs are sorted to the nearest metre over the ground. Any further than this go last. */
enum {
    BLOB_QUEUE_M = 256
};

typedef struct queued_plant {
    sighting *result;
    uint32_t blob_count;
    bool has_near_trunk; /* as its first blob */
    bool is_at_hand; /* the eye may come right up to its trunk, which then fills the picture however thin */
    float box_m2;    /* within which its blobs overlap, as seen from the side */
    float outline_sr, shown_sr;
} queued_plant;

typedef struct queued_blob {
    patch whole, seen; /* the second is its part in the picture */
    float opacity, seen_sr;
    uint32_t plant;
    uint32_t next; /* blob at the same distance, counted from 1 */
} queued_blob;

/* Set the first four, which it borrows, and zero the rest. */
typedef struct blob_queue {
    const world *world;
    const occluders *occluders;
    const viewpoint *from;
    panorama *panorama;
    LIST(queued_plant) plants;
    blob_batch batch;     /* the blobs that have yet to be projected */
    size_t first_batched; /* of the plants */
    LIST(queued_blob) blobs;
    uint32_t first_blobs[BLOB_QUEUE_M]; /* at each distance, counted from 1 */
    int laid_m;
} blob_queue;

/* Returns the work that it will take. A plant that is not drawn leaves `result` as it is. */
float blob_queue_add_plant(blob_queue *q, uint32_t tree, sighting *result);

/* Each blob that is nearer than `to_m` finds how much of it shows, and then hides what is behind. */
void blob_queue_lay_in(blob_queue *q, int to_m);

/* Lays in the rest, sets each plant's result, and frees the queue. */
void blob_queue_finish(blob_queue *q);
