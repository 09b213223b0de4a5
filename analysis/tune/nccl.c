/* NCCL's variables, and the CSV file of its example tuner plugin. */
#include "config.h"

#include <math.h>

#include "analysis/outcome.h"
#include "analysis/sizes.h"
#include "analysis/tune/rules.h"

#define ALGO "env.NCCL_ALGO"
#define PROTO "env.NCCL_PROTO"

enum { SATURATING_BYTES = 1 << 30 };
enum { ALLREDUCE = 1, ALLGATHER = 2, REDUCE_SCATTER = 4, BROADCAST = 8, REDUCE = 16 };

/* The plugin reads a word that it does not know as allreduce, ring or simple. */
static const struct {
    const char *benchmark, *word;
    guint bit;
} collectives[] = {
    {"allreduce", "allreduce", ALLREDUCE},
    {"allgather", "allgather", ALLGATHER},
    {"reduce_scatter", "reducescatter", REDUCE_SCATTER},
    {"broadcast", "broadcast", BROADCAST},
    {"reduce", "reduce", REDUCE},
};

typedef struct {
    const char *name, *word;
    guint collectives;
    gboolean only_simple;
} Algorithm;

static const Algorithm algorithms[] = {
    {"Ring", "ring", ALLREDUCE | ALLGATHER | REDUCE_SCATTER | BROADCAST | REDUCE, FALSE},
    {"Tree", "tree", ALLREDUCE, FALSE},
    {"CollNetDirect", "collnet_direct", ALLREDUCE | ALLGATHER | REDUCE_SCATTER, TRUE},
    {"CollNetChain", "collnet_chain", ALLREDUCE, TRUE},
    {"NVLS", "nvls", ALLREDUCE | ALLGATHER | REDUCE_SCATTER, TRUE},
    {"NVLSTree", "nvls_tree", ALLREDUCE, TRUE},
    {"PAT", "pat", ALLGATHER | REDUCE_SCATTER, TRUE},
};

static const char *const protocols[] = {"simple", "ll", "ll128"};

/* A candidate, as the words of a row. */
typedef struct {
    const Algorithm *algorithm; /* NULL, as the next, if it is NCCL's choice or a list */
    const char *protocol;
    gint64 channels; /* 0 is NCCL's choice */
} Choice;

/* -1 for one that is made of sends and receives, and has no algorithms. */
static int collective_of(const CpCase *tuned)
{
    for (int i = 0; i < (int)G_N_ELEMENTS(collectives); i++)
        if (g_str_equal(collectives[i].benchmark, tuned->benchmark))
            return i;
    return -1;
}

static gboolean overrides(const CpLabel *setting)
{
    return g_str_equal(setting->name, ALGO) || g_str_equal(setting->name, PROTO) ||
           g_str_equal(setting->name, "env.NCCL_TUNER_CONFIG_FILE");
}

static gboolean ignores_size(G_GNUC_UNUSED const char *benchmark)
{
    return FALSE;
}

static gboolean is_word(const char *value, const char *word)
{
    return value && g_ascii_strcasecmp(value, word) == 0;
}

