#include "server/cluster/nats/archive.h"

#include "server/log/compression.h"

#define MANIFEST_SUBJECT "saved.charter"
#define PART_SUBJECT "saved.part"

enum {
    PART_BYTES = 256 << 10
};

broker_result archive_ensure(broker *b, error *err)
{
    return broker_ensure_stream(b, SAVED_STREAM, broker_subject(b, "saved.*").text, NULL, &(uint64_t){0},
                                err);
}

broker_result archive_read_manifest(broker *b, manifest *out, uint64_t *revision, error *err)
{
    natsMsg *message = NULL;
    jsErrCode code = 0;
    const natsStatus status = js_GetLastMsg(&message, b->js, broker_store(b, SAVED_STREAM).text,
                                            broker_subject(b, MANIFEST_SUBJECT).text, NULL, &code);
    broker_result result = broker_judge(b, status, code, err);
    error cause;
    if (message && !manifest_read(broker_data(message), out, &cause)) {
        error_set(err, "the stream %s cannot be read: %.300s", broker_store(b, SAVED_STREAM).text,
                  cause.text);
        result = BROKER_REFUSED;
    }
    *revision = message ? natsMsg_GetSequence(message) : 0;
    natsMsg_Destroy(message);
    return result;
}

broker_result archive_write(broker *b, manifest *c, uint64_t revision, bytes snapshot, error *err)
{
    c->parts.count = 0;
    for (size_t at = 0; at < snapshot.size; at += PART_BYTES) {
        const bytes part = {snapshot.data + at,
                            snapshot.size - at < PART_BYTES ? snapshot.size - at : PART_BYTES};
        uint64_t position = 0;
        const broker_result result =
            broker_store_message(b, broker_subject(b, PART_SUBJECT).text, part, NULL, &position, err);
        if (result != BROKER_DONE)
            return result;
        LIST_PUSH(c->parts, position);
    }
    jsPubOptions options;
    jsPubOptions_Init(&options);
    options.ExpectLastSubjectSeq = revision;
    options.ExpectNoMessage = revision == 0;
    buffer written = {0};
    manifest_write(c, &written);
    const broker_result result = broker_store_message(b, broker_subject(b, MANIFEST_SUBJECT).text,
                                                      bytes_of(&written), &options, NULL, err);
    buffer_free(&written);
    return result;
}

broker_result archive_read_snapshot(broker *b, const manifest *c, fetch_window *window, buffer *out,
                                    error *err)
{
    fetched parts;
    for (size_t done = 0; done < c->parts.count; done += parts.count) {
        const broker_result result =
            fetch_batch(b, SAVED_STREAM, c->parts.items + done, c->parts.count - done, window, &parts, err);
        for (size_t i = 0; i < parts.count; i++) {
            buffer_append(out, parts.messages[i].data, parts.messages[i].size);
            buffer_free(&parts.messages[i]);
        }
        if (out->failed)
            abort();
        if (result != BROKER_DONE)
            return result;
    }
    return snapshot_expand(out, err) ? BROKER_DONE : BROKER_REFUSED;
}

static broker_result purge_before(broker *b, const char *what, uint64_t position, error *err)
{
    jsOptions options;
    jsOptions_Init(&options);
    options.Stream.Purge.Sequence = position;
    jsErrCode code = 0;
    /* To NATS, 0 would mean all of it. */
    const natsStatus status =
        position > 1 ? js_PurgeStream(b->js, broker_store(b, what).text, &options, &code) : NATS_OK;
    return broker_judge(b, status, code, err);
}

broker_result archive_trim(broker *b, const manifest *replaced, error *err)
{
    const broker_result result = purge_before(b, LOG_STREAM, replaced->position + 1, err);
    return result == BROKER_DONE && replaced->parts.count
               ? purge_before(b, SAVED_STREAM, replaced->parts.items[0], err)
               : result;
}
