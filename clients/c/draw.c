/* Finds the trees in view, a tile at a time, and writes an instance for each. */
#include "clients/c/draw.h"

#include "clients/c/draw_wind.h"
#include "proto/base/prefetch.h"
#include "proto/base/vector_loop.h"

/* Wind can straighten a branch, and so carry it further from the foot than it is at rest. */
#define REACH_MARGIN 1.1f

_Static_assert(sizeof(sough_instance) == 64,
               "an instance is a SoughTree under std430 and in a StructuredBuffer");

enum {
    SIEVE_BITS = 1 << 16,
    MODELS_AT_HAND = 64,
};

typedef struct view_volume {
    vec3 eye_m, forward;
    four outward_x, outward_y, outward_z; /* of the picture's four edges */
    float depth_m;
} view_volume;

typedef struct filling {
    const replica *replica;
    view_volume volume;
    draw_moment when;
    wind_sampler wind;
    sough_draw *out;
    sough_row *cage_rows; /* for any soft plant's joints */
                          /* These spare nearly every tree three look-ups that would each miss the cache. */
    uint8_t may_be_streamed[SIEVE_BITS / 8];
    const wire_model *first_models[MODELS_AT_HAND];
} filling;

static view_volume volume_of(const camera *c)
{
    const float tall = tanf(0.5f * c->fov_deg * (float)RAD_PER_DEG),
                broad = tall * c->width_px / c->height_px;
    const vec3 sides[2] = {vec3_cross(c->forward, c->up), c->up};
    view_volume v = {c->eye_m, c->forward, .depth_m = c->view_distance_m};
    for (int i = 0; i < 4; i++) {
        const vec3 outward = vec3_unit(vec3_add_scaled(vec3_scale(sides[i / 2], i % 2 ? -1.0f : 1.0f),
                                                       c->forward, i < 2 ? -broad : -tall),
                                       VEC3_UP);
        v.outward_x[i] = outward.x;
        v.outward_y[i] = outward.y;
        v.outward_z[i] = outward.z;
    }
    return v;
}

/* Whether a point is no further than `margin_m` beyond any of the volume's bounds. */
static inline bool is_within(const view_volume *v, vec3 point_m, float margin_m)
{
    const vec3 to_m = vec3_sub(point_m, v->eye_m);
    return four_bits(to_m.x * v->outward_x + to_m.y * v->outward_y + to_m.z * v->outward_z <= margin_m) ==
               15 &&
           -vec3_dot(to_m, v->forward) <= margin_m && vec3_length(to_m) - v->depth_m <= margin_m;
}

static draw_moment moment_at(const replica *r, double tick)
{
    const size_t age = replica_age_at(r, tick);
    const double before = r->frame_count ? (double)replica_frame(r, age)->tick : 0;
    if (age == 0 || tick <= before)
        return (draw_moment){{age, age}, {1, 0}, {before, before}};
    const double after = (double)replica_frame(r, age - 1)->tick;
    const float share = (float)((tick - before) / (after - before));
    return (draw_moment){{age, age - 1}, {1 - share, share}, {before, after}};
}

static double tick_of(const draw_moment *when)
{
    return when->ticks[0] + when->shares[1] * (when->ticks[1] - when->ticks[0]);
}

static inline uint32_t sieve_bit(uint64_t tree)
{
    return (uint32_t)((tree * 0x9e3779b97f4a7c15u) >> 48) % SIEVE_BITS;
}

static void sift(filling *f, uint64_t tree)
{
    f->may_be_streamed[sieve_bit(tree) / 8] |= (uint8_t)(1 << sieve_bit(tree) % 8);
}

static void sift_records(filling *f, size_t age)
{
    const frame *held = replica_frame(f->replica, age);
    for (uint32_t i = 0; held && i < held->record_count; i++)
        sift(f, held->records[i].tree);
    const held_frame *pushed = replica_pushed(f->replica, age);
    for (uint32_t i = 0; pushed && i < pushed->frame.record_count; i++)
        sift(f, pushed->frame.records[i].tree);
}

