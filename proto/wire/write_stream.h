/* Encoders of what the server streams to a viewer. Each appends one length-prefixed message to `out`. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/coded_tile.h"

void wire_write_model(buffer *out, uint32_t model, const char *species, const skeleton *s);

/* Only its number, kind and species, for a client that does not know the kind. */
void wire_write_withheld_model(buffer *out, uint32_t model, const char *species, const skeleton *s);

/* The content of a model's first asset. */
void wire_write_coded_model(buffer *out, const char *species, const skeleton *s);
void wire_write_tile(buffer *out, const tile *t);
void wire_write_coded_tile(buffer *out, const tile *t, tile_sizes sizes);
void wire_write_drop_tile(buffer *out, int32_t x, int32_t z);
void wire_write_frame(buffer *out, const frame *f);

/* A frame from a daemon, decoded, whose records replace those of the frames that local sway makes. It goes
 * only from the core to the SDK. */
void wire_write_pushed(buffer *out, const frame *f);

/* `last` is the frame before, whose keys need not be repeated, or NULL. */
void wire_write_compact_frame(buffer *out, const frame *header, const frame *last, bytes bits);

/* A slice of another message, which is cut up without its length prefix. One message in the
 * background and one that is not may be in parts at the same time. */
void wire_write_part(buffer *out, bytes slice, bool last, bool background);
