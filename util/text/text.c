#include "util/text/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/memory.h"
#include "proto/base/spelling.h"

enum {
    CHUNK_BYTES = 65536,
    LONGEST_WORD = 48,
    NO_BREAK_SPACE = 0xa0,
    BYTE_ORDER_MARK = 0xfeff,
    MINUS_SIGN = 0x2212,
    DOS_END_OF_FILE = 0x1a,
};

typedef LIST(unsigned char) byte_list;

typedef enum encoding {
    UTF_8,
    UTF_16_LITTLE,
    UTF_16_BIG
} encoding;

static bool read_bytes(const char *path, size_t limit_mib, byte_list *bytes, error *err)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return error_at(err, path, 0, "cannot be opened (%s); check the path", strerror(errno));
    struct stat status;
    const bool too_large = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit_mib << 20;
    for (size_t got = CHUNK_BYTES; !too_large && got == CHUNK_BYTES && bytes->count <= limit_mib << 20;) {
        LIST_RESERVE(*bytes, bytes->count + CHUNK_BYTES + 1);
        got = fread(bytes->items + bytes->count, 1, CHUNK_BYTES, file);
        bytes->count += got;
        bytes->items[bytes->count] = 0;
    }
    const int fault = ferror(file) ? errno : 0;
    fclose(file);
    if (fault)
        return error_at(err, path, 0, "cannot be read (%s); check the path", strerror(fault));
    if (too_large || bytes->count > limit_mib << 20)
        return error_at(err, path, 0, "is over the limit of %zu MiB; check that it is the right file",
                        limit_mib);
    return true;
}

/* Our formats begin with ASCII, so UTF-16 shows itself even without a mark. */
static encoding detect_encoding(const byte_list *bytes)
{
    if (bytes->count < 2)
        return UTF_8;
    const unsigned first = bytes->items[0], second = bytes->items[1];
    if ((first == 0xff && second == 0xfe) || (first && !second))
        return UTF_16_LITTLE;
    if ((first == 0xfe && second == 0xff) || (!first && second))
        return UTF_16_BIG;
    return UTF_8;
}

/* A byte that begins no valid sequence stands for itself, as in Latin-1. */
static unsigned next_utf8(const byte_list *bytes, size_t *at)
{
    const unsigned lead = bytes->items[(*at)++];
    const size_t tail = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if (!tail || *at + tail > bytes->count)
        return lead;
    unsigned point = lead & (0x3fu >> tail);
    for (size_t i = 0; i < tail; i++) {
        if ((bytes->items[*at + i] & 0xc0) != 0x80)
            return lead;
        point = point << 6 | (bytes->items[*at + i] & 0x3fu);
    }
    const bool overlong = point < (tail == 2 ? 0x800u : tail == 3 ? 0x10000u : 0);
    if (overlong || point > 0x10ffff || (point & ~0x7ffu) == 0xd800)
        return lead;
    *at += tail;
    return point;
}

static unsigned next_unit(const byte_list *bytes, size_t *at, encoding order)
{
    const unsigned first = *at < bytes->count ? bytes->items[*at] : 0;
    const unsigned second = *at + 1 < bytes->count ? bytes->items[*at + 1] : 0;
    *at += 2;
    return order == UTF_16_BIG ? first << 8 | second : second << 8 | first;
}

static unsigned next_point(const byte_list *bytes, size_t *at, encoding kind)
{
    if (kind == UTF_8)
        return next_utf8(bytes, at);
    const unsigned unit = next_unit(bytes, at, kind);
    if ((unit & 0xfc00) != 0xd800)
        return unit;
    return 0x10000 + ((unit & 0x3ff) << 10 | (next_unit(bytes, at, kind) & 0x3ff));
}

static char *put_utf8(char *out, unsigned point)
{
    const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *out++ = (char)(tail ? (0xff80u >> tail) | point >> (6 * tail) : point);
    for (int i = tail - 1; i >= 0; i--)
        *out++ = (char)(0x80 | (point >> (6 * i) & 0x3f));
    return out;
}

