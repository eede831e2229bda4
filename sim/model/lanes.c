/* Fills a model's rows, for the vector kernels. */
#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

typedef struct packing {
    const tree_model *model;
    lane_layout *lanes;
    const int32_t *next_joint, *slots;
    body *pruned;       /* each joint's subtrees of the next level, about its base */
    moments *tips;      /* that move with a joint but not with the next one in its chain */
    vec3 *carried_kg_m; /* first moment of all the children's mass, each as a point at its base */
    vec3 *pruned_kg_m;  /* what the pruned children add to that, by reaching out from their bases */
} packing;

static void sum_children(packing *p)
{
    const skeleton *s = &p->model->skeleton;
    const joint_physics *physics = p->model->dynamics->joints;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        p->tips[i] = physics[i].own.tips;
        const int32_t parent = s->joints[i].parent;
        if (parent < 0)
            continue;
        const body *subtree = &physics[i].subtree;
        p->carried_kg_m[parent] =
            vec3_add_scaled(p->carried_kg_m[parent], physics[i].offset_m, subtree->mass_kg.total);
        if (p->next_joint[parent] != (int32_t)i)
            p->tips[parent] = moments_add(p->tips[parent], moments_moved(subtree->tips, physics[i].offset_m));
        if (s->joints[i].level == s->joints[parent].level)
            continue;
        p->pruned[parent] = body_add_moved(p->pruned[parent], *subtree, physics[i].offset_m);
        p->pruned_kg_m[parent] = vec3_add(p->pruned_kg_m[parent], subtree->mass_kg.first);
    }
}

static void put_moments(moments_row *row, uint32_t lane, moments s)
{
    const moments central = moments_centred(s);
    const vec3 q = central.squares;
    row->total[lane] = s.total;
    tree_lanes_put(row->centre, lane, moments_centre(s));
    tree_lanes_put(row->inertia, lane, (vec3){maxf(q.y + q.z, 0), maxf(q.x + q.z, 0), maxf(q.x + q.y, 0)});
    tree_lanes_put(row->inertia + 3, lane, vec3_scale(central.products, -1));
}

static void put_joint(packing *p, uint32_t index)
{
    const skeleton_joint *joint = &p->model->skeleton.joints[index];
    const joint_physics *physics = &p->model->dynamics->joints[index];
    const uint32_t row_index = (uint32_t)p->slots[index] / TREE_LANES,
                   lane = (uint32_t)p->slots[index] % TREE_LANES;
    const float length_m = vec3_distance(joint->base_m, joint->tip_m);

    joint_row *row = &p->lanes->rows[row_index];
    row->zone[lane] = (int32_t)physics->drag_zone;
    tree_lanes_put(row->offset_m, lane, physics->offset_m);
    row->held_x_kg_m[lane] = model_held_kg_m(physics).x;
    row->held_z_kg_m[lane] = model_held_kg_m(physics).z;
    row->stiffness_nm[lane] = physics->stiffness_nm;
    row->damping_nms[lane] = physics->damping_nms;
    row->drag_tension_kg[lane] = 2 * length_m * physics->subtree.drag_kg_m.total;
    row->weight_tension_kg_m[lane] = length_m * physics->subtree.mass_kg.total;

    const vec3 moment_kg_m = vec3_add(physics->own.mass_kg.first, p->carried_kg_m[index]);
    if (joint->level + 1u < p->model->skeleton.level_count) {
        body_row *own = &p->lanes->own_bodies[row_index];
        put_moments(&own->mass_kg, lane, physics->own.mass_kg);
        put_moments(&own->drag_kg_m, lane, physics->own.drag_kg_m);
        tree_lanes_put(own->moment_kg_m, lane, moment_kg_m);
    }

    body_row *lumped = &p->lanes->lumped_bodies[row_index];
    const float mass_scale = p->model->dynamics->pruned_mass_scale[joint->level];
    put_moments(&lumped->mass_kg, lane,
                moments_add_scaled(physics->own.mass_kg, p->pruned[index].mass_kg, mass_scale));
    put_moments(&lumped->drag_kg_m, lane, moments_add(physics->own.drag_kg_m, p->pruned[index].drag_kg_m));
    tree_lanes_put(lumped->moment_kg_m, lane, vec3_add(moment_kg_m, p->pruned_kg_m[index]));

    tip_row *tips = &p->lanes->tip_rows[row_index];
    const float radius_m = moments_radius(p->tips[index]);
    tips->zone[lane] = (int32_t)joint->zone;
    tree_lanes_put(tips->lean, lane, joint->lean);
    tree_lanes_put(tips->sweep, lane, joint->sweep);
    tips->share[lane] = p->tips[index].total / (float)p->model->tip_count;
    tree_lanes_put(tips->centre_m, lane, moments_centre(p->tips[index]));
    tips->swept_m2[lane] = radius_m * radius_m * 2 / 3;
}

/* Gives each of a row's joints its next zone that has limbs, and clears those. Returns whether any had one.
 */
