#include "server/report/journal.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "util/text/text.h"

enum {
    CLIENT_LINES_A_SECOND = 50 /* so that a flood does not fill the disk */
};

bool journal_open(journal *j)
{
    j->out = spool_open(STDERR_FILENO);
    return j->out && pthread_mutex_init(&j->lock, NULL) == 0;
}

void journal_close(journal *j)
{
    spool_close(j->out);
    pthread_mutex_destroy(&j->lock);
}

static void put_text(json_t *line, const char *key, const char *text)
{
    if (!text || !text[0])
        return;
    char *valid = text_to_utf8(text);
    json_object_set_new(line, key, json_string(valid));
    free(valid);
}

/* Control characters could forge a line, or drive the reader's terminal. */
static void print_plainly(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const bool wide_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        fputc(*at < ' ' || *at == 0x7f || wide_control ? ' ' : *at, out);
        at += wide_control;
    }
}

static void print_text(FILE *out, json_t *line)
{
    const char *key;
    json_t *value;
    int place = 0;
    json_object_foreach(line, key, value)
    {
        if (place++ < 4) {
            fputs(place == 1 ? "" : place == 4 ? ": " : " ", out);
            print_plainly(out, json_string_value(value));
        } else {
            fprintf(out, " %s=", key);
            json_dumpf(value, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        }
    }
}

/* Returns false if the line was dropped. */
static bool print(const journal *j, journal_entry entry, const char *message)
{
    static const char *const levels[] = {"error", "warn", "info", "debug"};
    struct timespec now;
    char stamp[48];
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t length = strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&now.tv_sec, &(struct tm){0}));
    snprintf(stamp + length, sizeof stamp - length, ".%03dZ", (int)(now.tv_nsec / 1000000));

    json_t *line = json_object();
    put_text(line, "time", stamp);
    put_text(line, "level", levels[entry.level]);
    put_text(line, "event", entry.event);
    put_text(line, "message", message[0] ? message : "-");
    if (entry.client)
        json_object_set_new(line, "client", json_integer((json_int_t)entry.client));
    put_text(line, "peer", entry.peer);
    put_text(line, "name", entry.name);
    put_text(line, "reason", entry.reason);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        abort();
    if (j->as_json)
        json_dumpf(line, out, JSON_COMPACT | JSON_ENSURE_ASCII);
    else
        print_text(out, line);
    fputc('\n', out);
    const bool queued = fclose(out) == 0 && spool_write(j->out, text, size);
    free(text);
    json_decref(line);
    return queued;
}

static void own_up(journal *j)
{
    const int64_t second = time(NULL);
    if (second == j->second)
        return;
    char message[96];
    snprintf(message, sizeof message, "left out %" PRIu64 " lines while the log was not being read",
             j->lines_unread);
    if (j->lines_unread && print(j, (journal_entry){JOURNAL_WARN, .event = "unread"}, message))
        j->lines_unread = 0;
    if (j->lines > CLIENT_LINES_A_SECOND) {
        snprintf(message, sizeof message, "left out %" PRIu64 " lines about clients",
                 j->lines - CLIENT_LINES_A_SECOND);
        j->lines_unread += !print(j, (journal_entry){JOURNAL_WARN, .event = "flood"}, message);
    }
    j->second = second;
    j->lines = 0;
}

void journal_catch_up(journal *j)
{
    pthread_mutex_lock(&j->lock);
    own_up(j);
    pthread_mutex_unlock(&j->lock);
}

void journal_write(journal *j, journal_entry entry, const char *format, ...)
{
    if ((int)entry.level > j->level)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    pthread_mutex_lock(&j->lock);
    own_up(j);
    if (!entry.client || ++j->lines <= CLIENT_LINES_A_SECOND)
        j->lines_unread += !print(j, entry, message);
    pthread_mutex_unlock(&j->lock);
}
