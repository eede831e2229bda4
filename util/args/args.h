/* Command lines, declared as a table: typed values with ranges, --help, and hints for a wrong call. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/vec.h"

enum {
    STATUS_GO_ON = -1, /* from args_parse(), and never an exit status */
    STATUS_OK = 0,
    STATUS_FAILED = 1, /* bad input or a failure */
    STATUS_WRONG_CALL = 2,
    ARGS_MAX_IDS = 256,
};

typedef struct id_list {
    size_t count;
    uint64_t ids[ARGS_MAX_IDS];
} id_list;

typedef struct tick_span {
    uint64_t first, last;
} tick_span;

typedef struct host_port {
    char host[256];
    uint16_t port;
} host_port;

/* Set exactly one destination, which gives the type. It keeps its value unless the argument is given. */
typedef struct arg {
    const char *name;  /* "--flag", or "SCENE" for an operand */
    const char *shape; /* the value as --help shows it, such as "PX" */
    const char *help;
    bool *flag;
    const char **text;
    int64_t *integer; /* from `low` to `high` */
    double *number;   /* likewise */
    int *choice;      /* the index of a word in `shape`, which is like "realtime|step" */
    vec3 *vector;     /* X,Y,Z */
    quat *rotation;   /* X,Y,Z,W */
    id_list *ids;     /* ID,ID,.. */
    tick_span *span;  /* A:B */
    host_port *address;
    double low, high;
    bool required; /* operands always are */
} arg;

/* Reads argv[1] onward into the table's destinations. `command` is like "sough bake". Returns STATUS_GO_ON,
 * or the status to exit with once it has printed the help or what is wrong. */
int args_parse(const char *command, const char *summary, const arg *args, size_t count, int argc,
               char **argv);

/* Prints what is wrong with a call and where help is. Returns STATUS_WRONG_CALL. */
int args_wrong_call(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* True for an empty list, which stands for every id. */
bool id_list_admits(const id_list *list, uint64_t id);
