/* Running totals by communicator, operation and power of two of size: the periodic summaries and
 * the Prometheus file. For the writer thread. */
#pragma once
#include "trace/event.h"
#include "trace/output.h"

typedef struct {
    uint64_t comm;
    int rank, ranks;
    CpEventKind kind;
    char name[32];
    int64_t max_size_bytes;
} CpTotalKey;

typedef struct {
    CpTotalKey key;
    int64_t count, timed, bytes, timed_bytes, total_ns, min_ns, max_ns;
} CpTotal;

/* Valid until cp_totals_clear. NULL if there is no room: summarise, clear, and ask again. */
CpTotal *cp_totals_find(const CpTracedComm *comm, CpEventKind kind, const char *name,
                        int64_t size_bytes);
void cp_totals_clear(void);

static inline void cp_total_add(CpTotal *total, int64_t size_bytes, int64_t duration_ns)
{
    total->count++;
    total->bytes += size_bytes;
    if (duration_ns == CP_NO_INTEGER)
        return;
    if (total->timed++ == 0 || duration_ns < total->min_ns)
        total->min_ns = duration_ns;
    if (duration_ns > total->max_ns)
        total->max_ns = duration_ns;
    total->timed_bytes += size_bytes;
    total->total_ns += duration_ns;
}

void cp_totals_summarise(CpOutput *output, int64_t now_ns);

/* Replaces this process's file in `folder`, for the node exporter's textfile collector. */
void cp_totals_export(const char *folder, const char *backend, int64_t longest_wait_ns);

typedef struct {
    char text[17];
} CpCommId;

CpCommId cp_comm_id_format(uint64_t id);
const char *cp_event_kind_name(CpEventKind kind);
