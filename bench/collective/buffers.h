/* Each rank's two buffers, allocated and touched once for all sizes. */
#pragma once
#include "bench/collective/bench.h"

/* Before MPI starts: gets a head start on the buffers that this benchmark will probably need. */
void cp_buffers_anticipate(const CpOptions *options);

/* Sets bench->largest_bytes, and allocates for it. Together. */
void cp_buffers_allocate(CpBench *bench);
void cp_buffers_release(CpBench *bench);

/* Gives them the values that timed operations work on. */
void cp_buffers_reset(const CpBench *bench);
