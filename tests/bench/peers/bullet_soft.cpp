#include "tests/bench/peers/bullet_soft.h"

#include <BulletSoftBody/btDeformableBodySolver.h>
#include <BulletSoftBody/btDeformableMultiBodyConstraintSolver.h>
#include <BulletSoftBody/btDeformableMultiBodyDynamicsWorld.h>
#include <BulletSoftBody/btSoftBodyRigidBodyCollisionConfiguration.h>
#include <btBulletDynamicsCommon.h>
#include <memory>
#include <vector>

namespace
{
/* Corotated elasticity with Rayleigh's damping, which is the nearest that it has to sough's material. */
struct solid_world {
    btSoftBodyRigidBodyCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btDeformableBodySolver body_solver;
    btDeformableMultiBodyConstraintSolver constraint_solver;
    std::unique_ptr<btDeformableLinearElasticityForce> elasticity;
    std::unique_ptr<btDeformableMultiBodyDynamicsWorld> world;
    std::unique_ptr<btSoftBody> body;
};

btVector3 vector_at(const float *floats, int node)
{
    return {floats[3 * node], floats[3 * node + 1], floats[3 * node + 2]};
}
} // namespace

void *bullet_solid_open(const bullet_solid_def *def)
{
    auto *s = new solid_world;
    s->constraint_solver.setDeformableSolver(&s->body_solver);
    s->world = std::make_unique<btDeformableMultiBodyDynamicsWorld>(
        &s->dispatcher, &s->broadphase, &s->constraint_solver, &s->configuration, &s->body_solver);
    s->world->setGravity({0, 0, 0});
    s->world->getWorldInfo().m_gravity.setZero();
    s->world->setImplicit(def->implicit);
    s->world->setLineSearch(false);
    s->world->setUseProjection(true);

    std::vector<btVector3> at;
    for (int i = 0; i < def->node_count; i++)
        at.push_back(vector_at(def->nodes_m, i));
    s->body =
        std::make_unique<btSoftBody>(&s->world->getWorldInfo(), def->node_count, at.data(), def->masses_kg);
    for (int i = 0; i < def->tet_count; i++) {
        const uint32_t *c = def->tets + 4 * i;
        const bool reversed = (at[c[1]] - at[c[0]]).cross(at[c[2]] - at[c[0]]).dot(at[c[3]] - at[c[0]]) < 0;
        s->body->appendTetra(int(c[0]), int(c[1]), int(c[reversed ? 3 : 2]), int(c[reversed ? 2 : 3]));
    }
    s->body->initializeDmInverse();
    const btMatrix3x3 &unit = btMatrix3x3::getIdentity();
    const btSoftBody::TetraScratch blank = {unit, 3, 1, unit, unit};
    s->body->m_tetraScratches.resize(def->tet_count, blank);
    s->body->m_tetraScratchesTn.resize(def->tet_count, blank);
    s->body->m_cfg.collisions = 0;
    s->body->m_sleepingThreshold = 0;
    for (int i = 0; i < def->node_count; i++)
        s->body->m_nodes[i].m_v = s->body->m_nodes[i].m_vn = vector_at(def->velocities_m_s, i);
    s->world->addSoftBody(s->body.get());
    s->elasticity = std::make_unique<btDeformableLinearElasticityForce>(
        def->shear_pa, def->lame_pa, def->mass_damping_s, def->stiffness_damping_s);
    s->world->addForce(s->body.get(), s->elasticity.get());
    return s;
}

void bullet_solid_step(void *engine, float dt_s)
{
    static_cast<solid_world *>(engine)->world->stepSimulation(dt_s, 0);
}

void bullet_solid_read(const void *engine, float *places_m)
{
    const btSoftBody &body = *static_cast<const solid_world *>(engine)->body;
    for (int i = 0; i < 3 * body.m_nodes.size(); i++)
        places_m[i] = body.m_nodes[i / 3].m_x[i % 3];
}

void bullet_solid_close(void *engine)
{
    auto *s = static_cast<solid_world *>(engine);
    s->world->removeSoftBody(s->body.get());
    delete s;
}
