#include "proto/wire/touch.h"

#include <float.h>

#include "proto/wire/finite_check.h"

#define MAX_COORDINATE_M 1e6f

typedef struct item_name {
    const char *what;
    size_t index;
    error *err;
} item_name;

static bool all_within(const item_name *item, const char *name, const float *values, int count, float low,
                       float high)
{
    for (int i = 0; i < count; i++)
        if (!(values[i] >= low && values[i] <= high))
            return error_set(item->err, "%s %zu has a \"%s\" of %g; set it from %g to %g", item->what,
                             item->index, name, values[i], low, high);
    return true;
}

static bool is_place(const item_name *item, const char *name, vec3 v)
{
    return all_within(item, name, (float[]){v.x, v.y, v.z}, 3, -MAX_COORDINATE_M, MAX_COORDINATE_M);
}

static bool are_few(bytes items, size_t size, size_t most, const char *what, error *err)
{
    return items.size / size <= most ||
           error_set(err, "there are %zu %s; send at most %zu", items.size / size, what, most);
}

/* `offset` is of each item's id. */
static bool id_is_new(const item_name *item, bytes items, size_t size, size_t offset)
{
    for (size_t earlier = 0; earlier < item->index; earlier++)
        if (memcmp(items.data + earlier * size + offset, items.data + item->index * size + offset,
                   sizeof(uint32_t)) == 0)
            return error_set(item->err, "%ss %zu and %zu have one \"id\"; give each its own", item->what,
                             earlier, item->index);
    return true;
}

static bool check_collider(const item_name *item, const wire_collider *c)
{
    const quat q = c->pose.rotation;
    const float length = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w),
                half_m[] = {c->half_m.x, c->half_m.y, c->half_m.z};
    const bool is_box = c->shape == 2;
    return all_within(item, "shape", &(float){(float)c->shape}, 1, 0, 2) &&
           is_place(item, "position", c->pose.position_m) &&
           all_within(item, "rotation's length", &length, 1, 0.9f, 1.1f) &&
           all_within(item, "half", half_m, 3, is_box ? 0.005f : 0.0f, WIRE_MAX_COLLIDER_M) &&
           all_within(item, "radius", &c->radius_m, 1, is_box ? 0.0f : 0.005f, WIRE_MAX_COLLIDER_M) &&
           all_within(item, "friction", &c->friction, 1, 0, 10);
}

float wire_collider_most_n(bytes most_n, size_t index)
{
    float stated_n = 0;
    if (index < most_n.size / sizeof stated_n)
        memcpy(&stated_n, most_n.data + index * sizeof stated_n, sizeof stated_n);
    return stated_n;
}

bool wire_check_colliders(bytes items, bytes most_n, error *err)
{
    if (most_n.size && most_n.size / sizeof(float) != items.size / sizeof(wire_collider))
        return error_set(err,
                         "\"most_n\" has %zu forces for %zu colliders; give one for each, or leave it out",
                         most_n.size / sizeof(float), items.size / sizeof(wire_collider));
    bool sound = are_few(items, sizeof(wire_collider), WIRE_MAX_COLLIDERS, "colliders", err);
    for (item_name item = {"collider", 0, err}; sound && item.index < items.size / sizeof(wire_collider);
         item.index++) {
        wire_collider c;
        memcpy(&c, items.data + item.index * sizeof c, sizeof c);
        const float stated_n = wire_collider_most_n(most_n, item.index);
        sound = check_collider(&item, &c) &&
                all_within(&item, "most_n", &stated_n, 1, 0, WIRE_MAX_COLLIDER_N) &&
                id_is_new(&item, items, sizeof c, offsetof(wire_collider, id));
    }
    return sound;
}

bool wire_check_grabs(bytes items, error *err)
{
    bool sound = are_few(items, sizeof(wire_grab), WIRE_MAX_GRABS, "grabs", err);
    for (item_name item = {"grab", 0, err}; sound && item.index < items.size / sizeof(wire_grab);
         item.index++) {
        wire_grab g;
        memcpy(&g, items.data + item.index * sizeof g, sizeof g);
        sound = all_within(&item, "along", &g.along, 1, 0, 1) && is_place(&item, "goal", g.goal_m) &&
                all_within(&item, "most", &g.most_n, 1, 0, WIRE_MAX_GRAB_N) &&
                id_is_new(&item, items, sizeof g, offsetof(wire_grab, id));
    }
    return sound;
}

static bool check_rays(bytes rays, error *err)
{
    bool sound = are_few(rays, sizeof(wire_ray), WIRE_MAX_RAYS, "rays", err);
    for (item_name item = {"ray", 0, err}; sound && item.index < rays.size / sizeof(wire_ray); item.index++) {
        wire_ray r;
        memcpy(&r, rays.data + item.index * sizeof r, sizeof r);
        sound = is_place(&item, "origin", r.origin_m) &&
                all_within(&item, "direction's length", &(float){vec3_length(r.direction)}, 1, 1e-9f, 1e9f) &&
                all_within(&item, "reach", &r.reach_m, 1, 0, WIRE_MAX_RAY_M);
    }
    return sound;
}

