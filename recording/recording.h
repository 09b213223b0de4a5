/* The traces in a recording (docs/recording.md): ours, CoMMA's or NCCL Inspector's. Opening one
 * finds its processes and communicators; its events are streamed, and never held. */
#pragma once
#include <glib.h>

#include "core/measurement.h"

#define CP_RECORDING_ERROR (cp_recording_error_quark())
enum { CP_RECORDING_ERROR_INVALID };
GQuark cp_recording_error_quark(void);

/* Throughout, texts are interned (g_intern_string), what is unknown is NULL or CP_NO_INTEGER, and
 * times are on the clock of the process's host (see recording/clocks.h). */

typedef struct {
    const char *name;
    gint64 time_ns, wall_ns, wall_error_ns; /* the anchor */
} CpRecordedHost;

typedef struct {
    const CpRecordedHost *host;
    const char *backend; /* "mpi" or "nccl"; a process that uses both is listed twice */
    const char *tool;    /* "commsperf", "comma" or "inspector" */
    const char *library, *command;
    gint64 pid, rank;
    gint64 started_ns, last_ns; /* its first and last signs of life */
    gint64 active_ns;           /* when it last finished an operation, recorded or not */
    gint64 longest_pause_ns;    /* between two such times */
    gint64 heartbeat_ns;        /* how often it gave one */
    gint64 events;              /* finished collectives, sends and receives in its files */
    gint64 dropped, skipped;    /* records that it did not write */
    gboolean ended;             /* in order: it was not killed, and is not still running */
    gboolean rotated_away;      /* the start of its trace is gone */
    GPtrArray *members;         /* of CpTraceMember */
    GArray *unfinished;         /* of CpTraceEvent: in flight when it last wrote */
    guint aborted;              /* how many of those, at the front, lost their communicator */
} CpTraceProcess;

/* NULL for CoMMA's files, which name neither process nor host: each stands for a host itself. */
static inline const char *cp_trace_process_host(const CpTraceProcess *process)
{
    return process->pid == CP_NO_INTEGER ? NULL : process->host->name;
}

typedef struct {
    const char *id, *name, *backend;
    gint64 ranks, nodes;
    gboolean counted;   /* the files do not give `ranks`: it is the number of traces */
    GPtrArray *members; /* of CpTraceMember, by rank; those without a trace are absent */
} CpTraceCommunicator;

/* One rank of one communicator. */
typedef struct {
    CpTraceProcess *process;
    CpTraceCommunicator *communicator;
    gint64 rank;     /* in the communicator */
    gint64 job_rank; /* the number to show: the same in all of that rank's communicators */
    gint64 entered;  /* collectives, by its last heartbeat */
    gint64 timed;    /* how many of its recorded collectives have a duration */
    double busy_ns;  /* the sum of those */
    gboolean closed;
} CpTraceMember;

typedef enum {
    CP_TRACE_COLLECTIVE,
    CP_TRACE_P2P,
    CP_TRACE_GROUP, /* this and the next two are details of NCCL's operations */
    CP_TRACE_PROXY,
    CP_TRACE_STEP,
} CpTraceKind;

typedef struct {
    CpTraceKind kind;
    const CpTraceMember *member;
    const char *name; /* "allreduce", "send" */
    const char *dtype, *op, *algorithm, *protocol, *timing;
    gint64 seq, size_bytes, channels, root, peer;
    gint64 start_ns;    /* Inspector gives it only in its verbose logs */
    gint64 duration_ns; /* unknown where the completion was not reported */
    gint64 blocked_ns;

    /* Only for unfinished ones. */
    gint64 position, waited_ns;
    gboolean running;
} CpTraceEvent;

typedef struct {
    char *path;
    GPtrArray *hosts;         /* of CpRecordedHost, by name */
    GPtrArray *processes;     /* of CpTraceProcess; empty if nothing was traced */
    GPtrArray *communicators; /* of CpTraceCommunicator */
    GPtrArray *problems;      /* of texts: damaged lines that were passed over */
    struct CpRecordingFiles *files;
} CpRecording;

/* Whether `path` is a trace or clock file, or a folder that has one at its top. */
gboolean cp_recording_recognise(const char *path);

/* The same for a file's first bytes. */
gboolean cp_recording_recognise_head(const char *head, gsize length);

/* A folder or a single file. On failure: NULL, with `error` set. */
CpRecording *cp_recording_open(const char *path, GError **error);

/* `count` files, which `path` names as a whole. Without `contents`, they are read from disk. */
CpRecording *cp_recording_open_files(const char *path, const char *const *names,
                                     GBytes *const *contents, gsize count, GError **error);

void cp_recording_free(CpRecording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpRecording, cp_recording_free)

/* Visits the finished events of one process after another, each roughly in order of completion.
 * The event is valid during the call. May be repeated. */
typedef void CpTraceVisitor(const CpTraceEvent *event, gpointer data);
void cp_recording_each_event(CpRecording *recording, CpTraceVisitor *visit, gpointer data);

/* Whether no rank can finish the event before all have started it, as with an allreduce. */
gboolean cp_trace_event_synchronises(const CpTraceEvent *event);

/* Whether it was a non-blocking MPI call, whose duration includes the program's other work. */
gboolean cp_trace_event_overlaps(const CpTraceEvent *event);

/* The member with that rank, or NULL. */
const CpTraceMember *cp_trace_communicator_member(const CpTraceCommunicator *communicator,
                                                  gint64 rank);
