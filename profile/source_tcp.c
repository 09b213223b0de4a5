/* TCP bytes by peer, from the kernel's own counts for each socket (sock_diag): a listing of the
 * open ones, and the last word on each one that closes. Neither needs any privilege. */
#include "config.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <poll.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/source.h"

enum {
    STATE_TIME_WAIT = 6,
    STATE_LISTEN = 10,
    MAX_PEERS = 4096,
    LAST_WORD_WAIT_MS = 2,
    LAST_WORD_ATTEMPTS = 25,
    FORGET_AFTER_LISTINGS = 8,
};

typedef struct {
    int64_t received, sent, resent;
} Traffic;

typedef struct Connection {
    uint64_t cookie;
    Traffic counted;
    int64_t listing; /* the last one that had it */
    bool closed;
    struct Connection *next;
} Connection;

typedef struct {
    CpSourceContext *context;
    int lister, closings;
    int64_t listing;
    void *by_cookie, *peers; /* tsearch trees of Connection and of addresses as text */
    Connection *connections;
    int peer_count;
    bool said_overflow;
} Tcp;

typedef struct {
    char text[INET6_ADDRSTRLEN];
} Address;

static Address format_address(int family, const void *bytes)
{
    Address address = {""};
    const struct in6_addr *wide = bytes;
    if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(wide))
        inet_ntop(AF_INET, &wide->s6_addr[12], address.text, sizeof address.text);
    else
        inet_ntop(family, bytes, address.text, sizeof address.text);
    return address;
}

/* With every host's addresses in the recording, peers get their names without DNS. */
static void describe_addresses(CpLog *log)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
        if (family != AF_INET && family != AF_INET6)
            continue;
        const void *socket_address = one->ifa_addr;
        const void *bytes =
            family == AF_INET
                ? (const void *)&((const struct sockaddr_in *)socket_address)->sin_addr
                : (const void *)&((const struct sockaddr_in6 *)socket_address)->sin6_addr;
        cp_log_fact(log, "address", "%s", format_address(family, bytes).text);
    }
    freeifaddrs(all);
}

static int compare_cookies(const void *left, const void *right)
{
    const Connection *a = left, *b = right;
    return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(left, right);
}

static Connection *find_connection(Tcp *tcp, const struct inet_diag_sockid *id)
{
    const Connection key = {.cookie = (uint64_t)id->idiag_cookie[1] << 32 | id->idiag_cookie[0]};
    Connection **found = tfind(&key, &tcp->by_cookie, compare_cookies);
    if (found)
        return *found;
    Connection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (Connection){.cookie = key.cookie, .next = tcp->connections};
    tcp->connections = connection;
    tsearch(connection, &tcp->by_cookie, compare_cookies);
    return connection;
}

static const char *limit_peers(Tcp *tcp, const char *peer)
{
    if (tfind(peer, &tcp->peers, compare_texts))
        return peer;
    char *copy = tcp->peer_count < MAX_PEERS ? strdup(peer) : NULL;
    if (!copy || !tsearch(copy, &tcp->peers, compare_texts)) {
        free(copy);
        return "others";
    }
    tcp->peer_count++;
    return peer;
}

static void count_traffic(Tcp *tcp, const struct inet_diag_msg *socket, Traffic before, Traffic now)
{
    if (now.received <= before.received && now.sent <= before.sent && now.resent <= before.resent)
        return;
    CpCounters *counters = tcp->context->counters;
    Address address = format_address(socket->idiag_family, socket->id.idiag_dst);
    const char *peer = limit_peers(tcp, address.text);
    cp_counters_add(counters, CP_METRIC_TCP_RECEIVED_BYTES, peer, now.received - before.received);
    cp_counters_add(counters, CP_METRIC_TCP_SENT_BYTES, peer, now.sent - before.sent);
    cp_counters_add(counters, CP_METRIC_TCP_RESENT_BYTES, peer, now.resent - before.resent);
}

static bool find_traffic(const struct nlmsghdr *message, Traffic *traffic)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    int left = (int)message->nlmsg_len - (int)NLMSG_LENGTH(sizeof *socket);
    for (const struct rtattr *part = (const void *)(socket + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left)) {
        if (part->rta_type != INET_DIAG_INFO)
            continue;
        struct tcp_info info = {0};
        size_t bytes = RTA_PAYLOAD(part);
        memcpy(&info, RTA_DATA(part), bytes < sizeof info ? bytes : sizeof info);
        /* Before Linux 4.19 there is only the count of acknowledged bytes. */
        bool has_sent = bytes >= offsetof(struct tcp_info, tcpi_dsack_dups);
        *traffic = (Traffic){
            .received = (int64_t)info.tcpi_bytes_received,
            .sent = (int64_t)(has_sent ? info.tcpi_bytes_sent - info.tcpi_bytes_retrans
                                       : info.tcpi_bytes_acked),
            .resent = (int64_t)info.tcpi_bytes_retrans,
        };
        return true;
    }
    return false;
}

