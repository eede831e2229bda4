/* Runs the programs that are beside this one, or any by its whole path. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/types.h>

typedef struct child {
    pid_t pid;
    FILE *out; /* NULL if it could not be started */
} child;

child child_start(const char *const *argv);
void child_stop(child c);

/* Waits for it. Returns what it printed, or NULL. */
json_t *child_json(child c, bool *succeeded);

/* Drops what it prints. Returns whether it succeeded. */
bool child_run(const char *const *argv, struct rusage *used);

/* NaN if there is none. */
double number_in(const json_t *object, const char *key);

typedef struct daemon_run {
    child child;
    char address[64];
    double start_s;
} daemon_run;

/* `state_path` may be NULL. Ends the program if the daemon does not start. */
daemon_run daemon_start(const char *scene_path, const char *state_path);
daemon_run daemon_start_with(const char *scene_path, const char *const *options); /* which end with NULL */

/* Returns the most memory that it used, in MB. */
double daemon_stop(const daemon_run *d);

/* `sough load` on that daemon, printing JSON. */
child load_start(const daemon_run *d, const char *script, const char *viewers, const char *seconds);
