/* An include that the build must refuse. */
#include "lod/tick/ticker.h"