static void take_socket(Tcp *tcp, const struct nlmsghdr *message, bool closed)
{
    const struct inet_diag_msg *socket = NLMSG_DATA(message);
    Traffic now;
    Connection *connection = find_traffic(message, &now) ? find_connection(tcp, &socket->id) : NULL;
    if (!connection || connection->closed)
        return;
    /* The first listing is of what came before the recording. */
    if (tcp->listing > 1)
        count_traffic(tcp, socket, connection->counted, now);
    connection->counted = now;
    connection->listing = tcp->listing;
    connection->closed = closed;
}

/* Takes sockets until the end of a listing, or until none waits. Returns an errno, or 0. */
static int receive(Tcp *tcp, int fd)
{
    _Alignas(struct nlmsghdr) char buffer[1 << 15];
    for (;;) {
        ssize_t left = recv(fd, buffer, sizeof buffer, 0);
        if (left < 0)
            return errno == EAGAIN ? 0 : errno;
        for (const struct nlmsghdr *message = (const void *)buffer; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
                return -*(const int *)NLMSG_DATA(message);
            take_socket(tcp, message, fd == tcp->closings);
        }
    }
}

static int list_sockets(Tcp *tcp, int family)
{
    const struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {
        .head = {.nlmsg_len = sizeof request,
                 .nlmsg_type = SOCK_DIAG_BY_FAMILY,
                 .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        .body = {.sdiag_family = family,
                 .sdiag_protocol = IPPROTO_TCP,
                 .idiag_ext = 1 << (INET_DIAG_INFO - 1),
                 .idiag_states = 0xfff & ~(1 << STATE_TIME_WAIT | 1 << STATE_LISTEN)},
    };
    return send(tcp->lister, &request, sizeof request, 0) < 0 ? errno : receive(tcp, tcp->lister);
}

static void take_closings(Tcp *tcp)
{
    while (tcp->closings >= 0 && receive(tcp, tcp->closings) == ENOBUFS) {
        if (!tcp->said_overflow)
            cp_log_note(tcp->context->log, "TCP",
                        "connections closed faster than they were read, so some bytes are left "
                        "out; raise net.core.rmem_max");
        tcp->said_overflow = true;
    }
}

static int list_all(Tcp *tcp)
{
    tcp->listing++;
    int failure = list_sockets(tcp, AF_INET);
    list_sockets(tcp, AF_INET6); /* which a kernel may lack */
    take_closings(tcp);
    return failure;
}

static bool awaits_last_word(const Tcp *tcp)
{
    for (const Connection *connection = tcp->connections; connection; connection = connection->next)
        if (!connection->closed && connection->listing == tcp->listing - 1)
            return true;
    return false;
}

static void forget_connections(Tcp *tcp, int64_t last_listing)
{
    for (Connection **link = &tcp->connections; *link;) {
        Connection *connection = *link;
        if (!connection->closed && connection->listing > last_listing) {
            link = &connection->next;
            continue;
        }
        *link = connection->next;
        tdelete(connection, &tcp->by_cookie, compare_cookies);
        free(connection);
    }
}

static void read_tcp(CpSourceContext *context, void *state)
{
    Tcp *tcp = state;
    list_all(tcp);
    /* A kernel thread sends the last words, a moment after the command closed its sockets. */
    for (int i = 0; context->is_last_reading && i < LAST_WORD_ATTEMPTS; i++) {
        int waiting = poll(&(struct pollfd){tcp->closings, POLLIN, 0}, 1, LAST_WORD_WAIT_MS);
        take_closings(tcp);
        if (!waiting && !awaits_last_word(tcp))
            break;
    }
    forget_connections(tcp, tcp->listing - FORGET_AFTER_LISTINGS);
}

static void close_tcp(void *state)
{
    Tcp *tcp = state;
    forget_connections(tcp, INT64_MAX);
    tdestroy(tcp->peers, free);
    if (tcp->lister >= 0)
        close(tcp->lister);
    if (tcp->closings >= 0)
        close(tcp->closings);
    free(tcp);
}

static int subscribe_to_closings(void)
{
    const struct sockaddr_nl groups = {
        .nl_family = AF_NETLINK,
        .nl_groups = 1 << (SKNLGRP_INET_TCP_DESTROY - 1) | 1 << (SKNLGRP_INET6_TCP_DESTROY - 1),
    };
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){1 << 22}, sizeof(int));
    if (bind(fd, (const struct sockaddr *)&groups, sizeof groups) == 0)
        return fd;
    close(fd);
    return -1;
}

static bool open_tcp(CpSourceContext *context, void **state)
{
    Tcp *tcp = calloc(1, sizeof *tcp);
    if (!tcp)
        return false;
    tcp->context = context;
    tcp->closings = subscribe_to_closings();
    tcp->lister = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    int failure = tcp->lister < 0 ? errno : list_all(tcp);
    if (failure) {
        cp_log_note(context->log, "TCP", "cannot list sockets: %s; load the module tcp_diag",
                    strerror(failure));
        close_tcp(tcp);
        return false;
    }
    if (tcp->closings < 0)
        cp_log_note(context->log, "TCP",
                    "the kernel does not report closing sockets, so their last bytes are left "
                    "out; use Linux 4.2 or later");
    describe_addresses(context->log);
    *state = tcp;
    return true;
}

const CpSource cp_source_tcp = {.open = open_tcp, .read = read_tcp, .close = close_tcp};
