// Bullet's multibody solver, stepped without a world, which would only add the cost of looking for contacts.
#include <BulletDynamics/Featherstone/btMultiBody.h>
#include <algorithm>
#include <vector>

#include "tests/bench/peers/peer.h"

namespace
{

// Dampers are explicit, and overshoot if they take much more than this share of a body's spin in a step.
constexpr double MOST_SPIN_LOST = 0.2;

btVector3 vector_of(const double v[3])
{
    return {btScalar(v[0]), btScalar(v[1]), btScalar(v[2])};
}

// The same about every axis, and raised to what the explicit springs at either end need to be stable.
std::vector<double> inertias_of(const peer_def &def)
{
    std::vector<double> inertias(def.count);
    for (int i = def.count; i-- > 0;) {
        const peer_body &b = def.bodies[i];
        const double for_spring = b.stiffness_nm * def.dt_s * def.dt_s;
        const double mean = (b.inertia_kg_m2[0] + b.inertia_kg_m2[1] + b.inertia_kg_m2[2]) / 3;
        inertias[i] = std::max(inertias[i] + for_spring, mean);
        if (b.parent >= 0)
            inertias[b.parent] += for_spring;
    }
    return inertias;
}

class engine
{
  public:
    explicit engine(const peer_def &def)
        : tree(def.count, 1, btVector3(1, 1, 1), true, false), gravity(0, btScalar(-def.gravity_m_s2), 0),
          dt_s(btScalar(def.dt_s))
    {
        const std::vector<double> inertias = inertias_of(def);
        for (int i = 0; i < def.count; i++) {
            const peer_body &b = def.bodies[i];
            const btVector3 parent_centre =
                b.parent < 0 ? btVector3(0, 0, 0) : vector_of(def.bodies[b.parent].centre_m);
            tree.setupSpherical(i, btScalar(b.mass_kg), btVector3(1, 1, 1) * btScalar(inertias[i]), b.parent,
                                btQuaternion::getIdentity(), vector_of(b.offset_m) - parent_centre,
                                vector_of(b.centre_m), true);
            const double lighter = std::min(inertias[i], inertias[b.parent < 0 ? i : b.parent]);
            dampings_nms.push_back(btScalar(std::min(b.damping_nms, MOST_SPIN_LOST * lighter / def.dt_s)));
        }
        tree.finalizeMultiDof();
        // Stands in for the thick joints' dampers, which are far too strong to be explicit.
        tree.setLinearDamping(btScalar(def.sway_damping_per_s));
        tree.setAngularDamping(0);
        tree.setUseGyroTerm(false);
    }

    void step(peer_joint *joints)
    {
        tree.clearForcesAndTorques();
        for (int i = 0; i < tree.getNumLinks(); i++) {
            tree.addLinkForce(i, gravity * tree.getLinkMass(i));
            for (int axis = 0; axis < 3; axis++)
                tree.addJointTorqueMultiDof(
                    i, axis, joints[i].torque_nm[axis] - dampings_nms[i] * joints[i].rate_rad_s[axis]);
        }
        tree.computeAccelerationsArticulatedBodyAlgorithmMultiDof(dt_s, scalars, vectors, matrices, false,
                                                                  false, false);
        tree.stepPositionsMultiDof(dt_s);
        for (int i = 0; i < tree.getNumLinks(); i++) {
            std::copy_n(tree.getJointPosMultiDof(i), 4, joints[i].rotation);
            std::copy_n(tree.getJointVelMultiDof(i), 3, joints[i].rate_rad_s);
        }
    }

  private:
    btMultiBody tree;
    btVector3 gravity;
    btScalar dt_s;
    std::vector<btScalar> dampings_nms;
    btAlignedObjectArray<btScalar> scalars;
    btAlignedObjectArray<btVector3> vectors;
    btAlignedObjectArray<btMatrix3x3> matrices;
};

void *open_engine(const peer_def *def)
{
    return new engine(*def);
}

int step_engine(void *context, peer_joint *joints)
{
    static_cast<engine *>(context)->step(joints);
    return 1;
}

void close_engine(void *context)
{
    delete static_cast<engine *>(context);
}

const int steps_a_tick[] = {1, 2, 3, 5, 7, 10, 14, 20, 30, 0};

} // namespace

const peer bullet_peer = {"bullet", steps_a_tick, open_engine, step_engine, close_engine};
