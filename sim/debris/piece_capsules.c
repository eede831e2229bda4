/* The few capsules that a piece collides with: its main stem, and as much of each branch as could bear it. */
#include "sim/debris/piece.h"

#include "proto/base/memory.h"

#define RUPTURE_PA 45e6f

/* A landing loads a branch with about this many times the piece's weight. */
#define LANDING_LOAD 1.0f

/* Thinner wood would be lost in the margins of contact. */
#define THINNEST_M 0.01f

typedef struct bearer {
    int32_t next;  /* the thickest child that bears too, or -1 */
    float spare_m; /* how much further out a load could be before the wood below breaks */
    bool bears, follows;
} bearer;

typedef LIST(capsule) capsule_list;

static void find_bearers(const piece_detail *d, const skeleton *s, uint32_t first, bearer *bearers)
{
    const float load_n = LANDING_LOAD * GRAVITY_M_S2 * d->mass_kg.total;
    bearers[first] = (bearer){-1, INFINITY, true, false};
    for (uint32_t i = first + 1; i < s->joint_count; i++) {
        const skeleton_joint *j = &s->joints[i];
        if (!joint_set_has(d->joints, i) || !bearers[j->parent].bears)
            continue;
        bearer *parent = &bearers[j->parent];
        const float r = j->base_radius_m, strength_nm = (float)(PI / 4) * RUPTURE_PA * r * r * r;
        const float spare_m =
            j->level == s->joints[first].level
                ? INFINITY
                : minf(parent->spare_m, strength_nm / load_n) - vec3_distance(j->base_m, j->tip_m);
        if (spare_m < 0)
            continue;
        bearers[i] = (bearer){-1, spare_m, true, false};
        if (j->level == s->joints[j->parent].level &&
            (parent->next < 0 || r > s->joints[parent->next].base_radius_m))
            parent->next = (int32_t)i;
    }
    for (uint32_t i = first; i < s->joint_count; i++)
        if (bearers[i].bears && bearers[i].next >= 0)
            bearers[bearers[i].next].follows = true;
}

static capsule spanning(const skeleton *s, int32_t from, int32_t to)
{
    const skeleton_joint *a = &s->joints[from], *b = &s->joints[to];
    return (capsule){a->base_m, b->tip_m, maxf(a->base_radius_m, THINNEST_M),
                     maxf(b->tip_radius_m, THINNEST_M)};
}

static bool stays_close(const skeleton *s, const bearer *bearers, int32_t from, int32_t to, float slack_m)
{
    const capsule c = spanning(s, from, to);
    for (int32_t i = from; i != to; i = bearers[i].next)
        if (capsule_nearest(&c, s->joints[i].tip_m).distance_m + s->joints[i].tip_radius_m > slack_m)
            return false;
    return true;
}

/* Covers the run of joints from `from` with capsules that each stray from it by at most `slack_m`. */
static void cover_run(const skeleton *s, const bearer *bearers, int32_t from, float slack_m,
                      capsule_list *out)
{
    while (from >= 0) {
        int32_t to = from;
        while (bearers[to].next >= 0 && stays_close(s, bearers, from, bearers[to].next, slack_m))
            to = bearers[to].next;
        LIST_PUSH(*out, spanning(s, from, to));
        from = bearers[to].next;
    }
}

static int by_falling_bulk(const void *left, const void *right)
{
    const capsule *a = left, *b = right;
    const float a_m2 = a->from_radius_m * vec3_distance(a->from_m, a->to_m);
    const float b_m2 = b->from_radius_m * vec3_distance(b->from_m, b->to_m);
    return (a_m2 < b_m2) - (a_m2 > b_m2);
}

void piece_fit_capsules(piece_detail *detail, const skeleton *s, uint32_t first_joint)
{
    bearer *bearers = NEW(bearer, s->joint_count);
    find_bearers(detail, s, first_joint, bearers);

    /* The main stem may take half of the capsules. */
    capsule_list found = {0};
    LIST_RESERVE(found, PIECE_MAX_CAPSULES);
    float slack_m = 0.25f * maxf(s->joints[first_joint].base_radius_m, THINNEST_M);
    do {
        found.count = 0;
        cover_run(s, bearers, (int32_t)first_joint, slack_m, &found);
        slack_m *= 2;
    } while (found.count > PIECE_MAX_CAPSULES / 2);
    const size_t stem_count = detail->stem_count = (uint32_t)found.count;
    detail->axis = vec3_unit(vec3_sub(found.items[stem_count - 1].to_m, found.items[0].from_m), VEC3_UP);

    /* A twig rolls as if it were as thick as it collides, or friction would only ever spin it. */
    const float real_m = s->joints[first_joint].tip_radius_m;
    const float more_kg_m2 =
        0.25f * detail->mass_kg.total * maxf(THINNEST_M * THINNEST_M - real_m * real_m, 0);
    detail->mass_kg.squares = vec3_add(detail->mass_kg.squares, (vec3){more_kg_m2, more_kg_m2, more_kg_m2});

    /* The piece ends where it broke, not a radius beyond. */
    capsule *butt = &found.items[0];
    const float sunk = butt->from_radius_m / vec3_distance(butt->from_m, butt->to_m);
    butt->from_m = vec3_mix(butt->from_m, butt->to_m, minf(sunk, 0.5f));

    for (uint32_t i = first_joint + 1; i < s->joint_count; i++)
        if (bearers[i].bears && !bearers[i].follows)
            cover_run(s, bearers, (int32_t)i, 2 * slack_m, &found);
    qsort(found.items + stem_count, found.count - stem_count, sizeof(capsule), by_falling_bulk);
    for (size_t i = 0; i < found.count && i < PIECE_MAX_CAPSULES - 1; i++)
        detail->capsules[detail->capsule_count++] = found.items[i];

    /* Twigs yield only so far. With its centre of mass underground, a piece would swing like a pendulum. */
    const vec3 centre_m = vec3_add(s->joints[first_joint].base_m, moments_centre(detail->mass_kg));
    bool is_covered = false;
    for (uint32_t i = 0; i < detail->capsule_count; i++)
        is_covered |= capsule_nearest(&detail->capsules[i], centre_m).distance_m < 0;
    if (!is_covered)
        detail->capsules[detail->capsule_count++] = (capsule){centre_m, centre_m, THINNEST_M, THINNEST_M};
    FREE_ALL(found.items, bearers);
}
