/* A tree's joints and their packing, rounded and predicted as docs/assets.md describes. */
#pragma once

#include "proto/pose/skeleton.h"
#include "proto/wire/coded_geometry.h"

/* A wind at the crown. Up to it, rounding the leans moves the wood about as little as rounding the points. */
#define CODED_LEAN_WIND_M_S 8.0f

/* Whether the skeleton has the properties that the predictions rely on. */
bool coded_wood_suits(const skeleton *s);

/* Fills `segments`, and the joints and packing of `out`, which are zeroed and have room for its
 * `joint_count`. `from` is NULL while reading. */
void code_wood(range_coder *c, const skeleton *from, skeleton *out, coded_segment *segments);
