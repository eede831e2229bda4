/* The entries of a scene's `trees` and `stands`. */
#include "sim/import/scene_reader.h"

enum {
    DEFAULT_VARIANTS = 3,
    KINDS_A_SPECIES = 64, /* different heights that a stand gives each */
    MOST_STANDS = 1000,
    MOST_STAND_SPECIES = 64,
};

/* Beyond this factor a scaled tree sways visibly unlike one grown to that size. */
#define FARTHEST_FAIR_SCALE 2.0f
#define SQUARE_METRES_A_HECTARE 1e4

static bool read_position(scene_reader *r, const yaml_node_t *node, vec3 *out)
{
    static const number_rule rule = {"at", " m", -SCENE_REACH_M, SCENE_REACH_M, "[0, -20]"};
    float at[3] = {0};
    size_t count = 2;
    if (!yaml_numbers(&r->file, node, &rule, 2, 3, at, &count))
        return false;
    *out = count == 3 ? (vec3){at[0], at[1], at[2]}
                      : (vec3){at[0], scene_ground_m(r->scene, at[0], at[1]), at[1]};
    return true;
}

static bool read_rotation(scene_reader *r, const yaml_node_t *heading, const yaml_node_t *rotation, quat *out)
{
    static const number_rule heading_rule = {"heading", " degrees", -3600, 3600, "90"};
    static const number_rule rotation_rule = {"rotation", "", -1.01, 1.01, "[0, 0, 0, 1]"};
    float heading_deg = 0, q[4] = {0, 0, 0, 1};
    if (heading && rotation)
        return yaml_fail(&r->file, rotation, "the tree has a heading and a rotation; keep one");
    if (!yaml_number(&r->file, heading, &heading_rule, &heading_deg) ||
        !yaml_numbers(&r->file, rotation, &rotation_rule, 4, 4, q, NULL))
        return false;
    const float length = sqrtf(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    if (fabsf(length - 1) > 0.05f)
        return yaml_fail(&r->file, rotation,
                         "rotation has length %g; give a unit quaternion x, y, z, w, such as [0, 0, 0, 1]",
                         length);
    *out = heading ? heading_rotation(heading_deg) : quat_unit((quat){q[0], q[1], q[2], q[3]});
    if (quat_rotate(*out, VEC3_UP).y < 0.5f)
        reader_warn(r, rotation,
                    "the tree leans over 60 degrees; check that its rotation is x, y, z, w with y up");
    return true;
}

/* A species that asks for variants deals them out in turn, across its heights. */
static model_order variant_of(const scene_reader *r, size_t index, height_range heights, uint64_t variant,
                              uint64_t variants)
{
    const float share = ((float)variant + 0.5f) / (float)variants;
    const float height_m = mixf(heights.low_m, heights.high_m, share);
    /* Rounded, so that `sough tree` can be asked for the same model. */
    return (model_order){index, r->species.items[index].growth.seed + variant,
                         .height_m =
                             heights.low_m == heights.high_m ? heights.low_m : roundf(10 * height_m) / 10};
}

static model_order next_variant(scene_reader *r, size_t index)
{
    scene_species *s = &r->species.items[index];
    const uint64_t variants = s->variants ? s->variants : 1;
    const height_range usual = {s->growth.height_m, s->growth.height_m};
    return variant_of(r, index, s->heights.low_m > 0 ? s->heights : usual, s->placed++ % variants, variants);
}

bool reader_read_tree(scene_reader *r, const yaml_node_t *map)
{
    enum {
        SPECIES,
        AT,
        ID,
        HEIGHT,
        SEED,
        HEADING,
        ROTATION,
        SCALE,
        KEYS
    };
    static const char *const keys[KEYS] = {"species", "at",      "id",       "height",
                                           "seed",    "heading", "rotation", "scale"};
    static const number_rule height_rule = {"height", " m", SHAPE_MIN_HEIGHT_M, SHAPE_MAX_HEIGHT_M, "12"};
    static const number_rule scale_rule = {"scale", "", 0.05, 20, "1.2"};
    yaml_file *f = &r->file;
    yaml_node_t *v[KEYS];
    size_t index;
    if (!yaml_fields(f, map, "a tree", keys, KEYS, v))
        return false;
    if (!v[SPECIES])
        return yaml_fail(f, map, "the tree has no species; add one, such as \"species: birch\"");
    if (!reader_find_species(r, v[SPECIES], &index))
        return false;
    model_order order = next_variant(r, index);
    placement tree = {0};
    float scale = 1;
    if (!read_position(r, v[AT], &tree.position_m) || !yaml_whole(f, v[ID], "id", 0, UINT64_MAX, &tree.id) ||
        !yaml_number(f, v[HEIGHT], &height_rule, &order.height_m) ||
        !yaml_whole(f, v[SEED], "seed", 0, UINT32_MAX, &order.seed) ||
        !read_rotation(r, v[HEADING], v[ROTATION], &tree.rotation) ||
        !yaml_number(f, v[SCALE], &scale_rule, &scale) || !reader_order_model(r, map, order, &tree))
        return false;
    if (scale > FARTHEST_FAIR_SCALE || scale < 1 / FARTHEST_FAIR_SCALE)
        reader_warn(r, v[SCALE],
                    "a scale of %g resizes the leaves too; set height to grow a tree of that size", scale);
    tree.scale *= scale;
    if (v[ID])
        LIST_PUSH(r->user_ids, (user_id){tree.id, yaml_line(v[ID]), 0});
    LIST_PUSH(r->has_id, v[ID] != NULL);
    LIST_PUSH(r->trees, tree);
    r->tree_total++;
    return true;
}

static bool read_scatter(scene_reader *r, const yaml_node_t *map, scatter *out)
{
    enum {
        SIZE,
        PER_HECTARE,
        AT,
        CLEARING,
        VERSION,
        KEYS
    };
    static const char *const keys[KEYS] = {"size", "per_hectare", "at", "clearing", "version"};
    static const number_rule size_rule = {"size", " m", 1, 2 * SCENE_REACH_M, "[500, 500]"};
    static const number_rule density_rule = {"per_hectare", "", 1e-6, 100000, "400"};
    static const number_rule at_rule = {"at", " m", -SCENE_REACH_M, SCENE_REACH_M, "[0, -20]"};
    static const number_rule clearing_rule = {"clearing", " m", 0, SCENE_REACH_M, "15"};
    yaml_file *f = &r->file;
    yaml_node_t *v[KEYS];
    float size_m[2] = {0}, at_m[2] = {0}, per_hectare = 0;
    uint64_t version;
    if (!yaml_fields(f, map, "scatter", keys, KEYS, v) ||
        !yaml_numbers(f, v[SIZE], &size_rule, 2, 2, size_m, NULL) ||
        !yaml_number(f, v[PER_HECTARE], &density_rule, &per_hectare) ||
        !yaml_numbers(f, v[AT], &at_rule, 2, 2, at_m, NULL) ||
        !yaml_number(f, v[CLEARING], &clearing_rule, &out->clearing_m) ||
        !yaml_whole(f, v[VERSION], "version", SCATTER_VERSION, SCATTER_VERSION, &version))
        return false;
    if (!v[SIZE] || !v[PER_HECTARE])
        return yaml_fail(f, map, "scatter has no %s; write it like {size: [500, 500], per_hectare: 400}",
                         keys[v[SIZE] ? PER_HECTARE : SIZE]);
    if (maxf(fabsf(at_m[0]) + size_m[0] / 2, fabsf(at_m[1]) + size_m[1] / 2) > SCENE_REACH_M)
        return yaml_fail(f, map, "the stand reaches over %g m from the origin; move it nearer",
                         SCENE_REACH_M);
    const double count = round((double)size_m[0] * size_m[1] * per_hectare / SQUARE_METRES_A_HECTARE);
    if ((r->tree_total += count) > SCENE_MAX_TREES)
        return yaml_fail(f, map, "this makes %.0f trees, over the limit of %d; lower size or per_hectare",
                         r->tree_total, SCENE_MAX_TREES);
    if (count == 0)
        reader_warn(r, map, "the stand has no trees; raise its size or per_hectare");
    out->count = (uint32_t)count;
    out->width_m = size_m[0];
    out->depth_m = size_m[1];
    out->centre_x_m = at_m[0];
    out->centre_z_m = at_m[1];
    return true;
}

/* Fills `count` kinds with one species' variants, at heights spread evenly over the range. */
static bool fill_kinds(scene_reader *r, const yaml_node_t *name, height_range heights, placement *kinds,
                       size_t count)
{
    size_t index;
    if (!reader_find_species(r, name, &index))
        return false;
    const scene_species *s = &r->species.items[index];
    const uint64_t variants = s->variants ? s->variants : DEFAULT_VARIANTS;
    const height_range usual = {USUAL_LOW * s->growth.height_m, USUAL_HIGH * s->growth.height_m};
    if (heights.low_m == 0)
        heights = s->heights.low_m > 0 ? s->heights : usual;
    for (size_t i = 0; i < count; i++) {
        const model_order order = variant_of(r, index, heights, i * variants / count, variants);
        if (!reader_order_model(r, name, order, &kinds[i]))
            return false;
        kinds[i].scale *=
            mixf(heights.low_m, heights.high_m, ((float)i + 0.5f) / (float)count) / order.height_m;
    }
    return true;
}

static bool read_kinds(scene_reader *r, const yaml_node_t *names, height_range heights, scatter *stand)
{
    const size_t each = KINDS_A_SPECIES;
    const bool listed = names->type == YAML_SEQUENCE_NODE;
    const size_t count = listed ? yaml_count(names) : 1;
    if (count < 1 || count > MOST_STAND_SPECIES)
        return yaml_fail(&r->file, names, "the stand lists %zu species; give it from 1 to %d", count,
                         MOST_STAND_SPECIES);
    stand->kind_count = (uint32_t)(count * each);
    stand->kinds = NEW(placement, stand->kind_count);
    for (size_t i = 0; i < count; i++)
        if (!fill_kinds(r, listed ? yaml_item(&r->file, names, i) : names, heights, stand->kinds + i * each,
                        each))
            return false;
    return true;
}

bool reader_read_stand(scene_reader *r, const yaml_node_t *map)
{
    enum {
        SPECIES,
        SCATTER,
        HEIGHT,
        FILE_NAME,
        KEYS
    };
    static const char *const keys[KEYS] = {"species", "scatter", "height", "file"};
    static const char example[] = "{species: [birch], scatter: {size: [500, 500], per_hectare: 400}}";
    yaml_node_t *v[KEYS];
    if (reader_names_file(r, map))
        return reader_plant_map(r, &r->maps.items[r->summaries.count]);
    if (!yaml_fields(&r->file, map, "a stand", keys, KEYS, v))
        return false;
    if (!v[SPECIES] || !v[SCATTER])
        return yaml_fail(&r->file, map, "the stand has no %s; write it like %s",
                         keys[v[SPECIES] ? SCATTER : SPECIES], example);
    if (r->stands.count == MOST_STANDS)
        return yaml_fail(&r->file, map, "there are over the limit of %d stands; use fewer", MOST_STANDS);
    random_stream random = random_seeded(r->scene->seed, r->stands.count);
    LIST_PUSH(r->trees_before, r->trees.count);
    LIST_PUSH(r->stands, (scatter){.seed = random_next(&random)});
    scatter *stand = &r->stands.items[r->stands.count - 1];
    height_range heights = {0};
    return read_scatter(r, v[SCATTER], stand) && reader_read_heights(r, v[HEIGHT], &heights) &&
           read_kinds(r, v[SPECIES], heights, stand);
}
