/* How the time and memory to load a stem map grow with its rows. Each load is `sough check`, start to end. */
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "tests/bench/bench.h"
#include "tests/bench/children.h"

/* In projected coordinates, at 400 trees a hectare, with a height for one in four. */
static bool write_map(FILE *file, size_t rows)
{
    static const char *const names[] = {"Quercus robur", "Betula pendula", "Picea abies", "Pinus sylvestris"};
    const float side_m = 5 * sqrtf((float)rows);
    random_stream random = {0};
    fputs("id,easting,northing,species,dbh_cm,height_m\n", file);
    for (size_t i = 0; i < rows; i++) {
        const double east_m = 500000.0 + random_between(&random, 0, side_m),
                     north_m = 5540000.0 + random_between(&random, 0, side_m);
        const float dbh_cm = random_between(&random, 8, 70);
        fprintf(file, "%zu,%.2f,%.2f,%s,%.1f,", i + 1, east_m, north_m,
                names[random_next(&random) % COUNT_OF(names)], dbh_cm);
        if (i % 4 == 0)
            fprintf(file, "%.1f", 4 * sqrtf(dbh_cm));
        fputc('\n', file);
    }
    return fclose(file) == 0;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

void bench_stem_maps(bench *b)
{
    static const size_t millions[] = {1, 3, 10};
    for (size_t i = 0; i < COUNT_OF(millions) && !b->failed; i++) {
        char path[] = "/tmp/sough-bench-XXXXXX";
        FILE *file = fdopen(mkstemp(path), "w");
        struct rusage used = {0};
        b->failed |= !file || !write_map(file, 1000000 * millions[i]);
        const double start_s = clock_now_s();
        b->failed |= b->failed || !child_run((const char *[]){"sough", "check", path, NULL}, &used);
        bench_row(b, clock_now_s() - start_s, "s", "%zu million rows: time to load", millions[i]);
        bench_row(b, seconds_of(used.ru_utime) + seconds_of(used.ru_stime), "s", "%zu million rows: CPU",
                  millions[i]);
        bench_row(b, (double)used.ru_maxrss / 1000, "MB", "%zu million rows: peak memory", millions[i]);
        unlink(path);
    }
}
