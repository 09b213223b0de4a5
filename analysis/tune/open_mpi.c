/* The dynamic rules file of Open MPI's coll/tuned, in the form that 4.1 and 5 both read. */
#include "config.h"

#include "analysis/sizes.h"
#include "analysis/tune/rules.h"

#define COMPONENTS "env.OMPI_MCA_coll"
#define TUNED COMPONENTS "_tuned_"
#define DYNAMIC TUNED "use_dynamic_rules"
#define FILE_NAME TUNED "dynamic_rules_filename"

/* What a forced chain uses unless told otherwise. A rule's 0 would mean a single chain. */
enum { DEFAULT_CHAIN_FANOUT = 4 };

typedef struct {
    const char *benchmark, *name;
    int id;
    /* Barrier and alltoallv have no size. Gather and scatter take theirs from the send count, which
     * is void on some ranks, so rules by size would let the ranks of one call disagree. */
    gboolean ignores_size;
    const char *algorithms[10]; /* numbered from 1 */
} Collective;

static const Collective collectives[] = {
    {"allgather",
     "allgather",
     0,
     FALSE,
     {"linear", "bruck", "recursive_doubling", "ring", "neighbor", "two_proc", "sparbit"}},
    {"allreduce",
     "allreduce",
     2,
     FALSE,
     {"basic_linear", "nonoverlapping", "recursive_doubling", "ring", "segmented_ring",
      "rabenseifner"}},
    {"alltoall",
     "alltoall",
     3,
     FALSE,
     {"linear", "pairwise", "modified_bruck", "linear_sync", "two_proc"}},
    {"alltoallv", "alltoallv", 4, TRUE, {"basic_linear", "pairwise"}},
    {"barrier",
     "barrier",
     6,
     TRUE,
     {"linear", "double_ring", "recursive_doubling", "bruck", "two_proc", "tree"}},
    {"broadcast",
     "bcast",
     7,
     FALSE,
     {"basic_linear", "chain", "pipeline", "split_binary_tree", "binary_tree", "binomial",
      "knomial", "scatter_allgather", "scatter_allgather_ring"}},
    {"gather", "gather", 9, TRUE, {"basic_linear", "binomial", "linear_sync"}},
    {"reduce",
     "reduce",
     11,
     FALSE,
     {"linear", "chain", "pipeline", "binary", "binomial", "in-order_binary", "rabenseifner"}},
    {"reduce_scatter",
     "reduce_scatter",
     12,
     FALSE,
     {"non-overlapping", "recursive_halving", "ring", "butterfly"}},
    {"reduce_scatter",
     "reduce_scatter_block",
     13,
     FALSE,
     {"basic_linear", "recursive_doubling", "recursive_halving", "butterfly"}},
    {"scatter", "scatter", 15, TRUE, {"basic_linear", "binomial", "linear_nb"}},
};

/* A candidate, as the numbers of a rule. */
typedef struct {
    const Collective *collective;
    gint64 algorithm, fanout, segment_bytes; /* algorithm 0 is the built-in choice */
    guint settings_used;
} Choice;

static gboolean overrides(const CpLabel *setting)
{
    return g_str_equal(setting->name, FILE_NAME) ||
           (g_str_has_suffix(setting->name, "_algorithm") && !g_str_equal(setting->value, "0") &&
            !g_str_equal(setting->value, "ignore"));
}

static gboolean ignores_size(const char *benchmark)
{
    for (gsize i = 0; i < G_N_ELEMENTS(collectives); i++)
        if (g_str_equal(collectives[i].benchmark, benchmark))
            return collectives[i].ignores_size;
    return FALSE;
}

/* -1 if the setting is there, but names nothing that Open MPI knows. */
static gint64 take(Choice *choice, const CpCandidate *candidate, const char *suffix,
                   const char *const *names, gint64 otherwise)
{
    g_autofree char *name =
        g_strconcat(TUNED, choice->collective->name, "_algorithm", suffix, NULL);
    const char *value = cp_labels_get(candidate->settings, name);
    choice->settings_used += cp_labels_get(candidate->chosen, name) != NULL;
    if (!value)
        return otherwise;
    gint64 count = names ? g_strv_length((char **)names) : G_MAXINT;
    for (gint64 i = 0; names && i < count; i++)
        if (g_ascii_strcasecmp(names[i], value) == 0)
            return i + 1;
    /* As Open MPI reads numbers: any base, and a binary suffix. */
    char *end;
    gint64 number = g_ascii_strtoll(value, &end, 0);
    const char *units = "kmg",
               *unit = *end && !end[1] ? strchr(units, g_ascii_tolower(*end)) : NULL;
    if (end == value || (*end && !unit) || number < 0 || number > count)
        return -1;
    number <<= unit ? 10 * (unit - units + 1) : 0;
    return number <= count ? number : -1;
}

