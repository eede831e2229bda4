#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/memory.h"
#include "util/text/text.h"

static void check_decoded(const char *bytes, size_t size, const char *expected)
{
    char *text = text_decode(bytes, size);
    assert_non_null(text);
    assert_string_equal(text, expected);
    free(text);
}

#define CHECK_DECODED(literal, expected) check_decoded(literal, sizeof(literal) - 1, expected)

TEST(short_and_mixed_files_are_decoded)
{
    CHECK_DECODED("", "");
    CHECK_DECODED("1,2,bj\xf8rk", "1,2,bjørk");
    CHECK_DECODED("hêtre\r\nh\xeatre\r", "hêtre\nhêtre\n");
    CHECK_DECODED("x\0,\0y\0\r\0\n\0", "x,y\n");
    CHECK_DECODED("\0x\0,\0y", "x,y");
    CHECK_DECODED("\xff\xfe\x3c\xd8\x33\xdf\x1a", "🌳");
    CHECK_DECODED("x,y\x1a\0\0", "x,y");
    assert_null(text_decode("abc\0def", 7));
}

TEST(names_compare_without_case_accents_or_punctuation)
{
    static const char *const cases[][2] = {
        {"HÊTRE", "hetre"},
        {"He\xcc\x82tre", "hetre"},
        {"Bjørk", "bjork"},
        {"Weißtanne", "weistanne"},
        {"Douglas–fir", "douglas–fir"}, /* or it would become another species than stored edits know */
        {"Tilia ×europaea", "tiliaxeuropaea"},
        {"º °", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(text_fold(cases[i][0]).text, cases[i][1]);
}

TEST(numbers_are_the_nearest_doubles)
{
    static const char *const numbers[] = {
        "-0.1", "5540123.45", "7.", "+.5", "2e", "1.5E-300", "0.12345678901234567891", "9007199254740993.1",
        "1.2.3"};
    double value;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *end;
        const double nearest = strtod(numbers[i], &end);
        assert_ptr_equal(text_scan_number(numbers[i], &value), end);
        assert_true(value == nearest);
    }
    static const char *const others[] = {"", "-", ".", " 1", "0x10", "inf", "nan", "1e999"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(text_to_number(others[i], &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_mixed_files_are_decoded),
        cmocka_unit_test(names_compare_without_case_accents_or_punctuation),
        cmocka_unit_test(numbers_are_the_nearest_doubles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
