/* Plays NCCL to a profiler plugin: for each rank, a thread that launches and a proxy thread. */
#include "config.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/flags.h"
#include "tests/trace/nccl_calls.h"

enum { QUEUE = 256, MAX_LOCAL_RANKS = 8 };
#define GPU_EPOCH_NS UINT64_C(1700000000000000000)

typedef enum { FINISHES, RUNS_FOR_EVER, STAYS_QUEUED, NEVER_COMES } Fate;
static const char *const fates[] = {"finishes", "running", "queued", "absent", NULL};

static struct {
    const char *plugin;
    int64_t version, ranks, rank, channels, calls, count, last_count, batch, rate, gpu_ns, loads;
    double work_s, linger_s;
    int last;
    bool mix, network, surprise, no_finalize, timed;
} options = {.version = 5,
             .ranks = 2,
             .rank = -1,
             .channels = 2,
             .calls = 10,
             .count = 262144,
             .batch = 1,
             .gpu_ns = 50000,
             .loads = 1};

typedef struct {
    CpHostComm comm;
    CpHostWork queue[QUEUE];
    sem_t ready, room; /* in batches */
    pthread_t caller, proxy;
    int64_t caller_ns, proxy_ns;
} Rank;

static void sleep_until(int64_t ns)
{
    const struct timespec when = {ns / 1000000000, ns % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &when, NULL);
}

static void sleep_for(double seconds)
{
    if (seconds > 0)
        sleep_until(cp_clock_now_ns() + (int64_t)(seconds * 1e9));
}

static Fate fate_of(int64_t call)
{
    return call == options.calls - 1 ? (Fate)options.last : FINISHES;
}

static void *serve_proxy(void *data)
{
    Rank *rank = data;
    for (int64_t first = 0; first < options.calls; first += options.batch) {
        sem_wait(&rank->ready);
        int64_t began_ns = cp_clock_now_ns();
        uint64_t gpu_ns = GPU_EPOCH_NS + (uint64_t)began_ns;
        for (int64_t call = first; call < first + options.batch; call++) {
            CpHostWork *work = &rank->queue[call % QUEUE];
            if (fate_of(call) <= RUNS_FOR_EVER)
                cp_host_start_kernel(&rank->comm, work, gpu_ns);
            sleep_for(options.work_s);
            if (fate_of(call) == FINISHES)
                cp_host_stop_kernel(&rank->comm, work, gpu_ns + (uint64_t)options.gpu_ns);
        }
        rank->proxy_ns += cp_clock_now_ns() - began_ns;
        sem_post(&rank->room);
    }
    return NULL;
}

static void launch(Rank *rank, int64_t call)
{
    static const CpHostFunc mixed[] = {CP_HOST_ALLREDUCE, CP_HOST_ALLGATHER, CP_HOST_REDUCE_SCATTER,
                                       CP_HOST_BROADCAST, CP_HOST_SEND,      CP_HOST_RECV};
    CpHostWork *work = &rank->queue[call % QUEUE];
    bool last = call == options.calls - 1;
    work->func = mixed[options.mix ? call % 6 : 0];
    work->count = (size_t)(last && options.last_count ? options.last_count : options.count);
    work->peer = work->func >= CP_HOST_SEND ? (rank->comm.rank + 1) % rank->comm.ranks : 0;
    if (fate_of(call) != NEVER_COMES)
        cp_host_launch(&rank->comm, work);
    if (options.batch == 1)
        sem_post(&rank->ready);
    if (fate_of(call) != NEVER_COMES)
        cp_host_end_launch(&rank->comm, work);
}

static void *call_nccl(void *data)
{
    Rank *rank = data;
    cp_host_init(&rank->comm);
    pthread_create(&rank->proxy, NULL, serve_proxy, rank);
    int64_t start_ns = cp_clock_now_ns();
    for (int64_t first = 0; first < options.calls; first += options.batch) {
        if (options.rate)
            sleep_until(start_ns + first * 1000000000 / options.rate);
        sem_wait(&rank->room);
        int64_t began_ns = cp_clock_now_ns();
        for (int64_t call = first; call < first + options.batch; call++)
            launch(rank, call);
        rank->caller_ns += cp_clock_now_ns() - began_ns;
        if (options.batch > 1)
            sem_post(&rank->ready);
    }
    pthread_join(rank->proxy, NULL);
    double seconds = (double)(cp_clock_now_ns() - start_ns) / 1e9;
    if (options.surprise)
        cp_host_surprise(&rank->comm, rank->queue[0].handle);
    sleep_for(options.linger_s);
    if (!options.no_finalize && rank->comm.context)
        rank->comm.plugin->finalize(rank->comm.context);
    if (options.timed)
        printf("%.1f %.1f %.0f\n",
               (double)(rank->caller_ns + rank->proxy_ns) / (double)options.calls,
               (double)cp_clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / (double)options.calls,
               (double)options.calls / seconds);
    return NULL;
}

