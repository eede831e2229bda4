#include "server/log/sqlite_file.h"

#include <arpa/inet.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "proto/base/random.h"
#include "server/log/state_errors.h"

#define SQLITE_MAGIC "SQLite format 3"
#define APPLICATION_TAG "sogh" /* the application_id, as the header spells it */

/* From SQLite's description of its files. */
enum {
    SCHEMA_COOKIE_OFFSET = 40,
    APPLICATION_OFFSET = 68,
    DISK_SECTOR_BYTES = 512,
    BACKUP_COOKIE = 1,
};

typedef struct wal_header {
    uint32_t magic, format, page_bytes, checkpoints, salt[2], checksum[2];
} wal_header;

/* A page follows. */
typedef struct wal_frame {
    uint32_t page, pages_if_commit, salt[2], checksum[2];
} wal_frame;

typedef struct path_text {
    char text[PATH_MAX + 16];
} path_text;

static path_text joined(const char *start, const char *end)
{
    path_text path;
    snprintf(path.text, sizeof path.text, "%.*s%.12s", PATH_MAX, start, end);
    return path;
}

static off_t log_size(const char *path)
{
    struct stat status;
    return stat(joined(path, "-wal").text, &status) == 0 ? status.st_size : 0;
}

bool sqlite_file_is_one(const char *real_path, bytes start, bool is_empty)
{
    return is_empty ? log_size(real_path) > 0
                    : memcmp(start.data, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0 ||
                          memcmp(start.data + APPLICATION_OFFSET, APPLICATION_TAG, 4) == 0;
}

void sqlite_file_remove_log(const char *real_path)
{
    unlink(joined(real_path, "-wal").text);
}

/* SQLite writes to a database in order to recover it, so it is given copies. */
typedef struct reading {
    const file_log_def *def;
    const char *real_path;
    path_text copy;
    sqlite3 *db;
    error *err;
} reading;

static bool failed(const reading *r)
{
    const int code = sqlite3_errcode(r->db) & 0xff;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return state_is_damaged(r->def->path, sqlite3_errmsg(r->db), r->err);
    return error_at(r->err, r->def->path, 0,
                    "SQLite failed to read a copy of it (%s); set TMPDIR to a folder with room",
                    sqlite3_errmsg(r->db));
}

/* A statement at its first row, which the caller finalizes, or NULL. */
static sqlite3_stmt *ask(const reading *r, const char *sql)
{
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(r->db, sql, -1, &row, NULL) == SQLITE_OK && sqlite3_step(row) == SQLITE_ROW)
        return row;
    if (sqlite3_errcode(r->db) == SQLITE_DONE)
        state_is_damaged(r->def->path, "it names no world", r->err);
    else
        failed(r);
    sqlite3_finalize(row);
    return NULL;
}

static bool ask_number(const reading *r, const char *sql, int column, int64_t *out)
{
    sqlite3_stmt *row = ask(r, sql);
    *out = row ? sqlite3_column_int64(row, column) : 0;
    sqlite3_finalize(row);
    return row;
}

static bool cannot_copy(const reading *r, const char *to, const char *cause)
{
    return error_at(r->err, r->def->path, 0,
                    "cannot copy it to %.200s to read it: %s; set TMPDIR to a folder with room", to, cause);
}

static bool copy_file(const reading *r, const char *suffix)
{
    const path_text to = joined(r->copy.text, suffix);
    uv_fs_t request;
    const int status = uv_fs_copyfile(NULL, &request, joined(r->real_path, suffix).text, to.text, 0, NULL);
    uv_fs_req_cleanup(&request);
    return (status == 0 && chmod(to.text, 0600) == 0) || cannot_copy(r, to.text, uv_strerror(status));
}

