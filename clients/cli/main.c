#include <stdio.h>
#include <string.h>

#include "clients/cli/base/output.h"
#include "clients/cli/commands.h"
#include "proto/base/memory.h"

static int command_version(int argc, char **argv)
{
    const int status = args_parse("sough version", "Prints the version.", NULL, 0, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    puts("sough " SOUGH_VERSION);
    return STATUS_OK;
}

static const command commands[] = {
    {"tree", "Grow one model, and describe or export it", command_tree},
    {"preset", "Print a preset species, to copy and change", command_preset},
    {"check", "Load a scene and report on it", command_check},
    {"bake-scene", "Write a scene as one file, which opens quickly and which a game ships",
     command_bake_scene},
    {"bake", "Simulate a scene in full, and write its poses", command_bake},
    {"eval", "Hold level of detail against the full simulation", command_eval},
    {"watch", "Subscribe to a daemon as a renderer would", command_watch},
    {"ctl", "Ask or tell a running daemon something", command_ctl},
    {"load", "Run many scripted viewers against a daemon", command_load},
    {"version", "Print the version", command_version},
};

int main(int argc, char **argv)
{
    const int status = argc > 1 && strcmp(argv[1], "--version") == 0
                           ? command_version(argc - 1, argv + 1)
                           : command_dispatch("sough", "COMMAND", commands, COUNT_OF(commands), argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return output_failure("standard output could not be written");
    return status;
}