static bool load_and_run(uint64_t id)
{
    static Rank ranks[MAX_LOCAL_RANKS];
    char symbol[32];
    snprintf(symbol, sizeof symbol, "ncclProfiler_v%d", (int)options.version);
    void *library = dlopen(options.plugin, RTLD_NOW | RTLD_LOCAL);
    const CpNcclProfiler *plugin = library ? dlsym(library, symbol) : NULL;
    if (!plugin)
        return false;
    int local = options.rank < 0 ? (int)options.ranks : 1;
    for (int i = 0; i < local; i++) {
        ranks[i].comm = (CpHostComm){.plugin = plugin,
                                     .version = (int)options.version,
                                     .rank = options.rank < 0 ? i : (int)options.rank,
                                     .ranks = (int)options.ranks,
                                     .channels = (int)options.channels,
                                     .network = options.network,
                                     .id = id};
        sem_init(&ranks[i].ready, 0, 0);
        sem_init(&ranks[i].room, 0, QUEUE / (unsigned)options.batch);
        pthread_create(&ranks[i].caller, NULL, call_nccl, &ranks[i]);
    }
    for (int i = 0; i < local; i++)
        pthread_join(ranks[i].caller, NULL);
    return options.no_finalize || dlclose(library) == 0;
}

int main(int argc, char **argv)
{
    options.plugin = getenv("NCCL_PROFILER_PLUGIN");
    const CpFlag flags[] = {
        {"interface", 0, "N", "its version", .integer = &options.version, .min = 1, .max = 6},
        {"ranks", 0, "N", "of the communicator", .integer = &options.ranks, .min = 1,
         .max = MAX_LOCAL_RANKS},
        {"rank", 0, "N", "play only this one", .integer = &options.rank},
        {"channels", 0, "N", "for each operation", .integer = &options.channels, .min = 1,
         .max = CP_HOST_MAX_CHANNELS},
        {"calls", 0, "N", "a multiple of the batch", .integer = &options.calls},
        {"count", 0, "N", "floats in each", .integer = &options.count},
        {"last-count", 0, "N", "floats in the last", .integer = &options.last_count},
        {"last", 0, "FATE", "of the last", .choice = &options.last, .choices = fates},
        {"mix", 0, NULL, "not only allreduces", .set = &options.mix},
        {"network", 0, NULL, "with proxy operations", .set = &options.network},
        {"surprise", 0, NULL, "end with NCCL's rarer events", .set = &options.surprise},
        {"gpu-ns", 0, "N", "each channel's time on the GPU's timer", .integer = &options.gpu_ns},
        {"work", 0, "TIME", "each operation's real time", .seconds = &options.work_s},
        {"linger", 0, "TIME", "before the end", .seconds = &options.linger_s},
        {"no-finalize", 0, NULL, "exit with live communicators", .set = &options.no_finalize},
        {"loads", 0, "N", "unload the plugin and start again", .integer = &options.loads},
        {"batch", 0, "N", "calls between pauses", .integer = &options.batch, .min = 1,
         .max = QUEUE},
        {"rate", 0, "N", "calls a second", .integer = &options.rate},
        {"timed", 0, NULL, "print each call's ns in callbacks and on all threads, and the rate",
         .set = &options.timed},
        {0},
    };
    const CpUsage usage = {.program = "nccl_host",
                           .summary = "Call $NCCL_PROFILER_PLUGIN as NCCL does.",
                           .tables = {flags}};
    CpError error;
    int first_operand;
    CpFlagsResult result = cp_flags_parse(&usage, argc, argv, &first_operand, &error);
    if (result != CP_FLAGS_PARSED)
        return cp_flags_answer(&usage, result, &error);
    for (int load = 0; load < options.loads; load++) {
        if (!options.plugin || !load_and_run(0xc0ffee00 + (uint64_t)load)) {
            fprintf(stderr, "nccl_host: cannot use the plugin: %s\n", dlerror());
            return CP_EXIT_FAILURE;
        }
    }
    return CP_EXIT_OK;
}
