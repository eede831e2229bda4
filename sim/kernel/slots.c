#include "sim/kernel/slots.h"

static vec3 arm_of(const point_load *load, const quad *slot)
{
    const quad q = slot[ROTATION];
    return quat_rotate((quat){q.v.x, q.v.y, q.v.z, q.w}, load->arm_m);
}

static vec3 point_velocity(const quad *slot, vec3 arm_m)
{
    return vec3_add(slot[VELOCITY].v, vec3_cross(slot[SPIN].v, arm_m));
}

/* The impulse with which a load opposes a velocity. */
static vec3 resist(const point_load *load, vec3 velocity)
{
    return vec3_add_scaled(vec3_scale(velocity, load->across_kg), load->normal,
                           (load->along_kg - load->across_kg) * vec3_dot(load->normal, velocity));
}

static void add_to(quad *q, vec3 v, float w)
{
    *q = (quad){vec3_add(q->v, v), q->w + w};
}

/* A mass that resists only along `direction`. */
static void add_resistance(quad *slot, vec3 arm_m, vec3 direction, float kg)
{
    const vec3 n = direction, t = vec3_cross(arm_m, n), kn = vec3_scale(n, kg), kt = vec3_scale(t, kg);
    add_to(&slot[CHILDREN], (vec3){kt.x * t.x, kt.y * t.y, kt.z * t.z}, kt.x * t.y);
    add_to(&slot[CHILDREN + 1], (vec3){kn.x * n.x, kn.y * n.y, kn.z * n.z}, kn.x * n.y);
    add_to(&slot[CHILDREN + 2], vec3_scale(n, kt.x), kt.x * t.z);
    add_to(&slot[CHILDREN + 3], vec3_scale(n, kt.y), kt.y * t.z);
    add_to(&slot[CHILDREN + 4], vec3_scale(n, kt.z), kn.x * n.z);
    slot[TWIST].w += kn.y * n.z;
}

static size_t slot_of(const wood_step *step, const point_load *load)
{
    return SLOT_QUADS * (size_t)step->lanes->plan->slots[load->joint];
}

void slots_add_loads(const wood_step *step, quad *slots)
{
    static const vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (point_load *load = step->loads; load && load < step->loads + step->load_count; load++) {
        quad *slot = slots + slot_of(step, load);
        const vec3 arm_m = arm_of(load, slot);
        load->impulse_ns =
            vec3_add(load->impulse_ns, resist(load, vec3_sub(load->goal_m_s, point_velocity(slot, arm_m))));
        add_to(&slot[PUSH], load->impulse_ns, 0);
        add_to(&slot[TWIST], vec3_cross(arm_m, load->impulse_ns), 0);
        add_resistance(slot, arm_m, load->normal, load->along_kg - load->across_kg);
        for (int axis = 0; axis < 3; axis++)
            add_resistance(slot, arm_m, axes[axis], load->across_kg);
    }
}

void slots_apply_loads(const wood_step *step, const quad *slots)
{
    for (point_load *load = step->loads; load && load < step->loads + step->load_count; load++) {
        const quad *slot = slots + slot_of(step, load);
        load->impulse_ns = vec3_sub(load->impulse_ns, resist(load, point_velocity(slot, arm_of(load, slot))));
    }
}
