/* The core's side of clients/c/local_port.h. */
#include "clients/c/local_port.h"
#include "clients/c/sized.h"
#include "clients/core/forest.h"
#include "lod/local/router.h"

/* The forest is only for its heap and its jobs, and has no host of its own. */
struct local_state {
    sough_forest *forest;
    router *router;
    double (*now_s)(void *unused);
};

typedef struct opening {
    local_state *state;
    const sough_client_def *def;
    float budget_s;
} opening;

static sough_result open_router(sough_forest *f, void *context)
{
    const opening *o = context;
    const sough_client_def *def = o->def;
    router *r = o->state->router = router_new(&(router_def){
        {forest_parallel(f), o->budget_s, o->state->now_s, NULL}, SOLVER_VERSION, def->acknowledge_only});
    for (size_t i = 0; i < def->saved_model_count && !def->acknowledge_only; i++)
        download_add_file(&r->download, (bytes){def->saved_models[i].data, def->saved_models[i].data_size});
    return SOUGH_OK;
}

static void close_state(local_state *state)
{
    sough_forest *f = state->forest;
    allocator_return(&f->heap.source, state, sizeof *state);
    sough_forest_close(f);
}

static local_state *open_state(const sough_client_def *def, double (*now_s)(void *unused), error *err)
{
    sough_forest_def own = sough_default_forest_def();
    if (def->local_def && (!SIZED_READ(own, def->local_def) || !(own.budget_s >= 0 && own.budget_s < 1e3f))) {
        error_set(err, "the size or the budget of local_def is wrong; start from sough_default_forest_def()");
        return NULL;
    }
    own.allocator = own.allocator.allocate ? own.allocator : def->allocator;
    sough_result result;
    sough_forest *f = forest_new(&own, &result, err);
    local_state *state = f ? allocator_take(&f->heap.source, sizeof *state) : NULL;
    if (state) {
        *state = (local_state){f, .now_s = now_s};
        if (forest_run(f, open_router, &(opening){state, def, own.budget_s}) == SOUGH_OK)
            return state;
        allocator_return(&f->heap.source, state, sizeof *state);
    }
    if (f)
        error_set(err, "out of memory for local sway");
    sough_forest_close(f);
    return NULL;
}

typedef struct exchanging {
    const local_state *state;
    local_exchange *x;
} exchanging;

static sough_result pass_through_router(sough_forest *f, void *context)
{
    (void)f;
    const exchanging *e = context;
    local_exchange *x = e->x;
    router *r = e->state->router;
    const double now_s = e->state->now_s(NULL);
    r->to_client.size = r->to_daemon.size = 0;
    if (!router_from_client(r, x->from_client, now_s, &x->end_reason))
        x->end_code = "invalid";
    else if (x->from_daemon.size > 0 && !router_from_daemon(r, x->from_daemon, now_s, &x->end_reason))
        x->end_code = r->is_unable && r->phase == ROUTER_LOADING ? "not_local" : "bad_stream";
    else if (x->may_tick)
        router_keep_time(r, now_s);
    x->to_client = (bytes){r->to_client.data, r->to_client.size};
    x->to_daemon = (bytes){r->to_daemon.data, r->to_daemon.size};
    x->due_s = router_due_s(r);
    return SOUGH_OK;
}

static void exchange(local_state *state, local_exchange *x)
{
    /* Once memory has run out the router is gone, and later connections are streamed. */
    if (state->forest->port.end_code) {
        x->to_client = x->from_daemon;
        x->to_daemon = x->from_client;
        x->due_s = INFINITY;
    } else if (forest_run(state->forest, pass_through_router, &(exchanging){state, x}) != SOUGH_OK) {
        x->end_code = "no_memory";
        error_set(&x->end_reason, "local sway ran out of memory; give it more, or connect without it");
    }
}

const sough_local_sway *sough_sway_locally(void)
{
    static const sough_local_sway calls = {LOCAL_PORT_VERSION, open_state, close_state, exchange};
    return &calls;
}
