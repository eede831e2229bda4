#include "proto/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->text, sizeof err->text, format, arguments);
    va_end(arguments);
    return false;
}

bool error_at(error *err, const char *path, int line, const char *format, ...)
{
    char cause[sizeof err->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return line > 0 ? error_set(err, "%s:%d: %s", path, line, cause) : error_set(err, "%s: %s", path, cause);
}
