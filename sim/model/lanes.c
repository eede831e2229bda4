/* Lays a model out for the vector kernels. */
#include <string.h>

#include "proto/base/memory.h"
#include "sim/model/dynamics.h"

/* Joints that follow one another at one level, and so share a lane. */
typedef struct chain {
    uint32_t first_joint, length;
    uint32_t level;
    uint32_t generation; /* forks passed within the level; a bundle's chains must not hang from each other */
} chain;

typedef struct packing {
    const tree_model *model;
    lane_layout *lanes;
    int32_t *next_joint; /* in its chain, or -1 */
    int32_t *slots;
    body *pruned;       /* each joint's subtrees of the next level, about its base */
    moments *tips;      /* that move with a joint but not with the next one in its chain */
    vec3 *carried_kg_m; /* first moment of all the children's mass, each as a point at its base */
} packing;

static int compare_chains(const void *left, const void *right)
{
    const chain *a = left, *b = right;
    if (a->level != b->level)
        return a->level < b->level ? -1 : 1;
    if (a->generation != b->generation)
        return a->generation < b->generation ? -1 : 1;
    if (a->length != b->length)
        return a->length > b->length ? -1 : 1;
    return a->first_joint < b->first_joint ? -1 : 1;
}

static size_t find_chains(packing *p, chain *chains)
{
    const skeleton *s = &p->model->skeleton;
    uint32_t *chain_of = NEW(uint32_t, s->joint_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const int32_t parent = s->joints[i].parent;
        const bool same_level = parent >= 0 && s->joints[parent].level == s->joints[i].level;
        p->next_joint[i] = -1;
        if (same_level && p->next_joint[parent] < 0) {
            p->next_joint[parent] = (int32_t)i;
            chain_of[i] = chain_of[parent];
        } else {
            chains[count] =
                (chain){i, 0, s->joints[i].level, same_level ? chains[chain_of[parent]].generation + 1 : 0};
            chain_of[i] = count++;
        }
        chains[chain_of[i]].length++;
    }
    free(chain_of);
    qsort(chains, count, sizeof *chains, compare_chains);
    return count;
}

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
        if (s->joints[i].level > s->joints[parent].level)
            p->pruned[parent] = body_add_moved(p->pruned[parent], *subtree, physics[i].offset_m);
    }
}

static void bundle_chains(packing *p, const chain *chains, size_t count)
{
    lane_layout *lanes = p->lanes;
    lanes->bundles = NEW(bundle, count);
    uint32_t bundle_count = 0, row_count = GROUND_ROWS;
    for (size_t i = 0; i < count; i++) {
        const chain *c = &chains[i];
        const bool joins = i > 0 && chains[i - 1].level == c->level &&
                           chains[i - 1].generation == c->generation &&
                           lanes->bundles[bundle_count - 1].lane_count < LANES;
        if (!joins) {
            lanes->bundles[bundle_count++] = (bundle){.first_row = row_count, .row_count = c->length};
            row_count += c->length;
        }
        bundle *b = &lanes->bundles[bundle_count - 1];
        const uint32_t lane = b->lane_count++;
        const int32_t parent = p->model->skeleton.joints[c->first_joint].parent;
        b->parent_slot[lane] = parent < 0 ? 0 : p->slots[parent];
        uint32_t row = b->first_row;
        for (int32_t joint = (int32_t)c->first_joint; joint >= 0; joint = p->next_joint[joint])
            p->slots[joint] = (int32_t)(row++ * LANES + lane);
        lanes->bundle_end[c->level] = bundle_count;
        lanes->row_end[c->level] = row_count;
    }
    lanes->row_count = row_count;
}

static void put_moments(moments_row *row, int lane, moments s)
{
    const moments central = moments_centred(s);
    const vec3 q = central.squares;
    row->total[lane] = s.total;
    lanes_put(row->centre, lane, moments_centre(s));
    lanes_put(row->inertia, lane, (vec3){maxf(q.y + q.z, 0), maxf(q.x + q.z, 0), maxf(q.x + q.y, 0)});
    lanes_put(row->inertia + 3, lane, vec3_scale(central.products, -1));
}

