/* The texture of a leaf card. */
#pragma once

#include "proto/pose/skeleton.h"
#include "sim/model/look.h"
#include "sim/texture/image.h"

/* A leaf is drawn where its texture's alpha is over this. */
#define FOLIAGE_ALPHA_CUTOFF 0.4

/* Of a model's leaves, their width over their length. */
float foliage_aspect(const skeleton *s);

/* A square, to be stretched over a leaf that is `aspect` times as wide as long. The stalk is bottom centre.
 */
image foliage_paint(const tree_look *look, float aspect, int size);
