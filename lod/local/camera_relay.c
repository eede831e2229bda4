#include "lod/local/camera_relay.h"

#define ALERT_S 1.0

/* A move is sent no more often than this, unless it is a jump. */
#define QUIET_EVERY_S 0.25
#define JUMP_M 16.0f

void camera_relay_alert(camera_relay *r, double now_s)
{
    r->alert_until_s = now_s + ALERT_S;
}

static void send_latest(camera_relay *r, const request *asked, double now_s, buffer *to_daemon)
{
    wire_write_request(to_daemon, asked);
    r->sent = r->latest;
    r->sent_s = now_s;
    r->has_sent = true;
    r->is_waiting = false;
}

void camera_relay_take(camera_relay *r, const request *asked, double now_s, buffer *to_daemon)
{
    r->latest = asked->camera;
    r->is_waiting = true;
    /* A later request may name this viewer, so the first camera must be there before it. */
    if (asked->has_id || !r->has_sent)
        send_latest(r, asked, now_s, to_daemon);
}

static bool has_same_lens(const camera *a, const camera *b)
{
    return a->fov_deg == b->fov_deg && a->height_px == b->height_px && a->tolerance_px == b->tolerance_px &&
           a->view_distance_m == b->view_distance_m;
}

void camera_relay_flush(camera_relay *r, double now_s, buffer *to_daemon)
{
    if (!r->is_waiting)
        return;
    const float moved_m = vec3_distance(r->latest.eye_m, r->sent.eye_m);
    const bool has_changed = moved_m > RELAY_QUIET_MOVE_M || !has_same_lens(&r->latest, &r->sent);
    if (now_s < r->alert_until_s || moved_m > JUMP_M || (has_changed && now_s - r->sent_s >= QUIET_EVERY_S))
        send_latest(r, &(request){REQUEST_CAMERA, .camera = r->latest}, now_s, to_daemon);
}
