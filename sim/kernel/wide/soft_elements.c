/* The stretch of a cage's elements: the local step of ADMM, and the global step's matrix times a vector.
 * The split is on the strain, in each element's turned frame, so that turning costs no iterations. */
#include "sim/kernel/wide/algebra.h"

/* A matrix as its columns. */
typedef struct columns {
    wide3 x, y, z;
} columns;

WIDE_INLINE wide3 blend(columns m, wide3 v, bool flat)
{
    const wide3 sum = add_scaled(scale(m.x, v.x), m.y, v.y);
    return flat ? sum : add_scaled(sum, m.z, v.z);
}

WIDE_INLINE wide_symmetric plus(wide_symmetric a, wide_symmetric b, wide factor)
{
    return (wide_symmetric){a.xx + b.xx * factor, a.yy + b.yy * factor, a.zz + b.zz * factor,
                            a.xy + b.xy * factor, a.xz + b.xz * factor, a.yz + b.yz * factor};
}

WIDE_INLINE wide_symmetric plus_unit(wide_symmetric m, wide amount, bool flat)
{
    return (wide_symmetric){m.xx + amount, m.yy + amount, flat ? wide_of(0) : m.zz + amount,
                            m.xy,          m.xz,          m.yz};
}

WIDE_INLINE wide_symmetric scaled(wide_symmetric m, wide factor)
{
    return (wide_symmetric){m.xx * factor, m.yy * factor, m.zz * factor,
                            m.xy * factor, m.xz * factor, m.yz * factor};
}

WIDE_INLINE wide trace(wide_symmetric m)
{
    return m.xx + m.yy + m.zz;
}

WIDE_INLINE wide inner(wide_symmetric a, wide_symmetric b)
{
    return a.xx * b.xx + a.yy * b.yy + a.zz * b.zz + 2.0f * (a.xy * b.xy + a.xz * b.xz + a.yz * b.yz);
}

WIDE_INLINE wide_symmetric cofactors(wide_symmetric m)
{
    return (wide_symmetric){m.yy * m.zz - m.yz * m.yz, m.xx * m.zz - m.xz * m.xz, m.xx * m.yy - m.xy * m.xy,
                            m.xz * m.yz - m.xy * m.zz, m.xy * m.yz - m.xz * m.yy, m.xy * m.xz - m.xx * m.yz};
}

/* Hooke's law, over the shear modulus. It is also the weight of ADMM's constraint. */
WIDE_INLINE wide_symmetric hooke(wide_symmetric strain, float bulk, bool flat)
{
    return plus_unit(scaled(strain, wide_of(2)), bulk * trace(strain), flat);
}

/* The symmetric part of `m` as the turned axes see it. */
WIDE_INLINE wide_symmetric seen(columns axes, columns m, bool flat)
{
    wide_symmetric s = {dot(axes.x, m.x), dot(axes.y, m.y),
                        .xy = 0.5f * (dot(axes.x, m.y) + dot(axes.y, m.x))};
    if (!flat) {
        s.zz = dot(axes.z, m.z);
        s.xz = 0.5f * (dot(axes.x, m.z) + dot(axes.z, m.x));
        s.yz = 0.5f * (dot(axes.y, m.z) + dot(axes.z, m.y));
    }
    return s;
}

WIDE_INLINE columns gradient_of(const element_row *row, int lane, const four *field, bool flat)
{
    const wide3 first = wide3_gather((const quad *)field, row->nodes[0] + lane);
    columns m = {0};
    const int corners = flat ? 3 : 4;
#pragma GCC unroll 3
    for (int corner = 1; corner < corners; corner++) {
        const wide3 apart = sub(wide3_gather((const quad *)field, row->nodes[corner] + lane), first);
        const wide3 g = wide3_load(row->gradients[corner - 1], lane);
        m = (columns){add_scaled(m.x, apart, g.x), add_scaled(m.y, apart, g.y),
                      flat ? m.z : add_scaled(m.z, apart, g.z)};
    }
    return m;
}

/* Adds to each corner `sign` times the slope of the energy: of a stress in the turned axes, and of what
 * resists any gradient. */
WIDE_INLINE void spread_stress(const element_row *row, int lane, columns axes, wide_symmetric s, columns m,
                               wide taut_j, float hang_scale, float sign, four *sums, bool flat)
{
    const wide3 hang = wide3_load(row->hang, lane), swing = scale(blend(m, hang, flat), wide_of(hang_scale));
    const columns p = {
        add_scaled(add_scaled(blend(axes, (wide3){s.xx, s.xy, s.xz}, flat), m.x, taut_j), swing, hang.x),
        add_scaled(add_scaled(blend(axes, (wide3){s.xy, s.yy, s.yz}, flat), m.y, taut_j), swing, hang.y),
        add_scaled(add_scaled(blend(axes, (wide3){s.xz, s.yz, s.zz}, flat), m.z, taut_j), swing, hang.z)};
    wide3 first = {0};
    const int corners = flat ? 3 : 4;
#pragma GCC unroll 3
    for (int corner = 1; corner < corners; corner++) {
        const wide3 share =
            scale(blend(p, wide3_load(row->gradients[corner - 1], lane), flat), wide_of(sign));
        wide3_add_to(sums, 1, row->nodes[corner] + lane, share);
        first = sub(first, share);
    }
    wide3_add_to(sums, 1, row->nodes[0] + lane, first);
}

