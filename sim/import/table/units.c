#include "sim/import/table/units.h"

#include <stdio.h>
#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/vec.h"
#include "util/text/text.h"

static const unit units[] = {
    {"m", QUANTITY_LENGTH, 1, "m meter meters metre metres metros"},
    {"cm", QUANTITY_LENGTH, 0.01, "cm centimeter centimeters centimetre centimetres"},
    {"mm", QUANTITY_LENGTH, 0.001, "mm millimeter millimeters millimetre millimetres"},
    {"dm", QUANTITY_LENGTH, 0.1, "dm"},
    {"km", QUANTITY_LENGTH, 1000, "km"},
    {"inches", QUANTITY_LENGTH, 0.0254, "in inch inches"},
    {"feet", QUANTITY_LENGTH, 0.3048, "ft foot feet"},
    {"degrees", QUANTITY_ANGLE, 1, "deg degree degrees degs grad dd"},
    {"radians", QUANTITY_ANGLE, 1 / RAD_PER_DEG, "rad radian radians"},
    {"m/s", QUANTITY_SPEED, 1, "ms ms1 mps msec meterssecond metressecond meterspersecond metrespersecond"},
    {"cm/s", QUANTITY_SPEED, 0.01, "cms cms1"},
    {"km/h", QUANTITY_SPEED, 1 / 3.6, "kmh kmh1 kph kmph kmhr"},
    {"mph", QUANTITY_SPEED, 0.44704, "mph mih mileshour milesperhour"},
    {"knots", QUANTITY_SPEED, 1852.0 / 3600, "kn kt kts knot knots"},
    {"ft/s", QUANTITY_SPEED, 0.3048, "fts fps"},
    {"s", QUANTITY_TIME, 1, "s sec secs second seconds"},
    {"ms", QUANTITY_TIME, 0.001, "ms msec millis milliseconds"},
    {"minutes", QUANTITY_TIME, 60, "min mins minute minutes"},
    {"hours", QUANTITY_TIME, 3600, "h hr hrs hour hours"},
    {"days", QUANTITY_TIME, 86400, "d day days"},
};

const unit *unit_named(const char *text, quantity kinds)
{
    text_key key = text_fold(text);
    if (!*key.text) {
        if (strchr(text, '"') || strstr(text, "''") || strstr(text, "″"))
            key = (text_key){"in"};
        else if (strchr(text, '\''))
            key = (text_key){"ft"};
        else if (strstr(text, "°") || strstr(text, "º"))
            key = (text_key){"deg"};
    }
    for (size_t i = 0; *key.text && i < COUNT_OF(units); i++)
        if ((units[i].kind & kinds) && text_rank(key.text, units[i].spellings) >= 0)
            return &units[i];
    return NULL;
}

unit_list unit_choices(quantity kinds)
{
    unit_list list = {""};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const size_t used = strlen(list.text);
        if (units[i].kind & kinds)
            snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "", units[i].name);
    }
    return list;
}
