/* What commands print: results on standard output, failures and progress on standard error. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

/* The row of an `arg` table that every command with a result has. */
#define ARG_JSON(destination)                                                                                \
    {                                                                                                        \
        .name = "--json", .help = "print the result as one JSON object", .flag = (destination)               \
    }

/* Prints `object` as JSON, or else as a line for each key, and frees it. Returns the exit status. */
int output_result(json_t *object, bool as_json);

/* A number, or null where JSON has none for it. */
json_t *output_number(double value);
json_t *output_numbers(const float *values, size_t count);

/* Writes a whole file. Returns the exit status, having said why if it failed. */
int output_file(const char *path, const void *bytes, size_t size);

/* Prints "sough: " and the message. Returns STATUS_FAILED. */
int output_failure(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef struct progress {
    const char *label;
    double started_s, shown_s;
    bool on_terminal;
} progress;

/* Quiet for the first second. Then it redraws one line on a terminal, or prints one every few seconds. */
progress progress_begin(const char *label);
void progress_show(progress *p, double share_done);
void progress_end(progress *p);
