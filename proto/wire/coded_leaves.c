#include "proto/wire/coded_leaves.h"

#include "proto/base/heap.h"
#include "proto/base/id_map.h"
#include "proto/base/random.h"

#define STEPS_A_LENGTH 40.0f /* of the shortest leaf */
#define TURN_STEP_RAD 0.04f
#define SIZE_STEP 0.03f /* of a logarithm */
#define PHASE_STEP (1.0 / 256)
#define LEAST_SIZE_M 1e-9f

/* Where a leaf hangs. */
enum {
    AT_TIP,
    WITH_LAST,
    ELSEWHERE,
};

typedef struct leaf_coder {
    range_coder *coder;
    const skeleton *from;
    skeleton *out;
    const coded_segment *segments;
    double step_m, turn_step_rad, size_step, length_m, width_m;

    /* Of the last leaf. */
    uint32_t joint, level_joints[SKELETON_MAX_LEVELS];
    int32_t place_kind;
    dvec position_m;
    double log_width;
    coded_axes twig;

    /* Pairs are for the first leaf of a run on one joint, and for the others. */
    number_odds level[2][3], joint_step[SKELETON_MAX_LEVELS], place[2][3], offset[2][3];
    number_odds tilt[3], azimuth, roll, width[2], length[3], draw, cycles, phase;
} leaf_coder;

static void code_step_sizes(leaf_coder *l)
{
    const skeleton_leaf first = l->from ? l->from->leaves[0] : (skeleton_leaf){0};
    float least_m = INFINITY;
    for (uint32_t i = 0; l->from && i < l->from->leaf_count; i++)
        least_m = minf(least_m, l->from->leaves[i].length_m);
    l->step_m = code_float(l->coder, maxf(least_m / STEPS_A_LENGTH, 1e-6f));
    l->turn_step_rad = code_float(l->coder, TURN_STEP_RAD);
    l->size_step = code_float(l->coder, SIZE_STEP);
    l->length_m = code_float(l->coder, maxf(first.length_m, LEAST_SIZE_M));
    l->width_m = code_float(l->coder, maxf(first.width_m, LEAST_SIZE_M));
}

/* Leaves come in the order in which they grew, so within each level their joints rise slowly. */
static bool code_joint(leaf_coder *l, uint32_t wanted, bool was_same)
{
    const int32_t wanted_level = wanted == l->joint ? 0 : 1 + (int32_t)l->out->joints[wanted].level;
    const int32_t level = code_integer(l->coder, &l->level[was_same][l->place_kind], wanted_level);
    if (level == 0)
        return true;
    l->coder->faulty |= level < 0 || level > SKELETON_MAX_LEVELS;
    if (l->coder->faulty)
        return false;
    uint32_t *last = &l->level_joints[level - 1];
    *last += (uint32_t)code_integer(l->coder, &l->joint_step[level - 1], (int32_t)(wanted - *last));
    l->coder->faulty |= *last >= l->out->joint_count;
    l->joint = l->coder->faulty ? 0 : *last;
    l->twig = axes_along(l->segments[l->joint].steps);
    return false;
}

static void code_position(leaf_coder *l, dvec wanted_m, bool same_joint)
{
    const coded_segment *on = &l->segments[l->joint];
    const double near_m = 0.85 * l->step_m; /* as far as rounding could move it */
    const int32_t wanted_kind = dvec_length(dvec_sub(wanted_m, l->position_m)) < near_m ? WITH_LAST
                                : dvec_length(dvec_sub(wanted_m, on->tip_m)) < near_m   ? AT_TIP
                                                                                        : ELSEWHERE;
    const int32_t kind = code_integer(l->coder, &l->place[same_joint][l->place_kind], wanted_kind);
    l->coder->faulty |= kind < AT_TIP || kind > ELSEWHERE;
    l->place_kind = l->coder->faulty ? AT_TIP : kind;
    if (kind == AT_TIP)
        l->position_m = on->tip_m;
    else if (kind == ELSEWHERE)
        l->position_m = code_point(l->coder, l->offset[same_joint], wanted_m,
                                   same_joint ? l->position_m : on->base_m, l->twig, l->step_m);
}

