/* A cluster with known faults, measured as commsperf-pairs would measure it. */
#pragma once
#include "bench/pairs/schedule.h"
#include "results/set.h"

typedef struct CpSimulation CpSimulation;
struct CpSimulation {
    int nodes, rails; /* the hosts are n0, n1, ... */
    CpPairsMode mode;
    double noise; /* the relative standard deviation of one figure */
    guint64 seed;
    /* The share of the healthy bandwidth that a transfer gets; NULL is a healthy cluster. */
    double (*share)(const CpSimulation *simulation, int from, int to, int rail);
    int faulty[2]; /* for `share` to use */
};

CpResults *cp_simulate(const CpSimulation *simulation);

/* "node n3, rail 2": the kinds and subjects of the failures. The caller frees the result. */
char *cp_simulate_suspects(const CpSimulation *simulation);
char *cp_suspects_of(const CpResults *results);

/* Whether `commsperf diagnose` would exit 0. */
gboolean cp_passes_diagnosis(const CpResults *results);
