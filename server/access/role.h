/* What a client may do. Each role includes those before it. */
#pragma once

#include "proto/wire/request.h"

typedef enum role {
    ROLE_NONE,
    ROLE_VIEW,
    ROLE_TOUCH,
    ROLE_INTERACT,
    ROLE_ADMIN,
} role;

const char *role_name(role r);

/* ROLE_NONE if there is no such role. */
role role_named(const char *name);

typedef struct request_rule {
    role needs;
    unsigned cost; /* against the request rate, in which a camera is 1 */
} request_rule;

request_rule request_rule_of(const request *r);
