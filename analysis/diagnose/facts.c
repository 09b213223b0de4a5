/* Evidence from what a job found on its nodes: see nodes/HOST.txt in docs/tarball.md. */
#include "config.h"
#include "analysis/diagnose/evidence.h"

static const char before[] = "before.", after[] = "after.";

/* Readings that differ between healthy nodes, or that judge_reading looks at by themselves. */
static const char *const unequal[] = {"*_mhz",       "*.temperature_c", "*.errors.*", "*.throttle",
                                      "*.processes", "excluded",        NULL};

/* A node that differs in one of these is a suspect; any other difference is only pointed out. */
static const char *const decisive[] = {
    "*.rate",    "*.state",    "*.pcie_width",    "*count", "*.model", "*.driver",
    "*_version", "*.firmware", "*.power_limit_w", "nccl.*", NULL};

/* Counters that move only when something is broken; others also move with heavy traffic. */
static const char *const grave[] = {"*.link_downed", "*.ecc_uncorrected", NULL};

static gboolean matches(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, name))
            return TRUE;
    return FALSE;
}

static void judge_reading(CpEvidence *evidence, const CpNode *node, const CpField *fact)
{
    gboolean is_after = g_str_has_prefix(fact->name, after);
    if (!is_after && !g_str_has_prefix(fact->name, before))
        return;
    const char *name = strchr(fact->name, '.') + 1;
    const char *when = is_after ? "after" : "before";
    g_autofree char *earlier_name = g_strconcat(before, name, NULL);
    const char *earlier = cp_fields_get(node->facts, earlier_name);

    if (is_after && strstr(name, ".errors.") && earlier && strcmp(earlier, fact->value) != 0) {
        json_t *facts = cp_evidence_add(
            evidence, matches(grave, name) ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING, "node",
            node->host, "%s moved from %s to %s during the job", name, earlier, fact->value);
        cp_evidence_list(facts, "counters", name);
    } else if (g_str_has_suffix(name, ".throttle") && strcmp(fact->value, "none") != 0) {
        cp_evidence_add(evidence, CP_SEVERITY_WARNING, "node", node->host, "%s was %s %s the runs",
                        name, fact->value, when);
    } else if (strcmp(name, "gpu.processes") == 0 && strcmp(fact->value, "0") != 0) {
        cp_evidence_add(evidence, CP_SEVERITY_WARNING, "node", node->host,
                        "%s other processes were on its GPUs %s the runs", fact->value, when);
    }
}

static const char *value_on(const CpNode *node, const char *name)
{
    const char *value = cp_fields_get(node->facts, name);
    return value ? value : "absent";
}

/* The value that more than half of the nodes have, or NULL. */
static const char *majority_value(const GPtrArray *nodes, const char *name, guint *holders)
{
    const char *candidate = NULL;
    for (guint i = 0, lead = 0; i < nodes->len; i++) {
        const char *value = value_on(nodes->pdata[i], name);
        candidate = lead == 0 ? value : candidate;
        lead = g_strcmp0(value, candidate) == 0 ? lead + 1 : lead - 1;
    }
    *holders = 0;
    for (guint i = 0; i < nodes->len; i++)
        *holders += g_strcmp0(value_on(nodes->pdata[i], name), candidate) == 0;
    return 2 * *holders > nodes->len ? candidate : NULL;
}

static void compare_fact(CpEvidence *evidence, const GPtrArray *nodes, const char *name)
{
    guint holders;
    const char *usual = majority_value(nodes, name, &holders);
    const CpNode *first = nodes->pdata[0];
    for (guint i = 0; i < nodes->len && holders < nodes->len; i++) {
        const CpNode *node = nodes->pdata[i];
        const char *value = value_on(node, name);
        if (usual && strcmp(value, usual) != 0) {
            json_t *facts = cp_evidence_add(
                evidence, matches(decisive, name) ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING,
                "node", node->host, "%s is %s, but %s on %u other nodes", name, value, usual,
                holders);
            cp_evidence_list(facts, "differs", name);
        } else if (!usual && strcmp(value, value_on(first, name)) != 0) {
            cp_evidence_add(evidence, CP_SEVERITY_WARNING, "difference", name,
                            "%s on %s, but %s on %s, and no value has a majority",
                            value_on(first, name), first->host, value, node->host);
            return;
        }
    }
}

static void compare_nodes(CpEvidence *evidence, const GPtrArray *nodes)
{
    g_autoptr(GHashTable) compared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) finished = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++) {
        const CpFields *facts = ((const CpNode *)nodes->pdata[i])->facts;
        for (guint f = 0; f < facts->len; f++) {
            if (g_str_has_prefix(cp_fields_at(facts, f)->name, after)) {
                g_ptr_array_add(finished, nodes->pdata[i]);
                break;
            }
        }
    }
    for (guint i = 0; i < nodes->len; i++) {
        const CpFields *facts = ((const CpNode *)nodes->pdata[i])->facts;
        for (guint f = 0; f < facts->len; f++) {
            char *name = cp_fields_at(facts, f)->name;
            if (g_hash_table_add(compared, name) && !matches(unequal, name))
                compare_fact(evidence, g_str_has_prefix(name, after) ? finished : nodes, name);
        }
    }
}

void cp_evidence_from_facts(CpEvidence *evidence, const GPtrArray *nodes)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++) {
        CpNode *node = nodes->pdata[i];
        for (guint f = 0; f < node->facts->len; f++)
            judge_reading(evidence, node, cp_fields_at(node->facts, f));
        const char *excluded = cp_fields_get(node->facts, "excluded");
        if (excluded) {
            cp_evidence_add(evidence, CP_SEVERITY_FAILURE, "node", node->host,
                            "the job went on without it");
            continue;
        }
        char *name = node->job ? node->job : "";
        if (!g_hash_table_contains(by_name, name)) {
            g_ptr_array_add(jobs, g_ptr_array_new());
            g_hash_table_insert(by_name, name, jobs->pdata[jobs->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_name, name), node);
    }
    for (guint i = 0; i < jobs->len; i++)
        compare_nodes(evidence, jobs->pdata[i]);
}
