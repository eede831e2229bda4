/* MuJoCo with all that a tree does not need turned off. */
#include <math.h>
#include <mujoco/mujoco.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/memory.h"
#include "tests/bench/peers/peer.h"

/* Springs are explicit, and so are stable only under an implicit damper of over half a step. */
#define LEAST_DAMPING_STEPS 0.55

typedef struct engine {
    mjModel *model;
    mjData *data;
    int count;
    int *joint_ids; /* MuJoCo renumbers them depth first */
} engine;

static mjsJoint *add_body(mjsBody *parent, const peer_body *from, mjsBody **out)
{
    mjsBody *body = *out = mjs_addBody(parent, NULL);
    memcpy(body->pos, from->offset_m, sizeof body->pos);
    memcpy(body->ipos, from->centre_m, sizeof body->ipos);
    memcpy(body->fullinertia, from->inertia_kg_m2, sizeof body->fullinertia);
    body->mass = from->mass_kg;
    body->explicitinertial = 1;
    mjsJoint *joint = mjs_addJoint(body, NULL);
    joint->type = mjJNT_BALL;
    return joint;
}

static void set_options(mjSpec *spec, const peer_def *def)
{
    spec->compiler.balanceinertia = 1;
    spec->option.timestep = def->dt_s;
    spec->option.integrator = mjINT_EULER;
    spec->option.jacobian = mjJAC_SPARSE;
    spec->option.gravity[1] = -def->gravity_m_s2;
    spec->option.gravity[2] = 0;
    spec->option.disableflags = mjDSBL_CONSTRAINT | mjDSBL_CONTACT | mjDSBL_SENSOR | mjDSBL_ACTUATION |
                                mjDSBL_AUTORESET | mjDSBL_EULERDAMP;
}

/* An armature of one step's damping makes the damper implicit, without Euler's second factorisation. */
static void set_dampers(const engine *e, const peer_def *def)
{
    for (int i = 0; i < def->count; i++) {
        const peer_body *b = &def->bodies[i];
        const double damping_nms = fmax(b->damping_nms, LEAST_DAMPING_STEPS * def->dt_s * b->stiffness_nm);
        for (int axis = 0; axis < 3; axis++) {
            const int dof = e->model->jnt_dofadr[e->joint_ids[i]] + axis;
            e->model->dof_damping[dof] = damping_nms;
            e->model->dof_armature[dof] = def->dt_s * damping_nms;
        }
    }
}

static void close_engine(void *context)
{
    engine *e = context;
    mj_deleteData(e->data);
    mj_deleteModel(e->model);
    free(e->joint_ids);
    free(e);
}

static void keep_quiet(const char *warning)
{
    (void)warning;
}

static void *open_engine(const peer_def *def)
{
    /* Otherwise a step that is too long is reported on standard output, and in a file. */
    mju_user_warning = keep_quiet;
    mjSpec *spec = mj_makeSpec();
    set_options(spec, def);
    mjsBody **bodies = NEW(mjsBody *, def->count), *world = mjs_findBody(spec, "world");
    mjsJoint **joints = NEW(mjsJoint *, def->count);
    for (int i = 0; i < def->count; i++) {
        const int parent = def->bodies[i].parent;
        joints[i] = add_body(parent < 0 ? world : bodies[parent], &def->bodies[i], &bodies[i]);
    }
    engine *e = NEW(engine, 1);
    *e = (engine){.model = mj_compile(spec, NULL), .count = def->count, .joint_ids = NEW(int, def->count)};
    if (e->model) {
        for (int i = 0; i < def->count; i++)
            e->joint_ids[i] = mjs_getId(joints[i]->element);
        set_dampers(e, def);
        e->data = mj_makeData(e->model);
    } else {
        fprintf(stderr, "peers: MuJoCo refused the tree: %s\n", mjs_getError(spec));
        close_engine(e);
        e = NULL;
    }
    free(bodies);
    free(joints);
    mj_deleteSpec(spec);
    return e;
}

static int step_engine(void *context, peer_joint *joints)
{
    const engine *e = context;
    for (int i = 0; i < e->count; i++)
        for (int axis = 0; axis < 3; axis++)
            e->data->qfrc_applied[e->model->jnt_dofadr[e->joint_ids[i]] + axis] = joints[i].torque_nm[axis];
    mj_step(e->model, e->data);
    for (int i = 0; i < e->count; i++) {
        const mjtNum *wxyz = e->data->qpos + e->model->jnt_qposadr[e->joint_ids[i]];
        for (int k = 0; k < 4; k++)
            joints[i].rotation[k] = (float)wxyz[(k + 1) % 4];
        for (int axis = 0; axis < 3; axis++)
            joints[i].rate_rad_s[axis] = (float)e->data->qvel[e->model->jnt_dofadr[e->joint_ids[i]] + axis];
    }
    return e->data->warning[mjWARN_BADQACC].number == 0;
}

const peer mujoco_peer = {"mujoco", (const int[]){1, 2, 3, 5, 0}, open_engine, step_engine, close_engine};
