#include "tests/support/check.h"

#include <string.h>

#include "proto/base/memory.h"
#include "proto/base/spelling.h"
#include "util/args/args.h"

typedef struct values {
    host_port address;
    vec3 eye;
    int64_t cut;
    double seconds;
    int clock;
    id_list trees;
    tick_span ticks;
    bool json;
} values;

static int parse(const char *line, values *v)
{
    const arg args[] = {
        {"HOST:PORT", .help = "", .address = &v->address},
        {"--seconds", "S", "", .number = &v->seconds, .low = 0, .high = 10, .required = true},
        {"--eye", "X,Y,Z", "", .vector = &v->eye},
        {"--cut", "N", "", .integer = &v->cut, .low = -1, .high = 7},
        {"--clock", "realtime|step", "", .choice = &v->clock},
        {"--trees", "ID,..", "", .ids = &v->trees},
        {"--ticks", "A:B", "", .span = &v->ticks},
        {"--json", .help = "", .flag = &v->json},
    };
    char words[256], *argv[32] = {"test"}, *rest;
    int argc = 1;
    memcpy(words, line, strlen(line) + 1);
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        argv[argc++] = word;
    return args_parse("test", "", args, COUNT_OF(args), argc, argv);
}

TEST(test_reads_every_type)
{
    values v = {0};
    assert_int_equal(parse("--eye -1,2.5,-3 [::1]:80 --cut -1 --seconds=1.5 --clock step --json "
                           "--trees 0,18446744073709551615 --ticks 3:9",
                           &v),
                     STATUS_GO_ON);
    assert_string_equal(v.address.host, "::1");
    assert_int_equal(v.address.port, 80);
    assert_true(v.eye.x == -1 && v.eye.y == 2.5f && v.eye.z == -3);
    assert_true(v.cut == -1 && v.seconds == 1.5 && v.clock == 1 && v.json);
    assert_true(id_list_admits(&v.trees, UINT64_MAX) && !id_list_admits(&v.trees, 1));
    assert_true(v.ticks.first == 3 && v.ticks.last == 9);
}

TEST(test_refuses_wrong_calls)
{
    static const char *const calls[] = {
        "a:1",
        "--seconds 1",
        "a:1 b:2 --seconds 1",
        "a:1 --seconds",
        "a:1 --seconds 11",
        "a:1 --seconds nan",
        "a:1 --seconds 1s",
        "a:65536 --seconds 1",
        ":1 --seconds 1",
        "a:1 --seconds 1 --cut 1.5",
        "a:1 --seconds 1 --eye 1,2",
        "a:1 --seconds 1 --eye 1,2,3,4",
        "a:1 --seconds 1 --clock ste",
        "a:1 --seconds 1 --trees 1,,2",
        "a:1 --seconds 1 --trees -1",
        "a:1 --seconds 1 --ticks 9:3",
        "a:1 --seconds 1 --json=yes",
        "a:1 --secnds 1",
        "a:1 --second 1",
        "a:1 --seconds 1 --c 1",
        "a:1 --seconds 1 -j",
        "a:1 -- --seconds 1",
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        assert_int_equal(parse(calls[i], &(values){0}), STATUS_WRONG_CALL);
}

TEST(test_two_dashes_end_the_options)
{
    values v = {0};
    assert_int_equal(parse("--seconds 1 -- -a:1", &v), STATUS_GO_ON);
    assert_string_equal(v.address.host, "-a");
}

TEST(test_help_wins_over_mistakes)
{
    assert_int_equal(parse("--nonsense --help", &(values){0}), STATUS_OK);
}

TEST(test_spelling_offers_only_near_words)
{
    spelling near = {.word = "--tolerence"}, far = {.word = "--banana"};
    static const char *const known[] = {"--trees", "--tolerance", "--seconds"};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        spelling_offer(&near, known[i]);
        spelling_offer(&far, known[i]);
    }
    assert_string_equal(near.nearest, "--tolerance");
    assert_null(far.nearest);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reads_every_type),
        cmocka_unit_test(test_refuses_wrong_calls),
        cmocka_unit_test(test_two_dashes_end_the_options),
        cmocka_unit_test(test_help_wins_over_mistakes),
        cmocka_unit_test(test_spelling_offers_only_near_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