static void add_streamed(const filling *f, const placement *place, const skeleton *s, bool damaged,
                         sough_instance *instance)
{
    const tree_record *records[2] = {NULL, NULL};
    for (int i = 0; i < 2 && (i == 0 || f->when.shares[1] > 0); i++) {
        const tree_record *record = replica_record(f->replica, place->id, f->when.ages[i]);
        /* A tile sent again since that frame could have given the tree another model. */
        records[i] = record && wire_record_fits(record, s) ? record : NULL;
    }
    if (s->cage && (records[0] || records[1]))
        draw_streamed_cage(f->replica, &f->when, place, s, records, f->cage_rows, instance, f->out);
    else if (records[0] || records[1] || damaged)
        draw_streamed(f->replica, &f->when, place, s, records, damaged, instance, f->out);
}

LOOP vec3 grid_wind_m_s(const filling *f, const placement *place)
{
    const four sampled_m_s = wind_sampler_sample(&f->wind, place->position_m);
    return (vec3){sampled_m_s[0], 0, sampled_m_s[1]};
}

/* `unkept` stands in if there is no room. */
LOOP sough_instance *add_instance(const filling *f, const placement *place, transform pose, vec3 grid_m_s,
                                  sough_instance *unkept)
{
    sough_instance *instance = f->out->instance_count < f->out->instance_capacity
                                   ? &f->out->instances[f->out->instance_count]
                                   : unkept;
    f->out->instance_count++;
    prefetch_ahead(instance);
    const vec3 wind_m_s = vec3_scale(grid_m_s, place->exposure);
    const vec3 at = pose.position_m;
    const quat q = pose.rotation;
    *instance = (sough_instance){{at.x, at.y, at.z},       place->scale, {q.x, q.y, q.z, q.w},
                                 {wind_m_s.x, wind_m_s.z}, place->model, SOUGH_NOT_STREAMED,
                                 .id = place->id};
    return instance;
}

LOOP void add_tree(const filling *f, const placement *place, const skeleton *s)
{
    const uint32_t bit = sieve_bit(place->id);
    const bool may_be_streamed = f->may_be_streamed[bit / 8] >> bit % 8 & 1;
    const tree_news *news = may_be_streamed && !s->cage ? replica_news(f->replica, place->id) : NULL;
    vec3 grid_m_s = grid_wind_m_s(f, place);
    if (news || f->out->autumn_share > 0)
        grid_m_s = pose_shed_wind(
            s, place, piece_shed_share(s, news ? news->shed_share : 0.0f, f->out->autumn_share), grid_m_s);
    sough_instance unkept, *instance = add_instance(f, place, (transform){place->position_m, place->rotation},
                                                    grid_m_s, &unkept);
    if (news)
        draw_damage(news, s, -1, news->shed_share, f->out);
    if (may_be_streamed)
        add_streamed(f, place, s, news, instance);
}

/* Wherever their tree stands, since they may have fallen into view. */
static void add_pieces(const filling *f, const tree_news *news)
{
    const placement *place = replica_tree(f->replica, news->tree);
    const wire_model *model = place ? id_map_get(&f->replica->models, place->model) : NULL;
    const double tick = tick_of(&f->when);
    for (const tree_piece *piece = news->pieces; model && piece < news->pieces + news->piece_count; piece++) {
        if (piece->state == PIECE_GONE || piece_segment(piece->joint) >= model->skeleton.joint_count)
            continue;
        const transform pose = replica_piece_pose(f->replica, news->tree, piece, tick);
        if (!is_within(&f->volume, pose.position_m, model->reach_m * place->scale))
            continue;
        sough_instance unkept, *instance = add_instance(f, place, pose, grid_wind_m_s(f, place), &unkept);
        draw_damage(news, &model->skeleton, (int32_t)piece->joint, piece->shed_share, f->out);
        instance->first_row = (uint32_t)f->out->row_count;
        instance->limb_rows = SOUGH_DAMAGED;
        draw_still_air(f->out);
    }
}

