/* The `shapes` messages, which carry a model's shapes one set at a time. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/pose/shapes.h"
#include "proto/wire/msgpack_read.h"

void wire_write_shapes(buffer *out, const skeleton *s, const shape_basis *b, uint32_t set);

/* Adds the message's set to `b`, unless it has that set already. The basis is then safe to expand for `s`. */
bool wire_read_shapes(const fields *f, const skeleton *s, shape_basis *b);
