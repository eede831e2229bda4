/* Every system call that the SDK makes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/error.h"

typedef intptr_t system_socket;

#define SYSTEM_NO_SOCKET ((system_socket)-1)

/* Begins to connect to a numeric address. Until that ends, sending and receiving move no bytes. */
system_socket system_connect(const char *address, uint16_t port, error *err);
void system_close(system_socket s);

/* Each returns the bytes moved, which is 0 if it would have to wait, or -1 if the connection has ended. */
ptrdiff_t system_send(system_socket s, const void *data, size_t size, error *err);
ptrdiff_t system_receive(system_socket s, void *room, size_t size, error *err);

/* With no socket it only waits. */
void system_wait(system_socket s, bool for_writing, double timeout_s);
bool system_resolve(const char *host, char *address, size_t size);

/* Where the system keeps its trusted roots, as OpenSSL names a store, or NULL if they are only in files. */
const char *system_root_store(void);

/* Whether `folder` has certificates under the names that "openssl rehash" gives. */
bool system_has_hashed_roots(const char *folder);

double system_now_s(void);
uint64_t system_random(void);