static Choice choice_of(const CpCase *tuned, const CpCandidate *candidate)
{
    for (const Collective *c = collectives; c < collectives + G_N_ELEMENTS(collectives); c++) {
        Choice choice = {.collective = c};
        if (g_str_equal(c->benchmark, tuned->benchmark))
            choice.algorithm = take(&choice, candidate, "", c->algorithms, 0);
        if (choice.algorithm == 0)
            continue;
        gboolean chains =
            choice.algorithm > 0 && g_str_equal(c->algorithms[choice.algorithm - 1], "chain");
        choice.fanout =
            take(&choice, candidate, "_chain_fanout", NULL, chains ? DEFAULT_CHAIN_FANOUT : 0);
        choice.segment_bytes = take(&choice, candidate, "_segmentsize", NULL, 0);
        return choice;
    }
    return (Choice){0};
}

static const char *variable_of(const CpCase *tuned, const CpCandidate *candidate, const char *name)
{
    const char *own = cp_labels_get(candidate->settings, name);
    g_autofree char *inherited = g_strconcat("info.", name, NULL);
    return own ? own : cp_labels_get(tuned->plain, inherited);
}

static const char *find_obstacle(const CpCase *tuned, const CpCandidate *candidate,
                                 const Choice *choice)
{
    static const char *const off[] = {"0", "false", "no", "disabled", NULL};
    const char *dynamic = variable_of(tuned, candidate, DYNAMIC);
    if (!dynamic || g_strv_contains(off, dynamic))
        return "Open MPI ignores it without OMPI_MCA_coll_tuned_use_dynamic_rules=1";
    if (variable_of(tuned, candidate, FILE_NAME))
        return "a rules file was in force, and may have overridden it";
    if (choice->algorithm < 0 || choice->fanout < 0 || choice->segment_bytes < 0)
        return "it has a value that Open MPI 4.1 and 5 do not know";
    guint used = choice->settings_used + !!cp_labels_get(candidate->chosen, DYNAMIC) +
                 !!cp_labels_get(candidate->chosen, COMPONENTS);
    return used < candidate->chosen->len ? "a rules file cannot hold all of that" : NULL;
}

static void examine(const CpCase *tuned, CpCandidate *candidate, CpFindings *findings)
{
    Choice choice = choice_of(tuned, candidate);
    const char *obstacle = choice.collective ? find_obstacle(tuned, candidate, &choice) : NULL;
    candidate->fits_a_rule = choice.collective && !obstacle;
    g_autofree char *settings = cp_labels_describe(candidate->chosen);
    if (obstacle)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unusable", tuned->title,
                        "%s: %s cannot win: %s.", tuned->title, settings, obstacle);
}

#define BUILT_IN " 0 0 0\n"

/* Appends the block of one communicator size, unless none of its rules is for that collective. */
static gboolean append_block(GString *text, const Collective *collective, const CpCase *tuned,
                             const GArray *rules)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    guint count = 0;
    guint64 next_bytes = 0;
    for (guint i = 0; i < rules->len; i++) {
        const CpRule *rule = &g_array_index(rules, CpRule, i);
        Choice choice = choice_of(tuned, rule->candidate);
        if (choice.collective != collective)
            continue;
        if ((guint64)rule->from_bytes > next_bytes) {
            g_string_append_printf(lines, "%" G_GUINT64_FORMAT BUILT_IN, next_bytes);
            count++;
        }
        g_string_append_printf(lines, "%" G_GINT64_FORMAT " %d %d %d # %s\n", rule->from_bytes,
                               (int)choice.algorithm, (int)choice.fanout, (int)choice.segment_bytes,
                               collective->algorithms[choice.algorithm - 1]);
        count++;
        next_bytes = (guint64)rule->to_bytes + 1;
    }
    if (count == 0)
        return FALSE;
    if (next_bytes <= G_MAXINT64) {
        g_string_append_printf(lines, "%" G_GUINT64_FORMAT BUILT_IN, next_bytes);
        count++;
    }
    g_string_append_printf(text, "%" G_GINT64_FORMAT " %u # ranks, rules\n%s", tuned->ranks, count,
                           lines->str);
    return TRUE;
}

