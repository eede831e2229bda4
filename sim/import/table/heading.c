#include "sim/import/table/heading.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

header_name heading_of(const char *name)
{
    const size_t before = strcspn(name, "([{");
    header_name h = {text_fold(name), text_fold_part(name, before), ""};
    if (name[before])
        snprintf(h.aside, sizeof h.aside, "%.*s", (int)strcspn(name + before + 1, ")]}"), name + before + 1);
    return h;
}

/* Such as "cm", or "incm" from "DBH in cm". */
static const unit *trailing_unit(const char *rest, quantity kind)
{
    const unit *found = kind && *rest ? unit_named(rest, kind) : NULL;
    return found || !kind || (strncmp(rest, "in", 2) != 0 && strncmp(rest, "en", 2) != 0)
               ? found
               : unit_named(rest + 2, kind);
}

static heading_fit fit_key(const char *key, const table_role *role)
{
    const char *names = role->names;
    for (int rank = 0; *names; rank++) {
        const size_t size = strcspn(names, " "), length = size - (names[size - 1] == '#');
        if (*key == *names && strncmp(key, names, length) == 0) {
            const size_t digits = length < size ? strspn(key + length, "0123456789") : 0;
            const char *rest = key + length + digits;
            const unit *found = trailing_unit(rest, role->kind);
            if (!*rest || found)
                return (heading_fit){rank, digits > 0, found};
        }
        names += size + (names[size] != '\0');
    }
    return (heading_fit){.rank = -1};
}

heading_fit heading_fit_role(const header_name *h, const table_role *role)
{
    heading_fit fit = fit_key(h->whole.text, role);
    if (fit.rank < 0 && *h->aside)
        fit = fit_key(h->stem.text, role);
    if (fit.rank >= 0 && !fit.unit && role->kind) {
        fit.unit = unit_named(h->aside, role->kind);
        if (!fit.unit)
            fit.unit = trailing_unit(text_fold_part(h->aside, sizeof h->aside).text, role->kind);
    }
    return fit;
}

const unit *heading_unit(const header_name *h, const char *name, quantity kind)
{
    const char *last = name + strlen(name);
    while (last > name && isalnum((unsigned char)last[-1]))
        last--;
    const unit *found = unit_named(h->aside, kind);
    return found || last == name ? found : unit_named(last, kind);
}
