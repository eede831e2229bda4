/* Writes to a descriptor from a thread of its own, so that a reader who has stopped holds up nobody. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct spool spool;

/* NULL if no thread could be started. */
spool *spool_open(int descriptor);

/* Queues all of the text, or returns false if too much is waiting. Any thread may call it. */
bool spool_write(spool *s, const char *text, size_t size);

/* Gives what is waiting a second to be read. */
void spool_close(spool *s);
