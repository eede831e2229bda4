#include "sim/debris/debris.h"

#include "sim/cost/work.h"
#include "sim/debris/field.h"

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

static void end_fall(body_record *r)
{
    if (!r->falling)
        return;
    fall_end(r->falling);
    memory_free(r->falling);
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
    FREE_ALL(field->moving.items, field->nearby.items, field->impacts.items, field->rested.items,
             field->left_out.items, field->pushes.items, field->shoves.items, field);
}

static body_record *add_record(debris_field *field, const debris_piece *piece)
{
    if (piece->joint >= piece->model->skeleton.joint_count || id_map_get(&field->records, piece->id))
        return NULL;
    body_record *r = NEW(body_record, 1);
    r->shown = (debris_body){.id = piece->id,
                             .tree = piece->tree.id,
                             .model = piece->model,
                             .joint = piece->joint,
                             .scale = piece->tree.scale,
                             .shed_share = piece->shed_share};
    r->shape = piece_cache_borrow(&field->cache, piece->model, piece->joint, piece->severed, piece->spans);
    id_map_set(&field->records, piece->id, r);
    return r;
}

void field_show_at(body_record *r, transform pose)
{
    r->shown.pose = pose;
    r->shown.bounds = (sphere){transform_point(pose, vec3_scale(r->shape->bounds.centre_m, r->shown.scale)),
                               r->shape->bounds.radius_m * r->shown.scale};
}

void field_rest_at(debris_field *field, body_record *r, transform pose)
{
    end_fall(r);
    field_show_at(r, pose);
    r->shown.resting = true;
    r->needs_no_wood = r->was_tried_for_crushes = false;
    rest_grid_add(&field->resting, &r->link, r->shown.bounds);
}

/* Takes it out of the grid or out of the moving bodies. */
static void withdraw(debris_field *field, body_record *r)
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
    body_record *r = add_record(field, piece);
    if (!r)
        return false;
    r->falling = NEW(fall, 1);
    fall_start(r->falling, &field->def, r->shape, piece, launch);
    field_show_at(r, fall_pose(r->falling));
    LIST_PUSH(field->moving, r);
    return true;
}

bool debris_add_resting(debris_field *field, const debris_piece *piece, transform pose)
{
    body_record *r = add_record(field, piece);
    if (r)
        field_rest_at(field, r, pose);
    return r;
}

bool debris_put_to_rest(debris_field *field, uint64_t id, transform pose)
{
    body_record *r = id_map_get(&field->records, id);
    if (!r)
        return false;
    withdraw(field, r);
    field_rest_at(field, r, pose);
    return true;
}

bool debris_remove(debris_field *field, uint64_t id)
{
    body_record *r = id_map_remove(&field->records, id);
    if (!r)
        return false;
    withdraw(field, r);
    end_fall(r);
    piece_cache_return(&field->cache, r->shape);
    memory_free(r);
    return true;
}

void field_start_lying(const debris_field *field, const body_record *r, fall *f)
{
    const debris_body *b = &r->shown;
    const debris_piece piece = {b->id, b->model, {.scale = b->scale}, b->joint, .shed_share = b->shed_share};
    fall_start(f, &field->def, r->shape, &piece,
               &(debris_launch){.joint = piece_joint(&b->model->skeleton, b->scale, b->pose, b->joint)});
    f->has_lain = true;
}

void debris_wake(debris_field *field, uint64_t id)
{
    body_record *r = id_map_get(&field->records, id);
    if (!r || !r->shown.resting)
        return;
    withdraw(field, r);
    r->shown.resting = false;
    r->falling = NEW(fall, 1);
    field_start_lying(field, r, r->falling);
    LIST_PUSH(field->moving, r);
}

debris_launch debris_motion(const debris_field *field, uint64_t id)
{
    const body_record *r = id_map_get(&field->records, id);
    const debris_body *b = &r->shown;
    const transform joint = piece_joint(&b->model->skeleton, b->scale, b->pose, b->joint);
    const fall *f = r->falling;
    if (!f)
        return (debris_launch){.joint = joint};
    return (debris_launch){joint, f->state.velocity_m_s, f->state.spin_rad_s,
                           f->hinge.holds ? vec3_cross(f->hinge.axis, VEC3_UP) : VEC3_ZERO};
}

void debris_show_at(debris_field *field, uint64_t id, transform pose)
{
    body_record *r = id_map_get(&field->records, id);
    if (r && !r->shown.resting)
        field_show_at(r, pose);
}

transform debris_guess_rest(debris_field *field, const debris_piece *piece, vec3 fell_toward, vec3 wind_m_s)
{
    piece_shape *shape =
        piece_cache_borrow(&field->cache, piece->model, piece->joint, piece->severed, piece->spans);
    fall f;
    fall_start(&f, &field->def, shape, piece, &(debris_launch){.fell_toward = fell_toward});
    fall_lay_down(&f, wind_m_s);
    piece_cache_return(&field->cache, shape);
    fall_end(&f);
    return fall_pose(&f);
}

typedef struct box_search {
    aabb within;
    debris_visitor *visit;
    void *context;
    size_t tried;
} box_search;

static void visit_if_within(box_search *search, const debris_body *b)
{
    search->tried++;
    if (aabb_overlaps(search->within, aabb_around(b->bounds.centre_m, b->bounds.radius_m)))
        search->visit(search->context, b);
}

static void visit_link(void *context, rest_link *link)
{
    visit_if_within(context, &((body_record *)((char *)link - offsetof(body_record, link)))->shown);
}

void debris_visit(const debris_field *field, aabb within, debris_visitor *visit, void *context)
{
    box_search search = {within, visit, context, 0};
    rest_grid_visit(&field->resting, within, visit_link, &search);
    for (size_t i = 0; i < field->moving.count; i++)
        visit_if_within(&search, &field->moving.items[i]->shown);
}

static void note_nearby(void *context, const debris_body *found)
{
    body_list *nearby = context;
    LIST_PUSH(*nearby, (body_record *)found);
}

static int by_id(const void *left, const void *right)
{
    const uint64_t a = (*(body_record *const *)left)->shown.id, b = (*(body_record *const *)right)->shown.id;
    return (a > b) - (a < b);
}

void field_list_resting(debris_field *field, aabb within, float *work_left)
{
    field->nearby.count = 0;
    box_search search = {within, note_nearby, &field->nearby, 0};
    rest_grid_visit(&field->resting, within, visit_link, &search);
    *work_left -= BOUNDS_TEST_WORK * (float)search.tried + 3 * SHAPE_TEST_WORK * (float)field->nearby.count;
    if (*work_left <= 0)
        field->nearby.count = 0;
    /* So that a fall goes the same way after a restart has added them in another order. */
    if (field->nearby.count)
        qsort(field->nearby.items, field->nearby.count, sizeof(body_record *), by_id);
}

const piece_detail *field_detail_of(const body_record *r, float *work_left)
{
    *work_left -= r->shape->detail ? 0 : LAUNCH_WORK;
    return piece_detail_of(r->shape);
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
    return piece_detail_of(((const body_record *)of)->shape)->joints;
}

wood_spans debris_spans(const debris_body *of)
{
    return ((const body_record *)of)->shape->spans;
}
