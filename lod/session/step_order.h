/* With a stepped clock, all clients' messages are handled in the one order in which they arrived, so that the
 * same requests give the same bytes. */
#pragma once

#include "lod/session/session.h"

/* Takes ownership of a message, and handles it and any others that need wait no longer. */
void step_order_receive(in_message_queue *waiting, in_message *m);

/* After a step has ended, or the log has answered. */
void step_order_resume(in_message_queue *waiting, const request_handler *h);