static bool take_limb_drags(const row_roll *roll, moments (*limbs)[SKELETON_ZONES], limb_drag_row *out)
{
    bool found = false;
    for (uint32_t lane = 0; lane < TREE_LANES; lane++)
        for (int32_t zone = 0; zone < SKELETON_ZONES && roll->joint[lane] >= 0; zone++) {
            moments *drag_kg_m = &limbs[roll->joint[lane]][zone];
            if (drag_kg_m->total == 0)
                continue;
            out->zone[lane] = zone;
            out->drag_kg_m[lane] = drag_kg_m->total;
            tree_lanes_put(out->moment_kg, lane, drag_kg_m->first);
            drag_kg_m->total = 0;
            found = true;
            break;
        }
    return found;
}

static void fill_limb_drags(const tree_model *model, lane_layout *lanes)
{
    const skeleton *s = &model->skeleton;
    const joint_physics *physics = model->dynamics->joints;
    moments(*limbs)[SKELETON_ZONES] = memory_new(s->level_end[0], sizeof *limbs);
    for (uint32_t i = s->level_end[0]; i < s->joint_count; i++) {
        const int32_t trunk = s->joints[i].parent;
        if (physics[i].limb != i || physics[i].drag_zone == physics[trunk].drag_zone)
            continue;
        moments *sum = &limbs[trunk][physics[i].drag_zone];
        *sum = moments_add(*sum, moments_moved(physics[i].subtree.drag_kg_m, physics[i].offset_m));
    }
    const uint32_t row_count = lanes->plan->row_end[0];
    limb_drag_row *rows = memory_new_aligned((size_t)row_count * SKELETON_ZONES, sizeof *rows);
    lanes->first_limb_drag = NEW(uint32_t, row_count + 1);
    uint32_t count = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        while (take_limb_drags(&lanes->plan->rolls[row], limbs, &rows[count]))
            count++;
        lanes->first_limb_drag[row + 1] = count;
    }
    lanes->limb_drags = lanes_keep_rows(rows, count, sizeof *rows);
    memory_free(limbs);
}

static void fill_leaf_rows(const skeleton *s, lane_layout *lanes)
{
    lanes->limb_first_row = NEW(uint32_t, s->limb_count + 1);
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        lanes->limb_first_row[limb + 1] =
            lanes->limb_first_row[limb] + (s->limbs[limb].leaf_count + TREE_LANES - 1) / TREE_LANES;
    lanes->leaf_rows = memory_new_aligned(lanes->limb_first_row[s->limb_count], sizeof(leaf_row));
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        for (uint32_t i = 0; i < s->limbs[limb].leaf_count; i++) {
            const skeleton_leaf *leaf = &s->leaves[s->limbs[limb].first_leaf + i];
            leaf_row *row = &lanes->leaf_rows[lanes->limb_first_row[limb] + i / TREE_LANES];
            const uint32_t lane = i % TREE_LANES;
            row->lane_count++;
            row->joint[lane] = (int32_t)leaf->joint;
            tree_lanes_put(row->midrib, lane, quat_rotate(leaf->rotation, (vec3){0, 1, 0}));
            tree_lanes_put(row->face, lane, quat_rotate(leaf->rotation, (vec3){0, 0, 1}));
            row->flutter_hz[lane] = leaf->flutter_hz;
            row->length_m[lane] = leaf->length_m;
        }
}

static void allocate_rows(lane_layout *lanes, uint32_t level_count)
{
    const lane_plan *plan = lanes->plan;
    lanes->rows = memory_new_aligned(plan->row_count, sizeof(joint_row));
    lanes->own_bodies =
        memory_new_aligned(level_count > 1 ? plan->row_end[level_count - 2] : 0, sizeof(body_row));
    lanes->lumped_bodies = memory_new_aligned(plan->row_count, sizeof(body_row));
    lanes->tip_rows = memory_new_aligned(plan->row_count, sizeof(tip_row));
    /* An empty lane is a massless joint, which adds nothing. */
    for (uint32_t row = 0; row < plan->row_count; row++)
        for (int lane = 0; lane < TREE_LANES; lane++)
            lanes->rows[row].stiffness_nm[lane] = 1;
}

void *lanes_keep_rows(void *rows, uint32_t count, size_t row_size)
{
    void *kept = memcpy(memory_new_aligned(count, row_size), rows, count * row_size);
    memory_free(rows);
    return kept;
}

void lanes_free(lane_layout *lanes)
{
    FREE_ALL(lanes->rows, lanes->own_bodies, lanes->lumped_bodies, lanes->tip_rows, lanes->reliefs,
             lanes->limb_drags, lanes->first_limb_drag, lanes->leaf_rows, lanes->limb_first_row);
}

void model_fill_lanes(tree_model *model, const lane_plan *plan)
{
    const uint32_t count = model->skeleton.joint_count;
    model->dynamics->lanes = (lane_layout){.plan = plan};
    packing p = {
        .model = model,
        .lanes = &model->dynamics->lanes,
        .next_joint = plan->next_joint,
        .slots = plan->slots,
        .pruned = NEW(body, count),
        .tips = NEW(moments, count),
        .carried_kg_m = NEW(vec3, count),
        .pruned_kg_m = NEW(vec3, count),
    };
    sum_children(&p);
    allocate_rows(p.lanes, model->skeleton.level_count);
    for (uint32_t i = 0; i < count; i++)
        put_joint(&p, i);
    fill_limb_drags(model, p.lanes);
    fill_leaf_rows(&model->skeleton, p.lanes);
    FREE_ALL(p.pruned_kg_m, p.carried_kg_m, p.tips, p.pruned);
}
