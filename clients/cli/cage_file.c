#include "clients/cli/cage_file.h"

#include <stdio.h>

#include "sim/soft/shape.h"

static void append_level(const tree_model *model, uint32_t level, buffer *out)
{
    static const int faces[4][3] = {{0, 2, 1}, {0, 1, 3}, {1, 2, 3}, {0, 3, 2}};
    const skeleton *s = &model->skeleton;
    char line[128];
    buffer_append(out, line, (size_t)snprintf(line, sizeof line, "o cage_%u\n", level));
    for (uint32_t i = level ? s->level_end[level - 1] : 0; i < s->level_end[level]; i++) {
        const vec3 at_m = s->joints[i].base_m;
        buffer_append(out, line,
                      (size_t)snprintf(line, sizeof line, "v %.6g %.6g %.6g\n", at_m.x, at_m.y, at_m.z));
    }
    const soft_elements elements = soft_model_elements(model, (int)level);
    for (size_t i = 0; i < elements.count; i++) {
        const uint32_t *corners = elements.corners + i * elements.corners_each;
        for (int face = 0; face < (elements.corners_each == 4 ? 4 : 1); face++)
            buffer_append(out, line,
                          (size_t)snprintf(line, sizeof line, "f %u %u %u\n", corners[faces[face][0]] + 1,
                                           corners[faces[face][1]] + 1, corners[faces[face][2]] + 1));
    }
}

buffer cage_file_of(const tree_model *model)
{
    buffer text = {0};
    for (uint32_t level = 0; level < model->skeleton.level_count; level++)
        append_level(model, level, &text);
    return text;
}
