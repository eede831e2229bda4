/* Exact models and tiles for `plain` clients: the hashes of models, and the `compressed` message. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/messages.h"
#include "proto/wire/msgpack_read.h"

/* Names a message's content, or what the content is made from. It is never 0. */
uint64_t wire_hash(bytes content);

/* Of all but its number, so that a shape has one hash in every scene. */
uint64_t wire_model_hash(const char *species, const skeleton *s);

/* A `model` or a `compressed` message with that hash. `out` must be empty. */
void wire_write_exact_model(buffer *out, uint32_t model, const char *species, const skeleton *s,
                            bool compressed);

/* Replaces the one message in `message`, at little more than the cost of copying it. */
void wire_compress_quickly(buffer *message);

/* Replaces `f`, a `compressed` message, with the one inside, which is good while `storage` and `u` are. */
bool wire_expand(fields *f, buffer *storage, unpacker *u);