static void put_joint(packing *p, uint32_t index)
{
    const skeleton_joint *joint = &p->model->skeleton.joints[index];
    const joint_physics *physics = &p->model->dynamics->joints[index];
    const int row_index = p->slots[index] / LANES, lane = p->slots[index] % LANES;
    const float length_m = vec3_distance(joint->base_m, joint->tip_m);

    joint_row *row = &p->lanes->rows[row_index];
    row->joint[lane] = (int32_t)index;
    row->zone[lane] = (int32_t)physics->drag_zone;
    lanes_put(row->offset_m, lane, physics->offset_m);
    lanes_put(row->held_kg_m, lane, vec3_cross(physics->subtree.mass_kg.first, (vec3){0, -1, 0}));
    row->stiffness_nm[lane] = physics->stiffness_nm;
    row->damping_nms[lane] = physics->damping_nms;
    row->drag_tension_kg[lane] = 2 * length_m * physics->subtree.drag_kg_m.total;
    row->weight_tension_kg_m[lane] = length_m * physics->subtree.mass_kg.total;

    body_row *own = &p->lanes->own_bodies[row_index], *lumped = &p->lanes->lumped_bodies[row_index];
    const vec3 moment_kg_m = vec3_add(physics->own.mass_kg.first, p->carried_kg_m[index]);
    put_moments(&own->mass_kg, lane, physics->own.mass_kg);
    put_moments(&own->drag_kg_m, lane, physics->own.drag_kg_m);
    lanes_put(own->moment_kg_m, lane, moment_kg_m);

    const float mass_scale = p->model->dynamics->pruned_mass_scale[joint->level];
    put_moments(&lumped->mass_kg, lane,
                moments_add_scaled(physics->own.mass_kg, p->pruned[index].mass_kg, mass_scale));
    put_moments(&lumped->drag_kg_m, lane, moments_add(physics->own.drag_kg_m, p->pruned[index].drag_kg_m));
    lanes_put(lumped->moment_kg_m, lane, moment_kg_m);

    tip_row *tips = &p->lanes->tip_rows[row_index];
    const float radius_m = moments_radius(p->tips[index]);
    tips->zone[lane] = (int32_t)joint->zone;
    tips->joint[lane] = (int32_t)index;
    lanes_put(tips->lean, lane, joint->lean);
    lanes_put(tips->sweep, lane, joint->sweep);
    tips->share[lane] = p->tips[index].total / (float)p->model->tip_count;
    lanes_put(tips->centre_m, lane, moments_centre(p->tips[index]));
    tips->swept_m2[lane] = radius_m * radius_m * 2 / 3;
}

/* Tells a joint's parent of it, if it begins a chain. */
static void link_joint(packing *p, uint32_t index)
{
    const skeleton *s = &p->model->skeleton;
    const int32_t parent = s->joints[index].parent;
    if (parent < 0 || p->next_joint[parent] == (int32_t)index)
        return;
    const int row = p->slots[parent] / LANES, lane = p->slots[parent] % LANES;
    uint32_t *fork_cut = &p->lanes->rows[row].fork_cut;
    /* A trunk always collects from its limbs: their drag, if they are pruned. */
    const uint32_t cut = s->joints[parent].level == 0 ? 0 : s->joints[index].level;
    *fork_cut = cut < *fork_cut ? cut : *fork_cut;
    if (s->joints[index].level == s->joints[parent].level)
        return;
    const joint_physics *physics = &p->model->dynamics->joints[index];
    float(*moment)[LANES] = p->lanes->lumped_bodies[row].moment_kg_m;
    lanes_put(moment, lane, vec3_add(lanes_get(moment, lane), physics->subtree.mass_kg.first));
}

static void list_limb_drags(packing *p)
{
    const skeleton *s = &p->model->skeleton;
    const joint_physics *physics = p->model->dynamics->joints;
    lane_layout *lanes = p->lanes;
    lanes->limb_drags = NEW(limb_drag, s->level_end[0] * SKELETON_ZONES);
    for (uint32_t i = s->level_end[0]; i < s->joint_count; i++) {
        const int32_t trunk = s->joints[i].parent;
        if (physics[i].limb != i || physics[i].drag_zone == physics[trunk].drag_zone)
            continue;
        limb_drag *drag = lanes->limb_drags, *end = drag + lanes->limb_drag_count;
        while (drag < end && (drag->slot != p->slots[trunk] || drag->zone != physics[i].drag_zone))
            drag++;
        if (drag == end) {
            *drag = (limb_drag){.slot = p->slots[trunk],
                                .zone = physics[i].drag_zone,
                                .trunk_zone = physics[trunk].drag_zone};
            lanes->limb_drag_count++;
        }
        const moments limb = moments_moved(physics[i].subtree.drag_kg_m, physics[i].offset_m);
        drag->drag_kg_m += limb.total;
        drag->moment_kg = vec3_add(drag->moment_kg, limb.first);
    }
}

