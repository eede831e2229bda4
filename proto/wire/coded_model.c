#include "proto/wire/coded_model.h"

#include <string.h>

#include "proto/base/heap.h"
#include "proto/wire/coded_leaves.h"
#include "proto/wire/coded_wood.h"
#include "proto/wire/read_stream.h"

#define POINT_ERROR_M 0.001f
#define LEAN_ERROR_M 0.003f

table_layout model_table_layout(model_table table)
{
    static const table_layout layouts[MODEL_TABLES] = {
        {"joints", sizeof(skeleton_joint), SKELETON_MAX_JOINTS},
        {"leaves", sizeof(skeleton_leaf), SKELETON_MAX_LEAVES},
        {"packing", sizeof(joint_packing), SKELETON_MAX_JOINTS},
        {"limbs", sizeof(skeleton_limb), SKELETON_MAX_LEAVES},
        {"binds", sizeof(joint_bind), SKELETON_MAX_JOINTS},
        {"nodes", sizeof(cage_node), SKELETON_MAX_JOINTS},
        {"vertices", sizeof(cage_vertex), CAGE_MAX_VERTICES},
        {"triangles", 3 * sizeof(uint32_t), CAGE_MAX_TRIANGLES},
        {"edges", 2 * sizeof(uint32_t), CAGE_MAX_EDGES},
    };
    return layouts[table];
}

typedef struct table_rows {
    const void *rows;
    uint32_t count;
} table_rows;

static table_rows rows_of(const skeleton *s, model_table table)
{
    const cage soft = s->cage ? *s->cage : (cage){0};
    const table_rows all[MODEL_TABLES] = {
        {s->joints, s->joint_count},        {s->leaves, s->leaf_count},
        {s->packing, s->joint_count},       {s->limbs, s->limb_count},
        {s->binds, s->joint_count},         {soft.nodes, s->joint_count},
        {soft.vertices, soft.vertex_count}, {soft.triangles, soft.triangle_count},
        {soft.edges, soft.edge_count}};
    return all[table].rows ? all[table] : (table_rows){0};
}

/* Zeroed, or NULL with the coder faulty. */
static void *make_rows(range_coder *c, buffer *tables, model_table table, uint32_t count)
{
    const table_layout layout = model_table_layout(table);
    c->faulty |= count > layout.most_rows;
    const size_t size = (size_t)count * layout.row_bytes;
    uint8_t *rows = c->faulty || count == 0 ? NULL : buffer_extend(&tables[table], size);
    c->faulty |= count > 0 && !rows;
    return rows ? memset(rows, 0, size) : NULL;
}

/* Each word as its difference from the one above it. */
static void code_exact_table(range_coder *c, const skeleton *from, buffer *tables, model_table table)
{
    const table_rows wanted = from ? rows_of(from, table) : (table_rows){0};
    const size_t columns = model_table_layout(table).row_bytes / sizeof(uint32_t);
    const uint32_t count = code_bits(c, wanted.count, 32);
    uint32_t *words = make_rows(c, tables, table, count);
    if (!words)
        return;
    if (wanted.rows)
        memcpy(words, wanted.rows, tables[table].size);
    for (size_t column = 0; column < columns; column++) {
        number_odds odds = {0};
        uint32_t above = 0;
        for (size_t at = column; at < count * columns && !c->faulty; at += columns)
            above = words[at] = above + (uint32_t)code_integer(c, &odds, (int32_t)(words[at] - above));
    }
}

static void code_rounded_tables(range_coder *c, const skeleton *from, buffer *tables)
{
    skeleton out = {0};
    out.joint_count = code_bits(c, from ? from->joint_count : 0, 32);
    out.leaf_count = code_bits(c, from ? from->leaf_count : 0, 32);
    out.joints = make_rows(c, tables, TABLE_JOINTS, out.joint_count);
    out.leaves = make_rows(c, tables, TABLE_LEAVES, out.leaf_count);
    out.packing = make_rows(c, tables, TABLE_PACKING, out.joint_count);
    coded_segment *segments =
        c->faulty || !out.joints ? NULL : memory_try_zeroed(out.joint_count, sizeof *segments);
    c->faulty |= !segments;
    if (!c->faulty)
        code_wood(c, from, &out, segments);
    if (!c->faulty)
        code_leaves(c, from, &out, segments);
    memory_free(segments);
}

static bool code_tables(range_coder c, const skeleton *from, bool rounded, buffer *tables)
{
    rounded = code_bits(&c, rounded, 1);
    if (rounded)
        code_rounded_tables(&c, from, tables);
    for (int table = rounded ? TABLE_LIMBS : 0; table < MODEL_TABLES; table++)
        code_exact_table(&c, from, tables, (model_table)table);
    return coder_finish(&c);
}

static bool try_write(buffer *out, const skeleton *s, bool rounded)
{
    const size_t start = out->size;
    buffer tables[MODEL_TABLES] = {0};
    const bool written = code_tables(coder_for_writing(out), s, rounded, tables);
    for (int table = 0; table < MODEL_TABLES; table++)
        buffer_free(&tables[table]);
    out->size = written ? out->size : start;
    return written;
}

void coded_model_write(buffer *out, const skeleton *s)
{
    /* Rounding fails for a value that is too many steps from its guess. */
    if (!(coded_wood_suits(s) && try_write(out, s, true)) && !try_write(out, s, false))
        out->failed = true;
}

bool coded_model_read(const fields *f, buffer tables[MODEL_TABLES])
{
    const bytes coded = wire_coded_bytes(f);
    return fields_ok(f) && (code_tables(coder_for_reading(coded), NULL, false, tables) ||
                            fields_fail(f, "a coded model is damaged, or too large for the memory"));
}

float coded_wood_error_m(const skeleton *s, float scale, float wind_m_s)
{
    const float load_share = pose_load(&s->air, (vec3){wind_m_s, 0, 0}).x /
                             pose_load(&s->air, (vec3){CODED_LEAN_WIND_M_S, 0, 0}).x;
    return CODED_TILE_ERROR_M + (s->cage ? 0.0f : scale * (POINT_ERROR_M + LEAN_ERROR_M * load_share));
}

float coded_leaf_error_m(const skeleton *s, uint32_t leaf)
{
    return CODED_LEAF_ERROR_SHARE * hypotf(s->leaves[leaf].length_m, 0.5f * s->leaves[leaf].width_m);
}
