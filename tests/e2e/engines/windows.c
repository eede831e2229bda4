/* Steps a forest for 60 ticks through the DLLs, and prints where tree 0's joints are.
 * usage: windows.exe streamed|local PORT, or windows.exe embedded SCENE.sough */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include <sough_core.h>

enum {
    THREADS = 2,
    MOST_JOINTS = 4096,
    MOST_SCENE_BYTES = 16 << 20,
};

typedef struct share {
    size_t count;
    sough_job *job;
    void *work;
    int worker;
} share;

static DWORD WINAPI do_share(void *context)
{
    const share *s = context;
    for (size_t item = (size_t)s->worker; item < s->count; item += THREADS)
        s->job(s->work, item, s->worker);
    return 0;
}

static void run_on_threads(void *context, size_t count, sough_job *job, void *work)
{
    (void)context;
    HANDLE other = CreateThread(NULL, 0, do_share, &(share){count, job, work, 1}, 0, NULL);
    do_share(&(share){count, job, work, 0});
    WaitForSingleObject(other, INFINITE);
    CloseHandle(other);
}

typedef struct counted_memory {
    volatile LONG left, held;
} counted_memory;

static void *allocate(void *context, size_t size)
{
    counted_memory *m = context;
    if (InterlockedDecrement(&m->left) < 0)
        return NULL;
    InterlockedIncrement(&m->held);
    return malloc(size);
}

static void release(void *context, void *block, size_t size)
{
    (void)size;
    InterlockedDecrement(&((counted_memory *)context)->held);
    free(block);
}

/* With ever more memory until it opens, since Windows leaves a failed call by its own means. */
static sough_forest *open_forest(const char *path, counted_memory *memory)
{
    static char baked[MOST_SCENE_BYTES];
    FILE *file = fopen(path, "rb");
    const sough_forest_def def = {sizeof def,
                                  0,
                                  baked,
                                  file ? fread(baked, 1, sizeof baked, file) : 0,
                                  {allocate, release, memory},
                                  .jobs = {run_on_threads, NULL, THREADS}};
    sough_forest *forest;
    int failures = 0;
    while (sough_forest_open(&def, &forest, NULL) == SOUGH_NO_MEMORY && memory->held == 0)
        memory->left = 5 * ++failures;
    printf("failures %d\n", failures);
    memory->left = MAXLONG;
    if (file)
        fclose(file);
    return forest;
}

static bool await_tick(sough_client *client, uint64_t tick)
{
    for (sough_event e = {.size = sizeof e};; sough_wait(client, 1))
        while (sough_poll(client, &e)) {
            if (e.kind == SOUGH_EVENT_CLOSED || e.kind == SOUGH_EVENT_REFUSED)
                return fprintf(stderr, "%s\n", e.text) < 0;
            if (e.kind == SOUGH_EVENT_FRAME && e.tick == tick)
                return true;
        }
}

int main(int argc, char **argv)
{
    static sough_transform joints[MOST_JOINTS];
    if (argc != 3)
        return 2;
    counted_memory memory = {0};
    sough_client_def def = sough_default_client_def();
    def.reconnect = false;
    def.ca_pem = getenv("SOUGH_CA_PEM");
    def.local_sway = strcmp(argv[1], "local") == 0 ? sough_sway_locally() : NULL;
    if (strcmp(argv[1], "embedded") != 0)
        def.port = (uint32_t)strtoul(argv[2], NULL, 10);
    else if (!(def.forest = open_forest(argv[2], &memory)))
        return 1;
    sough_client *client = sough_connect(&def);
    sough_camera view = sough_default_camera();
    view.eye_m[1] = 6;
    view.eye_m[2] = 15;
    sough_set_camera(client, &view);
    sough_step(client, 60, NULL);
    sough_info info = {.size = sizeof info};
    sough_model model = {.size = sizeof model};
    if (!await_tick(client, 60) || sough_get_info(client, &info) || sough_get_model(client, 0, &model) ||
        sough_pose(client, 0, 60, joints, MOST_JOINTS, NULL, 0))
        return 1;
    printf("local %d\n", info.local);
    for (uint32_t i = 0; i < model.joint_count; i++) {
        const sough_joint *joint = &model.joints[i];
        const float *at_m = joints[i].position_m;
        if (joint->parent >= 0 &&
            memcmp(joint->base_m, model.joints[joint->parent].tip_m, sizeof joint->base_m) == 0)
            printf("end %d %f %f %f\n", joint->parent, at_m[0], at_m[1], at_m[2]);
    }
    sough_close(client);
    sough_forest_close(def.forest);
    return memory.held != 0;
}
