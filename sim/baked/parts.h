/* Each kind of part, written and read. A writer adds whole `part` messages. A reader leaves its fault in `f`,
 * and all that it has allocated where scene_free() finds it. */
#pragma once

#include "proto/wire/baked_file.h"
#include "sim/baked/tables.h"
#include "sim/scene/planting.h"

void terrain_part_write(const terrain *t, buffer *out);
bool terrain_part_read(const fields *f, scene *s);

void record_part_write(const wind_record *r, buffer *out);
bool record_part_read(const fields *f, scene *s);

void mesh_part_write(const scene_obstacle *mesh, buffer *out);
bool mesh_part_read(const fields *f, scene_obstacle *out);

void model_part_write(const scene_model *m, buffer *out);
bool model_part_read(const fields *f, scene_model *out);

/* The reader needs the model. */
void look_part_write(const scene_model *m, buffer *out);
bool look_part_read(const fields *f, scene_model *m);

/* The `trees` and `stand` parts that have been read. A zeroed one is empty. */
typedef struct baked_planting {
    LIST(placement) trees;
    LIST(scatter) stands;
    LIST(id_source) ids; /* for each stand */
    uint64_t total;      /* of trees, before clearings are cut */
} baked_planting;

void planting_parts_write(const scene *s, buffer *out);
bool trees_part_read(const fields *f, const scene *s, baked_planting *p);
bool stand_part_read(const fields *f, const scene *s, baked_planting *p);

/* Plants them in a scene that has its terrain. Fails if there are none, or if two have one id. */
bool baked_planting_plant(baked_planting *p, scene *s, const parallel *workers, error *err);
void baked_planting_free(baked_planting *p);

static inline bool rotation_is_unit(quat q)
{
    return fabsf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w - 1) < 1e-3f;
}

/* Ends the message that `p` has written, and moves it into a part. */
static inline void part_end(packer *p, buffer *out)
{
    pack_end(p);
    baked_part_write(out, p->out);
}
