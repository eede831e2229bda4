#include "clients/c/replica.h"

void *replica_scratch(buffer *b, size_t size)
{
    b->size = 0;
    b->failed = false;
    return buffer_extend(b, size);
}

/* Resolves the tree in the frame `age` before the latest, and returns the record that it used, if any. */
static const tree_record *resolve(const replica *r, const drawn_pose *tree, size_t age,
                                  vec3 winds_m_s[SKELETON_ZONES], vec3 *bends)
{
    static const pose_source leaning = {0};
    const frame *f = replica_frame(r, age);
    const tree_record *record = replica_record(r, tree->place->id, age);
    /* A tile sent again since that frame could have given the tree another model. */
    if (record && !wire_record_fits(record, tree->skeleton))
        record = NULL;
    const vec3 grid_m_s = replica_grid_wind_m_s(r, tree->place, tree->skeleton, f ? (double)f->tick : 0);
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

float replica_shed_share(const replica *r, uint64_t tree, const skeleton *s)
{
    const tree_news *news = replica_news(r, tree);
    return piece_shed_share(s, news ? news->shed_share : 0.0f,
                            r->frame_count ? replica_frame(r, 0)->autumn_share : 0.0f);
}

vec3 replica_grid_wind_m_s(const replica *r, const placement *place, const skeleton *s, double tick)
{
    return pose_shed_wind(s, place, replica_shed_share(r, place->id, s),
                          wind_grids_sample(r->grids, r->grid_count, tick, place->position_m));
}

static const transform *falling_in(const frame *f, uint64_t tree, uint32_t joint)
{
    for (uint32_t i = 0; f && i < f->falling_count; i++)
        if (f->falling[i].tree == tree && f->falling[i].joint == joint)
            return &f->falling[i].pose;
    return NULL;
}

static const transform *falling_pose(const replica *r, size_t age, uint64_t tree, uint32_t joint)
{
    const held_frame *pushed = replica_pushed(r, age);
    return falling_in(pushed ? &pushed->frame : replica_frame(r, age), tree, joint);
}

transform replica_piece_pose(const replica *r, uint64_t tree, const tree_piece *piece, double tick)
{
    size_t age = replica_age_at(r, tick);
    const transform *before = falling_pose(r, age, tree, piece->joint), *after = NULL;
    if (age > 0 && before && (after = falling_pose(r, age - 1, tree, piece->joint))) {
        const double from = (double)replica_frame(r, age)->tick, to = (double)replica_frame(r, age - 1)->tick;
        return transform_mix(*before, *after, clampf((float)((tick - from) / (to - from)), 0, 1));
    }
    /* One that broke after this tick waits where it began. */
    while (!before && age > 0 && piece->state == PIECE_FALLING)
        before = falling_pose(r, --age, tree, piece->joint);
    /* With local sway, news of a break comes a tick before the frame that it belongs to. */
    if (!before && r->pushed_count && piece->state == PIECE_FALLING)
        before = falling_in(&r->pushed[r->newest_pushed].frame, tree, piece->joint);
    return before ? *before : piece->pose;
}

static transform piece_pose_about(const replica *r, const drawn_pose *tree, const tree_piece *piece)
{
    transform pose = replica_piece_pose(r, tree->place->id, piece, tree->tick);
    pose.position_m = vec3_sub(pose.position_m, tree->origin_m);
    return pose;
}

/* While the joints are still where they would stand. */
static void place_spans(const replica *r, drawn_pose *tree, const tree_news *news, transform *out)
{
    tree->span_joints = out;
    for (size_t i = 0; i < news->spans.count; i++) {
        const wood_span *span = &news->spans.items[i];
        const int32_t owner = pieces_find(news->pieces, news->piece_count, span->piece);
        if (span->joint < tree->skeleton->joint_count)
            out[i] = owner < 0 ? tree->joints[span->joint]
                               : piece_joint(tree->skeleton, tree->place->scale,
                                             piece_pose_about(r, tree, &news->pieces[owner]), span->joint);
    }
}

static void place_pieces(const replica *r, drawn_pose *tree, transform *joints, int32_t *owners)
{
    const tree_news *news = replica_news(r, tree->place->id);
    if (!news || news->piece_count == 0)
        return;
    damage_find_owners(news, tree->skeleton, owners);
    tree->owners = owners;
    place_spans(r, tree, news, (transform *)(owners + tree->skeleton->joint_count));
    transform pose = {0};
    for (int32_t i = 0, posed = -1; i < (int32_t)tree->skeleton->joint_count; i++) {
        if (owners[i] < 0)
            continue;
        if (owners[i] != posed)
            pose = piece_pose_about(r, tree, &news->pieces[owners[i]]);
        posed = owners[i];
        joints[i] = piece_joint(tree->skeleton, tree->place->scale, pose, (uint32_t)i);
    }
}

bool replica_pose_about(replica *r, uint64_t tree, double tick, vec3 origin_m, drawn_pose *out)
{
    const placement *place = replica_tree(r, tree);
    const skeleton *s = place ? replica_skeleton(r, place->model) : NULL;
    transform *joints =
        s ? replica_scratch(&r->joint_scratch,
                            s->joint_count * (sizeof(transform) + 2 * sizeof(vec3) + sizeof(int32_t)) +
                                PIECE_MAX_SPANS * sizeof(transform))
          : NULL;
    if (!joints)
        return false;
    vec3 *bends = (vec3 *)(joints + s->joint_count), *later_bends = bends + s->joint_count;
    *out = (drawn_pose){
        .place = place, .skeleton = s, .bends = bends, .joints = joints, .tick = tick, .origin_m = origin_m};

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
    placement shifted = *place;
    shifted.position_m = vec3_sub(place->position_m, origin_m);
    pose_joints(s, &shifted, bends, joints);
    place_pieces(r, out, joints, (int32_t *)(later_bends + s->joint_count));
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

const leaf_hinge *replica_hinges(replica *r, const drawn_pose *posed)
{
    const skeleton *s = posed->skeleton;
    leaf_hinge *hinges = replica_scratch(&r->leaf_scratch, 2 * sizeof *hinges * s->leaf_count);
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
    for (uint32_t i = 0; posed->owners && i < s->leaf_count; i++)
        hinges[i] = posed->owners[s->leaves[i].joint] < 0 ? hinges[i] : (leaf_hinge){0};
    return hinges;
}

bool replica_skin(replica *r, const drawn_pose *posed, vec3 *points_m, size_t count)
{
    const skeleton *s = posed->skeleton;
    vec3 *shifts_m = replica_scratch(&r->leaf_scratch, s->joint_count * sizeof(vec3));
    if (!shifts_m)
        return false;
    cage_shifts(s, posed->bends, shifts_m);
    const transform foot = {vec3_sub(posed->place->position_m, posed->origin_m), posed->place->rotation};
    for (size_t i = 0; i < count; i++)
        points_m[i] = transform_point(
            foot, vec3_scale(cage_vertex_at(&s->cage->vertices[i], shifts_m), posed->place->scale));
    return true;
}
