/* One tree that some viewer may need: what each of its levels is doing, or would be, and its plant. */
#pragma once

#include "lod/detail/leaf_encoders.h"
#include "lod/detail/tree_encoders.h"
#include "lod/error/forecast.h"
#include "sim/touch/touch.h"

/* Allowed errors are ranked in quarters of an octave, from none. */
enum {
    ERROR_RANKS = 56,
    HURRIED_STEP_TICKS = 2, /* the longest step of a tree that is being pushed or blown by a force field */
    LEAVES_A_JOINT = 4      /* in cost */
};

/* One way to show a tree. */
typedef struct lod_choice {
    int cut;
    bool is_shaped;  /* its pruned levels move in shapes, where they would otherwise only lean */
    float allowed_m; /* RMS error */
} lod_choice;

/* What the most demanding request asks for. */
typedef struct demand {
    int cut;
    bool is_shaped;  /* every request has pruned levels move in shapes */
    float allowed_m; /* RMS error */
    bool *limbs;     /* for each of the model's, whether its leaves are articulated; or NULL if none is */
} demand;

/* How many of a tree's requests ask for each thing. */
typedef struct request_counts {
    uint32_t all, poses, joints; /* the second want its pose at every tick, and the third have no shapes */
    uint32_t unseen;
    uint16_t by_levels[SKELETON_MAX_LEVELS + 1], by_rank[ERROR_RANKS];
} request_counts;

typedef struct level_lod {
    float loss_m;        /* RMS, expected now */
    float waking_m;      /* its error as it wakes. Losses partly cancel, so this may be more than its own. */
    float summed_need_m; /* of this level and all above, in the policy's terms, for the next seconds */
    float shown_m;       /* for people: in the policy's terms, as measured if the level is simulated */
    float transient; /* the share of `waking_m` that the simulation has yet to make good: 1 while pruned */
    float easing_m;  /* the error before its last catch-up, which is still drawn while that eases in */
    float own_ratio; /* this tree's measured signal over its model's, squared and smoothed */
    float window_m2; /* sum over this window's samples */
    float extra_m;   /* the part of `loss_m` that is not the weather's doing */
    uint32_t samples;
    uint64_t woke_tick; /* while it is simulated: when it woke, or when its last replay began */
} level_lod;

typedef struct tree_lod {
    const placement *place;
    const tree_model *model;
    uint32_t tree;
    uint32_t holders;
    int level_count;
    wind_rose *rose; /* NULL until it is needed, or without shelter */
    float exposure;  /* as its place has it, but for where the wind now comes from */
    float leaf_rms_m;
    float shed_memory;            /* how much longer it swings for its loss of leaves */
    leaf_loss leaf_loss;          /* as of its last review */
    float crown_loss_m;           /* RMS, expected now, of pruning all but the trunk */
    float step_loss_m;            /* RMS, of the whole tree stepped at the calibration's step */
    float fine_weight;            /* its calibration's */
    float lull;                   /* the gusts of the last seconds over those of the next */
    float step_share;             /* of that, for its last step */
    float stepping_m;             /* the RMS error of its step as it is */
    float ease_s;                 /* of its last catch-up */
    float easing;                 /* from 1 down to 0 after a catch-up */
    const level_profile *profile; /* its model's, in this wind */
    bool suits_shapes;            /* it has them, and moves only as the weather would have it */
    level_lod levels[SKELETON_MAX_LEVELS];

    demand demand;
    plant *plant;
    plant_leaves leaves;
    tree_encoders encoders;
    leaf_encoders leaf_encoders;
    bool held_whole, catching_up;
    uint64_t due_tick, sample_tick;
    uint64_t stepped_tick, joint_steps; /* of its last step */
    float replay_s[SKELETON_MAX_LEVELS], catch_up_cost;
    request_counts requests;

    /* What has been done to it, beyond the weather. */
    touch *touch; /* borrowed, or NULL */
    bool pushed;  /* and has not yet settled, so the wind's past cannot stand for its own */
    bool is_broken;
    bool disturbance_is_news; /* it moves much more than viewers were told */
    uint32_t fields_near;     /* force fields, as of its last review */
    uint32_t wood_revision;   /* of its change, as its plant has it */
    uint32_t restorations;    /* of its change, as of its last review */
    uint64_t hurried_until_tick, pushed_tick;
    double blown_since_s; /* by force fields, or -INFINITY if anything else has disturbed it */
    float disturbance_m[SKELETON_MAX_LEVELS];      /* RMS, dying away */
    float most_disturbance_m[SKELETON_MAX_LEVELS]; /* that its latest pushes can account for */
    float relief_m[SKELETON_MAX_LEVELS];           /* by which it has sprung back for good */
} tree_lod;

/* Working memory for one thread, and counts of its work. */
typedef struct lod_scratch {
    _Alignas(64) plant_scratch plant;
    encoder_scratch encoder;
    uint64_t joint_steps;
    double work;
    uint64_t trees_reset; /* since the start */
} lod_scratch;

tree_lod *tree_lod_new(const forecast *fc, uint32_t tree);
void tree_lod_free(tree_lod *t);

