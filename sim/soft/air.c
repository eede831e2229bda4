/* Drag, and the lift of cloth, from the air's velocity past the moving cage. */
#include "sim/soft/body.h"

/* pose_load() over the velocity, and about how fast that load grows with it. */
typedef struct air_law {
    float pace_m_s, slope_m_s;
} air_law;

static air_law law_at(four past_m_s, float streamline_inverse_s2_m2)
{
    const float square = four_dot(past_m_s, past_m_s), easing = 1 / (1 + square * streamline_inverse_s2_m2);
    const float pace_m_s = sqrtf(square * easing);
    return (air_law){pace_m_s, pace_m_s * (1 + easing)};
}

static void push_faces(workspace *w, const four *past_m_s, float streamline_inverse_s2_m2, float rate)
{
    const cage_mesh *m = &w->level->mesh;
    const float lift = w->body->model->soft->traits.lift;
    four *places_m = w->search_m;
    for (uint32_t i = 0; i < m->node_count; i++)
        places_m[i] = four_of(m->nodes_m[i]) + w->body->shifts_m[i];
    for (uint32_t e = 0; e < m->count; e++) {
        const uint32_t *c = m->corners + 3 * e;
        const four mean_m_s = (past_m_s[c[0]] + past_m_s[c[1]] + past_m_s[c[2]]) * (1.0f / 3);
        const air_law law = law_at(mean_m_s, streamline_inverse_s2_m2);
        const vec3 normal = vec3_unit(
            vec3_cross(four_xyz(places_m[c[1]] - places_m[c[0]]), four_xyz(places_m[c[2]] - places_m[c[0]])),
            VEC3_ZERO);
        const float each_kg_s = w->level->face_drag_kg_m[e] * (1.0f / 3) * law.pace_m_s;
        const four force_n = four_of(face_load(normal, four_xyz(mean_m_s), lift)) * each_kg_s;
        for (int k = 0; k < 3; k++) {
            w->forces_n[c[k]] += force_n;
            w->diagonal_n_m[c[k]] += 1.3f * maxf(lift, 1) * each_kg_s * rate;
        }
    }
}

void air_push(workspace *w, const vec3 winds_m_s[SKELETON_ZONES], float stage_s)
{
    const soft_level *level = w->level;
    const float streamline_m_s = w->body->model->soft->traits.streamline_m_s, rate = 1 / stage_s;
    const float streamline_inverse_s2_m2 = 1 / (streamline_m_s * streamline_m_s);
    four zones_m_s[SKELETON_ZONES], *past_m_s = w->guess_m;
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        zones_m_s[zone] = four_of(winds_m_s[zone]);
    for (uint32_t i = 0; i < level->mesh.node_count; i++) {
        const cage_point *p = &level->points[i];
        four sum_m_s = -w->body->velocities_m_s[i];
#pragma GCC unroll 8
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            sum_m_s += zones_m_s[zone] * p->zones[zone];
        past_m_s[i] = sum_m_s;
        if (level->face_drag_kg_m)
            continue;
        const air_law law = law_at(sum_m_s, streamline_inverse_s2_m2);
        w->forces_n[i] += sum_m_s * four_of(p->drag_kg_m) * law.pace_m_s;
        w->diagonal_n_m[i] +=
            maxf(p->drag_kg_m.x, maxf(p->drag_kg_m.y, p->drag_kg_m.z)) * law.slope_m_s * rate;
    }
    if (level->face_drag_kg_m)
        push_faces(w, past_m_s, streamline_inverse_s2_m2, rate);
}
