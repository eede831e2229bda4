/* Compressed and cached models and tiles, as a replica takes them. */
#include "tests/support/check.h"

#include <stdlib.h>
#include <string.h>

#include "clients/c/replica.h"
#include "proto/wire/asset.h"
#include "proto/wire/compress.h"
#include "tests/support/stream.h"

static replica plain_sample(void)
{
    replica r = {0};
    buffer stream = {0};
    sample_model(&stream);
    sample_tile(&stream);
    assert_true(replica_feed(&r, stream.data, stream.size));
    buffer_free(&stream);
    return r;
}

typedef struct model_forms {
    buffer compressed, cached;
} model_forms;

static model_forms model_forms_new(uint32_t model, const char *species, const skeleton *s)
{
    model_forms forms = {0};
    wire_write_exact_model(&forms.compressed, model, species, s, true);
    wire_write_cached(&forms.cached, model, wire_model_hash(species, s));
    return forms;
}

static void model_forms_free(model_forms *forms)
{
    buffer_free(&forms->compressed);
    buffer_free(&forms->cached);
}

static bytes body_of(buffer message)
{
    return (bytes){message.data + WIRE_PREFIX_BYTES, message.size - WIRE_PREFIX_BYTES};
}

static void assert_same_shape(const skeleton *a, const skeleton *b)
{
    assert_memory_equal(a->joints, b->joints, b->joint_count * sizeof *b->joints);
    assert_memory_equal(a->leaves, b->leaves, b->leaf_count * sizeof *b->leaves);
}

TEST(test_compression_loses_nothing_and_a_hash_follows_the_shape)
{
    replica plain = plain_sample(), r = {0};
    skeleton shape = *replica_skeleton(&plain, SAMPLE_MODEL);
    model_forms first = model_forms_new(1, "sapling", &shape), second = model_forms_new(2, "sapling", &shape);
    buffer squeezed_tile = {0};
    sample_tile(&squeezed_tile);
    wire_compress_quickly(&squeezed_tile);
    model_cache_add(&r.cache, body_of(first.compressed));
    assert_true(replica_feed(&r, first.compressed.data, first.compressed.size) &&
                replica_feed(&r, second.cached.data, second.cached.size) &&
                replica_feed(&r, squeezed_tile.data, squeezed_tile.size));
    assert_same_shape(replica_skeleton(&r, 1), &shape);
    assert_same_shape(replica_skeleton(&r, 2), &shape);
    assert_memory_equal(replica_tree(&r, SAMPLE_TREE), replica_tree(&plain, SAMPLE_TREE), sizeof(placement));
    assert_true(replica_tile(&r, -1, 0)->ground_m[288] == 5);

    shape.leaves[1].width_m += 1e-6f;
    model_forms changed = model_forms_new(4, "sapling", &shape);
    assert_false(replica_feed(&r, changed.cached.data, changed.cached.size));
    model_forms_free(&first);
    model_forms_free(&second);
    model_forms_free(&changed);
    buffer_free(&squeezed_tile);
    replica_free(&r);
    replica_free(&plain);
}

TEST(test_no_cut_or_flipped_bit_passes_off_another_shape_as_a_saved_model)
{
    replica plain = plain_sample();
    const skeleton *shape = replica_skeleton(&plain, SAMPLE_MODEL);
    model_forms forms = model_forms_new(1, "sapling", shape);
    const bytes whole = body_of(forms.compressed);
    for (size_t at = 0; at < whole.size; at++) {
        replica r = {0};
        uint8_t *copy = malloc(whole.size);
        memcpy(copy + whole.size - at, whole.data, at);
        model_cache_add(&r.cache, (bytes){copy + whole.size - at, at});
        assert_int_equal(r.cache.hashes.size, 0);
        memcpy(copy, whole.data, whole.size);
        copy[at] ^= 4;
        model_cache_add(&r.cache, (bytes){copy, whole.size});
        if (replica_feed(&r, forms.cached.data, forms.cached.size))
            assert_same_shape(replica_skeleton(&r, 1), shape);
        free(copy);
        replica_free(&r);
    }
    model_forms_free(&forms);
    replica_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_compression_loses_nothing_and_a_hash_follows_the_shape),
        cmocka_unit_test(test_no_cut_or_flipped_bit_passes_off_another_shape_as_a_saved_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
