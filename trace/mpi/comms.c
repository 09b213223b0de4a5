#include "config.h"
#include "trace/mpi/comms.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/random.h"
#include "trace/mpi/events.h"
#include "trace/settings.h"

CpMpiComm cp_mpi_comms[(1 << CP_MPI_COMM_BITS) + CP_MPI_COMM_PROBES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CpMpiComm *world;

static uint64_t combine(uint64_t hash, uint64_t more)
{
    return cp_random_mix(cp_random_mix(hash) + more + 1);
}

static CpMpiComm *add(CpMpiHandle handle, uint64_t id, int rank, int ranks, const char *name)
{
    static bool complained;
    CpMpiComm *comm = &cp_mpi_comms[cp_mpi_hash(handle, CP_MPI_COMM_BITS)];
    const CpMpiComm *end = comm + CP_MPI_COMM_PROBES;
    pthread_mutex_lock(&lock);
    while (comm < end && CP_ACQUIRE(comm->handle))
        comm++;
    CpTracedComm *traced = comm < end ? cp_pool_take_comm() : NULL;
    if (traced) {
        traced->id = id;
        traced->rank = rank;
        traced->ranks = ranks;
        snprintf(traced->name, sizeof traced->name, "%s", name);
        CP_PUBLISH(traced->state, CP_COMM_LIVE);
        comm->traced = traced;
        comm->children = 0;
        for (int kind = 0; kind < CP_MPI_COLLECTIVE_KINDS; kind++)
            comm->next_seq[kind] = 0;
        CP_PUBLISH(comm->handle, handle);
    } else if (!complained) {
        cp_trace_warn("too many communicators at once; some are not traced");
        complained = true;
    }
    pthread_mutex_unlock(&lock);
    return traced ? comm : NULL;
}

void cp_mpi_comms_start(void)
{
    /* Tells launches apart where the launcher allows; else readers go by their order. */
    const char *launch = getenv("PMIX_NAMESPACE") ? getenv("PMIX_NAMESPACE") : getenv("PMI_JOBID");
    int rank, ranks;
    cp_mpi.comm_rank(cp_mpi.world, &rank);
    cp_mpi.comm_size(cp_mpi.world, &ranks);
    uint64_t id = combine(0, (uint64_t)ranks);
    for (; launch && *launch; launch++)
        id = combine(id, (unsigned char)*launch);
    world = add(cp_mpi.world, id, rank, ranks, "MPI_COMM_WORLD");
    add(cp_mpi.self, combine(~id, (uint64_t)rank), 0, 1, "MPI_COMM_SELF");
}

/* Of the places in MPI_COMM_WORLD of the first `count` ranks. */
static uint64_t hash_members(CpMpiHandle comm, int count)
{
    CpMpiHandle group = 0, everyone = 0;
    uint64_t hash = 0;
    cp_mpi.comm_group(comm, &group);
    cp_mpi.comm_group(cp_mpi.world, &everyone);
    for (int rank = 0, place = 0; rank < count; rank++) {
        cp_mpi.group_translate_ranks(group, 1, &rank, everyone, &place);
        hash = combine(hash, (uint64_t)place);
    }
    cp_mpi.group_free(&group);
    cp_mpi.group_free(&everyone);
    return hash;
}

typedef struct {
    uint64_t members, made;
} Lineage;

static int compare_lineages(const void *a, const void *b)
{
    uint64_t left = ((const Lineage *)a)->members, right = ((const Lineage *)b)->members;
    return (left > right) - (left < right);
}

/* For a communicator that only its own members make: by who they are, and how often they have. */
static uint64_t identify_by_members(CpMpiHandle comm, int ranks)
{
    static void *lineages;
    uint64_t members = hash_members(comm, ranks), made = 0;
    Lineage *fresh = malloc(sizeof *fresh);
    if (fresh) {
        *fresh = (Lineage){members, 0};
        pthread_mutex_lock(&lock);
        Lineage **found = tsearch(fresh, &lineages, compare_lineages);
        made = found ? (*found)->made++ : 0;
        if (!found || *found != fresh)
            free(fresh);
        pthread_mutex_unlock(&lock);
    }
    return combine(combine(world->traced->id, members), made);
}

/* Every rank of `parent` made this call, even one that got no communicator from it. */
static uint64_t next_child(CpMpiComm *parent)
{
    return combine(parent->traced->id, parent->children++);
}

static int adopt(int result, CpMpiComm *parent, const void *made)
{
    if (result != CP_MPI_SUCCESS || !world)
        return result;
    uint64_t child = parent ? next_child(parent) : 0;
    CpMpiHandle comm = cp_mpi_handle_at(made, 0);
    int is_inter = 1, rank, ranks;
    if (comm != cp_mpi.comm_null)
        cp_mpi.comm_test_inter(comm, &is_inter);
    if (is_inter)
        return result;
    cp_mpi.comm_rank(comm, &rank);
    cp_mpi.comm_size(comm, &ranks);
    add(comm, parent ? combine(child, hash_members(comm, 1)) : identify_by_members(comm, ranks),
        rank, ranks, "");
    return result;
}

#define WRAP_MAKER(name, parameters, arguments, from)                                              \
    CP_MPI_WRAP(name, (CpMpiHandle parent, CP_MPI_LIST parameters),                                \
                (parent, CP_MPI_LIST arguments))                                                   \
    {                                                                                              \
        CpMpiComm *traced = cp_mpi_comm_find(from);                                                \
        CpTracedEvent *event = cp_mpi_event_enter_creation(traced);                                \
        return adopt(cp_mpi_event_finish(event, next(parent, CP_MPI_LIST arguments)), traced,      \
                     made);                                                                        \
    }

/* clang-format off */
WRAP_MAKER(Comm_dup, (void *made), (made), parent)
WRAP_MAKER(Comm_dup_with_info, (CpMpiHandle info, void *made), (info, made), parent)
WRAP_MAKER(Comm_create, (CpMpiHandle group, void *made), (group, made), parent)
WRAP_MAKER(Comm_create_group, (CpMpiHandle group, int tag, void *made), (group, tag, made), 0)
WRAP_MAKER(Intercomm_merge, (int high, void *made), (high, made), 0)
WRAP_MAKER(Comm_split, (int colour, int key, void *made), (colour, key, made), parent)
WRAP_MAKER(Comm_split_type, (int type, int key, CpMpiHandle info, void *made),
           (type, key, info, made), parent)
WRAP_MAKER(Cart_sub, (const int *kept, void *made), (kept, made), parent)
WRAP_MAKER(Cart_create, (int count, const int *sizes, const int *periods, int reorder, void *made),
           (count, sizes, periods, reorder, made), parent)
WRAP_MAKER(Graph_create, (int count, const int *index, const int *edges, int reorder, void *made),
           (count, index, edges, reorder, made), parent)
WRAP_MAKER(Dist_graph_create,
           (int count, const int *sources, const int *degrees, const int *targets,
            const int *weights, CpMpiHandle info, int reorder, void *made),
           (count, sources, degrees, targets, weights, info, reorder, made), parent)
WRAP_MAKER(Dist_graph_create_adjacent,
           (int in, const int *sources, const int *in_weights, int out, const int *targets,
            const int *out_weights, CpMpiHandle info, int reorder, void *made),
           (in, sources, in_weights, out, targets, out_weights, info, reorder, made), parent)
/* clang-format on */

/* The copy may not be asked anything yet, but it is like its parent. */
CP_MPI_WRAP(Comm_idup, (CpMpiHandle comm, void *made, void *request), (comm, made, request))
{
    int result = next(comm, made, request);
    CpMpiComm *parent = cp_mpi_comm_find(comm);
    if (result == CP_MPI_SUCCESS && parent)
        add(cp_mpi_handle_at(made, 0), next_child(parent), parent->traced->rank,
            parent->traced->ranks, "");
    return result;
}

/* Before MPI frees it, since another thread may be given the same handle at once. */
static void *forget(void *handle)
{
    CpMpiComm *comm = world && handle ? cp_mpi_comm_find(cp_mpi_handle_at(handle, 0)) : NULL;
    if (comm && comm != world) {
        CP_PUBLISH(comm->traced->state, CP_COMM_CLOSED);
        CP_PUBLISH(comm->handle, 0);
    }
    return handle;
}

CP_MPI_WRAP(Comm_free, (void *comm), (comm))
{
    return next(forget(comm));
}

CP_MPI_WRAP(Comm_disconnect, (void *comm), (comm))
{
    return next(forget(comm));
}
