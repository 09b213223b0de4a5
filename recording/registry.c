#include "config.h"
#include "recording/registry.h"

struct CpRegistry {
    CpRecording *recording;
    GHashTable *hosts;         /* by interned name */
    GHashTable *processes;     /* these three by a text that is made of their identity */
    GHashTable *communicators; /* see find_communicator */
    GHashTable *members;
    GHashTable *launches; /* how many processes have claimed a rank of a communicator */
    gboolean finished;
};

static void free_process(gpointer data)
{
    CpTraceProcess *process = data;
    g_ptr_array_unref(process->members);
    g_array_unref(process->unfinished);
    g_free(process);
}

static void free_communicator(gpointer data)
{
    CpTraceCommunicator *communicator = data;
    g_ptr_array_unref(communicator->members);
    g_free(communicator);
}

static GHashTable *new_index(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

CpRegistry *cp_registry_new(CpRecording *recording)
{
    recording->hosts = g_ptr_array_new_with_free_func(g_free);
    recording->processes = g_ptr_array_new_with_free_func(free_process);
    recording->communicators = g_ptr_array_new_with_free_func(free_communicator);
    CpRegistry *registry = g_new(CpRegistry, 1);
    *registry = (CpRegistry){.recording = recording,
                             .hosts = g_hash_table_new(NULL, NULL),
                             .processes = new_index(),
                             .communicators = new_index(),
                             .members = new_index(),
                             .launches = new_index()};
    return registry;
}

void cp_registry_free(CpRegistry *registry)
{
    g_ptr_array_unref(registry->recording->hosts);
    g_ptr_array_unref(registry->recording->processes);
    g_ptr_array_unref(registry->recording->communicators);
    g_hash_table_unref(registry->hosts);
    g_hash_table_unref(registry->processes);
    g_hash_table_unref(registry->communicators);
    g_hash_table_unref(registry->members);
    g_hash_table_unref(registry->launches);
    g_free(registry);
}

const CpRecordedHost *cp_registry_add_host(CpRegistry *registry, const CpRecordedHost *anchor)
{
    CpRecordedHost *host = g_hash_table_lookup(registry->hosts, anchor->name);
    if (registry->finished)
        return host;
    if (!host) {
        host = g_memdup2(anchor, sizeof *anchor);
        g_hash_table_insert(registry->hosts, (gpointer)host->name, host);
        g_ptr_array_add(registry->recording->hosts, host);
    } else if (anchor->time_ns < host->time_ns) {
        *host = *anchor;
    }
    return host;
}

CpTraceProcess *cp_registry_process(CpRegistry *registry, const CpTraceProcess *like)
{
    g_autofree char *key =
        g_strdup_printf("%p %s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, (const void *)like->host,
                        like->backend, like->pid, like->started_ns);
    CpTraceProcess *process = g_hash_table_lookup(registry->processes, key);
    if (process || registry->finished)
        return process;
    process = g_memdup2(like, sizeof *like);
    process->last_ns = process->started_ns;
    process->active_ns = CP_NO_INTEGER;
    process->members = g_ptr_array_new_with_free_func(g_free);
    process->unfinished = g_array_new(FALSE, FALSE, sizeof(CpTraceEvent));
    g_hash_table_insert(registry->processes, g_steal_pointer(&key), process);
    g_ptr_array_add(registry->recording->processes, process);
    return process;
}

/* Launches that follow each other may reuse an id. Files are read in order of start, so the nth
 * process to claim a rank belongs to the nth launch. */
static CpTraceCommunicator *find_communicator(CpRegistry *registry, const char *backend,
                                              const char *id, gint64 rank)
{
    char *claim = g_strdup_printf("%s %s %" G_GINT64_FORMAT, backend, id, rank);
    guint launch = GPOINTER_TO_UINT(g_hash_table_lookup(registry->launches, claim));
    g_hash_table_insert(registry->launches, claim, GUINT_TO_POINTER(launch + 1));

    g_autofree char *key = g_strdup_printf("%s %s %u", backend, id, launch);
    CpTraceCommunicator *communicator = g_hash_table_lookup(registry->communicators, key);
    if (communicator)
        return communicator;
    communicator = g_new(CpTraceCommunicator, 1);
    *communicator = (CpTraceCommunicator){.id = id,
                                          .backend = backend,
                                          .ranks = CP_NO_INTEGER,
                                          .nodes = CP_NO_INTEGER,
                                          .members = g_ptr_array_new()};
    g_hash_table_insert(registry->communicators, g_steal_pointer(&key), communicator);
    g_ptr_array_add(registry->recording->communicators, communicator);
    return communicator;
}

CpTraceMember *cp_registry_member(CpRegistry *registry, CpTraceProcess *process, const char *comm,
                                  gint64 rank)
{
    if (!process || !comm || rank == CP_NO_INTEGER)
        return NULL;
    g_autofree char *key = g_strdup_printf("%p %s %" G_GINT64_FORMAT, (void *)process, comm, rank);
    CpTraceMember *member = g_hash_table_lookup(registry->members, key);
    if (member || registry->finished)
        return member;
    member = g_new(CpTraceMember, 1);
    *member =
        (CpTraceMember){.process = process,
                        .communicator = find_communicator(registry, process->backend, comm, rank),
                        .rank = rank,
                        .job_rank = rank,
                        .entered = CP_NO_INTEGER};
    g_hash_table_insert(registry->members, g_steal_pointer(&key), member);
    g_ptr_array_add(process->members, member);
    g_ptr_array_add(member->communicator->members, member);
    return member;
}

static int compare_members(gconstpointer a, gconstpointer b)
{
    gint64 left = (*(CpTraceMember *const *)a)->rank, right = (*(CpTraceMember *const *)b)->rank;
    return (left > right) - (left < right);
}

static int compare_hosts(gconstpointer a, gconstpointer b)
{
    return strcmp((*(CpRecordedHost *const *)a)->name, (*(CpRecordedHost *const *)b)->name);
}

static void measure(CpTraceCommunicator *communicator)
{
    GPtrArray *members = communicator->members;
    g_ptr_array_sort(members, compare_members);
    const CpTraceMember *last = members->pdata[members->len - 1];
    if (communicator->ranks == CP_NO_INTEGER && last->rank > 0 && last->rank + 1 == members->len) {
        communicator->ranks = members->len;
        communicator->counted = TRUE;
    }
    if (communicator->nodes != CP_NO_INTEGER || communicator->ranks != members->len ||
        !cp_trace_process_host(last->process))
        return;
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < members->len; i++)
        g_hash_table_add(hosts, (gpointer)((CpTraceMember *)members->pdata[i])->process->host);
    communicator->nodes = g_hash_table_size(hosts);
}

