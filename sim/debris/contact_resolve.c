/* Impulses by projected Gauss-Seidel, with Coulomb friction. */
#include "sim/debris/contact.h"

enum {
    MOST_SWEEPS = 40
};

#define CONVERGED_M_S 1e-5f

/* A body inside something is eased out at this share of its depth a step, and never faster than this. */
#define EASING_SHARE 0.2f
#define EASING_M_S 0.5f

/* Bark shears off, so wood grips wood no better for being pressed with more than this share of the heavier
 * one's weight. Rigid logs would otherwise jam between each other, and stick out into the air. */
#define GRIPPING_SHARE 0.5f

/* How one direction of a contact moves one of its bodies. */
typedef struct response {
    vec3 lever_m, spin; /* the second for each unit of impulse */
    float per_kg;
} response;

/* One direction in which a contact can push. */
typedef struct push {
    vec3 direction;
    response own, other;
    float per_kg, goal_m_s, impulse_n_s;
} push;

typedef struct contact_pushes {
    contact *of;
    contact_body *own, *other; /* the second is NULL unless it moves */
    push normal, across[2];
    float most_grip_n_s; /* a greater normal impulse adds no friction */
} contact_pushes;

static response response_of(const contact_body *b, vec3 point_m, vec3 direction)
{
    const vec3 lever_m = vec3_cross(vec3_sub(point_m, b->state->position_m), direction);
    if (b->is_driven)
        return (response){.lever_m = lever_m};
    return (response){lever_m, rigid_spin_from(b->mass, b->state->rotation, lever_m),
                      1 / b->mass->mass_kg.total};
}

static push push_along(const contact_pushes *p, vec3 direction)
{
    const contact *c = p->of;
    push along = {direction, .own = response_of(p->own, c->point_m, direction)};
    if (p->other)
        along.other = response_of(p->other, vec3_sub(c->point_m, c->obstacle->mover_origin_m), direction);
    else
        along.goal_m_s = vec3_dot(c->surface_m_s, direction);
    along.per_kg = along.own.per_kg + vec3_dot(along.own.lever_m, along.own.spin) + along.other.per_kg +
                   vec3_dot(along.other.lever_m, along.other.spin);
    return along;
}

static float parting_goal_m_s(const contact *c, float dt_s, float restitution)
{
    if (dt_s <= 0)
        return c->closing_m_s > CONTACT_IMPACT_M_S ? restitution * c->closing_m_s : 0;
    if (c->gap_m > 0)
        return -c->gap_m / dt_s;
    return clampf(EASING_SHARE * (-c->gap_m - CONTACT_SKIN_M) / maxf(dt_s, 0.02f), 0, EASING_M_S);
}

static float most_grip_n_s(const contact_pushes *p, float dt_s)
{
    const contact *c = p->of;
    if (!c->obstacle || dt_s <= 0 || c->closing_m_s >= CONTACT_IMPACT_M_S)
        return INFINITY;
    return GRIPPING_SHARE * dt_s * maxf(c->obstacle->weight_n, GRAVITY_M_S2 * p->own->mass->mass_kg.total);
}

static void prepare(contact_pushes *p, float dt_s, float restitution)
{
    /* Friction is sought along the slip first, so that the clamp to its cone keeps it against the slip. */
    const contact *c = p->of;
    const vec3 slip_m_s = vec3_sub(rigid_velocity_at(p->own->state, c->point_m), c->surface_m_s);
    const vec3 sideways = vec3_cross(c->normal, slip_m_s);
    const vec3 first =
        vec3_length(sideways) > 1e-3f ? vec3_unit(sideways, VEC3_UP) : direction_across(c->normal);
    p->most_grip_n_s = most_grip_n_s(p, dt_s);
    p->normal = push_along(p, c->normal);
    p->across[0] = push_along(p, first);
    p->across[1] = push_along(p, vec3_cross(c->normal, first));
    p->normal.goal_m_s += parting_goal_m_s(c, dt_s, restitution);
}

static inline float speed_along_m_s(const push *p, const response *r, const rigid_state *s)
{
    return vec3_dot(p->direction, s->velocity_m_s) + vec3_dot(r->lever_m, s->spin_rad_s);
}

static inline float shortfall_m_s(const contact_pushes *c, const push *p)
{
    return p->goal_m_s - speed_along_m_s(p, &p->own, c->own->state) +
           (c->other ? speed_along_m_s(p, &p->other, c->other->state) : 0);
}

static inline void give(const push *p, const response *r, float impulse_n_s, rigid_state *s)
{
    s->velocity_m_s = vec3_add_scaled(s->velocity_m_s, p->direction, impulse_n_s * r->per_kg);
    s->spin_rad_s = vec3_add_scaled(s->spin_rad_s, r->spin, impulse_n_s);
}

/* Returns the change of speed at the contact. */
static inline float set_impulse(const contact_pushes *c, push *p, float impulse_n_s)
{
    const float more_n_s = impulse_n_s - p->impulse_n_s;
    p->impulse_n_s = impulse_n_s;
    give(p, &p->own, more_n_s, c->own->state);
    if (c->other)
        give(p, &p->other, -more_n_s, c->other->state);
    return fabsf(more_n_s) * p->per_kg;
}

