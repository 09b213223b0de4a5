/* Who sends how much to whom in alltoallv, set by nccl-tests' NCCL_TESTS_ALLTOALLV_ variables. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "core/error.h"

typedef struct {
    double spread;   /* 0 makes equal blocks; 1 makes them grow with the distance between ranks */
    int64_t granule; /* each block is a multiple of so many bytes */
    int64_t *matrix; /* or NULL; free it with free() */
    int dimension;
    bool print_summary;
} CpTraffic;

bool cp_traffic_read(CpTraffic *traffic, CpError *error);

/* Reads a square of byte counts. `name` is for errors. */
bool cp_traffic_read_matrix(CpTraffic *traffic, FILE *file, const char *name, double scale,
                            CpError *error);

/* `even_bytes` is what each block would hold in an alltoall; a matrix ignores it. */
int64_t cp_traffic_bytes(const CpTraffic *traffic, int from, int to, int ranks, int64_t even_bytes);

int64_t cp_traffic_total(const CpTraffic *traffic, int rank, bool sent, int ranks,
                         int64_t even_bytes);

/* The most that any rank sends or receives. */
int64_t cp_traffic_busiest(const CpTraffic *traffic, int ranks, int64_t even_bytes);
