/* The trees whose motion one viewer could notice, and the detail that each is given. */
#pragma once

#include "lod/detail/watchlist.h"
#include "lod/view/contract.h"
#include "lod/view/supply.h"

#define SIGHTS_MOST_LOOSENESS 1e4f

/* A tree whose RMS error is this many times under the tolerance keeps the contract all by itself. */
#define SIGHTS_MOST_WARINESS 1.8f

typedef struct limb_sight {
    bool wanted;
    float weight;
} limb_sight;

typedef struct sight {
    uint32_t tree;
    watch *watch; /* NULL from a scan until it is attached */
    sphere bounds;
    float distance_m, distance_ahead_m; /* to its tips */
    bool near_picture;                  /* in it, or about to be */
    float pin_tolerance_m;              /* INFINITY unless pinned */
    float allowed_m;                    /* RMS error now, for camera and pin together */
    int band;
    int cut;           /* that `detail` is moving to */
    uint64_t cut_tick; /* when that was last raised */
    float detail;
    bool has_precision;
    precision precision;
    limb_sight *limbs; /* NULL while all its leaves are particles */
} sight;

static inline bool sight_is_streamed(const sight *seen)
{
    return seen->detail > 0 || seen->limbs;
}

typedef struct sights {
    LIST(sight) all;      /* in order of tree */
    LIST(sight *) active; /* those that are streamed or about to be, from the last choice until a scan */
    LIST(sight) spare;
    LIST(watch *) released;
    LIST(tree_span) spans;
    uint32_t band_trees[BANDS]; /* near the picture, in sight or not */
    int band_wariness[BANDS];   /* how far under the tolerance each band's RMS errors are held, in steps */
    bool packed;                /* so its trees need feeds */
    float looseness;            /* times every tolerance; 1 unless the governor has raised it */
    float cost;                 /* of the cuts chosen, as if no other viewer shared them */
} sights;

/* What the stages below work from. They only read it. */
typedef struct sight_context {
    const outlook *outlook;
    const interest *interest;
    const supply *supply;
    float allowance;    /* for `cost` */
    float grid_penalty; /* how much more a tree loses by this viewer's wind grid than by the finest */
} sight_context;

void sights_close(sights *s);

/* Finds the trees that may need simulating, loosening if there are too many. Viewers may scan at once. */
void sights_scan(sights *s, const sight_context *c);

/* Lets go of every tree. */
void sights_clear(sights *s);

/* After a scan or a clear, one viewer at a time: takes and gives up its hold on watches. */
void sights_attach(sights *s, watchlist *list);

/* How many times under the tolerance a band's RMS errors are held, or would be `steps` warier. */
float sights_wariness(const sights *s, int band, int steps);

/* The distance within which a forced cut or forced leaves apply. */
float sights_forced_reach_m(const sights *s, const sight_context *c);

/* The error allowed for each metre of distance, after any loosening. */
float sights_tolerance_m_per_m(const sights *s, const sight_context *c, float focal_px);

/* Chooses each tree's cut and leaves, within the allowance. */
void sights_choose(sights *s, const sight_context *c);

/* Moves each tree's detail a tick toward its cut. */
void sights_blend(sights *s, const sight_context *c);

/* One viewer at a time: adds this viewer's needs to the watches' demands. */
void sights_demand(const sights *s);

/* After the step: the tolerance that the picture really meets. */
float sights_delivered_px(const sights *s, const sight_context *c);

const sight *sights_find(const sights *s, uint32_t tree);
