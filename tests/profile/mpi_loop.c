/* 20 steps of 60 ms. Rank 0 computes for a third of each, and then waits for the others. */
#include "config.h"

#include <mpi.h>

#include "core/clock.h"

enum { STEPS = 20, PERIOD_NS = 60 * 1000 * 1000, ELEMENTS = 256 };

int main(int argc, char **argv)
{
    static float values[ELEMENTS];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    int64_t start_ns = cp_clock_now_ns();
    for (int step = 0; step < STEPS; step++, start_ns += PERIOD_NS) {
        while (cp_clock_now_ns() < start_ns + (rank == 0 ? PERIOD_NS / 3 : PERIOD_NS))
            continue;
        MPI_Allreduce(MPI_IN_PLACE, values, ELEMENTS, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
