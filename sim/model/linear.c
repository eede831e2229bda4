#include "sim/model/linear.h"

#include "proto/base/memory.h"
#include "sim/kernel/soft.h"

enum {
    WORK_VECTORS = 6,
    MAX_BALANCE_ROUNDS = 60
};

static const four down = {0, -1, 0};

/* linear_toppling() runs a hundred times for each model, so what it reads is kept together. */
struct toppling_joint {
    four moment, held;
    four bend, turn, moved_inside;
    int32_t parent;
};

linear_tree linear_open(const tree_model *model)
{
    const uint32_t count = model->skeleton.joint_count;
    toppling_joint *joints = memory_new_aligned(count, sizeof *joints);
    for (uint32_t i = 0; i < count; i++) {
        const four moment = four_of(model->dynamics->joints[i].subtree.mass_kg.first);
        joints[i] =
            (toppling_joint){moment, four_cross(moment, down), .parent = model->skeleton.joints[i].parent};
    }
    return (linear_tree){
        .model = model, .end = count, .work = NEW(vec3, WORK_VECTORS * (size_t)count), .toppling = joints};
}

void linear_close(linear_tree *tree)
{
    FREE_ALL(tree->work, tree->toppling);
}

static vec3 *work_vector(const linear_tree *tree, size_t index)
{
    return tree->work + index * tree->model->skeleton.joint_count;
}

double linear_dot(const linear_tree *tree, const vec3 *a, const vec3 *b)
{
    double sum = 0;
    for (uint32_t i = tree->first; i < tree->end; i++)
        sum += (double)a[i].x * b[i].x + (double)a[i].y * b[i].y + (double)a[i].z * b[i].z;
    return sum;
}

void linear_inertia(const linear_tree *tree, const vec3 *bends, float rigid_mass_scale, vec3 *torques)
{
    const skeleton *s = &tree->model->skeleton;
    const joint_physics *physics = tree->model->dynamics->joints;
    vec3 *turns = work_vector(tree, 0), *shifts = work_vector(tree, 1), *forces = work_vector(tree, 2);
    for (uint32_t i = tree->first; i < s->joint_count; i++) {
        const int32_t parent = s->joints[i].parent;
        turns[i] = i < tree->end ? bends[i] : VEC3_ZERO;
        shifts[i] = VEC3_ZERO;
        if (parent >= (int32_t)tree->first) {
            turns[i] = vec3_add(turns[i], turns[parent]);
            shifts[i] = vec3_add(shifts[parent], vec3_cross(turns[parent], physics[i].offset_m));
        }
        const moments mass = physics[i].own.mass_kg;
        const float scale = i < tree->end ? 1.0f : rigid_mass_scale;
        forces[i] =
            vec3_scale(vec3_add_scaled(vec3_cross(turns[i], mass.first), shifts[i], mass.total), scale);
        torques[i] =
            vec3_scale(vec3_add(moments_momentum(mass, turns[i]), vec3_cross(mass.first, shifts[i])), scale);
    }
    for (uint32_t i = s->joint_count; i-- > tree->first;) {
        const int32_t parent = s->joints[i].parent;
        if (parent < (int32_t)tree->first)
            continue;
        forces[parent] = vec3_add(forces[parent], forces[i]);
        torques[parent] =
            vec3_add(torques[parent], vec3_add(torques[i], vec3_cross(physics[i].offset_m, forces[i])));
    }
}

void linear_toppling(const linear_tree *tree, const vec3 *bends, vec3 *torques)
{
    const uint32_t first = tree->first, end = tree->end;
    toppling_joint *joints = tree->toppling;
    for (uint32_t i = first; i < end; i++) {
        toppling_joint *j = &joints[i];
        j->bend = four_of(bends[i]);
        j->turn = j->parent >= (int32_t)first ? joints[j->parent].turn + j->bend : j->bend;
        j->moved_inside = (four){0};
    }
    for (uint32_t i = end; i-- > first;) {
        const toppling_joint *j = &joints[i];
        const four weight_torque = four_cross(four_cross(j->turn, j->moment) + j->moved_inside, down);
        /* The spring holds the resting weight, and that torque turns with the middle of the joint. */
        const four held_torque = four_cross(j->turn + j->bend * -0.5f, j->held);
        torques[i] = four_xyz(weight_torque - held_torque);
        if (j->parent >= (int32_t)first)
            joints[j->parent].moved_inside += j->moved_inside + four_cross(j->bend, j->moment);
    }
}

static double yield_of(const linear_tree *tree, const vec3 *torques)
{
    double sum = 0;
    for (uint32_t i = tree->first; i < tree->end; i++) {
        const vec3 bend = vec3_scale(torques[i], 1.0f / tree->model->dynamics->joints[i].stiffness_nm);
        sum += vec3_dot(bend, torques[i]);
    }
    return sum;
}

/* Conjugate gradients, preconditioned by the springs. */
void linear_balance(const linear_tree *tree, float gravity_m_s2, const vec3 *torques, vec3 *bends)
{
    const joint_physics *physics = tree->model->dynamics->joints;
    vec3 *residual = work_vector(tree, 3), *direction = work_vector(tree, 4),
         *response = work_vector(tree, 5);
    for (uint32_t i = tree->first; i < tree->end; i++) {
        residual[i] = torques[i];
        bends[i] = direction[i] = VEC3_ZERO;
    }
    double unbalance = yield_of(tree, residual), carry = 0;
    const double enough = 1e-7 * unbalance;
    for (int round = 0; round < MAX_BALANCE_ROUNDS && unbalance > enough; round++) {
        for (uint32_t i = tree->first; i < tree->end; i++)
            direction[i] = vec3_add_scaled(vec3_scale(direction[i], (float)carry), residual[i],
                                           1.0f / physics[i].stiffness_nm);
        linear_toppling(tree, direction, response);
        for (uint32_t i = tree->first; i < tree->end; i++)
            response[i] = vec3_add_scaled(vec3_scale(direction[i], physics[i].stiffness_nm), response[i],
                                          -gravity_m_s2);
        const double curvature = linear_dot(tree, direction, response);
        if (!(curvature > 0))
            return;
        const float step = (float)(unbalance / curvature);
        for (uint32_t i = tree->first; i < tree->end; i++) {
            bends[i] = vec3_add_scaled(bends[i], direction[i], step);
            residual[i] = vec3_add_scaled(residual[i], response[i], -step);
        }
        const double remaining = yield_of(tree, residual);
        carry = remaining / unbalance;
        unbalance = remaining;
    }
}
