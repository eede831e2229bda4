/* From a file's cylinders to trees: links are checked, roots found, and each tree stood upright. */
#include "sim/import/scan/scan.h"

#include <inttypes.h>

#include "proto/base/id_map.h"
#include "proto/base/random.h"
#include "sim/import/scan/cylinders.h"
#include "sim/model/raw_tree.h"

#define THINNEST_M 1e-4f

typedef struct kin {
    int32_t parent, first_child, next_sibling;
    int32_t piece;
    double carried_m3;
    bool reached;
} kin;

typedef struct linker {
    cylinder_list *list;
    const cylinder *rows;
    kin *kin;
    LIST(int32_t) order; /* parents first, and one root's all together */
    up_axis up;
} linker;

static uint64_t key_of(const cylinder *c, int64_t id)
{
    return random_seeded(c->tree, (uint64_t)id).state;
}

static bool index_ids(const linker *l, id_map *ids)
{
    const cylinder_list *list = l->list;
    LIST_EACH(cylinder, c, list->rows) {
        const cylinder *twin = id_map_get(ids, key_of(c, c->id));
        if (twin)
            return error_at(list->err, list->path, c->line,
                            "cylinder %" PRId64
                            " is also on line %d; give each its own id, or name the column that tells trees "
                            "apart with \"columns: {tree: NAME}\"",
                            c->id, twin->line);
        if (c->parent == c->id)
            return error_at(list->err, list->path, c->line,
                            "%s %" PRId64
                            " is its own parent; give it the one that bears it, or -1 if it is the root",
                            list->noun, c->id);
        if (c->radius_m < 0 || c->length_m < 0)
            return error_at(list->err, list->path, c->line,
                            "%s %" PRId64 " has a size below 0; correct it, or remove it", list->noun, c->id);
        id_map_put(ids, key_of(c, c->id), c);
    }
    return true;
}

static bool find_parents(linker *l)
{
    cylinder_list *list = l->list;
    id_map ids = {0};
    bool ok = index_ids(l, &ids);
    for (size_t i = 0; ok && i < list->rows.count; i++) {
        const cylinder *c = &l->rows[i],
                       *parent = c->parent == NO_CYLINDER ? NULL : id_map_get(&ids, key_of(c, c->parent));
        l->kin[i] = (kin){parent ? (int32_t)(parent - l->rows) : -1, -1, -1, .piece = -1};
        if (parent || c->parent == NO_CYLINDER || c->parent == 0)
            continue;
        if (list->parents_complete || c->is_point)
            ok = error_at(list->err, list->path, c->line,
                          "%s %" PRId64 " has parent %" PRId64 ", which is missing; export the file again",
                          list->noun, c->id, c->parent);
        else
            notes_warn(
                list->said, list->path, c->line,
                "cylinder %" PRId64 " has parent %" PRId64
                ", which is missing, so it hangs on the nearest wood; add that row, or correct the parent",
                c->id, c->parent);
    }
    id_map_free(&ids);
    return ok;
}

static bool is_wood(const linker *l, int32_t index)
{
    return !l->rows[index].is_point || l->kin[index].parent >= 0;
}

static const double *base_of(const linker *l, int32_t index)
{
    const cylinder *c = &l->rows[index];
    return !c->is_point               ? c->base_m
           : l->kin[index].parent < 0 ? c->tip_m
                                      : l->rows[l->kin[index].parent].tip_m;
}

static double volume_m3(const linker *l, int32_t index)
{
    const cylinder *c = &l->rows[index];
    const double *base_m = base_of(l, index);
    const double length_m =
        isnan(c->length_m)
            ? hypot(hypot(c->tip_m[0] - base_m[0], c->tip_m[1] - base_m[1]), c->tip_m[2] - base_m[2])
            : c->length_m;
    return PI * c->radius_m * c->radius_m * length_m;
}

static void add_descendants(linker *l, int32_t root)
{
    size_t next = l->order.count;
    LIST_PUSH(l->order, root);
    for (; next < l->order.count; next++) {
        l->kin[l->order.items[next]].reached = true;
        for (int32_t child = l->kin[l->order.items[next]].first_child; child >= 0;
             child = l->kin[child].next_sibling)
            LIST_PUSH(l->order, child);
    }
}

