#include "lod/viewer/viewer_list.h"

static int compare_to_id(const void *id, const void *item)
{
    const uint64_t a = *(const uint64_t *)id, b = (*(viewer *const *)item)->id;
    return (a > b) - (a < b);
}

viewer *viewer_list_find(const viewer_list *viewers, uint64_t id)
{
    viewer **found =
        viewers->count ? bsearch(&id, viewers->items, viewers->count, sizeof(viewer *), compare_to_id) : NULL;
    return found ? *found : NULL;
}

void viewer_list_add(viewer_list *viewers, viewer *v)
{
    LIST_PUSH(*viewers, v);
    size_t place = viewers->count - 1;
    for (; place > 0 && viewers->items[place - 1]->id > v->id; place--)
        viewers->items[place] = viewers->items[place - 1];
    viewers->items[place] = v;
}

void viewer_list_remove(viewer_list *viewers, const viewer *v)
{
    size_t kept = 0;
    for (size_t i = 0; i < viewers->count; i++)
        if (viewers->items[i] != v)
            viewers->items[kept++] = viewers->items[i];
    viewers->count = kept;
}

bool viewer_list_has_earlier_near(const viewer_list *viewers, size_t place, float distance_m)
{
    const vec3 eye_m = viewers->items[place]->latest_camera.eye_m;
    for (size_t i = 0; i < place; i++)
        if (viewer_is_sent_leaves(viewers->items[i]) &&
            vec3_distance(viewers->items[i]->latest_camera.eye_m, eye_m) < distance_m)
            return true;
    return false;
}
