#include "clients/c/system.h"

#include <errno.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/base/clock.h"
#include "proto/base/random.h"

system_socket system_connect(const char *address, uint16_t port, error *err)
{
    char service[8];
    snprintf(service, sizeof service, "%u", port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV};
    struct addrinfo *found;
    if (getaddrinfo(strcmp(address, "localhost") == 0 ? "127.0.0.1" : address, service, &hints, &found) !=
        0) {
        error_set(err, "\"%s\" is not a numeric address; look it up with sough_resolve()", address);
        return SYSTEM_NO_SOCKET;
    }
    int fd = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        (connect(fd, found->ai_addr, found->ai_addrlen) != 0 && errno != EINPROGRESS && errno != EINTR)) {
        error_set(err, "%s", strerror(errno));
        system_close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

void system_close(system_socket s)
{
    if (s != SYSTEM_NO_SOCKET)
        close((int)s);
}

static ptrdiff_t bytes_moved(ssize_t count, error *err)
{
    if (count >= 0)
        return count;
    if (errno == EAGAIN || errno == EINTR || errno == ENOTCONN)
        return 0;
    error_set(err, "%s", strerror(errno));
    return -1;
}

ptrdiff_t system_send(system_socket s, const void *data, size_t size, error *err)
{
    return bytes_moved(send((int)s, data, size, MSG_NOSIGNAL), err);
}

ptrdiff_t system_receive(system_socket s, void *room, size_t size, error *err)
{
    const ssize_t count = recv((int)s, room, size, 0);
    if (count != 0)
        return bytes_moved(count, err);
    error_set(err, "the server closed the connection");
    return -1;
}

void system_wait(system_socket s, bool for_writing, double timeout_s)
{
    struct pollfd wanted = {.fd = (int)s, .events = POLLIN | (for_writing ? POLLOUT : 0)};
    (void)poll(&wanted, 1, (int)ceil(1000 * fmin(fmax(timeout_s, 0), 1e6)));
}

bool system_resolve(const char *host, char *address, size_t size)
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    /* IPv4 if the name has both, as the daemon chooses. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    const int status =
        getnameinfo(chosen->ai_addr, chosen->ai_addrlen, address, (socklen_t)size, NULL, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    return status == 0;
}

uint64_t system_random(void)
{
    uint64_t bits;
    if (getentropy(&bits, sizeof bits) == 0)
        return bits;
    return random_seeded((uint64_t)(1e9 * clock_now_s()), (uint64_t)getpid()).state;
}
