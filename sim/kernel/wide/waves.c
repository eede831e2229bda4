/* The turbulence at a row of points. */
#include "sim/kernel/wide/algebra.h"

void WIDE_NAME(sum_waves)(const gust_wave *waves, size_t count, const point_row *points_m,
                          point_row *winds_m_s)
{
    for (int lane = 0; lane < LANES; lane += WIDE_LANES) {
        const wide3 at = wide3_load(points_m->xyz, lane);
        wide3 sum = {0};
        for (const gust_wave *wave = waves; wave < waves + count; wave++) {
            const wide sine = wide_sine(wave->phase_cycles + at.y * wave->cycles_m.y +
                                        at.x * wave->cycles_m.x + at.z * wave->cycles_m.z);
            sum.x += sine * wave->amplitude_m_s.x;
            sum.y += sine * wave->amplitude_m_s.y;
            sum.z += sine * wave->amplitude_m_s.z;
        }
        wide3_store(winds_m_s->xyz, lane, sum);
    }
}