WIDE_INLINE columns axes_of(wide4 turn)
{
    const wide_matrix m = matrix_of((wide4){turn.x, turn.y, turn.z, -turn.w});
    return (columns){m.x, m.y, m.z};
}

/* One of Newton's steps toward the rotation nearest to `f`, which may be flat or inside out. */
WIDE_INLINE wide4 turn_toward(wide4 turn, columns f)
{
    const columns r = axes_of(turn);
    const wide_symmetric s = seen(r, f, false);
    const wide3 slope = {dot(r.z, f.y) - dot(r.y, f.z), dot(r.x, f.z) - dot(r.z, f.x),
                         dot(r.y, f.x) - dot(r.x, f.y)};
    const wide least = wide_min(wide_min(s.yy + s.zz, s.xx + s.zz), s.xx + s.yy) -
                       wide_sqrt(2.0f * (s.xy * s.xy + s.xz * s.xz + s.yz * s.yz));
    const wide shift = 0.125f * dot(slope, slope) + wide_max(0.3f - least, wide_of(0));
    const wide_symmetric h = plus_unit(scaled(s, wide_of(-1)), trace(s) + shift, false), c = cofactors(h);
    const wide3 half = scale(times(c, slope), 0.5f / (h.xx * c.xx + h.xy * c.xy + h.xz * c.xz));
    const wide3 axis = wide3_of(turn), next = add_cross(add_scaled(axis, half, turn.w), axis, half);
    const wide w = turn.w - dot(axis, half), unit = 1.0f / wide_sqrt(dot(next, next) + w * w);
    return wide4_of(scale(next, unit), w * unit);
}

WIDE_INLINE columns turn_solid(element_memory *memory, int lane, columns f, bool fresh)
{
    wide4 turn = fresh ? (wide4){.w = wide_of(1)}
                       : wide4_of(wide3_load(memory->turn, lane), wide_load(memory->turn[3] + lane));
    for (int i = 0; i < (fresh ? 8 : 2); i++)
        turn = turn_toward(turn, f);
    wide3_store(memory->turn, lane, wide3_of(turn));
    wide_store(memory->turn[3] + lane, turn.w);
    return axes_of(turn);
}

WIDE_INLINE columns turn_flat(columns f)
{
    const wide3 normal = unit_of(cross(f.x, f.y)), along = unit_of(add_cross(f.x, f.y, normal));
    return (columns){along, cross(normal, along), normal};
}

/* How much the dual changes: one of Newton's steps on the material's proximal problem, from the present
 * strain. It is exact for small strains, and its fixed point is exact for any. */
WIDE_INLINE wide_symmetric dual_change(const cage_pass *pass, wide_symmetric e, wide_symmetric dual,
                                       bool flat)
{
    const float bulk = pass->bulk;
    const wide_symmetric minors = cofactors(e);
    const wide swelling = trace(e) + trace(minors) + e.xx * minors.xx + e.xy * minors.xy + e.xz * minors.xz;
    const wide_symmetric tilt = plus_unit(plus(minors, e, wide_of(-1)), trace(e), flat);
    const wide_symmetric slope = plus_unit(tilt, wide_of(1), flat); /* of the volume */
    const wide pressure = (pass->neo_hookean ? bulk + 1 : bulk) * swelling;
    const wide_symmetric shear = pass->neo_hookean ? plus(e, tilt, wide_of(-1)) : plus(e, e, wide_of(1));
    const wide_symmetric excess = plus(plus(shear, slope, pressure), hooke(dual, bulk, flat), wide_of(-1));

    /* The curvature is at most `even` in every direction, and `bulk` more along each of two. */
    wide even = 4.0f + wide_max(pressure, -pressure) * (1.0f + wide_sqrt(inner(e, e)));
    if (pass->neo_hookean)
        even += inner(tilt, tilt) + wide_sqrt(inner(tilt, tilt));
    const wide a = even + bulk * (flat ? 2.0f : 3.0f), b = bulk * trace(slope);
    const wide d = even + bulk * inner(slope, slope), first = trace(excess), second = inner(slope, excess);
    const wide share = bulk / wide_max(a * d - b * b, even * even);
    const wide_symmetric rest = plus(excess, slope, share * (b * first - a * second));
    return scaled(plus_unit(rest, share * (b * second - d * first), flat), 1.0f / even);
}

/* No less than the largest principal tension, which is what resists a turn. */
WIDE_INLINE wide tension_of(wide_symmetric stress, bool flat)
{
    const wide mean = trace(stress) * (flat ? 0.5f : 1.0f / 3);
    const wide_symmetric uneven = plus_unit(stress, -mean, flat);
    return wide_max(mean + wide_sqrt(inner(uneven, uneven) * (flat ? 0.5f : 2.0f / 3)), wide_of(0));
}

