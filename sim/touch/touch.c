#include "sim/touch/touch.h"

void touch_close(touch *t)
{
    FREE_ALL(t->colliders.items, t->grabs.items, t->blows.items, t->contacts.items, t->last_contacts.items,
             t->loads.items, t->leaf_pushes.items, t->bends, t->reaches_m, t->is_near, t->joints,
             t->last_joints);
}

/* Goes by the last pose that was worked out, which costs far less than a new one. */
static bool may_be_met(const touch *t, float sway_m_s, const weather *w)
{
    if (t->grabs.count + t->blows.count > 0 || t->posed_joints != t->model->skeleton.level_end[t->cut])
        return true;
    const float dt_s = (float)(1 / w->rate_hz);
    LIST_EACH(const touch_collider, collider, t->colliders) {
        sphere ball = touch_swept_ball(&collider->solid, dt_s);
        /* A tick early, so that the wood's speed is known when it is met. */
        ball.radius_m += dt_s * (sway_m_s * (float)(w->tick + 1 - t->posed_tick) +
                                 vec3_length(collider->solid.velocity_m_s));
        for (uint32_t joint = 0; joint < t->posed_joints; joint++)
            if (touch_joint_is_near(t, joint, ball))
                return true;
    }
    return false;
}

bool touch_begin(touch *t, float sway_m_s, const weather *w)
{
    const contact_list spare = t->last_contacts;
    t->last_contacts = t->contacts;
    t->contacts = spare;
    t->contacts.count = t->loads.count = t->leaf_pushes.count = 0;
    t->broken_joint = -1;
    t->overloaded_s = t->last_contacts.count ? t->overloaded_s : 0;
    for (int level = 0; level < SKELETON_MAX_LEVELS; level++)
        t->yield_m[level] = INFINITY;
    return touch_is_reached(t) && may_be_met(t, sway_m_s, w);
}

void touch_end(touch *t)
{
    t->colliders.count = t->grabs.count = t->blows.count = 0;
}
