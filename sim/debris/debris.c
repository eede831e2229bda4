#include "sim/debris/debris.h"

#include "sim/cost/work.h"
#include "sim/debris/fall.h"
#include "sim/debris/rest_grid.h"

/* As shares of one thread's time, whatever the machine, so that a fall goes the same way on any: what all
 * bodies divide equally, and the most that one has. Few use all of theirs. */
#define FALLS_SHARE 1.5f
#define ONE_FALL_SHARE 0.3f

enum {
    MOST_TRUNKS = 1024 /* near one body */
};

typedef struct record {
    debris_body shown; /* first, so that a body leads back to its record */
    piece_shape *shape;
    fall *falling; /* NULL at rest */
    rest_link link;
} record;

typedef LIST(record *) record_list;

struct debris_field {
    debris_def def;
    piece_cache cache;
    id_map records;
    rest_grid resting;
    record_list moving, nearby;
    LIST(debris_impact) impacts;
    LIST(uint64_t) rested;
    float dt_s;
    standing_trunk trunks[MOST_TRUNKS];
};

debris_def debris_default_def(void)
{
    return (debris_def){.gravity_m_s2 = GRAVITY_M_S2,
                        .air_kg_m3 = 2 * HALF_AIR_DENSITY_KG_M3,
                        .restitution = 0.2f,
                        .friction = 0.7f};
}

debris_field *debris_new(const debris_def *def)
{
    debris_field *field = NEW(debris_field, 1);
    field->def = *def;
    return field;
}

static void end_fall(record *r)
{
    if (!r->falling)
        return;
    FREE_ALL(r->falling->around.obstacles.items, r->falling->around.colliders.items, r->falling);
    r->falling = NULL;
}

void debris_free(debris_field *field)
{
    if (!field)
        return;
    for (size_t i = 0; i < field->moving.count; i++)
        end_fall(field->moving.items[i]);
    id_map_free_with_values(&field->records);
    piece_cache_free(&field->cache);
    rest_grid_free(&field->resting);
    FREE_ALL(field->moving.items, field->nearby.items, field->impacts.items, field->rested.items, field);
}

static record *add_record(debris_field *field, const debris_piece *piece)
{
    if (piece->joint >= piece->model->skeleton.joint_count || id_map_get(&field->records, piece->id))
        return NULL;
    record *r = NEW(record, 1);
    r->shown = (debris_body){.id = piece->id,
                             .tree = piece->tree.id,
                             .model = piece->model,
                             .joint = piece->joint,
                             .scale = piece->tree.scale,
                             .shed_share = piece->shed_share};
    r->shape = piece_cache_borrow(&field->cache, piece->model, piece->joint, piece->severed);
    id_map_set(&field->records, piece->id, r);
    return r;
}

static void show_at(record *r, transform pose)
{
    r->shown.pose = pose;
    r->shown.bounds = (sphere){transform_point(pose, vec3_scale(r->shape->bounds.centre_m, r->shown.scale)),
                               r->shape->bounds.radius_m * r->shown.scale};
}

static void rest_at(debris_field *field, record *r, transform pose)
{
    end_fall(r);
    show_at(r, pose);
    r->shown.resting = true;
    rest_grid_add(&field->resting, &r->link, r->shown.bounds);
}

/* Takes it out of the grid or out of the moving bodies. */
static void withdraw(debris_field *field, record *r)
{
    if (r->shown.resting) {
        rest_grid_remove(&field->resting, &r->link, r->shown.bounds);
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < field->moving.count; i++)
        if (field->moving.items[i] != r)
            field->moving.items[kept++] = field->moving.items[i];
    field->moving.count = kept;
}

bool debris_launch_piece(debris_field *field, const debris_piece *piece, const debris_launch *launch)
{
    record *r = add_record(field, piece);
    if (!r)
        return false;
    r->falling = NEW(fall, 1);
    fall_start(r->falling, &field->def, r->shape, piece, launch);
    show_at(r, fall_pose(r->falling));
    LIST_PUSH(field->moving, r);
    return true;
}

bool debris_add_resting(debris_field *field, const debris_piece *piece, transform pose)
{
    record *r = add_record(field, piece);
    if (r)
        rest_at(field, r, pose);
    return r;
}

