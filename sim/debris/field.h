/* What the parts of a debris_field share. */
#pragma once

#include "sim/debris/fall.h"
#include "sim/debris/rest_grid.h"

enum {
    FIELD_MOST_TRUNKS = 1024 /* near one body */
};

typedef struct body_record {
    debris_body shown; /* first, so that a body leads back to its record */
    piece_shape *shape;
    fall *falling;              /* NULL at rest */
    bool needs_no_wood;         /* it rests, and the ground alone has been found to hold it */
    bool was_tried_for_crushes; /* since it came to rest */
    rest_link link;
} body_record;

typedef LIST(body_record *) body_list;

struct debris_field {
    debris_def def;
    piece_cache cache;
    id_map records;
    rest_grid resting;
    body_list moving, nearby;
    LIST(debris_impact) impacts;
    LIST(uint64_t) rested, left_out;
    LIST(debris_push) pushes;
    LIST(debris_shove) shoves;
    standing_trunk trunks[FIELD_MOST_TRUNKS];
};

void field_show_at(body_record *r, transform pose);
void field_rest_at(debris_field *field, body_record *r, transform pose);

/* Starts a fall from where a body lies. */
void field_start_lying(const debris_field *field, const body_record *r, fall *f);

/* Sets `nearby` to the bodies at rest whose bounds reach into the box, in order of id, and takes that from
 * `work_left`. If that is more than is left, it lists none. */
void field_list_resting(debris_field *field, aabb within, float *work_left);

/* A body's detail. If that has yet to be worked out, it is taken from `work_left`. */
const piece_detail *field_detail_of(const body_record *r, float *work_left);

static inline float field_weight_n(const debris_field *field, const body_record *r, const piece_detail *d)
{
    const float scale = r->shown.scale, shed_kg = minf(r->shown.shed_share, 1) * d->leaf_mass_kg.total;
    return (d->mass_kg.total - shed_kg) * scale * scale * scale * field->def.gravity_m_s2;
}

/* Sets the colliders, trunks, stumps and other bodies at rest that a body may meet. Returns its range. */
aabb field_gather(debris_field *field, const body_record *r, fall *f, float dt_s,
                  const debris_collider *colliders, size_t collider_count);

/* Adds what each collider feels from the wood that it does not move in this step. Returns the work. */
float field_press(debris_field *field, float dt_s, const debris_collider *colliders, size_t collider_count);
