#include "proto/wire/wood_reader.h"

#include "proto/base/heap.h"

static void stop_easing(wood_reader *r)
{
    memory_free(r->easing);
    r->easing = NULL;
}

void wood_reader_free(wood_reader *r)
{
    memory_free(r->track.from);
    memory_free(r->poses);
    stop_easing(r);
}

void wood_reader_expect(wood_reader *r, wood_layout layout, bool eases)
{
    r->expects_key = true;
    r->key_layout = layout;
    r->key_eases = eases;
}

pose_source wood_reader_draw(wood_reader *r, uint64_t tick, float detail, vec3 *room)
{
    const size_t vectors = wood_reader_vectors(r, tick);
    const float left = r->easing ? wood_ease_share(tick - r->eased_tick) : 0.0f;
    wood_mix(&r->form, r->from, r->to, track_share(&r->track, tick), detail, room);
    memset(room + r->vectors, 0, (vectors - r->vectors) * sizeof *room);
    if (left > 0)
        for (size_t i = 0; i < 3 * (size_t)r->easing_vectors; i++)
            ((float *)room)[i] += left * ((const float *)r->easing)[i];
    else
        stop_easing(r);
    r->drawn_detail = detail;
    return wood_pose_source(room, (uint32_t)vectors - SKELETON_ZONES, detail);
}

bool wood_reader_end_track(wood_reader *r, uint64_t tick)
{
    wood_form next = r->form;
    next.layout = r->expects_key ? r->key_layout : r->form.layout;
    const uint32_t next_vectors = SKELETON_ZONES + wood_joint_count(&next);
    /* A trunk's bends are not over its lean, so a missing trunk cannot be taken as zeros. */
    const bool eases = (r->key_eases || !r->expects_key) && r->vectors > SKELETON_ZONES &&
                       next_vectors > SKELETON_ZONES && r->track.start_tick < tick &&
                       r->track.end_tick >= tick - 1;
    const size_t drawn_vectors = wood_reader_vectors(r, tick - 1);
    const size_t vectors = drawn_vectors > next_vectors ? drawn_vectors : next_vectors;
    vec3 *drawn = eases ? memory_try_zeroed(vectors, sizeof *drawn) : NULL;
    if (drawn)
        wood_reader_draw(r, tick - 1, r->drawn_detail, drawn);
    stop_easing(r);
    r->easing = drawn;
    r->easing_vectors = (uint32_t)vectors;
    r->eased_tick = tick - 1;
    r->expects_key = false;
    r->form = next;
    if (next_vectors != r->vectors) {
        memory_free(r->poses);
        r->poses = memory_try(2 * sizeof *r->poses * next_vectors);
        r->vectors = next_vectors;
    }
    return r->poses && (drawn || !eases);
}

/* Returns room for a pose, which is good until the next call. NULL if out of memory. */
static vec3 *expand_at(const wood_reader *r, uint64_t tick, buffer *scratch, vec3 *pose)
{
    scratch->size = 0;
    vec3 *room = (vec3 *)buffer_extend(scratch, r->vectors * sizeof(vec3) + r->track.count * sizeof(float));
    if (!room)
        return NULL;
    float *values = (float *)(room + r->vectors);
    track_sample(&r->track, tick, values);
    wood_expand(&r->form, values, room, pose);
    return room;
}

bool wood_reader_take_key(wood_reader *r, uint64_t tick, float detail, buffer *scratch)
{
    r->from = r->poses;
    r->to = r->poses + r->vectors;
    vec3 *room = expand_at(r, r->track.start_tick, scratch, r->from);
    if (!room || !(room = expand_at(r, r->track.end_tick, scratch, r->to)))
        return false;
    if (!r->easing)
        return true;
    wood_mix(&r->form, r->from, r->to, track_share(&r->track, tick - 1), detail, room);
    for (uint32_t i = 0; i < r->vectors; i++)
        r->easing[i] = vec3_sub(r->easing[i], room[i]);
    return true;
}

bool wood_reader_take_advance(wood_reader *r, buffer *scratch)
{
    vec3 *spent = r->from;
    r->from = r->to;
    r->to = spent;
    return expand_at(r, r->track.end_tick, scratch, r->to);
}
