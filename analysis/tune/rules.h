/* Which candidate serves which sizes. */
#pragma once
#include "analysis/tune/library.h"

/* The winners, as CpRule by rising size. Between two measured sizes, a rule ends halfway on a log
 * scale; outside the measured sizes there is none. Empty if the toll reaches the tolerance. */
GArray *cp_rules_of_winners(const CpLibrary *library, const CpCase *tuned);

/* The worst shift that looking up the winners' rules would cause at the sizes without one. */
double cp_rules_toll(const CpLibrary *library, const CpCase *tuned);

/* The same for the least bad candidates, from size 0 on without end, for a file that must cover
 * every size. Empty if no candidate fits a rule. */
GArray *cp_rules_covering(const CpCase *tuned);

/* Whether one of the rules holds the measured size with that index. */
gboolean cp_rules_cover(const GArray *rules, guint size);

/* The mean shift over all sizes, or NAN unless the candidate does harm at none. */
double cp_candidate_overall(const CpCase *tuned, const CpCandidate *candidate);

gboolean cp_candidate_has(const CpCase *tuned, const CpCandidate *candidate, CpStanding standing);
