#include "util/text/text.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/utf8.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "proto/base/spelling.h"

enum {
    CHUNK_BYTES = 65536,
    DETECTED_BYTES = 64,
    LEAST_CONFIDENCE = 40, /* ICU gives UTF-16 this much for three Latin letters, and less for a stray zero */
    LONGEST_WORD = 48,
    NO_BREAK_SPACE = 0xa0,
    BYTE_ORDER_MARK = 0xfeff,
    MINUS_SIGN = 0x2212,
    DOS_END_OF_FILE = 0x1a,
};

unsigned char *text_load_bytes(const char *path, size_t limit_mib, size_t *size, error *err)
{
    FILE *file = fopen(path, "rb");
    if (!file) {
        error_at(err, path, 0, "cannot be opened (%s); check the path", strerror(errno));
        return NULL;
    }
    struct stat status;
    const bool too_large = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit_mib << 20;
    LIST(unsigned char) bytes = {0};
    for (size_t got = CHUNK_BYTES; !too_large && got == CHUNK_BYTES && bytes.count <= limit_mib << 20;) {
        LIST_RESERVE(bytes, bytes.count + CHUNK_BYTES + 1);
        got = fread(bytes.items + bytes.count, 1, CHUNK_BYTES, file);
        bytes.count += got;
        bytes.items[bytes.count] = 0;
    }
    const int fault = ferror(file) ? errno : 0;
    fclose(file);
    *size = bytes.count;
    if (fault)
        error_at(err, path, 0, "cannot be read (%s); check the path", strerror(fault));
    else if (too_large || bytes.count > limit_mib << 20)
        error_at(err, path, 0, "is over the limit of %zu MiB; check that it is the right file", limit_mib);
    else
        return bytes.items;
    free(bytes.items);
    return NULL;
}

/* Returns the text as UTF-8 and updates `*size`, or returns NULL if it is not UTF-16. The caller frees. */
static char *from_utf16(const char *bytes, size_t *size)
{
    UErrorCode status = U_ZERO_ERROR;
    UCharsetDetector *detector = ucsdet_open(&status);
    ucsdet_setText(detector, bytes, *size < DETECTED_BYTES ? (int32_t)*size : DETECTED_BYTES, &status);
    int32_t count = 0;
    const UCharsetMatch **matches = ucsdet_detectAll(detector, &count, &status);
    char *text = NULL;
    for (int32_t i = 0; i < count && !text && *size <= INT32_MAX; i++) {
        const char *charset = ucsdet_getName(matches[i], &status);
        if (strncmp(charset, "UTF-16", 6) != 0 ||
            ucsdet_getConfidence(matches[i], &status) < LEAST_CONFIDENCE)
            continue;
        const int32_t units = (int32_t)(*size / 2), room = units < INT32_MAX / 3 ? 3 * units : INT32_MAX;
        text = NEW(char, (size_t)room);
        *size = (size_t)ucnv_convert("UTF-8", charset, text, room, bytes, 2 * units, &status);
        *size = U_SUCCESS(status) ? *size : 0;
    }
    ucsdet_close(detector);
    return text;
}

/* A byte that is not UTF-8 is Latin-1. ICU's detector cannot decide this, since a table has too few words. */
static inline UChar32 next_character(const char *text, size_t *at, size_t size)
{
    size_t end = *at;
    UChar32 c;
    U8_NEXT(text, end, size, c);
    if (c < 0)
        return (unsigned char)text[(*at)++];
    *at = end;
    return c;
}

/* Undoes what word processors and web pages put into pasted text. */
static UChar32 plain_form(UChar32 c)
{
    if (c == '\r')
        return '\n';
    if (c == NO_BREAK_SPACE)
        return ' ';
    if (c == MINUS_SIGN)
        return '-';
    return c >= 0x80 && c < 0xa0 ? 0xfffd : c;
}

char *text_decode(const void *bytes, size_t size)
{
    char *converted = from_utf16(bytes, &size), *text = NEW(char, 3 * size + 1);
    const char *source = converted ? converted : bytes;
    const size_t end = size;
    UChar32 previous = 0;
    for (size_t at = 0, used = 0; text && at < end;) {
        if (source[at] >= ' ' && source[at] <= '~') {
            text[used++] = (char)(previous = (unsigned char)source[at++]);
            continue;
        }
        const UChar32 c = next_character(source, &at, end);
        if (c == DOS_END_OF_FILE && end - at < 128)
            break;
        if (c == 0) {
            free(text);
            text = NULL;
        } else if (c != BYTE_ORDER_MARK && !(c == '\n' && previous == '\r')) {
            U8_APPEND_UNSAFE(text, used, plain_form(c));
        }
        previous = c;
    }
    free(converted);
    return text;
}

char *text_load(const char *path, size_t limit_mib, error *err)
{
    size_t size;
    unsigned char *bytes = text_load_bytes(path, limit_mib, &size, err);
    char *text = bytes ? text_decode(bytes, size) : NULL;
    if (bytes && !text)
        error_at(err, path, 0, "is not a text file; save it as plain text, in UTF-8");
    free(bytes);
    return text;
}

