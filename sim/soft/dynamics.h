/* All that a soft model knows of its own motion, and the stages that build it. Nodes are numbered within
 * their own level. */
#pragma once

#include "sim/kernel/kernel.h"
#include "sim/soft/matrix.h"
#include "sim/soft/surface.h"

/* The share of a step that the first of its two stages takes. */
#define STAGE_SHARE 0.29289322f

/* The drag of cloth edge on, over that face on. */
#define SKIN_DRAG 0.04f

enum {
    MOST_FACTORS = 8,
    MOST_GAUGES = 160,
};

/* A shift for each unit of load along x, y and z. */
typedef struct yielding {
    vec3 along[3];
} yielding;

static inline vec3 yielding_under(const yielding *y, vec3 load)
{
    return vec3_add_scaled(vec3_add_scaled(vec3_scale(y->along[0], load.x), y->along[1], load.y), y->along[2],
                           load.z);
}

static inline four tie_carry(const cage_tie *tie, const four *field)
{
    return field[tie->joints[0]] * tie->weights[0] + field[tie->joints[1]] * tie->weights[1] +
           field[tie->joints[2]] * tie->weights[2] + field[tie->joints[3]] * tie->weights[3];
}

static inline void tie_spread(const cage_tie *tie, four amount, four *field)
{
    for (int i = 0; i < 4; i++)
        field[tie->joints[i]] += amount * tie->weights[i];
}

/* A spring that keeps a loose part's node with what is nearest. The weights add up to 0, the node's first. */
typedef struct cage_link {
    cage_tie tie;
    float stiffness_n_m;
} cage_link;

typedef struct cage_point {
    float mass_kg;
    float anchor_n_m; /* of weak pins */
    float give_n_m;   /* about how stiff it is to a poke */
    float share;      /* of the surface's vertices that it moves */
    vec3 drag_kg_m;   /* for a load along each axis; cloth has it by face instead */
    float zones[SKELETON_ZONES];
    yielding offset; /* what the finest cage yields here, and this one does not */
} cage_point;

/* A place on the surface at which things touch it. */
typedef struct touch_site {
    vec3 position_m, outward;
} touch_site;

typedef struct soft_level {
    cage_mesh mesh;
    uint32_t first_joint, *joint_corners;
    bool *held;
    cage_point *points;
    float *face_drag_kg_m;
    cage_tie *coarser;
    block_factor fit; /* finds this level's shifts from the next finer one's */

    element_row *elements;
    crease_row *creases;
    cage_link *links;
    uint32_t element_rows, crease_rows, link_count;
    /* Of the stiffness plus so many times the mass. The first has none. */
    block_factor factors[MOST_FACTORS];
    float factor_inertias_s2[MOST_FACTORS];
    int factor_count;

    uint32_t *edges, *skin, edge_count, skin_count;
    uint32_t *parts; /* nodes with the same one are joined other than by a pin, as those of one frond are */
    float *edge_inverses_m2, mean_edge_m;
    cage_tie *touch_ties, gauge_ties[MOST_GAUGES];
    yielding *touch_leans; /* how the surface leans beyond what this cage carries */
} soft_level;

struct soft_dynamics {
    soft_traits traits;
    soft_shape shape; /* a copy of what it was made from */
    float size_m, mass_kg, touch_spacing_m;
    float shear;                               /* modulus, in Pa; or for cloth times its thickness */
    float bulk;                                /* Lame's first parameter over that */
    float flexure_nm;                          /* of cloth */
    float mass_damping_s, stiffness_damping_s; /* the first is a rate */
    float sway_rad_s;
    int level_count;
    soft_level levels[SKELETON_MAX_LEVELS];
    touch_site *touches;
    uint32_t touch_count, gauge_count;
};

/* The mass's factor in the matrix of a stage of that length, over the stiffness's. */
static inline float stage_inertia_s2(const soft_dynamics *d, float stage_s)
{
    return (1 / stage_s + d->mass_damping_s) / (stage_s + d->stiffness_damping_s);
}

typedef struct cage_crease {
    uint32_t nodes[4], elements[2];
    float stiffness_nm;
} cage_crease;

/* What is needed of a level only while the model is built. */
typedef struct level_draft {
    element_shape *shapes;
    float *firmness; /* for each element, a factor on all its stiffness */
    vec3 *hangs;
    bool *clamped; /* for each node: its elements keep their direction */
    cage_crease *creases;
    uint32_t crease_count;
    block_matrix stiffness;
    four *response[3]; /* its own static shifts, for a unit load along each axis */
    four *wanted[3];   /* the finest cage's, as nearly as this one can show them */
} level_draft;

typedef struct soft_draft {
    soft_dynamics *d;
    soft_surface surface;
    level_draft levels[SKELETON_MAX_LEVELS];
    cage_tie *vertex_ties; /* of the shape's vertices, to the finest cage */
    soft_repairs repairs;
} soft_draft;

/* The stages, in order. */
bool draft_cages(soft_draft *draft, const soft_shape *shape, error *err);
void draft_weigh(soft_draft *draft, const soft_shape *shape);
bool draft_tune(soft_draft *draft, error *err);
void draft_describe(soft_draft *draft, const soft_shape *shape, tree_model *model);

/* Clamps the parts that could swing freely on their pins, and links those with none to what is nearest.
 * Returns false if there are too many. */
bool level_support(soft_level *level, level_draft *own, float size_m);

/* Finds the creases and opens the matrix. */
void stiffness_open(const soft_dynamics *d, const soft_level *level, level_draft *own);
void stiffness_assemble(const soft_dynamics *d, soft_level *level, level_draft *own);

/* Adds to each node its share of the energy of these three poses. */
void stiffness_energies(const soft_dynamics *d, const soft_level *level, const level_draft *own,
                        four *const shifts_m[3], float *energies_j);
void stiffness_fill_rows(const soft_dynamics *d, soft_level *level, const level_draft *own);

/* The shifts of the level before `finer` that come nearest to its own. `work` has one for each of those. */
void level_restrict(const kernel *k, const soft_level *finer, const four *finer_m, four *coarser_m,
                    four *work);

/* The forces of a unit load along an axis on the cage at rest. */
void level_unit_load(const soft_dynamics *d, const soft_level *level, int axis, four *forces_n);

/* The force on a face, over its drag. */
static inline vec3 face_load(vec3 normal, vec3 load, float lift)
{
    const float facing = vec3_dot(normal, load), squared = facing * facing / (vec3_dot(load, load) + 1e-20f);
    return vec3_add_scaled(vec3_scale(normal, lift * facing), load, (1 - lift) * squared + SKIN_DRAG);
}
