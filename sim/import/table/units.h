/* Units, as people spell them. */
#pragma once

#include <stddef.h>

typedef enum quantity {
    QUANTITY_NONE = 0,
    QUANTITY_LENGTH = 1,
    QUANTITY_ANGLE = 2,
    QUANTITY_PLACE = QUANTITY_LENGTH | QUANTITY_ANGLE,
    QUANTITY_SPEED = 4,
    QUANTITY_TIME = 8,
    QUANTITY_ANY = 15,
} quantity;

typedef struct unit {
    const char *name;
    quantity kind;
    double factor; /* to metres, degrees, metres a second or seconds */
    const char *spellings;
} unit;

/* The unit of one of these `kinds` that `text` spells, or NULL. */
const unit *unit_named(const char *text, quantity kinds);

/* The units of these kinds, as a list for a message. */
typedef struct unit_list {
    char text[96];
} unit_list;
unit_list unit_choices(quantity kinds);
