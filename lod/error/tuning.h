/* The numbers of the error model that were chosen by trial, and not derived. After changing one, run
 * `./dev bench --only contract`, and try it on other seeds and species than those that it was chosen on. */
#pragma once

typedef struct lod_tuning {
    /* ---- Forecasting a level's error ---- */
    /* Models are calibrated in at least this turbulence, since even a steady wind changes and sets trees
     * swinging. */
    float least_turbulence;
    /* Multiplies the errors that calibration finds for a plant that answers the wind unevenly, such as a soft
     * one. */
    float unsteady_gain;
    /* A stride's error grows as its square up to about this length, and then in proportion. */
    float stride_knee_s;
    /* The error of calibration's stride is taken to be at least this share of the trunk's. */
    float least_stride_error_share;
    /* The strongest gust that lasts for some seconds, in standard deviations of the turbulence. */
    float strongest_gust;
    /* From this wind speed to the next, twigs come to whip, and their errors stray further above their RMS.
     */
    float breeze_m_s;
    float whipping_m_s;
    /* Multiplies the error of whipping twigs. It was fitted on the trials of docs/contract.md. */
    float whipping_weight;
    /* Turbulence costs a pruned level about half its mean bend. A force field comes on at once, and can cost
     * all of it. */
    float field_loss_gain;
    /* A force field that adds less wind than this disturbs no tree. */
    float least_field_m_s;

    /* ---- Correcting the forecast by what a tree is measured to do ---- */
    /* A window is shorter than one sway, so a tree's difference from its model is learnt over this long. */
    float learn_s;
    /* That difference is forgotten over this long while the level is pruned. */
    float forget_s;
    /* The limits of a tree's measured motion over its model's. */
    float least_own_ratio;
    float most_own_ratio;
    /* A level that is seen swinging is kept, whatever was forecast. One window's RMS counts for this much. */
    float measured_weight;
    /* A level is measured only once no more than this share of its error on waking remains. */
    float most_unsettled_to_measure;

    /* ---- Dividing the allowed error among pruning, strides, catching up and packing ---- */
    /* A catch-up aims to leave an error of this share of what is allowed. */
    float catch_up_share;
    /* Pruned wood is too stiff and a long stride too soft, so their errors partly cancel, and add about as
     * fourth powers do. A stride can thus always have this share of the allowed error. */
    float least_stride_share;
    /* The share of a push's motion that calibration's stride would lose. */
    float disturbed_stride_share;
    /* Multiplies a stride's share for a tree that moves far more than the allowed error. */
    float flailing_stride_share;
    /* The longest stride, and its error over that of calibration's. */
    float longest_stride_s;
    float longest_stride_loss;
    /* Packing takes some of the tolerance, which is as if a simulated tree lost this many times more. */
    float packed_loss;
    /* The share of the allowed error that packing the wood may take, and the most once its error has been
     * measured. That error is a sum of many and so nearly constant, where the allowance is for one that
     * strays to twice its RMS. */
    float packed_wood_share;
    float most_packed_wood_share;
    /* Rounding that changes at almost every tick would shimmer, so it is held to this share. */
    float packed_hurried_share;
    /* The share of the allowed error that packing a tree's winds may take. */
    float packed_winds_share;

    /* ---- Keeping the contract ---- */
    /* The margins of the two policies. They keep the contract, with some to spare, over the trials of
     * `./dev bench --only policies`. */
    float error_margin;
    float speed_margin;
    /* A tree whose RMS error is this many times under the tolerance keeps the contract by itself. */
    float most_safety_factor;
    /* The forecast for one tree may be out by this share, which only several trees average away. */
    float lone_tree_doubt;
    /* Of a band's trees, 5% may be over the tolerance. Cuts are chosen so that this share is. */
    float planned_share_over;
    /* A band's safety factor is lowered only if less than this share would then be over. */
    float relaxed_share_over;
    /* A level is pruned, or leaves turn to particles, only at this share of the error that woke them. */
    float hysteresis;
    /* And a level is not pruned within this time of waking. */
    float least_awake_s;
    /* Forecasts have floors and no ceilings, so frames report this share of them. It was fitted on the trials
     * of docs/contract.md. */
    float reported_share;
    /* A query's accuracy holds on 95% of ticks, so it is this many times the RMS error. */
    float accuracy_over_rms;

    /* ---- Blending ---- */
    /* A blend adds at most this share of the allowed error to the error's change in a tick. */
    float blend_jump_share;
    /* But one level's takes at least the first of these, and all of a tree's at most the second. */
    float quickest_blend_s;
    float slowest_blends_s;
    /* The time in which leaves swap with particles. */
    float leaf_blend_s;
} lod_tuning;

static const lod_tuning TUNING = {
    .least_turbulence = 0.12f,
    .unsteady_gain = 1.2f,
    .stride_knee_s = 0.167f,
    .least_stride_error_share = 0.18f,
    .strongest_gust = 1.6f,
    .breeze_m_s = 5.0f,
    .whipping_m_s = 8.0f,
    .whipping_weight = 1.17f,
    .field_loss_gain = 2.0f,
    .least_field_m_s = 0.3f,
    .learn_s = 12.0f,
    .forget_s = 40.0f,
    .least_own_ratio = 0.75f,
    .most_own_ratio = 4.0f,
    .measured_weight = 0.6f,
    .most_unsettled_to_measure = 0.4f,
    .catch_up_share = 0.45f,
    .least_stride_share = 0.65f,
    .disturbed_stride_share = 0.3f,
    .flailing_stride_share = 0.65f,
    .longest_stride_s = 0.34f,
    .longest_stride_loss = 2.1f,
    .packed_loss = 1.1f,
    .packed_wood_share = 0.6f,
    .most_packed_wood_share = 1.1f,
    .packed_hurried_share = 0.7f,
    .packed_winds_share = 0.55f,
    .error_margin = 1.1f,
    .speed_margin = 12.0f,
    .most_safety_factor = 1.8f,
    .lone_tree_doubt = 0.35f,
    .planned_share_over = 0.03f,
    .relaxed_share_over = 0.018f,
    .hysteresis = 0.8f,
    .least_awake_s = 1.0f,
    .reported_share = 0.96f,
    .accuracy_over_rms = 2.4f,
    .blend_jump_share = 0.15f,
    .quickest_blend_s = 0.25f,
    .slowest_blends_s = 1.2f,
    .leaf_blend_s = 0.4f,
};
