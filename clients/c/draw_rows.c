/* The rows of a model and of a streamed tree, as docs/sdk.md lays them out. A streamed bend or hinge is left
 * as a share of its lean or particle plus a remainder, so that only the GPU works those out. */
#include "clients/c/draw.h"

#include "proto/base/four.h"
#include "proto/base/heap.h"
#include "proto/base/prefetch.h"

_Static_assert(SKELETON_ZONES == SKELETON_MAX_LEVELS, "a zone's row carries a level's share");

enum {
    AIR_ROWS = 2 + SKELETON_ZONES,
    JOINT_ROWS = 3,
    LEAF_ROWS = 4,
    SPAN_ROWS = 3,
};

static inline sough_row row_of(vec3 v, float w)
{
    return (sough_row){v.x, v.y, v.z, w};
}

static void write_leaves(const skeleton *s, sough_row *rows)
{
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const skeleton_leaf *leaf = &s->leaves[i];
        sough_row *row = rows + LEAF_ROWS * i;
        row[0] = row_of(leaf->position_m, (float)leaf->joint);
        row[1] = (sough_row){leaf->rotation.x, leaf->rotation.y, leaf->rotation.z, leaf->rotation.w};
        row[2] = (sough_row){leaf->width_m, leaf->length_m, leaf->flutter_hz, leaf->flutter_phase};
        row[3] = (sough_row){-1, 0, (float)s->joints[leaf->joint].zone, 0};
    }
    for (uint32_t limb = 0; limb < s->limb_count; limb++)
        for (uint32_t k = 0; k < s->limbs[limb].leaf_count; k++) {
            sough_row *row = rows + LEAF_ROWS * (s->limbs[limb].first_leaf + k);
            row[3].x = (float)limb;
            row[3].y = (float)k;
        }
}

/* A node's whole shift, for a unit of load along each axis, and its place along that. */
static bool write_nodes(const skeleton *s, sough_row *rows)
{
    vec3 *shifts_m = memory_try(s->joint_count * sizeof(vec3));
    for (size_t axis = 0; shifts_m && axis < JOINT_ROWS; axis++) {
        for (uint32_t i = 0; i < s->joint_count; i++)
            shifts_m[i] = s->cage->nodes[i].lean[axis];
        cage_shifts(s, shifts_m, shifts_m);
        for (size_t i = 0; i < s->joint_count; i++) {
            const vec3 rest_m = s->joints[i].base_m;
            rows[JOINT_ROWS * i + axis] = row_of(shifts_m[i], axis == 0   ? rest_m.x
                                                              : axis == 1 ? rest_m.y
                                                                          : rest_m.z);
        }
    }
    const bool written = shifts_m;
    memory_free(shifts_m);
    return written;
}

size_t draw_model_rows(const skeleton *s, sough_row *rows, size_t capacity)
{
    const size_t leaves_row = AIR_ROWS + JOINT_ROWS * (size_t)s->joint_count;
    const size_t count = leaves_row + LEAF_ROWS * (size_t)s->leaf_count;
    if (count > capacity)
        return count;
    rows[0] = (sough_row){s->air.streamline_m_s, s->air.leaf_yield_m_s, s->air.flutter_onset_m_s,
                          s->air.flutter_rad};
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        rows[2 + zone] = (sough_row){s->zone_exposure[zone], 0, 0, 0};
    rows[1] = (sough_row){(float)s->joint_count, (float)s->leaf_count, s->cage ? s->cage->yield_load : 0.0f,
                          s->cage ? skeleton_mean_exposure(s) : 0.0f};
    if (s->cage)
        return write_nodes(s, rows + AIR_ROWS) ? count : 0;
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        sough_row *row = rows + AIR_ROWS + JOINT_ROWS * i;
        row[0] = row_of(joint->base_m, (float)joint->parent);
        row[1] = row_of(joint->lean, (float)joint->zone);
        row[2] = row_of(joint->sweep, (float)joint->level);
    }
    write_leaves(s, rows + leaves_row);
    return count;
}

/* One tree in the two frames. Either record may be NULL. */
typedef struct blend {
    const skeleton *skeleton;
    const tree_record *const *records;
    const float *shares;
} blend;

static float level_weight(const blend *b, int side, uint32_t level)
{
    return b->records[side] ? b->shares[side] * clampf(b->records[side]->pose.detail - (float)level, 0, 1)
                            : 0.0f;
}

/* Bends that are over their lean have been faded already. */
static float bend_weight(const blend *b, int side, uint32_t level)
{
    const tree_record *record = b->records[side];
    if (!record || record->joint_count < b->skeleton->level_end[level])
        return 0;
    return record->pose.over_lean && level > 0 ? b->shares[side] : level_weight(b, side, level);
}

