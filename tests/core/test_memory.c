/* A whole game's use of the core, with each allocation made to fail in turn. */
#include <stdatomic.h>

#include "tests/support/embedded.h"
#include "util/pool/pool.h"

/* AddressSanitizer makes each run eight times slower, so it sees a sample, and the plain build sees all. */
#ifdef __SANITIZE_ADDRESS__
#define STRIDE 11
#else
#define STRIDE 1
#endif

enum {
    THREADS = 3,
    MOST_JOINTS = 256,
};

typedef struct counted_memory {
    atomic_long asked, held_bytes;
    long failing; /* the one that fails, counted from 1, or 0 */
} counted_memory;

static void *allocate(void *context, size_t size)
{
    counted_memory *m = context;
    if (++m->asked == m->failing)
        return NULL;
    m->held_bytes += (long)size;
    return malloc(size);
}

static void release(void *context, void *block, size_t size)
{
    ((counted_memory *)context)->held_bytes -= (long)size;
    free(block);
}

static void run_on_pool(void *pool, size_t count, sough_job *job, void *work)
{
    parallel_for(pool, count, job, work);
}

typedef struct game {
    sough_forest *forest;
    sough_client *client;
    bool was_told; /* that memory ran out */
} game;

static void check(game *g, sough_result result)
{
    g->was_told |=
        result == SOUGH_NO_MEMORY || (result == SOUGH_CLOSED && strstr(sough_error(g->client), "memory"));
    if (!g->was_told)
        assert_int_equal(result, SOUGH_OK);
}

static void poll_all(game *g)
{
    for (sough_event e = {.size = sizeof e}; sough_poll(g->client, &e);) {
        if (e.kind == SOUGH_EVENT_CLOSED) {
            assert_mentions(e.text, "memory");
            assert_string_equal(e.code, "no_memory");
        }
        assert_int_not_equal(e.kind, SOUGH_EVENT_REFUSED);
        g->was_told |= e.kind == SOUGH_EVENT_CLOSED;
    }
}

static void advance(game *g, double elapsed_s)
{
    check(g, sough_forest_advance(g->forest, elapsed_s));
    poll_all(g);
}

static void draw(game *g, const sough_camera *view)
{
    sough_transform joints[MOST_JOINTS], leaves[4];
    sough_instance instances[8];
    sough_row rows[4 * MOST_JOINTS];
    const double tick = sough_render_tick(g->client, 0);
    check(g, sough_pose(g->client, 0, tick, joints, MOST_JOINTS, leaves, COUNT_OF(leaves)));
    check(g, sough_fill(g->client, view, tick,
                        &(sough_draw){sizeof(sough_draw), instances, COUNT_OF(instances), rows,
                                      .row_capacity = COUNT_OF(rows)}));
}

static void interact(game *g)
{
    const sough_collider ball = {1, SOUGH_SPHERE, {0.2f, 3, -10}, {0, 0, 0, 1}, .radius_m = 0.5f};
    const sough_ray shot = {{0, 0.5f, 0}, {0, 0, -1}, 50};
    sough_edit_def fell = sough_default_edit(SOUGH_EDIT_FELL);
    fell.tree = fell.edit_id = 1;
    check(g, sough_set_colliders(g->client, &ball, 1, NULL));
    check(g, sough_edit(g->client, &fell, NULL));
    advance(g, 0.1);
    check(g, sough_cast_rays(g->client, NULL, &shot, 1, NULL));
    check(g, sough_request_geometry(g->client, NULL, 0, true, NULL));
    poll_all(g);
}

/* It goes on after an error, as a careless game would. */
static void play(game *g)
{
    sough_camera view = camera_at(0, 0);
    view.view_distance_m = 20;
    check(g, sough_set_camera(g->client, &view));
    advance(g, 0.1);
    draw(g, &view);
    interact(g);
    uint8_t state[16384];
    size_t size;
    check(g, sough_forest_save(g->forest, state, sizeof state, &size));
    check(g, sough_forest_load(g->forest, state, size));
    advance(g, 0.05);
}

/* Returns whether the game was told that memory ran out. */
static bool open_and_play(sough_forest_def def)
{
    game g = {0};
    char why[SOUGH_ERROR_CHARS];
    check(&g, sough_forest_open(&def, &g.forest, why));
    if (!g.forest) {
        assert_mentions(why, "memory");
        return g.was_told;
    }
    g.client = client_of(g.forest);
    if (g.client)
        play(&g);
    sough_forest_close(g.forest);
    sough_close(g.client);
    return g.was_told || !g.client;
}

static void fail_each_in_turn(sough_jobs jobs)
{
    buffer file = baked_from_text(SAPLINGS);
    sough_forest_def def = def_of_baked(&file);
    def.jobs = jobs;
    long failing = 1;
    for (;; failing += STRIDE) {
        counted_memory memory = {.failing = failing};
        def.allocator = (sough_allocator){allocate, release, &memory};
        const bool was_told = open_and_play(def);
        if (memory.held_bytes != 0 || was_told != (memory.asked >= failing))
            fail_msg("with allocation %ld of %ld failing, %ld bytes are left, and the game was%s told",
                     failing, (long)memory.asked, (long)memory.held_bytes, was_told ? "" : " not");
        if (!was_told)
            break;
    }
    print_message("%ld allocations\n", failing - 1);
    assert_at_least(failing, 300);
    buffer_free(&file);
}

TEST(test_each_failed_allocation_gives_an_error_and_leaks_nothing)
{
    fail_each_in_turn((sough_jobs){0});
}

TEST(test_so_does_each_with_jobs_on_several_threads)
{
    parallel pool = pool_start(THREADS);
    fail_each_in_turn((sough_jobs){run_on_pool, &pool, parallel_width(&pool)});
    pool_stop(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_failed_allocation_gives_an_error_and_leaks_nothing),
        cmocka_unit_test(test_so_does_each_with_jobs_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
