#include "server/log/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"

#define SQLITE_MAGIC "SQLite format 3"
#define APPLICATION_TAG "sogh" /* the application_id, as the header spells it */
#define APPLICATION_ID 0x736f6768

enum {
    HEADER_BYTES = 100,
    APPLICATION_OFFSET = 68,
};

static bool damaged(const char *path, const char *cause, error *err)
{
    return error_at(err, path, 0,
                    "the state file is damaged (%s); restore a backup, or move it aside to start afresh",
                    cause);
}

static bool in_use(const char *path, error *err)
{
    return error_at(err, path, 0,
                    "another process holds this state file; stop that one, or give another path");
}

static bool system_failed(const char *path, int number, error *err)
{
    if (number == ENOSPC || number == EDQUOT || number == EFBIG)
        return error_at(err, path, 0,
                        "the disk is full (%s), so this was not stored; make room and try again",
                        strerror(number));
    return error_at(err, path, 0, "%s; check that its folder exists and can be written", strerror(number));
}

/* Explains the last failure of `db`. Call it at once, while errno is still that of the failure. */
static bool failed(sqlite3 *db, const char *path, error *err)
{
    const int number = errno;
    switch (sqlite3_errcode(db) & 0xff) {
    case SQLITE_FULL:
        return system_failed(path, ENOSPC, err);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return system_failed(path,
                             sqlite3_system_errno(db) ? sqlite3_system_errno(db)
                             : number                 ? number
                                                      : EIO,
                             err);
    case SQLITE_READONLY:
        return system_failed(path, EACCES, err);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return in_use(path, err);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR: /* a table is not as it was made */
        return damaged(path, sqlite3_errmsg(db), err);
    default:
        return error_at(err, path, 0, "SQLite failed (%s); try again", sqlite3_errmsg(db));
    }
}

static bool run(state_file *file, const char *sql, error *err)
{
    return sqlite3_exec(file->db, sql, NULL, NULL, NULL) == SQLITE_OK || failed(file->db, file->path, err);
}

static bool prepare(state_file *file, const char *sql, sqlite3_stmt **out, error *err)
{
    return sqlite3_prepare_v2(file->db, sql, -1, out, NULL) == SQLITE_OK || failed(file->db, file->path, err);
}

/* A statement at its first row, which the caller finalizes, or NULL. */
static sqlite3_stmt *ask(state_file *file, const char *sql, error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!prepare(file, sql, &statement, err))
        return NULL;
    const int status = sqlite3_step(statement);
    if (status == SQLITE_ROW)
        return statement;
    if (status == SQLITE_DONE)
        damaged(file->path, "it names no world", err);
    else
        failed(file->db, file->path, err);
    sqlite3_finalize(statement);
    return NULL;
}

static bool ask_number(state_file *file, const char *sql, int64_t *out, error *err)
{
    sqlite3_stmt *statement = ask(file, sql, err);
    if (!statement)
        return false;
    *out = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return true;
}

