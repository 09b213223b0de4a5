#include "config.h"
#include "analysis/check/hosts.h"

#include "core/hostlist.h"

#define UNNAMED "(not named)"

const char *const cp_part_names[] = {"nvlink", "network", "memory", "limits", NULL};
const char *const cp_check_verdict_names[] = {"untested", "pass", "fail"};

static const char *const remedies[CP_PART_COUNT] = {
    [CP_PART_NVLINK] = "run an allreduce on each node alone, up to 4 GiB or more",
    [CP_PART_NETWORK] = "run an allreduce with NCCL_ALGO=Ring or NCCL_TESTS_SPLIT='MOD 8', or an "
                        "alltoall, across whole nodes, up to 4 GiB or more",
    [CP_PART_MEMORY] = "run commsperf-memcpy on every GPU, up to 1 GiB or more",
    [CP_PART_LIMITS] = "run what the system's limits are about",
};

typedef struct {
    char *name;
    CpCheckVerdict parts[CP_PART_COUNT];
    gboolean suspect[CP_PART_COUNT];
    gboolean run_failed;
    GHashTable *sound_gpus; /* a set of interned names; NULL before the first */
} Host;

struct CpHostBook {
    const CpHardware *hardware;
    GPtrArray *hosts;
    GHashTable *by_name;
    GHashTable *by_list; /* the hosts of each list, expanded once */
    gboolean required[CP_PART_COUNT];
};

static void free_host(gpointer data)
{
    Host *host = data;
    g_free(host->name);
    g_clear_pointer(&host->sound_gpus, g_hash_table_unref);
    g_free(host);
}

CpHostBook *cp_host_book_new(const CpHardware *hardware)
{
    CpHostBook *book = g_new0(CpHostBook, 1);
    book->hardware = hardware;
    book->hosts = g_ptr_array_new_with_free_func(free_host);
    book->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    book->by_list =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return book;
}

void cp_host_book_free(CpHostBook *book)
{
    g_hash_table_unref(book->by_list);
    g_hash_table_unref(book->by_name);
    g_ptr_array_unref(book->hosts);
    g_free(book);
}

static Host *host_named(CpHostBook *book, const char *name)
{
    Host *host = g_hash_table_lookup(book->by_name, name);
    if (host)
        return host;
    host = g_new0(Host, 1);
    host->name = g_strdup(name);
    g_ptr_array_add(book->hosts, host);
    g_hash_table_insert(book->by_name, host->name, host);
    return host;
}

static const GPtrArray *hosts_of(CpHostBook *book, const char *list)
{
    list = list && *list ? list : UNNAMED;
    GPtrArray *hosts = g_hash_table_lookup(book->by_list, list);
    if (hosts)
        return hosts;
    hosts = g_ptr_array_new();
    char **names = g_str_equal(list, UNNAMED) ? NULL : cp_hostlist_expand(list, NULL);
    for (char **name = names; name && *name; name++)
        g_ptr_array_add(hosts, host_named(book, *name));
    if (hosts->len == 0)
        g_ptr_array_add(hosts, host_named(book, list));
    cp_hostlist_free(names);
    g_hash_table_insert(book->by_list, g_strdup(list), hosts);
    return hosts;
}

void cp_host_book_enter(CpHostBook *book, const char *hosts)
{
    hosts_of(book, hosts);
}

void cp_host_book_fail_run(CpHostBook *book, const char *hosts)
{
    const GPtrArray *found = hosts_of(book, hosts);
    for (guint i = 0; i < found->len; i++)
        ((Host *)found->pdata[i])->run_failed = TRUE;
}

void cp_host_book_mark(CpHostBook *book, const char *hosts, CpPart part, CpCheckVerdict verdict,
                       const char *gpu)
{
    const GPtrArray *found = hosts_of(book, hosts);
    /* What was shown of one host is asked of all. */
    book->required[part] |= verdict != CP_CHECK_UNTESTED;
    for (guint i = 0; i < found->len; i++) {
        Host *host = found->pdata[i];
        if (part == CP_PART_MEMORY && verdict == CP_CHECK_PASS) {
            if (!host->sound_gpus)
                host->sound_gpus = g_hash_table_new(NULL, NULL);
            g_hash_table_add(host->sound_gpus, (gpointer)g_intern_string(gpu ? gpu : ""));
            if (g_hash_table_size(host->sound_gpus) < book->hardware->gpus_per_node)
                continue;
        }
        if (verdict != CP_CHECK_PASS || !host->suspect[part])
            host->parts[part] = MAX(host->parts[part], verdict);
    }
}