static dvec turned_about(coded_axes axes, double angle_rad)
{
    return dvec_add_scaled(dvec_scale(axes.over, cos(angle_rad)), axes.side, sin(angle_rad));
}

static double angle_about(coded_axes axes, dvec v)
{
    return atan2(dvec_dot(v, axes.side), dvec_dot(v, axes.over));
}

/* The rotation that takes Y to `y` and Z to `z`. */
static quat rotation_of(dvec y, dvec z)
{
    const dvec x = dvec_cross(y, z);
    /* Each row is the quaternion times one of its own parts. The largest is the most exact. */
    const double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    int best = 0;
    for (int i = 1; i < 4; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    const double *q = rows[best], factor = 0.5 / sqrt(q[best]);
    return (quat){(float)(q[0] * factor), (float)(q[1] * factor), (float)(q[2] * factor),
                  (float)(q[3] * factor)};
}

static quat code_rotation(leaf_coder *l, quat wanted)
{
    range_coder *c = l->coder;
    const double step_rad = l->turn_step_rad;
    const dvec reach = dvec_of(quat_rotate(wanted, VEC3_UP)),
               face = dvec_of(quat_rotate(wanted, (vec3){0, 0, 1}));
    const double wanted_tilt_rad =
        c->out ? atan2(dvec_length(dvec_cross(reach, l->twig.along)), dvec_dot(reach, l->twig.along)) : 0;
    const double tilt_rad = code_steps(c, &l->tilt[l->place_kind], wanted_tilt_rad, step_rad),
                 out = sin(tilt_rad);
    const double azimuth_rad = code_steps(c, &l->azimuth, c->out ? angle_about(l->twig, reach) : 0,
                                          step_rad / (fabs(out) + step_rad / 2));
    const coded_axes leaf = axes_along(
        dvec_add_scaled(dvec_scale(l->twig.along, cos(tilt_rad)), turned_about(l->twig, azimuth_rad), out));
    const double roll_rad = code_steps(c, &l->roll, c->out ? angle_about(leaf, face) : 0, step_rad);
    return rotation_of(leaf.along, turned_about(leaf, roll_rad));
}

static void code_size(leaf_coder *l, const skeleton_leaf *wanted, bool same_joint, skeleton_leaf *leaf)
{
    const double log_width = l->from ? log(maxf(wanted->width_m, LEAST_SIZE_M) / l->width_m) : 0;
    const double log_length = l->from ? log(maxf(wanted->length_m, LEAST_SIZE_M) / l->length_m) : 0;
    l->log_width += code_steps(l->coder, &l->width[same_joint], log_width - l->log_width, l->size_step);
    const double log_ratio =
        code_steps(l->coder, &l->length[l->place_kind], log_length - l->log_width, l->size_step);
    leaf->width_m = (float)(l->width_m * exp(l->log_width));
    leaf->length_m = (float)(l->length_m * exp(l->log_width + log_ratio));
}

/* The two random numbers that sim/model/skeleton.c draws for a leaf, unless its file gave it a flutter. */
typedef struct flutter_draw {
    float rate_share, phase;
} flutter_draw;

static void draw_flutters(flutter_draw *draws, uint32_t count)
{
    random_stream random = random_seeded(count, 0);
    for (uint32_t i = 0; i < count; i++) {
        draws[i].rate_share = random_between(&random, 0, 1);
        draws[i].phase = random_between(&random, 0, 1);
    }
}

static uint64_t key_of(float phase)
{
    return (uint64_t)(clampf(phase, 0, 1) * 0x1p24f);
}

/* Finds each leaf's draw by its phase. Returns false if one has none. */
static bool match_draws(const skeleton *s, const flutter_draw *draws, uint32_t *matches)
{
    id_map by_phase = {0};
    bool found = true;
    for (uint32_t i = 0; found && i < s->leaf_count; i++)
        found = id_map_put(&by_phase, key_of(draws[i].phase), (void *)&draws[i]);
    for (uint32_t i = 0; found && i < s->leaf_count; i++) {
        const flutter_draw *match = id_map_get(&by_phase, key_of(s->leaves[i].flutter_phase));
        found = match && match->phase == s->leaves[i].flutter_phase;
        matches[i] = found ? (uint32_t)(match - draws) : 0;
    }
    id_map_free(&by_phase);
    return found;
}

typedef struct rate_line {
    float least_cycles, spread_cycles;
} rate_line;

/* By least squares. With no `matches` it is level. */
static rate_line fit_rates(const skeleton *s, const flutter_draw *draws, const uint32_t *matches)
{
    double x = 0, y = 0, xx = 0, xy = 0;
    for (uint32_t i = 0; i < s->leaf_count; i++) {
        const double share = matches ? draws[matches[i]].rate_share : 0,
                     cycles = s->leaves[i].flutter_hz * FLUTTER_PERIOD_S;
        x += share;
        y += cycles;
        xx += share * share;
        xy += share * cycles;
    }
    const double count = s->leaf_count, slope = (xy - x * y / count) / (xx - x * x / count + 1e-6);
    return (rate_line){(float)((y - slope * x) / count), (float)slope};
}

static void code_flutters(leaf_coder *l, flutter_draw *draws, uint32_t *matches)
{
    range_coder *c = l->coder;
    const uint32_t count = l->out->leaf_count;
    draw_flutters(draws, count);
    const bool is_drawn = code_bits(c, l->from && match_draws(l->from, draws, matches), 1);
    const rate_line line = l->from ? fit_rates(l->from, draws, is_drawn ? matches : NULL) : (rate_line){0};
    const double least_cycles = code_float(c, line.least_cycles);
    const double spread_cycles = code_float(c, line.spread_cycles);
    for (uint32_t i = 0, next = 0; i < count && !c->faulty; i++) {
        const skeleton_leaf *wanted = l->from ? &l->from->leaves[i] : &l->out->leaves[i];
        flutter_draw draw = {0};
        if (is_drawn) {
            next += (uint32_t)code_integer(c, &l->draw, (int32_t)(matches[i] - next));
            c->faulty |= next >= count;
            draw = draws[c->faulty ? 0 : next++];
        } else {
            draw.phase = (float)code_steps(c, &l->phase, wanted->flutter_phase, PHASE_STEP);
        }
        const double guess = floor(least_cycles + spread_cycles * draw.rate_share + 0.5);
        const double cycles =
            guess + code_steps(c, &l->cycles, wanted->flutter_hz * FLUTTER_PERIOD_S - guess, 1);
        l->out->leaves[i].flutter_hz = (float)(cycles / FLUTTER_PERIOD_S);
        l->out->leaves[i].flutter_phase = draw.phase;
    }
}

static void code_places(leaf_coder *l)
{
    bool same_joint = false;
    l->twig = axes_along(l->segments[0].steps);
    for (uint32_t i = 0; i < l->out->leaf_count && !l->coder->faulty; i++) {
        const skeleton_leaf wanted = l->from ? l->from->leaves[i] : (skeleton_leaf){0};
        skeleton_leaf *leaf = &l->out->leaves[i];
        same_joint = code_joint(l, wanted.joint, same_joint);
        code_position(l, dvec_of(wanted.position_m), same_joint);
        *leaf = (skeleton_leaf){l->joint, dvec_rounded(l->position_m),
                                .rotation = code_rotation(l, wanted.rotation)};
        code_size(l, &wanted, same_joint, leaf);
    }
}

void code_leaves(range_coder *c, const skeleton *from, skeleton *out, const coded_segment *segments)
{
    if (out->leaf_count == 0)
        return;
    leaf_coder *l = memory_try_zeroed(1, sizeof *l);
    flutter_draw *draws = memory_try_zeroed(out->leaf_count, sizeof *draws);
    uint32_t *matches = memory_try_zeroed(out->leaf_count, sizeof *matches);
    if (l && draws && matches) {
        l->coder = c;
        l->from = from;
        l->out = out;
        l->segments = segments;
        code_step_sizes(l);
        code_places(l);
        code_flutters(l, draws, matches);
    } else {
        c->faulty = true;
    }
    memory_free(l);
    memory_free(draws);
    memory_free(matches);
}
