#include "config.h"
#include "bench/ranks/watchdog.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/ranks/absence.h"
#include "core/clock.h"

enum {
    WAKE_MS = 200,
    TICK_BITS = 32,
    EXPECTED_MARGIN = 4,
    SLOW_STEP_FACTOR = 5,
    SLOW_STEP_LEAST_S = 60,
    MOST_NAMED = 8,
};

/* How long the one process that reports needs; the others leave it that long. */
#define REPORT_S 3.0

_Atomic uint64_t cp_watchdog_position;

static struct {
    pthread_mutex_t lock;
    clockid_t main_clock;
    const CpSession *session;
    CpRollCall *roll;
    CpOutput *output;
    double limit_s, expected_s;
    bool slow_step;
    int ranks_per_process;
    CpWhereabouts own;

    int64_t seen_ns, seen_cpu_ns; /* at the last look */
    double patience_s;            /* the idle time before which it keeps quiet regardless */
} dog = {.lock = PTHREAD_MUTEX_INITIALIZER, .limit_s = CP_WATCHDOG_DEFAULT_S};

static void advance(double expected_s, bool slow_step)
{
    dog.expected_s = expected_s;
    dog.slow_step = slow_step;
    cp_watchdog_position = ((cp_watchdog_position >> TICK_BITS) + 1) << TICK_BITS;
}

void cp_watchdog_step(double expected_s, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&dog.lock);
    vsnprintf(dog.own.activity, sizeof dog.own.activity, format, arguments);
    advance(expected_s, false);
    pthread_mutex_unlock(&dog.lock);
    va_end(arguments);
}

void cp_watchdog_slow_step(const char *activity)
{
    pthread_mutex_lock(&dog.lock);
    snprintf(dog.own.activity, sizeof dog.own.activity, "%s", activity);
    advance(0, true);
    pthread_mutex_unlock(&dog.lock);
}

static double idle_s(const CpWhereabouts *whereabouts)
{
    return (double)whereabouts->idle_ns / 1e9;
}

/* A rank that polls on a crowded core may get as little time as one that sleeps. */
static bool is_runnable(void)
{
    char line[256] = "";
    FILE *file = fopen("/proc/self/stat", "re");
    if (!file)
        return false;
    const char *name_end = fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && strncmp(name_end, ") R", 3) == 0;
}

static void look(void)
{
    int64_t now_ns = cp_clock_now_ns(), cpu_ns = cp_clock_read_ns(dog.main_clock);
    int64_t passed_ns = now_ns - dog.seen_ns, wake_ns = WAKE_MS * INT64_C(1000000);
    if (passed_ns >= wake_ns / 2) {
        dog.own.asleep = cpu_ns - dog.seen_cpu_ns < passed_ns / 100 && !is_runnable();
        /* A long gap means that the job was suspended, which is no hang. */
        dog.own.idle_ns += passed_ns < 5 * wake_ns ? passed_ns : wake_ns;
        dog.seen_ns = now_ns;
        dog.seen_cpu_ns = cpu_ns;
    }
    uint64_t position = cp_watchdog_position;
    if (position != dog.own.position) {
        dog.own.position = position;
        dog.own.idle_ns = 0;
        dog.patience_s = 0;
    }
}

static double step_limit_s(void)
{
    return dog.slow_step ? fmax(SLOW_STEP_FACTOR * dog.limit_s, SLOW_STEP_LEAST_S)
                         : dog.limit_s + EXPECTED_MARGIN * dog.expected_s;
}

/* Process 0 goes first. The others take turns, in case those before them are the missing ones. */
static bool is_overdue(void)
{
    int process = dog.session ? dog.session->process : 0;
    double turn_s = process ? 1 + log2(process) : 0;
    return dog.limit_s > 0 && idle_s(&dog.own) > fmax(step_limit_s(), dog.patience_s) + turn_s;
}

static void name_absent(FILE *out, const bool *absent, const CpAbsence *absence)
{
    fputs(absence->count > 1 ? "ranks" : "rank", out);
    for (int i = 0, named = 0; i < dog.session->processes && named < MOST_NAMED; i++)
        if (absent[i])
            fprintf(out, "%s %d", named++ ? "," : "", i * dog.ranks_per_process);
    if (absence->count > MOST_NAMED)
        fprintf(out, " and %d more", absence->count - MOST_NAMED);
    char *hosts = cp_session_hosts(dog.session, absent);
    fprintf(out, " on %s did not arrive (%s)", hosts, absence->evidence);
    if (dog.output && absence->hosts_certain) {
        cp_output_take_over(dog.output);
        cp_output_fact(dog.output, "info.absent_hosts", "%s", hosts);
    }
    free(hosts);
}

