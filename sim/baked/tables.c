#include "sim/baked/tables.h"

#include <string.h>

enum {
    MOST_TEXT_BYTES = 1 << 16
};

void *table_copy(const fields *f, const char *key, size_t row_size, size_t most, uint32_t *count)
{
    const bytes table = field_bin(f, key, row_size, most);
    *count = fields_ok(f) ? (uint32_t)(table.size / row_size) : 0;
    return memory_copy(table.data, *count, row_size);
}

bool table_read(const fields *f, const char *key, void *out, size_t size)
{
    const bytes table = field_bin(f, key, 1, UINT32_MAX);
    if (!fields_ok(f) || table.size != size)
        return fields_fail(f, "\"%s\" has %zu bytes, and not %zu", key, table.size, size);
    if (size)
        memcpy(out, table.data, size);
    return true;
}

bool floats_check(const fields *f, const char *name, const void *floats, size_t count, float low, float high)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, (const uint8_t *)floats + i * sizeof value, sizeof value);
        if (!(value >= low && value <= high))
            return fields_fail(f, "%s has %g, which is not from %g to %g", name, value, low, high);
    }
    return fields_ok(f);
}

bool table_read_floats(const fields *f, const char *key, void *out, size_t size, float low, float high)
{
    return table_read(f, key, out, size) && floats_check(f, key, out, size / sizeof(float), low, high);
}

char *table_copy_text(const fields *f, const char *key)
{
    const bytes given = field_bin(f, key, 1, MOST_TEXT_BYTES);
    char *text = NEW(char, given.size + 1);
    if (fields_ok(f) && given.size && strlen(memcpy(text, given.data, given.size)) != given.size)
        fields_fail(f, "\"%s\" has a zero in it", key);
    return text;
}
