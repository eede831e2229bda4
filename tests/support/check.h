/* cmocka, with assertions on real numbers that print what they found. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static inline void check_between(double value, double low, double high, const char *what, const char *file,
                                 int line)
{
    if (value >= low && value <= high)
        return;
    print_error("%s is %.6g, outside %.6g to %.6g\n", what, value, low, high);
    _fail(file, line);
}

#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
#define assert_at_most(value, high) assert_between(value, -INFINITY, high)
#define assert_at_least(value, low) assert_between(value, low, INFINITY)
#define assert_near(value, expected, margin)                                                                 \
    assert_between(value, (expected) - (margin), (expected) + (margin))

/* Declares a test that takes no fixture. */
#define TEST(name) static void name(void **fixture __attribute__((unused)))
