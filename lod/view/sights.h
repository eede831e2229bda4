/* The trees whose motion one viewer could notice, and the detail that each is given. */
#pragma once

#include "lod/error/contract.h"
#include "lod/stream/bulletin.h"
#include "lod/stream/recall.h"
#include "lod/stream/supply.h"
#include "lod/view/showing.h"

/* A tree whose RMS error is this many times under the tolerance keeps the contract all by itself. */
#define SIGHTS_MOST_WARINESS 1.8f

enum {
    SIGHTS_FIRST_FAR_BAND = 2
};

typedef struct sight {
    watch *watch;     /* NULL from a scan until it is attached */
    showing *showing; /* NULL while it only leans */
    sphere bounds;
    uint32_t tree;
    float distance_m, distance_ahead_m; /* to its tips */
    float pin_tolerance_m;              /* INFINITY unless pinned */
    float cost, error_px;               /* as of the last choice */
    uint8_t band;
    bool is_settled;   /* far, and at the detail that it was given, so a scan may leave that standing */
    bool near_picture; /* in it, or about to be */
    int8_t cut;
} sight;

/* A tree that a scan looks at wherever it is. */
typedef struct named_tree {
    uint32_t tree;
    float pin_tolerance_m;
    bool stirred;
} named_tree;

typedef struct scanned_span {
    tree_span trees;
    bool stirred;
} scanned_span;

typedef LIST(sight) sight_list;
typedef LIST(showing *) showing_list;

typedef struct sights {
    sight_list all, spare;      /* in order of tree */
    LIST(packed_entry) entries; /* one for each showing, from the last choice until a scan */
    uint32_t revisions;
    recall recall;

    /* What the next stages have to do. */
    LIST(uint32_t) fresh, unsettled; /* places in `all` */
    LIST(watch *) released;
    showing_list dropped, unsteady, changed, claiming;

    LIST(scanned_span) spans;
    LIST(bool) stirred_tiles; /* for each that the viewer has: whether a force field reaches its trees */
    LIST(named_tree) named;
    float reach_m;              /* of the last scan */
    float settled_over[BANDS];  /* trees that are expected over the tolerance, of those not `unsettled` */
    uint32_t band_trees[BANDS]; /* near the picture, in sight or not */
    int band_wariness[BANDS];   /* how far under the tolerance each band's RMS errors are held, in steps */
    bool plain;                 /* so it is sent its trees' own poses */
    bool has_fields;            /* the last scan found trees in a force field */
    bool keeps_far;             /* the last scan left the choices of settled trees standing */
    float far_looseness;        /* at which they were made */
    float looseness;            /* times every tolerance; 1 unless the governor has raised it */
    float cost;                 /* of the cuts chosen, as if no other viewer shared them */
    float stirred_cost;         /* the part of that for trees that are pushed, or blown by force fields */
    float waking_work;          /* of the first steps of the levels that the last choice would wake */
    float work;                 /* of scanning and choosing; it adds up until the viewer clears it */
} sights;

/* What the stages below work from. They only read it. */
typedef struct sight_context {
    const outlook *outlook;
    const interest *interest;
    const supply *supply;
    const bulletin *bulletin;
    float allowance;    /* for `cost` */
    float most_sights;  /* that are worth keeping up, or INFINITY */
    float new_work;     /* that finding new trees may take in this tick, and likewise their first steps */
    float grid_penalty; /* how much more a tree loses by this viewer's wind grid than by the finest */
} sight_context;

/* A viewer that cannot afford even the trunks of its pinned trees goes without. */
#define SIGHTS_UNPINNING_LOOSENESS 1e4f

/* Enough to prune every tree, however fine the camera. */
static inline float sights_most_looseness(const interest *in)
{
    return maxf(SIGHTS_UNPINNING_LOOSENESS,
                in->has_camera ? 20 * in->lens.focal_px / in->lens.camera.tolerance_px : 0.0f);
}

void sights_close(sights *s);

/* What a scan does about far trees. */
typedef enum scan_depth {
    SCAN_NEAR,   /* leaves their choices standing */
    SCAN_TURNED, /* the same, but finds those that have come into view */
    SCAN_ALL,
} scan_depth;

/* Finds the trees that may need simulating, loosening if there are too many. Viewers may scan at once. */
void sights_scan(sights *s, const sight_context *c, scan_depth depth);

/* Lets go of every tree. */
void sights_clear(sights *s, uint64_t tick);
void sights_drop_showing(sights *s, showing *shown, uint64_t tick);

/* After a scan or a clear, one viewer at a time: takes and gives up its hold on watches. */
void sights_attach(sights *s, watchlist *list);

/* How many times under the tolerance a band's RMS errors are held, or would be `steps` warier. */
float sights_wariness(const sights *s, int band, int steps);

/* The distance within which a forced cut or forced leaves apply. */
float sights_forced_reach_m(const sights *s, const sight_context *c);

/* The error allowed for each metre of distance, after any loosening. */
float sights_tolerance_m_per_m(const sights *s, const sight_context *c, float focal_px);

/* After a scan: chooses each tree's cut and leaves, within the allowance. If the view is `steady`, what it
 * cost last time is a guide. */
void sights_choose(sights *s, const sight_context *c, bool steady);

/* So that all are chosen again, with or without a scan. */
void sights_forget_choices(sights *s);

/* Moves each tree's detail a tick toward its cut, or with `is_abrupt` all the way. */
void sights_blend(sights *s, const sight_context *c, bool is_abrupt);

/* One viewer at a time: makes the claims that have changed. */
void sights_claim(sights *s, watchlist *list);

/* After the step: brings `entries` up to date. */
void sights_draw(sights *s, const weather *w);

static inline packed_entry sights_entry_of(const showing *shown)
{
    return (packed_entry){shown->tree, shown->revision, shown->claim.held ? &shown->drawn : NULL};
}

/* The RMS error that one tree is expected to have. 0 if it is large and the tree is outside the picture. */
float sights_error_px(const sight *seen, const sight_context *c);

/* After the step: the tolerance that the picture really meets. */
float sights_delivered_px(const sights *s, const sight_context *c);

/* Likewise, the most by which a pinned tree may be further out than its pin allows. */
float sights_pin_excess_m(const sights *s);

const sight *sights_find(const sights *s, uint32_t tree);
