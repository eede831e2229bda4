/* The parts of a scene that clients which sway locally may ask for. A zeroed one has not been made. */
#pragma once

#include "proto/wire/local_sway.h"

typedef struct scene_offer {
    buffer messages; /* of type `part` */
    buffer parts;    /* a baked_part for each */
    buffer list;     /* a listed_part for each */
} scene_offer;

/* Takes `messages`. */
scene_offer scene_offer_open(buffer messages);
void scene_offer_close(scene_offer *o);

/* As much as one message may hold. Returns false if the scene has no such part, or the part no such byte. */
bool scene_offer_slice(const scene_offer *o, uint32_t part, uint64_t offset, scene_slice *out);
