#include "proto/wire/write_stream.h"

#include "proto/wire/coded_model.h"
#include "proto/wire/layout.h"
#include "proto/wire/msgpack_write.h"

/* `model` is NULL inside an asset. */
static packer begin_model(buffer *out, const uint32_t *model, const char *species, const skeleton *s)
{
    packer p = pack_begin(out, "model");
    if (model)
        put_unsigned(&p, "model", *model);
    put_word(&p, "kind", WIRE_MODEL_KINDS, (int)model_kind_of(s));
    put_text(&p, "species", species);
    return p;
}

void wire_write_withheld_model(buffer *out, uint32_t model, const char *species, const skeleton *s)
{
    packer p = begin_model(out, &model, species, s);
    pack_end(&p);
}

static void put_cage(packer *p, const skeleton *s)
{
    const cage *c = s->cage;
    put_float(p, "yield_load", c->yield_load);
    put_bin(p, "nodes", c->nodes, s->joint_count * sizeof *c->nodes);
    put_bin(p, "vertices", c->vertices, c->vertex_count * sizeof *c->vertices);
    put_bin(p, "triangles", c->triangles, 3 * sizeof(uint32_t) * c->triangle_count);
    put_bin(p, "edges", c->edges, 2 * sizeof(uint32_t) * c->edge_count);
}

static void put_air(packer *p, const skeleton *s)
{
    put_float(p, "streamline_m_s", s->air.streamline_m_s);
    put_float(p, "leaf_yield_m_s", s->air.leaf_yield_m_s);
    put_float(p, "flutter_onset_m_s", s->air.flutter_onset_m_s);
    put_float(p, "flutter_rad", s->air.flutter_rad);
    put_bin(p, "zone_exposure", s->zone_exposure, sizeof s->zone_exposure);
    put_float(p, "leaf_drag_share", s->leaf_drag_share);
}

/* Frees `coded`. */
static void put_coded(packer *p, buffer *coded)
{
    put_unsigned(p, "coding", WIRE_CODING);
    put_bin(p, "coded", coded->data, coded->size);
    p->out->failed |= coded->failed;
    buffer_free(coded);
}

void wire_write_coded_model(buffer *out, const char *species, const skeleton *s)
{
    buffer coded = {0};
    coded_model_write(&coded, s);
    packer p = begin_model(out, NULL, species, s);
    put_air(&p, s);
    if (s->cage)
        put_float(&p, "yield_load", s->cage->yield_load);
    if (s->names)
        put_bin(&p, "names", s->names, s->names_size);
    put_coded(&p, &coded);
    pack_end(&p);
}

void wire_write_model(buffer *out, uint32_t model, const char *species, const skeleton *s)
{
    packer p = begin_model(out, &model, species, s);
    put_air(&p, s);
    put_bin(&p, "joints", s->joints, s->joint_count * sizeof *s->joints);
    put_bin(&p, "leaves", s->leaves, s->leaf_count * sizeof *s->leaves);
    put_bin(&p, "limbs", s->limbs, s->limb_count * sizeof *s->limbs);
    if (s->packing)
        put_bin(&p, "packing", s->packing, s->joint_count * sizeof *s->packing);
    if (s->cage)
        put_cage(&p, s);
    if (s->names) {
        put_bin(&p, "names", s->names, s->names_size);
        put_bin(&p, "binds", s->binds, s->joint_count * sizeof *s->binds);
    }
    pack_end(&p);
}

static packer begin_tile(buffer *out, const char *type, int32_t x, int32_t z)
{
    packer p = pack_begin(out, type);
    put_integer(&p, "x", x);
    put_integer(&p, "z", z);
    return p;
}

void wire_write_tile(buffer *out, const tile *t)
{
    packer p = begin_tile(out, "tile", t->x, t->z);
    put_bin(&p, "trees", t->trees, t->tree_count * sizeof *t->trees);
    put_bin(&p, "ground", t->ground_m, sizeof t->ground_m);
    pack_end(&p);
}

void wire_write_coded_tile(buffer *out, const tile *t, tile_sizes sizes)
{
    buffer coded = {0};
    if (!coded_tile_write(&coded, t, sizes)) {
        buffer_free(&coded);
        wire_write_tile(out, t);
        return;
    }
    packer p = begin_tile(out, "tile", t->x, t->z);
    put_coded(&p, &coded);
    pack_end(&p);
}

