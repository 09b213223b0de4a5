/* Host to host. */
#include "config.h"
#include "bench/copy/route.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "bench/copy/numa.h"
#include "bench/copy/streaming.h"
#include "bench/copy/team.h"

enum { SLICE_UNIT_BYTES = 4096 };

typedef struct {
    const CpRoute *route;
    CpMethod method;
    CpWalk start, *end;
    int64_t copies;
} Batch;

/* Each thread makes its slice of every copy, without waiting for the others in between. */
static void copy_slices(const void *context, int member)
{
    const Batch *batch = context;
    CpWalk walk = batch->start;
    int64_t members = batch->route->labels.threads;
    int64_t units = (walk.bytes + SLICE_UNIT_BYTES - 1) / SLICE_UNIT_BYTES;
    int64_t first = (units * member + members - 1) / members * SLICE_UNIT_BYTES;
    int64_t end = (units * (member + 1) + members - 1) / members * SLICE_UNIT_BYTES;
    int64_t bytes = (end < walk.bytes ? end : walk.bytes) - first;
    if (bytes <= 0)
        return;
    unsigned char *to = batch->route->to[0].start + first;
    const unsigned char *from = batch->route->from[0].start + first;
    bool streaming = batch->method == CP_STREAMING;
    for (int64_t left = batch->copies; left > 0; left--) {
        int64_t offset = cp_walk_next(&walk);
        if (streaming) {
            cp_streaming_copy(to + offset, from + offset, (size_t)bytes);
            cp_streaming_finish();
        } else {
            memcpy(to + offset, from + offset, (size_t)bytes);
        }
        __asm__ volatile("" : : : "memory"); /* or the compiler may drop a repeated copy */
    }
    if (member == 0)
        *batch->end = walk;
}

static bool copy(const CpRoute *route, CpMethod method, CpWalk *walk, int64_t copies, bool warming,
                 int64_t *elapsed_ns, CpError *error)
{
    (void)warming, (void)error;
    *elapsed_ns =
        cp_team_run(route->context, copy_slices, &(Batch){route, method, *walk, walk, copies});
    return true;
}

static void set_threads(CpRoute *route, const cpu_set_t *cpus, int threads)
{
    const char *group = route->labels.group;
    CpCaches caches = cp_numa_caches(cpus, threads);
    route->labels.threads = threads;
    route->cache_bytes = caches.largest_bytes;
    route->all_caches_bytes = caches.total_bytes;
    snprintf(route->title, sizeof route->title, "host to host, %d thread%s%s%s", threads,
             threads == 1 ? "" : "s", group ? ", " : "", group ? group : "");
}

static bool measure_with_threads(CpCopyRun *run, CpRoute *route, const CpSweep *sweep,
                                 const cpu_set_t *cpus, int threads, CpError *error)
{
    set_threads(route, cpus, threads);
    route->context = cp_team_start(cpus, threads, error);
    bool ok = route->context && cp_route_measure(run, route, sweep, error);
    cp_team_free(route->context);
    return ok;
}

static bool sweep_node(CpCopyRun *run, const CpSweep *sweep, int node, const char *group,
                       CpError *error)
{
    cpu_set_t cpus = cp_numa_cpus(node);
    int all = CPU_COUNT(&cpus);
    if (sweep->threads > all)
        cp_output_warn(run->output, "%" PRId64 " threads were asked for, but %s has only %d CPU%s",
                       sweep->threads, group ? group : "this process", all, all == 1 ? "" : "s");
    /* Processes that share a host may share its CPUs too. */
    int most = sweep->threads > 0                  ? (int)MIN(sweep->threads, all)
               : run->launcher.local_processes > 1 ? 1
                                                   : all;

    CpRoute route = cp_route_new(run, sweep);
    route.labels.group = group;
    route.from[0].kind = route.to[0].kind = &cp_host_memory;
    route.numa_node = node;
    route.within_one_memory = true;
    route.copy = copy;
    /* Both teams use the larger one's buffers: fresh pages cost more than a short sweep. */
    set_threads(&route, &cpus, most);
    bool ok = cp_route_open(run, &route, sweep, error) &&
              (sweep->threads > 0 || most == 1 ||
               measure_with_threads(run, &route, sweep, &cpus, 1, error)) &&
              measure_with_threads(run, &route, sweep, &cpus, most, error);
    cp_route_close(&route);
    return ok;
}

bool cp_memcpy_each_node(CpCopyRun *run, const CpSweep *sweep, CpNodeVisit *visit, CpError *error)
{
    int nodes[CP_NUMA_NODES], count = cp_numa_nodes(nodes);
    bool labelled = count > 1;
    if (run->launcher.local_processes > 1) {
        nodes[0] = cp_numa_current_node();
        count = 1;
    }
    for (int i = 0; i < count; i++) {
        char group[24];
        snprintf(group, sizeof group, "numa%d", nodes[i]);
        cp_numa_bind(nodes[i]);
        if (!visit(run, sweep, nodes[i], labelled ? group : NULL, error))
            return false;
    }
    return true;
}

bool cp_memcpy_on_host(CpCopyRun *run, const CpSweep *sweep, CpError *error)
{
    return cp_memcpy_each_node(run, sweep, sweep_node, error);
}
