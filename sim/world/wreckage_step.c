/* One tick of the pieces: launching, stepping, and finding those that should wake. */
#include "sim/cost/work.h"
#include "sim/world/wreckage_parts.h"

/* Of one thread's time, for finding the pieces that nothing holds, and the limbs that are crushed. */
#define SUPPORT_SHARE 0.1f
#define CRUSH_SHARE 0.05f
#define WATCH_EVERY_S 0.2

/* The log has this long to wake a piece before it is asked again. */
#define ASK_EVERY_S 0.5

#define TELL_MOVING_EVERY_S 1.0

static void report_rest(wreckage *wreck, falling_piece *piece, bool was_stepped)
{
    const debris_body *b = debris_find(wreck->debris, piece_id(piece->tree, piece->joint));
    if (piece->is_in_place)
        debris_put_to_rest(wreck->debris, b->id, piece->lain_pose);
    piece->landed_tick = wreck->world->weather.tick;
    LIST_PUSH(wreck->reports,
              (piece_report){piece->tree, piece->joint, PIECE_RESTED, piece->ours, b->touches_collider,
                             .pose = b->pose, .was_stepped = was_stepped});
}

/* Returns its work. */
static float launch(wreckage *wreck, falling_piece *piece)
{
    const world *w = wreck->world;
    const size_t moving = debris_moving_count(wreck->debris);
    piece->launched = true;
    piece->launch_tick = w->weather.tick;
    piece->poses = NEW(transform, wreck->kept_ticks);
    if (piece->is_in_place) {
        /* Wakes wait for room, so only cuts go past the limit. */
        if (moving < (size_t)2 * WRECKAGE_MAX_MOVING)
            debris_wake(wreck->debris, piece_id(piece->tree, piece->joint));
        else
            report_rest(wreck, piece, false);
        return LAUNCH_WORK;
    }
    const debris_piece shape = wreckage_shape_of(wreck, piece->tree, piece->joint);
    if (moving >= WRECKAGE_MAX_MOVING) {
        const vec3 crown_m = placement_point(&shape.tree, shape.model->bounds.centre_m);
        debris_add_resting(
            wreck->debris, &shape,
            debris_guess_rest(wreck->debris, &shape, piece->launch.fell_toward, world_wind_m_s(w, crown_m)));
        report_rest(wreck, piece, false);
    } else {
        if (!launch_has_pose(&piece->launch))
            piece->launch.joint = wreckage_leaning_joint(w, piece->tree, shape.joint);
        debris_launch_piece(wreck->debris, &shape, &piece->launch);
    }
    wreckage_free_shape(&shape);
    return moving < WRECKAGE_MAX_MOVING ? LAUNCH_WORK : GUESS_REST_WORK;
}

static size_t room_to_wake(const wreckage *wreck)
{
    const size_t taken = debris_moving_count(wreck->debris) + wreck->asked.count;
    return taken < WRECKAGE_MAX_MOVING ? WRECKAGE_MAX_MOVING - taken : 0;
}

static void ask_to_wake(wreckage *wreck, uint64_t id, piece_news news)
{
    if (!room_to_wake(wreck) || id_map_get(&wreck->asked, id))
        return;
    id_map_set(&wreck->asked, id, wreck);
    LIST_PUSH(wreck->reports, (piece_report){piece_id_tree(id), (uint32_t)id, news,
                                             .pose = debris_find(wreck->debris, id)->pose});
}

static void take_shove(wreckage *wreck, debris_shove shove, const debris_collider *colliders)
{
    falling_piece *piece = id_map_get(&wreck->falling, shove.body_id);
    if (!piece && !colliders[shove.collider_id].is_remote) {
        ask_to_wake(wreck, shove.body_id, PIECE_IS_SHOVED);
    } else if (piece) {
        wreckage_move_on(wreck, piece, debris_find(wreck->debris, shove.body_id)->pose);
    }
}

void wreckage_move_on(wreckage *wreck, falling_piece *piece, transform pose)
{
    if (piece->ours || !piece->landed_tick || !room_to_wake(wreck))
        return;
    debris_put_to_rest(wreck->debris, piece_id(piece->tree, piece->joint), pose);
    debris_wake(wreck->debris, piece_id(piece->tree, piece->joint));
    piece->landed_tick = 0;
}

