/* A panorama works in blocks of cells, and must give what a loop over single cells would. */
#include "tests/support/check.h"

#include "lod/occlusion/occlusion_map.h"
#include "proto/base/random.h"

static float overlap(int cell, float from, float to)
{
    return maxf(minf(to, (float)(cell + 1)) - maxf(from, (float)cell), 0);
}

static float column_overlap(int column, patch where)
{
    return overlap(column - PANORAMA_COLUMNS, where.left, where.right) +
           overlap(column, where.left, where.right) +
           overlap(column + PANORAMA_COLUMNS, where.left, where.right);
}

/* Some wrap round, some reach the top row, and some span several blocks. */
static patch any_patch(random_stream *random)
{
    const float column = random_between(random, 0, PANORAMA_COLUMNS), half = random_between(random, 0.2f, 7),
                low = random_between(random, 0, PANORAMA_ROWS - 1);
    return (patch){column - half, column + half, low,
                   minf(low + random_between(random, 0.2f, 20), PANORAMA_ROWS - 0.01f)};
}

TEST(test_patches_are_dimmed_and_read_as_cell_by_cell)
{
    panorama p = {0}, expected = {0};
    panorama_open_all(&p);
    panorama_open_all(&expected);
    random_stream random = random_seeded(1, 0);
    for (int round = 0; round < 400; round++) {
        const patch dimmed = any_patch(&random), read = any_patch(&random);
        const float opacity = random_between(&random, 0, 0.5f);
        panorama_dim(&p, &dimmed, opacity);
        float sum = 0, clearest = 0;
        for (int column = 0; column < PANORAMA_COLUMNS; column++) {
            float column_sum = 0;
            for (int row = 0; row < PANORAMA_ROWS; row++) {
                expected.clear[column][row] *=
                    1 - opacity * column_overlap(column, dimmed) * overlap(row, dimmed.low, dimmed.high);
                column_sum += expected.clear[column][row] * overlap(row, read.low, read.high);
            }
            sum += column_sum * column_overlap(column, read);
            clearest = maxf(clearest, column_overlap(column, read) > 0 ? column_sum : 0.0f);
        }
        /* A float near column 256 is rounded by 2e-5 of a cell. */
        const float rows = read.high - read.low;
        assert_at_most(fabsf(panorama_mean(&p, &read) - sum / (rows * (read.right - read.left))), 1e-4);
        assert_at_most(fabsf(panorama_clearest_column(&p, &read) - clearest / rows), 1e-4);
    }
}

TEST(test_the_lowest_clear_row_is_just_above_what_is_blocked)
{
    panorama p = {0};
    panorama_open_all(&p);
    for (int row = 0; row <= PANORAMA_ROWS; row++) {
        panorama_block_below(&p, 5, (float)row);
        assert_int_equal(panorama_lowest_clear_row(&p, 5, 0.002f), row);
    }
}

TEST(test_the_ground_blocks_its_part_of_the_row_that_it_crosses)
{
    panorama p = {0};
    panorama_open_all(&p);
    for (int again = 0; again < 2; again++) {
        panorama_block_below(&p, 5, 20.75f);
        assert_near(panorama_mean(&p, &(patch){5, 6, 20, 21}), 0.25, 1e-4);
    }
}

TEST(test_a_sighting_s_size_is_in_tenths_of_an_octave)
{
    for (int size = 0; size <= UINT8_MAX; size++)
        assert_at_most(
            fabs(sighting_size_sr((sighting){1, (uint8_t)size}) / exp2(0.1 * (size - UINT8_MAX)) - 1), 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_patches_are_dimmed_and_read_as_cell_by_cell),
        cmocka_unit_test(test_the_lowest_clear_row_is_just_above_what_is_blocked),
        cmocka_unit_test(test_the_ground_blocks_its_part_of_the_row_that_it_crosses),
        cmocka_unit_test(test_a_sighting_s_size_is_in_tenths_of_an_octave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
