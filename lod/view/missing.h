/* How much of a viewer's picture it cannot draw yet. */
#pragma once

#include "lod/view/relevancy.h"

/* Estimates the share of the plants' pixels whose tile or model the viewer lacks, and adds to `work`. */
float missing_picture_share(const relevancy_context *c, float *work);
