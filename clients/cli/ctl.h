/* What the requests of `sough ctl` share. */
#pragma once

#include "clients/cli/base/link.h"
#include "clients/cli/base/output.h"
#include "clients/cli/commands.h"
#include "proto/wire/edit.h"

typedef struct ctl_call {
    host_port daemon;
    bool json;
    sough_client *client;
} ctl_call;

/* Parses, and returns STATUS_GO_ON once connected. */
int ctl_begin(ctl_call *c, const char *name, const char *summary, const arg *args, size_t count, int argc,
              char **argv);

typedef int ctl_printer(const ctl_call *c, const sough_event *reply);
int ctl_print_reply(const ctl_call *c, const sough_event *reply);

/* Prints the answer to the one request made, and closes. */
int ctl_finish(ctl_call *c, sough_result sent, ctl_printer *print);

/* All of a command whose request takes no arguments. */
int ctl_ask_plainly(const char *name, const char *summary, sough_result (*ask)(sough_client *, uint64_t *),
                    ctl_printer *print, int argc, char **argv);

enum {
    CTL_EDITS = EDIT_REPORT
};

void ctl_list_edits(command *out);

/* ctl_ask.c */
int ctl_ray(int argc, char **argv);
int ctl_light(int argc, char **argv);
int ctl_overlap(int argc, char **argv);
int ctl_wind_at(int argc, char **argv);
int ctl_events(int argc, char **argv);

/* ctl_cluster.c */
int ctl_cluster(int argc, char **argv);

/* ctl_touch.c */
int ctl_grab(int argc, char **argv);
int ctl_push(int argc, char **argv);
