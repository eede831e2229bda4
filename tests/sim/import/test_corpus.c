/* Other people's Lparser files, in $SOUGH_CORPUS/lparser, against what Lparser itself made of them. */
#include <stdio.h>
#include <string.h>

#include "sim/import/lsystem/lsystem.h"
#include "sim/import/species.h"
#include "tests/support/tree_rig.h"
#include "util/text/text.h"

enum {
    FILE_NAME,
    STRING_LENGTH = 3,
    CYLINDERS,
    POLYGONS,
    BOX = 7,
    COLUMNS,
    SKIPPED = 77,
};

typedef void row_check(const char *path, char *const fields[COLUMNS]);

static void check_each_row(row_check *check)
{
    char path[4096];
    error err;
    snprintf(path, sizeof path, "%s/lparser/expected.tsv", getenv("SOUGH_CORPUS"));
    char *tsv = text_load(path, 1, &err), *cursor = tsv;
    assert_non_null(tsv);
    text_next_line(&cursor);
    int rows = 0;
    for (char *line; (line = text_next_line(&cursor)); rows++) {
        char *fields[COLUMNS];
        for (int i = 0; i < COLUMNS; i++)
            assert_non_null(fields[i] = strsep(&line, "\t"));
        snprintf(path, sizeof path, "%s/lparser/%s", getenv("SOUGH_CORPUS"), fields[FILE_NAME]);
        print_message("%s\n", fields[FILE_NAME]);
        check(path, fields);
    }
    assert_true(rows > 0);
    free(tsv);
}

/* The table has Z up, and allows 0.2% of the longest side. */
static void check_box(const raw_tree *s, char *text)
{
    double expected[6], found[6] = {INFINITY, INFINITY, INFINITY, -INFINITY, -INFINITY, -INFINITY},
                        longest = 0;
    for (int i = 0; i < 6; i++)
        expected[i] = strtod(text, &text);
    for (size_t i = 0; i < 2 * s->cylinders.count; i++) {
        const vec3 p = i % 2 ? s->cylinders.items[i / 2].tip : s->cylinders.items[i / 2].base;
        const double z_up[] = {p.x, -p.z, p.y};
        for (int axis = 0; axis < 3; axis++) {
            found[axis] = fmin(found[axis], z_up[axis]);
            found[axis + 3] = fmax(found[axis + 3], z_up[axis]);
            longest = fmax(longest, expected[axis + 3] - expected[axis]);
        }
    }
    for (int i = 0; i < 6; i++)
        assert_near(found[i], expected[i], 0.002 * longest);
}

static void check_drawing(const char *path, char *const fields[COLUMNS])
{
    error err;
    char *text = text_load(path, LSYSTEM_MAX_FILE_MIB, &err);
    lsystem *system = text ? lsystem_parse(path, text, &err) : NULL;
    lsystem_drawing drawing = {0};
    if (!system || !lsystem_draw(system, 10, 0, &drawing, &err))
        fail_msg("%s", err.text);
    assert_int_equal(drawing.symbols, strtoul(fields[STRING_LENGTH], NULL, 10));
    assert_int_equal(drawing.raw.cylinders.count, strtoul(fields[CYLINDERS], NULL, 10));
    assert_int_equal(drawing.polygons, strtoul(fields[POLYGONS], NULL, 10));
    if (strcmp(fields[BOX], "-") != 0)
        check_box(&drawing.raw, fields[BOX]);
    raw_tree_free(&drawing.raw);
    lsystem_free(system);
    free(text);
}

static void check_sway(const char *path, char *const fields[COLUMNS])
{
    error err;
    notes said = {0};
    species *s = species_from_file(path, &(species_choices){0}, &said, &err);
    notes_free(&said);
    assert_non_null(s);
    const growth g = species_default_growth(s);
    scene_model m;
    assert_true(species_grow(s, fields[FILE_NAME], &g, &m, &err));
    assert_in_range(m.model->skeleton.joint_count, 10, RAW_TREE_DEFAULT_JOINTS);

    const wind_settings settings = wind_default_settings();
    wind *w = wind_new(&settings, 1);
    rig r = rig_open_whole(m.model);
    vec3 *earlier_m = NULL;
    for (int tick = 0; tick < 180; tick++) {
        rig_blow(&r, w, tick * TICK_S);
        rig_step(&r, TICK_S);
        if (tick == 120) {
            rig_look(&r);
            earlier_m = memory_copy(r.ends_m, m.model->skeleton.joint_count, sizeof(vec3));
        }
    }
    rig_look(&r);
    /* In a gentle breeze a 10 m plant moves visibly, and does not fall over. */
    assert_between(rms_gap_at_tips_m(m.model, earlier_m, r.ends_m), 0.002, 2);
    free(earlier_m);
    rig_close(&r);
    wind_free(w);
    scene_model_free(&m);
    species_free(s);
}

TEST(each_file_draws_what_lparser_drew)
{
    check_each_row(check_drawing);
}

TEST(each_file_becomes_a_tree_that_sways)
{
    check_each_row(check_sway);
}

int main(void)
{
    if (!getenv("SOUGH_CORPUS")) {
        puts("skipped: SOUGH_CORPUS names no folder of sample files");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_draws_what_lparser_drew),
        cmocka_unit_test(each_file_becomes_a_tree_that_sways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