bool debris_put_to_rest(debris_field *field, uint64_t id, transform pose)
{
    record *r = id_map_get(&field->records, id);
    if (!r)
        return false;
    withdraw(field, r);
    rest_at(field, r, pose);
    return true;
}

bool debris_remove(debris_field *field, uint64_t id)
{
    record *r = id_map_remove(&field->records, id);
    if (!r)
        return false;
    withdraw(field, r);
    end_fall(r);
    piece_cache_return(&field->cache, r->shape);
    memory_free(r);
    return true;
}

void debris_show_at(debris_field *field, uint64_t id, transform pose)
{
    record *r = id_map_get(&field->records, id);
    if (r && !r->shown.resting)
        show_at(r, pose);
}

transform debris_guess_rest(debris_field *field, const debris_piece *piece, vec3 fell_toward, vec3 wind_m_s)
{
    piece_shape *shape = piece_cache_borrow(&field->cache, piece->model, piece->joint, piece->severed);
    fall f;
    fall_start(&f, &field->def, shape, piece, &(debris_launch){.fell_toward = fell_toward});
    fall_lay_down(&f, wind_m_s);
    piece_cache_return(&field->cache, shape);
    return fall_pose(&f);
}

typedef struct box_search {
    aabb within;
    debris_visitor *visit;
    void *context;
} box_search;

static void visit_if_within(const box_search *search, const debris_body *b)
{
    if (aabb_overlaps(search->within, aabb_around(b->bounds.centre_m, b->bounds.radius_m)))
        search->visit(search->context, b);
}

static void visit_link(void *context, rest_link *link)
{
    visit_if_within(context, &((record *)((char *)link - offsetof(record, link)))->shown);
}

void debris_visit(const debris_field *field, aabb within, debris_visitor *visit, void *context)
{
    box_search search = {within, visit, context};
    rest_grid_visit(&field->resting, within, visit_link, &search);
    for (size_t i = 0; i < field->moving.count; i++)
        visit_if_within(&search, &field->moving.items[i]->shown);
}

static void note_nearby(void *context, const debris_body *found)
{
    record_list *nearby = context;
    LIST_PUSH(*nearby, (record *)found);
}

static int by_id(const void *left, const void *right)
{
    const uint64_t a = (*(record *const *)left)->shown.id, b = (*(record *const *)right)->shown.id;
    return (a > b) - (a < b);
}

static void add_obstacle(fall *f, aabb range, obstacle o)
{
    if (!aabb_overlaps(range, capsule_bounds(&o.wood, 0)))
        return;
    o.wood.from_m = vec3_sub(o.wood.from_m, f->around.origin_m);
    o.wood.to_m = vec3_sub(o.wood.to_m, f->around.origin_m);
    LIST_PUSH(f->around.obstacles, o);
}

static void gather_resting(debris_field *field, fall *f, aabb range)
{
    field->nearby.count = 0;
    rest_grid_visit(&field->resting, range, visit_link, &(box_search){range, note_nearby, &field->nearby});
    f->around.work_left -= 3 * SHAPE_TEST_WORK * (float)field->nearby.count;
    if (surroundings_are_too_many(&f->around))
        return;
    /* So that a fall goes the same way after a restart has added them in another order. */
    if (field->nearby.count)
        qsort(field->nearby.items, field->nearby.count, sizeof(record *), by_id);
    for (size_t i = 0; i < field->nearby.count && !surroundings_are_too_many(&f->around); i++) {
        const debris_body *b = &field->nearby.items[i]->shown;
        const piece_detail *d = piece_detail_of(field->nearby.items[i]->shape);
        f->around.work_left -= 0.5f * SHAPE_TEST_WORK * (float)d->capsule_count;
        for (const capsule *c = d->capsules; c < d->capsules + d->capsule_count; c++) {
            const capsule wood = {transform_point(b->pose, vec3_scale(c->from_m, b->scale)),
                                  transform_point(b->pose, vec3_scale(c->to_m, b->scale)),
                                  c->from_radius_m * b->scale, c->to_radius_m * b->scale};
            add_obstacle(f, range, (obstacle){STRUCK_DEBRIS, b->id, wood});
        }
    }
}

