/* A transport to a forest in this process. */
#pragma once

#include "clients/c/forest_port.h"
#include "clients/c/transport.h"

static inline forest_port *forest_port_of(sough_forest *forest)
{
    return (forest_port *)forest;
}

/* NULL on failure. */
transport *forest_transport_new(sough_forest *forest, error *err);
