/* Fills in what the rest of sough, and its clients, know of a soft plant. */
#include "proto/base/memory.h"
#include "sim/model/moments.h"
#include "sim/soft/dynamics.h"

/* The slope of its shifts toward which a plant leans in an ever stronger wind. That of a solid is from a
 * cantilever under a dead load. Cloth also turns its edge to the wind, and so stops sooner. */
#define SOLID_YIELD_SLOPE 1.4f
#define CLOTH_YIELD_SLOPE 0.75f

static cage_tie tie_of_joints(cage_tie tie, const soft_level *level)
{
    for (int i = 0; i < 4; i++)
        tie.joints[i] += level->first_joint;
    return tie;
}

static void describe_joints(const soft_draft *draft, int index, skeleton *s)
{
    soft_level *level = &draft->d->levels[index];
    const level_draft *own = &draft->levels[index];
    const cage_mesh *m = &level->mesh;
    for (uint32_t i = 0; i < m->node_count; i++) {
        const uint32_t joint = level->first_joint + i;
        s->joints[joint] = (skeleton_joint){
            .parent = -1, .level = (uint32_t)index, .base_m = m->nodes_m[i], .tip_m = m->nodes_m[i]};
        /* Over the surface that a node moves, the mean square of its weight is about half the mean. */
        const float share = maxf(level->points[i].share, 0.1f / (float)m->node_count);
        s->packing[joint] = (joint_packing){.branch = -1, .own_bend_m = 1 / sqrtf(0.5f * share)};
        if (level->held[i])
            continue;
        cage_node *node = &s->cage->nodes[joint];
        if (index > 0)
            node->coarser = tie_of_joints(level->coarser[i], level - 1);
        for (int axis = 0; axis < 3; axis++)
            node->lean[axis] =
                four_xyz(own->wanted[axis][i] -
                         (index > 0 ? tie_carry(&level->coarser[i], own[-1].wanted[axis]) : (four){0}));
    }
    level->joint_corners = NEW(uint32_t, m->count * m->corners_each);
    for (uint32_t i = 0; i < m->count * m->corners_each; i++)
        level->joint_corners[i] = level->first_joint + m->corners[i];
    for (uint32_t i = 0; i < 2 * level->edge_count; i++)
        s->cage->edges[2 * s->cage->edge_count + i] = level->first_joint + level->edges[i];
    s->cage->edge_count += level->edge_count;
}

static void describe_skeleton(const soft_draft *draft, const soft_shape *shape, skeleton *s)
{
    soft_dynamics *d = draft->d;
    uint32_t edges = 0;
    s->level_count = (uint32_t)d->level_count;
    for (int i = 0; i < d->level_count; i++) {
        d->levels[i].first_joint = s->joint_count;
        s->level_end[i] = s->joint_count += d->levels[i].mesh.node_count;
        edges += d->levels[i].edge_count;
    }
    s->air = (skeleton_air){.streamline_m_s = d->traits.streamline_m_s, .leaf_yield_m_s = 1};
    s->joints = NEW(skeleton_joint, s->joint_count);
    s->packing = NEW(joint_packing, s->joint_count);
    s->cage = NEW(cage, 1);
    *s->cage = (cage){
        .vertex_count = shape->vertex_count,
        .triangle_count = draft->surface.triangle_count,
        .nodes = NEW(cage_node, s->joint_count),
        .vertices = NEW(cage_vertex, shape->vertex_count),
        .triangles =
            memory_copy(draft->surface.triangles, 3 * draft->surface.triangle_count, sizeof(uint32_t)),
        .edges = NEW(uint32_t, 2 * edges),
    };
    for (int i = 0; i < d->level_count; i++)
        describe_joints(draft, i, s);
    for (uint32_t i = 0; i < shape->vertex_count; i++)
        s->cage->vertices[i] = (cage_vertex){
            shape->positions_m[i], tie_of_joints(draft->vertex_ties[i], &d->levels[d->level_count - 1])};
}

