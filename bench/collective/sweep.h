/* The sizes of one type, reduction and root, which are sampled together. */
#pragma once
#include "bench/collective/bench.h"

/* A size as the operation takes it. */
typedef struct {
    int64_t count; /* of one block */
    int64_t send_bytes, receive_bytes;
    int64_t bytes; /* the larger of those: the table's size */
} CpShape;

CpShape cp_shape_of(const CpBench *bench, int64_t requested_bytes, CpDtype dtype, int ranks);

typedef struct {
    double min_us, max_us, mean_us, p50_us, p95_us, p99_us, deviation_us;
    double *times_us;     /* each iteration's, in its slowest process; in process 0 only */
    double *all_times_us; /* every process's, for -J; in process 0 only */
} CpIterations;

/* One size in one placement. */
typedef struct {
    int64_t requested_bytes; /* 0 for the point that stands for all sizes too small to divide */
    CpShape shape;
    bool in_place;

    double iteration_s; /* as last seen, for the watchdog */
    int64_t timed_iterations, issue_ns;
    int64_t compute_units; /* for --overlap */
    double overlap_percent;
    int64_t wrong; /* in this process, or CP_NO_INTEGER */
    CpIterations iterations;
    CpMeasurement row; /* for the whole run; in process 0 only */
    char note[96];
} CpPoint;

/* One line of the table. */
typedef struct {
    int64_t requested_bytes;
    const char *left_out; /* why this size has no figures of its own, or NULL */
    CpPoint *points[2];   /* out of place and in place; either may be NULL */
} CpLine;

typedef struct {
    CpDtype dtype;
    CpReduction reduction;
    int root; /* -1 if the operation has none */
    CpPoint *points;
    CpLine *lines;
    size_t point_count, line_count;
} CpSweep;

/* Fills in the points and lines of a sweep that has its first three fields. */
void cp_sweep_plan(CpSweep *sweep, const CpBench *bench);
void cp_sweep_clear(CpSweep *sweep);

/* Whether the options ask for the placement, and the operation has it. */
bool cp_sweep_has_placement(const CpBench *bench, bool in_place);

/* Whether in place means a copy to the send buffer first. */
bool cp_sweep_is_staged(const CpBench *bench);

/* A row that says what is measured, without size or figures. */
CpMeasurement cp_sweep_row(const CpSweep *sweep, const CpBench *bench, bool in_place);

/* Tells the watchdog. */
void cp_sweep_announce(const CpSweep *sweep, const CpBench *bench, const CpPoint *point,
                       const char *doing, int64_t iterations);
