/* The numbers of level of detail that were chosen by trial. Limits and budgets are with the code that they
 * bound. After changing one, run `./dev bench --only contract,paths`, and try it on other seeds and species
 * than those that it was chosen on. */
#pragma once

typedef struct lod_tuning {
    /* ---- Forecasting a level's error ---- */
    /* Models are calibrated in at least this turbulence, since even a steady wind changes and sets trees
     * swinging. */
    float least_turbulence;
    /* Multiplies the errors that calibration finds for a plant that answers the wind unevenly, such as a soft
     * one. */
    float unsteady_gain;
    /* A long step's error grows as its square up to about this length, and then in proportion. That is for a
     * tree which sways at up to this frequency. */
    float step_knee_s, step_knee_hz;
    /* The error of calibration's step is taken to be at least this share of the trunk's. */
    float least_step_error_share;
    /* The strongest gust that lasts for some seconds, in standard deviations of the turbulence. */
    float strongest_gust;
    /* From this wind speed to the next, twigs come to whip, and their errors stray further above their RMS.
     */
    float breeze_m_s;
    float whipping_m_s;
    /* Errors above the trunk then count for this much, as they always do in a tree of few limbs. */
    float most_fine_weight;
    /* A tree in leaf that leans by this share of its height answers a gust half as much as its drag would
     * have it. */
    float sweeping_lean_share;
    /* Turbulence costs a pruned level about half its mean bend. A force field comes on at once, and can cost
     * all of it. */
    float field_loss_gain;
    /* This share of a tip's error grows as the square of its height, and this share of the tips is at the
     * top. */
    float error_by_height, top_tip_share;
    /* A force field that adds less wind than this disturbs no tree. */
    float least_field_m_s;
    /* A level that wakes this long after a force field began has missed all that it does. */
    float field_rise_s;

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
    float most_transient_to_measure;

    /* ---- Dividing the allowed error among pruning, time steps, catching up and packing ---- */
    /* Levels above the trunk forget how they started in this share of the time that the trunk takes. */
    float crown_memory_share;
    /* A catch-up aims to leave an error of this share of what is allowed. */
    float catch_up_share;
    /* A tree is caught up only while this share of its error on waking remains. */
    float least_transient_to_catch_up;
    /* A tree is caught up only if its error is over this share of what it is allowed. */
    float late_error_share;
    /* Pruned wood is too stiff and a long step too soft, so their errors partly cancel, and add about as
     * fourth powers do. A long step can thus always have this share of the allowed error. */
    float least_step_share;
    /* The share of a push's motion that calibration's step would lose. */
    float disturbed_step_share;
    /* Multiplies a long step's share for a tree that moves far more than the allowed error. */
    float flailing_step_share;
    /* The longest step, and its error over that of calibration's. */
    float longest_step_s;
    float longest_step_loss;
    /* Packing takes some of the tolerance, which is as if a simulated tree lost this many times more. */
    float packed_loss;
    /* The share of the allowed error that packing the wood may take. That error is a sum of many and so
     * nearly constant, where the allowance is for one that strays to twice its RMS. */
    float packed_wood_share;
    /* The same for a crown in shapes, which is where most bits go. */
    float packed_crown_share;
    /* From this wind speed to the whipping one, it falls to this, since what shapes miss then comes in
     * bursts. */
    float gale_m_s, packed_gale_share;
    /* Rounding that changes at almost every tick would shimmer, so it is held to this share. */
    float packed_hurried_share;

    /* ---- Keeping the contract ---- */
    /* The margins of the two policies. They keep the contract, with some to spare, over the trials of
     * `./dev bench --only policies`. */
    float error_margin;
    float speed_margin;
    /* A tree whose RMS error is this many times under the tolerance keeps the contract by itself. */
    float most_safety_factor;
    /* A band's factor moves by this much at a time. */
    float safety_step;
    /* The forecast for one tree may be out by this share, which only several trees average away. */
    float lone_tree_doubt;
    /* A mostly hidden tree needs no more than this factor. It is doubted in full if it has this share of its
     * band's pixels. */
    float minor_tree_safety_factor, doubted_tree_pixels;
    /* A tree with this share of them is held as if it were alone, however many others its band has. */
    float cautious_tree_pixels;
    /* Of a band's trees, 5% may be over the tolerance. Cuts are chosen so that this share is. */
    float planned_share_over;
    /* A band's safety factor is lowered only if less than this share would then be over. */
    float relaxed_share_over;
    /* The same two shares of its pixels, besides those of trees that are mostly hidden. */
    float planned_pixels_over, relaxed_pixels_over;
    /* A frame that cannot keep its tolerance reports one over which it expects this share of either. */
    float reported_share_over;
    /* A level is pruned, or leaves turn to particles, only at this share of the error that woke them. */
    float hysteresis;
    /* And a level is not pruned within this time of waking. */
    float least_awake_s;
    /* A query's accuracy holds on 95% of ticks, so it is this many times the RMS error. */
    float accuracy_over_rms;

    /* ---- Blending ---- */
    /* A blend adds at most this share of the allowed error to the error's change in a tick. */
    float blend_jump_share;
    /* But one level's takes at least the first of these, and all of a tree's at most the second. */
    float quickest_blend_s;
    float slowest_blends_s;
    /* A catch-up is eased into at that pace too, within these times. */
    float quickest_ease_s, slowest_ease_s;
    /* The time in which leaves swap with particles. */
    float leaf_blend_s;

    /* ---- Predicting the camera ---- */
    /* A camera that moves faster than this has been teleported. */
    float teleport_m_s;
    /* Cameras arrive unevenly, so their motion is smoothed over this long. */
    float camera_smoothing_s;
    /* The time from a camera's turn to the frame that answers it, and the same with some to spare. */
    float latency_s, answer_s;
    /* A tree that will cross the picture within this time keeps the detail that it came in with, but a
     * viewer's choices are not held for longer than the second. */
    float sweep_s, longest_hold_s;
    /* The most turn and zoom that are prepared for, and the share by which the view is always widened. */
    float most_turn_ahead_rad, most_zoom_ahead, spare_angle_share;

    /* ---- Scanning for relevant trees ---- */
    /* A viewer scans this often, or sooner if its camera zooms or moves this much more than was prepared for.
     */
    float scan_every_s, scan_zoom_share, scan_move_m;
    /* In a fast turn, it also scans each time that it has turned this far. */
    float scan_turn_rad;
    /* Far trees' choices stand through other scans for this long, unless the eye or the wind changes by more
     * than this. */
    float far_every_s, far_move_m, far_wind_share, far_turn_rad;
    /* A tree stays relevant to this many times the distance at which it would become so, so that none
     * flickers at an edge. */
    float keep_margin;

    /* ---- Occlusion ---- */
    /* For a picture narrower than this, leaves are taken to be thinner, by this power of that share. */
    float wide_picture_rad, narrow_thinning_power;
    /* What is above or below the picture counts for this share of its size. */
    float outside_picture_weight;
    /* A tree of which less than this shows is hidden altogether. */
    float least_shown_share;
    /* Eyes share a map within a cell this wide, and this share as tall. For a quick eye the cell is doubled
     * until it takes this long to cross, up to the largest. */
    float viewpoint_cell_m, viewpoint_height_share, viewpoint_cell_s, largest_viewpoint_cell_m;
    /* An eye that is slower than this also has a map in a cell this wide. */
    float still_eye_m_s, still_cell_m;
    /* In the usual cell, the eye is taken to be about this far from its middle. */
    float viewpoint_blur_m;
    /* A tree whose trunk is within this many times that counts as showing whole. */
    float trunk_at_hand_blurs;
    /* A tree of which this much is estimated to show is held to the tolerance. It is under the contract's
     * fifth, for the estimate's error. */
    float full_detail_share;
    /* The estimate is rougher for a tree that looks small. That share falls to this from this solid angle
     * down. */
    float small_full_detail_share, large_tree_sr;
    /* No tree beyond a map's range hides another, so only this share of the last band is counted on to show.
     */
    float sure_far_share;
    /* Where little shows from 50 to 150 m, a map overstates it by at least this, so the least that the band
     * counts as is raised alike. */
    float deep_pixels_gain;
    /* Others get slack until this share of their band's pixels is expected over the tolerance for it. */
    float hidden_pixels_over;
    /* None that has this share of those pixels to itself does. It alone could break the contract. */
    float lone_tree_pixels;
    /* Streaming a tree takes about this much work a tick besides its steps. */
    float streamed_tree_work;
    /* A tree beside the picture counts as showing this much less for each radius of its crown that it is
     * outside. */
    float slack_a_radius_beside;
    /* A tree that shows less than this share of what full detail needs changes its detail at once, with no
     * blend. */
    float unseen_of_full_detail;
    /* At each scan, a tree that shows less than it did keeps this much of its last share. */
    float shown_share_kept;

    /* ---- Trees that are pushed ---- */
    /* The RMS error allowed in a tree that is being touched, and in one that only has to settle. */
    float touched_error_m, settling_error_m;
    /* A pushed tree has settled once it is disturbed by less than this, and in any case after this long. */
    float settled_m;
    double longest_settling_s;
    /* After a push, a tree is measured at every step for the first of these, and steps at every tick for the
     * second. */
    double hurried_s, pressed_s;
    /* The fastest that wood moves: for each m/s of the wind, and for each metre that it is disturbed by. */
    float sway_over_wind, sway_a_disturbance_s;
    /* A limb that has been struck keeps its speed for about this long. */
    double swing_s;

    /* ---- Packing ---- */
    /* Of the error that packing may add, the shapes that are left out may take the first of these shares.
     * Past the second, joints are sent too. Rounding always has the third. */
    float missed_shapes_share, most_missed_shapes_share, least_rounding_share;
    /* A tree is sent as joints while pushes and force fields move it by more than this share of what the
     * weather does to its crown. */
    float most_shaped_disturbance;
    /* The winds also set the leaves' flutter, so their quantum is at most this share of the speed. */
    float coarsest_wind_share;
    /* Flutter is noise, so leaves may be this many times their tree's allowed error from their particles.
     * Until they are, they are sent only this often. Their pitch is rounded to this angle. */
    float leaf_error_gain, flutter_span_s, flutter_quantum_rad;
    /* The quantum of a wind grid's waves is about this share of the wind's speed. */
    float grid_quantum_share;

    /* ---- The governor ---- */
    /* Shares of a tick's period. Between these the allowance is left alone, so that it does not oscillate. */
    float too_busy, room_to_spare;
    /* Pruned levels blend out before they stop costing, so a lower allowance is given this long to take
     * effect. */
    float governor_hold_s;
    /* The share by which the allowance grows in a second, and the time over which the load is smoothed. */
    float allowance_growth_a_second, load_smoothing_s;
    /* As shares of the nominal tick: the allowance before anything is known, and the least that a viewer
     * keeps. */
    float first_allowance, least_allowance;
    /* Catching up fills the tick to the first of these shares, and has between the other two of the nominal
     * tick. */
    float catch_up_until, least_catch_up, most_catch_up;
    /* However much edits, colliders and queries take, viewers divide this share of the tick among them. */
    float viewers_share;
    /* A tick is pressed if stepping would take a nominal tick more than this many times its average over this
     * long. The allowance then falls at once, to no less than this share. */
    float pressing_step_ratio, usual_step_s, least_pressed_share;

    /* ---- Pacing frames to a link ---- */
    /* To foresee a compact frame's size: the bytes of any tree, those of one that moves just its allowed
     * error, which grow as the square of that ratio, and those of an articulated leaf. */
    float least_tree_bytes, moving_tree_bytes, leaf_bytes;
    /* Multiplies the second while the tree is being pushed or blown. */
    float hurried_bytes_gain;
    /* Models and tiles may keep a frame waiting in the link's queue for this long. */
    float link_queue_s;
    /* Poses aim for this share of a stated limit. The rest is for models, tiles and gusts. */
    float pose_share_of_limit;
    /* While more than the first share of the picture is missing, or anything near, a viewer is joining. On a
     * slow link its poses then aim for the second share, and models and tiles take the rest. */
    float joining_missing_share, joining_pose_share;
    /* Until its shapes arrive, poses keep to this share of their budget. Joints' keys would fill a slow link.
     */
    float unshaped_pose_share;
    /* Falling pieces may always take this share of a link, and otherwise what poses and models leave. */
    float falling_share;
    /* A link that takes less than this share of the frames is given smaller ones. */
    float enough_sent_share;
    /* A batch was read late if the link needed less than this share of the time that it waited. */
    float link_share_of_late_read;
    /* A gap under this share of the longest is the reader at work on a message, and not a silence. */
    float shortest_silence_share;
    /* A slow reader's window may hold this many times what it last read at once. Its supply therefore doubles
     * while the link has room, and on a full link a frame waits for about two of its pictures. */
    float reads_in_flight;
} lod_tuning;