bool wire_check_query(const wire_query *q, query_form form, error *err)
{
    if (q->tick < 0 || q->tick > 0x1p53)
        return error_set(err, "\"tick\" is %g; name one of the last second, or none", q->tick);
    const bool is_exact = form == QUERY_OF_TREE && q->accuracy_m == 0;
    if (!is_exact && !(q->accuracy_m >= WIRE_LEAST_ACCURACY_M && q->accuracy_m <= 1000))
        return error_set(err, "\"accuracy_m\" is %g; set it from %g to 1000", q->accuracy_m,
                         WIRE_LEAST_ACCURACY_M);
    if (form != QUERY_OF_SPHERE)
        return form == QUERY_OF_TREE || check_rays(q->rays, err);
    if (!(q->radius_m > 0 && q->radius_m <= WIRE_MAX_OVERLAP_M))
        return error_set(err, "\"radius_m\" is %g; set it above 0, and to %g at most", q->radius_m,
                         WIRE_MAX_OVERLAP_M);
    return vec3_length(q->centre_m) <= MAX_COORDINATE_M ||
           error_set(err, "\"centre\" is not finite, or is over %g m away", MAX_COORDINATE_M);
}

void wire_put_query(packer *p, const wire_query *q, query_form form)
{
    if (form == QUERY_OF_RAYS) {
        put_bin(p, "rays", q->rays.data, q->rays.size);
    } else if (form == QUERY_OF_TREE) {
        put_unsigned(p, "tree", q->tree);
        put_flag(p, "leaves", q->of_leaves);
    } else {
        put_vector(p, "centre", q->centre_m);
        put_float(p, "radius_m", q->radius_m);
    }
    if (!isnan(q->tick)) {
        pack_key(p, "tick");
        msgpack_pack_double(&p->raw, q->tick);
    }
    if (q->viewer)
        put_unsigned(p, "viewer", q->viewer);
    put_float(p, "accuracy_m", q->accuracy_m);
    put_array(p, "kinds", (size_t)__builtin_popcount(q->kinds & wire_default_query().kinds));
    for (int kind = 0; wire_default_query().kinds >> kind; kind++)
        if (q->kinds >> kind & 1)
            pack_word(p, WIRE_HIT_KINDS, kind);
}

void wire_take_query(const fields *f, query_form form, wire_query *out)
{
    *out = wire_default_query();
    if (form == QUERY_OF_RAYS) {
        out->rays = field_bin(f, "rays", sizeof(wire_ray), SIZE_MAX / sizeof(wire_ray));
    } else if (form == QUERY_OF_TREE) {
        out->tree = field_unsigned(f, "tree", UINT64_MAX);
        out->of_leaves = field_flag(f, "leaves");
    } else {
        out->centre_m = field_vector(f, "centre");
        out->radius_m = (float)field_number(f, "radius_m", -FLT_MAX, FLT_MAX);
    }
    if (field(f, "tick"))
        out->tick = field_number(f, "tick", -DBL_MAX, DBL_MAX);
    if (field(f, "viewer"))
        out->viewer = field_unsigned(f, "viewer", UINT64_MAX);
    field_optional_float(f, "accuracy_m", &out->accuracy_m);
    if (!field(f, "kinds"))
        return;
    const msgpack_object_array kinds = value_array(f, field(f, "kinds"), "kinds", 0, 32);
    out->kinds = 0;
    for (uint32_t i = 0; i < kinds.size; i++) {
        const int kind = value_word(&kinds.ptr[i], WIRE_HIT_KINDS);
        out->kinds |= kind >= 0 ? 1u << kind : 0;
    }
}

void wire_write_hits(buffer *out, uint64_t id, uint64_t tick, const wire_hit *hits, size_t count,
                     size_t total)
{
    packer p = pack_begin(out, "reply");
    put_unsigned(&p, "id", id);
    put_unsigned(&p, "tick", tick);
    put_unsigned(&p, "total", total);
    put_bin(&p, "hits", hits, count * sizeof *hits);
    pack_end(&p);
}

void wire_write_light(buffer *out, uint64_t id, uint64_t tick, const float *shares, size_t count)
{
    packer p = pack_begin(out, "reply");
    put_unsigned(&p, "id", id);
    put_unsigned(&p, "tick", tick);
    put_bin(&p, "light", shares, count * sizeof *shares);
    pack_end(&p);
}

void wire_write_forces(buffer *out, uint64_t tick, const wire_force *forces, size_t count, uint32_t left_out)
{
    packer p = pack_begin(out, "forces");
    put_unsigned(&p, "tick", tick);
    put_bin(&p, "forces", forces, count * sizeof *forces);
    if (left_out)
        put_unsigned(&p, "left_out", left_out);
    pack_end(&p);
}
