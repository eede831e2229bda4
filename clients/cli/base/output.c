#include "clients/cli/base/output.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "util/args/args.h"

static void print_plainly(json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        printf("%-20s ", key);
        if (json_is_string(value))
            fputs(json_string_value(value), stdout);
        else
            json_dumpf(value, stdout, JSON_ENCODE_ANY | JSON_REAL_PRECISION(5));
        putchar('\n');
    }
}

int output_result(json_t *object, bool as_json)
{
    if (!object)
        return output_failure("the result holds a value that JSON cannot");
    if (as_json) {
        json_dumpf(object, stdout, JSON_REAL_PRECISION(7));
        putchar('\n');
    } else {
        print_plainly(object);
    }
    json_decref(object);
    return STATUS_OK;
}

json_t *output_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *output_numbers(const float *values, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, output_number(values[i]));
    return array;
}

int output_file(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    const bool written = file && fwrite(bytes, 1, size, file) == size;
    if (file && fclose(file) == 0 && written)
        return STATUS_OK;
    return output_failure("%s: cannot be written (%s); check the folder and its free space", path,
                          strerror(errno));
}

int output_failure(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("sough: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return STATUS_FAILED;
}

progress progress_begin(const char *label)
{
    return (progress){.label = label, .started_s = clock_now_s(), .on_terminal = isatty(STDERR_FILENO)};
}

void progress_show(progress *p, double share_done)
{
    const double elapsed_s = clock_now_s() - p->started_s;
    if (elapsed_s < 1 || (p->shown_s > 0 && elapsed_s - p->shown_s < (p->on_terminal ? 0.1 : 5)))
        return;
    p->shown_s = elapsed_s;
    fprintf(stderr, "%s%s: %.0f%%", p->on_terminal ? "\r\033[K" : "", p->label, 100 * share_done);
    if (share_done > 0.01)
        fprintf(stderr, ", about %.0f s left", elapsed_s * (1 - share_done) / share_done);
    if (!p->on_terminal)
        fputc('\n', stderr);
}

void progress_end(progress *p)
{
    if (p->on_terminal && p->shown_s > 0)
        fputs("\r\033[K", stderr);
    p->shown_s = 0;
}
