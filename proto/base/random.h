/* Seeded random numbers (SplitMix64). Scenes depend on the exact sequence, so it never changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct random_stream {
    uint64_t state;
} random_stream;

static inline uint64_t random_next(random_stream *stream)
{
    uint64_t bits = stream->state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* A stream of its own for each (seed, purpose). */
static inline random_stream random_seeded(uint64_t seed, uint64_t purpose)
{
    random_stream stream = {seed};
    stream.state = random_next(&stream) ^ purpose;
    return (random_stream){random_next(&stream)};
}

/* Goes on from `hash` over some bytes, as FNV-1a does. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
    return hash;
}

/* Uniform, from `low` to `high`. */
static inline float random_between(random_stream *stream, float low, float high)
{
    return low + (high - low) * (float)(random_next(stream) >> 40) * 0x1p-24f;
}
