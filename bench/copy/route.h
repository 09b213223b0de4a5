/* The size sweep over one route from a memory to a memory. It owns the buffers, the sampling, the
 * checking and the rows; a route supplies the copy. */
#pragma once
#include "bench/copy/memcpy.h"

/* Where in the buffers successive copies fall. Source and destination use the same offset. */
typedef struct {
    int64_t bytes;
    int64_t offset, stride, last_offset; /* a stride of 0 stays in the cache */
} CpWalk;

static inline int64_t cp_walk_next(CpWalk *walk)
{
    int64_t offset = walk->offset > walk->last_offset ? 0 : walk->offset;
    walk->offset = offset + walk->stride;
    return offset;
}

enum { CP_ROUTE_LANES = 2 };

typedef struct CpRoute CpRoute;
struct CpRoute {
    CpMeasurement labels;
    char title[128];
    int lanes; /* 2 copies both ways at once */
    CpRegion from[CP_ROUTE_LANES], to[CP_ROUTE_LANES];
    int numa_node;
    bool within_one_memory;
    int64_t cache_bytes, all_caches_bytes;
    double peak_gb_s;                 /* NAN if unknown */
    const char *obstacle[CP_METHODS]; /* why a method cannot be used */

    /* Makes so many copies back to back, waits for them, and advances `walk` past them. */
    bool (*copy)(const CpRoute *route, CpMethod method, CpWalk *walk, int64_t copies, bool warming,
                 int64_t *elapsed_ns, CpError *error);
    void *context;

    CpMeasurement largest[CP_METHODS]; /* the sweep's last measured row of each method */
};

/* One lane, with the labels of the run and the direction. */
CpRoute cp_route_new(const CpCopyRun *run, const CpSweep *sweep);

/* Allocates and fills the buffers. Close the route either way. */
bool cp_route_open(const CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error);
void cp_route_close(CpRoute *route);

/* Measures and records. It prints a table too if the route has a title. */
bool cp_route_measure(CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error);

/* Opens, measures and closes. */
bool cp_route_sweep(CpCopyRun *run, CpRoute *route, const CpSweep *sweep, CpError *error);
