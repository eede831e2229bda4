#ifndef SOUGH_HAS_SQLITE
int main(void)
{
    return 77;
}
#else

#include <glob.h>
#include <semaphore.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "proto/base/buffer.h"
#include "server/log/store.h"
#include "tests/support/scene_text.h"

typedef struct desk {
    char folder[32], path[64], other_path[64];
    sem_t woken;
    store_def def;
} desk;

static void wake(void *context)
{
    sem_post(&((desk *)context)->woken);
}

static int make_folder(void **fixture)
{
    desk *d = *fixture = malloc(sizeof *d);
    *d = (desk){.folder = "/tmp/sough-test-XXXXXX",
                .def = {d->path, 0xfedcba9876543210u, "grove", 100, wake, d}};
    assert_non_null(mkdtemp(d->folder));
    snprintf(d->path, sizeof d->path, "%.31s/state", d->folder);
    snprintf(d->other_path, sizeof d->other_path, "%.31s/copy", d->folder);
    return sem_init(&d->woken, 0, 0);
}

static size_t remove_files(const desk *d)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/*", d->folder);
    glob_t found = {0};
    const size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    for (size_t i = 0; i < count; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

static int remove_folder(void **fixture)
{
    desk *d = *fixture;
    remove_files(d);
    const int status = rmdir(d->folder) | sem_destroy(&d->woken);
    free(d);
    return status;
}

static store *must_open(const store_def *def)
{
    error err;
    store *s = store_open(def, &err);
    if (!s)
        fail_msg("%s", err.text);
    return s;
}

static store_result await(desk *d, store *s)
{
    store_result result;
    while (!store_take(s, &result))
        sem_wait(&d->woken);
    return result;
}

/* Edit `id` is at tick 10 id, and says so in its data. */
static void append(store *s, uint64_t id)
{
    char text[200] = {0};
    snprintf(text, sizeof text, "edit %d.", (int)id);
    store_append(s, &(store_row){0, id, 10 * id, text, sizeof text}, (store_ticket){7, id});
}

static void count_row(void *context, const store_row *row)
{
    char text[32];
    snprintf(text, sizeof text, "edit %d.", (int)row->id);
    assert_int_equal(row->sequence, ++*(uint64_t *)context);
    assert_int_equal(row->tick, 10 * row->id);
    assert_string_equal(row->data, text);
}

static uint64_t rows_in(store_def def, const char *path)
{
    def.path = path;
    store *s = must_open(&def);
    uint64_t count = 0;
    assert_true(store_load(s, count_row, &count, &(error){0}));
    store_close(s);
    return count;
}

static void fill(desk *d, uint64_t count)
{
    store *s = must_open(&d->def);
    for (uint64_t id = 1; id <= count; id++)
        append(s, id);
    store_close(s);
}

static buffer contents(const char *path)
{
    buffer all = {0};
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    char part[4096];
    for (size_t size; (size = fread(part, 1, sizeof part, file));)
        buffer_append(&all, part, size);
    fclose(file);
    return all;
}

static void assert_refused(const store_def *def, const char *cause)
{
    buffer before = contents(def->path);
    error err;
    assert_null(store_open(def, &err));
    assert_mentions(err.text, def->path);
    assert_mentions(err.text, cause);
    buffer after = contents(def->path);
    assert_int_equal(before.size, after.size);
    assert_memory_equal(before.data, after.data, before.size);
    buffer_free(&before);
    buffer_free(&after);
}