/* By the slope of the response to a level wind, taken most where that moves most. */
static float find_yield_load(const cage_mesh *m, const level_draft *own)
{
    double slopes = 0, weights = 0;
    for (uint32_t e = 0; e < m->count; e++)
        for (int axis = 0; axis < 3; axis += 2) {
            four columns[3] = {0}, centre_m = {0};
            for (uint32_t i = 0; i < m->corners_each; i++) {
                const four shift_m = own->response[axis][cage_corners(m, e)[i]];
                for (int k = 0; k < 3; k++)
                    columns[k] += shift_m * vec3_axis(own->shapes[e].gradients[i], k);
                centre_m += shift_m;
            }
            const double weight =
                (double)own->shapes[e].size * own->firmness[e] * four_dot(centre_m, centre_m);
            for (int k = 0; k < 3; k++)
                slopes += weight * four_dot(columns[k], columns[k]);
            weights += weight;
        }
    const double slope = m->corners_each == 3 ? CLOTH_YIELD_SLOPE : SOLID_YIELD_SLOPE;
    return slopes > 0 ? (float)fmin(fmax(slope * sqrt(weights / slopes), 1e-3), 1e6) : 1e6f;
}

/* Halves the nodes by how much the wind on them matters, so that the plain mean of the zones' winds, which is
 * what a plant leans by, is the wind that bends it. */
static void split_zones(const vec3 *nodes_m, const double *weights, keyed *nodes, uint32_t count,
                        crown_zone *zones, int zone_count)
{
    aabb box = AABB_EMPTY;
    double total = 0, passed = 0;
    for (uint32_t i = 0; i < count; i++)
        total += weights[nodes[i].item];
    moments all = {0};
    for (uint32_t i = 0; i < count; i++) {
        box = aabb_with(box, nodes_m[nodes[i].item]);
        all =
            moments_add(all, moments_point((float)(weights[nodes[i].item] / total), nodes_m[nodes[i].item]));
    }
    for (int zone = 0; zone < zone_count; zone++)
        zones[zone].probe_m = moments_centre(all);
    if (zone_count == 1 || count == 1)
        return;
    const int axis = longest_axis((aabb){VEC3_ZERO, moments_centred(all).squares});
    for (uint32_t i = 0; i < count; i++)
        nodes[i].key = (uint64_t)(1e6f * vec3_axis(vec3_sub(nodes_m[nodes[i].item], box.low_m), axis));
    keyed_sort(nodes, count);
    uint32_t half = 0;
    while (half < 1 || (half + 1 < count && passed + weights[nodes[half].item] / 2 < total / 2))
        passed += weights[nodes[half++].item];
    split_zones(nodes_m, weights, nodes, half, zones, zone_count / 2);
    split_zones(nodes_m, weights, nodes + half, count - half, zones + zone_count / 2, zone_count / 2);
}

static void place_zones(const soft_draft *draft, tree_model *model)
{
    const soft_level *level = &draft->d->levels[draft->d->level_count - 1];
    const level_draft *own = &draft->levels[draft->d->level_count - 1];
    const uint32_t count = level->mesh.node_count;
    double *work_j = NEW(double, count);
    keyed *nodes = NEW(keyed, count);
    four *forces_n = memory_new_aligned(count, sizeof(four));
    for (int axis = 0; axis < 3; axis++) {
        level_unit_load(draft->d, level, axis, forces_n);
        for (uint32_t i = 0; i < count; i++) {
            work_j[i] += (axis == 1 ? 0.1 : 1) * fabsf(four_dot(forces_n[i], own->response[axis][i])) + 1e-30;
            nodes[i].item = i;
        }
    }
    split_zones(level->mesh.nodes_m, work_j, nodes, count, model->zones, SKELETON_ZONES);
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        model->drag_centre_m =
            vec3_add_scaled(model->drag_centre_m, model->zones[zone].probe_m, 1.0f / SKELETON_ZONES);
    FREE_ALL(work_j, nodes, forces_n);
}