static const char *text_of(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

/* Makes a file's name survive a power cut. */
static void sync_folder_of(const char *path)
{
    char *copy = memory_copy(path, strlen(path) + 1, 1);
    const int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    free(copy);
}

/* Without SQLite, which may write to a database just by opening it. */
static bool lock_and_recognise(state_file *file, error *err)
{
    file->lock = open(file->path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    struct stat status;
    if (file->lock < 0 || fstat(file->lock, &status) != 0)
        return system_failed(file->path, errno, err);
    if (!S_ISREG(status.st_mode))
        return error_at(err, file->path, 0, "this is not a plain file; give the path of one");
    if (flock(file->lock, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? in_use(file->path, err) : system_failed(file->path, errno, err);
    char header[HEADER_BYTES] = {0};
    const ssize_t size = pread(file->lock, header, sizeof header, 0);
    if (size < 0)
        return system_failed(file->path, errno, err);
    const bool is_sqlite = memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0;
    const bool is_ours = memcmp(header + APPLICATION_OFFSET, APPLICATION_TAG, 4) == 0;
    if (size == 0 || (is_sqlite && is_ours && size == HEADER_BYTES))
        return true;
    if (is_ours || (is_sqlite && size < HEADER_BYTES))
        return damaged(file->path, "its header is broken", err);
    return error_at(err, file->path, 0, "this is not a state file of sough; give another path");
}

/* With a rollback journal, so that the header is in the file itself from the first. */
static bool create(state_file *file, const store_def *def, error *err)
{
    char *sql = sqlite3_mprintf(
        "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;"
        "CREATE TABLE world (id INTEGER NOT NULL, name TEXT NOT NULL, tick INTEGER NOT NULL);"
        "CREATE TABLE edits (sequence INTEGER PRIMARY KEY, id INTEGER NOT NULL, tick INTEGER NOT NULL,"
        " data BLOB NOT NULL, checksum INTEGER NOT NULL);"
        "INSERT INTO world VALUES (%lld, %Q, 0); COMMIT",
        APPLICATION_ID, STORE_FORMAT, (long long)def->world_id, def->world_name);
    const bool made = sql ? run(file, sql, err) : system_failed(file->path, ENOMEM, err);
    sqlite3_free(sql);
    sync_folder_of(file->path);
    return made;
}

static bool check_format(state_file *file, error *err)
{
    int64_t format;
    if (!ask_number(file, "PRAGMA user_version", &format, err))
        return false;
    if (format > STORE_FORMAT)
        return error_at(err, file->path, 0,
                        "the state file has format %" PRId64
                        ", and this sough reads up to %d; use a later sough",
                        format, STORE_FORMAT);
    sqlite3_stmt *verdict = ask(file, "PRAGMA quick_check(1)", err);
    const bool sound =
        verdict && (strcmp(text_of(verdict, 0), "ok") == 0 || damaged(file->path, "its pages disagree", err));
    sqlite3_finalize(verdict);
    return sound;
}

static bool check_world(state_file *file, const store_def *def, error *err)
{
    sqlite3_stmt *row = ask(file, "SELECT id, name, tick FROM world", err);
    if (!row)
        return false;
    const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
    file->tick = (uint64_t)sqlite3_column_int64(row, 2);
    if (id != def->world_id)
        error_at(err, file->path, 0,
                 "the state file is of another world, \"%.80s\" (%016" PRIx64
                 "), not of \"%.80s\" (%016" PRIx64 "); serve that one, or give another path",
                 text_of(row, 1), id, def->world_name, def->world_id);
    sqlite3_finalize(row);
    return id == def->world_id;
}

static bool has_log(const char *path)
{
    char *log_path = sqlite3_mprintf("%s-wal", path);
    const bool found = log_path && access(log_path, F_OK) == 0;
    sqlite3_free(log_path);
    return found;
}

/* SQLite gives names such as ":memory:" and "file:x" a meaning of their own. */
static int open_database(const char *path, sqlite3 **db)
{
    char *plain = sqlite3_mprintf("%s%s", path[0] == '/' ? "" : "./", path);
    const int status = plain ? sqlite3_open_v2(plain, db, SQLITE_OPEN_READWRITE, NULL) : SQLITE_NOMEM;
    sqlite3_free(plain);
    return status;
}

bool state_file_open(state_file *file, const store_def *def, error *err)
{
    *file = (state_file){.path = memory_copy(def->path, strlen(def->path) + 1, 1)};
    if (!lock_and_recognise(file, err))
        return false;
    if (open_database(file->path, &file->db) != SQLITE_OK)
        return failed(file->db, file->path, err);
    /* Closing would otherwise fold the log of a daemon that was killed into a file that is being refused. */
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, (int)has_log(file->path), NULL);
    int64_t pages;
    return run(file, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
               err) &&
           ask_number(file, "PRAGMA page_count", &pages, err) && (pages > 0 || create(file, def, err)) &&
           check_format(file, err) && check_world(file, def, err);
}

/* SQLite checks its own structure, but not what is in a row. */
static int64_t checksum(const store_row *row)
{
    uint64_t sum = random_seeded(random_seeded(row->sequence, row->id).state, row->tick).state;
    for (size_t i = 0; i < row->size; i++)
        sum = (sum ^ ((const uint8_t *)row->data)[i]) * 0x100000001b3u;
    return (int64_t)sum;
}

bool state_file_read(state_file *file, store_visit *visit, void *context, error *err)
{
    sqlite3_stmt *rows = NULL;
    if (!prepare(file, "SELECT sequence, id, tick, data, checksum FROM edits ORDER BY sequence", &rows, err))
        return false;
    int status;
    uint64_t expected = 1;
    for (; (status = sqlite3_step(rows)) == SQLITE_ROW; expected++) {
        store_row row = {(uint64_t)sqlite3_column_int64(rows, 0), (uint64_t)sqlite3_column_int64(rows, 1),
                         (uint64_t)sqlite3_column_int64(rows, 2), sqlite3_column_blob(rows, 3), 0};
        row.size = (size_t)sqlite3_column_bytes(rows, 3);
        if (row.sequence != expected || checksum(&row) != sqlite3_column_int64(rows, 4))
            break;
        visit(context, &row);
    }
    if (status == SQLITE_ROW) {
        char cause[64];
        snprintf(cause, sizeof cause, "edit %" PRIu64 " is missing or changed", expected);
        damaged(file->path, cause, err);
    } else if (status != SQLITE_DONE) {
        failed(file->db, file->path, err);
    }
    sqlite3_finalize(rows);
    return status == SQLITE_DONE;
}

bool state_file_accept(state_file *file, error *err)
{
    sqlite3_db_config(file->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return run(file, "PRAGMA journal_mode = WAL", err) &&
           prepare(file, "INSERT INTO edits VALUES (?, ?, ?, ?, ?)", &file->insert, err) &&
           prepare(file, "UPDATE world SET tick = ?", &file->set_tick, err);
}

static bool execute(state_file *file, sqlite3_stmt *statement, error *err)
{
    const bool done = sqlite3_step(statement) == SQLITE_DONE || failed(file->db, file->path, err);
    sqlite3_reset(statement);
    return done;
}

static bool finish(state_file *file, bool went_well, uint64_t tick, error *err)
{
    sqlite3_bind_int64(file->set_tick, 1, (int64_t)tick);
    if (went_well && execute(file, file->set_tick, err) && run(file, "COMMIT", err))
        return true;
    if (!sqlite3_get_autocommit(file->db))
        sqlite3_exec(file->db, "ROLLBACK", NULL, NULL, NULL);
    /* Lets the log start again from its beginning, which may be all the room that there is. */
    sqlite3_wal_checkpoint(file->db, NULL);
    return false;
}

bool state_file_append(state_file *file, const store_row *rows, size_t count, uint64_t tick, error *err)
{
    bool went_well = run(file, "BEGIN", err);
    for (size_t i = 0; i < count && went_well; i++) {
        const store_row *row = &rows[i];
        sqlite3_bind_int64(file->insert, 1, (int64_t)row->sequence);
        sqlite3_bind_int64(file->insert, 2, (int64_t)row->id);
        sqlite3_bind_int64(file->insert, 3, (int64_t)row->tick);
        sqlite3_bind_blob64(file->insert, 4, row->size ? row->data : "", row->size, SQLITE_STATIC);
        sqlite3_bind_int64(file->insert, 5, checksum(row));
        went_well = execute(file, file->insert, err);
    }
    sqlite3_clear_bindings(file->insert);
    return finish(file, went_well, tick, err);
}

bool state_file_clear(state_file *file, uint64_t tick, error *err)
{
    return finish(file, run(file, "BEGIN; DELETE FROM edits", err), tick, err);
}

static bool fill_copy(state_file *file, const char *draft_path, const char *path, error *err)
{
    sqlite3 *copy = NULL;
    bool filled = open_database(draft_path, &copy) == SQLITE_OK &&
                  sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_backup *backup = filled ? sqlite3_backup_init(copy, "main", file->db, "main") : NULL;
    filled = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    const int number = errno;
    filled = (sqlite3_backup_finish(backup) == SQLITE_OK) && filled;
    errno = number;
    if (!filled)
        failed(copy, path, err);
    sqlite3_close(copy);
    return filled;
}

static bool refuse_name(const char *path, int number, error *err)
{
    return number == EEXIST
               ? error_at(err, path, 0, "this exists, and a backup overwrites nothing; give a new name")
               : system_failed(path, number, err);
}

/* Made under another name, so that a file at `path` is always whole. */
bool state_file_copy(state_file *file, const char *path, error *err)
{
    if (access(path, F_OK) == 0)
        return refuse_name(path, EEXIST, err);
    char *draft_path = sqlite3_mprintf("%s.draft-XXXXXX", path);
    if (!draft_path)
        return system_failed(path, ENOMEM, err);
    const int draft = mkostemp(draft_path, O_CLOEXEC);
    bool copied = draft >= 0 ? fill_copy(file, draft_path, path, err) : system_failed(path, errno, err);
    if (copied && fsync(draft) != 0)
        copied = system_failed(path, errno, err);
    /* Some file systems have only one of the two ways to name a file without replacing another. */
    if (copied && renameat2(AT_FDCWD, draft_path, AT_FDCWD, path, RENAME_NOREPLACE) != 0 &&
        link(draft_path, path) != 0)
        copied = refuse_name(path, errno, err);
    if (draft >= 0) {
        close(draft);
        unlink(draft_path);
        sync_folder_of(path);
    }
    sqlite3_free(draft_path);
    return copied;
}

void state_file_close(state_file *file)
{
    sqlite3_finalize(file->insert);
    sqlite3_finalize(file->set_tick);
    sqlite3_close(file->db);
    /* Last, since closing any descriptor of a file drops SQLite's own locks on it. */
    if (file->lock >= 0)
        close(file->lock);
    free(file->path);
}

bool state_file_create(const store_def *def, const store_row *rows, size_t count, uint64_t tick, error *err)
{
    char *rows_path = sqlite3_mprintf("%s.rows-XXXXXX", def->path);
    if (!rows_path)
        return system_failed(def->path, ENOMEM, err);
    const int made = mkostemp(rows_path, O_CLOEXEC);
    bool created = made >= 0 || system_failed(def->path, errno, err);
    if (made >= 0) {
        close(made);
        state_file file;
        created = state_file_open(
                      &file, &(store_def){rows_path, def->world_id, .world_name = def->world_name}, err) &&
                  state_file_accept(&file, err) && state_file_append(&file, rows, count, tick, err) &&
                  state_file_copy(&file, def->path, err);
        state_file_close(&file);
        unlink(rows_path);
    }
    sqlite3_free(rows_path);
    return created;
}