static Choice choice_of(const CpCase *tuned, const CpCandidate *candidate)
{
    Choice choice = {0};
    const char *algorithm = cp_labels_get(candidate->chosen, ALGO);
    const char *protocol = cp_labels_get(candidate->chosen, PROTO);
    if (!algorithm && collectives[MAX(collective_of(tuned), 0)].bit & (BROADCAST | REDUCE))
        algorithm = "Ring";
    for (gsize i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (is_word(algorithm, algorithms[i].name))
            choice.algorithm = &algorithms[i];
    if (!protocol && choice.algorithm && choice.algorithm->only_simple)
        protocol = protocols[0];
    for (gsize i = 0; i < G_N_ELEMENTS(protocols); i++)
        if (is_word(protocol, protocols[i]))
            choice.protocol = protocols[i];
    choice.channels =
        cp_labels_integer(candidate->chosen, "env.NCCL_MAX_CTAS",
                          cp_labels_integer(candidate->chosen, "env.NCCL_MAX_NCHANNELS", 0));
    return choice;
}

static void examine(const CpCase *tuned, CpCandidate *candidate, CpFindings *findings)
{
    Choice choice = choice_of(tuned, candidate);
    int collective = collective_of(tuned);
    guint forced =
        !!cp_labels_get(candidate->chosen, ALGO) + !!cp_labels_get(candidate->chosen, PROTO);
    const char *obstacle = NULL;
    if (forced && collective < 0)
        obstacle = "this collective has no algorithms or protocols";
    else if (choice.algorithm && collective >= 0 &&
             (!(choice.algorithm->collectives & collectives[collective].bit) ||
              (choice.algorithm->only_simple && choice.protocol != protocols[0])))
        obstacle = "NCCL has no such combination, and ran Ring in its place";
    else if (candidate->unchecked && is_word(choice.protocol, "ll128"))
        obstacle = "forcing LL128 can corrupt data, and the values were not checked";
    g_autofree char *settings = cp_labels_describe(candidate->chosen);
    if (obstacle)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unusable", tuned->title,
                        "%s: %s cannot win: %s.", tuned->title, settings, obstacle);
    candidate->barred |= obstacle != NULL;
    /* A row can lower the channel count, but cannot go past what the communicator set up. */
    candidate->fits_a_rule = collective >= 0 && choice.algorithm && choice.protocol &&
                             forced + (choice.channels > 0) == candidate->chosen->len;
}

static void write_rows(const CpCase *tuned, const GArray *rules, FILE *out)
{
    for (guint i = 0; i < rules->len; i++) {
        const CpRule *rule = &g_array_index(rules, CpRule, i);
        Choice choice = choice_of(tuned, rule->candidate);
        /* For channels, 0 is NCCL's choice. The plugin's own -1 would mean one channel. */
        fprintf(out,
                "%s,%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT ",%s,%s,%" G_GINT64_FORMAT
                ",%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT "\n",
                collectives[collective_of(tuned)].word, rule->from_bytes, rule->to_bytes,
                choice.algorithm->word, choice.protocol, choice.channels, tuned->nodes,
                tuned->ranks);
    }
}

/* LL, Tree or a few channels may win a short sweep, and halve the bandwidth beyond it. */
static gboolean stops_short(const CpCase *tuned)
{
    return cp_case_size(tuned, tuned->sizes->len - 1) < SATURATING_BYTES;
}

static void write_cover(const CpCase *tuned, FILE *out, CpFindings *findings)
{
    g_autoptr(GArray) rules = cp_rules_covering(tuned);
    if (rules->len > 0) {
        CpRule *last = &g_array_index(rules, CpRule, rules->len - 1);
        if (cp_case_size(tuned, last->last) < SATURATING_BYTES)
            last->to_bytes = cp_case_size(tuned, last->last);
    }
    write_rows(tuned, rules, out);
    g_auto(CpSizeList) list = {0};
    for (guint i = 0; i < rules->len; i++) {
        const CpRule *rule = &g_array_index(rules, CpRule, i);
        for (guint s = rule->first; s <= rule->last; s++)
            cp_size_list_offer(&list, cp_case_size(tuned, s),
                               rule->candidate->standings[s] == CP_STANDING_LOSES);
    }
    g_autofree char *sizes = cp_size_list_describe(&list);
    if (sizes)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "slower_without_rule", tuned->title,
                        "%s, %s: the file has to name a setting, and the best one measured is "
                        "slower than the default; see --patched-tuner.",
                        tuned->title, sizes);
}

