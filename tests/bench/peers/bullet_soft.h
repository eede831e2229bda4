/* Bullet's deformable solver, given a mesh of tetrahedra. Its side is C++, so this uses nothing of sough's.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Vectors are three floats for each node. */
typedef struct bullet_solid_def {
    int node_count, tet_count;
    const float *nodes_m, *velocities_m_s;
    const float *masses_kg; /* 0 if it is held */
    const uint32_t *tets;
    float shear_pa, lame_pa, mass_damping_s, stiffness_damping_s;
    int implicit;
} bullet_solid_def;

void *bullet_solid_open(const bullet_solid_def *def);
void bullet_solid_step(void *engine, float dt_s);
void bullet_solid_read(const void *engine, float *places_m);
void bullet_solid_close(void *engine);

#ifdef __cplusplus
}
#endif