static void fill_leaf_rows(const skeleton *s, lane_layout *lanes)
{
    lanes->limb_first_row = NEW(uint32_t, s->limb_count + 1);
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        lanes->limb_first_row[limb + 1] =
            lanes->limb_first_row[limb] + (s->limbs[limb].leaf_count + LANES - 1) / LANES;
    lanes->leaf_rows = memory_new_aligned(lanes->limb_first_row[s->limb_count], sizeof(leaf_row));
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        for (uint32_t i = 0; i < s->limbs[limb].leaf_count; i++) {
            const skeleton_leaf *leaf = &s->leaves[s->limbs[limb].first_leaf + i];
            leaf_row *row = &lanes->leaf_rows[lanes->limb_first_row[limb] + i / LANES];
            const int lane = (int)(i % LANES);
            row->joint[lane] = (int32_t)leaf->joint;
            lanes_put(row->midrib, lane, quat_rotate(leaf->rotation, (vec3){0, 1, 0}));
            lanes_put(row->face, lane, quat_rotate(leaf->rotation, (vec3){0, 0, 1}));
            row->flutter_hz[lane] = leaf->flutter_hz;
            row->length_m[lane] = leaf->length_m;
        }
}

static void allocate_rows(lane_layout *lanes)
{
    lanes->rows = memory_new_aligned(lanes->row_count, sizeof(joint_row));
    lanes->own_bodies = memory_new_aligned(lanes->row_count, sizeof(body_row));
    lanes->lumped_bodies = memory_new_aligned(lanes->row_count, sizeof(body_row));
    lanes->tip_rows = memory_new_aligned(lanes->row_count, sizeof(tip_row));
    for (uint32_t row = 0; row < lanes->row_count; row++) {
        lanes->rows[row].fork_cut = SKELETON_MAX_LEVELS;
        for (int lane = 0; lane < LANES; lane++) {
            lanes->rows[row].joint[lane] = lanes->tip_rows[row].joint[lane] = -1;
            lanes->rows[row].stiffness_nm[lane] =
                1; /* an empty lane is a massless joint, which adds nothing */
        }
    }
}

/* Rows hold nothing but arrays of LANES words, and at most a last word that is not read here. */
static void *copy_first_lane(const void *rows, size_t count, size_t row_size)
{
    uint32_t *words = memory_new_aligned(count, row_size);
    for (size_t i = 0; i < count * row_size / sizeof *words; i++)
        memcpy(&words[i], (const char *)rows + (i - i % LANES) * sizeof *words, sizeof *words);
    return words;
}

static void widen_trunk(lane_layout *lanes)
{
    if (lanes->bundle_end[0] > 1 || lanes->bundles[0].lane_count > 1 || lanes->row_end[0] > MOST_TRUNK_ROWS)
        return;
    lanes->trunk_rows = copy_first_lane(lanes->rows, lanes->row_end[0], sizeof(joint_row));
    lanes->trunk_bodies = copy_first_lane(lanes->lumped_bodies, lanes->row_end[0], sizeof(body_row));
}

void lanes_free(lane_layout *lanes)
{
    FREE_ALL(lanes->slots, lanes->bundles, lanes->rows, lanes->own_bodies, lanes->lumped_bodies,
             lanes->tip_rows, lanes->reliefs, lanes->trunk_rows, lanes->trunk_bodies, lanes->limb_drags,
             lanes->leaf_rows, lanes->limb_first_row);
}

void model_fill_lanes(tree_model *model)
{
    const uint32_t count = model->skeleton.joint_count;
    packing p = {
        .model = model,
        .lanes = &model->dynamics->lanes,
        .next_joint = NEW(int32_t, count),
        .slots = NEW(int32_t, count),
        .pruned = NEW(body, count),
        .tips = NEW(moments, count),
        .carried_kg_m = NEW(vec3, count),
    };
    chain *chains = NEW(chain, count);
    bundle_chains(&p, chains, find_chains(&p, chains));
    sum_children(&p);
    allocate_rows(p.lanes);
    for (uint32_t i = 0; i < count; i++) {
        put_joint(&p, i);
        link_joint(&p, i);
    }
    list_limb_drags(&p);
    widen_trunk(p.lanes);
    fill_leaf_rows(&model->skeleton, p.lanes);

    p.lanes->slots = p.slots;
    FREE_ALL(chains, p.carried_kg_m, p.tips, p.pruned, p.next_joint);
}