static void run_sql(const char *path, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static void test_rows_come_back_in_order_once_and_after_a_restart(void **fixture)
{
    desk *d = *fixture;
    store *s = must_open(&d->def);
    for (uint64_t i = 0; i < 2000; i++)
        append(s, 1 + i / 2);
    for (uint64_t i = 0; i < 2000; i++) {
        const store_result r = await(d, s);
        assert_int_equal(r.outcome, i % 2 ? STORE_REPEATED : STORE_DONE);
        assert_true(r.row.sequence == 1 + i / 2 && r.ticket.request == r.row.id && r.row.size == 200);
    }
    store_reach_tick(s, 42);
    store_close(s);
    assert_int_equal(rows_in(d->def, d->path), 1000);

    s = must_open(&d->def);
    store_row row;
    assert_int_equal(store_opening_tick(s), 42);
    assert_true(store_find(s, 500, &row) && row.sequence == 500 && row.tick == 5000);
    assert_false(store_find(s, 1001, &row));
    append(s, 3);
    store_clear(s, (store_ticket){0});
    append(s, 3);
    append(s, 0);
    append(s, 0);
    assert_int_equal(await(d, s).outcome, STORE_REPEATED);
    assert_int_equal(await(d, s).task, STORE_CLEAR);
    for (uint64_t sequence = 1; sequence <= 3; sequence++)
        assert_int_equal(await(d, s).row.sequence, sequence);
    store_close(s);
    assert_int_equal(rows_in(d->def, d->path), 3);
}

static void test_a_kill_loses_nothing_that_was_handed_back(void **fixture)
{
    desk *d = *fixture;
    for (uint64_t round = 1, stored = 0; round <= 5; round++) {
        const uint64_t acknowledged = stored + 7 * round;
        const pid_t child = fork();
        if (child == 0) {
            store *s = store_open(&d->def, &(error){0});
            for (uint64_t id = stored + 1; s && id < acknowledged + 100; id++) {
                store_reach_tick(s, id);
                append(s, id);
                if (id > stored + 3 && await(d, s).row.sequence == acknowledged)
                    raise(SIGKILL);
            }
            _exit(1);
        }
        int status;
        assert_true(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
        store_def stranger = d->def;
        stranger.world_id++;
        assert_refused(&stranger, "another world");
        stored = rows_in(d->def, d->path);
        assert_at_least(stored, acknowledged);
        store *s = must_open(&d->def);
        assert_at_least(store_opening_tick(s), acknowledged);
        store_close(s);
    }
}

static void test_a_file_that_cannot_be_used_is_refused_untouched(void **fixture)
{
    desk *d = *fixture;
    write_bytes(d->path, "sough: 1\n", 9);
    assert_refused(&d->def, "not a state file");
    remove_files(d);
    run_sql(d->path, "PRAGMA journal_mode = WAL; CREATE TABLE recipes (name)");
    assert_refused(&d->def, "not a state file");
    assert_int_equal(remove_files(d), 1);

    fill(d, 3);
    store *holder = must_open(&d->def);
    assert_refused(&d->def, "another process holds");
    store_close(holder);
    store_def other = {d->path, 5, .world_name = "forest"};
    assert_refused(&other, "another world, \"grove\"");
    run_sql(d->path, "PRAGMA user_version = 2");
    assert_refused(&d->def, "format 2");
    assert_int_equal(remove_files(d), 1);

    error err;
    other.path = "/no such folder/state";
    assert_null(store_open(&other, &err));
    assert_mentions(err.text, "folder exists");
}

static void test_damage_is_found(void **fixture)
{
    desk *d = *fixture;
    fill(d, 200);
    buffer good = contents(d->path);
    const size_t cuts[] = {50, 4096, good.size / 2, good.size - 4096};
    for (int i = 0; i < 4; i++) {
        write_bytes(d->path, good.data, cuts[i]);
        assert_refused(&d->def, "damaged");
    }
    uint8_t *places[] = {good.data, good.data + 3 * 4096, memmem(good.data, good.size, "edit 150.", 9)};
    for (int i = 0; i < 3; i++) {
        *places[i] ^= 0x10;
        write_bytes(d->path, good.data, good.size);
        assert_refused(&d->def, "damaged");
        *places[i] ^= 0x10;
    }
    write_bytes(d->path, good.data, good.size);
    run_sql(d->path, "DELETE FROM edits WHERE sequence = 9");
    assert_refused(&d->def, "edit 9 is missing");
    buffer_free(&good);
}

static void test_a_backup_is_whole_and_overwrites_nothing(void **fixture)
{
    desk *d = *fixture;
    store *s = must_open(&d->def);
    for (uint64_t id = 1; id <= 20; id++) {
        append(s, id);
        if (id % 5 == 0)
            store_backup(s,
                         id == 15   ? d->path
                         : id == 20 ? "/no such folder/copy"
                                    : d->other_path,
                         (store_ticket){0, id});
    }
    for (int i = 0; i < 24; i++) {
        const store_result r = await(d, s);
        const bool fails = r.task == STORE_BACKUP && r.ticket.request > 5;
        assert_int_equal(r.outcome, fails ? STORE_FAILED : STORE_DONE);
        if (fails)
            assert_mentions(r.problem, r.ticket.request < 20 ? "overwrites nothing" : "folder exists");
    }
    assert_int_equal(rows_in(d->def, d->other_path), 5);
    store_close(s);
    assert_int_equal(rows_in(d->def, d->path), 20);
    assert_int_equal(remove_files(d), 2);
}

/* A limit on the size of files stands in for the disk. It is lifted before anything is printed. */
static void test_a_full_disk_fails_edits_until_there_is_room(void **fixture)
{
    desk *d = *fixture;
    fill(d, 100);
    store *s = must_open(&d->def);
    struct rlimit roomy;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &roomy), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, roomy.rlim_max}), 0);
    store_result r;
    uint64_t id = 100;
    do {
        append(s, ++id);
        r = await(d, s);
    } while (r.outcome == STORE_DONE && id < 200);
    char problems[2][sizeof(error)];
    snprintf(problems[0], sizeof problems[0], "%s", r.problem ? r.problem : "");
    store_backup(s, d->other_path, (store_ticket){0});
    r = await(d, s);
    snprintf(problems[1], sizeof problems[1], "%s", r.problem ? r.problem : "");
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &roomy), 0);
    assert_mentions(problems[0], "the disk is full");
    assert_mentions(problems[1], "the disk is full");
    assert_false(store_find(s, id, &(store_row){0}));

    append(s, id);
    r = await(d, s);
    assert_true(r.outcome == STORE_DONE && r.row.sequence == id);
    store_close(s);
    assert_int_equal(rows_in(d->def, d->path), id);
    assert_int_equal(remove_files(d), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_rows_come_back_in_order_once_and_after_a_restart, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(test_a_kill_loses_nothing_that_was_handed_back, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(test_a_file_that_cannot_be_used_is_refused_untouched, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(test_damage_is_found, make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(test_a_backup_is_whole_and_overwrites_nothing, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(test_a_full_disk_fails_edits_until_there_is_room, make_folder,
                                        remove_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#endif
