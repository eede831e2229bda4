#include "sim/debris/rigid.h"

/* Of one step of flight, in metres, radians, and each of those a second. */
#define FLIGHT_TOLERANCE 1e-4f

/* `s` for a copy `scale` times the size, whose total is `factor` times as large. */
static moments enlarged(moments s, float scale, float factor)
{
    return (moments){s.total * factor, vec3_scale(s.first, factor * scale),
                     vec3_scale(s.squares, factor * scale * scale),
                     vec3_scale(s.products, factor * scale * scale)};
}

/* In doubles, since a stick turns thousands of times more easily about its length than across it. */
static void invert_inertia(moments s, vec3 rows[3])
{
    /* Covers the rounding in a stick's smallest moment. */
    const double least = 1e-5 * (s.squares.x + s.squares.y + s.squares.z);
    const double xx = least + s.squares.y + s.squares.z, yy = least + s.squares.x + s.squares.z;
    const double zz = least + s.squares.x + s.squares.y;
    const double xy = -s.products.x, xz = -s.products.y, yz = -s.products.z;
    const double a = yy * zz - yz * yz, b = xz * yz - xy * zz, c = xy * yz - xz * yy;
    const double per = 1 / (xx * a + xy * b + xz * c);
    rows[0] = (vec3){a * per, b * per, c * per};
    rows[1] = (vec3){rows[0].y, (xx * zz - xz * xz) * per, (xy * xz - xx * yz) * per};
    rows[2] = (vec3){rows[0].z, rows[1].z, (xx * yy - xy * xy) * per};
}

rigid_mass rigid_weigh(piece_shape *shape, float scale, float shed_share, float air_kg_m3)
{
    const piece_detail *d = piece_detail_of(shape);
    const skeleton *s = &shape->model->skeleton;
    /* A trace of leaf is kept, so that rounding cannot take away more than there was. */
    const float shed = clampf(shed_share, 0, 0.999f);
    const moments mass_kg =
        enlarged(moments_add_scaled(d->mass_kg, d->leaf_mass_kg, -shed), scale, scale * scale * scale);
    const moments drag_kg_m = enlarged(moments_add_scaled(d->drag_kg_m, d->leaf_drag_kg_m, -shed), scale,
                                       scale * scale * 0.5f * air_kg_m3 / HALF_AIR_DENSITY_KG_M3);
    rigid_mass m = {
        .mass_kg = moments_centred(mass_kg),
        .drag_kg_m = moments_centred(drag_kg_m),
        .drag_centre_m = vec3_sub(moments_centre(drag_kg_m), moments_centre(mass_kg)),
        .air = s->air,
        .centre_m = vec3_add_scaled(moments_centre(mass_kg), s->joints[shape->joint].base_m, scale),
    };
    invert_inertia(m.mass_kg, m.compliance);
    return m;
}

static inline vec3 own_spin_from(const rigid_mass *m, vec3 impulse_nm_s)
{
    return (vec3){vec3_dot(m->compliance[0], impulse_nm_s), vec3_dot(m->compliance[1], impulse_nm_s),
                  vec3_dot(m->compliance[2], impulse_nm_s)};
}

vec3 rigid_spin_from(const rigid_mass *m, quat rotation, vec3 impulse_nm_s)
{
    return quat_rotate(rotation, own_spin_from(m, quat_rotate(quat_inverse(rotation), impulse_nm_s)));
}

/* All in the body's frame. Every part is taken to meet the air at the parts' RMS speed. */
static inline void own_drag(const rigid_mass *m, vec3 air_m_s, vec3 spin_rad_s, vec3 *force_n,
                            vec3 *torque_nm)
{
    const vec3 past_m_s = vec3_sub(air_m_s, vec3_cross(spin_rad_s, m->drag_centre_m));
    const vec3 resisted = moments_momentum(m->drag_kg_m, spin_rad_s);
    const float squared = vec3_dot(past_m_s, past_m_s) +
                          maxf(vec3_dot(spin_rad_s, resisted), 0) / maxf(m->drag_kg_m.total, 1e-20f);
    const float speed_m_s = sqrtf(squared / (1 + squared / (m->air.streamline_m_s * m->air.streamline_m_s)));
    *force_n = vec3_scale(past_m_s, m->drag_kg_m.total * speed_m_s);
    *torque_nm = vec3_add_scaled(vec3_cross(m->drag_centre_m, *force_n), resisted, -speed_m_s);
}

void rigid_loads(const rigid_mass *m, const rigid_state *s, const rigid_air *air, vec3 *force_n,
                 vec3 *torque_nm)
{
    const quat inward = quat_inverse(s->rotation);
    own_drag(m, quat_rotate(inward, vec3_sub(air->wind_m_s, s->velocity_m_s)),
             quat_rotate(inward, s->spin_rad_s), force_n, torque_nm);
    *force_n =
        vec3_add_scaled(quat_rotate(s->rotation, *force_n), VEC3_UP, -air->gravity_m_s2 * m->mass_kg.total);
    *torque_nm = quat_rotate(s->rotation, *torque_nm);
}

/* In flight the spin is in the body's frame, where Euler's equations are well conditioned for any shape. */
typedef union flight_state {
    rigid_state named;
    float numbers[sizeof(rigid_state) / sizeof(float)];
} flight_state;

typedef struct flight {
    const rigid_mass *mass;
    const rigid_air *air;
} flight;

static void flight_rates(const void *context, const float *restrict state, float *restrict rates)
{
    const flight *f = context;
    rigid_state s;
    memcpy(&s, state, sizeof s);
    const vec3 w = s.spin_rad_s;
    vec3 force_n, torque_nm;
    own_drag(f->mass, quat_rotate(quat_inverse(s.rotation), vec3_sub(f->air->wind_m_s, s.velocity_m_s)), w,
             &force_n, &torque_nm);
    const rigid_state rate = {
        s.velocity_m_s,
        vec3_add_scaled((vec3){0, -f->air->gravity_m_s2, 0}, quat_rotate(s.rotation, force_n),
                        1 / f->mass->mass_kg.total),
        quat_mul(s.rotation, (quat){0.5f * w.x, 0.5f * w.y, 0.5f * w.z, 0}),
        own_spin_from(f->mass, vec3_sub(torque_nm, vec3_cross(w, moments_momentum(f->mass->mass_kg, w)))),
    };
    memcpy(rates, &rate, sizeof rate);
}

void rigid_fly(integrate_method method, const rigid_mass *m, rigid_state *s, const rigid_air *air, float dt_s)
{
    flight_state state = {*s};
    state.named.spin_rad_s = quat_rotate(quat_inverse(s->rotation), s->spin_rad_s);
    const equations e = {flight_rates, &(flight){m, air}, sizeof state / sizeof(float)};
    if (method == INTEGRATE_ADAPTIVE)
        integrate_adaptive(e, state.numbers, dt_s, FLIGHT_TOLERANCE);
    else
        integrate_step(method, e, state.numbers, dt_s);
    *s = state.named;
    s->rotation = quat_unit(s->rotation);
    s->spin_rad_s = quat_rotate(s->rotation, s->spin_rad_s);
}