/* Adds where the element has turned the model's x and y to each corner's sums. */
WIDE_INLINE void share_turn(const element_row *row, int lane, columns axes, four *turns, bool flat)
{
    wide3 x = axes.x, y = axes.y;
    if (flat) {
        const wide3 u = wide3_load(row->axes[0], lane), v = wide3_load(row->axes[1], lane), n = cross(u, v);
        x = blend(axes, (wide3){u.x, v.x, n.x}, false);
        y = blend(axes, (wide3){u.y, v.y, n.y}, false);
    }
    const wide weight = wide_load(row->shear_j + lane);
    for (int corner = 0; corner < (flat ? 3 : 4); corner++) {
        wide3_add_to(turns, 3, row->nodes[corner] + lane, scale(x, weight));
        wide3_add_to(turns + 1, 3, row->nodes[corner] + lane, scale(y, weight));
    }
}

WIDE_INLINE void project(const cage_pass *pass, uint32_t index, int lane, const four *shifts_m,
                         const four *lags_m, four *forces_n, four *turns, bool flat)
{
    const element_row *row = &pass->elements[index];
    element_memory *memory = &pass->memories[index];
    const columns g = gradient_of(row, lane, shifts_m, flat), lag = gradient_of(row, lane, lags_m, flat);
    const wide one = wide_of(1);
    const columns f = {add(g.x, flat ? wide3_load(row->axes[0], lane) : (wide3){.x = one}),
                       add(g.y, flat ? wide3_load(row->axes[1], lane) : (wide3){.y = one}),
                       add(g.z, (wide3){.z = one})};
    const columns axes = flat ? turn_flat(f) : turn_solid(memory, lane, f, pass->fresh);
    const wide_symmetric strain = plus_unit(seen(axes, f, flat), -one, flat);

    wide_symmetric dual = pass->fresh ? strain : symmetric_load(memory->dual, lane);
    const wide_symmetric change = dual_change(pass, strain, dual, flat);
    dual = plus(dual, change, one);
    wide3_store(memory->dual, lane, (wide3){dual.xx, dual.yy, dual.zz});
    wide3_store(memory->dual + 3, lane, (wide3){dual.xy, dual.xz, dual.yz});

    const wide shear_j = wide_load(row->shear_j + lane);
    const wide_symmetric stress =
        scaled(hooke(plus(plus(dual, change, one), seen(axes, lag, flat), one), pass->bulk, flat), shear_j);
    spread_stress(row, lane, axes, stress, (columns){add(g.x, lag.x), add(g.y, lag.y), add(g.z, lag.z)},
                  wide_load(row->clamp_j + lane), 1, -1, forces_n, flat);

    element_frame *frame = &pass->frames[index];
    wide3_store(frame->axes[0], lane, axes.x);
    wide3_store(frame->axes[1], lane, axes.y);
    wide3_store(frame->axes[2], lane, axes.z);
    wide_store(frame->taut_j + lane, shear_j * tension_of(hooke(dual, pass->bulk, flat), flat) +
                                         pass->stiffening * wide_load(row->clamp_j + lane));
    share_turn(row, lane, axes, turns, flat);
}

void SOFT_NAME(project_cage)(const cage_pass *pass, const four *shifts_m, const four *lags_m, four *forces_n,
                             four *turns)
{
    for (uint32_t row = 0; row < pass->element_rows; row++)
        for (int lane = 0; lane < LANES; lane += WIDE_LANES)
            if (pass->flat)
                project(pass, row, lane, shifts_m, lags_m, forces_n, turns, true);
            else
                project(pass, row, lane, shifts_m, lags_m, forces_n, turns, false);
    SOFT_NAME(project_creases)(pass, shifts_m, lags_m, forces_n);
}

WIDE_INLINE void resist(const cage_pass *pass, uint32_t index, int lane, const four *moves_m, four *forces_n,
                        bool flat)
{
    const element_row *row = &pass->elements[index];
    const element_frame *frame = &pass->frames[index];
    const columns g = gradient_of(row, lane, moves_m, flat);
    const columns axes = {wide3_load(frame->axes[0], lane), wide3_load(frame->axes[1], lane),
                          wide3_load(frame->axes[2], lane)};
    const wide_symmetric stress = scaled(hooke(seen(axes, g, flat), pass->bulk, flat),
                                         pass->stiffening * wide_load(row->shear_j + lane));
    spread_stress(row, lane, axes, stress, g, wide_load(frame->taut_j + lane), pass->stiffening, 1, forces_n,
                  flat);
}

void SOFT_NAME(resist_cage)(const cage_pass *pass, const four *moves_m, four *forces_n)
{
    for (uint32_t row = 0; row < pass->element_rows; row++)
        for (int lane = 0; lane < LANES; lane += WIDE_LANES)
            if (pass->flat)
                resist(pass, row, lane, moves_m, forces_n, true);
            else
                resist(pass, row, lane, moves_m, forces_n, false);
    SOFT_NAME(resist_creases)(pass, moves_m, forces_n);
}
