#include "lod/stream/sway_feed.h"

#include "proto/wire/local_sway.h"

#define CLOCK_EVERY_S 1.0

static bytes fields_as_bytes(const force_field *first, size_t count)
{
    return (bytes){(const uint8_t *)first, count * sizeof *first};
}

static void add_wind(const wind_tables *t, sway_news *news)
{
    news->wind = (bytes){(const uint8_t *)t->changes.items, t->changes.count * sizeof(double)};
    news->wind_ramps = (bytes){(const uint8_t *)t->ramps.items, t->ramps.count * sizeof(double)};
}

/* Returns the wind's tables, for the caller to free. A change that is yet to begin is not a viewer's to know.
 */
static wind_tables add_whole_weather(const world *w, sway_news *news)
{
    const wind_tables whole = wind_save_changes(w->weather.wind, weather_time_s(&w->weather));
    add_wind(&whole, news);
    news->fields = fields_as_bytes(w->weather.fields.items, w->weather.fields.count);
    return whole;
}

void sway_feed_wrap(sway_feed *feed, uint64_t viewer_id, const world *w, const tick_events *events,
                    buffer *out)
{
    sway_news news = {w->weather.tick, feed->is_fresh, feed->has_old_news,
                      .messages = {out->data, out->size}};
    wind_tables whole = feed->is_fresh ? add_whole_weather(w, &news) : (wind_tables){0};
    if (feed->has_begun && !feed->is_fresh) {
        add_wind(&events->wind_changes, &news);
        news.stopped_fields = fields_as_bytes(events->stopped_fields.items, events->stopped_fields.count);
        news.fields = fields_as_bytes(events->new_fields.items, events->new_fields.count);
    }
    if (feed->is_fresh || (feed->has_begun && events->autumn_is_news))
        news.autumn = (bytes){(const uint8_t *)&w->autumn, sizeof w->autumn};
    /* With a stepped clock the client cannot tell the time for itself. */
    const uint64_t every_ticks = feed->is_stepped ? 1 : (uint64_t)ceil(CLOCK_EVERY_S * w->weather.rate_hz);
    if (news.wind.size + news.autumn.size + news.fields.size + news.stopped_fields.size +
                news.messages.size ==
            0 &&
        !(feed->has_begun && (news.tick + viewer_id) % every_ticks == 0))
        return;
    buffer wrapped = {.failed = out->failed};
    wire_write_sway(&wrapped, &news);
    buffer_free(out);
    wind_tables_free(&whole);
    *out = wrapped;
    feed->is_fresh = feed->has_old_news = false;
}
