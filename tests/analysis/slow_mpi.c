/* Preloaded into an MPI program, makes MPI_Allreduce really slower, through the profiling
 * interface. SLOW_MPI="PERCENT FROM_BYTES TO_BYTES": calls of those sizes take that much
 * longer. */
#include "config.h"

#include <mpi.h>
#include <stdlib.h>

#include "core/clock.h"

static double percent;
static long long from_bytes, to_bytes = -1;

__attribute__((constructor)) static void read_plan(void)
{
    char *plan = getenv("SLOW_MPI");
    if (!plan)
        return;
    percent = strtod(plan, &plan);
    from_bytes = strtoll(plan, &plan, 10);
    to_bytes = strtoll(plan, &plan, 10);
}

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm)
{
    int type_bytes;
    PMPI_Type_size(type, &type_bytes);
    long long bytes = (long long)count * type_bytes;
    if (bytes < from_bytes || bytes > to_bytes)
        return PMPI_Allreduce(send, receive, count, type, op, comm);

    int64_t start_ns = cp_clock_now_ns();
    int status = PMPI_Allreduce(send, receive, count, type, op, comm);
    int64_t now_ns = cp_clock_now_ns();
    int64_t end_ns = now_ns + (int64_t)((double)(now_ns - start_ns) * percent / 100);
    while (now_ns < end_ns)
        now_ns = cp_clock_now_ns();
    return status;
}