/* Returns whether there was a winner. */
static gboolean write_csv(const GPtrArray *cases, gboolean patched, FILE *out, CpFindings *findings)
{
    fputs("# For NCCL's example tuner, written by commsperf tune. The first usable match wins.\n"
          "# collective,min_bytes,max_bytes,algorithm,protocol,channels,nodes,ranks\n",
          out);
    guint winners = 0;
    for (guint i = 0; i < cases->len; i++) {
        g_autoptr(GArray) rules = cp_rules_of_winners(&cp_nccl, cases->pdata[i]);
        write_rows(cases->pdata[i], rules, out);
        winners += rules->len;
    }
    if (patched)
        return winners > 0;
    fputs("# The plugin runs a call that no row matches on one channel. So other sizes get the\n"
          "# best setting that was measured,\n",
          out);
    for (guint i = 0; i < cases->len; i++)
        write_cover(cases->pdata[i], out, findings);
    fputs("# and larger sizes, other collectives and other scales get a ring, which was not "
          "measured.\n",
          out);
    for (gsize i = 0; i < G_N_ELEMENTS(collectives); i++)
        fprintf(out, "%s,0,262143,ring,ll,0,-1,-1\n%s,0,%" G_GINT64_FORMAT ",ring,simple,0,-1,-1\n",
                collectives[i].word, collectives[i].word, G_MAXINT64);
    if (winners > 0)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unmeasured_rows", "tuner",
                        "The example tuner cannot leave a call to NCCL, so the file forces Ring on "
                        "the collectives, scales and large sizes that were not swept. Sweep all "
                        "that you use, or see --patched-tuner.");
    return winners > 0;
}

static gboolean sets_only_algorithm(const CpLabels *chosen)
{
    return chosen->len == 1 && cp_labels_get(chosen, ALGO);
}

/* The mean shift of exporting `chosen`; NAN unless it wins somewhere and does harm nowhere. An
 * algorithm alone can be given to one collective, but any other variable holds for all. */
static double judge_export(const GPtrArray *cases, const CpCase *found_in, const CpLabels *chosen)
{
    guint forced = !!cp_labels_get(chosen, ALGO) + !!cp_labels_get(chosen, PROTO);
    double sum = 0;
    gboolean wins = FALSE;
    for (guint i = 0; i < cases->len; i++) {
        const CpCase *tuned = cases->pdata[i];
        if ((sets_only_algorithm(chosen) && tuned->benchmark != found_in->benchmark) ||
            (forced == chosen->len && collective_of(tuned) < 0))
            continue;
        const CpCandidate *candidate = g_hash_table_lookup(tuned->by_chosen, chosen);
        if (!candidate)
            return NAN;
        sum += cp_candidate_overall(tuned, candidate);
        wins |= cp_candidate_has(tuned, candidate, CP_STANDING_WINS);
    }
    return wins ? sum / cases->len : NAN;
}

/* Naming the collectives keeps the others from failing on an algorithm that they lack. */
static char *scope_algorithm(const GPtrArray *cases, const CpCase *found_in, const CpLabels *chosen)
{
    const char *algorithm = cp_labels_get(chosen, ALGO);
    if (strchr(algorithm, ':'))
        return g_strdup(algorithm);
    GString *text = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(algorithms); i++)
        g_string_append_printf(text, "%s%s", i ? "," : "", algorithms[i].name);
    for (guint i = 0; i < cases->len; i++) {
        const CpCase *tuned = cases->pdata[i];
        gboolean is_new =
            i == 0 || tuned->benchmark != ((const CpCase *)cases->pdata[i - 1])->benchmark;
        if (is_new && collective_of(tuned) >= 0 &&
            (!sets_only_algorithm(chosen) || tuned->benchmark == found_in->benchmark))
            g_string_append_printf(text, ";%s:%s", collectives[collective_of(tuned)].word,
                                   algorithm);
    }
    return g_string_free(text, FALSE);
}

