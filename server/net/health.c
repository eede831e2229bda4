#include "server/net/health.h"

#include <inttypes.h>
#include <string.h>

#include "proto/base/clock.h"
#include "server/net/admission.h"

#define STUCK_AFTER_S 15.0

void health_refresh(net *n)
{
    const vitals before = n->vitals;
    n->vitals = mailbox_read_vitals(n->def.mailbox);
    if (n->vitals.ticker.trees_reset > before.ticker.trees_reset)
        journal_write(n->def.journal, (journal_entry){JOURNAL_WARN, .event = "trees_reset"},
                      "%" PRIu64 " trees were reset because their state was not finite; check their species",
                      n->vitals.ticker.trees_reset - before.ticker.trees_reset);
    if (n->vitals.write_problem.text[0] && !before.write_problem.text[0])
        journal_write(n->def.journal, (journal_entry){JOURNAL_ERROR, .event = "not_stored"},
                      "edits are refused until the state file can be written: %s",
                      n->vitals.write_problem.text);
    if (!n->vitals.write_problem.text[0] && before.write_problem.text[0])
        journal_write(n->def.journal, (journal_entry){JOURNAL_INFO, .event = "storing"},
                      "the state file can be written again");
    if (n->vitals.overloaded && !before.overloaded)
        journal_write(n->def.journal, (journal_entry){JOURNAL_WARN, .event = "overloaded"},
                      "most viewers have the loosest tolerance allowed, so new ones are turned away");
    if (!n->vitals.overloaded && before.overloaded)
        journal_write(n->def.journal, (journal_entry){JOURNAL_INFO, .event = "recovered"},
                      "new viewers are let in again");
}

static bool is_stuck(const net *n)
{
    return !n->def.stepped && clock_now_s() - n->vitals.taken_s > STUCK_AFTER_S;
}

const char *health_trouble(const net *n)
{
    const char *obstacle =
        n->vitals.write_problem.text[0] && !n->draining ? "not_stored" : admission_obstacle(n);
    return is_stuck(n) ? "stuck" : n->vitals.cut_off && !n->draining ? NODE_CUT_OFF : obstacle;
}

static void say(const http_request *asked, const char *trouble, buffer *response)
{
    char text[32];
    const int size = snprintf(text, sizeof text, "%s\n", trouble ? trouble : "ok");
    http_answer(asked, trouble ? "503 Service Unavailable" : "200 OK", "text/plain",
                (bytes){(const uint8_t *)text, (size_t)size}, response);
}

static void report(const net *n, const http_request *asked, buffer *response)
{
    pass holder;
    error err;
    if (!admission_check_token(n, asked->bearer, asked->is_proxied, &holder, &err) || holder.is_signed) {
        http_refuse(response, "401 Unauthorized", "WWW-Authenticate: Bearer\r\n",
                    n->keyring.count ? "send a listed token as \"Authorization: Bearer TOKEN\"" : err.text);
        return;
    }
    buffer text = {0};
    metrics_write(&text, &n->vitals, &n->traffic, n->counts.connections, n->counts.bytes_sent);
    if (n->def.roster) {
        const node own = roster_own(n->def.roster);
        metrics_write_cluster(&text, &n->vitals, &own, roster_count(n->def.roster));
    }
    http_answer(asked, "200 OK", "text/plain; version=0.0.4; charset=utf-8", (bytes){text.data, text.size},
                response);
    buffer_free(&text);
}

bool health_respond(net *n, const http_request *asked, buffer *response)
{
    health_refresh(n);
    if (strcmp(asked->path, "/healthz") == 0)
        say(asked, is_stuck(n) ? "stuck" : NULL, response);
    else if (strcmp(asked->path, "/readyz") == 0)
        say(asked, health_trouble(n), response);
    else if (strcmp(asked->path, "/metrics") == 0)
        report(n, asked, response);
    else
        return false;
    return true;
}
