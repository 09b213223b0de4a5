#include "config.h"
#include "analysis/tune/rules.h"

#include <math.h>

#include "core/stats.h"

gboolean cp_candidate_has(const CpCase *tuned, const CpCandidate *candidate, CpStanding standing)
{
    for (guint s = 0; s < tuned->sizes->len; s++)
        if (candidate->standings[s] == standing)
            return TRUE;
    return FALSE;
}

double cp_candidate_overall(const CpCase *tuned, const CpCandidate *candidate)
{
    for (guint s = 0; s < tuned->sizes->len; s++)
        if (candidate->barred || candidate->standings[s] < CP_STANDING_HARMLESS)
            return NAN;
    return cp_stats_mean(candidate->shifts, tuned->sizes->len);
}

/* Among near equals, the one that already serves the size before wins, and then the simplest. */
static const CpCandidate *best_at(const CpCase *tuned, guint size, CpStanding least,
                                  const CpCandidate *previous)
{
    const CpCandidate *best = NULL;
    double best_score = INFINITY;
    for (guint i = 0; i < tuned->candidates->len; i++) {
        const CpCandidate *candidate = tuned->candidates->pdata[i];
        double handicap = candidate->chosen->len / 4.0 - (candidate == previous) / 2.0;
        double score = candidate->shifts[size] + handicap * tuned->tolerance;
        if (!candidate->barred && candidate->fits_a_rule && candidate->standings[size] >= least &&
            score < best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

/* The first byte count that is nearer to this size than to the one before. */
static gint64 boundary_before(const CpCase *tuned, guint size)
{
    gint64 below = cp_case_size(tuned, size - 1), above = cp_case_size(tuned, size);
    double middle = ceil(sqrt((double)below * (double)above));
    return middle >= (double)above ? above : MAX((gint64)middle, below + 1);
}

static GArray *rules_of(const CpCase *tuned, CpStanding least)
{
    GArray *rules = g_array_new(FALSE, FALSE, sizeof(CpRule));
    const CpCandidate *previous = NULL;
    for (guint s = 0; s < tuned->sizes->len; s++) {
        const CpCandidate *best = best_at(tuned, s, least, previous);
        if (best && best != previous) {
            CpRule rule = {.from_bytes = s > 0 ? boundary_before(tuned, s) : cp_case_size(tuned, s),
                           .first = s,
                           .candidate = best};
            g_array_append_val(rules, rule);
        }
        previous = best;
        if (!best)
            continue;
        CpRule *rule = &g_array_index(rules, CpRule, rules->len - 1);
        rule->last = s;
        rule->to_bytes =
            s + 1 < tuned->sizes->len ? boundary_before(tuned, s + 1) - 1 : cp_case_size(tuned, s);
        rule->shift += (best->shifts[s] - rule->shift) / (s - rule->first + 1);
    }
    return rules;
}

static GArray *rule_for_all_sizes(const CpCase *tuned)
{
    CpRule rule = {.to_bytes = G_MAXINT64, .last = tuned->sizes->len - 1};
    for (guint i = 0; i < tuned->candidates->len; i++) {
        const CpCandidate *candidate = tuned->candidates->pdata[i];
        double shift = cp_candidate_overall(tuned, candidate);
        if (candidate->fits_a_rule && shift < rule.shift &&
            cp_candidate_has(tuned, candidate, CP_STANDING_WINS)) {
            rule.candidate = candidate;
            rule.shift = shift;
        }
    }
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof rule), &rule, !!rule.candidate);
}

static GArray *winners_of(const CpLibrary *library, const CpCase *tuned)
{
    return library->ignores_size(tuned->benchmark) ? rule_for_all_sizes(tuned)
                                                   : rules_of(tuned, CP_STANDING_WINS);
}

double cp_rules_toll(const CpLibrary *library, const CpCase *tuned)
{
    g_autoptr(GArray) rules = winners_of(library, tuned);
    double toll = 0;
    for (guint s = 0; rules->len > 0 && s < tuned->sizes->len; s++)
        if (!cp_rules_cover(rules, s))
            toll = fmax(toll, log1p(library->lookup_us / tuned->default_us[s]));
    return toll;
}

GArray *cp_rules_of_winners(const CpLibrary *library, const CpCase *tuned)
{
    GArray *rules = winners_of(library, tuned);
    return cp_rules_toll(library, tuned) < tuned->tolerance ? rules : g_array_set_size(rules, 0);
}

GArray *cp_rules_covering(const CpCase *tuned)
{
    GArray *rules = rules_of(tuned, CP_STANDING_LOSES);
    CpRule *rule = (CpRule *)rules->data;
    for (guint i = 0; i < rules->len; i++) {
        rule[i].from_bytes = i > 0 ? rule[i - 1].to_bytes + 1 : 0;
        rule[i].to_bytes = i + 1 < rules->len ? rule[i].to_bytes : G_MAXINT64;
    }
    return rules;
}

gboolean cp_rules_cover(const GArray *rules, guint size)
{
    for (guint i = 0; i < rules->len; i++)
        if (size <= g_array_index(rules, CpRule, i).last)
            return size >= g_array_index(rules, CpRule, i).first;
    return FALSE;
}
