/* Programs with known answers:
 *   workload split SECONDS        70% and 30% of that much CPU time in two functions
 *   workload loop PERIOD_MS COUNT of that CPU time, 60% computes and 40% copies memory
 *   workload deep SECONDS         many different stacks
 *   workload astray SECONDS       with its frame pointer at a secret, on x86
 *   workload threads SECONDS      that much CPU time in each of 8 threads, on one core
 *   workload children COUNT       one after another, each of 2 ms
 *   workload work STEPS           a fixed amount of work; prints the seconds that it took
 *   workload contain COMMAND...   runs it without perf_event_open, as a container would
 *   workload receive PORT         takes one TCP connection to its end
 *   workload send HOST PORT BYTES */
#include "config.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netdb.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/random.h"

#define OWN_FRAME __attribute__((noinline, used))
#define SPIN(steps)                                                                                \
    for (volatile long step = 0; step < (steps); step++) {                                         \
    }
#define SPIN_UNTIL(clock, end_ns)                                                                  \
    while (cp_clock_read_ns(clock) < (end_ns))                                                     \
    SPIN(500000)

static char buffers[2][1 << 20];

/* The name that C++ gives to model::heavy(long). */
OWN_FRAME static void heavy(int64_t end_ns) __asm__("_ZN5model5heavyEl");
OWN_FRAME static void heavy(int64_t end_ns){SPIN_UNTIL(CLOCK_THREAD_CPUTIME_ID, end_ns)}

OWN_FRAME static void light(int64_t end_ns){SPIN_UNTIL(CLOCK_THREAD_CPUTIME_ID, end_ns + 1)}

OWN_FRAME static void split(double seconds)
{
    const int64_t round_ns = (int64_t)(seconds * 1e9 / 3);
    for (int round = 0; round < 3; round++) {
        int64_t start_ns = cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        heavy(start_ns + round_ns * 7 / 10);
        light(start_ns + round_ns);
    }
}

OWN_FRAME static void compute(int64_t end_ns){SPIN_UNTIL(CLOCK_THREAD_CPUTIME_ID, end_ns + 2)}

OWN_FRAME static void loop(int64_t period_ns, long count)
{
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    int64_t start_ns = cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < count; i++, start_ns += period_ns) {
        compute(start_ns + period_ns * 6 / 10);
        while (cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < start_ns + period_ns)
            copy(buffers[0], buffers[1], sizeof buffers[0]);
    }
}

typedef void Descent(uint64_t path, int depth);
static Descent *volatile descents[4];

#define DESCENT(name, steps)                                                                       \
    OWN_FRAME static void name(uint64_t path, int depth)                                           \
    {                                                                                              \
        if (depth > 0)                                                                             \
            descents[depth < 7 ? path % 4 : (uint64_t)depth % 4](path / 4, depth - 1);             \
        SPIN(depth > 0 ? (steps) : 5000)                                                           \
    }
DESCENT(north, 1)
DESCENT(east, 2)
DESCENT(south, 3)
DESCENT(west, 4)

static void deep(double seconds)
{
    descents[0] = north;
    descents[1] = east;
    descents[2] = south;
    descents[3] = west;
    CpRandom random = {1};
    while ((double)cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < seconds * 1e9)
        for (int i = 0; i < 1000; i++)
            north(cp_random_next(&random), 16);
}

OWN_FRAME static void astray(double seconds)
{
    while ((double)cp_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < seconds * 1e9) {
#ifdef __x86_64__
        static const _Alignas(16) char secret[16] = "passwordhunter";
        long steps = 1000000;
        __asm__ volatile("mov %%rbp, %%r8; mov %1, %%rbp; 1: dec %0; jnz 1b; mov %%r8, %%rbp"
                         : "+c"(steps)
                         : "d"(secret)
                         : "r8", "memory");
#endif
    }
}

/* A chain of multiplications, whose speed depends on little else. */
static void work(long steps)
{
    int64_t start_ns = cp_clock_now_ns();
    uint64_t state = 1;
    for (long i = 0; i < steps; i++)
        state = cp_random_mix(state);
    printf("%.6f\n", (double)(cp_clock_now_ns() - start_ns) / 1e9 + (state == 0));
}

static void *split_in_thread(void *seconds)
{
    split(*(double *)seconds);
    return NULL;
}

static void threads(double seconds)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    pthread_t workers[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&workers[i], NULL, split_in_thread, &seconds);
    for (int i = 0; i < 8; i++)
        pthread_join(workers[i], NULL);
}

static void children(long count)
{
    for (; count > 0; count--) {
        if (fork() == 0) {
            light(2000000);
            _exit(0);
        }
        wait(NULL);
    }
}

static int contain(char **command)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), /* the number of the call */
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        execvp(command[0], command);
    return 1;
}

static int receive(const char *port)
{
    struct addrinfo *place;
    const struct addrinfo hints = {
        .ai_flags = AI_PASSIVE, .ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (getaddrinfo(NULL, port, &hints, &place) != 0 ||
        bind(listener, place->ai_addr, place->ai_addrlen) != 0 || listen(listener, 1) != 0)
        return 1;
    int connection = accept(listener, NULL, NULL);
    ssize_t got;
    while ((got = read(connection, buffers[0], sizeof buffers[0])) > 0)
        continue;
    return got < 0;
}

static int send_bytes(const char *host, const char *port, long bytes)
{
    struct addrinfo *place;
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(host, port, &hints, &place) != 0)
        return 1;
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    for (int attempt = 0; connect(connection, place->ai_addr, place->ai_addrlen) != 0; attempt++) {
        if (attempt == 1000)
            return 1;
        usleep(20000);
    }
    for (ssize_t sent; bytes > 0; bytes -= sent)
        if ((sent = write(connection, buffers[0], bytes < 65536 ? (size_t)bytes : 65536)) < 0)
            return 1;
    shutdown(connection, SHUT_WR);
    return read(connection, buffers[0], 1) != 0;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 2 ? argv[1] : "";
    double amount = argc > 2 ? strtod(argv[2], NULL) : 0;
    if (strcmp(mode, "split") == 0)
        split(amount);
    else if (strcmp(mode, "loop") == 0 && argc == 4)
        loop((int64_t)(amount * 1e6), strtol(argv[3], NULL, 10));
    else if (strcmp(mode, "deep") == 0)
        deep(amount);
    else if (strcmp(mode, "astray") == 0)
        astray(amount);
    else if (strcmp(mode, "threads") == 0)
        threads(amount);
    else if (strcmp(mode, "children") == 0)
        children((long)amount);
    else if (strcmp(mode, "work") == 0)
        work((long)amount);
    else if (strcmp(mode, "contain") == 0)
        return contain(argv + 2);
    else if (strcmp(mode, "receive") == 0)
        return receive(argv[2]);
    else if (strcmp(mode, "send") == 0 && argc == 5)
        return send_bytes(argv[2], argv[3], strtol(argv[4], NULL, 10));
    else
        return 2;
    return 0;
}
