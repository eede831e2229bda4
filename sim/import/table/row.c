#include "sim/import/table/row.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_LINES = 100 /* of one row; more means a stray quote */
};

static void add_cell(table_row *r, char *start, char *end)
{
    while (start < end && isblank((unsigned char)*start))
        start++;
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    LIST_PUSH(r->cells, start);
    if (*start)
        r->filled = r->cells.count;
}

static void cut_plain(table_row *r, const char *text, size_t length)
{
    LIST_RESERVE(r->bytes, length + 1);
    char *at = memcpy(r->bytes.items, text, length), *const end = at + length;
    for (char *start = at; at <= end; start = ++at) {
        while (at < end && *at != r->separator && (r->separator != ROW_BLANKS || *at != '\t'))
            at++;
        if (at > start || r->separator != ROW_BLANKS)
            add_cell(r, start, at);
    }
}

static void on_cell(void *text, size_t length, void *context)
{
    table_row *r = context;
    if (!text && r->separator == ROW_BLANKS)
        return;
    LIST_RESERVE(r->bytes, r->bytes.count + length + 1);
    if (text)
        memcpy(r->bytes.items + r->bytes.count, text, length);
    r->bytes.count += length;
    r->bytes.items[r->bytes.count++] = '\0';
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    ((table_row *)context)->ended = true;
}

static const char *cut_quoted(table_row *r, const char *text)
{
    if (!r->has_parser)
        csv_init(&r->parser, CSV_EMPTY_IS_NULL | CSV_REPALL_NL);
    r->has_parser = true;
    csv_set_delim(&r->parser, (unsigned char)r->separator);
    r->bytes.count = 0;
    r->ended = false;
    for (r->lines = 0; *text && !r->ended && r->lines < MOST_LINES; r->lines++) {
        const size_t length = strcspn(text, "\n");
        LIST_RESERVE(r->line, length + 1);
        for (size_t i = 0; i < length; i++)
            r->line.items[i] = (char)(text[i] == '\t' && r->separator == ROW_BLANKS ? ' ' : text[i]);
        r->line.items[length] = '\n';
        csv_set_blk_size(&r->parser, length + 128);
        csv_parse(&r->parser, r->line.items, length + 1, on_cell, on_row, r);
        text += length + (text[length] != '\0');
    }
    r->unclosed = !r->ended;
    csv_fini(&r->parser, on_cell, on_row, r);
    for (size_t at = 0, length; at < r->bytes.count; at += length + 1) {
        length = strlen(r->bytes.items + at);
        add_cell(r, r->bytes.items + at, r->bytes.items + at + length);
    }
    return text;
}

const char *row_cut(table_row *r, const char *text, char separator)
{
    r->separator = separator;
    r->cells.count = r->filled = 0;
    r->lines = 1;
    r->unclosed = false;
    const size_t length = strcspn(text, "\n\"");
    if (text[length] == '"')
        return cut_quoted(r, text);
    cut_plain(r, text, length);
    return text + length + (text[length] != '\0');
}

void row_free(table_row *r)
{
    if (r->has_parser)
        csv_free(&r->parser);
    FREE_ALL(r->cells.items, r->bytes.items, r->line.items);
    *r = (table_row){0};
}
