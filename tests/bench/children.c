#include "tests/bench/children.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/clock.h"

child child_start(const char *const *argv)
{
    char self[PATH_MAX] = "", path[2 * PATH_MAX];
    int ends[2];
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 || pipe(ends) != 0)
        return (child){0};
    snprintf(path, sizeof path, "%.*s%s", argv[0][0] == '/' ? 0 : (int)(strrchr(self, '/') + 1 - self), self,
             argv[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    child c = {0};
    if (posix_spawn(&c.pid, path, &actions, NULL, (char *const *)argv, environ) == 0)
        c.out = fdopen(ends[0], "r");
    else
        close(ends[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    return c;
}

static bool finish(child c)
{
    int status = 1;
    fclose(c.out);
    return waitpid(c.pid, &status, 0) == c.pid && status == 0;
}

void child_stop(child c)
{
    if (c.out && kill(c.pid, SIGTERM) == 0)
        finish(c);
}

bool child_run(const char *const *argv, struct rusage *used)
{
    const child c = child_start(argv);
    if (!c.out)
        return false;
    while (fgetc(c.out) != EOF)
        continue;
    fclose(c.out);
    int status = 1;
    return wait4(c.pid, &status, 0, used) == c.pid && status == 0;
}

json_t *child_json(child c, bool *succeeded)
{
    json_t *printed = c.out ? json_loadf(c.out, 0, NULL) : NULL;
    *succeeded = c.out && finish(c);
    return printed;
}

double number_in(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

daemon_run daemon_start(const char *scene_path, const char *state_path)
{
    return daemon_start_with(scene_path, (const char *[]){state_path ? "--state" : NULL, state_path, NULL});
}

daemon_run daemon_start_with(const char *scene_path, const char *const *options)
{
    const char *words[24] = {"soughd",      scene_path,           "--listen",
                             "127.0.0.1:0", "--max-request-rate", "1000000"};
    for (size_t count = 6; *options && count + 1 < sizeof words / sizeof *words; count++)
        words[count] = *options++;
    daemon_run d = {.start_s = -clock_now_s()};
    d.child = child_start(words);
    if (!d.child.out || fscanf(d.child.out, "listening on %63s", d.address) != 1) {
        fputs("bench: soughd did not start\n", stderr);
        exit(1);
    }
    d.start_s += clock_now_s();
    return d;
}

double daemon_stop(const daemon_run *d)
{
    char line[256];
    double megabytes = NAN;
    snprintf(line, sizeof line, "/proc/%d/status", (int)d->child.pid);
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0)
            megabytes = strtod(line + 6, NULL) * 1024 / 1e6;
    if (status)
        fclose(status);
    child_stop(d->child);
    return megabytes;
}

child load_start(const daemon_run *d, const char *script, const char *viewers, const char *seconds)
{
    return child_start((const char *[]){"sough", "load", d->address, "--script", script, "--viewers", viewers,
                                        "--seconds", seconds, "--json", NULL});
}