static const lod_tuning TUNING = {
    .least_turbulence = 0.12f,
    .unsteady_gain = 1.2f,
    .step_knee_s = 0.167f,
    .step_knee_hz = 0.5f,
    .least_step_error_share = 0.18f,
    .strongest_gust = 1.6f,
    .breeze_m_s = 5.0f,
    .whipping_m_s = 13.0f,
    .most_fine_weight = 1.1f,
    .sweeping_lean_share = 0.05f,
    .field_loss_gain = 2.0f,
    .error_by_height = 0.5f,
    .top_tip_share = 0.04f,
    .least_field_m_s = 0.3f,
    .field_rise_s = 0.2f,
    .learn_s = 12.0f,
    .forget_s = 40.0f,
    .least_own_ratio = 0.75f,
    .most_own_ratio = 4.0f,
    .measured_weight = 0.6f,
    .most_transient_to_measure = 0.4f,
    .crown_memory_share = 0.75f,
    .catch_up_share = 0.72f,
    .least_transient_to_catch_up = 0.025f,
    .late_error_share = 0.95f,
    .least_step_share = 0.65f,
    .disturbed_step_share = 0.3f,
    .flailing_step_share = 0.85f,
    .longest_step_s = 0.34f,
    .longest_step_loss = 2.1f,
    .packed_loss = 1.1f,
    .packed_wood_share = 0.9f,
    .packed_crown_share = 1.2f,
    .gale_m_s = 9.0f,
    .packed_gale_share = 0.85f,
    .packed_hurried_share = 0.7f,
    .error_margin = 1.1f,
    .speed_margin = 12.0f,
    .most_safety_factor = 1.8f,
    .safety_step = 0.1f,
    .lone_tree_doubt = 0.45f,
    .minor_tree_safety_factor = 1.55f,
    .doubted_tree_pixels = 0.3f,
    .cautious_tree_pixels = 0.1f,
    .planned_share_over = 0.02f,
    .relaxed_share_over = 0.012f,
    .planned_pixels_over = 0.025f,
    .relaxed_pixels_over = 0.015f,
    .reported_share_over = 0.03f,
    .hysteresis = 0.8f,
    .least_awake_s = 1.0f,
    .accuracy_over_rms = 2.4f,
    .blend_jump_share = 0.15f,
    .quickest_blend_s = 0.25f,
    .slowest_blends_s = 1.2f,
    .quickest_ease_s = 0.7f,
    .slowest_ease_s = 1.0f,
    .leaf_blend_s = 0.4f,
    .teleport_m_s = 300.0f,
    .camera_smoothing_s = 0.15f,
    .latency_s = 0.07f,
    .answer_s = 0.22f,
    .sweep_s = 0.5f,
    .longest_hold_s = 1.0f,
    .most_turn_ahead_rad = 1.3f,
    .most_zoom_ahead = 2.5f,
    .spare_angle_share = 0.08f,
    .scan_every_s = 0.4f,
    .scan_zoom_share = 0.05f,
    .scan_move_m = 1.0f,
    .scan_turn_rad = 0.3f,
    .far_every_s = 0.75f,
    .far_move_m = 2.0f,
    .far_wind_share = 0.03f,
    .far_turn_rad = 0.01f,
    .keep_margin = 1.15f,
    .wide_picture_rad = 1.0f,
    .narrow_thinning_power = 0.75f,
    .outside_picture_weight = 0.03f,
    .least_shown_share = 0.002f,
    .viewpoint_cell_m = 3.0f,
    .viewpoint_height_share = 0.33f,
    .viewpoint_cell_s = 0.5f,
    .largest_viewpoint_cell_m = 24.0f,
    .still_eye_m_s = 0.3f,
    .still_cell_m = 0.75f,
    .viewpoint_blur_m = 1.2f,
    .trunk_at_hand_blurs = 2.2f,
    .full_detail_share = 0.18f,
    .small_full_detail_share = 0.03f,
    .large_tree_sr = 0.06f,
    .streamed_tree_work = 25.0f,
    .sure_far_share = 0.25f,
    .deep_pixels_gain = 2.0f,
    .hidden_pixels_over = 0.02f,
    .lone_tree_pixels = 0.0125f,
    .slack_a_radius_beside = 0.5f,
    .unseen_of_full_detail = 0.11f,
    .shown_share_kept = 0.6f,
    .touched_error_m = 0.01f,
    .settling_error_m = 0.04f,
    .settled_m = 0.002f,
    .longest_settling_s = 30.0,
    .hurried_s = 1.0,
    .pressed_s = 0.2,
    .sway_over_wind = 0.2f,
    .sway_a_disturbance_s = 30.0f,
    .swing_s = 0.1,
    .missed_shapes_share = 0.6f,
    .most_missed_shapes_share = 0.92f,
    .least_rounding_share = 0.5f,
    .most_shaped_disturbance = 0.25f,
    .coarsest_wind_share = 0.6f,
    .leaf_error_gain = 7.0f,
    .flutter_quantum_rad = 0.125f,
    .flutter_span_s = 0.167f,
    .grid_quantum_share = 0.012f,
    .too_busy = 0.8f,
    .room_to_spare = 0.62f,
    .governor_hold_s = 0.3f,
    .allowance_growth_a_second = 0.5f,
    .load_smoothing_s = 0.15f,
    .first_allowance = 0.3f,
    .least_allowance = 0.002f,
    .catch_up_until = 0.82f,
    .least_catch_up = 0.02f,
    .most_catch_up = 0.4f,
    .viewers_share = 0.2f,
    .pressing_step_ratio = 1.5f,
    .usual_step_s = 2.0f,
    .least_pressed_share = 0.25f,
    .least_tree_bytes = 0.3f,
    .moving_tree_bytes = 0.1f,
    .hurried_bytes_gain = 3.0f,
    .leaf_bytes = 0.05f,
    .link_queue_s = 0.1f,
    .pose_share_of_limit = 0.8f,
    .joining_missing_share = 0.05f,
    .joining_pose_share = 0.15f,
    .unshaped_pose_share = 0.35f,
    .falling_share = 0.15f,
    .enough_sent_share = 0.7f,
    .link_share_of_late_read = 0.7f,
    .shortest_silence_share = 0.3f,
    .reads_in_flight = 2.0f,
};
