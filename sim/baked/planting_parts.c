/* The trees that a scene lists, and the stands that it scatters. */
#include <inttypes.h>
#include <string.h>

#include "sim/baked/parts.h"

/* A stand may reach beyond the scene's limit by half of its size. */
#define FARTHEST_M (4 * SCENE_REACH_M)

enum {
    TREES_A_PART = 1 << 16,
    MOST_KINDS = 1 << 12,
};

_Static_assert(sizeof(placement) == 48, "the format holds these rows");

static void write_stand(const scatter *stand, uint64_t first_id, buffer *out)
{
    buffer content = {0};
    packer p = pack_begin(&content, "stand");
    put_unsigned(&p, "scatter", SCATTER_VERSION);
    put_unsigned(&p, "seed", stand->seed);
    put_unsigned(&p, "first_id", first_id);
    put_unsigned(&p, "count", stand->count);
    put_float(&p, "x", stand->centre_x_m);
    put_float(&p, "z", stand->centre_z_m);
    put_float(&p, "width", stand->width_m);
    put_float(&p, "depth", stand->depth_m);
    put_float(&p, "clearing", stand->clearing_m);
    PUT_TABLE(&p, "kinds", stand->kinds, stand->kind_count);
    part_end(&p, out);
}

void planting_parts_write(const scene *s, buffer *out)
{
    const planting_record *r = s->planted;
    for (size_t first = 0; first < r->tree_count; first += TREES_A_PART) {
        const size_t count = r->tree_count - first < TREES_A_PART ? r->tree_count - first : TREES_A_PART;
        placement *trees = NEW(placement, count);
        for (size_t i = 0; i < count; i++)
            trees[i] = s->trees[r->trees[first + i]];
        buffer content = {0};
        packer p = pack_begin(&content, "trees");
        PUT_TABLE(&p, "trees", trees, count);
        part_end(&p, out);
        memory_free(trees);
    }
    for (size_t i = 0; i < r->stand_count; i++)
        write_stand(&r->stands[i], r->first_ids[i], out);
}

static bool check_kind(const fields *f, const scene *s, const placement *tree)
{
    if (tree->model >= s->model_count)
        return fields_fail(f, "a tree has model %u, of only %u", tree->model, s->model_count);
    return floats_check(f, "a scale", &tree->scale, 1, 1e-4f, 1e4f) &&
           floats_check(f, "an exposure", &tree->exposure, 1, 0, 1e4f);
}

bool trees_part_read(const fields *f, const scene *s, baked_planting *p)
{
    const bytes table = field_bin(f, "trees", sizeof(placement), TREES_A_PART);
    for (size_t at = 0; at < table.size && fields_ok(f); at += sizeof(placement)) {
        placement tree;
        memcpy(&tree, table.data + at, sizeof tree);
        if (!rotation_is_unit(tree.rotation))
            return fields_fail(f, "the rotation of tree %" PRIu64 " is not of length 1", tree.id);
        check_kind(f, s, &tree);
        floats_check(f, "a position", &tree.position_m, 3, -FARTHEST_M, FARTHEST_M);
        LIST_PUSH(p->trees, tree);
        p->total++;
    }
    return fields_ok(f);
}

bool stand_part_read(const fields *f, const scene *s, baked_planting *p)
{
    scatter stand = {.seed = field_unsigned(f, "seed", UINT64_MAX)};
    field_integer(f, "scatter", SCATTER_VERSION, SCATTER_VERSION);
    stand.count = (uint32_t)field_unsigned(f, "count", SCENE_MAX_TREES);
    stand.centre_x_m = (float)field_number(f, "x", -SCENE_REACH_M, SCENE_REACH_M);
    stand.centre_z_m = (float)field_number(f, "z", -SCENE_REACH_M, SCENE_REACH_M);
    stand.width_m = (float)field_number(f, "width", 1, 2 * SCENE_REACH_M);
    stand.depth_m = (float)field_number(f, "depth", 1, 2 * SCENE_REACH_M);
    stand.clearing_m = (float)field_number(f, "clearing", 0, SCENE_REACH_M);
    stand.kinds = table_copy(f, "kinds", sizeof(placement), MOST_KINDS, &stand.kind_count);
    LIST_PUSH(p->stands, stand);
    LIST_PUSH(p->ids, (id_source){.next = field_unsigned(f, "first_id", UINT32_MAX)});
    p->total += stand.count;
    for (uint32_t i = 0; i < stand.kind_count; i++)
        check_kind(f, s, &stand.kinds[i]);
    return stand.kind_count ? fields_ok(f) : fields_fail(f, "it has no kinds of tree");
}

static int by_value(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* A stand's trees skip the ids of listed trees. Returns those in order, for the caller to free. */
static uint64_t *skip_listed_ids(baked_planting *p)
{
    const size_t count = p->stands.count ? p->trees.count : 0;
    uint64_t *taken = NEW(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        taken[i] = p->trees.items[i].id;
    qsort(taken, count, sizeof *taken, by_value);
    size_t passed = 0;
    LIST_EACH(id_source, ids, p->ids) {
        while (passed < count && taken[passed] < ids->next)
            passed++;
        *ids = (id_source){taken + passed, count - passed, ids->next};
    }
    return taken;
}

bool baked_planting_plant(baked_planting *p, scene *s, const parallel *workers, error *err)
{
    uint64_t *taken = skip_listed_ids(p);
    scene_plant(s,
                &(planting){p->trees.items, p->trees.count, p->stands.items, p->stands.count, p->ids.items},
                workers);
    memory_free(taken);
    for (uint32_t i = 0; i < s->tree_count; i++)
        if (scene_find_tree(s, s->trees[i].id) != i)
            return error_set(err, "two of its trees have the id %" PRIu64, s->trees[i].id);
    return s->tree_count || error_set(err, "it has no trees");
}

void baked_planting_free(baked_planting *p)
{
    LIST_EACH(scatter, stand, p->stands)
        memory_free(stand->kinds);
    FREE_ALL(p->trees.items, p->stands.items, p->ids.items);
}