void wire_write_drop_tile(buffer *out, int32_t x, int32_t z)
{
    packer p = begin_tile(out, "drop_tile", x, z);
    pack_end(&p);
}

static void pack_grid(const packer *outer, const wind_grid *grid)
{
    packer p = pack_map(outer, 7);
    put_unsigned(&p, "tick", grid->tick);
    put_float(&p, "x", grid->x_m);
    put_float(&p, "z", grid->z_m);
    put_float(&p, "cell_m", grid->cell_m);
    put_unsigned(&p, "columns", grid->columns);
    put_unsigned(&p, "rows", grid->rows);
    put_bin(&p, "winds", grid->winds_m_s, sizeof(float) * 2 * grid->columns * grid->rows);
}

static void pack_record(packer *p, const tree_record *record)
{
    msgpack_pack_array(&p->raw, 5 + (size_t)record->pose.over_lean);
    msgpack_pack_uint64(&p->raw, record->tree);
    msgpack_pack_float(&p->raw, record->pose.detail);
    pack_bin(p, record->pose.winds_m_s, sizeof record->pose.winds_m_s);
    pack_bin(p, record->pose.bends, record->joint_count * sizeof(vec3));
    msgpack_pack_array(&p->raw, record->limb_count);
    for (uint32_t i = 0; i < record->limb_count; i++) {
        const limb_record *limb = &record->limbs[i];
        msgpack_pack_array(&p->raw, 3);
        msgpack_pack_uint32(&p->raw, limb->limb);
        msgpack_pack_float(&p->raw, limb->weight);
        pack_bin(p, limb->hinges, limb->leaf_count * sizeof(leaf_hinge));
    }
    if (record->pose.over_lean)
        msgpack_pack_true(&p->raw);
}

static packer begin_frame(buffer *out, const char *type, const frame *f, const frame *last)
{
    packer p = pack_begin(out, type);
    put_unsigned(&p, "frame", f->number);
    put_unsigned(&p, "tick", f->tick);
    if (!last || last->tolerance_px != f->tolerance_px)
        put_float(&p, "tolerance_px", f->tolerance_px);
    if (!last || last->wind_speed_m_s != f->wind_speed_m_s)
        put_float(&p, "wind_speed", f->wind_speed_m_s);
    if (!last || last->wind_direction_deg != f->wind_direction_deg)
        put_float(&p, "wind_direction", f->wind_direction_deg);
    if (!last || last->leaves != f->leaves)
        put_word(&p, "leaves", WIRE_LEAF_MODES, (int)f->leaves);
    if (f->pin_excess_m > 0)
        put_float(&p, "pin_excess_m", f->pin_excess_m);
    if (f->missing_share > 0)
        put_float(&p, "missing_share", f->missing_share);
    if (f->autumn_share > 0)
        put_float(&p, "autumn", f->autumn_share);
    if (f->falling_count)
        put_bin(&p, "falling", f->falling, f->falling_count * sizeof *f->falling);
    return p;
}

void wire_write_compact_frame(buffer *out, const frame *header, const frame *last, bytes bits)
{
    packer p = begin_frame(out, "frame", header, last);
    put_bin(&p, "compact", bits.data, bits.size);
    pack_end(&p);
}

static void write_records(buffer *out, const char *type, const frame *f)
{
    packer p = begin_frame(out, type, f, NULL);
    put_array(&p, "grids", f->grid_count);
    for (uint32_t i = 0; i < f->grid_count; i++)
        pack_grid(&p, &f->grids[i]);
    put_array(&p, "trees", f->record_count);
    for (uint32_t i = 0; i < f->record_count; i++)
        pack_record(&p, &f->records[i]);
    pack_end(&p);
}

void wire_write_frame(buffer *out, const frame *f)
{
    write_records(out, "frame", f);
}

void wire_write_pushed(buffer *out, const frame *f)
{
    write_records(out, "pushed", f);
}

void wire_write_part(buffer *out, bytes slice, bool last, bool background)
{
    packer p = pack_begin(out, "part");
    put_flag(&p, "last", last);
    if (background)
        put_flag(&p, "background", true);
    put_bin(&p, "bytes", slice.data, slice.size);
    pack_end(&p);
}
