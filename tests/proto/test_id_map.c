#include "tests/support/check.h"

#include "proto/base/id_map.h"
#include "proto/base/random.h"

TEST(test_agrees_with_an_array)
{
    enum {
        IDS = 300
    };
    id_map map = {0};
    bool held[IDS] = {0};
    size_t count = 0;
    random_stream random = random_seeded(2, 0);
    for (int i = 0; i < 100000; i++) {
        const uint64_t id = random_next(&random) % IDS;
        assert_ptr_equal(id_map_get(&map, id), held[id] ? &held[id] : NULL);
        if (held[id])
            assert_ptr_equal(id_map_remove(&map, id), &held[id]);
        else
            assert_true(id_map_put(&map, id, &held[id]));
        held[id] = !held[id];
        count = held[id] ? count + 1 : count - 1;
        assert_int_equal(map.count, count);
    }
    for (size_t cursor = 0; id_map_next(&map, &cursor);)
        count--;
    assert_int_equal(count, 0);
    id_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
