/* `sough ctl cluster`: the daemons that serve one forest. */
#include "clients/cli/ctl.h"

static const char *text_in(const json_t *node, const char *key)
{
    const char *text = json_string_value(json_object_get(node, key));
    return text && text[0] ? text : "-";
}

static double number_in(const json_t *node, const char *key)
{
    return json_number_value(json_object_get(node, key));
}

static int print_nodes(const ctl_call *c, const sough_event *reply)
{
    if (c->json)
        return ctl_print_reply(c, reply);
    json_t *answer = json_loads(reply->text, 0, NULL), *node;
    printf("  %-24s %-10s %7s %7s %7s %5s %10s %8s %9s  %s\n", "address", "state", "viewers", "clients",
           "regions", "load", "tick", "edits", "clock, ms", "version");
    size_t i;
    json_array_foreach(json_object_get(answer, "nodes"), i, node)
    {
        printf("%c %-24s %-10s %7.0f %7.0f %7.0f %5.2f %10.0f %8.0f %+9.1f  %s\n",
               number_in(node, "node") == number_in(answer, "node") ? '*' : ' ', text_in(node, "address"),
               text_in(node, "state"), number_in(node, "viewers"), number_in(node, "clients"),
               number_in(node, "regions"), number_in(node, "load"), number_in(node, "tick"),
               number_in(node, "edits"), number_in(node, "clock_error_ms"), text_in(node, "version"));
    }
    json_decref(answer);
    return STATUS_OK;
}

int ctl_cluster(int argc, char **argv)
{
    return ctl_ask_plainly("sough ctl cluster",
                           "Shows the cluster's daemons, as this one last heard of them.",
                           sough_request_cluster, print_nodes, argc, argv);
}
