/* The bending of cloth: a spring on the angle between each two triangles. */
#include "sim/kernel/wide/algebra.h"

/* Three nodes' vectors, each less the first node's. */
typedef struct arms {
    wide3 edge, left, right;
} arms;

WIDE_INLINE arms arms_of(const crease_row *row, int lane, const four *field)
{
    const quad *table = (const quad *)field;
    const wide3 first = wide3_gather(table, row->nodes[0] + lane);
    return (arms){sub(wide3_gather(table, row->nodes[1] + lane), first),
                  sub(wide3_gather(table, row->nodes[2] + lane), first),
                  sub(wide3_gather(table, row->nodes[3] + lane), first)};
}

WIDE_INLINE arms slopes_of(const crease_frame *frame, int lane)
{
    const wide3 left = wide3_load(frame->slopes[0], lane), right = wide3_load(frame->slopes[1], lane);
    return (arms){
        add_scaled(scale(left, -wide_load(frame->feet[0] + lane)), right, -wide_load(frame->feet[1] + lane)),
        left, right};
}

WIDE_INLINE wide opening(arms slopes, arms moves)
{
    return dot(slopes.edge, moves.edge) + dot(slopes.left, moves.left) + dot(slopes.right, moves.right);
}

WIDE_INLINE void spread_moment(const crease_row *row, int lane, arms slopes, wide moment_nm, four *sums)
{
    wide3_add_to(sums, 1, row->nodes[0] + lane,
                 scale(add(add(slopes.edge, slopes.left), slopes.right), -moment_nm));
    wide3_add_to(sums, 1, row->nodes[1] + lane, scale(slopes.edge, moment_nm));
    wide3_add_to(sums, 1, row->nodes[2] + lane, scale(slopes.left, moment_nm));
    wide3_add_to(sums, 1, row->nodes[3] + lane, scale(slopes.right, moment_nm));
}

/* Keeps the slope finite when a triangle is crushed. */
WIDE_INLINE wide inverse_square(wide3 now, wide3 rest)
{
    return 1.0f / wide_max(dot(now, now), 0.1f * dot(rest, rest));
}

/* Returns 4 tan(angle / 4) for the angle from rest, which is nearly the angle all the way to a full fold. */
WIDE_INLINE wide measure(const crease_row *row, int lane, const four *shifts_m, crease_frame *frame)
{
    const arms rest = {wide3_load(row->arms_m[0], lane), wide3_load(row->arms_m[1], lane),
                       wide3_load(row->arms_m[2], lane)};
    const arms moved = arms_of(row, lane, shifts_m);
    const wide3 edge = add(rest.edge, moved.edge), left = add(rest.left, moved.left);
    const wide3 right = add(rest.right, moved.right), near = cross(edge, left), far = cross(right, edge);
    const wide length = wide_sqrt(dot(edge, edge)), along = inverse_square(edge, rest.edge);
    wide3_store(frame->slopes[0], lane,
                scale(near, length * inverse_square(near, cross(rest.edge, rest.left))));
    wide3_store(frame->slopes[1], lane,
                scale(far, length * inverse_square(far, cross(rest.right, rest.edge))));
    wide_store(frame->feet[0] + lane, dot(left, edge) * along);
    wide_store(frame->feet[1] + lane, dot(right, edge) * along);

    const wide3 a = unit_of(near), b = unit_of(far);
    const wide cosine = dot(a, b), sine = dot(cross(b, a), edge) / (length + 1e-18f);
    const wide rest_cosine = wide_load(row->cosine + lane), rest_sine = wide_load(row->sine + lane);
    const wide half =
        wide_sqrt(wide_max(0.5f + 0.5f * (cosine * rest_cosine + sine * rest_sine), wide_of(1e-4f)));
    return 2.0f * (sine * rest_cosine - cosine * rest_sine) / (half * (1.0f + half));
}

void SOFT_NAME(project_creases)(const cage_pass *pass, const four *shifts_m, const four *lags_m,
                                four *forces_n)
{
    for (uint32_t i = 0; i < pass->crease_rows; i++)
        for (int lane = 0; lane < LANES; lane += WIDE_LANES) {
            const crease_row *row = &pass->creases[i];
            const wide angle = measure(row, lane, shifts_m, &pass->crease_frames[i]);
            const arms slopes = slopes_of(&pass->crease_frames[i], lane);
            const wide lag = opening(slopes, arms_of(row, lane, lags_m));
            spread_moment(row, lane, slopes, -wide_load(row->stiffness_nm + lane) * (angle + lag), forces_n);
        }
}

void SOFT_NAME(resist_creases)(const cage_pass *pass, const four *moves_m, four *forces_n)
{
    for (uint32_t i = 0; i < pass->crease_rows; i++)
        for (int lane = 0; lane < LANES; lane += WIDE_LANES) {
            const crease_row *row = &pass->creases[i];
            const arms slopes = slopes_of(&pass->crease_frames[i], lane);
            const wide angle = opening(slopes, arms_of(row, lane, moves_m));
            spread_moment(row, lane, slopes, pass->stiffening * wide_load(row->stiffness_nm + lane) * angle,
                          forces_n);
        }
}
