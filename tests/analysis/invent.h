/* Made-up results with a known answer. */
#pragma once
#include "analysis/outcome.h"
#include "core/random.h"
#include "results/set.h"

#define KIB G_GINT64_CONSTANT(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* Adds an ok run with a launch of its own. `words` are "NAME=VALUE", for columns and fields. */
CpRun *cp_invent_run(CpResults *results, const char *words);

typedef struct {
    const char *words; /* over an MPI allreduce of two ranks on one node */
    int launches;
    gint64 largest;     /* sizes double from 8 B to this; 0 is 1 MiB */
    double noise;       /* of a launch as a whole, and again of each size; 0 is 1% */
    double wild_share;  /* of the launches, which take three times as long */
    gint64 from, to;    /* the sizes to which the next three apply; a `to` of 0 is all */
    double factor;      /* on the time; 0 is 1 */
    double mean_factor; /* on the mean alone; 0 is 1 */
    gint64 wrong;
} CpInvented;

#define OF(...) ((CpInvented){.words = __VA_ARGS__})

/* A size takes 10 us, and 1 us for each 10 kB. */
void cp_invent_launches(CpResults *results, CpRandom *random, CpInvented invented);

/* The first finding or item of that kind, or NULL. */
const CpFinding *cp_test_finding(const CpOutcome *outcome, const char *kind);

static inline double cp_test_fact(const CpFinding *finding, const char *name)
{
    return json_number_value(json_object_get(finding->facts, name));
}
