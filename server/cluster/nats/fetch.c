#include "server/cluster/nats/fetch.h"

#include <inttypes.h>
#include <jansson.h>
#include <nettle/base64.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    WINDOW_BYTES = 2 << 20,
    WINDOW_GROWTH = 4,
};

/* Each answer comes to INBOX.N, where N is its place in the batch: a cluster may answer out of order. */
static natsStatus send_requests(broker *b, const char *what, const uint64_t *positions, size_t count,
                                natsSubscription **answers)
{
    natsInbox *inbox = NULL;
    natsStatus status = natsInbox_Create(&inbox);
    if (status != NATS_OK)
        return status;
    char subject[sizeof(broker_name) + 32], reply[96], request[48];
    snprintf(subject, sizeof subject, "$JS.API.STREAM.MSG.GET.%s", broker_store(b, what).text);
    snprintf(reply, sizeof reply, "%.64s.*", inbox);
    status = natsConnection_SubscribeSync(answers, b->connection, reply);
    if (status == NATS_OK)
        status = natsSubscription_SetPendingLimits(*answers, -1, -1);
    for (size_t i = 0; i < count && status == NATS_OK; i++) {
        snprintf(reply, sizeof reply, "%.64s.%zu", inbox, i);
        snprintf(request, sizeof request, "{\"seq\":%" PRIu64 "}", positions[i]);
        status = natsConnection_PublishRequestString(b->connection, subject, reply, request);
    }
    natsInbox_Destroy(inbox);
    return status;
}

/* Keeps any that come before the one that is wanted. */
static natsStatus await_answer(natsSubscription *answers, natsMsg **slots, size_t count, size_t wanted)
{
    while (!slots[wanted]) {
        natsMsg *answer = NULL;
        const natsStatus status = natsSubscription_NextMsg(&answer, answers, BROKER_WAIT_MS);
        if (status != NATS_OK)
            return status;
        const size_t place = strtoul(strrchr(natsMsg_GetSubject(answer), '.') + 1, NULL, 10);
        if (place < count && !slots[place])
            slots[place] = answer;
        else
            natsMsg_Destroy(answer);
    }
    return NATS_OK;
}

/* A message with no data has no such key. */
static bool decode(const json_t *base64_text, buffer *out)
{
    const size_t length = json_string_length(base64_text);
    if (length == 0)
        return true;
    if (!buffer_extend(out, BASE64_DECODE_LENGTH(length)))
        abort();
    struct base64_decode_ctx base64;
    base64_decode_init(&base64);
    return base64_decode_update(&base64, &out->size, out->data, length, json_string_value(base64_text)) &&
           base64_decode_final(&base64);
}

static broker_result read_answer(broker *b, natsMsg *answer, buffer *out, error *err)
{
    json_t *root = json_loadb(natsMsg_GetData(answer), broker_data(answer).size, 0, NULL);
    const json_t *message = json_object_get(root, "message"), *failure = json_object_get(root, "error");
    broker_result result = BROKER_DONE;
    *out = (buffer){0};
    if (!message || !decode(json_object_get(message, "data"), out)) {
        const jsErrCode code = (jsErrCode)json_integer_value(json_object_get(failure, "err_code"));
        const char *cause = json_string_value(json_object_get(failure, "description"));
        result = broker_judge(b, NATS_ERR, code, err);
        error_set(err, "NATS at %s: %.150s", b->place, cause ? cause : "its answer cannot be read");
        buffer_free(out);
    }
    json_decref(root);
    return result;
}

static void adjust_window(fetch_window *window, const fetched *batch, size_t asked, broker_result result)
{
    if (result == BROKER_SILENT && asked > 1)
        *window = (fetch_window){1, asked / 2};
    if (result != BROKER_DONE)
        return;
    size_t largest_bytes = 1;
    for (size_t i = 0; i < batch->count; i++)
        largest_bytes = MAX(largest_bytes, batch->messages[i].size);
    window->count = MAX(1, MIN(MIN(WINDOW_GROWTH * asked, window->most), WINDOW_BYTES / largest_bytes));
}

broker_result fetch_batch(broker *b, const char *what, const uint64_t *positions, size_t count,
                          fetch_window *window, fetched *out, error *err)
{
    count = MIN(count, window->count);
    natsSubscription *answers = NULL;
    natsMsg *slots[FETCH_MOST_MESSAGES] = {0};
    broker_result result = broker_judge(b, send_requests(b, what, positions, count, &answers), 0, err);
    for (out->count = 0; out->count < count && result == BROKER_DONE; out->count += result == BROKER_DONE) {
        result = broker_judge(b, await_answer(answers, slots, count, out->count), 0, err);
        if (result == BROKER_DONE)
            result = read_answer(b, slots[out->count], &out->messages[out->count], err);
    }
    for (size_t i = 0; i < count; i++)
        natsMsg_Destroy(slots[i]);
    natsSubscription_Destroy(answers);
    adjust_window(window, out, count, result);
    return result;
}
