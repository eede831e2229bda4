#include "lod/error/measurements.h"

#include "lod/error/stored_shapes.h"

#define LARGEST_FIGURE 1e4f

void measurements_write(const calibration *c, buffer *out)
{
    packer p = pack_begin(out, "calibration");
    put_unsigned(&p, "solver", SOLVER_VERSION);
    PUT_TABLE(&p, "speeds", c->speeds_m_s, CALIBRATION_SPEEDS);
    PUT_TABLE(&p, "profiles", c->profiles, CALIBRATION_SPEEDS);
    if (c->shapes)
        stored_shapes_put(&p, c->shapes);
    pack_end(&p);
    if (!out->failed)
        buffer_consume(out, WIRE_PREFIX_BYTES);
}

/* A profile is all floats. One of another size is of another version, and so does not fit. */
static bool read_trials(const fields *f, calibration *c)
{
    field_integer(f, "solver", SOLVER_VERSION, SOLVER_VERSION);
    bool is_sound =
        table_read_floats(f, "speeds", c->speeds_m_s, sizeof c->speeds_m_s, 0.01f, LARGEST_FIGURE) &&
        table_read_floats(f, "profiles", c->profiles, sizeof c->profiles, 0, LARGEST_FIGURE);
    for (int i = 1; i < CALIBRATION_SPEEDS; i++)
        is_sound &= c->speeds_m_s[i] > 1.1f * c->speeds_m_s[i - 1];
    return is_sound;
}

bool measurements_read(bytes stored, const tree_model *model, calibration *out)
{
    unpacker u = {0};
    fields f;
    error err;
    calibration c = {0};
    const bool fits = stored.size && unpack_message(&u, stored, &f, &err) && read_trials(&f, &c) &&
                      (!field(&f, "sets") || (c.shapes = stored_shapes_read(&f, model)));
    unpacker_free(&u);
    if (fits)
        *out = c;
    return fits;
}
