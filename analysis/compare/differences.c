#include "config.h"
#include "analysis/compare/differences.h"

#include "analysis/hostset.h"
#include "analysis/runs.h"

enum { VALUES_SHOWN = 4 };

/* Every value that one side has of every fact: name -> a set of texts. */
typedef GHashTable Facts;

static void note_fact(Facts *facts, const char *name, const char *value)
{
    if (!value)
        return;
    GHashTable *values = g_hash_table_lookup(facts, name);
    if (!values) {
        values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(facts, g_strdup(name), values);
    }
    if (!g_hash_table_contains(values, value))
        g_hash_table_add(values, g_strdup(value));
}

static void note_run(Facts *facts, const CpRun *run)
{
    static const char *const ignored[] = {"param.record", "param.log", "param.output_file", NULL};
    note_fact(facts, "hosts", run->hosts);
    note_fact(facts, "system", run->system);
    note_fact(facts, "tool", run->tool);
    note_fact(facts, "backend", run->backend);
    for (guint i = 0; i < run->fields->len; i++) {
        const CpField *field = cp_fields_at(run->fields, i);
        if (cp_dimension_of(field->name) != CP_DIMENSION_NONE ||
            (g_str_has_prefix(field->name, "param.") && !g_strv_contains(ignored, field->name)))
            note_fact(facts, field->name, field->value);
    }
}

static void note_node(Facts *facts, const CpNode *node)
{
    for (guint i = 0; i < node->facts->len; i++) {
        const CpField *fact = cp_fields_at(node->facts, i);
        g_autofree char *name = g_strconcat("node.", fact->name, NULL);
        if (!g_str_has_prefix(fact->name, "before.") && !g_str_has_prefix(fact->name, "after."))
            note_fact(facts, name, fact->value);
    }
}

static Facts *facts_of(const CpResults *results, gboolean with_nodes)
{
    Facts *facts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < results->runs->len; i++)
        note_run(facts, results->runs->pdata[i]);
    for (guint i = 0; with_nodes && i < results->nodes->len; i++)
        note_node(facts, results->nodes->pdata[i]);
    return facts;
}

/* Borrowed from `set`, which may be NULL. The caller frees only the array. */
static const char **sorted_keys(GHashTable *set)
{
    guint count = 0;
    const char **keys =
        set ? (const char **)g_hash_table_get_keys_as_array(set, &count) : g_new0(const char *, 1);
    qsort(keys, count, sizeof *keys, cp_names_compare);
    return keys;
}

/* Shortened by leaving out the values that the other side has too, and then the last ones. */
static char *describe_values(const char *const *values, GHashTable *other)
{
    GString *text = g_string_new(*values ? "" : "(not set)");
    guint count = g_strv_length((char **)values), shown = 0;
    for (guint i = 0; i < count && shown < VALUES_SHOWN; i++)
        if (count <= VALUES_SHOWN || !other || !g_hash_table_contains(other, values[i]))
            g_string_append_printf(text, "%s%s", shown++ ? "; " : "", values[i]);
    if (shown < count)
        g_string_append_printf(text, shown ? " and %u more" : "%u shared values", count - shown);
    return g_string_free(text, FALSE);
}

static void add_if_different(const char *name, GHashTable *base, GHashTable *new, CpTable *table,
                             json_t *list)
{
    g_autofree const char **base_values = sorted_keys(base), **new_values = sorted_keys(new);
    if (g_strv_equal(base_values, new_values))
        return;
    g_autofree char *base_text = describe_values(base_values, new);
    g_autofree char *new_text = describe_values(new_values, base);
    cp_table_add_row(table, CP_SEVERITY_NOTE);
    cp_table_add_text(table, g_str_has_prefix(name, "info.") ? name + strlen("info.") : name);
    cp_table_add_text(table, base_text);
    cp_table_add_text(table, new_text);

    json_t *item = json_object();
    cp_json_set_text(item, "name", name);
    cp_json_set_text(item, "base", base ? base_text : NULL);
    cp_json_set_text(item, "new", new ? new_text : NULL);
    json_array_append_new(list, item);
}

static const CpRun *find_run_over_sockets(const CpResults *results)
{
    for (guint i = 0; i < results->runs->len; i++)
        if (cp_run_used_sockets(results->runs->pdata[i]))
            return results->runs->pdata[i];
    return NULL;
}

void cp_compare_differences(const CpResults *base, const CpResults *new, CpOutcome *outcome)
{
    gboolean with_nodes = base->nodes->len > 0 && new->nodes->len > 0;
    g_autoptr(GHashTable) base_facts = facts_of(base, with_nodes);
    g_autoptr(GHashTable) new_facts = facts_of(new, with_nodes);
    g_autoptr(GHashTable) all = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree const char **base_names = sorted_keys(base_facts),
                          **new_names = sorted_keys(new_facts);
    for (const char **name = base_names; *name; name++)
        g_hash_table_add(all, (gpointer)*name);
    for (const char **name = new_names; *name; name++)
        g_hash_table_add(all, (gpointer)*name);

    CpTable *table = cp_table_new("What else differs", "what", "BASE", "NEW", NULL);
    json_t *list = json_array();
    g_autofree const char **names = sorted_keys(all);
    for (const char **name = names; *name; name++)
        add_if_different(*name, g_hash_table_lookup(base_facts, *name),
                         g_hash_table_lookup(new_facts, *name), table, list);
    cp_outcome_add_table(outcome, table);
    json_object_set_new(outcome->details, "differences", list);

    /* One such launch among several would pass as an outlier. */
    const CpRun *fallen = find_run_over_sockets(new);
    if (fallen && g_hash_table_contains(base_facts, "info.network") &&
        !find_run_over_sockets(base)) {
        g_autofree char *ending = cp_run_describe_ending(fallen);
        cp_findings_add(outcome->findings, CP_SEVERITY_FAILURE, "transport", fallen->benchmark,
                        "In NEW, %s, but over TCP sockets, which BASE did not use.", ending);
    }
}
