/* A model message, checked so that nothing which poses it can read out of bounds. */

#include "proto/base/heap.h"
#include "proto/wire/coded_model.h"
#include "proto/wire/finite_check.h"
#include "proto/wire/layout.h"
#include "proto/wire/read_stream.h"

static bool check_joints(const fields *f, skeleton *s)
{
    for (uint32_t i = 0; i < s->joint_count; i++) {
        const skeleton_joint *joint = &s->joints[i];
        if (joint->parent < -1 || joint->parent >= (int32_t)i || joint->zone >= SKELETON_ZONES ||
            joint->level >= SKELETON_MAX_LEVELS || joint->level + 1 < s->level_count ||
            !TAIL_IS_TAME(skeleton_joint, joint, base_m))
            return fields_fail(f, "joint %u of a model is out of order or out of range", i);
        for (uint32_t level = s->level_count; level < joint->level; level++)
            s->level_end[level] = i;
        s->level_count = joint->level + 1;
        s->level_end[joint->level] = i + 1;
    }
    return s->joint_count > 0 || fields_fail(f, "a model has no joints");
}

static bool check_leaves(const fields *f, const skeleton *s)
{
    for (uint32_t i = 0; i < s->leaf_count; i++)
        if (s->leaves[i].joint >= s->joint_count || !TAIL_IS_TAME(skeleton_leaf, &s->leaves[i], position_m))
            return fields_fail(f, "leaf %u of a model is out of range", i);
    for (uint32_t i = 0; i < s->limb_count; i++)
        if ((uint64_t)s->limbs[i].first_leaf + s->limbs[i].leaf_count > s->leaf_count)
            return fields_fail(f, "limb %u of a model has leaves that the model lacks", i);
    return true;
}

static bool check_packing(const fields *f, skeleton *s, size_t count)
{
    if (count != 0 && count != s->joint_count)
        return fields_fail(f, "a model's packing is not for each of its joints");
    for (uint32_t i = 0; i < count; i++) {
        const joint_packing *p = &s->packing[i];
        uint32_t *branches = &s->level_branches[s->joints[i].level];
        if (p->branch < -1 || p->branch >= (int32_t)count || !TAIL_IS_TAME(joint_packing, p, branch_bend_m))
            return fields_fail(f, "the packing of joint %u of a model is out of range", i);
        if (p->branch >= (int32_t)*branches)
            *branches = (uint32_t)p->branch + 1;
    }
    return true;
}

/* Points `names`, which has room for one a joint, into the skeleton's. */
static bool check_rig(const fields *f, const skeleton *s, size_t bind_count, const char **names)
{
    if (bind_count != s->joint_count ||
        !words_are_tame(s->binds, bind_count * (sizeof *s->binds / sizeof(float))))
        return fields_fail(f, "a model's binds are not finite, or not for each of its joints");
    const char *at = s->names, *end = at + s->names_size;
    for (uint32_t i = 0; at && i < s->joint_count; i++) {
        names[i] = at;
        at = memchr(at, 0, (size_t)(end - at));
        at = at ? at + 1 : NULL;
    }
    return at == end || fields_fail(f, "a model's names are not one for each of its joints");
}

static bool tie_is_within(const cage_tie *tie, uint32_t joints)
{
    for (int k = 0; k < 4; k++)
        if (tie->weights[k] != 0 && tie->joints[k] >= joints)
            return false;
    return words_are_tame(tie->weights, 4);
}

static bool all_are_below(const uint32_t *numbers, size_t count, uint32_t end)
{
    while (count > 0 && numbers[count - 1] < end)
        count--;
    return count == 0;
}

static bool check_cage(const fields *f, const skeleton *s)
{
    const cage *c = s->cage;
    for (uint32_t i = 0; i < s->joint_count; i++)
        if (!tie_is_within(&c->nodes[i].coarser, i) || !TAIL_IS_TAME(cage_node, &c->nodes[i], lean))
            return fields_fail(f, "node %u of a model is out of order or out of range", i);
    for (uint32_t i = 0; i < c->vertex_count; i++)
        if (!tie_is_within(&c->vertices[i].tie, s->joint_count) ||
            !words_are_tame(&c->vertices[i].position_m, 3))
            return fields_fail(f, "vertex %u of a model is out of range", i);
    return (all_are_below(c->triangles, 3 * (size_t)c->triangle_count, c->vertex_count) &&
            all_are_below(c->edges, 2 * (size_t)c->edge_count, s->joint_count)) ||
           fields_fail(f, "a model's triangles or edges name points that it lacks");
}

static uint32_t rows_in(const bytes *tables, model_table table)
{
    return (uint32_t)(tables[table].size / model_table_layout(table).row_bytes);
}

static void place_cage(const fields *f, const bytes *tables, uint8_t **room, wire_model *model)
{
    if (rows_in(tables, TABLE_NODES) != model->skeleton.joint_count) {
        fields_fail(f, "a model's nodes are not one for each of its joints");
        return;
    }
    cage *c = model->skeleton.cage = &model->cage;
    *c = (cage){(float)field_number(f, "yield_load", 1e-6, 1e18), rows_in(tables, TABLE_VERTICES),
                rows_in(tables, TABLE_TRIANGLES), .edge_count = rows_in(tables, TABLE_EDGES)};
    c->nodes = place_at(room, tables[TABLE_NODES]);
    c->vertices = place_at(room, tables[TABLE_VERTICES]);
    c->triangles = place_at(room, tables[TABLE_TRIANGLES]);
    c->edges = place_at(room, tables[TABLE_EDGES]);
    check_cage(f, &model->skeleton);
}

