#include "config.h"
#include "trace/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/launch/background.h"
#include "trace/lines.h"

#define MILLISECOND_NS INT64_C(1000000)
#define IDLE_PAUSE_NS (10 * MILLISECOND_NS)
#define FLUSH_INTERVAL_NS (100 * MILLISECOND_NS)
#define PATIENCE_NS (5000 * MILLISECOND_NS) /* for a file system that hangs */

/* Of each communicator's collectives, and of its sends and receives, at a heartbeat. */
enum { LISTED_PER_COMM = 8 };

CpTraceSettings cp_trace_settings;

static _Atomic pid_t owner; /* a forked child has the memory but not the thread */
static _Atomic int64_t flushes_asked, flushes_done;
static _Atomic bool stopping, stopped;

static struct {
    _Alignas(128) CpJudge *judge;
    CpWatch *watches; /* the unfinished events, in order of entry */
    size_t watch_count;
    uint64_t turn, comm_serial;
    int64_t flushed_ns, heartbeat_ns, summarised_ns;
} writer;

static void pause_ns(int64_t ns)
{
    nanosleep(&(struct timespec){.tv_nsec = ns}, NULL);
}

static bool has_identity(CpTracedComm *comm)
{
    return CP_ACQUIRE(comm->state) >= CP_COMM_LIVE;
}

/* Before the events are read, so that every collective counted here is among them. */
static void observe_comms(void)
{
    int count;
    CpTracedComm *comms = cp_pool_comms(&count);
    for (CpTracedComm *comm = comms; comm < comms + count; comm++) {
        comm->writer.closing = CP_ACQUIRE(comm->state) == CP_COMM_CLOSED;
        comm->writer.entered = CP_ACQUIRE(comm->entered);
        comm->writer.open = comm->writer.listed[0] = comm->writer.listed[1] = 0;
    }
}

static void retire_comms(void)
{
    int count;
    CpTracedComm *comms = cp_pool_comms(&count);
    for (CpTracedComm *comm = comms; comm < comms + count; comm++) {
        if (!comm->writer.closing || comm->writer.open)
            continue;
        cp_lines_add_comm(comm, true);
        memset(&comm->writer, 0, sizeof comm->writer);
        comm->writer.serial = ++writer.comm_serial;
        CP_PUBLISH(comm->state, CP_COMM_FREE);
    }
}

/* Returns whether the event is still unfinished. */
static bool settle(CpWatch *watch, const CpPass *pass)
{
    CpOutcome outcome;
    CpVerdict verdict = writer.judge(watch, pass, &outcome);
    watch->listable = verdict == CP_VERDICT_QUEUED || verdict == CP_VERDICT_RUNNING;
    if (watch->listable) {
        if (watch->running != (verdict == CP_VERDICT_RUNNING))
            watch->since_ns = pass->now_ns;
        watch->running = verdict == CP_VERDICT_RUNNING;
        watch->event->shape.comm->writer.open++;
    }
    if (verdict < CP_VERDICT_FINISHED)
        return true;
    if (verdict == CP_VERDICT_FINISHED)
        cp_lines_add_finished(watch->event, &outcome);
    else if (verdict == CP_VERDICT_ABANDONED)
        cp_lines_add_unfinished("unfinished", watch, pass->now_ns);
    else if (verdict == CP_VERDICT_LOST)
        cp_pool_count_dropped(1);
    cp_pool_give(watch->event);
    return false;
}

static void settle_events(const CpPass *pass)
{
    /* Giving an event back overwrites an old turn, so note the new ones first. */
    for (uint64_t taken = CP_ACQUIRE(cp_pool.taken); writer.turn < taken; writer.turn++)
        writer.watches[writer.watch_count++] = (CpWatch){
            .event = cp_pool_at_turn(writer.turn), .serial = writer.turn, .since_ns = pass->now_ns};

    size_t kept = 0;
    for (size_t i = 0; i < writer.watch_count; i++) {
        if (i + 8 < writer.watch_count) {
            __builtin_prefetch(writer.watches[i + 8].event);
            __builtin_prefetch((char *)writer.watches[i + 8].event + 64, 1);
        }
        if (settle(&writer.watches[i], pass))
            writer.watches[kept++] = writer.watches[i];
        if (i % 1024 == 1023)
            cp_pool_release();
    }
    writer.watch_count = kept;
    cp_pool_release();
}