/* What no root leads to hangs from a loop. */
static bool weigh_families(linker *l)
{
    const int32_t count = (int32_t)l->list->rows.count;
    for (int32_t i = count - 1; i >= 0; i--)
        if (l->kin[i].parent >= 0) {
            l->kin[i].next_sibling = l->kin[l->kin[i].parent].first_child;
            l->kin[l->kin[i].parent].first_child = i;
        }
    for (int32_t i = 0; i < count; i++)
        if (l->kin[i].parent < 0)
            add_descendants(l, i);
    for (int32_t i = 0; i < count; i++) {
        if (l->kin[i].reached)
            continue;
        for (; !l->kin[i].reached; i = l->kin[i].parent)
            l->kin[i].reached = true;
        return error_at(l->list->err, l->list->path, l->rows[i].line,
                        "%s %" PRId64 " descends from itself, in a loop through its parent %" PRId64
                        "; correct the parents",
                        l->list->noun, l->rows[i].id, l->rows[i].parent);
    }
    for (size_t i = l->order.count; i-- > 0;) {
        kin *own = &l->kin[l->order.items[i]];
        own->carried_m3 += volume_m3(l, l->order.items[i]);
        if (own->parent >= 0)
            l->kin[own->parent].carried_m3 += own->carried_m3;
    }
    return true;
}

/* A cylinder with no cylinder under it. */
typedef struct stem {
    int first_line; /* of its tree */
    bool is_orphan;
    double carried_m3;
    int32_t row;
} stem;

static int by_tree_then_weight(const void *left, const void *right)
{
    const stem *a = left, *b = right;
    if (a->first_line != b->first_line || a->is_orphan != b->is_orphan)
        return a->first_line != b->first_line ? a->first_line - b->first_line : a->is_orphan - b->is_orphan;
    return a->carried_m3 != b->carried_m3 ? (a->carried_m3 < b->carried_m3 ? 1 : -1) : a->row - b->row;
}

static stem *list_stems(const linker *l, size_t *count)
{
    stem *stems = NEW(stem, l->list->rows.count);
    id_map firsts = {0};
    for (int32_t i = 0; i < (int32_t)l->list->rows.count; i++) {
        cylinder *c = &l->list->rows.items[i];
        const cylinder *first = id_map_get(&firsts, c->tree);
        if (!first)
            id_map_put(&firsts, c->tree, c);
        if (is_wood(l, i) && (l->kin[i].parent < 0 || !is_wood(l, l->kin[i].parent)))
            stems[(*count)++] = (stem){first ? first->line : c->line, l->kin[i].parent < 0 && c->parent > 0,
                                       l->kin[i].carried_m3, i};
    }
    id_map_free(&firsts);
    qsort(stems, *count, sizeof *stems, by_tree_then_weight);
    return stems;
}

/* Scanners have Z up. A file has Y up if its wood lies mostly that way from its foot. */
static up_axis find_up(const linker *l)
{
    const double *foot_m = base_of(l, l->order.items[0]);
    double rise[3] = {0};
    LIST_EACH(const int32_t, row, l->order)
        for (int k = 1; k < 3; k++)
            rise[k] += volume_m3(l, *row) * (l->rows[*row].tip_m[k] - foot_m[k]);
    if (rise[1] <= 3 * fabs(rise[2]))
        return UP_Z;
    notes_warn(l->list->said, l->list->path, 0,
               "the tree lies along y, which is taken to be up; set \"up: y\" or \"up: z\"");
    return UP_Y;
}

static vec3 from_foot(const linker *l, const double *at_m, const double *foot_m)
{
    const vec3 v = {(float)(at_m[0] - foot_m[0]), (float)(at_m[1] - foot_m[1]), (float)(at_m[2] - foot_m[2])};
    return l->up == UP_Y ? v : (vec3){v.x, v.z, -v.y};
}

static bool is_side(const cylinder *c, const cylinder *parent)
{
    if (!isnan(c->order + parent->order))
        return c->order > parent->order;
    if (!isnan(c->branch + parent->branch))
        return c->branch != parent->branch;
    return parent->extension != NO_CYLINDER && parent->extension != c->id;
}

/* A branch may droop below the scan's first cylinder; the trunk then goes on down that far. */
static bool stand_up(const linker *l, scan_tree *tree)
{
    wood *w = &tree->wood;
    float low_m = 0, high_m = 0, widest_m = 0;
    LIST_EACH(const wood_piece, p, *w) {
        low_m = minf(low_m, minf(p->base_m.y, p->tip_m.y));
        high_m = maxf(high_m, maxf(p->base_m.y, p->tip_m.y));
        widest_m = maxf(widest_m, p->base_radius_m);
    }
    LIST_EACH(wood_piece, p, *w) {
        p->base_m.y = p == w->items && p->tip_m.y >= 0 ? 0 : p->base_m.y - low_m;
        p->tip_m.y -= low_m;
    }
    tree->height_m = high_m - low_m;
    const cylinder_list *list = l->list;
    if (-low_m > 2 * high_m && -low_m > 1)
        return error_at(
            list->err, list->path, tree->line,
            "the tree hangs below its root; check which cylinder has no parent, and which axis is \"up\"");
    if (tree->height_m > SHAPE_MAX_HEIGHT_M)
        return error_at(
            list->err, list->path, tree->line,
            "the tree is %g m tall, over the limit of %g; give the file's unit, as in \"unit: cm\"",
            tree->height_m, SHAPE_MAX_HEIGHT_M);
    if (widest_m > maxf(tree->height_m / 2, 0.5f))
        return error_at(list->err, list->path, tree->line,
                        "the tree is %g m tall, but has a radius of %g m; give the radii's unit, as in "
                        "\"units: {radius: cm}\"",
                        tree->height_m, widest_m);
    return true;
}

