/* How a species looks. Only meshes read this: it changes no motion. */
#pragma once

#include "proto/base/vec.h"

typedef enum bark_kind {
    BARK_FURROWED,
    BARK_PAPERY,
    BARK_SMOOTH,
    BARK_SCALY,
    BARK_PLATED,
} bark_kind;

/* What is painted on a leaf's rectangle: one blade, or a spray of leaves or needles. */
typedef enum foliage_kind {
    FOLIAGE_BLADE,
    FOLIAGE_LOBED,
    FOLIAGE_TOOTHED,
    FOLIAGE_ROUND,
    FOLIAGE_NARROW,
    FOLIAGE_NEEDLES,
    FOLIAGE_TUFT,
} foliage_kind;

/* Colours are sRGB, from 0 to 1. */
typedef struct tree_look {
    bark_kind bark;
    foliage_kind foliage;
    vec3 bark_color, twig_color, leaf_color;
    float twig_color_below; /* wood thinner than this share of the trunk has the twigs' colour */
    float flare;            /* how much wider the foot is than the trunk, as a share */
} tree_look;

static inline tree_look tree_default_look(void)
{
    return (tree_look){.bark_color = {0.44f, 0.37f, 0.30f},
                       .twig_color = {0.36f, 0.29f, 0.22f},
                       .leaf_color = {0.30f, 0.47f, 0.16f},
                       .twig_color_below = 0.1f,
                       .flare = 0.4f};
}
