/* Which of a game's cameras a daemon need hear of. While nothing near is pushed it needs only a rough place,
 * and every message would cost it more than all else that it does for the client. A zeroed one is ready. */
#pragma once

#include "proto/wire/request.h"

#define RELAY_QUIET_MOVE_M 2.0f /* how rough */

typedef struct camera_relay {
    camera latest, sent;
    bool has_sent, is_waiting;
    double sent_s;
    double alert_until_s; /* till when every camera is sent */
} camera_relay;

/* Something is being streamed, or is about to be. */
void camera_relay_alert(camera_relay *r, double now_s);

void camera_relay_take(camera_relay *r, const request *asked, double now_s, buffer *to_daemon);

/* Sends the latest camera, if it is due. */
void camera_relay_flush(camera_relay *r, double now_s, buffer *to_daemon);
