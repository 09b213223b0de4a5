/* A buffer in host, pinned or GPU memory, and what the benchmarks do to one outside their timing.
 */
#pragma once
#include <stddef.h>

#include "bench/copy/pattern.h"
#include "core/error.h"

enum { CP_REGION_ALIGNMENT = 256 };

typedef struct CpGpu CpGpu;
typedef struct CpRegion CpRegion;

/* Each call has finished its work when it returns. */
typedef struct {
    const char *name; /* "host memory" */
    bool on_gpu;
    /* Sets `start`, which stays NULL if there is too little memory: that is no failure. */
    bool (*allocate)(CpRegion *region, CpError *error);
    void (*release)(CpRegion *region);
    bool (*write_pattern)(const CpRegion *region, CpPattern pattern, CpError *error);
    bool (*count_wrong)(const CpRegion *region, CpPattern pattern, int64_t *wrong, CpError *error);
} CpMemoryKind;

struct CpRegion {
    const CpMemoryKind *kind;
    CpGpu *gpu; /* that holds or pinned it */
    unsigned char *start;
    int64_t bytes; /* a multiple of CP_REGION_ALIGNMENT */
    size_t mapped_bytes;
};

extern const CpMemoryKind cp_host_memory;

/* For any kind of memory that the CPU can reach. */
bool cp_region_write_on_host(const CpRegion *region, CpPattern pattern, CpError *error);
bool cp_region_count_wrong_on_host(const CpRegion *region, CpPattern pattern, int64_t *wrong,
                                   CpError *error);

static inline int64_t cp_region_round_up(int64_t bytes)
{
    return (bytes + CP_REGION_ALIGNMENT - 1) / CP_REGION_ALIGNMENT * CP_REGION_ALIGNMENT;
}

/* `kind` and `gpu` are set. Out of memory, it succeeds and leaves `start` NULL. */
bool cp_region_allocate(CpRegion *region, int64_t bytes, CpError *error);
void cp_region_release(CpRegion *region); /* Accepts one that is not allocated. */

/* Makes the whole region a copy's source. */
bool cp_region_fill(const CpRegion *region, CpError *error);

/* Makes each of `bytes` at an aligned `offset`, and some after them, differ from a source's. */
bool cp_region_spoil(const CpRegion *region, int64_t offset, int64_t bytes, CpError *error);

/* After cp_region_spoil and a copy from the same offset of a source: adds to `wrong` the bytes that
 * did not arrive, and those after them that changed. */
bool cp_region_check(const CpRegion *region, int64_t offset, int64_t bytes, int64_t *wrong,
                     CpError *error);
