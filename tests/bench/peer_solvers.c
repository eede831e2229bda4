/* One tree in sough and in its peers, which another program runs. */
#include "tests/bench/bench.h"
#include "tests/bench/children.h"

void bench_peers(bench *b)
{
    static const struct {
        const char *name, *cpu_key, *error_key;
    } solvers[] = {{"sough", "sough_cpu_s", "sough_error_m"},
                   {"MuJoCo", "mujoco_cpu_s", "mujoco_error_m"},
                   {"Bullet", "bullet_cpu_s", "bullet_error_m"}};
    bool succeeded;
    json_t *figures = child_json(child_start((const char *[]){"sough_bench_peers", NULL}), &succeeded);
    if (!figures) {
        fputs("bench: leaving out the peers, which are not built\n", stderr);
        return;
    }
    b->failed |= !succeeded;
    for (int i = 0; i < 3; i++) {
        bench_row(b, 1e3 * number_in(figures, solvers[i].cpu_key), "ms", "CPU a tree-second, %s",
                  solvers[i].name);
        bench_row(b, 100 * number_in(figures, solvers[i].error_key), "cm", "its error at the tips, %s",
                  solvers[i].name);
    }
    const double peer_s = fmin(number_in(figures, "mujoco_cpu_s"), number_in(figures, "bullet_cpu_s"));
    bench_row(b, peer_s / number_in(figures, "sough_cpu_s"), "times", "the faster peer's CPU over sough's");
    bench_row(b, 100 * number_in(figures, "oracle_share"), "%",
              "a tip's distance from MuJoCo's, of its swing");
    json_decref(figures);
}