char *text_copy(const char *text)
{
    return memory_copy(text, strlen(text) + 1, 1);
}

char *text_to_utf8(const char *text)
{
    const size_t size = strlen(text);
    char *valid = NEW(char, 2 * size + 1);
    for (size_t at = 0, used = 0; at < size;)
        U8_APPEND_UNSAFE(valid, used, next_character(text, &at, size));
    return valid;
}

char *text_path_beside(const char *file, const char *path)
{
    const char *slash = strrchr(file, '/');
    const size_t folder_length = slash && *path != '/' ? (size_t)(slash + 1 - file) : 0;
    char *joined = NEW(char, folder_length + strlen(path) + 1);
    memcpy(joined, file, folder_length);
    for (char *out = joined + folder_length; *path; path++)
        *out++ = (char)(*path == '\\' ? '/' : *path);
    return joined;
}

char *text_next_line(char **cursor)
{
    char *line = *cursor;
    if (!*line)
        return NULL;
    *cursor += strcspn(line, "\n");
    if (**cursor)
        *(*cursor)++ = '\0';
    return line;
}

char *text_trim(char *text)
{
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
        text[--length] = '\0';
    return text;
}

const char *text_scan_number(const char *text, double *value)
{
    const char *start = text + (*text == '-' || *text == '+'), *at = start;
    if (!isdigit((unsigned char)start[*start == '.']))
        return text;
    /* One division gives a short decimal exactly as strtod() does, which would load a stem map 23% slower. */
    double digits = 0, divisor = 1;
    for (; *at >= '0' && *at <= '9'; at++)
        digits = 10 * digits + (*at - '0');
    for (at += *at == '.'; *at >= '0' && *at <= '9'; at++, divisor *= 10)
        digits = 10 * digits + (*at - '0');
    *value = (*text == '-' ? -digits : digits) / divisor;
    if (at - start > DBL_DIG || *at == 'e' || *at == 'E')
        *value = strtod(text, (char **)&at);
    return at;
}

bool text_to_number(const char *text, double *value)
{
    const char *end = text_scan_number(text, value);
    return end != text && !*end && isfinite(*value);
}

/* In lower case and, if it is Latin, without its accent. Returns 0 unless `c` is a letter or a digit. */
/* A species' folded name picks its model, and stored edits name that model. So this may never fold more or
 * less than it does, as a library's tables would. */
text_key text_fold_part(const char *text, size_t length)
{
    /* The letters of Latin-1, in the order of their second byte in UTF-8. */
    static const char plain[] = "aaaaaaaceeeeiiiidnoooooxouuuuyts";
    text_key key = {""};
    size_t used = 0;
    for (size_t i = 0; i < length && text[i] && used + 1 < sizeof key.text; i++) {
        const unsigned char c = (unsigned char)text[i];
        if (c == 0xc3 && i + 1 < length && text[i + 1])
            key.text[used++] = plain[text[++i] & 0x1f];
        else if ((c == 0xc2 || c == 0xcc) && i + 1 < length && text[i + 1])
            i++; /* a sign, or an accent that is written apart */
        else if (c >= 0x80 || isalnum(c))
            key.text[used++] = (char)(c >= 0x80 ? c : tolower(c));
    }
    return key;
}

text_key text_fold(const char *text)
{
    return text_fold_part(text, SIZE_MAX);
}

int text_rank(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (int rank = 0; *words; rank++) {
        const size_t size = strcspn(words, " ");
        if (size == length && memcmp(word, words, length) == 0)
            return rank;
        words += size + (words[size] != '\0');
    }
    return -1;
}

uint64_t text_hash(uint64_t hash, const char *text)
{
    /* With the final zero, so that "1", "23" differs from "12", "3". */
    return hash_bytes(hash ^ 0xcbf29ce484222325u, text, strlen(text) + 1);
}

int text_find(const char *word, const char *const *choices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(word, choices[i]) == 0)
            return (int)i;
    return -1;
}

text_hint text_suggest(const char *word, const char *const *choices, size_t count)
{
    char lower[LONGEST_WORD + 1] = "";
    for (size_t i = 0; i < LONGEST_WORD && word[i]; i++)
        lower[i] = (char)tolower((unsigned char)word[i]);
    spelling guess = {.word = lower};
    for (size_t i = 0; i < count; i++)
        spelling_offer(&guess, choices[i]);
    text_hint hint = {"use one of:"};
    if (guess.nearest)
        snprintf(hint.text, sizeof hint.text, "did you mean %s?", text_quote(guess.nearest).text);
    for (size_t i = 0; i < count && !guess.nearest; i++) {
        const size_t used = strlen(hint.text);
        snprintf(hint.text + used, sizeof hint.text - used, "%s %s", i ? "," : "", choices[i]);
    }
    return hint;
}

text_excerpt text_quote(const char *text)
{
    size_t length = strnlen(text, LONGEST_WORD);
    while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    text_excerpt excerpt;
    snprintf(excerpt.text, sizeof excerpt.text, "\"%.*s%s\"", (int)length, text, text[length] ? "..." : "");
    for (char *c = excerpt.text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return excerpt;
}
