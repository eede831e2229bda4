#include "proto/wire/read_stream.h"

#include <float.h>

#include "proto/wire/finite_check.h"
#include "proto/wire/layout.h"

enum {
    GRID_MAX_NODES = 4096, /* along an edge */
};

/* A frame is read twice: with no memory, to learn how much it needs, and then into one block. */
typedef struct arena {
    uint8_t *data;
    size_t size;
} arena;

static void *arena_take(arena *a, size_t size)
{
    void *start = a->data ? a->data + a->size : NULL;
    a->size += (size + 7) / 8 * 8;
    return start;
}

static void *keep_floats(const fields *f, arena *a, bytes floats)
{
    void *copy = arena_take(a, floats.size);
    if (copy && !words_are_tame(memcpy(copy, floats.data, floats.size), floats.size / sizeof(float)))
        fields_fail(f, "a frame holds a number that is not finite");
    return copy;
}

static wind_grid read_grid(const fields *outer, const wire_value *v, arena *a)
{
    const fields f = value_map(outer, v, "grids");
    wind_grid grid = {.tick = field_unsigned(&f, "tick", UINT64_MAX)};
    grid.x_m = (float)field_number(&f, "x", -1e9, 1e9);
    grid.z_m = (float)field_number(&f, "z", -1e9, 1e9);
    grid.cell_m = (float)field_number(&f, "cell_m", 1e-3, 1e9);
    grid.columns = (uint32_t)field_integer(&f, "columns", 2, GRID_MAX_NODES);
    grid.rows = (uint32_t)field_integer(&f, "rows", 2, GRID_MAX_NODES);
    const bytes winds = field_bin(&f, "winds", 2 * sizeof(float) * grid.columns * grid.rows, 1);
    if (winds.size == 0)
        fields_fail(&f, "a wind grid has no winds");
    grid.winds_m_s = keep_floats(&f, a, winds);
    return grid;
}

static limb_record read_limb(const fields *f, const wire_value *v, arena *a)
{
    const msgpack_object_array items = value_array(f, v, "limb", 3, UINT16_MAX);
    if (items.size == 0)
        return (limb_record){0};
    const bytes hinges = value_bin(f, &items.ptr[2], "hinges", sizeof(leaf_hinge), SKELETON_MAX_LEAVES);
    return (limb_record){
        .limb = (uint32_t)value_unsigned(f, &items.ptr[0], "limb", UINT32_MAX),
        .weight = (float)value_number(f, &items.ptr[1], "weight", 0, 1),
        .leaf_count = (uint32_t)(hinges.size / sizeof(leaf_hinge)),
        .hinges = keep_floats(f, a, hinges),
    };
}

static void read_record(const fields *f, const wire_value *v, arena *a, tree_record *record)
{
    const msgpack_object_array items = value_array(f, v, "record", 5, UINT16_MAX);
    if (items.size == 0)
        return;
    *record = (tree_record){.tree = value_unsigned(f, &items.ptr[0], "tree", UINT64_MAX)};
    record->pose.detail = (float)value_number(f, &items.ptr[1], "detail", 0, SKELETON_MAX_LEVELS);
    const bytes winds = value_bin(f, &items.ptr[2], "winds", sizeof record->pose.winds_m_s, 1);
    if (winds.size == 0 || !words_are_tame(winds.data, winds.size / sizeof(float)))
        fields_fail(f, "a record must hold %d finite winds", SKELETON_ZONES);
    memcpy(record->pose.winds_m_s, winds.data, winds.size);
    const bytes bends = value_bin(f, &items.ptr[3], "bends", sizeof(vec3), SKELETON_MAX_JOINTS);
    record->joint_count = (uint32_t)(bends.size / sizeof(vec3));
    record->pose.bends = keep_floats(f, a, bends);
    /* Only in a `pushed` message. */
    record->pose.over_lean = items.size > 5 && wire_message_type(f) == MESSAGE_PUSHED;
    record->pose.joint_count = record->pose.over_lean ? record->joint_count : 0;

    const msgpack_object_array limb_items = value_array(f, &items.ptr[4], "limbs", 0, SKELETON_MAX_LEAVES);
    limb_record *limbs = arena_take(a, limb_items.size * sizeof *limbs);
    for (uint32_t i = 0; i < limb_items.size; i++) {
        const limb_record limb = read_limb(f, &limb_items.ptr[i], a);
        if (limbs)
            limbs[i] = limb;
    }
    record->limb_count = limb_items.size;
    record->limbs = limbs;
}

static bool read_contents(const fields *f, arena *a, frame *out)
{
    const msgpack_object_array grid_items = value_array(f, field_needed(f, "grids"), "grids", 0, 16);
    wind_grid *grids = arena_take(a, grid_items.size * sizeof *grids);
    for (uint32_t i = 0; i < grid_items.size; i++) {
        const wind_grid grid = read_grid(f, &grid_items.ptr[i], a);
        if (grids)
            grids[i] = grid;
    }
    const msgpack_object_array items = value_array(f, field_needed(f, "trees"), "trees", 0, WIRE_MAX_VALUES);
    tree_record *records = arena_take(a, items.size * sizeof *records), unkept;
    for (uint32_t i = 0; i < items.size && fields_ok(f); i++)
        read_record(f, &items.ptr[i], a, records ? &records[i] : &unkept);
    out->grid_count = grid_items.size;
    out->grids = grids;
    out->record_count = items.size;
    out->records = records;
    return fields_ok(f);
}

static float number_or(const fields *f, const char *key, double low, double high, const float *last)
{
    return last && !field(f, key) ? *last : (float)field_number(f, key, low, high);
}

bool wire_read_frame_header(const fields *f, const frame *last, frame *out)
{
    const int leaves = value_word(field(f, "leaves"), WIRE_LEAF_MODES);
    *out = (frame){
        .number = field_unsigned(f, "frame", UINT64_MAX),
        .tick = field_unsigned(f, "tick", UINT64_MAX),
        .tolerance_px = number_or(f, "tolerance_px", 0, INFINITY, last ? &last->tolerance_px : NULL),
        .wind_speed_m_s = number_or(f, "wind_speed", 0, FLT_MAX, last ? &last->wind_speed_m_s : NULL),
        .wind_direction_deg =
            number_or(f, "wind_direction", -FLT_MAX, FLT_MAX, last ? &last->wind_direction_deg : NULL),
        .missing_share = field(f, "missing_share") ? (float)field_number(f, "missing_share", 0, 1) : 0.0f,
        .leaves = leaves >= 0                   ? (leaf_mode)leaves
                  : last && !field(f, "leaves") ? last->leaves
                                                : LEAVES_AUTOMATIC,
    };
    return fields_ok(f);
}

bool wire_read_frame(const fields *f, buffer *storage, frame *out)
{
    arena needed = {0};
    if (!wire_read_frame_header(f, NULL, out) || !read_contents(f, &needed, out))
        return false;
    storage->size = 0;
    arena block = {.data = buffer_extend(storage, needed.size)};
    return block.data ? read_contents(f, &block, out) : fields_fail(f, "out of memory for a frame");
}

bool wire_record_fits(const tree_record *record, const skeleton *s)
{
    for (uint32_t i = 0; i < record->limb_count; i++) {
        const limb_record *limb = &record->limbs[i];
        if (limb->limb >= s->limb_count || limb->leaf_count != s->limbs[limb->limb].leaf_count)
            return false;
    }
    if (record->pose.over_lean)
        return record->joint_count <= s->joint_count &&
               (record->pose.detail == 0 || record->joint_count >= s->level_end[0]);
    return record->joint_count == pose_streamed_joints(s, record->pose.detail);
}
