#include "lod/stream/sway_feed.h"

#include "proto/wire/local_sway.h"

#define CLOCK_EVERY_S 1.0

static bytes fields_as_bytes(const force_field *first, size_t count)
{
    return (bytes){(const uint8_t *)first, count * sizeof *first};
}

/* Returns the wind's numbers, for the caller to free. A change that is yet to begin is not a viewer's to
 * know.
 */
static double *add_whole_weather(const world *w, sway_news *news)
{
    size_t count;
    double *numbers = wind_save_changes(w->weather.wind, &count);
    while (count > WIND_SETTLED_NUMBERS && numbers[count - WIND_CHANGE_NUMBERS] > weather_time_s(&w->weather))
        count -= WIND_CHANGE_NUMBERS;
    news->wind = (bytes){(const uint8_t *)numbers, count * sizeof *numbers};
    news->fields = fields_as_bytes(w->weather.fields.items, w->weather.fields.count);
    return numbers;
}

void sway_feed_wrap(sway_feed *feed, uint64_t viewer_id, const world *w, const tick_events *events,
                    buffer *out)
{
    sway_news news = {w->weather.tick, feed->is_fresh, feed->has_old_news,
                      .messages = {out->data, out->size}};
    double *numbers = feed->is_fresh ? add_whole_weather(w, &news) : NULL;
    if (feed->has_begun && !feed->is_fresh) {
        news.wind =
            (bytes){(const uint8_t *)events->wind_changes.items, events->wind_changes.count * sizeof(double)};
        news.fields = fields_as_bytes(events->new_fields.items, events->new_fields.count);
    }
    if (feed->is_fresh || (feed->has_begun && events->autumn_is_news))
        news.autumn = (bytes){(const uint8_t *)&w->autumn, sizeof w->autumn};
    /* With a stepped clock the client cannot tell the time for itself. */
    const uint64_t every_ticks = feed->is_stepped ? 1 : (uint64_t)ceil(CLOCK_EVERY_S * w->weather.rate_hz);
    if (news.wind.size + news.autumn.size + news.fields.size + news.messages.size == 0 &&
        !(feed->has_begun && (news.tick + viewer_id) % every_ticks == 0))
        return;
    buffer wrapped = {.failed = out->failed};
    wire_write_sway(&wrapped, &news);
    buffer_free(out);
    memory_free(numbers);
    *out = wrapped;
    feed->is_fresh = feed->has_old_news = false;
}
