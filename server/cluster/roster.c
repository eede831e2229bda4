#include "server/cluster/roster.h"

#include <string.h>

/* Above this load the governor soon loosens tolerances. */
#define ROOM_BELOW_LOAD 0.5f

/* Guesses, which stand until the load has been measured. A neighbour shares most of its trees. */
#define LONE_VIEWER_LOAD 0.08f
#define NEIGHBOUR_LOAD 0.003f
#define GUESS_FADES_S 2.0

/* A move costs the viewer a moment, so it is not made for less than this. */
#define WORTH_MOVING_LOAD 0.04f

void roster_init(roster *r, uint64_t own_id)
{
    *r = (roster){.own_id = own_id, .own = {own_id, .state = NODE_STARTING, .version = SOUGH_VERSION}};
    if (uv_mutex_init(&r->lock) != 0)
        abort();
}

void roster_free(roster *r)
{
    uv_mutex_destroy(&r->lock);
    free(r->others.items);
}

void roster_describe(roster *r, const node *own, double now_s)
{
    uv_mutex_lock(&r->lock);
    const node before = r->own;
    r->own = *own;
    r->own.id = before.id;
    memcpy(r->own.version, before.version, sizeof before.version);
    r->own.clock_error_ms = before.clock_error_ms;
    r->own.nats_messages = before.nats_messages;
    r->own.nats_bytes = before.nats_bytes;
    r->expected_load *= (float)exp((r->described_s - now_s) / GUESS_FADES_S);
    r->own.load += r->expected_load;
    r->described_s = now_s;
    uv_mutex_unlock(&r->lock);
    if (r->wake && strcmp(before.state, own->state) != 0)
        r->wake(r->context);
}

void roster_describe_link(roster *r, float clock_error_ms, uint64_t nats_messages, uint64_t nats_bytes)
{
    uv_mutex_lock(&r->lock);
    r->own.clock_error_ms = clock_error_ms;
    r->own.nats_messages = nats_messages;
    r->own.nats_bytes = nats_bytes;
    uv_mutex_unlock(&r->lock);
}

node roster_own(roster *r)
{
    uv_mutex_lock(&r->lock);
    const node own = r->own;
    uv_mutex_unlock(&r->lock);
    return own;
}

static void remove_at(roster *r, size_t place)
{
    r->others.items[place] = r->others.items[--r->others.count];
    r->revision++;
}

/* While we heard nothing ourselves, the others' silence meant nothing. */
static void forget_the_silent(roster *r, double now_s)
{
    const bool was_deaf = now_s - r->echoed_s > ROSTER_SILENCE_S / 2;
    r->echoed_s = now_s;
    for (size_t i = r->others.count; i-- > 0;)
        if (was_deaf)
            r->others.items[i].heard_s = now_s;
        else if (now_s - r->others.items[i].heard_s > ROSTER_SILENCE_S)
            remove_at(r, i);
}

static void note_other(roster *r, const node *n, double now_s)
{
    size_t place = 0;
    while (place < r->others.count && r->others.items[place].node.id != n->id)
        place++;
    if (place == r->others.count)
        LIST_PUSH(r->others, (roster_entry){0});
    r->revision += strcmp(r->others.items[place].node.state, n->state) != 0;
    r->others.items[place] = (roster_entry){*n, now_s};
}

void roster_hear(roster *r, const node *n, double now_s)
{
    uv_mutex_lock(&r->lock);
    if (n->id == r->own_id)
        forget_the_silent(r, now_s);
    else
        note_other(r, n, now_s);
    uv_mutex_unlock(&r->lock);
}

void roster_forget(roster *r, uint64_t id)
{
    uv_mutex_lock(&r->lock);
    for (size_t i = r->others.count; i-- > 0;)
        if (r->others.items[i].node.id == id)
            remove_at(r, i);
    uv_mutex_unlock(&r->lock);
}

static int compare_addresses(const void *left, const void *right)
{
    return strcmp(((const node *)left)->address, ((const node *)right)->address);
}

node_list roster_list(roster *r)
{
    node_list all = {0};
    uv_mutex_lock(&r->lock);
    LIST_PUSH(all, r->own);
    LIST_EACH(const roster_entry, other, r->others)
        LIST_PUSH(all, other->node);
    uv_mutex_unlock(&r->lock);
    LIST_SORT(all, compare_addresses);
    return all;
}

size_t roster_count(roster *r)
{
    uv_mutex_lock(&r->lock);
    const size_t count = r->others.count + 1;
    uv_mutex_unlock(&r->lock);
    return count;
}

uint64_t roster_revision(roster *r)
{
    uv_mutex_lock(&r->lock);
    const uint64_t revision = r->revision;
    uv_mutex_unlock(&r->lock);
    return revision;
}

static bool is_in(const node *n, const char *state)
{
    return strcmp(n->state, state) == 0;
}

uint32_t roster_rank(roster *r)
{
    uint32_t rank = 0;
    uv_mutex_lock(&r->lock);
    LIST_EACH(const roster_entry, other, r->others) {
        const node *n = &other->node;
        rank += n->id < r->own_id && !is_in(n, NODE_STARTING) && !is_in(n, NODE_CUT_OFF) &&
                !is_in(n, NODE_SHUTDOWN);
    }
    uv_mutex_unlock(&r->lock);
    return rank;
}

static bool serves(const node *n, const tile_key *region)
{
    return region && region_set_has(&n->regions, *region);
}

/* Lower is better: first those with the neighbourhood and room, and then by load. */
static float score_of(const node *n, const tile_key *region)
{
    if (!is_in(n, NODE_READY))
        return INFINITY;
    return n->load - (serves(n, region) && n->load < ROOM_BELOW_LOAD ? 1.0f : 0.0f);
}

bool roster_place(roster *r, const tile_key *region, roster_choice choice, char address[NODE_ADDRESS_CHARS])
{
    uv_mutex_lock(&r->lock);
    node *best = &r->own;
    float best_score = choice == ROSTER_ELSEWHERE ? INFINITY : score_of(best, region) - WORTH_MOVING_LOAD;
    for (size_t i = 0; i < r->others.count && choice != ROSTER_HERE; i++) {
        node *n = &r->others.items[i].node;
        /* One with our own address is the daemon that this one has replaced. */
        if (score_of(n, region) < best_score && strcmp(n->address, r->own.address) != 0) {
            best = n;
            best_score = score_of(n, region);
        }
    }
    const bool moves = best != &r->own;
    if (moves || choice != ROSTER_ELSEWHERE) {
        const float load = serves(best, region) ? NEIGHBOUR_LOAD : LONE_VIEWER_LOAD;
        best->load += load;
        r->expected_load += moves ? 0 : load;
        if (region)
            region_set_add(&best->regions, *region);
    }
    memcpy(address, best->address, NODE_ADDRESS_CHARS);
    uv_mutex_unlock(&r->lock);
    return moves;
}
