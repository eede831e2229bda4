#include "lod/stream/falling_pieces.h"

#include "proto/base/random.h"

#define USUAL_PIECE_RADIUS_M 2.0f
#define OUT_OF_PICTURE_WEIGHT 0.1f

void falling_pieces_close(falling_pieces *f)
{
    FREE_ALL(f->all.items, f->last.items, f->chosen.items);
    id_map_free(&f->last_by_piece);
}

static uint64_t key_of(const falling_record *record)
{
    return random_seeded(record->tree, record->joint).state;
}

static float error_rad(const held_fall *fall, const interest *in)
{
    const transform now = fall->now.pose;
    const quat turn = quat_mul(now.rotation, quat_inverse(fall->held.rotation));
    const float error_m = vec3_distance(now.position_m, fall->held.position_m) +
                          2 * USUAL_PIECE_RADIUS_M * vec3_length((vec3){turn.x, turn.y, turn.z});
    if (!in->has_camera)
        return error_m;
    const bool shows = cone_touches(&in->predicted.cone, (sphere){now.position_m, USUAL_PIECE_RADIUS_M});
    return error_m / maxf(vec3_distance(now.position_m, in->predicted.camera.eye_m), 1) *
           (shows ? 1.0f : OUT_OF_PICTURE_WEIGHT);
}

static int compare_errors(const void *left, const void *right)
{
    const held_fall *a = left, *b = right;
    return (a->error_rad < b->error_rad) - (a->error_rad > b->error_rad);
}

static void put_worst_first(falling_pieces *f, const interest *in)
{
    id_map_clear(&f->last_by_piece);
    LIST_EACH(held_fall, fall, f->last)
        id_map_set(&f->last_by_piece, key_of(&fall->now), fall);
    LIST_EACH(held_fall, fall, f->all) {
        /* The viewer has a new piece from its `tree` message, about where it is. */
        const held_fall *last = id_map_get(&f->last_by_piece, key_of(&fall->now));
        fall->held = last ? last->held : fall->now.pose;
        fall->error_rad = error_rad(fall, in);
    }
    LIST_SORT(f->all, compare_errors);
}

void falling_pieces_choose(falling_pieces *f, const tick_events *events, const asset_streamer *had,
                           const interest *in, float most_bytes, frame *header)
{
    const held_fall_list spare = f->last;
    f->last = f->all;
    f->all = spare;
    f->all.count = f->chosen.count = 0;
    LIST_EACH(const placed_fall, fall, events->falls)
        if (asset_streamer_has_tile(had, fall->tile))
            LIST_PUSH(f->all, (held_fall){.now = fall->record});
    const float room = maxf(roundf(most_bytes / sizeof(falling_record)), 1);
    if ((float)f->all.count > room)
        put_worst_first(f, in);
    for (size_t i = 0; i < f->all.count && (float)i < room; i++) {
        f->all.items[i].held = f->all.items[i].now.pose;
        LIST_PUSH(f->chosen, f->all.items[i].now);
    }
    header->falling = f->chosen.items;
    header->falling_count = (uint32_t)f->chosen.count;
}