static float relax(contact_pushes *p)
{
    float pressing_n_s = maxf(p->normal.impulse_n_s + shortfall_m_s(p, &p->normal) / p->normal.per_kg, 0);
    near_collider *collider = p->of->collider;
    if (collider) {
        pressing_n_s = minf(pressing_n_s, p->normal.impulse_n_s + maxf(collider->allowed_n_s, 0));
        collider->allowed_n_s -= pressing_n_s - p->normal.impulse_n_s;
    }
    if (pressing_n_s == 0 && p->normal.impulse_n_s == 0)
        return 0;
    float change_m_s = set_impulse(p, &p->normal, pressing_n_s);

    /* One gain for both directions, or the friction on a sliding body would not end up against the slip. */
    const float gain_kg = 1 / maxf(p->across[0].per_kg, p->across[1].per_kg);
    const float a = p->across[0].impulse_n_s + gain_kg * shortfall_m_s(p, &p->across[0]);
    const float b = p->across[1].impulse_n_s + gain_kg * shortfall_m_s(p, &p->across[1]);
    const float wanted_n_s = sqrtf(a * a + b * b),
                most_n_s = p->of->friction * minf(pressing_n_s, p->most_grip_n_s);
    const float share = wanted_n_s > most_n_s ? most_n_s / wanted_n_s : 1;
    change_m_s += set_impulse(p, &p->across[0], share * a);
    return change_m_s + set_impulse(p, &p->across[1], share * b);
}

static void start_from_guess(contact_pushes *p)
{
    const vec3 guess_n_s = p->of->impulse_n_s;
    if (vec3_dot(guess_n_s, p->normal.direction) <= 0)
        return;
    set_impulse(p, &p->normal, vec3_dot(guess_n_s, p->normal.direction));
    for (int i = 0; i < 2; i++)
        set_impulse(p, &p->across[i], vec3_dot(guess_n_s, p->across[i].direction));
}

static void resist_rolling(contact_body *b)
{
    const vec3 spin = rigid_spin_from(b->mass, b->state->rotation, b->roll_axis);
    const float most_n_m_s = b->is_driven ? 0 : b->rolling_m * b->pressing_n_s;
    const float stopping_n_m_s = -vec3_dot(b->roll_axis, b->state->spin_rad_s) / vec3_dot(b->roll_axis, spin);
    const float rolling_n_m_s = clampf(b->rolling_n_m_s + stopping_n_m_s, -most_n_m_s, most_n_m_s);
    b->state->spin_rad_s = vec3_add_scaled(b->state->spin_rad_s, spin, rolling_n_m_s - b->rolling_n_m_s);
    b->rolling_n_m_s = rolling_n_m_s;
    b->pressing_n_s = 0;
}

static contact_body *mover_among(contact_body *bodies, size_t count, const contact *c)
{
    for (size_t i = 0; c->obstacle && c->obstacle->mover && i < count; i++)
        if (bodies[i].state == c->obstacle->mover_state)
            return &bodies[i];
    return NULL;
}

static size_t prepare_all(contact_body *bodies, size_t count, float dt_s, float restitution,
                          contact_pushes *out)
{
    size_t prepared = 0;
    for (contact_body *b = bodies; b < bodies + count; b++)
        LIST_EACH(contact, c, *b->contacts) {
            const vec3 guess_n_s = c->impulse_n_s;
            c->impulse_n_s = VEC3_ZERO;
            contact_body *other = mover_among(bodies, count, c);
            if ((dt_s <= 0 && c->gap_m > CONTACT_SKIN_M) || (b->is_driven && (!other || other->is_driven)))
                continue;
            out[prepared] = (contact_pushes){c, b, .other = other};
            prepare(&out[prepared++], dt_s, restitution);
            c->impulse_n_s = guess_n_s;
        }
    return prepared;
}

void contacts_resolve(contact_body *bodies, size_t body_count, float dt_s, float restitution)
{
    size_t count = 0;
    for (size_t i = 0; i < body_count; i++)
        count += (size_t)bodies[i].contacts->count;
    contact_pushes few[CONTACT_MAX], *pushes = count > CONTACT_MAX ? NEW(contact_pushes, count) : few;
    count = prepare_all(bodies, body_count, dt_s, restitution, pushes);
    for (contact_pushes *p = pushes; p < pushes + count && dt_s > 0; p++)
        start_from_guess(p);
    for (contact_body *b = bodies; b < bodies + body_count; b++)
        b->state->spin_rad_s =
            vec3_add_scaled(b->state->spin_rad_s, rigid_spin_from(b->mass, b->state->rotation, b->roll_axis),
                            b->rolling_n_m_s);
    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        float change_m_s = 0;
        /* Back and forth, so that no end of a log is favoured. */
        for (size_t i = 0; i < count; i++) {
            contact_pushes *p = &pushes[sweep & 1 ? count - 1 - i : i];
            change_m_s = maxf(change_m_s, relax(p));
            p->own->pressing_n_s += p->normal.impulse_n_s;
            if (p->other)
                p->other->pressing_n_s += p->normal.impulse_n_s;
        }
        for (size_t i = 0; i < body_count; i++)
            resist_rolling(&bodies[i]);
        if (change_m_s < CONVERGED_M_S)
            break;
    }
    for (const contact_pushes *p = pushes; p < pushes + count; p++) {
        p->of->impulse_n_s = vec3_scale(p->normal.direction, p->normal.impulse_n_s);
        for (int i = 0; i < 2; i++)
            p->of->impulse_n_s =
                vec3_add_scaled(p->of->impulse_n_s, p->across[i].direction, p->across[i].impulse_n_s);
    }
    if (pushes != few)
        memory_free(pushes);
}
