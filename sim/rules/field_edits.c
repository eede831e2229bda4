#include "sim/rules/field_edits.h"

#include "sim/rules/edit_conflict.h"
#include "sim/rules/edit_limits.h"

static field_edit field_edit_of(const edit *e, force_field field)
{
    return (field_edit){field, e->id, e->author.client, .is_admin = e->author.is_admin};
}

/* It goes by the field as it began, since a daemon may be yet to apply an earlier cancel. */
static bool lasts_to(const world_rules *r, const field_edit *made, uint64_t tick)
{
    return made->field.start_s + made->field.duration_s > (double)tick / r->world.weather.rate_hz;
}

static bool is_stopped_by(const world_rules *r, const field_edit *made, const edit *cancel, uint64_t tick)
{
    return lasts_to(r, made, tick) &&
           edit_cancel_names(cancel, made->edit_id, &(edit_author){made->client, .is_admin = made->is_admin});
}

void field_edits_add(world_rules *r, const edit *e, const force_field *field)
{
    size_t kept = 0;
    LIST_EACH(const field_edit, made, r->field_edits)
        if (lasts_to(r, made, e->tick))
            r->field_edits.items[kept++] = *made;
    r->field_edits.count = kept;
    LIST_PUSH(r->field_edits, field_edit_of(e, *field));
}

bool field_edits_find(const world_rules *r, const edit *cancel, uint64_t tick)
{
    LIST_EACH(const field_edit, made, r->field_edits)
        if (is_stopped_by(r, made, cancel, tick))
            return true;
    for (size_t i = 0; i < r->queue.heap.count; i++) {
        const waiting_edit *w = r->queue.heap.items[i];
        if (w->due_tick > tick || !edit_is_field(w->edit.kind))
            continue;
        const field_edit due = field_edit_of(&w->edit, edit_field(r, &w->edit));
        if (is_stopped_by(r, &due, cancel, tick))
            return true;
    }
    return false;
}

void field_edits_stop(world_rules *r, const edit *cancel)
{
    weather *w = &r->world.weather;
    LIST_EACH(field_edit, made, r->field_edits) {
        if (made->is_stopped || !is_stopped_by(r, made, cancel, cancel->tick))
            continue;
        const force_field stopped = force_field_stopped(&made->field, (double)cancel->tick / w->rate_hz);
        made->is_stopped = true;
        weather_replace_field(w, &made->field, &stopped);
        edit_recount_field(r, made->client, &made->field, &stopped);
        LIST_PUSH(r->effects.stopped_fields, made->field);
        LIST_PUSH(r->effects.stopped_fields, stopped);
    }
}
