/* Gathers what the sources of a diagnosis have to say, into one finding for each subject. */
#pragma once
#include "analysis/finding.h"
#include "results/set.h"

typedef struct CpEvidence CpEvidence;

CpEvidence *cp_evidence_new(void);
void cp_evidence_free(CpEvidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpEvidence, cp_evidence_free)

/* Adds a clause about a subject, whose severity is the highest of its clauses'. Returns the
 * subject's facts, for the caller to add to; "exclude" there is a host list that avoids it. */
json_t *cp_evidence_add(CpEvidence *evidence, CpSeverity severity, const char *kind,
                        const char *subject, const char *format, ...) G_GNUC_PRINTF(5, 6);

/* Starts the clauses from now on with `source`, which is borrowed; NULL ends that. */
void cp_evidence_set_source(CpEvidence *evidence, const char *source);

/* Adds a name to the array `key` of `facts`; the finding will have it once. */
void cp_evidence_list(json_t *facts, const char *key, const char *name);

/* A slowdown of this many tolerances does not pass, however thin the evidence. */
enum { CP_EVIDENCE_GLARING = 4 };

/* Marks a warning as one that must not pass: something looks slow, or went unjudged. Returns
 * `facts`. */
json_t *cp_evidence_leave_open(json_t *facts);

/* Records how much slower a speed is than the `healthy` one (both logarithms); the worst stays. */
void cp_evidence_slowdown(json_t *facts, double speed, double healthy);
double cp_evidence_percent_slower(double speed, double healthy);

/* Whether the run's ranks competed for cores, so that its figures say little of the hardware. */
gboolean cp_evidence_is_disturbed(const CpRun *run);

/* The worst first. */
void cp_evidence_conclude(const CpEvidence *evidence, CpFindings *findings);

/* The sources. The first two return whether they had enough to single a part out.
 * `tolerance` is the logarithm of the ratio of speeds that is too small to matter.
 * `crowded` says that nodes share their cores, which a run on one of them cannot see. */
gboolean cp_evidence_from_pairs(CpEvidence *evidence, const CpRun *run, double tolerance);
gboolean cp_evidence_from_peers(CpEvidence *evidence, const GPtrArray *runs, double tolerance,
                                gboolean crowded);
void cp_evidence_from_failures(CpEvidence *evidence, const GPtrArray *runs);
void cp_evidence_from_facts(CpEvidence *evidence, const GPtrArray *nodes);
