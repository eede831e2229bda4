#include "util/args/args.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/spelling.h"
#include "util/args/value.h"

enum {
    MAX_ARGS = 64,
    FOUND_OPERAND = 1,  /* as getopt_long() reports one */
    FIRST_OPTION = 256, /* plus its place in the table; lower codes are letters */
};

typedef struct parser {
    const char *command;
    const arg *args;
    size_t count;
    bool given[MAX_ARGS];
} parser;

static bool is_operand(const arg *a)
{
    return a->name[0] != '-';
}

static int spell_out(const arg *a, char *out, size_t size)
{
    const bool shaped = a->shape && !is_operand(a);
    return snprintf(out, size, "%s%s%s", a->name, shaped ? " " : "", shaped ? a->shape : "");
}

static int print_help(const parser *p, const char *summary)
{
    char words[128];
    int width = 0;
    printf("usage: %s", p->command);
    for (const arg *a = p->args; a < p->args + p->count; a++) {
        const int length = spell_out(a, words, sizeof words);
        width = length > width && length <= 28 ? length : width;
        if (a->required || is_operand(a))
            printf(" %s", words);
    }
    printf(" [options]\n\n%s\n\n", summary);
    for (const arg *a = p->args; a < p->args + p->count; a++) {
        if (spell_out(a, words, sizeof words) > width)
            printf("  %s\n  %*s  %s\n", words, width, "", a->help);
        else
            printf("  %-*s  %s\n", width, words, a->help);
    }
    return STATUS_OK;
}

int args_wrong_call(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", command);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nSee \"%s --help\".\n", command);
    va_end(arguments);
    return STATUS_WRONG_CALL;
}

static int store(parser *p, const arg *a, const char *text)
{
    error expected;
    p->given[a - p->args] = true;
    if (arg_read_value(a, text, &expected))
        return STATUS_GO_ON;
    return args_wrong_call(p->command, "%s is \"%s\"; give %s", a->name, text, expected.text);
}

static int take_operand(parser *p, const char *word)
{
    for (size_t i = 0; i < p->count; i++)
        if (is_operand(&p->args[i]) && !p->given[i])
            return store(p, &p->args[i], word);
    return args_wrong_call(p->command, "\"%s\" is one argument too many", word);
}

static int refuse_option(const parser *p, const char *name)
{
    spelling guess = {.word = name};
    for (size_t i = 0; i < p->count; i++)
        if (!is_operand(&p->args[i]))
            spelling_offer(&guess, p->args[i].name);
    if (guess.nearest)
        return args_wrong_call(p->command, "there is no option %s; did you mean %s?", name, guess.nearest);
    return args_wrong_call(p->command, "there is no option %s", name);
}

/* `found` is what getopt_long() returned for `word`. */
static int take_option(parser *p, int found, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const int place = (found < FIRST_OPTION ? optopt : found) - FIRST_OPTION;
    /* Abbreviations are refused, or "--token SECRET" would be taken for "--token-file SECRET". */
    if (place < 0 || strcmp(p->args[place].name, name) != 0)
        return refuse_option(p, name);
    const arg *a = &p->args[place];
    if (a->flag) {
        *a->flag = true;
        return found == '?' ? args_wrong_call(p->command, "%s takes no value", name) : STATUS_GO_ON;
    }
    if (found == ':' || (!strchr(word, '=') && strncmp(optarg, "--", 2) == 0))
        return args_wrong_call(p->command, "%s needs a value: %s %s", name, name, a->shape);
    return store(p, a, optarg);
}

static int take_words(parser *p, int argc, char **argv)
{
    struct option options[MAX_ARGS + 1] = {0}, *next = options;
    for (size_t i = 0; i < p->count; i++)
        if (!is_operand(&p->args[i]))
            *next++ = (struct option){p->args[i].name + 2, p->args[i].flag ? no_argument : required_argument,
                                      NULL, FIRST_OPTION + (int)i};
    int status = STATUS_GO_ON;
    optind = 0; /* starts afresh */
    /* With "-:", operands come in their order, and the messages are left to us. */
    for (int at = 1, found;
         status == STATUS_GO_ON && (found = getopt_long(argc, argv, "-:", options, NULL)) != -1; at = optind)
        status = found == FOUND_OPERAND ? take_operand(p, optarg) : take_option(p, found, argv[at]);
    while (status == STATUS_GO_ON && optind < argc) /* after "--" */
        status = take_operand(p, argv[optind++]);
    return status;
}

int args_parse(const char *command, const char *summary, const arg *args, size_t count, int argc, char **argv)
{
    assert(count <= MAX_ARGS);
    parser p = {.command = command, .args = args, .count = count};
    for (int at = 1; at < argc; at++)
        if (strcmp(argv[at], "--help") == 0 || strcmp(argv[at], "-h") == 0)
            return print_help(&p, summary);
    const int status = take_words(&p, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    for (size_t i = 0; i < count; i++)
        if (!p.given[i] && (args[i].required || is_operand(&args[i]))) {
            char words[128];
            spell_out(&args[i], words, sizeof words);
            return args_wrong_call(command, "%s is missing", words);
        }
    return STATUS_GO_ON;
}

bool id_list_admits(const id_list *list, uint64_t id)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return true;
    return list->count == 0;
}
