#include "lod/local/download.h"

#include <string.h>

#include "proto/wire/compress.h"
#include "proto/wire/request.h"
#include "sim/baked/baked_scene.h"

/* The most trees that a scene can list take 2.4 GB. */
#define MOST_SCENE_BYTES 4e9

enum {
    MOST_SLICES_AWAITED = 4
};

void download_close(download *d)
{
    size_t cursor = 0;
    for (buffer *content; (content = id_map_next(&d->held, &cursor));)
        buffer_free(content);
    id_map_free_with_values(&d->held);
    buffer_free(&d->arriving);
    memory_free(d->listed.items);
}

static void hold(download *d, uint64_t hash, bytes content)
{
    if (!id_map_get(&d->held, hash))
        *(buffer *)id_map_get_or_new(&d->held, hash, sizeof(buffer)) =
            (buffer){memory_copy(content.data, content.size, 1), content.size, content.size, false};
}

void download_add_file(download *d, bytes file)
{
    buffer list = {0};
    (void)baked_file_list_parts(file, &list, &(error){0});
    const baked_part *parts = (const baked_part *)list.data;
    for (size_t i = 0; i < list.size / sizeof *parts; i++)
        hold(d, parts[i].hash, parts[i].content);
    buffer_free(&list);
}

bool download_begin(download *d, bytes list)
{
    const size_t count = list.size / sizeof(listed_part);
    const bool differs = count != d->listed.count || memcmp(d->listed.items, list.data, list.size) != 0;
    memcpy(LIST_RESERVE(d->listed, count), list.data, list.size);
    d->listed.count = count;
    d->next_part = d->next_offset = d->arriving.size = d->slices_awaited = 0;
    return differs;
}

bool download_check_size(const download *d, error *err)
{
    double size = 0;
    LIST_EACH(const listed_part, part, d->listed)
        size += (double)part->size;
    return size <= MOST_SCENE_BYTES ||
           error_set(err, "it takes %.3g GB, and the limit is %g", size / 1e9, MOST_SCENE_BYTES / 1e9);
}

bool download_ask(download *d, buffer *to_daemon)
{
    while (d->next_part < d->listed.count && d->slices_awaited < MOST_SLICES_AWAITED) {
        const listed_part *part = &d->listed.items[d->next_part];
        if (d->next_offset >= part->size || (d->next_offset == 0 && id_map_get(&d->held, part->hash))) {
            d->next_part++;
            d->next_offset = 0;
            continue;
        }
        wire_write_request(to_daemon,
                           &(request){REQUEST_SCENE_PART, .slice = {(uint32_t)d->next_part, d->next_offset}});
        d->next_offset += WIRE_SCENE_SLICE_BYTES;
        d->slices_awaited++;
    }
    return d->slices_awaited == 0;
}

bool download_take(download *d, const scene_slice *slice, error *err)
{
    if (d->slices_awaited == 0 || slice->part >= d->listed.count || slice->offset != d->arriving.size)
        return error_set(err, "the daemon sent a part of its scene that was not asked for");
    d->slices_awaited--;
    const listed_part *part = &d->listed.items[slice->part];
    buffer_append(&d->arriving, slice->content.data, slice->content.size);
    if (d->arriving.failed)
        memory_fail();
    if (d->arriving.size < part->size)
        return true;
    const bytes content = {d->arriving.data, d->arriving.size};
    if (wire_hash(content) != part->hash)
        return error_set(err, "part %u of the daemon's scene is damaged", slice->part + 1);
    hold(d, part->hash, content);
    buffer_free(&d->arriving);
    return true;
}

scene *download_make_scene(const download *d, const parallel *workers, error *err)
{
    baked_part *parts = NEW(baked_part, d->listed.count);
    /* One that never came is empty, and so is refused as damaged. */
    for (size_t i = 0; i < d->listed.count; i++) {
        const buffer *content = id_map_get(&d->held, d->listed.items[i].hash);
        parts[i].content = content ? (bytes){content->data, content->size} : (bytes){(const uint8_t *)"", 0};
    }
    scene *s = baked_scene_read(&(baked_source){parts, d->listed.count, BAKED_FOR_SWAY, SCENE_MAX_TREES},
                                workers, err);
    memory_free(parts);
    return s;
}
