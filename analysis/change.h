/* The verdict on one series against another, size by size. docs/compare.md gives the method. */
#pragma once
#include "analysis/launches.h"

typedef enum {
    CP_VERDICT_UNSURE,
    CP_VERDICT_SAME,
    CP_VERDICT_FASTER,
    CP_VERDICT_SLOWER,
    CP_VERDICT_COUNT,
} CpVerdict;

const char *cp_verdict_name(CpVerdict verdict);

#define CP_TOLERANCE_PERCENT 5.0

/* The chance, for a whole command, of calling noise a change in one direction. */
#define CP_RISK 0.025

/* The launches of each side that the docs recommend. */
#define CP_RECOMMENDED_LAUNCHES 15

typedef struct {
    double tolerance_percent; /* a smaller change is none */
    double risk;              /* this pair of series' share of CP_RISK */
} CpChangeRules;

typedef struct {
    CpLaunches *launches; /* has the sizes, to which the next two answer */
    CpShift *shifts;
    CpVerdict *verdicts;
    guint count;
    double tolerance;    /* as a shift */
    gboolean often_slow; /* beyond chance, more of NEW's launches lie far above its others */
} CpChange;

CpChange *cp_change_new(const CpSeries *base, const CpSeries *new, CpAspect aspect,
                        const CpChangeRules *rules);
void cp_change_free(CpChange *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpChange, cp_change_free)

/* Where disturbed launches left a size in doubt, makes its shift include them. */
void cp_change_count_disturbed(CpChange *change);

/* How many sizes from `first` on have its verdict. */
guint cp_change_stretch(const CpChange *change, guint first);

/* Whether a size has too little data for a verdict, yet looks too slow to let pass. */
gboolean cp_change_looks_slower(const CpChange *change, guint index);

/* The launches of each side that would probably decide a size with too little data. */
guint cp_change_launches_needed(const CpChange *change, guint index);

/* A shift as a change of time: +10 is 10% longer. */
double cp_change_percent(double shift);