static void warn_of_reach(const GPtrArray *cases, const CpLabels *exported, CpFindings *findings)
{
    guint swept = 0;
    gboolean is_short = FALSE;
    for (guint i = 0; i < cases->len; i++) {
        int collective = collective_of(cases->pdata[i]);
        swept |= collective < 0 ? 0 : collectives[collective].bit;
        is_short |= stops_short(cases->pdata[i]);
    }
    if (is_short)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unmeasured_sizes", "variables",
                        "The variables hold at every size, but the sweep ends under 1 GiB. Larger "
                        "calls may be much slower with them.");
    if (!sets_only_algorithm(exported) && swept + 1 != 1U << G_N_ELEMENTS(collectives))
        cp_findings_add(findings, CP_SEVERITY_WARNING, "unmeasured_collectives", "variables",
                        "The variables also reach the collectives that were not swept, which may "
                        "be slower with them.");
}

static void choose_exports(const GPtrArray *cases, CpFields *variables, CpFindings *findings)
{
    const CpCase *found_in = NULL;
    const CpLabels *best = NULL;
    double best_shift = 0;
    g_autoptr(GHashTable) judged = g_hash_table_new(cp_labels_hash, cp_labels_equal);
    for (guint i = 0; i < cases->len; i++) {
        const CpCase *tuned = cases->pdata[i];
        if (i > 0 && tuned->benchmark != ((const CpCase *)cases->pdata[i - 1])->benchmark)
            g_hash_table_remove_all(judged);
        for (guint c = 0; c < tuned->candidates->len; c++) {
            CpLabels *chosen = ((const CpCandidate *)tuned->candidates->pdata[c])->chosen;
            double shift =
                g_hash_table_add(judged, chosen) ? judge_export(cases, tuned, chosen) : NAN;
            if (shift < best_shift) {
                found_in = tuned;
                best = chosen;
                best_shift = shift;
            }
        }
    }
    if (!best)
        return;
    for (guint i = 0; i < best->len; i++) {
        const CpLabel *setting = cp_labels_at(best, i);
        g_autofree char *scoped =
            g_str_equal(setting->name, ALGO) ? scope_algorithm(cases, found_in, best) : NULL;
        cp_fields_set(variables, cp_labels_short_name(setting->name),
                      scoped ? scoped : setting->value);
    }
    warn_of_reach(cases, best, findings);
    g_autofree char *settings = cp_labels_describe(best);
    CpFinding *finding = cp_findings_add(
        findings, CP_SEVERITY_NOTE, "export", settings,
        "Without the tuner, the best setting that is nowhere slower is %s: %+.1f%% in time on "
        "average over all that was swept.",
        settings, cp_change_percent(best_shift));
    cp_json_set_real(finding->facts, "change_percent", cp_change_percent(best_shift));
}

static void write_tuning(const GPtrArray *cases, const CpTuneOptions *options, FILE *out,
                         CpFields *variables, CpFindings *findings)
{
    gboolean has_winners = write_csv(cases, options->patched_tuner, out, findings);
    if (has_winners && options->tuner_plugin) {
        cp_fields_set(variables, "NCCL_TUNER_PLUGIN", options->tuner_plugin);
        cp_fields_set(variables, "NCCL_TUNER_CONFIG_FILE", options->path);
        cp_fields_set(variables, "NCCL_ALGO", "");
        cp_fields_set(variables, "NCCL_PROTO", "");
        return;
    }
    choose_exports(cases, variables, findings);
    if (has_winners)
        cp_findings_add(findings, CP_SEVERITY_WARNING, "no_plugin", "tuner",
                        "The rules by size need NCCL's example tuner: build it, and name it with "
                        "--tuner-plugin. Until then the variables do not load the file.");
}

const CpLibrary cp_nccl = {
    .name = "nccl",
    .prefix = "env.NCCL_",
    .testset = "tune-nccl",
    .counts_nodes = TRUE,
    .overrides = overrides,
    .ignores_size = ignores_size,
    .examine = examine,
    .write = write_tuning,
};
