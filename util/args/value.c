#include "util/args/value.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The take_ functions move `*text` past what they read. */
static bool take_char(const char **text, char wanted)
{
    if (**text != wanted)
        return false;
    *text += wanted != '\0';
    return true;
}

static bool take_number(const char **text, double *out)
{
    char *end;
    *out = strtod(*text, &end);
    const bool read = end != *text;
    *text = end;
    return read && isfinite(*out);
}

static bool take_unsigned(const char **text, uint64_t *out)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *out = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool read_number(const arg *a, const char *text, error *expected)
{
    double value;
    if (!take_number(&text, &value) || *text || value < a->low || value > a->high ||
        (a->integer && value != floor(value)))
        return error_set(expected, "a %snumber from %.15g to %.15g", a->integer ? "whole " : "", a->low,
                         a->high);
    if (a->integer)
        *a->integer = (int64_t)value;
    else
        *a->number = value;
    return true;
}

static bool read_choice(const char *words, const char *text, int *out)
{
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, "|");
        if (length == strlen(text) && strncmp(words, text, length) == 0) {
            *out = index;
            return true;
        }
        words += length + (words[length] == '|');
    }
    return false;
}

static bool read_floats(const char *text, void *out, size_t count)
{
    float parts[4];
    for (size_t i = 0; i < count; i++) {
        double part;
        if (!take_number(&text, &part) || fabs(part) > 1e30 || !take_char(&text, i + 1 < count ? ',' : '\0'))
            return false;
        parts[i] = (float)part;
    }
    memcpy(out, parts, count * sizeof *parts);
    return true;
}

static bool read_ids(const char *text, id_list *out)
{
    out->count = 0;
    do {
        if (out->count == ARGS_MAX_IDS || !take_unsigned(&text, &out->ids[out->count++]))
            return false;
    } while (take_char(&text, ','));
    return !*text;
}

static bool read_span(const char *text, tick_span *out)
{
    return take_unsigned(&text, &out->first) && take_char(&text, ':') && take_unsigned(&text, &out->last) &&
           !*text && out->first <= out->last;
}

static bool read_address(const char *text, host_port *out)
{
    const char *port_text = strrchr(text, ':');
    if (!port_text)
        return false;
    const size_t brackets = text[0] == '[' && port_text[-1] == ']';
    const size_t length = (size_t)(port_text++ - text) - 2 * brackets;
    uint64_t port;
    if (length == 0 || length >= sizeof out->host || !take_unsigned(&port_text, &port) || *port_text ||
        port > UINT16_MAX)
        return false;
    *out = (host_port){.port = (uint16_t)port};
    memcpy(out->host, text + brackets, length);
    return true;
}

bool arg_read_value(const arg *a, const char *text, error *expected)
{
    if (a->integer || a->number)
        return read_number(a, text, expected);
    if (a->choice)
        return read_choice(a->shape, text, a->choice) || error_set(expected, "one of %s", a->shape);
    if (a->vector)
        return read_floats(text, a->vector, 3) || error_set(expected, "three numbers, such as 0,1.7,-20");
    if (a->rotation)
        return read_floats(text, a->rotation, 4) || error_set(expected, "four numbers, such as 0,0,0,1");
    if (a->ids)
        return read_ids(text, a->ids) || error_set(expected, "up to %d ids, such as 0,7,12", ARGS_MAX_IDS);
    if (a->span)
        return read_span(text, a->span) || error_set(expected, "a first and a last tick, such as 0:300");
    if (a->address)
        return read_address(text, a->address) ||
               error_set(expected, "a host and a port, such as 127.0.0.1:7684");
    *a->text = text;
    return true;
}
