#include "clients/c/replica.h"

static void *scratch(buffer *b, size_t size)
{
    b->size = 0;
    b->failed = false;
    return buffer_extend(b, size);
}

/* Resolves the tree in the frame `age` before the latest, and returns the record that it used, if any. */
static const tree_record *resolve(const replica *r, const posed_tree *tree, size_t age,
                                  vec3 winds_m_s[SKELETON_ZONES], vec3 *bends)
{
    static const pose_source leaning = {0};
    const frame *f = replica_frame(r, age);
    const tree_record *record = replica_record(r, tree->place->id, age);
    /* A tile sent again since that frame could have given the tree another model. */
    if (record && !wire_record_fits(record, tree->skeleton))
        record = NULL;
    const vec3 grid_m_s =
        wind_grids_sample(r->grids, r->grid_count, f ? (double)f->tick : 0, tree->place->position_m);
    pose_resolve(tree->skeleton, tree->place, record ? &record->pose : &leaning, grid_m_s, winds_m_s, bends);
    return record;
}

size_t replica_age_at(const replica *r, double tick)
{
    size_t age = 0;
    while (age + 1 < r->frame_count && (double)replica_frame(r, age)->tick > tick)
        age++;
    return age;
}

bool replica_pose(replica *r, uint64_t tree, double tick, posed_tree *out)
{
    const placement *place = replica_tree(r, tree);
    const skeleton *s = place ? replica_skeleton(r, place->model) : NULL;
    transform *joints =
        s ? scratch(&r->joint_scratch, s->joint_count * (sizeof(transform) + 2 * sizeof(vec3))) : NULL;
    if (!joints)
        return false;
    vec3 *bends = (vec3 *)(joints + s->joint_count), *later_bends = bends + s->joint_count;
    *out = (posed_tree){.place = place, .skeleton = s, .bends = bends, .joints = joints, .tick = tick};

    const size_t age = replica_age_at(r, tick);
    out->records[0] = resolve(r, out, age, out->winds_m_s, bends);
    const double before = age > 0 ? (double)replica_frame(r, age)->tick : tick;
    if (tick > before) {
        vec3 later_winds_m_s[SKELETON_ZONES];
        out->share = (float)((tick - before) / ((double)replica_frame(r, age - 1)->tick - before));
        out->records[1] = resolve(r, out, age - 1, later_winds_m_s, later_bends);
        for (int zone = 0; zone < SKELETON_ZONES; zone++)
            out->winds_m_s[zone] = vec3_mix(out->winds_m_s[zone], later_winds_m_s[zone], out->share);
        for (uint32_t i = 0; i < s->joint_count; i++)
            bends[i] = vec3_mix(bends[i], later_bends[i], out->share);
    }
    pose_joints(s, place, bends, joints);
    return true;
}

static void pull_to_streamed(const skeleton *s, const tree_record *record, float share,
                             const leaf_hinge *particles, leaf_hinge *hinges)
{
    for (uint32_t i = 0; record && i < record->limb_count; i++) {
        const limb_record *limb = &record->limbs[i];
        const uint32_t first = s->limbs[limb->limb].first_leaf;
        const float weight = share * limb->weight;
        for (uint32_t k = 0; k < limb->leaf_count; k++) {
            const leaf_hinge base = record->pose.over_lean ? (leaf_hinge){0} : particles[first + k];
            hinges[first + k].pitch += weight * (limb->hinges[k].pitch - base.pitch);
            hinges[first + k].twist += weight * (limb->hinges[k].twist - base.twist);
        }
    }
}

const leaf_hinge *replica_hinges(replica *r, const posed_tree *posed)
{
    const skeleton *s = posed->skeleton;
    leaf_hinge *hinges = scratch(&r->leaf_scratch, 2 * sizeof *hinges * s->leaf_count);
    if (!hinges)
        return NULL;
    leaf_hinge *particles = hinges + s->leaf_count;
    const double time_s = posed->tick / r->rate_hz;
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        hinges[i] = particles[i] = pose_particle(&s->air, leaf, posed->joints[leaf->joint].rotation,
                                                 posed->winds_m_s[s->joints[leaf->joint].zone], time_s);
    }
    pull_to_streamed(s, posed->records[0], 1 - posed->share, particles, hinges);
    pull_to_streamed(s, posed->records[1], posed->share, particles, hinges);
    return hinges;
}
