#include "server/log/state_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/memory.h"
#include "proto/base/random.h"
#include "server/log/compression.h"
#include "server/log/sqlite_file.h"
#include "server/log/state_errors.h"

#define MAGIC "sough state file"

/* It is smaller than a sector, so it is written whole or not at all. */
typedef struct file_header {
    char magic[16];
    uint64_t format, world_id;
    char world_name[104];
    uint64_t tick;
    uint64_t length; /* every entry up to here may have been answered, and any after it has not */
    uint64_t checksum;
} file_header;

/* Its data follows. */
typedef struct entry_header {
    uint32_t size, is_snapshot;
    uint64_t id, tick;
    uint64_t checksum;
} entry_header;

_Static_assert(sizeof(file_header) == 160 && sizeof(entry_header) == 32, "the format fixes these");

static uint64_t header_checksum(const file_header *h)
{
    return hash_bytes(1, h, offsetof(file_header, checksum));
}

static uint64_t entry_checksum(const entry_header *h, const uint8_t *data)
{
    return hash_bytes(hash_bytes(1, h, offsetof(entry_header, checksum)), data, h->size);
}

static bool write_at(int descriptor, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            pwrite(descriptor, (const char *)data + done, size - done, (off_t)(offset + done));
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool write_header(int descriptor, const file_log_def *def, uint64_t tick, uint64_t length)
{
    file_header h = {.format = STATE_FILE_FORMAT, def->world_id, .tick = tick, length};
    memcpy(h.magic, MAGIC, sizeof h.magic);
    snprintf(h.world_name, sizeof h.world_name, "%.103s", def->world_name);
    h.checksum = header_checksum(&h);
    return write_at(descriptor, &h, sizeof h, 0);
}

static void put_entry(buffer *out, entry_header h, const uint8_t *data)
{
    h.checksum = entry_checksum(&h, data);
    buffer_append(out, &h, sizeof h);
    buffer_append(out, data, h.size);
    if (out->failed)
        abort();
}

uint64_t state_file_entry_bytes(const log_entry *entry)
{
    return sizeof(entry_header) + entry->data.size;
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

static bool is_at_its_path(const state_file *file, struct stat *own)
{
    struct stat named;
    return fstat(file->descriptor, own) == 0 && stat(file->real_path, &named) == 0 &&
           named.st_ino == own->st_ino && named.st_dev == own->st_dev;
}

static bool lock(state_file *file, struct stat *status, error *err)
{
    const file_log_def *def = &file->def;
    file->descriptor = open(def->path, (def->read_only ? O_RDONLY : O_RDWR | O_CREAT) | O_CLOEXEC, 0644);
    if (file->descriptor < 0 || fstat(file->descriptor, status) != 0 ||
        !(file->real_path = realpath(def->path, NULL)))
        return def->read_only
                   ? error_at(err, def->path, 0, "%s; give a state file or a backup", strerror(errno))
                   : state_system_failed(def->path, errno, err);
    if (!S_ISREG(status->st_mode))
        return error_at(err, def->path, 0, "this is not a plain file; give the path of one");
    const bool locked = flock(file->descriptor, (def->read_only ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0;
    if (!locked && errno != EWOULDBLOCK)
        return state_system_failed(def->path, errno, err);
    /* Its holder lets go of the old file when it has replaced that with a new one. */
    return (locked && is_at_its_path(file, status)) ||
           error_at(err, def->path, 0,
                    "another process holds this state file; stop that one, or give another path");
}

static bool check_header(state_file *file, file_header *h, uint64_t file_size, error *err)
{
    const char *path = file->def.path;
    file_header mended = *h;
    memcpy(mended.magic, MAGIC, sizeof mended.magic);
    const bool has_magic = memcmp(h->magic, MAGIC, sizeof h->magic) == 0;
    if (!has_magic && header_checksum(&mended) != h->checksum)
        return state_is_foreign(path, err);
    if (has_magic && h->format > STATE_FILE_FORMAT && h->format < UINT8_MAX)
        return error_at(err, path, 0,
                        "the state file has format %" PRIu64
                        ", and this sough reads up to %d; use a later sough",
                        h->format, STATE_FILE_FORMAT);
    if (header_checksum(h) != h->checksum || h->length < sizeof *h)
        return state_is_damaged(path, "its header is broken", err);
    if (h->length > file_size)
        return state_is_damaged(path, "its end has been cut off", err);
    h->world_name[sizeof h->world_name - 1] = '\0';
    file->tick = h->tick;
    file->length = h->length;
    return h->world_id == file->def.world_id ||
           state_is_of_another_world(&file->def, h->world_id, h->world_name, err);
}

bool state_file_open(state_file *file, const file_log_def *def, error *err)
{
    *file = (state_file){.def = *def};
    struct stat status = {0};
    file_header h = {0};
    if (!lock(file, &status, err))
        return false;
    if (pread(file->descriptor, &h, sizeof h, 0) < 0)
        return state_system_failed(def->path, errno, err);
    file->is_format_1 =
        sqlite_file_is_one(file->real_path, (bytes){(const uint8_t *)&h, sizeof h}, status.st_size == 0);
    if (file->is_format_1)
        return sqlite_file_read(def, file->real_path, &file->tick, NULL, NULL, err);
    return status.st_size == 0 || check_header(file, &h, (uint64_t)status.st_size, err);
}

void state_file_close(state_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file->real_path);
}

static bool read_entry(FILE *in, uint64_t bytes_left, entry_header *h, buffer *data)
{
    data->size = 0;
    return bytes_left >= sizeof *h && fread(h, sizeof *h, 1, in) == 1 && h->size <= bytes_left - sizeof *h &&
           (h->size == 0 || (buffer_extend(data, h->size) && fread(data->data, h->size, 1, in) == 1)) &&
           entry_checksum(h, data->data) == h->checksum;
}

static bool read_entries(state_file *file, FILE *in, log_visit *visit, void *context, error *err)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0 || fseek(in, sizeof(file_header), SEEK_SET) != 0)
        return state_system_failed(file->def.path, errno, err);
    file->edit_bytes = 0;
    buffer data = {0};
    uint64_t at = sizeof(file_header);
    error cause;
    /* The header's length is written after the entries are safe, so after a power cut it may lag behind them.
     */
    for (entry_header h; read_entry(in, (uint64_t)status.st_size - at, &h, &data); at += sizeof h + h.size) {
        if (h.is_snapshot && !snapshot_expand(&data, &cause))
            break;
        *(h.is_snapshot ? &file->snapshot_bytes : &file->edit_bytes) += sizeof h + data.size;
        visit(context, &(log_entry){h.id, h.tick, .data = {data.data, data.size}});
    }
    buffer_free(&data);
    if (at < file->length) {
        error_set(&cause, "what is stored at byte %" PRIu64 " has changed", at);
        return state_is_damaged(file->def.path, cause.text, err);
    }
    file->length = at;
    return true;
}

bool state_file_read(state_file *file, log_visit *visit, void *context, error *err)
{
    if (file->is_format_1)
        return sqlite_file_read(&file->def, file->real_path, &file->tick, visit, context, err);
    if (file->length == 0)
        return true;
    FILE *in = fopen(file->real_path, "rbe");
    if (!in)
        return state_system_failed(file->def.path, errno, err);
    const bool sound = read_entries(file, in, visit, context, err);
    fclose(in);
    return sound;
}

bool state_file_begin(state_file *file, error *err)
{
    if (file->is_format_1)
        return true;
    sqlite_file_remove_log(file->real_path);
    file->length = file->length ? file->length : sizeof(file_header);
    if (!write_header(file->descriptor, &file->def, file->tick, file->length) ||
        ftruncate(file->descriptor, (off_t)file->length) != 0 || fsync(file->descriptor) != 0)
        return state_system_failed(file->def.path, errno, err);
    sync_folder_of(file->real_path);
    return true;
}

/* What was written to a file that has been deleted, replaced or overwritten would be lost, or would ruin it.
 */
static bool is_still_ours(const state_file *file, error *err)
{
    struct stat own;
    return (is_at_its_path(file, &own) && (file->is_format_1 || (uint64_t)own.st_size == file->length)) ||
           error_at(err, file->def.path, 0,
                    "another program has changed, moved or deleted the state file, so this was not stored; "
                    "restart "
                    "the daemon to serve the file that is there now");
}

/* Takes back what a write added. */
static bool cut_back(const state_file *file, int number, error *err)
{
    if (ftruncate(file->descriptor, (off_t)file->length) != 0 && number == 0)
        number = errno;
    return number == 0 || state_system_failed(file->def.path, number, err);
}

bool state_file_append(state_file *file, const log_entry *entries, size_t count, uint64_t tick, error *err)
{
    if (!is_still_ours(file, err))
        return false;
    buffer added = {0};
    for (const log_entry *e = entries; e && e < entries + count; e++)
        put_entry(&added, (entry_header){(uint32_t)e->data.size, .id = e->id, e->tick}, e->data.data);
    const int to = file->descriptor;
    const bool stored = write_at(to, added.data, added.size, file->length) &&
                        write_header(to, &file->def, tick, file->length) && fdatasync(to) == 0 &&
                        (count == 0 || write_header(to, &file->def, tick, file->length + added.size));
    const int number = errno;
    file->length += stored ? added.size : 0;
    buffer_free(&added);
    return stored || cut_back(file, number, err);
}

bool state_file_has_room(state_file *file, uint64_t size, error *err)
{
    return is_still_ours(file, err) &&
           cut_back(file, posix_fallocate(file->descriptor, (off_t)file->length, (off_t)size), err);
}

/* What a new file holds. */
typedef struct contents {
    buffer *snapshot;
    const state_file *from; /* whose last `kept_bytes` follow that */
    uint64_t kept_bytes, tick;
} contents;

static bool copy_tail(const contents *c, int to, uint64_t at)
{
    char part[1 << 16];
    for (uint64_t done = 0; done < c->kept_bytes;) {
        const size_t wanted =
            c->kept_bytes - done < sizeof part ? (size_t)(c->kept_bytes - done) : sizeof part;
        const ssize_t size =
            pread(c->from->descriptor, part, wanted, (off_t)(c->from->length - c->kept_bytes + done));
        errno = size == 0 ? EIO : errno;
        if (size <= 0 || !write_at(to, part, (size_t)size, at + done))
            return false;
        done += (uint64_t)size;
    }
    return true;
}

static bool fill(int descriptor, const file_log_def *def, const contents *c, uint64_t *length, error *err)
{
    buffer first = {0};
    if (c->snapshot->size && !snapshot_compress(c->snapshot, err))
        return false;
    /* Its id tells one file's snapshot from another's. */
    if (c->snapshot->size)
        put_entry(&first,
                  (entry_header){(uint32_t)c->snapshot->size, true,
                                 hash_bytes(1, c->snapshot->data, c->snapshot->size), .tick = c->tick},
                  c->snapshot->data);
    *length = sizeof(file_header) + first.size + c->kept_bytes;
    const bool filled = write_header(descriptor, def, c->tick, *length) &&
                        write_at(descriptor, first.data, first.size, sizeof(file_header)) &&
                        copy_tail(c, descriptor, sizeof(file_header) + first.size) && fsync(descriptor) == 0;
    const int number = errno;
    buffer_free(&first);
    return filled || state_system_failed(def->path, number, err);
}

bool state_file_rewrite(state_file *file, buffer *snapshot, uint64_t kept_bytes, uint64_t tick, error *err)
{
    /* One name, so that crashes leave at most one behind. Only the file's holder uses it. */
    char draft_path[PATH_MAX + 16];
    snprintf(draft_path, sizeof draft_path, "%s.draft", file->real_path);
    struct stat old;
    if (!is_still_ours(file, err))
        return false;
    unlink(draft_path);
    const int draft = open(draft_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (draft < 0)
        return state_system_failed(file->def.path, errno, err);
    uint64_t length = 0;
    bool replaced = fill(draft, &file->def, &(contents){snapshot, file, kept_bytes, tick}, &length, err);
    /* Only root can give a file away, and only root would need to. */
    if (replaced && (fstat(file->descriptor, &old) != 0 || fchmod(draft, old.st_mode) != 0 ||
                     (geteuid() == 0 && fchown(draft, old.st_uid, old.st_gid) != 0 && errno != EPERM) ||
                     flock(draft, LOCK_EX | LOCK_NB) != 0 || rename(draft_path, file->real_path) != 0))
        replaced = state_system_failed(file->def.path, errno, err);
    if (!replaced) {
        close(draft);
        unlink(draft_path);
        return false;
    }
    sync_folder_of(file->real_path);
    if (file->is_format_1)
        sqlite_file_remove_log(file->real_path);
    close(file->descriptor);
    file->descriptor = draft;
    file->length = length;
    file->is_format_1 = false;
    return true;
}

static bool refuse_name(const char *path, int number, error *err)
{
    return number == EEXIST
               ? error_at(err, path, 0, "this exists, and a backup overwrites nothing; give a new name")
               : state_system_failed(path, number, err);
}

/* Made under another name, so that a file at the path is always whole. */
static bool create(const file_log_def *def, const contents *c, error *err)
{
    char draft_path[PATH_MAX + 16];
    if (access(def->path, F_OK) == 0)
        return refuse_name(def->path, EEXIST, err);
    snprintf(draft_path, sizeof draft_path, "%s.draft-XXXXXX", def->path);
    const int draft = mkostemp(draft_path, O_CLOEXEC);
    if (draft < 0)
        return state_system_failed(def->path, errno, err);
    bool created = fill(draft, def, c, &(uint64_t){0}, err);
    /* Some file systems have only one of the two ways to name a file without replacing another. */
    if (created && renameat2(AT_FDCWD, draft_path, AT_FDCWD, def->path, RENAME_NOREPLACE) != 0 &&
        link(draft_path, def->path) != 0)
        created = refuse_name(def->path, errno, err);
    close(draft);
    unlink(draft_path);
    sync_folder_of(def->path);
    return created;
}

bool state_file_copy(const state_file *file, const char *path, uint64_t tick, error *err)
{
    file_log_def def = file->def;
    def.path = path;
    struct stat own;
    /* One that has only been moved or deleted can still be saved. */
    if (fstat(file->descriptor, &own) != 0 || (uint64_t)own.st_size != file->length)
        return is_still_ours(file, err);
    return create(&def, &(contents){&(buffer){0}, file, file->length - sizeof(file_header), tick}, err);
}

bool state_file_create(const file_log_def *def, buffer *snapshot, uint64_t tick, error *err)
{
    return create(def, &(contents){snapshot, .tick = tick}, err);
}