/* Undoes what word processors and web pages put into pasted text. */
static unsigned plain_form(unsigned point)
{
    if (point == '\r')
        return '\n';
    if (point == NO_BREAK_SPACE)
        return ' ';
    if (point == MINUS_SIGN)
        return '-';
    return point >= 0x80 && point < 0xa0 ? 0xfffd : point;
}

static char *decode(const byte_list *bytes)
{
    const encoding kind = detect_encoding(bytes);
    char *text = NEW(char, 3 * bytes->count + 4), *out = text;
    unsigned previous = 0;
    for (size_t at = 0; at < bytes->count;) {
        if (kind == UTF_8 && bytes->items[at] >= ' ' && bytes->items[at] < 0x80) {
            *out++ = (char)(previous = bytes->items[at++]);
            continue;
        }
        const unsigned point = next_point(bytes, &at, kind);
        if (point == DOS_END_OF_FILE && bytes->count - at < 128)
            break;
        if (point == 0) {
            free(text);
            return NULL;
        }
        if (point != BYTE_ORDER_MARK && !(point == '\n' && previous == '\r'))
            out = put_utf8(out, plain_form(point));
        previous = point;
    }
    return text;
}

char *text_load(const char *path, size_t limit_mib, error *err)
{
    byte_list bytes = {0};
    char *text = NULL;
    if (read_bytes(path, limit_mib, &bytes, err) && !(text = decode(&bytes)))
        error_at(err, path, 0, "is not a text file; save it as plain text, in UTF-8");
    free(bytes.items);
    return text;
}

char *text_decode(const void *bytes, size_t size)
{
    return decode(&(byte_list){.items = (unsigned char *)bytes, .count = size});
}

unsigned char *text_load_bytes(const char *path, size_t limit_mib, size_t *size, error *err)
{
    byte_list bytes = {0};
    if (read_bytes(path, limit_mib, &bytes, err)) {
        *size = bytes.count;
        return bytes.items;
    }
    free(bytes.items);
    return NULL;
}

char *text_to_utf8(const char *text)
{
    const byte_list bytes = {.items = (unsigned char *)text, .count = strlen(text)};
    char *valid = NEW(char, 2 * bytes.count + 1), *out = valid;
    for (size_t at = 0; at < bytes.count;)
        out = put_utf8(out, next_utf8(&bytes, &at));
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

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *scan_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!is_digit(*at))
        return text;
    int size = 0;
    for (; is_digit(*at); at++)
        size = size < 10000 ? 10 * size + (*at - '0') : size;
    *exponent += text[1] == '-' ? -size : size;
    return at;
}

static double power_of_ten(int exponent)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    return exponent < (int)COUNT_OF(powers) ? powers[exponent] : pow(10, exponent);
}

const char *text_scan_number(const char *text, double *value)
{
    const char *at = text + (*text == '-' || *text == '+');
    if (!is_digit(at[0]) && !(at[0] == '.' && is_digit(at[1])))
        return text;
    double digits = 0;
    int exponent = 0;
    for (; is_digit(*at); at++)
        digits = 10 * digits + (*at - '0');
    if (*at == '.')
        for (at++; is_digit(*at); at++)
            if (digits < 1e18) {
                digits = 10 * digits + (*at - '0');
                exponent--;
            }
    at = scan_exponent(at, &exponent);
    digits = exponent < 0 ? digits / power_of_ten(-exponent) : digits * power_of_ten(exponent);
    *value = *text == '-' ? -digits : digits;
    return at;
}

bool text_to_number(const char *text, double *value)
{
    const char *end = text_scan_number(text, value);
    return end != text && !*end && isfinite(*value);
}

text_key text_fold(const char *text, size_t length)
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

int text_rank(const char *word, size_t length, const char *words)
{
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
    /* FNV-1a, with the final zero, so that "1", "23" differs from "12", "3". */
    hash ^= 0xcbf29ce484222325u;
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3u;
    while (*text++);
    return hash;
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
    const char *nearest = guess.nearest;
    text_hint hint = {"use one of:"};
    if (nearest)
        snprintf(hint.text, sizeof hint.text, "did you mean %s?", text_quote(nearest).text);
    for (size_t i = 0; i < count && !nearest; i++) {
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