static void append_fence(GString *text, gint64 ranks)
{
    g_string_append_printf(text, "%" G_GINT64_FORMAT " 1 # not measured\n0" BUILT_IN, ranks);
}

/* A block also serves all larger communicators, and the first all smaller ones: hence fences. */
static gboolean append_collective(GString *text, const Collective *collective,
                                  const GPtrArray *cases)
{
    g_autoptr(GString) blocks = g_string_new(NULL);
    guint count = 0;
    gint64 next_ranks = 1;
    for (guint i = 0; i < cases->len; i++) {
        const CpCase *tuned = cases->pdata[i];
        g_autoptr(GArray) rules = cp_rules_of_winners(&cp_open_mpi, tuned);
        g_autoptr(GString) block = g_string_new(NULL);
        if (!append_block(block, collective, tuned, rules))
            continue;
        if (tuned->ranks > next_ranks)
            append_fence(blocks, next_ranks);
        g_string_append(blocks, block->str);
        count += 1 + (tuned->ranks > next_ranks);
        next_ranks = tuned->ranks + 1;
    }
    if (count == 0)
        return FALSE;
    append_fence(blocks, next_ranks);
    g_string_append_printf(text, "%d # %s\n%u # communicator sizes\n%s", collective->id,
                           collective->name, count + 1, blocks->str);
    return TRUE;
}

/* Rules only count once the components above coll/tuned are off, and those may have been faster. */
static void warn_of_fallback(const CpCase *tuned, const char *components, CpFindings *findings)
{
    g_autoptr(GArray) rules = cp_rules_of_winners(&cp_open_mpi, tuned);
    for (guint i = 0; i < tuned->candidates->len; i++) {
        const CpCandidate *candidate = tuned->candidates->pdata[i];
        if (cp_labels_get(candidate->chosen, COMPONENTS) != components ||
            choice_of(tuned, candidate).collective)
            continue;
        g_auto(CpSizeList) list = {0};
        for (guint s = 0; s < tuned->sizes->len; s++)
            cp_size_list_offer(&list, cp_case_size(tuned, s),
                               candidate->standings[s] == CP_STANDING_LOSES &&
                                   !cp_rules_cover(rules, s));
        g_autofree char *sizes = cp_size_list_describe(&list);
        if (sizes)
            cp_findings_add(findings, CP_SEVERITY_WARNING, "slower_without_rule", tuned->title,
                            "%s, %s: OMPI_MCA_coll=%s, which the rules need, is slower than the "
                            "default.",
                            tuned->title, sizes, components);
    }
}

static const char *components_of_winners(const GPtrArray *cases)
{
    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(GArray) rules = cp_rules_of_winners(&cp_open_mpi, cases->pdata[i]);
        for (guint r = 0; r < rules->len; r++) {
            const char *components =
                cp_labels_get(g_array_index(rules, CpRule, r).candidate->settings, COMPONENTS);
            if (components)
                return components;
        }
    }
    return NULL;
}

static void write_rules(const GPtrArray *cases, const CpTuneOptions *options, FILE *out,
                        CpFields *variables, CpFindings *findings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(collectives); i++)
        count += append_collective(text, &collectives[i], cases);
    fprintf(out,
            "# Open MPI coll/tuned rules, written by commsperf tune. A rule is: from bytes,\n"
            "# algorithm (0 leaves the choice to Open MPI), fan-out, segment bytes.\n"
            "%u # collectives\n%s",
            count, text->str);
    if (count == 0)
        return;
    const char *components = components_of_winners(cases);
    cp_fields_set(variables, cp_labels_short_name(COMPONENTS), components);
    cp_fields_set(variables, cp_labels_short_name(DYNAMIC), "1");
    cp_fields_set(variables, cp_labels_short_name(FILE_NAME), options->path);
    for (guint i = 0; components && i < cases->len; i++)
        warn_of_fallback(cases->pdata[i], components, findings);
}

const CpLibrary cp_open_mpi = {
    .name = "mpi",
    .prefix = COMPONENTS,
    .testset = "tune-mpi",
    .lookup_us = 0.006,
    .overrides = overrides,
    .ignores_size = ignores_size,
    .examine = examine,
    .write = write_rules,
};
