/* The `compressed` message, which holds another, and the `cached` message, which stands for a model. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/wire/messages.h"
#include "proto/wire/msgpack_read.h"

/* One model in each form that a client may ask for, each with its length prefix. */
typedef struct model_forms {
    uint64_t hash; /* of all but its number; never 0 */
    model_kind kind;
    buffer plain, compressed, cached, withheld;
} model_forms;

model_forms model_forms_new(uint32_t model, const char *species, const skeleton *s);
void model_forms_free(model_forms *forms);

/* Replaces the one message in `message`, at little more than the cost of copying it. */
void wire_compress_quickly(buffer *message);

/* Replaces `f`, a `compressed` message, with the one inside, which is good while `storage` and `u` are. */
bool wire_expand(fields *f, buffer *storage, unpacker *u);