/* Closes a window of `window_s`: takes in what was measured, and looks at the wind to come. */
void tree_lod_review(tree_lod *t, const forecast *fc, float window_s);

/* What the levels above a cut need, in the policy's terms, for the next seconds. */
static inline float tree_lod_pruned_need_m(const tree_lod *t, int cut, bool is_shaped)
{
    if (cut + 1 >= t->level_count)
        return 0;
    return t->levels[cut + 1].summed_need_m *
           (is_shaped && cut >= 0 ? t->profile->shaped.pruned_shares[cut] : 1.0f);
}

/* The lowest cut whose pruned levels need less than `allowed_m`. */
static inline int tree_lod_cut_for(const tree_lod *t, float allowed_m, bool is_shaped)
{
    int cut = -1;
    while (cut + 1 < t->level_count && tree_lod_pruned_need_m(t, cut, is_shaped) >= allowed_m)
        cut++;
    return cut;
}

/* The RMS motion that a tier of shapes leaves out. That of the trunk's tier counts as pruning. */
static inline float tree_lod_missed_m(const tree_lod *t, shape_tier tier)
{
    return tier >= TIER_FIRST_SET ? t->profile->shaped.missed_shares[tier] * t->crown_loss_m : 0.0f;
}

/* The RMS error to expect soon, at that cut and the longest step that it leaves room for. */
float tree_lod_need_within_m(const tree_lod *t, float allowed_m, bool is_shaped);

/* The error of pruning and of a long step together. */
static inline float add_errors_m(float a_m, float b_m)
{
    return sqrtf(sqrtf(a_m * a_m * a_m * a_m + b_m * b_m * b_m * b_m));
}

/* The RMS error to expect now, drawn at `detail`. */
float tree_lod_error_m(const tree_lod *t, float detail, bool is_shaped);

/* From 0 to 1: how far the motion above the trunk is beyond an allowed error. Little of a slight motion can
 * be lost however it is stepped or packed, so a tree that flails needs more care for the same error. */
static inline float tree_lod_flailing(const tree_lod *t, float allowed_m)
{
    return t->level_count > 1 ? minf(t->levels[1].summed_need_m / (16 * allowed_m + 1e-9f), 1) : 0.0f;
}

/* disturbance.c */

/* What force fields, touches and breaks add to each level's loss. Any of them shortens its time steps. */
void tree_lod_review_disturbance(tree_lod *t, const forecast *fc, float window_s,
                                 float extra_m[SKELETON_MAX_LEVELS]);
float tree_lod_disturbance_m(const tree_lod *t);

/* Takes in its present loss of leaves. If that was sudden, it springs back from its lean. */
void tree_lod_review_leaf_loss(tree_lod *t, const forecast *fc, leaf_loss loss);

/* Around a move: brings its plant up to date with its breaks and touches, and takes in their result. */
void tree_lod_prepare_move(tree_lod *t, const forecast *fc, const weather *w, plant_move *move);
void tree_lod_finish_touch(tree_lod *t, const plant_move *move, const weather *w);

/* Its plant has been stepped with something missing, so it is to replay its past. */
void tree_lod_doubt(tree_lod *t);

/* The highest level that has yet to settle, or 0. */
int tree_lod_disturbed_cut(const tree_lod *t);

/* tree_lod.c */

/* Frees its plant. */
void tree_lod_fall_asleep(tree_lod *t);

/* For one that is in no list and has no encoders: moves its plant a step on, in any weather that `fc`'s has
 * been. */
void tree_lod_step_alone(tree_lod *t, const forecast *fc, const weather *w, plant_scratch *scratch);

/* The rank of an allowed error, rounded down. */
int error_rank_of(float allowed_m);

/* After a request has taken or let go the encoder of this limb. */
void tree_lod_note_limb(tree_lod *t, uint32_t limb);

/* Sets the rest of the demand from the requests. */
void tree_lod_gather_requests(tree_lod *t);

/* The longest step that leaves room for pruning and for packing. */
uint32_t tree_lod_step_ticks_for(const tree_lod *t, const forecast *fc, lod_choice choice);

/* The work of one step at that cut, and of a tick's share of steps. */
float tree_lod_step_work(const tree_lod *t, int cut);
float tree_lod_waking_work(const tree_lod *t, const forecast *fc, int cut); /* of raising its cut to that */
float tree_lod_work_a_tick(const tree_lod *t, const forecast *fc, lod_choice choice);

static inline bool tree_lod_may_be_late(const tree_lod *t)
{
    return t->demand.cut >= 0 && maxf(t->levels[0].transient, t->levels[t->demand.cut].transient) >=
                                     TUNING.least_transient_to_catch_up;
}

/* If the transients of the levels demanded are more than is allowed, plans a catch-up and returns how many
 * times over it the tree is. Otherwise returns 0. */
float tree_lod_plan_catch_up(tree_lod *t, const forecast *fc, float most_cost);

/* Meets the demands of up to PLANTS_AT_ONCE trees for this tick, by catching up where `catching_up` is set,
 * measures them, and sets when each is next due. */
void tree_lods_step(tree_lod *const *lods, int count, const forecast *fc, uint32_t window_ticks,
                    lod_scratch *scratch);
