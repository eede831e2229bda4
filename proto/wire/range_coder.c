#include "proto/wire/range_coder.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_RANGE = 1 << 24,
    MOST_SEEN = 62, /* from then on a chance moves a 64th of the way */
    LEADING_BITS = 2,
};

static unsigned highest_bit(uint32_t value)
{
    return 31 - (unsigned)__builtin_clz(value);
}

static void shift_byte(range_coder *c)
{
    c->range <<= 8;
    if (!c->out) {
        c->faulty |= c->at >= c->in.size;
        c->code = c->code << 8 | (c->at < c->in.size ? c->in.data[c->at++] : 0u);
        return;
    }
    for (size_t i = c->out->size; c->low >> 32 && i > c->at && ++c->out->data[i - 1] == 0; i--) {
    }
    buffer_append(c->out, &(uint8_t){(uint8_t)(c->low >> 24)}, 1);
    c->low = (c->low & 0xffffff) << 8;
}

range_coder coder_for_writing(buffer *out)
{
    return (range_coder){out, .at = out->size, .range = UINT32_MAX};
}

range_coder coder_for_reading(bytes in)
{
    range_coder c = {.in = in};
    for (int i = 0; i < 4; i++)
        shift_byte(&c);
    c.range = UINT32_MAX;
    return c;
}

bool coder_finish(range_coder *c)
{
    for (int i = 0; c->out && i < 4; i++)
        shift_byte(c);
    return !c->faulty && (c->out ? !c->out->failed : c->at == c->in.size);
}

static inline void narrow(range_coder *c, uint32_t start, uint32_t range)
{
    c->low += start;
    c->code -= start;
    c->range = range;
    while (c->range < LEAST_RANGE)
        shift_byte(c);
}

static inline bool decide(range_coder *c, flag_odds *odds, bool value)
{
    const uint32_t chance = (uint32_t)(odds->bias + 32768), bound = (c->range >> 12) * (chance >> 4);
    value = c->out ? value : c->code >= bound;
    /* Masks rather than branches, since most of these flags cannot be foreseen. */
    const uint32_t set = 0u - value, shift = highest_bit(odds->seen + 2u);
    odds->bias =
        (int16_t)(odds->bias + (int)(~set & (65536 - chance) >> shift) - (int)(set & chance >> shift));
    odds->seen += odds->seen < MOST_SEEN;
    narrow(c, set & bound, (set & (c->range - bound)) | (~set & bound));
    return value;
}

bool code_flag(range_coder *c, flag_odds *odds, bool value)
{
    return decide(c, odds, value);
}

uint32_t code_bits(range_coder *c, uint32_t value, unsigned count)
{
    uint32_t whole = 0;
    while (count > 0) {
        const unsigned taken = count < 8 ? count : 8;
        const uint32_t range = c->range >> taken, mask = (1u << taken) - 1;
        count -= taken;
        const uint32_t group = c->out ? value >> count & mask : c->code / range;
        c->faulty |= group > mask;
        whole = whole << taken | (group & mask);
        narrow(c, group * range, range);
    }
    return whole;
}

/* `count` bits, highest first, each with the odds of those before it. The result has a 1 above them. */
static inline uint32_t code_path(range_coder *c, flag_odds *nodes, uint32_t value, unsigned count)
{
    uint32_t node = 1;
    while (count-- > 0)
        node = 2 * node + decide(c, &nodes[node], value >> count & 1);
    return node;
}

int32_t code_integer(range_coder *c, number_odds *odds, int32_t value)
{
    if (!decide(c, &odds->nonzero, value != 0))
        return 0;
    const bool negative = decide(c, &odds->negative, value < 0);
    uint32_t size = value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
    const unsigned width = code_path(c, odds->width[negative], highest_bit(size | 1), 5) - 32;
    const unsigned rest = width > LEADING_BITS ? width - LEADING_BITS : 0;
    const uint32_t leading = code_path(c, odds->leading[negative][width], size >> rest, width - rest);
    size = leading << rest | code_bits(c, size, rest);
    return (int32_t)(negative ? 0u - size : size);
}

double code_steps(range_coder *c, number_odds *odds, double value, double step)
{
    const double steps = c->out ? value / step : 0;
    const bool fits = fabs(steps) < INT32_MAX - 1;
    c->faulty |= !fits;
    return step * code_integer(c, odds, fits ? (int32_t)(steps + copysign(0.5, steps)) : 0);
}

float code_float(range_coder *c, float value)
{
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    word = code_bits(c, word, 32);
    memcpy(&value, &word, sizeof word);
    return value;
}