static void list_unfinished(bool running, int64_t now_ns)
{
    for (const CpWatch *watch = writer.watches; watch < writer.watches + writer.watch_count;
         watch++) {
        if (!watch->listable || watch->running != running)
            continue;
        const CpShape *shape = &watch->event->shape;
        if (shape->comm->writer.listed[shape->kind == CP_EVENT_P2P]++ < LISTED_PER_COMM)
            cp_lines_add_unfinished("open", watch, now_ns);
    }
}

static void beat(const CpPass *pass)
{
    int count;
    CpTracedComm *comms = cp_pool_comms(&count);
    for (CpTracedComm *comm = comms; comm < comms + count; comm++)
        if (has_identity(comm))
            cp_lines_add_comm(comm, false);
    list_unfinished(true, pass->now_ns);
    list_unfinished(false, pass->now_ns);
    cp_lines_add_heartbeat(pass->last ? "end" : "heartbeat", pass->now_ns);
}

static int64_t longest_wait_ns(int64_t now_ns)
{
    int64_t longest = 0;
    for (size_t i = 0; i < writer.watch_count; i++)
        if (writer.watches[i].running && now_ns - writer.watches[i].since_ns > longest)
            longest = now_ns - writer.watches[i].since_ns;
    return longest;
}

static bool is_due(int64_t *done_ns, int64_t interval_ns, int64_t now_ns, bool forced)
{
    if (!forced && now_ns - *done_ns < interval_ns)
        return false;
    *done_ns = now_ns;
    return true;
}

static void make_pass(bool last, bool flush)
{
    uint64_t unwritten = writer.watch_count + (CP_PEEK(cp_pool.taken) - writer.turn);
    const CpPass pass = {
        .now_ns = cp_clock_now_ns(), .crowded = unwritten > cp_pool.capacity / 2, .last = last};
    observe_comms();
    settle_events(&pass);
    retire_comms();

    if (is_due(&writer.summarised_ns, cp_trace_settings.summary_ns, pass.now_ns, flush))
        cp_lines_summarise(pass.now_ns, longest_wait_ns(pass.now_ns));
    bool beats = is_due(&writer.heartbeat_ns, cp_trace_settings.heartbeat_ns, pass.now_ns, flush);
    if (beats) {
        /* Apart from the records, so that it can still fit on a disk that they do not fit on. */
        cp_lines_flush();
        beat(&pass);
    }
    if (is_due(&writer.flushed_ns, FLUSH_INTERVAL_NS, pass.now_ns, beats))
        cp_lines_flush();
}

static void *write_trace(void *unused)
{
    pthread_setname_np(pthread_self(), "commsperf");
    cp_background_unbind();
    writer.summarised_ns = cp_clock_now_ns();
    writer.heartbeat_ns = writer.summarised_ns - cp_trace_settings.heartbeat_ns;
    while (!stopping) {
        int64_t asked = flushes_asked;
        uint64_t turn = writer.turn;
        make_pass(false, asked != flushes_done);
        flushes_done = asked;
        uint64_t arrived = writer.turn - turn;
        if (arrived < cp_pool.capacity / 8)
            pause_ns(arrived < cp_pool.capacity / 64 ? IDLE_PAUSE_NS : MILLISECOND_NS);
    }
    make_pass(true, true);
    stopped = true;
    return unused;
}

bool cp_tracer_start(const CpTracer *tracer)
{
    cp_trace_settings = cp_trace_settings_read();
    writer.judge = tracer->judge;
    if (cp_pool_create(cp_trace_settings.capacity))
        writer.watches = calloc(cp_pool.capacity, sizeof *writer.watches);
    int failure =
        writer.watches && cp_lines_create(tracer) ? cp_background_start(write_trace) : ENOMEM;
    if (failure)
        cp_trace_warn("cannot trace this process: %s", strerror(failure));
    else
        owner = getpid();
    return !failure;
}

static void wait_for_writer(int64_t flush)
{
    int64_t deadline_ns = cp_clock_now_ns() + PATIENCE_NS;
    while (!stopped && flushes_done < flush && cp_clock_now_ns() < deadline_ns)
        pause_ns(MILLISECOND_NS);
}

void cp_tracer_flush(void)
{
    if (owner == getpid())
        wait_for_writer(++flushes_asked);
}

__attribute__((destructor)) void cp_tracer_stop(void)
{
    if (owner == getpid() && !atomic_exchange(&stopping, true))
        wait_for_writer(INT64_MAX);
}
