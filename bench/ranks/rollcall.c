#include "config.h"
#include "bench/ranks/rollcall.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"

enum { ATTEMPTS = 4, ATTEMPT_MS = 250 };
enum { QUESTION, ANSWER, DISMISSAL };

typedef struct {
    uint64_t secret; /* shared through MPI: a datagram without it is dropped */
    int kind, process;
    CpWhereabouts whereabouts;
} Message;

struct CpRollCall {
    const CpSession *session;
    int socket;
    uint64_t secret;
    in_port_t *ports;
    in_addr_t *addresses; /* looked up at the first question; 0 where that failed */
};

CpRollCall *cp_rollcall_open(const CpSession *session)
{
    CpRollCall *roll = cp_session_allocate(1, sizeof *roll);
    roll->session = session;
    roll->ports = cp_session_allocate((size_t)session->processes, sizeof *roll->ports);
    struct sockaddr_in own = {.sin_family = AF_INET};
    own.sin_addr.s_addr = htonl(session->nodes > 1 ? INADDR_ANY : INADDR_LOOPBACK);
    socklen_t length = sizeof own;
    roll->socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (roll->socket >= 0 && bind(roll->socket, (struct sockaddr *)&own, length) == 0)
        getsockname(roll->socket, (struct sockaddr *)&own, &length);
    PMPI_Allgather(&own.sin_port, 1, MPI_UINT16_T, roll->ports, 1, MPI_UINT16_T, MPI_COMM_WORLD);

    if (getrandom(&roll->secret, sizeof roll->secret, 0) < 0)
        roll->secret = (uint64_t)cp_clock_read_ns(CLOCK_REALTIME);
    PMPI_Bcast(&roll->secret, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    return roll;
}

int cp_rollcall_socket(const CpRollCall *roll)
{
    return roll->socket;
}

static in_addr_t look_up(const CpSession *session, const char *host)
{
    if (strcmp(host, session->all[session->process].host) == 0)
        return htonl(INADDR_LOOPBACK);
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM}, *found;
    if (getaddrinfo(host, NULL, &wanted, &found) != 0)
        return 0;
    in_addr_t address = ((const struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr;
    freeaddrinfo(found);
    return address;
}

static void look_up_all(CpRollCall *roll)
{
    const CpProcess *all = roll->session->all;
    roll->addresses = cp_session_allocate((size_t)roll->session->processes, sizeof(in_addr_t));
    for (int i = 0; i < roll->session->processes; i++)
        roll->addresses[i] = i > 0 && strcmp(all[i].host, all[i - 1].host) == 0
                                 ? roll->addresses[i - 1]
                                 : look_up(roll->session, all[i].host);
}

static void send_to(const CpRollCall *roll, const struct sockaddr_in *to, int kind,
                    const CpWhereabouts *own)
{
    Message message;
    memset(&message, 0, sizeof message);
    message.secret = roll->secret;
    message.kind = kind;
    message.process = roll->session->process;
    if (own)
        message.whereabouts = *own;
    sendto(roll->socket, &message, sizeof message, 0, (const struct sockaddr *)to, sizeof *to);
}

static void tell(CpRollCall *roll, int process, int kind)
{
    if (!roll->addresses)
        look_up_all(roll);
    struct sockaddr_in to = {.sin_family = AF_INET,
                             .sin_port = roll->ports[process],
                             .sin_addr.s_addr = roll->addresses[process]};
    if (process != roll->session->process && to.sin_port && to.sin_addr.s_addr)
        send_to(roll, &to, kind, NULL);
}

static CpRollCallNews receive(CpRollCall *roll, const CpWhereabouts *own, CpWhereabouts *all)
{
    CpRollCallNews news = CP_ROLLCALL_QUIET;
    for (;;) {
        Message message;
        struct sockaddr_in from;
        ssize_t length = recvfrom(roll->socket, &message, sizeof message, MSG_DONTWAIT,
                                  (struct sockaddr *)&from, &(socklen_t){sizeof from});
        if (length < 0)
            return news;
        if (length != sizeof message || message.secret != roll->secret || message.process < 0 ||
            message.process >= roll->session->processes)
            continue;
        message.whereabouts.activity[sizeof own->activity - 1] = '\0';
        if (message.kind == DISMISSAL)
            return CP_ROLLCALL_DISMISSED;
        if (message.kind == QUESTION) {
            send_to(roll, &from, ANSWER, own);
            news = CP_ROLLCALL_ASKED;
        } else if (all) {
            all[message.process] = message.whereabouts;
        }
    }
}

CpRollCallNews cp_rollcall_answer(CpRollCall *roll, const CpWhereabouts *own)
{
    return receive(roll, own, NULL);
}

CpWhereabouts *cp_rollcall_ask(CpRollCall *roll, const CpWhereabouts *own)
{
    int processes = roll->session->processes, missing = processes - 1;
    CpWhereabouts *all = cp_session_allocate((size_t)processes, sizeof *all);
    all[roll->session->process] = *own;
    for (int attempt = 0; attempt < ATTEMPTS && missing > 0; attempt++) {
        missing = 0;
        for (int i = 0; i < processes; i++) {
            if (all[i].answered)
                continue;
            missing++;
            tell(roll, i, QUESTION);
            receive(roll, own, all); /* or thousands of answers would overflow the socket */
        }
        struct pollfd readable = {.fd = roll->socket, .events = POLLIN};
        while (missing > 0 && poll(&readable, 1, ATTEMPT_MS) > 0)
            receive(roll, own, all);
    }
    return all;
}

void cp_rollcall_dismiss(CpRollCall *roll)
{
    for (int i = 0; i < roll->session->processes; i++)
        tell(roll, i, DISMISSAL);
}