static void read_air(const fields *f, skeleton *s)
{
    s->air = (skeleton_air){
        .streamline_m_s = (float)field_number(f, "streamline_m_s", 1e-6, 1e12),
        .leaf_yield_m_s = (float)field_number(f, "leaf_yield_m_s", 1e-6, 1e12),
        .flutter_onset_m_s = (float)field_number(f, "flutter_onset_m_s", 0, 1e12),
        .flutter_rad = (float)field_number(f, "flutter_rad", 0, 100),
    };
    s->leaf_drag_share = field(f, "leaf_drag_share") ? (float)field_number(f, "leaf_drag_share", 0, 1) : 0.0f;
    const bytes exposure = field_bin(f, "zone_exposure", sizeof s->zone_exposure, 1);
    memcpy(s->zone_exposure, exposure.data, exposure.size);
    if (exposure.size == 0 || !words_are_tame(s->zone_exposure, SKELETON_ZONES))
        fields_fail(f, "\"zone_exposure\" must hold %d finite floats", SKELETON_ZONES);
}

static float reach_m_of(const skeleton *s)
{
    float reach_m = 0;
    for (uint32_t i = 0; i < s->joint_count; i++)
        reach_m = maxf(reach_m, vec3_length(s->joints[i].tip_m) + s->joints[i].base_radius_m);
    for (uint32_t i = 0; i < s->leaf_count; i++)
        reach_m = maxf(reach_m, vec3_length(s->leaves[i].position_m) + s->leaves[i].length_m);
    return reach_m;
}

/* `kind` is -1 for a model of which the client is told only that it exists. */
static wire_model *assemble(const fields *f, uint32_t id, int kind, const bytes *tables)
{
    const bytes names = kind >= 0 && field(f, "names") ? field_bin(f, "names", 1, UINT32_MAX) : (bytes){0};
    const size_t index_size = rows_in(tables, TABLE_BINDS) * sizeof(char *);
    size_t size = sizeof(wire_model) + index_size + names.size;
    for (int table = 0; table < MODEL_TABLES; table++)
        size += tables[table].size;
    wire_model *model = memory_try(size);
    if (!model) {
        fields_fail(f, "out of memory for a model");
        return NULL;
    }
    *model = (wire_model){.id = id};
    field_optional_text(f, "species", model->species, sizeof model->species);
    skeleton *s = &model->skeleton;
    uint8_t *room = (uint8_t *)(model + 1) + index_size;
    s->joints = place_at(&room, tables[TABLE_JOINTS]);
    s->leaves = place_at(&room, tables[TABLE_LEAVES]);
    s->limbs = place_at(&room, tables[TABLE_LIMBS]);
    s->packing = tables[TABLE_PACKING].size ? place_at(&room, tables[TABLE_PACKING]) : NULL;
    s->joint_count = rows_in(tables, TABLE_JOINTS);
    s->leaf_count = rows_in(tables, TABLE_LEAVES);
    s->limb_count = rows_in(tables, TABLE_LIMBS);
    if (kind >= 0 && check_joints(f, s) && check_leaves(f, s) &&
        check_packing(f, s, rows_in(tables, TABLE_PACKING)))
        read_air(f, s);
    if (kind == MODEL_SOFT && fields_ok(f))
        place_cage(f, tables, &room, model);
    if (names.size && fields_ok(f)) {
        s->binds = place_at(&room, tables[TABLE_BINDS]);
        s->names = place_at(&room, names);
        s->names_size = (uint32_t)names.size;
        model->joint_names = (const char **)(model + 1);
        check_rig(f, s, rows_in(tables, TABLE_BINDS), model->joint_names);
    }
    model->reach_m = reach_m_of(s);
    if (fields_ok(f))
        return model;
    memory_free(model);
    return NULL;
}

static bytes find_table(const fields *f, int kind, model_table table)
{
    const table_layout layout = model_table_layout(table);
    const bool is_there = table == TABLE_PACKING ? field(f, "packing") != NULL
                          : table == TABLE_BINDS ? field(f, "names") != NULL
                                                 : table < TABLE_NODES || kind == MODEL_SOFT;
    return is_there ? field_bin(f, layout.key, layout.row_bytes, layout.most_rows) : (bytes){0};
}

wire_model *wire_read_model(const fields *f, uint32_t id)
{
    const bool is_coded = field(f, "coded");
    int kind = value_word(field_needed(f, "kind"), WIRE_MODEL_KINDS);
    /* A client that did not ask for soft plants is told only that the model is one. */
    kind = kind == MODEL_SOFT && !is_coded && !field(f, "nodes") ? -1 : kind;
    buffer decoded[MODEL_TABLES] = {0};
    bytes tables[MODEL_TABLES] = {0};
    if (kind >= 0 && is_coded)
        coded_model_read(f, decoded);
    for (int table = 0; kind >= 0 && table < MODEL_TABLES; table++)
        tables[table] = is_coded ? (bytes){decoded[table].data, decoded[table].size}
                                 : find_table(f, kind, (model_table)table);
    wire_model *model = fields_ok(f) ? assemble(f, id, kind, tables) : NULL;
    for (int table = 0; table < MODEL_TABLES; table++)
        buffer_free(&decoded[table]);
    return model;
}
