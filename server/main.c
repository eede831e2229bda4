#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/wire/answer.h"
#include "server/driver/driver.h"
#include "server/net/net.h"
#include "server/pool/pool.h"
#include "sim/read/scene_file.h"

typedef struct settings {
    const char *scene_path, *viewer_folder;
    host_port address;
    int64_t threads, lod_window_ticks;
    double rate_hz, stall_s;
    int stepped;
    policy policy;
} settings;

static int read_settings(settings *s, int argc, char **argv)
{
    *s = (settings){
        .address = {"127.0.0.1", 7684}, .threads = pool_default_threads(), .rate_hz = 30, .stall_s = 30};
    const char *policy_name = "error";
    const arg args[] = {
        {"SCENE", .help = "a YAML scene, or a tree, stem map, terrain or wind record",
         .text = &s->scene_path},
        {"--listen", "HOST:PORT", "where to listen (127.0.0.1:7684); port 0 picks one",
         .address = &s->address},
        {"--threads", "N", "threads that simulate (the CPUs that the process may use)",
         .integer = &s->threads, .low = 1, .high = POOL_MAX_THREADS},
        {"--lod-window", "N", "ticks between measures of each level's motion (the scene's, or 15)",
         .integer = &s->lod_window_ticks, .low = 1, .high = WIRE_MAX_LOD_WINDOW_TICKS},
        {"--tick-rate", "HZ", "ticks a second (30)", .number = &s->rate_hz, .low = 10, .high = 240},
        {"--clock", WIRE_CLOCKS, "with step, time moves only when a client asks", .choice = &s->stepped},
        {"--policy", "error|speed", "prune by what it would lose (error), or by movement per frame",
         .text = &policy_name},
        {"--stall-timeout", "S", "drop a client that reads nothing for this long (30)", .number = &s->stall_s,
         .low = 0.1, .high = 86400},
        {"--viewer", "FOLDER", "the built web viewer (clients/viewer/dist)", .text = &s->viewer_folder},
        {"--version", .help = "print the version", .flag = &(bool){false}},
    };
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], "--version") == 0) {
            puts("soughd " SOUGH_VERSION);
            return STATUS_OK;
        }
    const int status = args_parse("soughd", "Simulates a forest, and serves it over TCP, HTTP and WebSocket.",
                                  args, COUNT_OF(args), argc, argv);
    error err;
    if (status == STATUS_GO_ON && !policy_parse(policy_name, false, &s->policy, &err))
        return args_wrong_call("soughd", "%s", err.text);
    return status;
}

static bool load_site(site *pages, const char *folder, error *err)
{
    if (folder || access(SOUGH_VIEWER_FOLDER "/index.html", R_OK) == 0)
        return site_load(pages, folder ? folder : SOUGH_VIEWER_FOLDER, err);
    site_load_placeholder(pages);
    return true;
}

/* The usual soft limit of 1,024 files would turn viewers away long before the tick is full. */
static void allow_many_sockets(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
}

static void announce(const host_port *address)
{
    char place[sizeof address->host + 16];
    snprintf(place, sizeof place, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host,
             address->port);
    printf("listening on %s\n", place);
    fflush(stdout);
    fprintf(stderr, "soughd: see the forest at http://%s/\n", place);
}

static bool serve(settings *s, const scene *forest, const site *pages, parallel workers, error *err)
{
    ticker_def def = ticker_default_def(forest);
    def.parallel = workers;
    def.rate_hz = (float)s->rate_hz;
    def.policy = s->policy;
    def.stepped = s->stepped;
    if (s->lod_window_ticks)
        def.lod_window_ticks = (uint32_t)s->lod_window_ticks;

    mail post;
    mail_init(&post);
    edit_log *log = memory_log_open();
    net *sockets = net_open(&(net_def){forest, pages, &post, def.stepped, s->stall_s}, &s->address, err);
    driver ticks;
    const bool started = sockets && driver_start(&ticks, &def, log, &post, err);
    if (started) {
        announce(&s->address);
        net_run(sockets);
        driver_finish(&ticks);
    }
    if (sockets)
        net_free(sockets);
    log->close(log);
    mail_free(&post);
    return started;
}

int main(int argc, char **argv)
{
    settings s;
    const int status = read_settings(&s, argc, argv);
    if (status != STATUS_GO_ON)
        return status;
    signal(SIGPIPE, SIG_IGN);
    allow_many_sockets();

    error err;
    site pages = {0};
    parallel workers = pool_start((int)s.threads);
    scene *forest =
        load_site(&pages, s.viewer_folder, &err) ? scene_load(s.scene_path, &workers, &err) : NULL;
    const bool served = forest && serve(&s, forest, &pages, workers, &err);
    if (!served)
        fprintf(stderr, "soughd: %s\n", err.text);
    if (forest)
        scene_free(forest);
    pool_stop(&workers);
    site_free(&pages);
    return served ? STATUS_OK : STATUS_FAILED;
}