static float lean_share(const blend *b, uint32_t level)
{
    float share = 1;
    for (int side = 0; side < 2; side++)
        if (b->records[side] && !(b->records[side]->pose.over_lean && level > 0))
            share -= level_weight(b, side, level);
    return share;
}

static void write_winds(const blend *b, const replica *r, const draw_moment *when, const placement *place,
                        sough_row *rows)
{
    const float streamed[2] = {level_weight(b, 0, 0), level_weight(b, 1, 0)};
    vec3 grid_m_s = VEC3_ZERO;
    for (int side = 0; side < 2; side++)
        if (streamed[side] < b->shares[side])
            grid_m_s =
                vec3_add_scaled(grid_m_s, replica_grid_wind_m_s(r, place, b->skeleton, when->ticks[side]),
                                (b->shares[side] - streamed[side]) * place->exposure);
    for (uint32_t zone = 0; zone < SKELETON_ZONES; zone++) {
        vec3 wind_m_s = vec3_scale(grid_m_s, b->skeleton->zone_exposure[zone]);
        for (int side = 0; side < 2; side++)
            if (b->records[side])
                wind_m_s = vec3_add_scaled(wind_m_s, b->records[side]->pose.winds_m_s[zone], streamed[side]);
        rows[zone] = row_of(wind_m_s, lean_share(b, zone));
    }
}

static void write_bends(const blend *b, uint32_t count, sough_row *restrict rows)
{
    for (uint32_t level = 0, i = 0; i < count; level++) {
        const uint32_t end = b->skeleton->level_end[level];
        const float weights[2] = {bend_weight(b, 0, level), bend_weight(b, 1, level)};
        /* A frame that lacks this level borrows the other's bends, at no weight. */
        const bool has[2] = {b->records[0] && b->records[0]->joint_count >= end,
                             b->records[1] && b->records[1]->joint_count >= end};
        if (!has[0] && !has[1])
            return;
        const vec3 *earlier = b->records[!has[0]]->pose.bends, *later = b->records[has[1]]->pose.bends;
        /* Each load takes the next bend's x as well, so the last bend is left to the plain loop. */
        for (; i + 1 < end; i++) {
            prefetch_ahead(earlier + i);
            prefetch_ahead(later + i);
            prefetch_ahead(rows + i);
            const four bend = weights[0] * four_load((const float *)(earlier + i)) +
                              weights[1] * four_load((const float *)(later + i));
            four_store((float *)(rows + i), (four)((four_flags)bend & (four_flags){-1, -1, -1, 0}));
        }
        for (; i < end; i++)
            rows[i] = row_of(vec3_add_scaled(vec3_scale(earlier[i], weights[0]), later[i], weights[1]), 0);
    }
}

static const limb_record *find_limb(const tree_record *record, uint32_t limb)
{
    for (uint32_t i = 0; record && i < record->limb_count; i++)
        if (record->limbs[i].limb == limb)
            return &record->limbs[i];
    return NULL;
}

/* `either` is the first of `limbs` that is not NULL. */
static void write_hinges(const blend *b, const limb_record *const limbs[2], const limb_record *either,
                         uint32_t count, sough_row *rows)
{
    float weights[2] = {0, 0}, particle_share = 1;
    for (int side = 0; side < 2; side++) {
        if (!limbs[side])
            continue;
        weights[side] = b->shares[side] * limbs[side]->weight;
        particle_share -= b->records[side]->pose.over_lean ? 0.0f : weights[side];
    }
    const leaf_hinge *earlier = either->hinges, *later = limbs[1] ? limbs[1]->hinges : earlier;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = (sough_row){weights[0] * earlier[i].pitch + weights[1] * later[i].pitch,
                              weights[0] * earlier[i].twist + weights[1] * later[i].twist, particle_share, 0};
}

/* NULL if they do not fit, though they are counted. */
static sough_row *take_rows(sough_draw *out, size_t count)
{
    out->row_count += count;
    return out->row_count <= out->row_capacity ? out->rows + out->row_count - count : NULL;
}

static void write_limbs(const blend *b, sough_draw *out)
{
    const skeleton *s = b->skeleton;
    const size_t table_row = out->row_count;
    sough_row *table = take_rows(out, s->limb_count);
    for (uint32_t limb = 0; limb < s->limb_count; limb++) {
        const limb_record *const limbs[2] = {find_limb(b->records[0], limb), find_limb(b->records[1], limb)};
        const limb_record *articulated = limbs[0] ? limbs[0] : limbs[1];
        if (table)
            table[limb] = (sough_row){articulated ? (float)(out->row_count - table_row) : 0.0f, 0, 0, 0};
        sough_row *rows = articulated ? take_rows(out, s->limbs[limb].leaf_count) : NULL;
        if (rows)
            write_hinges(b, limbs, articulated, s->limbs[limb].leaf_count, rows);
    }
}