typedef struct tile_in_view {
    const placement *trees;
    uint32_t tree_count;
    bool is_wholly_inside;
} tile_in_view;

/* It has no trees if it is out of view. */
static tile_in_view view_tile(const filling *f, const tile *t, float longest_reach_m)
{
    const float feet_radius_m = 0.5f * vec3_distance(t->low_m, t->high_m);
    const vec3 middle_m = vec3_mix(t->low_m, t->high_m, 0.5f);
    if (!is_within(&f->volume, middle_m, feet_radius_m + REACH_MARGIN * longest_reach_m * t->largest_scale))
        return (tile_in_view){0};
    return (tile_in_view){t->trees, t->tree_count, is_within(&f->volume, middle_m, -feet_radius_m)};
}

/* Meanwhile the next tile's trees are fetched, since a game's frame has pushed them out of the cache. */
static void add_tile(const filling *f, tile_in_view t, tile_in_view next)
{
    for (uint32_t i = 0; i < t.tree_count; i++) {
        if (i < next.tree_count)
            __builtin_prefetch(&next.trees[i]);
        const placement *place = &t.trees[i];
        const wire_model *model = place->model < MODELS_AT_HAND
                                      ? f->first_models[place->model]
                                      : id_map_get(&f->replica->models, place->model);
        if (model && model->skeleton.joint_count &&
            (t.is_wholly_inside ||
             is_within(&f->volume, place->position_m, REACH_MARGIN * model->reach_m * place->scale)))
            add_tree(f, place, &model->skeleton);
    }
}

static void add_tiles(const filling *f, float longest_reach_m)
{
    size_t cursor = 0;
    for (const tile *t; (t = id_map_next(&f->replica->tiles, &cursor));) {
        __builtin_prefetch(&t->tree_count);
        __builtin_prefetch(&t->high_m);
    }
    tile_in_view waiting = {0};
    cursor = 0;
    for (const tile *t; (t = id_map_next(&f->replica->tiles, &cursor));) {
        const tile_in_view next = view_tile(f, t, longest_reach_m);
        if (next.tree_count == 0)
            continue;
        add_tile(f, waiting, next);
        waiting = next;
    }
    add_tile(f, waiting, (tile_in_view){0});
}

bool draw_fill(replica *r, const camera *view, double tick, sough_draw *out)
{
    filling f = {.replica = r, .volume = volume_of(view), .when = moment_at(r, tick), .out = out};
    f.wind = wind_sampler_at(r->grids, r->grid_count, tick_of(&f.when));
    sift_records(&f, f.when.ages[0]);
    sift_records(&f, f.when.ages[1]);
    out->instance_count = out->row_count = 0;
    out->time_s = r->rate_hz > 0 ? (float)fmod(tick / r->rate_hz, FLUTTER_PERIOD_S) : 0.0f;

    out->autumn_share = r->frame_count ? replica_frame(r, 0)->autumn_share : 0.0f;
    size_t cursor = 0;
    for (const tree_news *news; (news = id_map_next(&r->damage.trees, &cursor));) {
        sift(&f, news->tree);
        add_pieces(&f, news);
    }

    float longest_reach_m = 0;
    uint32_t most_nodes = 1;
    cursor = 0;
    for (const wire_model *model; (model = id_map_next(&r->models, &cursor));) {
        longest_reach_m = maxf(longest_reach_m, model->reach_m);
        if (model->skeleton.cage && model->skeleton.joint_count > most_nodes)
            most_nodes = model->skeleton.joint_count;
        if (model->id < MODELS_AT_HAND)
            f.first_models[model->id] = model;
    }
    if (!(f.cage_rows = replica_scratch(&r->leaf_scratch, most_nodes * sizeof(sough_row))))
        return false;
    add_tiles(&f, longest_reach_m);
    return true;
}