/* With that much of the log, which may be none. */
static bool open_copy(reading *r, off_t log_bytes)
{
    sqlite3_close(r->db);
    r->db = NULL;
    sqlite_file_remove_log(r->copy.text);
    int64_t is_sound = 0;
    return copy_file(r, "") &&
           (!log_bytes ||
            (copy_file(r, "-wal") && truncate(joined(r->copy.text, "-wal").text, log_bytes) == 0)) &&
           ((sqlite3_open_v2(r->copy.text, &r->db, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
             sqlite3_exec(r->db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF", NULL, NULL,
                          NULL) == SQLITE_OK) ||
            failed(r)) &&
           ask_number(r, "SELECT quick_check = 'ok' FROM pragma_quick_check", 0, &is_sound) &&
           (is_sound || state_is_damaged(r->def->path, "its pages disagree", r->err));
}

typedef struct wal_survey {
    wal_header header;
    wal_frame first;
    int64_t later_commits;  /* past the frames taken, and with the first frame's salt */
    off_t first_commit_end; /* 0 if there is none */
} wal_survey;

static wal_survey survey_log(const reading *r, int64_t frames_taken)
{
    FILE *log = fopen(joined(r->real_path, "-wal").text, "rbe");
    wal_survey s = {0};
    wal_frame frame;
    const bool has_header = log && fread(&s.header, sizeof s.header, 1, log) == 1;
    for (int64_t i = 0; has_header && fread(&frame, sizeof frame, 1, log) == 1; i++) {
        s.first = i == 0 ? frame : s.first;
        s.later_commits += i >= frames_taken && frame.pages_if_commit &&
                           memcmp(frame.salt, s.first.salt, sizeof frame.salt) == 0;
        fseek(log, (long)ntohl(s.header.page_bytes), SEEK_CUR);
        if (frame.pages_if_commit && !s.first_commit_end)
            s.first_commit_end = ftello(log);
    }
    if (log)
        fclose(log);
    return s;
}

/* SQLite takes the first fault in its log for the end of it. A kill leaves only the last commit unfinished,
 * so more commits after that, or an end in the middle of a write, mean that answered edits are missing. */
static bool log_is_whole(const reading *r)
{
    int64_t frames_taken = 0;
    if (!ask_number(r, "PRAGMA wal_checkpoint", 1, &frames_taken))
        return false;
    const wal_survey s = survey_log(r, frames_taken);
    const off_t size = log_size(r->real_path), over = (size - (off_t)sizeof(wal_header)) %
                                                      ((off_t)sizeof(wal_frame) + ntohl(s.header.page_bytes));
    const bool has_restarted = frames_taken <= 0 && ntohl(s.header.salt[0]) == ntohl(s.first.salt[0]) + 1;
    if ((s.later_commits <= 1 || has_restarted) &&
        (over == 0 || over == sizeof(wal_frame) || size % DISK_SECTOR_BYTES == 0))
        return true;
    return error_at(
        r->err, r->def->path, 0,
        "its -wal file, which holds the latest edits, is cut short or changed; copy both files again, or "
        "delete that one to go on without those edits");
}

/* Or -1 if they cannot be read. */
static int64_t count_edits(reading *r, off_t log_bytes)
{
    int64_t count;
    return open_copy(r, log_bytes) && ask_number(r, "SELECT count(*) FROM edits", 0, &count) ? count : -1;
}

/* A backup has a schema cookie of its own, which tells it from the file that a log was written for. A short
 * log may lack the cookie's page, but then a backup shows by holding edits from after the log began. */
static bool log_is_of_another_file(reading *r, uint32_t own_cookie)
{
    int64_t cookie = own_cookie;
    const int64_t with_all = count_edits(r, log_size(r->real_path));
    if (r->db && ask_number(r, "PRAGMA schema_version", 0, &cookie) && cookie != own_cookie && cookie != 0)
        return true;
    const int64_t alone = own_cookie == BACKUP_COOKIE ? count_edits(r, 0) : -1;
    const int64_t with_first =
        alone > 0 && alone != with_all ? count_edits(r, survey_log(r, 0).first_commit_end) : -1;
    return with_first >= 0 && with_first < alone;
}

static bool open_with_any_log(reading *r, uint32_t own_cookie, bool says_so)
{
    if (log_size(r->real_path) == 0)
        return open_copy(r, 0);
    if (log_is_of_another_file(r, own_cookie)) {
        error warning;
        error_at(&warning, r->def->path, 0, "its -wal file was left by another state file, and is not used");
        if (says_so && r->def->warn)
            r->def->warn(r->def->warn_context, warning.text);
        return open_copy(r, 0);
    }
    if (open_copy(r, log_size(r->real_path)))
        return log_is_whole(r);
    const error cause = *r->err;
    if (open_copy(r, 0))
        return error_at(r->err, r->def->path, 0,
                        "its -wal file does not fit it; if you have restored a backup, delete that one");
    *r->err = cause;
    return false;
}

static bool check_world(const reading *r, uint64_t *tick)
{
    sqlite3_stmt *row = ask(r, "SELECT id, ifnull(name, ''), tick FROM world");
    if (!row)
        return false;
    const uint64_t id = (uint64_t)sqlite3_column_int64(row, 0);
    *tick = (uint64_t)sqlite3_column_int64(row, 2);
    const bool fits =
        id == r->def->world_id ||
        state_is_of_another_world(r->def, id, (const char *)sqlite3_column_text(row, 1), r->err);
    sqlite3_finalize(row);
    return fits;
}

static bool visit_rows(const reading *r, log_visit *visit, void *context)
{
    sqlite3_stmt *rows = NULL;
    if (sqlite3_prepare_v2(r->db, "SELECT sequence, id, tick, data, checksum FROM edits ORDER BY sequence",
                           -1, &rows, NULL) != SQLITE_OK)
        return failed(r);
    int status;
    uint64_t expected = 1;
    for (; (status = sqlite3_step(rows)) == SQLITE_ROW; expected++) {
        log_entry e = {(uint64_t)sqlite3_column_int64(rows, 1),
                       (uint64_t)sqlite3_column_int64(rows, 2),
                       {sqlite3_column_blob(rows, 3), 0},
                       .sequence = (uint64_t)sqlite3_column_int64(rows, 0)};
        e.data.size = (size_t)sqlite3_column_bytes(rows, 3);
        const uint64_t checksum = hash_bytes(
            random_seeded(random_seeded(e.sequence, e.id).state, e.tick).state, e.data.data, e.data.size);
        if (e.sequence != expected || checksum != (uint64_t)sqlite3_column_int64(rows, 4))
            break;
        visit(context, &e);
    }
    error cause;
    error_set(&cause, "edit %" PRIu64 " is missing or changed", expected);
    if (status == SQLITE_ROW)
        state_is_damaged(r->def->path, cause.text, r->err);
    else if (status != SQLITE_DONE)
        failed(r);
    sqlite3_finalize(rows);
    return status == SQLITE_DONE;
}

static bool read_cookie(const reading *r, uint32_t *cookie)
{
    char header[100] = {0};
    FILE *file = fopen(r->real_path, "rbe");
    const size_t size = file ? fread(header, 1, sizeof header, file) : 0;
    if (file)
        fclose(file);
    memcpy(cookie, header + SCHEMA_COOKIE_OFFSET, sizeof *cookie);
    *cookie = ntohl(*cookie);
    if (size == 0)
        return error_at(
            r->err, r->def->path, 0,
            "the state file is empty or missing, but a -wal file with edits is beside it; restore the file, "
            "or delete that one to start afresh");
    if (size == sizeof header && memcmp(header + APPLICATION_OFFSET, APPLICATION_TAG, 4) != 0)
        return state_is_foreign(r->def->path, r->err);
    return (size == sizeof header && memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0) ||
           state_is_damaged(r->def->path, "its header is broken", r->err);
}

bool sqlite_file_read(const file_log_def *def, const char *real_path, uint64_t *tick, log_visit *visit,
                      void *context, error *err)
{
    reading r = {def, real_path, .err = err};
    uint32_t cookie;
    char temporary[PATH_MAX] = "/tmp";
    uv_os_tmpdir(temporary, &(size_t){sizeof temporary});
    path_text folder = joined(temporary, "/soughXXXXXX");
    if (!read_cookie(&r, &cookie))
        return false;
    if (!mkdtemp(folder.text))
        return cannot_copy(&r, temporary, strerror(errno));
    r.copy = joined(folder.text, "/state");
    const bool sound = open_with_any_log(&r, cookie, !visit) && check_world(&r, tick) &&
                       (!visit || visit_rows(&r, visit, context));
    sqlite3_close(r.db);
    sqlite_file_remove_log(r.copy.text);
    unlink(r.copy.text);
    rmdir(folder.text);
    return sound;
}
