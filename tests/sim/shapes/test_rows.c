/* Sums over rows, against plain loops. The numbers are small and whole, so the order of adding is no matter.
 */
#include "tests/support/check.h"

#include <stdlib.h>

#include "sim/shapes/rows.h"

TEST(test_products_of_columns_less_a_pair_of_outer_products)
{
    for (uint32_t width = ROW_BLOCK; width <= 5 * ROW_BLOCK; width += ROW_BLOCK) {
        const matrix samples = matrix_new(7, width), sums = matrix_new(width, width);
        for (uint32_t i = 0; i < samples.count * width; i++)
            samples.values[i] = (float)(i * i % 23) - 11;
        const float *a = matrix_row(samples, 0), *b = matrix_row(samples, 1);
        rows_add_products(samples, 1, sums);
        rows_add_products(samples, 2, sums);
        matrix_mirror_lower_half(sums);
        matrix_subtract_outer_products(sums, a, b);
        for (uint32_t i = 0; i < width; i++)
            for (uint32_t j = 0; j < width; j++) {
                float expected = -a[i] * b[j] - b[i] * a[j];
                for (uint32_t row = 0; row < samples.count; row++)
                    expected += 3 * matrix_row(samples, row)[i] * matrix_row(samples, row)[j];
                assert_true(matrix_row(sums, i)[j] == expected);
            }
        free(samples.values);
        free(sums.values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_products_of_columns_less_a_pair_of_outer_products)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
