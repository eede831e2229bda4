#include "proto/wire/edit.h"

#include <float.h>

#include "proto/base/random.h"
#include "proto/wire/finite_check.h"
#include "proto/wire/layout.h"

#define MAX_COORDINATE_M 1e5f

typedef enum key_type {
    NUMBER,
    VECTOR,
    QUATERNION,
    ID,
    JOINT,
    TEXT,
    BULK,
} key_type;

enum {
    SPEED,
    DIRECTION,
    TREE,
    MESH,
    JOINT_NUMBER,
    AT,
    TOWARD,
    VELOCITY,
    IMPULSE,
    RADIUS,
    DURATION,
    SHARE,
    HEIGHT,
    HEADING,
    SPECIES,
    POSITIONS,
    INDICES,
    RECORDS,
    CANCELLED,
    TURBULENCE,
    SCALE,
    ROTATION,
    KEYS
};

/* For bulk, `high` is an item's size. */
static const struct key {
    const char *name;
    key_type type;
    size_t offset;
    float low, high;
} keys[KEYS] = {
    [SPEED] = {"speed", NUMBER, offsetof(edit, speed_m_s), 0, WIRE_MAX_WIND_M_S},
    [DIRECTION] = {"direction", NUMBER, offsetof(edit, direction_deg), -360, 360},
    [TREE] = {"tree", ID, offsetof(edit, tree), 0, 0},
    [MESH] = {"mesh", ID, offsetof(edit, mesh), 0, 0},
    [JOINT_NUMBER] = {"joint", JOINT, offsetof(edit, joint), 0, 0},
    [AT] = {"at", VECTOR, offsetof(edit, at_m), -MAX_COORDINATE_M, MAX_COORDINATE_M},
    [TOWARD] = {"toward", VECTOR, offsetof(edit, toward), -1e7f, 1e7f},
    [VELOCITY] = {"velocity", VECTOR, offsetof(edit, velocity_m_s), -100, 100},
    [IMPULSE] = {"impulse", VECTOR, offsetof(edit, impulse_n_s), -1e5f, 1e5f},
    [RADIUS] = {"radius_m", NUMBER, offsetof(edit, radius_m), 0.1f, 100},
    [DURATION] = {"duration_s", NUMBER, offsetof(edit, duration_s), 0.02f, 86400},
    [SHARE] = {"share", NUMBER, offsetof(edit, share), 0, 1},
    [HEIGHT] = {"height_m", NUMBER, offsetof(edit, height_m), 0.1f, 150},
    [HEADING] = {"heading", NUMBER, offsetof(edit, heading_deg), -360, 360},
    [SPECIES] = {"species", TEXT, offsetof(edit, species), 0, 0},
    [POSITIONS] = {"positions", BULK, offsetof(edit, positions), 0, sizeof(vec3)},
    [INDICES] = {"indices", BULK, offsetof(edit, indices), 0, 3 * sizeof(uint32_t)},
    [RECORDS] = {"records", BULK, offsetof(edit, records), 0, sizeof(report_record)},
    [CANCELLED] = {"edit", ID, offsetof(edit, cancelled_id), 0, 0},
    [TURBULENCE] = {"turbulence", NUMBER, offsetof(edit, turbulence), 0, 1},
    [SCALE] = {"scale", NUMBER, offsetof(edit, scale), 0.05f, 20},
    [ROTATION] = {"rotation", QUATERNION, offsetof(edit, rotation), -1.01f, 1.01f},
};

#define HAS(key) (1u << (key))
#define FIELD_NEEDS (HAS(AT) | HAS(RADIUS) | HAS(SPEED))
#define FIELD_MAY (HAS(DURATION) | HAS(VELOCITY))