static bool is_time(const weather *w, double every_s)
{
    return w->tick % (uint64_t)ceil(every_s * w->rate_hz) == 0;
}

static void follow_fall(wreckage *wreck, falling_piece *piece)
{
    const uint64_t tick = wreck->world->weather.tick;
    const debris_body *b = debris_find(wreck->debris, piece_id(piece->tree, piece->joint));
    piece->poses[tick % wreck->kept_ticks] = b->pose;
    if (piece->is_in_place && body_shift_m(b, piece->lain_pose) > IN_PLACE_M) {
        piece->is_in_place = false;
        support_queue_add(&wreck->support, piece->lain_bounds, tick);
    }
    if (piece->ours && !b->resting && (piece->begun_tick || b->touches_collider) &&
        is_time(&wreck->world->weather, TELL_MOVING_EVERY_S))
        LIST_PUSH(wreck->reports,
                  (piece_report){piece->tree, piece->joint, PIECE_MOVES_ON, true, .pose = b->pose});
}

static float find_crushed(wreckage *wreck)
{
    const float most_work = CRUSH_SHARE * WORK_A_THREAD_SECOND / (float)wreck->world->weather.rate_hz;
    const float work = crush_queue_step(&wreck->crushing, wreck->debris, &wreck->falling, most_work);
    LIST_EACH(const debris_crush, crush, wreck->crushing.crushes)
        LIST_PUSH(wreck->reports,
                  (piece_report){piece_id_tree(crush->body_id), (uint32_t)crush->body_id, PIECE_IS_CRUSHED,
                                 .pose = debris_find(wreck->debris, crush->body_id)->pose, crush->joint});
    return work;
}

static float find_loose(wreckage *wreck, const debris_collider *colliders, size_t collider_count)
{
    const weather *w = &wreck->world->weather;
    const float work = support_queue_step(
        &wreck->support,
        &(support_trial){wreck->debris, &wreck->falling, colliders, collider_count, is_time(w, WATCH_EVERY_S),
                         room_to_wake(wreck), SUPPORT_SHARE * WORK_A_THREAD_SECOND / (float)w->rate_hz});
    LIST_EACH(const uint64_t, id, wreck->support.loose)
        ask_to_wake(wreck, *id, PIECE_IS_LOOSE);
    return work;
}

float wreckage_step(wreckage *wreck, const debris_collider *colliders, size_t collider_count,
                    const parallel *workers)
{
    const weather *w = &wreck->world->weather;
    wreck->reports.count = 0;
    wreck->news = (debris_news){0};
    float work = 0;
    for (size_t i = 0; i < wreck->falls.count; i++)
        if (!wreck->falls.items[i]->launched)
            work += launch(wreck, wreck->falls.items[i]);
    if (wreck->leaves) {
        loose_leaves_step(wreck->leaves, (float)(1 / w->rate_hz), workers);
        work += LOOSE_LEAF_WORK * (float)loose_leaves_count(wreck->leaves);
    }
    if (wreck->asked.count && is_time(w, ASK_EVERY_S))
        id_map_clear(&wreck->asked);
    if (wreck->world->changes.piece_count)
        wreck->news = debris_step(wreck->debris, (float)(1 / w->rate_hz), colliders, collider_count, workers);

    const debris_news *news = &wreck->news;
    for (size_t i = 0; i < news->impact_count; i++) {
        const falling_piece *piece = id_map_get(&wreck->falling, news->impacts[i].body_id);
        LIST_PUSH(wreck->reports, (piece_report){piece->tree, piece->joint, PIECE_STRUCK, piece->ours,
                                                 .impact = news->impacts[i]});
    }
    for (size_t i = 0; i < wreck->falls.count; i++)
        follow_fall(wreck, wreck->falls.items[i]);
    for (size_t i = 0; i < news->rested_count; i++)
        report_rest(wreck, id_map_get(&wreck->falling, news->rested[i]), true);
    for (size_t i = 0; i < news->shove_count; i++)
        take_shove(wreck, news->shoves[i], colliders);
    work += find_crushed(wreck);
    return work + news->work + find_loose(wreck, colliders, collider_count);
}
