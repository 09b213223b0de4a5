/* What `commsperf record` left in a recording. Opening one gathers the totals; samples, readings
 * and spans are streamed, and never held. Times are on the joined clock (recording/clocks.h).
 * The profile owns everything here, and its texts are UTF-8 without control characters. */
#pragma once
#include "recording/clocks.h"
#include "recording/profile/metrics.h"
#include "recording/profile/stacks.h"

typedef struct {
    const char *name;
    gint64 offset_ns;
    gint64 start_ns, end_ns; /* of its launches */
    guint cores;
    gboolean gpu_traced; /* so a command without GPU work did none */
    GPtrArray *launches, *processes, *series, *gpus;
    GPtrArray *addresses;
    GHashTable *link_megabits;            /* by interface or port; GUINT_TO_POINTER */
    double totals[CP_METRIC_FIRST_LEVEL]; /* over all subjects */
    GHashTable *processes_by_pid, *series_by_key;
} CpProfileHost;

typedef struct {
    const CpProfileHost *host;
    guint index; /* in the profile's array, as in the types below */
    const char *name;
    int pid, parent_pid;
    int rank;            /* -1 if it has none */
    gboolean of_command; /* false for a bystander in samples of all CPUs */
    double sampled_ns[CP_ACTIVITIES];
    double collective_ns; /* for which collectives and messages held it up */
    guint64 collectives;
} CpProfileProcess;

/* One recorder's command: under a launcher, one rank. */
typedef struct {
    const CpProfileProcess *process;
    const char *command;
    gint64 start_ns, end_ns;
    int rate_hz;
    gboolean all_cpus, kernel_sampled;
    gboolean ended; /* false if the recorder was killed, or still runs */
    int status;
} CpProfileLaunch;

typedef struct {
    const CpProfileHost *host;
    guint index;
    CpHostMetric metric;
    const char *subject;
    double total; /* for a level, its integral over `covered_ns` */
    double peak;  /* for a total, its fastest growth in a second */
    double covered_ns;
    guint64 readings;
} CpProfileSeries;

typedef struct {
    guint number; /* NVML's, where it is known */
    const char *uuid, *model;
    double busy_ns[CP_ACTIVITIES]; /* work on different streams adds up */
    guint64 works;
} CpProfileGpu;

/* All runs of one kernel, kind of copy or collective. */
typedef struct {
    guint index;
    const char *name;
    CpActivity activity;
    gboolean on_gpu;
    guint64 count;
    double total_ns, bytes;
} CpProfileOperation;

/* A source that was missing, forbidden or incomplete. */
typedef struct {
    const char *source, *text;
    GPtrArray *hosts; /* of names; empty if it concerns no host */
} CpProfileNote;

typedef struct {
    gint64 start_ns, end_ns;
    GPtrArray *hosts; /* one that was only traced has no launches */
    GPtrArray *launches, *processes, *series, *operations, *notes;
    CpStacks *stacks;
    guint64 samples, spans;
    double sampled_ns, heaviest_sample_ns;
    double lost_samples, lost_gpu_work;
    CpRecording *recording; /* borrowed; it has the traces */
    CpClocks *clocks;
    struct CpProfileStore *store;
} CpProfile;

/* Whether `path` is a folder with a .profile file at its top. */
gboolean cp_profile_recognise(const char *path);

/* A file that is cut short or damaged gives what came before. On failure: NULL, with `error` set.
 */
CpProfile *cp_profile_open(CpRecording *recording, GError **error);

/* One .profile file alone, on its host's clock; `recording` and `clocks` are NULL. */
CpProfile *cp_profile_open_file(const char *path, GError **error);

void cp_profile_free(CpProfile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpProfile, cp_profile_free)

/* Writes the names of the functions in a .profile file beside it, so that the recording keeps
 * them on another machine, or after the program is rebuilt. */
gboolean cp_profile_keep_symbols(const char *path, GError **error);

/* Never NULL: a series that was not recorded is all zeros. */
const CpProfileSeries *cp_profile_series(const CpProfileHost *host, CpHostMetric metric,
                                         const char *subject);

/* The same for a series whose subject is a process or a GPU. */
const CpProfileSeries *cp_profile_numbered_series(const CpProfileHost *host, CpHostMetric metric,
                                                  gint64 number);

static inline double cp_profile_series_mean(const CpProfileSeries *level)
{
    return level->covered_ns > 0 ? level->total / level->covered_ns : level->peak;
}

static inline double cp_profile_host_duration_ns(const CpProfileHost *host)
{
    return (double)MAX(host->end_ns - host->start_ns, 1);
}

typedef struct {
    const CpProfileProcess *process;
    const CpStack *stack;
    gint64 time_ns;
    double weight_ns; /* the CPU time that it stands for */
    int tid;
    guint cpu, timer;
} CpProfileSample;

/* A total grew by `value` in this time, or a level stood at it. */
typedef struct {
    const CpProfileSeries *series;
    gint64 start_ns, end_ns;
    double value;
} CpProfileReading;

typedef struct {
    const CpProfileProcess *process;
    const CpProfileOperation *operation;
    const CpProfileGpu *gpu; /* NULL for a collective */
    guint stream;
    gint64 start_ns, end_ns;
    gint64 blocked_ns; /* its length, or less for a non-blocking MPI call */
    gint64 bytes;      /* -1 where it has none */
} CpProfileSpan;

/* Leave out what you do not need: it is then not decoded. */
typedef struct {
    void (*sample)(const CpProfileSample *sample, gpointer data);
    void (*reading)(const CpProfileReading *reading, gpointer data);
    void (*gpu_work)(const CpProfileSpan *span, gpointer data);
    void (*collective)(const CpProfileSpan *span, gpointer data);
} CpProfileVisitor;

/* File after file, each roughly in order of time. May be repeated. */
void cp_profile_visit(CpProfile *profile, const CpProfileVisitor *visitor, gpointer data);