/* Returns the speed of the fastest. */
static float gather_colliders(fall *f, const solid *colliders, size_t count, float dt_s)
{
    f->around.colliders.count = 0;
    if (!count)
        return 0;
    const aabb range = fall_range(f, dt_s, 0);
    float fastest_m_s = 0;
    for (size_t i = 0; i < count; i++) {
        solid s = colliders[i];
        const float speed_m_s = vec3_length(s.velocity_m_s), reach_m = solid_reach_m(&s);
        if (!aabb_overlaps(range, aabb_around(s.pose.position_m, reach_m + speed_m_s * dt_s)))
            continue;
        fastest_m_s = maxf(fastest_m_s, speed_m_s + vec3_length(s.spin_rad_s) * reach_m);
        s.pose.position_m = vec3_sub(s.pose.position_m, f->around.origin_m);
        LIST_PUSH(f->around.colliders, s);
    }
    return fastest_m_s;
}

static void gather(debris_field *field, fall *f, const solid *colliders, size_t collider_count)
{
    const debris_def *def = &field->def;
    const aabb range =
        fall_range(f, field->dt_s, gather_colliders(f, colliders, collider_count, field->dt_s));
    f->around.obstacles.count = 0;
    float work_left = f->around.work_left + CONTACT_MOST_OVERRUN_WORK;
    const size_t trunk_count =
        def->trunks ? def->trunks(def->context, range, field->trunks, MOST_TRUNKS, &work_left) : 0;
    f->around.work_left = work_left - CONTACT_MOST_OVERRUN_WORK;
    for (size_t i = 0; i < trunk_count; i++)
        add_obstacle(f, range, (obstacle){STRUCK_TRUNK, field->trunks[i].tree, field->trunks[i].wood});
    f->around.work_left -= 20 * SHAPE_TEST_WORK + BOUNDS_TEST_WORK * (float)collider_count;
    gather_resting(field, f, range);
    if (def->wind_m_s) {
        const vec3 crown_m =
            transform_point((transform){f->state.position_m, f->state.rotation}, f->mass.drag_centre_m);
        f->air.wind_m_s = def->wind_m_s(def->context, vec3_add(f->around.origin_m, crown_m));
    }
}

static void step_one(void *context, size_t item, int worker)
{
    (void)worker;
    const debris_field *field = context;
    fall_step(field->moving.items[item]->falling, field->dt_s);
}

static void publish(debris_field *field)
{
    size_t kept = 0;
    field->impacts.count = field->rested.count = 0;
    for (size_t i = 0; i < field->moving.count; i++) {
        record *r = field->moving.items[i];
        fall *f = r->falling;
        for (int blow = 0; blow < f->impact_count; blow++) {
            f->impacts[blow].body_id = r->shown.id;
            LIST_PUSH(field->impacts, f->impacts[blow]);
        }
        if (f->rests) {
            rest_at(field, r, fall_pose(f));
            LIST_PUSH(field->rested, r->shown.id);
        } else {
            show_at(r, fall_pose(f));
            field->moving.items[kept++] = r;
        }
    }
    field->moving.count = kept;
}

debris_news debris_step(debris_field *field, float dt_s, const solid *colliders, size_t collider_count,
                        const parallel *workers)
{
    field->dt_s = dt_s;
    const float share =
        WORK_A_THREAD_SECOND * dt_s * minf(FALLS_SHARE / maxf((float)field->moving.count, 1), ONE_FALL_SHARE);
    for (size_t i = 0; i < field->moving.count; i++) {
        field->moving.items[i]->falling->around.work_left = share;
        gather(field, field->moving.items[i]->falling, colliders, collider_count);
    }
    parallel_for(workers, field->moving.count, step_one, field);
    float work = 0;
    for (size_t i = 0; i < field->moving.count; i++)
        work += share - field->moving.items[i]->falling->around.work_left;
    publish(field);
    return (debris_news){field->impacts.items, field->rested.items, field->impacts.count, field->rested.count,
                         work};
}

const debris_body *debris_find(const debris_field *field, uint64_t id)
{
    return id_map_get(&field->records, id);
}

size_t debris_count(const debris_field *field)
{
    return field->records.count;
}

size_t debris_moving_count(const debris_field *field)
{
    return field->moving.count;
}

const uint64_t *debris_joints(const debris_body *of)
{
    return piece_detail_of(((const record *)of)->shape)->joints;
}