void cp_host_book_suspect(CpHostBook *book, const char *hosts, CpPart part)
{
    const GPtrArray *found = hosts_of(book, hosts);
    book->required[part] = TRUE;
    for (guint i = 0; i < found->len; i++) {
        Host *host = found->pdata[i];
        host->suspect[part] = TRUE;
        if (host->parts[part] == CP_CHECK_PASS)
            host->parts[part] = CP_CHECK_UNTESTED;
    }
}

void cp_host_book_require(CpHostBook *book, CpPart part)
{
    book->required[part] = TRUE;
}

static gboolean is_described(const CpHardware *hardware, CpPart part)
{
    guint bounds = 0;
    for (guint i = 0; i < hardware->limits->len; i++)
        bounds += cp_limit_has_bound(hardware->limits->pdata[i]);
    const double figures[CP_PART_COUNT] = {hardware->nvlink_gb_s, hardware->nics_per_node,
                                           hardware->hbm_gb_s, bounds};
    return figures[part] > 0;
}

static CpCheckVerdict verdict_of(const CpHostBook *book, const Host *host)
{
    gboolean has_links = book->hardware->nvlink_gb_s || book->hardware->nics_per_node;
    gboolean shown = FALSE, lacking = FALSE;
    for (CpPart part = 0; part < CP_PART_COUNT; part++) {
        if (host->run_failed || host->parts[part] == CP_CHECK_FAIL)
            return CP_CHECK_FAIL;
        lacking |= book->required[part] && host->parts[part] != CP_CHECK_PASS;
        shown |= host->parts[part] == CP_CHECK_PASS && (part != CP_PART_MEMORY || !has_links);
    }
    return shown && !lacking ? CP_CHECK_PASS : CP_CHECK_UNTESTED;
}

static char *compress(const GPtrArray *hosts)
{
    g_autofree const char **names = g_new(const char *, hosts->len);
    for (guint i = 0; i < hosts->len; i++)
        names[i] = ((const Host *)hosts->pdata[i])->name;
    return cp_hostlist_compress(names, hosts->len);
}

/* Equal for hosts that share a row of the table. */
static guint state_of(const CpHostBook *book, const Host *host)
{
    guint state = (verdict_of(book, host) + 2) % 3 * 2 + host->run_failed;
    for (CpPart part = 0; part < CP_PART_COUNT; part++)
        state = state * 3 + host->parts[part];
    return state;
}

static int compare_hosts(gconstpointer a, gconstpointer b, gpointer book)
{
    const Host *left = *(const Host *const *)a, *right = *(const Host *const *)b;
    int order = (int)state_of(book, left) - (int)state_of(book, right);
    return order ? order : strverscmp(left->name, right->name);
}

static void add_row(const CpHostBook *book, const GPtrArray *alike, CpTable *table)
{
    const Host *host = alike->pdata[0];
    CpCheckVerdict verdict = verdict_of(book, host);
    g_autofree char *list = compress(alike);
    cp_table_add_row(table, verdict == CP_CHECK_PASS   ? CP_SEVERITY_NOTE
                            : verdict == CP_CHECK_FAIL ? CP_SEVERITY_FAILURE
                                                       : CP_SEVERITY_WARNING);
    cp_table_add_text(table, cp_check_verdict_names[verdict]);
    cp_table_add_text(table, host->run_failed ? "fail" : "ok");
    for (CpPart part = 0; part < CP_PART_COUNT; part++)
        if (is_described(book->hardware, part))
            cp_table_add_text(table, cp_check_verdict_names[host->parts[part]]);
    cp_table_add_text(table, list);
}

