/* A species' `soft` key. */
#include "sim/import/scene_reader.h"

enum {
    KIND,
    MATERIAL,
    PINS,
    SELF_COLLISION,
    ELEMENTS,
    FIRST_NUMBER,
    KEYS = FIRST_NUMBER + 8
};

static const number_rule rules[KEYS - FIRST_NUMBER] = {
    {"modulus", " Pa", 10, 2e11, "2e5"},
    {"poisson", "", 0, 0.49, "0.3"},
    {"density", " kg/m3", 0.1, 20000, "900"},
    {"thickness", " m", 1e-5, 0.5, "0.002"},
    {"damping_ratio", "", 0.01, 1, "0.15"},
    {"drag", "", 0.01, 5, "1"},
    {"lift", "", 0, 4, "1"},
    {"pin_depth", " m", 0, SHAPE_MAX_HEIGHT_M, "0.1"},
};

bool reader_read_soft(scene_reader *r, const yaml_node_t *node, soft_choices *out)
{
    yaml_file *f = &r->file;
    *out = soft_no_choices();
    if (node->type != YAML_MAPPING_NODE)
        return reader_read_word(r, node, "soft", soft_kind_names, COUNT_OF(soft_kind_names), &out->kind);
    const char *keys[KEYS] = {"kind", "material", "pins", "self_collision", "elements"};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        keys[FIRST_NUMBER + i] = rules[i].name;
    yaml_node_t *v[KEYS];
    bool collides = false;
    uint64_t elements = 0;
    if (!yaml_fields(f, node, "soft", keys, KEYS, v) ||
        !reader_read_word(r, v[KIND], "kind", soft_kind_names, COUNT_OF(soft_kind_names), &out->kind) ||
        !reader_read_word(r, v[MATERIAL], "material", soft_material_names, COUNT_OF(soft_material_names),
                          &out->material) ||
        !reader_read_word(r, v[PINS], "pins", soft_pinning_names, COUNT_OF(soft_pinning_names),
                          &out->pinning) ||
        !yaml_flag(f, v[SELF_COLLISION], "self_collision", &collides) ||
        !yaml_whole(f, v[ELEMENTS], "elements", SOFT_FEWEST_ELEMENTS, SOFT_MOST_ELEMENTS, &elements))
        return false;
    out->self_collision = v[SELF_COLLISION] ? 1 + collides : 0;
    out->elements = (uint32_t)elements;
    float *const numbers[COUNT_OF(rules)] = {&out->modulus_pa,  &out->poisson_ratio, &out->density_kg_m3,
                                             &out->thickness_m, &out->damping_ratio, &out->drag,
                                             &out->lift,        &out->pin_depth_m};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!yaml_number(f, v[FIRST_NUMBER + i], &rules[i], numbers[i]))
            return false;
    return true;
}
