/* The threads that share out a loop's items. */
#include "tests/support/check.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "util/pool/pool.h"

enum {
    ITEMS = 2000,
    THREADS = 3,
};

typedef struct tally {
    const parallel *workers;
    int calls[ITEMS], taken_by[ITEMS];
    size_t last_alone; /* the item that ends the caller's time alone */
    atomic_bool is_helped;
} tally;

static void count_job(void *context, size_t item, int worker)
{
    tally *t = context;
    t->calls[item]++;
    t->taken_by[item] = worker;
    if (worker > 0)
        t->is_helped = true;
    if (item == t->last_alone)
        pool_work_alone_until(t->workers, 0);
    /* Otherwise the caller might finish before another thread had woken. */
    while (item > t->last_alone && !t->is_helped)
        sched_yield();
}

TEST(test_the_caller_works_alone_until_its_deadline_and_is_then_helped)
{
    parallel workers = pool_start(THREADS);
    const size_t last_alone[] = {0, 700, ITEMS - 1};
    for (size_t round = 0; round < 3; round++) {
        tally t = {&workers, .last_alone = last_alone[round]};
        pool_work_alone_until(&workers, INFINITY);
        parallel_for(&workers, ITEMS, count_job, &t);
        for (size_t item = 0; item < ITEMS; item++) {
            assert_int_equal(t.calls[item], 1);
            assert_true(item > t.last_alone || t.taken_by[item] == 0);
        }
        assert_int_equal(t.is_helped, t.last_alone < ITEMS - 1);
    }
    pool_stop(&workers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_caller_works_alone_until_its_deadline_and_is_then_helped)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