/* A node's wind is a blend of the nearest probes', and a coarse node's that of the nodes which it carries. */
static void blend_zones(soft_dynamics *d, const crown_zone *zones)
{
    for (int index = d->level_count - 1; index >= 0; index--) {
        soft_level *level = &d->levels[index];
        const float faint = index == d->level_count - 1 ? 1 : 1e-12f;
        for (uint32_t i = 0; i < level->mesh.node_count; i++) {
            cage_point *p = &level->points[i];
            float total = 0;
            for (int zone = 0; zone < SKELETON_ZONES; zone++) {
                const float apart =
                    vec3_distance(zones[zone].probe_m, level->mesh.nodes_m[i]) / d->size_m + 0.03f;
                total += p->zones[zone] += faint / (apart * apart * apart * apart);
            }
            for (int zone = 0; zone < SKELETON_ZONES; zone++)
                p->zones[zone] /= total;
            for (int k = 0; k < 4 * SKELETON_ZONES && index > 0; k++)
                level[-1].points[level->coarser[i].joints[k % 4]].zones[k / 4] +=
                    level->coarser[i].weights[k % 4] * p->share * p->zones[k / 4];
        }
    }
}

static void gather_tips(const soft_shape *shape, tree_model *model)
{
    moments tips[SKELETON_ZONES] = {0};
    for (uint32_t i = 0; i < shape->vertex_count; i++) {
        const vec3 at_m = shape->positions_m[i];
        const uint32_t nearest = crown_nearest_zone(model->zones, SKELETON_ZONES, at_m);
        tips[nearest] =
            moments_add(tips[nearest], moments_point(1, vec3_sub(at_m, model->zones[nearest].probe_m)));
        model->bounds.radius_m = maxf(model->bounds.radius_m, vec3_distance(at_m, model->bounds.centre_m));
    }
    for (int i = 0; i < SKELETON_ZONES; i++) {
        crown_zone *zone = &model->zones[i];
        zone->tips = (sphere){vec3_add(zone->probe_m, moments_centre(tips[i])), moments_radius(tips[i])};
        zone->tip_share = tips[i].total / (float)shape->vertex_count;
    }
}

static void lean_touches(const soft_draft *draft)
{
    soft_dynamics *d = draft->d;
    const int finest = d->level_count - 1;
    for (int index = 0; index <= finest; index++) {
        soft_level *level = &d->levels[index];
        level->touch_leans = NEW(yielding, d->touch_count);
        for (uint32_t i = 0; i < d->touch_count; i++)
            for (int axis = 0; axis < 3; axis++)
                level->touch_leans[i].along[axis] =
                    four_xyz(tie_carry(&d->levels[finest].touch_ties[i], draft->levels[finest].wanted[axis]) -
                             tie_carry(&level->touch_ties[i], draft->levels[index].response[axis]));
    }
}

void draft_describe(soft_draft *draft, const soft_shape *shape, tree_model *model)
{
    soft_dynamics *d = draft->d;
    const int finest = d->level_count - 1;
    describe_skeleton(draft, shape, &model->skeleton);
    model->skeleton.cage->yield_load = find_yield_load(&d->levels[finest].mesh, &draft->levels[finest]);
    model->traits = (tree_traits){.youngs_modulus_pa = d->traits.youngs_modulus_pa,
                                  .density_kg_m3 = d->traits.density_kg_m3,
                                  .damping_ratio = d->traits.damping_ratio,
                                  .air = model->skeleton.air};
    model->height_m = maxf(draft->surface.bounds.high_m.y, 0.01f * d->size_m);
    model->wood_volume_m3 = d->mass_kg / d->traits.density_kg_m3;
    model->frequency_hz = d->sway_rad_s / (float)(2 * PI);
    model->bounds.centre_m = vec3_mix(draft->surface.bounds.low_m, draft->surface.bounds.high_m, 0.5f);
    place_zones(draft, model);
    blend_zones(d, model->zones);
    gather_tips(shape, model);
    lean_touches(draft);
    const wind_settings open_ground = wind_default_settings();
    tree_model_shelter(model, &open_ground);
}
