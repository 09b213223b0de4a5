/* The processes of one launch: who and where they are. "Together" marks a call that all must make.
 *
 * Bookkeeping calls PMPI_ functions, so that a profiler sees only what is being measured. */
#pragma once
#include <limits.h>
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#include "bench/launcher.h"
#include "core/error.h"

typedef struct {
    char host[HOST_NAME_MAX + 1];
    int pid;
    uint64_t kernel; /* equal for containers and virtual nodes on one machine */
} CpProcess;

typedef struct {
    int process, processes;             /* in MPI_COMM_WORLD */
    int node, nodes;                    /* hosts, numbered in the order of their first processes */
    int local_process, local_processes; /* on this host */
    CpProcess *all;
    char *hosts;      /* a host list */
    MPI_Comm machine; /* the processes that share this one's cores and memory */
    CpLauncher launcher;
} CpSession;

/* Starts MPI. Together. */
void cp_session_start(CpSession *session);
void cp_session_finish(CpSession *session);

/* Whether `ok` holds everywhere. If not, all get the first failing process's `error`. Together. */
bool cp_session_agree(bool ok, CpError *error);

/* The host list of those processes for which `chosen` is true; the caller frees it. */
char *cp_session_hosts(const CpSession *session, const bool *chosen);
int cp_session_count_hosts(const CpSession *session, const bool *chosen);

/* The host memory that this process may take. Ask before any process allocates. */
int64_t cp_session_memory_share(const CpSession *session);

/* calloc for bookkeeping. It ends the process if memory runs out, since the others would hang. */
void *cp_session_allocate(size_t count, size_t bytes) __attribute__((returns_nonnull));
