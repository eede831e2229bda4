/* The trees whose motion one viewer could notice, and the detail that each is given. The stages that
 * keep them are in scan.h, choose.h, replicate.h and report.h. */
#pragma once

#include "lod/error/contract.h"
#include "lod/error/tuning.h"
#include "lod/stream/asset_streamer.h"
#include "lod/stream/sent_history.h"
#include "lod/stream/tick_events.h"
#include "lod/view/replicated_tree.h"

enum {
    FIRST_FAR_BAND = 2,
    WORTH_BINS = 32,
};

typedef struct relevant_tree {
    tree_lod *lod;               /* NULL from a scan until it is attached */
    replicated_tree *replicated; /* NULL while it only leans */
    sphere bounds;
    uint32_t tree;
    float distance_m, distance_ahead_m; /* to its tips */
    float pin_tolerance_m;              /* INFINITY unless pinned */
    float cost, bytes, error_px;        /* as of the last choice */
    tree_visibility shown;
    float full_work; /* a tick, if it had no slack */
    float lean_over; /* the share of ticks on which it would be over the tolerance if it only leant */
    float slack;     /* multiplies its tolerance; over 1 if little of it shows */
    float least_safety_factor, most_safety_factor; /* that it needs, whatever its band's is */
    contract_weight weight;
    uint8_t band;
    bool is_hidden;     /* from where the eye is now */
    bool choice_stands; /* far, and at the detail that it was given, so a scan may leave that standing */
    bool is_beside;     /* the picture's sides lessen what shows of it, so a turn would change that */
    bool near_picture;  /* in it, or about to be */
    int8_t cut;
} relevant_tree;

/* A tree that a scan looks at wherever it is. */
typedef struct named_tree {
    uint32_t tree;
    float pin_tolerance_m;
    bool disturbed;
} named_tree;

typedef struct scanned_span {
    tree_span trees;
    tile_key key;
    bool disturbed;
} scanned_span;

/* A tree may have slack if it is under both. They are 0 before the first choice. */
typedef struct slack_limits {
    float worth_sr; /* its pixels for its work */
    float sr;       /* that shows of it */
} slack_limits;

typedef LIST(relevant_tree) relevant_tree_list;
typedef LIST(replicated_tree *) replicated_tree_list;

typedef struct relevancy {
    relevant_tree_list all, spare; /* in order of tree */
    LIST(compact_entry) entries;   /* one for each replicated tree, from the last choice until a scan */
    uint32_t revisions;
    sent_history history;

    /* What the next stages have to do. */
    LIST(uint32_t) fresh, converging; /* places in `all` */
    LIST(tree_lod *) released;
    replicated_tree_list dropped, unsteady, changed, requesting;

    LIST(scanned_span) spans;
    LIST(bool) disturbed_tiles; /* for each that the viewer has: whether a force field reaches its trees */
    LIST(named_tree) named;
    bool only_pushed; /* the viewer sways locally, so no other tree is relevant than these: */
    LIST(uint32_t) shown_pushes;
    float reach_m;                       /* of the last scan */
    contract_weight band_weights[BANDS]; /* of all trees near the picture, relevant or not */
    contract_weight steady_over[BANDS];  /* what is expected over the tolerance, but for those `converging` */
    int counted_bands;                   /* by this scan; the others keep their weights */
    slack_limits slack_limits[BANDS];
    float left_out_pixels[BANDS][WORTH_BINS]; /* of trees with slack that are not relevant, by their worth */
    float missing_pixels[SCENE_MAX_MODELS];   /* of trees whose models the viewer lacks */
    int band_safety_steps[BANDS]; /* how far under the tolerance each band's RMS errors are held, in steps */
    bool plain;                   /* so it is sent its trees' own poses */
    bool direct;                  /* it is plain and in this process, so no wood is encoded for it */
    bool is_link_limited;         /* its bytes are nearer their allowance than its cost is */
    bool lacks_shapes;            /* a crown is sent as joints, since its shapes have yet to arrive */
    bool has_fields;              /* the last scan found trees in a force field */
    bool keeps_far;               /* the last scan left the choices of far trees standing */
    float far_looseness;          /* at which they were made */
    uint64_t chosen_tick;
    uint64_t unheld_tick; /* of the last choice in which every tree was free to change */
    float looseness;      /* times every tolerance; 1 unless the governor has raised it */
    float cost;           /* of the cuts chosen, as if no other viewer shared them */
    float bytes;          /* that a frame of them is estimated to take */
    float disturbed_cost; /* the part of the cost for trees that are pushed, or blown by force fields */
    float waking_work;    /* of the first steps of the levels that the last choice would wake */
    float work;           /* of scanning and choosing; it adds up until the viewer clears it */
} relevancy;

/* What those stages work from. They only read it. */
typedef struct relevancy_context {
    const forecast *forecast;
    const interest *interest;
    const visibility *visibility;
    const asset_streamer *assets;
    const tick_events *events;
    float allowance;      /* for `cost` */
    float byte_allowance; /* for `bytes` */
    float most_relevant;  /* that are worth keeping up, or INFINITY */
    float new_work;       /* that finding new trees may take in this tick, and likewise their first steps */
    float grid_penalty;   /* how much more a tree loses by this viewer's wind grid than by the finest */
} relevancy_context;

/* About what a frame takes with no tree in it. */
#define EMPTY_FRAME_BYTES 50.0f

/* A viewer that cannot afford even the trunks of its pinned trees goes without. */
#define UNPINNING_LOOSENESS 1e4f

/* Enough to prune every tree, however fine the camera. */
static inline float relevancy_most_looseness(const interest *in)
{
    return maxf(UNPINNING_LOOSENESS,
                in->has_camera ? 20 * in->predicted.focal_px / in->predicted.camera.tolerance_px : 0.0f);
}

void relevancy_close(relevancy *rel);

/* Empties all that a choice fills in. */
void relevancy_empty_lists(relevancy *rel);

/* How many times under the tolerance a band's RMS errors are held, or would be `steps` more cautious. */
float relevancy_safety_factor(const relevancy *rel, int band, int steps);

/* The weight of all the plants' pixels, and of a band's as the contract counts them. */
float relevancy_all_pixels(const relevancy *rel);
float relevancy_band_pixels(const relevancy *rel, int band);

/* The distance within which a forced cut or forced leaves apply. */
float relevancy_forced_reach_m(const relevancy *rel, const relevancy_context *c);

/* The error allowed for each metre of distance, after any loosening. */
float relevancy_tolerance_m_per_m(const relevancy *rel, const relevancy_context *c, float focal_px);

const relevant_tree *relevancy_find(const relevancy *rel, uint32_t tree);