/* A launcher's rank names no member if one process drives several GPUs, or forks one for each. */
static void find_shared_ranks(const CpTraceCommunicator *communicator, GHashTable *shared,
                              GHashTable *several)
{
    g_autoptr(GHashTable) by_rank = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < communicator->members->len; i++) {
        CpTraceProcess *process = ((CpTraceMember *)communicator->members->pdata[i])->process;
        CpTraceProcess *namesake = g_hash_table_lookup(by_rank, &process->rank);
        if (!g_hash_table_add(seen, process))
            g_hash_table_add(several, process);
        if (namesake) {
            g_hash_table_add(shared, namesake);
            g_hash_table_add(shared, process);
        }
        g_hash_table_insert(by_rank, &process->rank, process);
    }
}

static gint64 rank_in_widest(const CpTraceProcess *process)
{
    const CpTraceMember *widest = NULL;
    for (guint i = 0; i < process->members->len; i++) {
        const CpTraceMember *member = process->members->pdata[i];
        if (!widest || member->communicator->members->len > widest->communicator->members->len)
            widest = member;
    }
    return widest ? widest->rank : CP_NO_INTEGER;
}

void cp_registry_finish(CpRegistry *registry)
{
    CpRecording *recording = registry->recording;
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) several = g_hash_table_new(NULL, NULL);
    registry->finished = TRUE;
    g_ptr_array_sort(recording->hosts, compare_hosts);
    for (guint i = 0; i < recording->communicators->len; i++) {
        measure(recording->communicators->pdata[i]);
        find_shared_ranks(recording->communicators->pdata[i], shared, several);
    }
    for (guint i = 0; i < recording->processes->len; i++) {
        CpTraceProcess *process = recording->processes->pdata[i];
        if (g_hash_table_contains(several, process))
            continue;
        if (process->rank == CP_NO_INTEGER || g_hash_table_contains(shared, process))
            process->rank = rank_in_widest(process);
        for (guint k = 0; k < process->members->len; k++)
            ((CpTraceMember *)process->members->pdata[k])->job_rank = process->rank;
    }
}

const CpTraceMember *cp_trace_communicator_member(const CpTraceCommunicator *communicator,
                                                  gint64 rank)
{
    const CpTraceMember *wanted = &(CpTraceMember){.rank = rank};
    const CpTraceMember **found =
        bsearch(&wanted, communicator->members->pdata, communicator->members->len, sizeof(gpointer),
                compare_members);
    return found ? *found : NULL;
}
