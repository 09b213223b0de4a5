/* One program is every collective benchmark: the name that it is called by says which. */
#include "config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "bench/collective/run.h"
#include "core/suggest.h"

static const CpUsage usage = {
    .program = "commsperf-collectives",
    .operands = "BENCHMARK [FLAG]... [--then BENCHMARK [FLAG]...]...",
    .summary = "Run collective benchmarks, one after another, in one launch.",
    .details =
        "Benchmarks: allreduce, allgather, alltoall, alltoallv, reduce_scatter, broadcast,\n"
        "reduce, gather, scatter, sendrecv, hypercube, barrier, latency, bandwidth and\n"
        "bibandwidth. Each is also a program of its own, such as commsperf-allreduce, whose\n"
        "--help lists the flags.\n\n"
        "Example:\n"
        "  mpirun -np 2 commsperf-collectives allreduce -b 8 -e 1M -f 2 --then barrier\n\n"
        "Exit status: 0 if all is well, 1 after wrong values, a hang or a failure, 2 for "
        "bad usage.",
    .runs_command = true,
};

static const CpOperation *find_operation(const char *name, CpError *error)
{
    const CpOperation *operation = cp_operation_of(cp_collective_find(name));
    CpSuggestion suggestion = {.typed = name};
    for (int kind = 0; kind < CP_COLLECTIVE_COUNT; kind++)
        cp_suggest_offer(&suggestion, cp_collective_name((CpCollectiveKind)kind));
    if (!operation)
        cp_error_set(error, "unknown benchmark '%s'; did you mean '%s'?", name, suggestion.nearest);
    return operation;
}

/* `argv` starts with the first benchmark's name, or a path that ends in it. */
static int parse_and_run(int argc, char **argv)
{
    CpOptions *benchmarks = cp_session_allocate((size_t)argc, sizeof *benchmarks);
    CpFlagsResult result = CP_FLAGS_PARSED;
    const CpUsage *answering = &usage;
    CpError error = {"name a benchmark, such as allreduce; see commsperf-collectives --help"};
    int count = 0;
    for (int first = 0, end; result == CP_FLAGS_PARSED && first <= argc; first = end + 1) {
        for (end = first; end < argc && strcmp(argv[end], "--then") != 0;)
            end++;
        const CpOperation *operation =
            end > first ? find_operation(basename(argv[first]), &error) : NULL;
        result = operation ? cp_options_parse(&benchmarks[count++], operation, end - first,
                                              argv + first, &error)
                           : CP_FLAGS_INVALID;
        answering = operation ? benchmarks[count - 1].usage : answering;
        if (result == CP_FLAGS_PARSED)
            cp_error_set(&error, "--then needs a benchmark's name");
    }
    int status = result == CP_FLAGS_PARSED ? cp_run_benchmarks(benchmarks, count)
                                           : cp_launch_answer(answering, result, &error);
    for (int i = 0; i < count; i++)
        cp_options_clear(&benchmarks[i]);
    free(benchmarks);
    return status;
}

int main(int argc, char **argv)
{
    int first = 0;
    if (cp_collective_find(program_invocation_short_name) == CP_COLLECTIVE_UNKNOWN) {
        CpError error;
        CpFlagsResult result = cp_flags_parse(&usage, argc, argv, &first, &error);
        if (result != CP_FLAGS_PARSED)
            return cp_launch_answer(&usage, result, &error);
    }
    return parse_and_run(argc - first, argv + first);
}
