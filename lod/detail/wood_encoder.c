#include "lod/detail/wood_encoder.h"

#include "lod/error/tuning.h"

#define FINEST_ERROR_M 1e-4f

/* The dead zone follows the error from span to span, which costs no key. Past these limits, another quantum
 * would take fewer bits. */
#define LEAST_DEAD_ZONE 0.6f
#define USUAL_DEAD_ZONE 0.85f
#define MOST_DEAD_ZONE 1.3f
#define DEAD_ZONE_GAIN 0.12f
#define MISS_SMOOTHING 0.2f /* for each span */

/* The mean square miss, in quanta, of a value that is too large to be left at 0. */
#define BUSY_MISS 0.19f

/* Of a joint's three axes, one only turns its tips about themselves. */
#define JOINT_MISS_SHARE (2.0f / 3)

/* With few values, each would otherwise stray far above the mean. */
#define COARSEST_SHARE 0.7f

enum {
    HIGHEST_RANK = 30,
    LEAST_EXPONENT_CHANGE = 2,
    MISS_PARTS = 4096,
};

float wood_rank_error_m(int rank)
{
    return FINEST_ERROR_M * track_quantum(rank * TRACK_EXPONENTS_AN_OCTAVE / 2);
}

int wood_rank_within(float error_m)
{
    return (int)clampf(2 * log2f(maxf(error_m / FINEST_ERROR_M, 1)), 0, HIGHEST_RANK);
}

/* The winds also set the leaves' flutter, which limits their quantum. */
static float wind_quantum_m_s(const wood_budget *budget, int exponent)
{
    return clampf(track_quantum(exponent) / (budget->wind_gain_s + 1e-9f), 1e-3f,
                  TUNING.coarsest_wind_share * budget->wind_m_s);
}

static void set_exponents(track *t, const wood_budget *budget, int exponent)
{
    for (int part = 0; part < TRACK_PARTS; part++)
        t->parts[part].exponent = exponent;
    t->parts[PART_WINDS].exponent = track_exponent_under(wind_quantum_m_s(budget, exponent));
}

/* From each part's misses in quanta. */
static float total_miss_m2(const track *t, const wood_budget *budget, const float misses[TRACK_PARTS])
{
    const float wind_m = track_quantum(t->parts[PART_WINDS].exponent) * budget->wind_gain_s,
                wood_m = track_quantum(t->parts[PART_JOINTS].exponent);
    return misses[PART_WINDS] * wind_m * wind_m +
           (misses[PART_WHOLE_SHAPES] + misses[PART_LOCAL_SHAPES] + JOINT_MISS_SHARE * misses[PART_JOINTS]) *
               wood_m * wood_m;
}

static float expected_miss_m2(const track *t, const wood_budget *budget, const float *values)
{
    float misses[TRACK_PARTS];
    for (int part = 0; part < TRACK_PARTS; values += t->parts[part++].count) {
        const float per_quantum = 1 / track_quantum(t->parts[part].exponent);
        int32_t sum = 0; /* in whole numbers, so that it can be vectorised */
        for (uint32_t i = 0, count = t->parts[part].count; i < count; i++)
            sum +=
                (int32_t)(minf(values[i] * per_quantum * (values[i] * per_quantum), BUSY_MISS) * MISS_PARTS +
                          0.5f);
        misses[part] = (float)sum / MISS_PARTS;
    }
    return total_miss_m2(t, budget, misses);
}

static int lowest_exponent(const wood_budget *budget)
{
    return track_exponent_under(2 * budget->largest_m / TRACK_LIMIT);
}

static int highest_exponent(const wood_budget *budget)
{
    return track_exponent_under(maxf(COARSEST_SHARE * budget->miss_m, 2 * budget->largest_m / TRACK_LIMIT));
}

/* -1 if its quanta should be finer, 1 if they should be coarser, and otherwise 0. */
static int strain_of(const wood_encoder *enc, const wood_budget *budget)
{
    const int exponent = enc->encoder.broadcast.track.parts[PART_JOINTS].exponent;
    const float excess = enc->miss_m2 / (budget->miss_m * budget->miss_m);
    if (excess > (enc->dead_zone <= LEAST_DEAD_ZONE ? 1.2f : 2.0f))
        return -(exponent > lowest_exponent(budget));
    const float coarser_m = track_quantum(exponent + LEAST_EXPONENT_CHANGE);
    return enc->dead_zone >= MOST_DEAD_ZONE && excess < 0.6f && coarser_m <= COARSEST_SHARE * budget->miss_m;
}

bool wood_encoder_is_strained(const wood_encoder *enc, const wood_budget *budget)
{
    const track_part *parts = enc->encoder.broadcast.track.parts;
    const float wind_ratio =
        track_quantum(parts[PART_WINDS].exponent) / wind_quantum_m_s(budget, parts[PART_JOINTS].exponent);
    return wind_ratio < 0.4f || wind_ratio > 1.6f || strain_of(enc, budget) != 0;
}

void wood_encoder_choose_quanta(wood_encoder *enc, const wood_budget *budget, const float *values)
{
    track *t = &enc->encoder.broadcast.track;
    const int strain = track_encoder_has_begun(&enc->encoder) ? strain_of(enc, budget) : 0;
    const int last = t->parts[PART_JOINTS].exponent;
    int high = strain < 0 ? last - LEAST_EXPONENT_CHANGE : highest_exponent(budget);
    int low = strain > 0 ? last + LEAST_EXPONENT_CHANGE
                         : track_exponent_under(budget->miss_m / sqrtf(BUSY_MISS * (float)t->count));
    low = low < high ? low : high;
    while (low < high) {
        const int middle = high - (high - low) / 2;
        set_exponents(t, budget, middle);
        if (expected_miss_m2(t, budget, values) <= budget->miss_m * budget->miss_m)
            low = middle;
        else
            high = middle - 1;
    }
    set_exponents(t, budget, low > lowest_exponent(budget) ? low : lowest_exponent(budget));
    enc->dead_zone = USUAL_DEAD_ZONE;
    enc->miss_m2 = 0;
}

void wood_encoder_lead_to(wood_encoder *enc, uint64_t end_tick, const float *values,
                          const wood_budget *budget, track_scratch *scratch)
{
    const track *t = &enc->encoder.broadcast.track;
    float misses[TRACK_PARTS];
    track_encoder_advance(&enc->encoder,
                          &(track_goal){values, (uint32_t)(end_tick - t->end_tick), enc->dead_zone}, scratch,
                          misses);
    const float miss_m2 = total_miss_m2(t, budget, misses);
    enc->miss_m2 = enc->miss_m2 > 0 ? mixf(enc->miss_m2, miss_m2, MISS_SMOOTHING) : miss_m2;
    const float spare = clampf(1 - miss_m2 / (budget->miss_m * budget->miss_m), -2, 1);
    enc->dead_zone = clampf(enc->dead_zone * (1 + DEAD_ZONE_GAIN * spare), LEAST_DEAD_ZONE, MOST_DEAD_ZONE);
}
