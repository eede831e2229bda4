#include "lod/tick/scene_offer.h"

#include "proto/base/memory.h"
#include "proto/wire/baked_file.h"

scene_offer scene_offer_open(buffer messages)
{
    scene_offer o = {.messages = messages};
    if (messages.failed || !baked_parts_list((bytes){messages.data, messages.size}, &o.parts, &(error){0}))
        memory_fail();
    const baked_part *parts = (const baked_part *)o.parts.data;
    for (size_t i = 0; i < o.parts.size / sizeof *parts; i++)
        buffer_append(&o.list, &(listed_part){parts[i].hash, parts[i].content.size}, sizeof(listed_part));
    if (o.list.failed)
        memory_fail();
    return o;
}

void scene_offer_close(scene_offer *o)
{
    buffer_free(&o->messages);
    buffer_free(&o->parts);
    buffer_free(&o->list);
}

bool scene_offer_slice(const scene_offer *o, uint32_t part, uint64_t offset, scene_slice *out)
{
    const baked_part *parts = (const baked_part *)o->parts.data;
    if (part >= o->parts.size / sizeof *parts || offset >= parts[part].content.size)
        return false;
    const size_t left = parts[part].content.size - offset;
    *out = (scene_slice){
        part,
        offset,
        {parts[part].content.data + offset, left < WIRE_SCENE_SLICE_BYTES ? left : WIRE_SCENE_SLICE_BYTES}};
    return true;
}