static CpTable *tabulate(const CpHostBook *book)
{
    CpTable *table = cp_table_new("Hosts", "verdict", "runs", NULL);
    for (CpPart part = 0; part < CP_PART_COUNT; part++)
        if (is_described(book->hardware, part))
            cp_table_add_heading(table, cp_part_names[part]);
    cp_table_add_heading(table, "hosts");
    g_autoptr(GPtrArray) alike = g_ptr_array_new();
    for (guint i = 0; i < book->hosts->len; i++) {
        g_ptr_array_add(alike, book->hosts->pdata[i]);
        if (i + 1 < book->hosts->len &&
            state_of(book, book->hosts->pdata[i]) == state_of(book, book->hosts->pdata[i + 1]))
            continue;
        add_row(book, alike, table);
        g_ptr_array_set_size(alike, 0);
    }
    return table;
}

static void itemize(const CpHostBook *book, const Host *host, CpOutcome *outcome, json_t *list)
{
    CpCheckVerdict verdict = verdict_of(book, host);
    CpFinding *item = cp_findings_add(
        outcome->items, verdict == CP_CHECK_PASS ? CP_SEVERITY_NOTE : CP_SEVERITY_FAILURE, "node",
        host->name, "%s: %s", host->name, cp_check_verdict_names[verdict]);
    cp_json_set_text(item->facts, "host", host->name);
    cp_json_set_text(item->facts, "verdict", cp_check_verdict_names[verdict]);
    for (CpPart part = 0; part < CP_PART_COUNT; part++)
        if (is_described(book->hardware, part))
            cp_json_set_text(item->facts, cp_part_names[part],
                             cp_check_verdict_names[host->parts[part]]);
    json_array_append(list, item->facts);
}

/* Returns whether the part is untested on some host. */
static gboolean report_untested(const CpHostBook *book, CpPart part, CpOutcome *outcome)
{
    g_autoptr(GPtrArray) lacking = g_ptr_array_new();
    for (guint i = 0; i < book->hosts->len; i++)
        if (((const Host *)book->hosts->pdata[i])->parts[part] == CP_CHECK_UNTESTED)
            g_ptr_array_add(lacking, book->hosts->pdata[i]);
    gboolean described = is_described(book->hardware, part);
    if (lacking->len == 0 || (!described && !book->required[part]))
        return FALSE;
    g_autofree char *list = compress(lacking);
    cp_findings_add(outcome->findings,
                    book->required[part] ? CP_SEVERITY_FAILURE : CP_SEVERITY_WARNING, "untested",
                    cp_part_names[part], "%s is untested on %s: %s.", cp_part_names[part], list,
                    described ? remedies[part] : "the system does not describe it");
    return TRUE;
}

void cp_host_book_conclude(CpHostBook *book, CpOutcome *outcome)
{
    book->required[CP_PART_NETWORK] |= book->hardware->nics_per_node && book->hosts->len > 1;
    g_ptr_array_sort_with_data(book->hosts, compare_hosts, book);
    cp_outcome_add_table(outcome, tabulate(book));
    outcome->ends_with_table = TRUE;

    guint counts[G_N_ELEMENTS(cp_check_verdict_names)] = {0};
    json_t *list = json_array();
    for (guint i = 0; i < book->hosts->len; i++) {
        counts[verdict_of(book, book->hosts->pdata[i])]++;
        itemize(book, book->hosts->pdata[i], outcome, list);
    }
    json_object_set_new(outcome->details, "hosts", list);
    g_autoptr(GString) untested = g_string_new(NULL);
    for (CpPart part = 0; part < CP_PART_COUNT; part++)
        if (report_untested(book, part, outcome))
            g_string_append_printf(
                untested, "%s%s",
                untested->len ? ", " : " Not tested everywhere: ", cp_part_names[part]);
    if (!cp_findings_have_failure(outcome->findings) &&
        (counts[CP_CHECK_PASS] == 0 || counts[CP_CHECK_PASS] < book->hosts->len))
        cp_findings_add(
            outcome->findings, CP_SEVERITY_FAILURE, "too_little_data", book->hardware->system,
            "Too little data: no result with an expectation shows the hosts to be sound.");
    outcome->summary =
        g_strdup_printf("%s. Hosts: %u pass, %u fail, %u untested.%s%s",
                        cp_findings_have_failure(outcome->findings) ? "NOT ACCEPTED" : "Accepted",
                        counts[CP_CHECK_PASS], counts[CP_CHECK_FAIL], counts[CP_CHECK_UNTESTED],
                        untested->str, untested->len ? "." : "");
}
