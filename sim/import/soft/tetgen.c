/* TetGen is run as a program, and not linked, for its licence. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "sim/import/fit/surface.h"
#include "sim/import/soft/source.h"
#include "sim/soft/mesh.h"

#define OR_LATTICE "or use \"soft: lattice\", which takes any surface"
#define LONGEST_RUN_S 30.0

/* Refining to a largest volume gives about this many times as many as would fit. */
#define OVERSHOOT 2.5f

typedef struct file_name {
    char text[1100];
} file_name;

static file_name name_in(const char *folder, const char *name)
{
    file_name joined;
    snprintf(joined.text, sizeof joined.text, "%.800s/%.255s", folder, name);
    return joined;
}

static bool check_closed(const char *path, const surface *s, error *err)
{
    const size_t count = 3 * (size_t)s->triangle_count;
    keyed *edges = cage_sides(&(cage_mesh){s->point_count, s->triangle_count, 3, s->points_m, s->corners});
    size_t open = 0, first = 0;
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && edges[end].key == edges[i].key)
            end++;
        if ((end - i) % 2 && open++ == 0)
            first = edges[i].key >> 21; /* its lower end */
    }
    free(edges);
    if (count == 0)
        return error_at(err, path, 0, "its triangles have no size; check the scale of its nodes");
    const vec3 at_m = s->points_m[first];
    return !open || error_at(err, path, 0,
                             "its surface is open along %zu edges, one at [%.3g, %.3g, %.3g], so it has no "
                             "inside to fill; close it, " OR_LATTICE,
                             open, at_m.x, at_m.y, at_m.z);
}

static float enclosed_m3(const surface *s)
{
    double sum_m3 = 0;
    for (uint32_t i = 0; i < s->triangle_count; i++)
        sum_m3 += vec3_dot(surface_normal(s, i), s->points_m[s->corners[3 * (size_t)i]]) / 6;
    return (float)fabs(sum_m3);
}

static bool write_off(const char *path, const surface *s)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fprintf(file, "OFF\n%u %u 0\n", s->point_count, s->triangle_count);
    for (const vec3 *p = s->points_m; p < s->points_m + s->point_count; p++)
        fprintf(file, "%.9g %.9g %.9g\n", p->x, p->y, p->z);
    for (const uint32_t *c = s->corners; c < s->corners + 3 * (size_t)s->triangle_count; c += 3)
        fprintf(file, "3 %u %u %u\n", c[0], c[1], c[2]);
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

/* Its talk is dropped, and the end of that says that it has finished. */
static bool await(pid_t child, int talk)
{
    char dropped[4096];
    bool ended = false;
    for (const double end_s = clock_now_s() + LONGEST_RUN_S; !ended && clock_now_s() < end_s;)
        ended = poll(&(struct pollfd){talk, .events = POLLIN}, 1, 1000) > 0 &&
                read(talk, dropped, sizeof dropped) == 0;
    if (!ended)
        kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool run(const char *path, char *off_path, float largest_m3, error *err)
{
    char program[] = "tetgen", switches[64];
    /* Keeps the surface's own triangles, and writes no faces. */
    snprintf(switches, sizeof switches, "-pQFq1.8a%.12fS%d", largest_m3, SOFT_MOST_ELEMENTS / 4);
    int talk[2];
    if (pipe2(talk, O_CLOEXEC) != 0)
        return error_at(err, path, 0, "tetgen cannot be run: %s", strerror(errno));
    posix_spawn_file_actions_t plumbing;
    posix_spawn_file_actions_init(&plumbing);
    posix_spawn_file_actions_adddup2(&plumbing, talk[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&plumbing, talk[1], STDERR_FILENO);
    pid_t child;
    const int refusal = posix_spawnp(&child, program, &plumbing, NULL,
                                     (char *[]){program, switches, off_path, NULL}, environ);
    posix_spawn_file_actions_destroy(&plumbing);
    close(talk[1]);
    const bool filled = !refusal && await(child, talk[0]);
    close(talk[0]);
    if (refusal)
        return error_at(err, path, 0,
                        "filling it with tetrahedra needs the program tetgen (%s); install that, give "
                        "TetGen's .node file, " OR_LATTICE,
                        strerror(refusal));
    return filled ||
           error_at(
               err, path, 0,
               "tetgen could not fill it, as happens when a surface crosses itself; mend it, " OR_LATTICE);
}

static void remove_folder(const char *folder)
{
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            unlink(name_in(folder, entry->d_name).text);
    if (listing)
        closedir(listing);
    rmdir(folder);
}

static bool fill_in_folder(const char *path, const surface *s, uint32_t elements, tet_mesh *out, error *err)
{
    const char *temporary = getenv("TMPDIR");
    file_name folder = name_in(temporary && *temporary ? temporary : "/tmp", "sough-XXXXXX");
    const bool made = mkdtemp(folder.text);
    file_name off = name_in(folder.text, "plant.off");
    bool ok = (made && write_off(off.text, s)) ||
              error_at(err, path, 0, "%s cannot be written for tetgen (%s); set TMPDIR to a folder that can",
                       off.text, strerror(errno));
    ok = ok && run(path, off.text, OVERSHOOT * enclosed_m3(s) / (float)elements, err);
    if (ok && !tet_files_load(name_in(folder.text, "plant.1.node").text, out, &(error){0}))
        ok = error_at(err, path, 0,
                      "tetgen made no tetrahedra of it, or over the limit of %d; decimate it, " OR_LATTICE,
                      SOFT_MOST_ELEMENTS);
    if (made)
        remove_folder(folder.text);
    return ok;
}

bool tetgen_fill(const char *path, const asset *closed, uint32_t elements, tet_mesh *out, error *err)
{
    surface s = surface_weld(closed);
    /* A tetrahedron has at most a few of the surface's faces. */
    const bool ok =
        check_closed(path, &s, err) &&
        (s.triangle_count <= SOFT_MOST_ELEMENTS ||
         error_at(err, path, 0,
                  "its %u triangles would need over the limit of %d tetrahedra; decimate it, " OR_LATTICE,
                  s.triangle_count, SOFT_MOST_ELEMENTS)) &&
        fill_in_folder(path, &s, elements, out, err);
    surface_free(&s);
    return ok;
}
