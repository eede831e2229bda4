/* A cage that has been wrung or snapped through can be in balance far from its rest. Plants must forget their
 * past, so one that stays so in a calm is eased home. */
#include "sim/soft/body.h"

#define CALM_SHARE 0.1f /* of the load at which it gives way */
#define FAR_SHARE 0.04f /* of its size, RMS */
#define LEAST_WAIT_S 3.0f
#define WAIT_MEMORIES 5
#define HOMING_S 1.0f

static bool is_stuck(const workspace *w)
{
    const soft_body *body = w->body;
    const float load = vec3_length(body->load) / body->model->skeleton.cage->yield_load;
    if (load > CALM_SHARE)
        return false;
    float square_m2 = 0;
    for (uint32_t i = 0; i < w->level->mesh.node_count; i++)
        square_m2 += w->level->points[i].share * four_dot(body->shifts_m[i], body->shifts_m[i]);
    return sqrtf(square_m2) > (FAR_SHARE + 2 * load) * body->model->soft->size_m;
}

bool soft_unstick(const workspace *w)
{
    soft_body *body = w->body;
    const float wait_s = maxf(LEAST_WAIT_S, WAIT_MEMORIES * soft_memory_s(body->model, body->cut));
    const float dt_s = w->move->dt_s, left_s = wait_s + HOMING_S - body->stuck_s;
    bool touched = w->move->blow_count > 0;
    for (uint32_t i = 0; i < w->contact_count; i++)
        touched |= w->contacts[i].goal || w->contacts[i].obstacle;
    const bool homing = !touched && body->stuck_s > wait_s;
    body->stuck_s = (homing ? dt_s < left_s : !touched && is_stuck(w)) ? body->stuck_s + dt_s : 0;
    if (!homing)
        return false;
    for (uint32_t i = 0; i < w->level->mesh.node_count; i++) {
        body->shifts_m[i] *= dt_s < left_s ? 1 - dt_s / left_s : 0;
        body->velocities_m_s[i] = (four){0};
    }
    body->fresh = true;
    return true;
}