/* Of the cylinders in `order`. */
static bool add_tree(linker *l, int line, scan *out)
{
    const int32_t root = l->order.items[0];
    const double *foot_m = base_of(l, root);
    if (l->up == UP_FOUND)
        l->up = find_up(l);
    scan_tree tree = {.east_m = foot_m[0], .north_m = l->up == UP_Y ? -foot_m[2] : foot_m[1], .line = line};
    if (l->list->species.items)
        tree.species = l->list->species.items[root];
    for (size_t i = 0; i < l->order.count; i++) {
        const int32_t index = l->order.items[i], parent = l->kin[index].parent;
        const cylinder *c = &l->rows[index];
        const float radius_m = maxf(c->radius_m, THINNEST_M);
        l->kin[index].piece = (int32_t)i;
        LIST_PUSH(tree.wood,
                  (wood_piece){parent < 0 ? -1 : l->kin[parent].piece,
                               parent >= 0 && is_side(c, &l->rows[parent]),
                               from_foot(l, base_of(l, index), foot_m), from_foot(l, c->tip_m, foot_m),
                               radius_m, radius_m, (float)volume_m3(l, index)});
    }
    out->cylinder_count += tree.wood.count;
    const bool ok = stand_up(l, &tree);
    float top_m = 0;
    LIST_EACH(const wood_piece, piece, tree.wood)
        top_m = maxf(top_m, piece->tip_m.y);
    if (ok && top_m >= SHAPE_MIN_HEIGHT_M) {
        wood_join(&tree.wood);
        LIST_PUSH(out->trees, tree);
        return true;
    }
    if (ok)
        notes_warn(l->list->said, l->list->path, line, "a tree of under %g m is left out",
                   SHAPE_MIN_HEIGHT_M);
    free(tree.wood.items);
    return ok;
}

static bool grow_trees(linker *l, scan *out)
{
    size_t count = 0;
    stem *stems = list_stems(l, &count);
    tally loose = {0};
    bool ok = true;
    l->order.count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        if (l->order.count && !stems[i].is_orphan && l->kin[stems[i].row].parent < 0)
            tally_add(&loose, l->rows[stems[i].row].line);
        add_descendants(l, stems[i].row);
        if (i + 1 == count || stems[i + 1].first_line != stems[i].first_line) {
            ok = add_tree(l, stems[i].first_line, out);
            l->order.count = 0;
        }
    }
    free(stems);
    notes_warn_of(l->list->said, l->list->path, loose,
                  "a second root, which is joined to the nearest wood; if it is another tree, name the "
                  "column that tells them apart with \"columns: {tree: NAME}\"");
    return ok && (out->trees.count ||
                  error_at(l->list->err, l->list->path, 0,
                           "it has no tree of at least %g m; check its rows, and its \"unit\" and \"up\"",
                           SHAPE_MIN_HEIGHT_M));
}

bool scan_recognises(const char *head)
{
    return treetools_recognises(head) || cylinder_table_recognises(head);
}

bool scan_load(const char *path, const scan_choices *choices, scan *out, notes *said, error *err)
{
    *out = (scan){0};
    char *text = text_load(path, SCAN_MAX_FILE_MIB, err);
    if (!text)
        return false;
    cylinder_list list = {.path = path, .said = said, .err = err};
    const bool by_lines = treetools_recognises(text);
    bool ok = by_lines ? treetools_read(text, choices->unit ? choices->unit->factor : 1, &list)
                       : cylinder_table_read(text, choices, &list);
    if (by_lines)
        free(text);
    linker l = {&list, list.rows.items, NEW(kin, list.rows.count), .up = choices->up};
    ok = ok && find_parents(&l) && weigh_families(&l) && grow_trees(&l, out);
    if (ok)
        notes_assume(said, path, "lengths are in %s unless a column says otherwise (unit), and %s is up (up)",
                     choices->unit ? choices->unit->name : "m", l.up == UP_Y ? "y" : "z");
    else
        scan_free(out);
    FREE_ALL(l.kin, l.order.items, list.rows.items, list.species.items);
    return ok;
}

void scan_free(scan *s)
{
    LIST_EACH(scan_tree, tree, s->trees)
        free(tree->wood.items);
    free(s->trees.items);
    *s = (scan){0};
}
