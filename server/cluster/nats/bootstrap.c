#include "server/cluster/nats/bootstrap.h"

#include "proto/base/clock.h"
#include "proto/base/random.h"
#include "server/log/compression.h"

static void note_row(void *context, const log_entry *entry)
{
    bootstrap *f = context;
    f->file_fingerprint =
        random_seeded(f->file_fingerprint ^ entry->id, entry->tick ^ entry->data.size << 40).state | 1;
}

bool bootstrap_open(bootstrap *f, const cluster_def *def, error *err)
{
    *f = (bootstrap){.def = def, .traits = scene_traits_of(def->scene, def->rate_hz)};
    if (!def->file.path)
        return true;
    file_log_def file = def->file;
    file.read_only = true;
    f->file_fingerprint = 1;
    f->file = file_log_open(&file, err);
    return f->file && f->file->load(f->file, note_row, f, err);
}

void bootstrap_free(bootstrap *f)
{
    if (f->file)
        f->file->close(f->file);
    buffer_free(&f->snapshot);
    free(f->manifest.parts.items);
}

static bool condense_file(bootstrap *f, error *err)
{
    buffer forest = {0};
    const bool condensed = f->def->condense(f->def->context, f->file, &forest, err);
    if (condensed)
        order_write_snapshot(&(order){.complete_tick = f->file->first_tick}, bytes_of(&forest), &f->snapshot);
    buffer_free(&forest);
    return condensed && snapshot_compress(&f->snapshot, err);
}

/* Whoever wins, the manifest is then read back. */
static broker_result found(bootstrap *f, broker *b, shared_clock *clock, error *err)
{
    if (f->file && f->snapshot.size == 0 && !condense_file(f, err))
        return BROKER_REFUSED;
    const double age_s = f->file ? (double)f->file->first_tick / f->def->rate_hz : 0;
    manifest first = {record_new_id(), f->file_fingerprint,
                      llround(1e6 * (shared_clock_measured_s(clock, clock_now_s()) - age_s)),
                      .scene = f->traits};
    const broker_result result = archive_write(b, &first, 0, bytes_of(&f->snapshot), err);
    free(first.parts.items);
    if (result != BROKER_DONE)
        return result;
    journal_write(f->def->journal, (journal_entry){JOURNAL_INFO, .event = "founded"},
                  "began the cluster \"%s\" from %s", b->name, f->file ? f->def->file.path : "its scene");
    return archive_read_manifest(b, &f->manifest, &(uint64_t){0}, err);
}

static bool check_fit(const bootstrap *f, error *err)
{
    error difference;
    if (!scene_traits_match(&f->manifest.scene, &f->traits, &difference))
        return error_set(err,
                         "the cluster \"%s\" serves another scene: %.330s; serve that one, or begin another "
                         "with --cluster NAME",
                         f->def->name, difference.text);
    /* The same file may stay on every daemon's command line. */
    return !f->file || f->file_fingerprint == f->manifest.imported ||
           error_at(err, f->def->file.path, 0,
                    "the cluster \"%s\" has a forest already, which an import never "
                    "replaces; leave out --import, or begin another with --cluster NAME",
                    f->def->name);
}

broker_result bootstrap_agree(bootstrap *f, broker *b, shared_clock *clock, uint64_t log_position, error *err)
{
    broker_result result = archive_read_manifest(b, &f->manifest, &(uint64_t){0}, err);
    if (result == BROKER_ABSENT && log_position > 0) {
        error_set(err,
                  "the stream %s holds edits, but %s has lost their charter; restore it, or begin another "
                  "cluster with --cluster NAME",
                  broker_store(b, LOG_STREAM).text, broker_store(b, "saved").text);
        return BROKER_AWAY;
    }
    if (result == BROKER_ABSENT)
        result = found(f, b, clock, err);
    return result == BROKER_DONE && !check_fit(f, err) ? BROKER_REFUSED : result;
}