/* srun waits for a process that cannot hear the dismissal, unless MPI asks it to end the step. */
static void end_silent_processes(const CpWhereabouts *all)
{
    for (int i = 0; i < dog.session->processes; i++) {
        if (all[i].answered)
            continue;
        alarm((unsigned)REPORT_S); /* the main thread may hold a lock that MPI_Abort needs */
        MPI_Abort(MPI_COMM_WORLD, CP_EXIT_FAILURE);
    }
}

static _Noreturn void report(const CpWhereabouts *all)
{
    CpError message = {{0}};
    FILE *out = fmemopen(message.text, sizeof message.text - 1, "w");
    bool *absent = cp_session_allocate(all ? (size_t)dog.session->processes : 1, sizeof *absent);
    CpAbsence absence = {.activity = dog.own.activity, .evidence = "the ranks are not connected"};
    if (all)
        absence = cp_absence_find(dog.session, all, absent);
    if (out) {
        fprintf(out, "hang: %s made no progress for %.3g s; ", absence.activity, step_limit_s());
        if (absence.count > 0)
            name_absent(out, absent, &absence);
        else
            fprintf(out, "no rank can be named (%s)", absence.evidence);
        fputs("; --timeout sets the limit", out);
        fclose(out);
    }
    if (dog.output)
        cp_output_break_off(dog.output, CP_STATUS_TIMEOUT, message.text);
    else
        fprintf(stderr, "%s: %s\n", program_invocation_short_name, message.text);
    if (all) {
        cp_rollcall_dismiss(dog.roll);
        end_silent_processes(all);
    }
    _exit(CP_EXIT_FAILURE);
}

/* A process may wait long for others that are still at work. */
static void investigate(void)
{
    if (!dog.roll)
        report(NULL);
    CpWhereabouts *all = cp_rollcall_ask(dog.roll, &dog.own);
    bool moving = cp_watchdog_position != dog.own.position;
    for (int i = 0; i < dog.session->processes; i++)
        moving |= all[i].answered && idle_s(&all[i]) < dog.limit_s / 2;
    if (!moving)
        report(all);
    dog.patience_s = idle_s(&dog.own) + dog.limit_s / 2;
    free(all);
}

static void *watch(void *unused)
{
    struct pollfd readable = {.fd = -1, .events = POLLIN};
    for (;;) {
        poll(&readable, 1, WAKE_MS);
        pthread_mutex_lock(&dog.lock);
        look();
        readable.fd = dog.roll ? cp_rollcall_socket(dog.roll) : -1;
        CpRollCallNews news = dog.roll ? cp_rollcall_answer(dog.roll, &dog.own) : CP_ROLLCALL_QUIET;
        if (news == CP_ROLLCALL_DISMISSED && dog.own.idle_ns > 0)
            _exit(CP_EXIT_FAILURE);
        if (news == CP_ROLLCALL_ASKED)
            dog.patience_s = idle_s(&dog.own) + REPORT_S;
        if (is_overdue())
            investigate();
        pthread_mutex_unlock(&dog.lock);
    }
    return unused;
}

void cp_watchdog_start(void)
{
    pthread_t thread;
    dog.own.answered = true;
    dog.seen_ns = cp_clock_now_ns();
    pthread_getcpuclockid(pthread_self(), &dog.main_clock);
    if (pthread_create(&thread, NULL, watch, NULL) == 0)
        pthread_detach(thread);
    else
        fprintf(stderr, "%s: warning: cannot start a thread, so a hang will not end by itself\n",
                program_invocation_short_name);
}

void cp_watchdog_connect(const CpSession *session)
{
    CpRollCall *roll = session ? cp_rollcall_open(session) : NULL;
    pthread_mutex_lock(&dog.lock);
    dog.session = session;
    dog.roll = roll;
    pthread_mutex_unlock(&dog.lock);
}

void cp_watchdog_guard(CpOutput *output, double limit_s, int ranks_per_process)
{
    pthread_mutex_lock(&dog.lock);
    dog.output = output;
    dog.limit_s = limit_s;
    dog.ranks_per_process = ranks_per_process;
    pthread_mutex_unlock(&dog.lock);
}