static const struct kind {
    uint32_t needs, may;
} kinds[] = {
    [EDIT_WIND] = {0, HAS(SPEED) | HAS(DIRECTION) | HAS(TURBULENCE) | HAS(DURATION)},
    [EDIT_GUST] = {FIELD_NEEDS, FIELD_MAY | HAS(TOWARD)},
    [EDIT_BLAST] = {FIELD_NEEDS, FIELD_MAY},
    [EDIT_DOWNWASH] = {FIELD_NEEDS, FIELD_MAY},
    [EDIT_VORTEX] = {FIELD_NEEDS, FIELD_MAY},
    [EDIT_ATTRACTOR] = {FIELD_NEEDS, FIELD_MAY},
    [EDIT_IMPULSE] = {HAS(TREE) | HAS(AT) | HAS(IMPULSE), HAS(JOINT_NUMBER)},
    [EDIT_SEVER] = {HAS(TREE) | HAS(JOINT_NUMBER), 0},
    [EDIT_FELL] = {HAS(TREE), HAS(TOWARD)},
    [EDIT_PLANT] = {HAS(SPECIES) | HAS(AT),
                    HAS(TREE) | HAS(HEIGHT) | HAS(HEADING) | HAS(SCALE) | HAS(ROTATION)},
    [EDIT_REMOVE] = {HAS(TREE), 0},
    [EDIT_CLEAR] = {HAS(TREE), HAS(JOINT_NUMBER)},
    [EDIT_SHED] = {HAS(TREE) | HAS(SHARE), 0},
    [EDIT_AUTUMN] = {HAS(SHARE), HAS(DURATION)},
    [EDIT_ADD_MESH] = {HAS(MESH) | HAS(POSITIONS) | HAS(INDICES), 0},
    [EDIT_REMOVE_MESH] = {HAS(MESH), 0},
    [EDIT_CANCEL] = {0, HAS(CANCELLED)},
    [EDIT_REPORT] = {HAS(RECORDS), 0},
};

edit edit_blank(edit_kind kind)
{
    const vec3 none = {NAN, NAN, NAN};
    return (edit){.kind = kind,
                  NAN,
                  NAN,
                  EDIT_NO_ID,
                  EDIT_NO_ID,
                  EDIT_NO_ID,
                  EDIT_NO_JOINT,
                  none,
                  none,
                  none,
                  none,
                  NAN,
                  NAN,
                  NAN,
                  NAN,
                  NAN,
                  .turbulence = NAN,
                  .scale = NAN,
                  .rotation = {NAN, NAN, NAN, NAN},
                  .species = ""};
}

static const void *member(const edit *e, const struct key *k)
{
    return (const char *)e + k->offset;
}

static int floats_in(const struct key *k)
{
    return k->type == QUATERNION ? 4 : k->type == VECTOR ? 3 : k->type == NUMBER;
}

static bool is_given(const edit *e, const struct key *k)
{
    const float *numbers = member(e, k);
    switch (k->type) {
    case NUMBER:
    case VECTOR:
    case QUATERNION:
        for (int i = 0; i < floats_in(k); i++)
            if (!isnan(numbers[i]))
                return true;
        return false;
    case ID:
        return *(const uint64_t *)member(e, k) != EDIT_NO_ID;
    case JOINT:
        return *(const uint32_t *)member(e, k) != EDIT_NO_JOINT;
    case TEXT:
        return *(const char *)member(e, k);
    case BULK:
        return ((const bytes *)member(e, k))->size > 0;
    }
    return false;
}

static bool check_key(const edit *e, int index, error *err)
{
    const struct key *k = &keys[index];
    const struct kind *rule = &kinds[e->kind];
    const bytes name = word_at(EDIT_KINDS, (int)e->kind);
    if (!is_given(e, k))
        return !(rule->needs & HAS(index)) || error_set(err, "\"%s\" is missing; the edit %.*s needs it",
                                                        k->name, (int)name.size, name.data);
    if (!((rule->needs | rule->may) & HAS(index)))
        return error_set(err, "the edit %.*s takes no \"%s\"; leave it out", (int)name.size, name.data,
                         k->name);
    const float *numbers = member(e, k);
    for (int i = 0; i < floats_in(k); i++)
        if (!(numbers[i] >= k->low && numbers[i] <= k->high))
            return error_set(err, "\"%s\" is %g; set it from %g to %g", k->name, numbers[i], k->low, k->high);
    return true;
}

