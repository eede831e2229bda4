#include "server/net/load_balancing.h"

#include <stdio.h>
#include <string.h>

#include "proto/base/clock.h"
#include "proto/wire/answer.h"
#include "server/net/health.h"

/* Each client has its own few, in its own order, so that a daemon's viewers scatter when it dies. */
static void tell_of_peers(connection *c)
{
    const node_list *peers = &c->net->peers;
    const char *addresses[WIRE_MAX_PEERS];
    size_t count = 0;
    for (; count < peers->count && count < WIRE_MAX_PEERS; count++)
        addresses[count] = peers->items[(c->id + count) % peers->count].address;
    in_message m = {.kind = IN_MESSAGE_ECHO};
    wire_write_peers(&m.echo, addresses, count);
    connection_post(c, m, false);
}

static void find_peers(net *n)
{
    node_list all = roster_list(n->def.roster);
    size_t kept = 0;
    LIST_EACH(const node, other, all)
        if (strcmp(other->address, n->own_address) != 0 && strcmp(other->state, NODE_STARTING) != 0 &&
            strcmp(other->state, NODE_SHUTDOWN) != 0)
            all.items[kept++] = *other;
    all.count = kept;
    bool is_news = all.count != n->peers.count;
    for (size_t i = 0; i < all.count && !is_news; i++)
        is_news = strcmp(all.items[i].address, n->peers.items[i].address) != 0;
    free(n->peers.items);
    n->peers = all;
    size_t cursor = 0;
    for (connection *c; is_news && (c = id_map_next(&n->connections, &cursor));)
        if (c->joined)
            tell_of_peers(c);
}

void load_balancing_refresh(net *n)
{
    if (!n->def.roster)
        return;
    const vitals *v = &n->vitals;
    node own = {
        .load = v->load, .clients = n->counts.connections, v->forest.tick, v->edits, v->forest.events};
    const char *trouble = health_trouble(n);
    snprintf(own.state, sizeof own.state, "%s", trouble ? trouble : NODE_READY);
    memcpy(own.address, n->own_address, sizeof own.address);
    size_t cursor = 0;
    for (const connection *c; (c = id_map_next(&n->connections, &cursor));) {
        own.viewers += c->joined && c->watching;
        if (c->joined && c->has_region)
            region_set_add(&own.regions, c->region);
    }
    roster_describe(n->def.roster, &own, clock_now_s());
    const uint64_t revision = roster_revision(n->def.roster);
    if (revision != n->peers_revision)
        find_peers(n);
    n->peers_revision = revision;
}

void load_balancing_greet(connection *c)
{
    if (c->net->peers.count)
        tell_of_peers(c);
}

static bool place(connection *c, roster_choice choice, char address[NODE_ADDRESS_CHARS])
{
    return c->net->def.roster &&
           roster_place(c->net->def.roster, c->has_region ? &c->region : NULL, choice, address);
}

bool load_balancing_of_viewer(connection *c)
{
    char address[NODE_ADDRESS_CHARS];
    if (!place(c, c->movable ? ROSTER_ANYWHERE : ROSTER_HERE, address))
        return true;
    connection_move(c, address);
    return false;
}

const char *load_balancing_elsewhere(connection *c, char room[NODE_ADDRESS_CHARS])
{
    return c->speaks_messages && !c->ending && place(c, ROSTER_ELSEWHERE, room) ? room : c->net->def.redirect;
}

void load_balancing_describe(net *n, uint64_t request_id, buffer *out)
{
    if (!n->def.roster) {
        wire_write_error(out, request_id, "refused",
                         "this daemon is in no cluster; start it with --nats URL");
        return;
    }
    load_balancing_refresh(n);
    const node_list all = roster_list(n->def.roster);
    packer p = wire_begin_reply(out, request_id, n->vitals.forest.tick);
    put_unsigned(&p, "node", n->def.roster->own_id);
    put_array(&p, "nodes", all.count);
    LIST_EACH(const node, other, all)
        node_pack_for_client(&p, other);
    pack_end(&p);
    free(all.items);
}
