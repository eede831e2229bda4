/* The parts of a daemon's scene: those that a game has shipped, and those that it must ask for. A zeroed one
 * has none. */
#pragma once

#include "proto/base/memory.h"
#include "proto/wire/baked_file.h"
#include "proto/wire/local_sway.h"
#include "sim/scene/scene.h"

typedef struct download {
    id_map held;              /* the content of each part, as a buffer, by hash */
    LIST(listed_part) listed; /* by the last welcome */
    size_t next_part;         /* to ask for */
    uint64_t next_offset;
    uint32_t slices_awaited;
    buffer arriving;
} download;

void download_close(download *d);

/* Copies the sound parts of a baked file. Anything else is ignored. */
void download_add_file(download *d, bytes file);

/* Starts on the parts that a welcome lists. Returns whether they differ from the last list. */
bool download_begin(download *d, bytes list);

/* Fails if they add up to more than any scene does. A part may be listed many times, and is read as often. */
bool download_check_size(const download *d, error *err);

/* Adds requests for what is lacking, a few at a time. Returns true once nothing is. */
bool download_ask(download *d, buffer *to_daemon);

bool download_take(download *d, const scene_slice *slice, error *err);

/* Once nothing is lacking. NULL, with the reason, if the parts make no scene here. */
scene *download_make_scene(const download *d, const parallel *workers, error *err);