void draw_streamed(const replica *r, const draw_moment *when, const placement *place, const skeleton *s,
                   const tree_record *const records[2], bool damaged, sough_instance *instance,
                   sough_draw *out)
{
    const blend b = {s, records, when->shares};
    uint32_t joint_rows = 0, limb_rows = 0;
    for (int side = 0; side < 2; side++) {
        if (records[side] && records[side]->joint_count > joint_rows)
            joint_rows = records[side]->joint_count;
        if (records[side] && records[side]->limb_count)
            limb_rows = s->limb_count;
    }
    instance->first_row = (uint32_t)out->row_count;
    instance->joint_rows = joint_rows;
    instance->limb_rows = limb_rows | (damaged ? SOUGH_DAMAGED : 0);
    sough_row *rows = take_rows(out, SKELETON_ZONES + joint_rows);
    if (rows) {
        write_winds(&b, r, when, place, rows);
        write_bends(&b, joint_rows, rows + SKELETON_ZONES);
    }
    if (limb_rows)
        write_limbs(&b, out);
}

static inline vec3 vector_of(sough_row row)
{
    return (vec3){row.x, row.y, row.z};
}

/* A node depends on four of each coarser cage, which is too many for a shader, so its whole shift is given.
 */
void draw_streamed_cage(const replica *r, const draw_moment *when, const placement *place, const skeleton *s,
                        const tree_record *const records[2], sough_row *scratch, sough_instance *instance,
                        sough_draw *out)
{
    const blend b = {s, records, when->shares};
    instance->first_row = (uint32_t)out->row_count;
    instance->joint_rows = s->joint_count;
    sough_row *rows = take_rows(out, SKELETON_ZONES + s->joint_count), zones[SKELETON_ZONES];
    if (!rows)
        return;
    write_winds(&b, r, when, place, zones);
    vec3 winds_m_s[SKELETON_ZONES];
    for (int zone = 0; zone < SKELETON_ZONES; zone++)
        winds_m_s[zone] = quat_rotate(quat_inverse(place->rotation), vector_of(rows[zone] = zones[zone]));
    const vec3 load = cage_load(s, winds_m_s);
    memset(scratch, 0, s->joint_count * sizeof *scratch);
    write_bends(&b, s->joint_count, scratch);
    for (uint32_t level = 0, i = 0; level < s->level_count; level++)
        for (const vec3 felt = vec3_scale(load, zones[level].w); i < s->level_end[level]; i++) {
            const cage_node *node = &s->cage->nodes[i];
            vec3 shift_m = vec3_add(vector_of(scratch[i]), cage_lean(node, felt));
            for (int k = 0; k < 4; k++)
                if (node->coarser.weights[k] != 0)
                    shift_m = vec3_add_scaled(shift_m, vector_of(scratch[node->coarser.joints[k]]),
                                              node->coarser.weights[k]);
            rows[SKELETON_ZONES + i] = scratch[i] = row_of(shift_m, 0);
        }
}

/* Returns how many the instance has. */
static uint32_t write_spans(const tree_news *news, const skeleton *s, int32_t root, sough_draw *out)
{
    uint32_t count = 0;
    for (size_t i = 0; i < news->spans.count; i++) {
        const wood_span *span = &news->spans.items[i];
        if (span->piece != (root < 0 ? PIECE_STANDING : (uint32_t)root) || span->joint >= s->joint_count)
            continue;
        const skeleton_joint *j = &s->joints[span->joint];
        sough_row *rows = take_rows(out, SPAN_ROWS);
        count++;
        if (!rows)
            continue;
        rows[0] = (sough_row){(float)span->joint, span->from, span->to, 0};
        rows[1] = row_of(j->base_m, j->base_radius_m);
        rows[2] = row_of(j->tip_m, j->tip_radius_m);
    }
    return count;
}

void draw_damage(const tree_news *news, const skeleton *s, int32_t root, float shed_share, sough_draw *out)
{
    const uint32_t span_count = write_spans(news, s, root, out);
    const uint32_t joint_rows = (news->piece_count + 3) / 4;
    sough_row *rows = take_rows(out, joint_rows + 1);
    for (uint32_t row = 0; rows && row < joint_rows; row++) {
        float joints[4];
        for (uint32_t i = 0; i < 4; i++)
            joints[i] = 4 * row + i < news->piece_count ? (float)news->pieces[4 * row + i].joint : -1.0f;
        rows[row] = (sough_row){joints[0], joints[1], joints[2], joints[3]};
    }
    if (rows)
        rows[joint_rows] = (sough_row){(float)joint_rows, (float)root, shed_share, (float)span_count};
}

void draw_still_air(sough_draw *out)
{
    sough_row *rows = take_rows(out, SKELETON_ZONES);
    for (int zone = 0; rows && zone < SKELETON_ZONES; zone++)
        rows[zone] = (sough_row){0, 0, 0, 1};
}
