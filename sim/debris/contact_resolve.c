/* Impulses by projected Gauss-Seidel, with Coulomb friction. */
#include "sim/debris/contact.h"

enum {
    MOST_SWEEPS = 40
};

#define CONVERGED_M_S 1e-5f

/* A body inside something is eased out at this share of its depth a step, and never faster than this. */
#define EASING_SHARE 0.2f
#define EASING_M_S 0.5f

/* One direction in which a contact can push. */
typedef struct push {
    vec3 direction, lever_m, spin; /* the last for each unit of impulse */
    float per_kg, goal_m_s, impulse_n_s;
} push;

typedef struct contact_pushes {
    contact *of;
    push normal, across[2];
} contact_pushes;

static push push_along(const contact *c, vec3 direction, const rigid_mass *m, const rigid_state *s)
{
    const vec3 lever_m = vec3_cross(vec3_sub(c->point_m, s->position_m), direction);
    const vec3 spin = rigid_spin_from(m, s->rotation, lever_m);
    return (push){direction,
                  lever_m,
                  spin,
                  1 / m->mass_kg.total + vec3_dot(lever_m, spin),
                  vec3_dot(c->surface_m_s, direction),
                  0};
}

static float parting_goal_m_s(const contact *c, const contact_rules *rules)
{
    if (rules->dt_s <= 0)
        return c->closing_m_s > CONTACT_IMPACT_M_S ? rules->restitution * c->closing_m_s : 0;
    if (c->gap_m > 0)
        return -c->gap_m / rules->dt_s;
    return clampf(EASING_SHARE * (-c->gap_m - CONTACT_SKIN_M) / maxf(rules->dt_s, 0.02f), 0, EASING_M_S);
}

static contact_pushes prepare(contact *c, const rigid_mass *m, const rigid_state *s,
                              const contact_rules *rules)
{
    /* Friction is sought along the slip first, so that the clamp to its cone keeps it against the slip. */
    const vec3 slip_m_s = vec3_sub(rigid_velocity_at(s, c->point_m), c->surface_m_s);
    const vec3 sideways = vec3_cross(c->normal, slip_m_s);
    const vec3 first =
        vec3_length(sideways) > 1e-3f ? vec3_unit(sideways, VEC3_UP) : direction_across(c->normal);
    contact_pushes p = {c,
                        push_along(c, c->normal, m, s),
                        {push_along(c, first, m, s), push_along(c, vec3_cross(c->normal, first), m, s)}};
    p.normal.goal_m_s += parting_goal_m_s(c, rules);
    return p;
}

static inline float shortfall_m_s(const push *p, const rigid_state *s)
{
    return p->goal_m_s - vec3_dot(p->direction, s->velocity_m_s) - vec3_dot(p->lever_m, s->spin_rad_s);
}

/* Returns the change of speed at the contact. */
static inline float set_impulse(push *p, float impulse_n_s, float per_kg, rigid_state *s)
{
    const float more_n_s = impulse_n_s - p->impulse_n_s;
    p->impulse_n_s = impulse_n_s;
    s->velocity_m_s = vec3_add_scaled(s->velocity_m_s, p->direction, more_n_s * per_kg);
    s->spin_rad_s = vec3_add_scaled(s->spin_rad_s, p->spin, more_n_s);
    return fabsf(more_n_s) * p->per_kg;
}

static float relax(contact_pushes *p, float per_kg, rigid_state *s)
{
    const float pressing_n_s =
        maxf(p->normal.impulse_n_s + shortfall_m_s(&p->normal, s) / p->normal.per_kg, 0);
    if (pressing_n_s == 0 && p->normal.impulse_n_s == 0)
        return 0;
    float change_m_s = set_impulse(&p->normal, pressing_n_s, per_kg, s);

    /* One gain for both directions, or the friction on a sliding body would not end up against the slip. */
    const float gain_kg = 1 / maxf(p->across[0].per_kg, p->across[1].per_kg);
    const float a = p->across[0].impulse_n_s + gain_kg * shortfall_m_s(&p->across[0], s);
    const float b = p->across[1].impulse_n_s + gain_kg * shortfall_m_s(&p->across[1], s);
    const float wanted_n_s = sqrtf(a * a + b * b), most_n_s = p->of->friction * pressing_n_s;
    const float share = wanted_n_s > most_n_s ? most_n_s / wanted_n_s : 1;
    change_m_s += set_impulse(&p->across[0], share * a, per_kg, s);
    return change_m_s + set_impulse(&p->across[1], share * b, per_kg, s);
}

void contacts_resolve(contact_list *contacts, const rigid_mass *m, rigid_state *s, const contact_rules *rules)
{
    contact_pushes pushes[CONTACT_MAX];
    int count = 0;
    LIST_EACH(contact, c, *contacts) {
        c->impulse_n_s = VEC3_ZERO;
        if (rules->dt_s > 0 || c->gap_m <= CONTACT_SKIN_M)
            pushes[count++] = prepare(c, m, s, rules);
    }
    push roll = {.lever_m = rules->roll_axis, .spin = rigid_spin_from(m, s->rotation, rules->roll_axis)};
    const float roll_inertia = 1 / vec3_dot(roll.lever_m, roll.spin), per_kg = 1 / m->mass_kg.total;

    for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
        float change_m_s = 0, pressing_n_s = 0;
        /* Back and forth, so that no end of a log is favoured. */
        for (int i = 0; i < count; i++) {
            contact_pushes *p = &pushes[sweep & 1 ? count - 1 - i : i];
            change_m_s = maxf(change_m_s, relax(p, per_kg, s));
            pressing_n_s += p->normal.impulse_n_s;
        }
        const float most = rules->rolling_m * pressing_n_s;
        set_impulse(&roll, clampf(roll.impulse_n_s + roll_inertia * shortfall_m_s(&roll, s), -most, most), 0,
                    s);
        if (change_m_s < CONVERGED_M_S)
            break;
    }
    for (const contact_pushes *p = pushes; p < pushes + count; p++) {
        p->of->impulse_n_s = vec3_scale(p->normal.direction, p->normal.impulse_n_s);
        for (int i = 0; i < 2; i++)
            p->of->impulse_n_s =
                vec3_add_scaled(p->of->impulse_n_s, p->across[i].direction, p->across[i].impulse_n_s);
    }
}
