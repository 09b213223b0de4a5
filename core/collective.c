#include "config.h"
#include "core/collective.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const struct {
    const char *name;
    const char *spellings[2]; /* in lower case, without separators */
    int ring_passes;          /* times that (n-1)/n of the buffer crosses a link; 0: all, once */
    bool block_per_rank;
} collectives[CP_COLLECTIVE_COUNT] = {
    [CP_ALLREDUCE] = {"allreduce", {"allreduce"}, 2, false},
    [CP_ALLGATHER] = {"allgather", {"allgather"}, 1, true},
    [CP_ALLTOALL] = {"alltoall", {"alltoall"}, 1, true},
    [CP_ALLTOALLV] = {"alltoallv", {"alltoallv"}, 1, true},
    [CP_REDUCE_SCATTER] = {"reduce_scatter", {"reducescatter", "reducescatterblock"}, 1, true},
    [CP_BROADCAST] = {"broadcast", {"broadcast", "bcast"}, 0, false},
    [CP_REDUCE] = {"reduce", {"reduce"}, 0, false},
    [CP_GATHER] = {"gather", {"gather"}, 1, true},
    [CP_SCATTER] = {"scatter", {"scatter"}, 1, true},
    [CP_SENDRECV] = {"sendrecv", {"sendrecv"}, 0, false},
    [CP_HYPERCUBE] = {"hypercube", {"hypercube"}, 0, true},
    [CP_BARRIER] = {"barrier", {"barrier"}, 0, false},
    [CP_LATENCY] = {"latency", {"latency", "pingpong"}, 0, false},
    [CP_BANDWIDTH] = {"bandwidth", {"bandwidth", "bw"}, 0, false},
    [CP_BIBANDWIDTH] = {"bibandwidth", {"bibandwidth", "bibw"}, 0, false},
};

const char *cp_collective_name(CpCollectiveKind kind)
{
    return collectives[kind].name;
}

CpCollectiveKind cp_collective_find(const char *name)
{
    char letters[64] = "";
    for (size_t length = 0; *name && length < sizeof letters - 1; name++)
        if (*name != '_' && *name != '-')
            letters[length++] = (char)tolower((unsigned char)*name);

    char *word = letters;
    static const char *const prefixes[] = {"commsperf", "osu", "mpi", "nccl", NULL};
    for (const char *const *prefix = prefixes; *prefix; prefix++)
        if (strncmp(word, *prefix, strlen(*prefix)) == 0)
            word += strlen(*prefix);
    char *suffix = strstr(word, "perf");
    if (suffix && (strcmp(suffix, "perf") == 0 || strcmp(suffix, "perfmpi") == 0))
        *suffix = '\0';

    for (int kind = 0; kind < CP_COLLECTIVE_COUNT; kind++)
        for (int i = 0; i < 2 && collectives[kind].spellings[i]; i++)
            if (strcmp(word, collectives[kind].spellings[i]) == 0)
                return (CpCollectiveKind)kind;
    return CP_COLLECTIVE_UNKNOWN;
}

double cp_collective_bus_factor(CpCollectiveKind kind, int ranks)
{
    int passes = collectives[kind].ring_passes;
    return passes ? (double)passes * (ranks - 1) / ranks : 1;
}

int cp_collective_blocks(CpCollectiveKind kind, int ranks)
{
    return collectives[kind].block_per_rank ? ranks : 1;
}
