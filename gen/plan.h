/* A testset's runs, in the order in which they happen. */
#pragma once
#include "gen/test.h"

enum { CP_PLAN_MAX_RUNS = 50000 };

typedef struct {
    const CpTest *test;
    guint combination;
    guint launch, pass, repetition; /* each from 1 */
} CpPlannedRun;

typedef struct {
    const CpTest *test;
    guint combination;
    char *reason;
} CpLeftOut;

typedef struct {
    GPtrArray *tests; /* of CpTest */
    GArray *runs;     /* of CpPlannedRun; never empty */
    GArray *left_out; /* of CpLeftOut */
    GPtrArray *notes; /* of texts: what the user should hear of */
} CpPlan;

/* The testset is checked, and outlives the plan. On failure: NULL, with `error` set. */
CpPlan *cp_plan_new(const CpYaml *testset, GError **error);
void cp_plan_free(CpPlan *plan); /* Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpPlan, cp_plan_free)

static inline const CpPlannedRun *cp_plan_run(const CpPlan *plan, guint index)
{
    return &g_array_index(plan->runs, CpPlannedRun, index);
}

/* The width of a run's number, which names its folder. */
int cp_plan_digits(const CpPlan *plan);
