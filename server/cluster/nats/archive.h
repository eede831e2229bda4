/* The stream that holds the manifest and the parts of snapshots. A new manifest replaces the one that its
 * writer read, or fails, so two daemons can try at once. */
#pragma once

#include "server/cluster/manifest.h"
#include "server/cluster/nats/fetch.h"

#define LOG_STREAM "log"
#define SAVED_STREAM "saved"

broker_result archive_ensure(broker *b, error *err);

/* `revision` is for archive_write(). */
broker_result archive_read_manifest(broker *b, manifest *out, uint64_t *revision, error *err);

/* Stores a compressed snapshot, which may be empty, and then `c` with its parts, after the manifest of that
 * revision, or 0 for none. */
broker_result archive_write(broker *b, manifest *c, uint64_t revision, bytes snapshot, error *err);

/* Expands it too. */
broker_result archive_read_snapshot(broker *b, const manifest *c, fetch_window *window, buffer *out,
                                    error *err);

/* Drops what came before a manifest that has been replaced. What came since stays, for a daemon that is still
 * reading it. */
broker_result archive_trim(broker *b, const manifest *replaced, error *err);