static bool check_rotation(const edit *e, error *err)
{
    const quat q = e->rotation;
    const float length = sqrtf(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    if (isnan(length))
        return true;
    if (!isnan(e->heading_deg))
        return error_set(err, "the edit has a \"heading\" and a \"rotation\"; keep one");
    return fabsf(length - 1) <= 0.05f ||
           error_set(err,
                     "\"rotation\" has length %g; give a unit quaternion x, y, z, w, such as [0, 0, 0, 1]",
                     length);
}

bool edit_check(const edit *e, error *err)
{
    if ((unsigned)e->kind > EDIT_REPORT)
        return error_set(err, "there is no edit of kind %d", (int)e->kind);
    if (e->tick > WIRE_MAX_TICK)
        return error_set(err, "\"tick\" is past 2^53");
    for (int key = 0; key < KEYS; key++)
        if (!check_key(e, key, err))
            return false;
    if (e->kind == EDIT_WIND && isnan(e->speed_m_s) && isnan(e->direction_deg) && isnan(e->turbulence))
        return error_set(err, "a wind edit needs a speed, a direction or a turbulence");
    if (!check_rotation(e, err))
        return false;
    const vec3 toward = {e->toward.x, e->kind == EDIT_FELL ? 0 : e->toward.y, e->toward.z};
    if (vec3_length(toward) < 1e-6f)
        return error_set(err, "\"toward\" has no direction%s; give one, or leave it out for downwind",
                         e->kind == EDIT_FELL ? " over the ground" : "");
    return words_are_tame(e->positions.data, e->positions.size / sizeof(float)) ||
           error_set(err, "\"positions\" holds a number that is out of range");
}

static bytes value_of(const edit *e, const struct key *k)
{
    static const size_t sizes[] = {[NUMBER] = sizeof(float),
                                   [VECTOR] = sizeof(vec3),
                                   [QUATERNION] = sizeof(quat),
                                   [ID] = sizeof(uint64_t),
                                   [JOINT] = sizeof(uint32_t)};
    if (k->type == BULK)
        return *(const bytes *)member(e, k);
    return (bytes){member(e, k), k->type == TEXT ? strlen(member(e, k)) : sizes[k->type]};
}

uint64_t edit_digest(const edit *e)
{
    const bytes kind = word_at(EDIT_KINDS, (int)e->kind);
    uint64_t halves[2] = {hash_bytes(0, kind.data, kind.size), 0};
    for (int key = 0; key < KEYS; key++) {
        if (!is_given(e, &keys[key]))
            continue;
        uint64_t *half = &halves[key == TOWARD || key == HEIGHT];
        const bytes value = value_of(e, &keys[key]);
        *half = hash_bytes(hash_bytes(*half, keys[key].name, strlen(keys[key].name)), value.data, value.size);
    }
    return (random_seeded(halves[0], 0).state | 1) << 32 |
           ((random_seeded(halves[1], 0).state << 16 | 1 << 16) & EDIT_DIGEST_FILLED) |
           (e->tick ? (random_seeded(e->tick, 0).state | 1) & EDIT_DIGEST_TICK : 0);
}

void edit_put(packer *p, const edit *e)
{
    put_unsigned(p, "edit_id", e->id);
    put_word(p, "kind", EDIT_KINDS, (int)e->kind);
    if (e->tick)
        put_unsigned(p, "tick", e->tick);
    for (const struct key *k = keys; k < keys + KEYS; k++) {
        const void *value = member(e, k);
        if (!is_given(e, k))
            continue;
        if (k->type == NUMBER)
            put_float(p, k->name, *(const float *)value);
        else if (floats_in(k))
            put_floats(p, k->name, value, (size_t)floats_in(k));
        else if (k->type == TEXT)
            put_text(p, k->name, value);
        else if (k->type == BULK)
            put_bin(p, k->name, ((const bytes *)value)->data, ((const bytes *)value)->size);
        else
            put_unsigned(p, k->name, k->type == ID ? *(const uint64_t *)value : *(const uint32_t *)value);
    }
    if (e->fingerprints.place || e->fingerprints.model) {
        put_unsigned(p, "place_mark", e->fingerprints.place);
        put_unsigned(p, "model_mark", e->fingerprints.model);
    }
    if (e->author.client) {
        put_unsigned(p, "client", e->author.client);
        put_unsigned(p, "digest", e->author.digest);
        put_flag(p, "admin", e->author.is_admin);
        put_flag(p, "named_tick", e->author.named_tick);
    }
}

static void take_floats(const fields *f, const struct key *k, float *out)
{
    const size_t count = (size_t)floats_in(k);
    const msgpack_object_array items = value_array(f, field(f, k->name), k->name, count, count);
    for (uint32_t i = 0; i < items.size; i++)
        out[i] = (float)value_number(f, &items.ptr[i], k->name, -FLT_MAX, FLT_MAX);
}

static void take_key(const fields *f, const struct key *k, edit *out)
{
    void *value = (char *)out + k->offset;
    if (k->type == NUMBER)
        field_optional_float(f, k->name, value);
    else if (floats_in(k))
        take_floats(f, k, value);
    else if (k->type == ID)
        *(uint64_t *)value = field_unsigned(f, k->name, EDIT_NO_ID - 1);
    else if (k->type == JOINT)
        *(uint32_t *)value = (uint32_t)field_unsigned(f, k->name, SKELETON_MAX_JOINTS - 1);
    else if (k->type == TEXT)
        field_optional_text(f, k->name, value, EDIT_SPECIES_CHARS);
    else
        *(bytes *)value = field_bin(f, k->name, (size_t)k->high, WIRE_MAX_MESSAGE_BYTES / (size_t)k->high);
}

void edit_take(const fields *f, bool trusted, edit *out)
{
    const int kind = value_word(field_needed(f, "kind"), EDIT_KINDS);
    *out = edit_blank(kind < 0 ? EDIT_WIND : (edit_kind)kind);
    out->id = field_unsigned(f, "edit_id", UINT64_MAX);
    if (kind < 0 || (kind == EDIT_REPORT && !trusted))
        fields_fail(f, "\"kind\" must be one of %.*s", (int)(sizeof EDIT_KINDS - sizeof "|report"),
                    EDIT_KINDS);
    if (field(f, "tick"))
        out->tick = field_unsigned(f, "tick", WIRE_MAX_TICK);
    /* A client's key that is another kind's is taken, for edit_check() to refuse. In the log it is skipped,
     * since a later version may have given it to this kind. */
    const uint32_t taken = trusted ? kinds[out->kind].needs | kinds[out->kind].may : UINT32_MAX;
    for (int key = 0; key < KEYS; key++)
        if (taken & HAS(key) && field(f, keys[key].name))
            take_key(f, &keys[key], out);
    if (trusted && field(f, "place_mark"))
        out->fingerprints = (tree_fingerprints){(uint32_t)field_unsigned(f, "place_mark", UINT32_MAX),
                                                (uint32_t)field_unsigned(f, "model_mark", UINT32_MAX)};
    if (trusted && field(f, "client"))
        out->author =
            (edit_author){field_unsigned(f, "client", UINT64_MAX), field_unsigned(f, "digest", UINT64_MAX),
                          field_flag(f, "admin"), field_flag(f, "named_tick")};
}

buffer edit_to_bytes(const edit *e)
{
    buffer out = {0};
    packer p = pack_begin(&out, "edit");
    edit_put(&p, e);
    pack_end(&p);
    if (!out.failed)
        buffer_consume(&out, WIRE_PREFIX_BYTES);
    return out;
}

bool edit_from_bytes(unpacker *u, bytes stored, edit *out, error *err)
{
    fields f;
    if (!unpack_message(u, stored, &f, err))
        return false;
    edit_take(&f, true, out);
    return fields_ok(&f) && edit_check(out, err);
}
