#include "config.h"
#include "analysis/profile/summary.h"

#include <math.h>

#include "analysis/hostset.h"
#include "analysis/profile/tables.h"
#include "analysis/profile/verdict.h"

enum { TERMINAL_CELL_LETTERS = 72 };

static const struct {
    CpTable *(*tabulate)(const CpProfile *profile);
    CpSummaryView view;
    guint order; /* the column whose greatest value comes first */
} contents[] = {
    {cp_tabulate_commands, CP_VIEW_CPU, 4},
    {cp_tabulate_processes, CP_VIEW_CPU, 3},
    {cp_tabulate_cores, CP_VIEW_CPU, 2},
    {cp_tabulate_functions, CP_VIEW_CPU, 1},
    {cp_tabulate_gpus, CP_VIEW_GPU, 3},
    {cp_tabulate_kernels, CP_VIEW_GPU, 0},
    {cp_tabulate_copies, CP_VIEW_GPU, 0},
    {cp_tabulate_memory, CP_VIEW_STORAGE, 1},
    {cp_tabulate_command_io, CP_VIEW_STORAGE, 2},
    {cp_tabulate_disks, CP_VIEW_STORAGE, 4},
    {cp_tabulate_links, CP_VIEW_NETWORK, 5},
    {cp_tabulate_traffic, CP_VIEW_NETWORK, 2},
    {cp_tabulate_collectives, CP_VIEW_NETWORK, 0},
};

typedef struct {
    double value;
    guint row;
} Rank;

static int compare_ranks(const void *left, const void *right)
{
    const Rank *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value) - (a->value > b->value)
                                : (a->row > b->row) - (a->row < b->row);
}

static CpTable *copy_frame(const CpTable *table)
{
    CpTable *copy = cp_table_new(table->title, NULL);
    for (guint column = 0; column < table->headings->len; column++)
        cp_table_add_heading(copy, table->headings->pdata[column]);
    if (table->note)
        cp_table_set_note(copy, table->note);
    return copy;
}

static void copy_row(CpTable *copy, const CpTable *table, guint row, glong letters)
{
    cp_table_add_row(copy, CP_SEVERITY_NOTE);
    for (guint column = 0; column < table->headings->len; column++) {
        const CpCell *cell = cp_table_cell(table, row, column);
        glong kept = MIN(g_utf8_strlen(cell->text, -1), letters);
        const char *end = g_utf8_offset_to_pointer(cell->text, kept);
        cp_table_add_cell(copy, cell->value, "%.*s%s", (int)(end - cell->text), cell->text,
                          *end ? "..." : "");
    }
}

static CpTable *keep_greatest(const CpTable *table, guint column, guint rows)
{
    guint count = cp_table_rows(table);
    g_autofree Rank *ranks = g_new(Rank, count);
    for (guint row = 0; row < count; row++)
        ranks[row] = (Rank){fmax(cp_table_cell(table, row, column)->value, -1), row};
    qsort(ranks, count, sizeof *ranks, compare_ranks);

    CpTable *greatest = copy_frame(table);
    for (guint i = 0; i < MIN(count, rows); i++)
        copy_row(greatest, table, ranks[i].row, G_MAXLONG);
    if (count > rows) {
        g_autofree char *note =
            g_strdup_printf("The first %u of %u.%s%s", rows, count, table->note ? " " : "",
                            table->note ? table->note : "");
        cp_table_set_note(greatest, note);
    }
    return greatest;
}

static void add_iteration(CpProfileSummary *summary, const CpProfile *profile)
{
    const CpIteration *iteration = summary->iteration;
    guint count = iteration->marks->len - 1;
    gint64 start_ns = cp_iteration_mark_ns(iteration, 0);
    gint64 end_ns = cp_iteration_mark_ns(iteration, count);
    double mean_ns = (double)MAX(end_ns - start_ns, 1) / count;
    g_autoptr(GString) parts = g_string_new(NULL);
    CpTable *table = cp_table_new("One iteration", "Part", "Time", "Share", NULL);
    for (CpIterationPart part = 0; part < CP_PARTS; part++) {
        cp_table_add_row(table, CP_SEVERITY_NOTE);
        cp_table_add_text(table, cp_iteration_part_name(part));
        cp_table_add_time(table, iteration->part_ns[part]);
        cp_table_add_share(table, iteration->part_ns[part], mean_ns);
        g_string_append_printf(parts, "%s%.0f%% %s", part ? ", " : "",
                               100 * iteration->part_ns[part] / mean_ns,
                               cp_iteration_part_name(part));
    }
    g_autoptr(GString) note = g_string_new(NULL);
    g_string_printf(note, "The mean of %u, seen in the %s of %s from %.2f s to %.2f s.", count,
                    iteration->evidence, iteration->place,
                    (double)(start_ns - profile->start_ns) / 1e9,
                    (double)(end_ns - profile->start_ns) / 1e9);
    if (iteration->is_exact)
        g_string_append_printf(note, " They took from %s to %s.",
                               cp_amount_time(iteration->fastest_ns).text,
                               cp_amount_time(iteration->slowest_ns).text);
    cp_table_set_note(table, note->str);
    g_ptr_array_add(summary->tables[CP_VIEW_ITERATION], table);

    CpFinding *finding = cp_findings_add(summary->findings, CP_SEVERITY_NOTE, "iteration",
                                         iteration->place, "It repeats every %s: %s.",
                                         cp_amount_time(iteration->period_ns).text, parts->str);
    json_object_set_new(finding->facts, "period_s", json_real(iteration->period_ns / 1e9));
    json_object_set_new(finding->facts, "count", json_integer(count));
    json_object_set_new(finding->facts, "evidence", json_string(iteration->evidence));
}

G_GNUC_PRINTF(3, 4)
static void add_fact(CpProfileSummary *summary, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(summary->facts, g_strdup(name));
    g_ptr_array_add(summary->facts, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void add_facts(CpProfileSummary *summary, const CpProfile *profile)
{
    const CpProfileLaunch *launch = profile->launches->pdata[0];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    double read_bytes = 0, written_bytes = 0;
    for (guint i = 0; i < profile->hosts->len; i++) {
        const CpProfileHost *host = profile->hosts->pdata[i];
        g_ptr_array_add(names, (gpointer)host->name);
        read_bytes += host->totals[CP_METRIC_COMMAND_READ_BYTES];
        written_bytes += host->totals[CP_METRIC_COMMAND_WRITTEN_BYTES];
    }
    g_autofree char *hosts = cp_hosts_join(names);
    add_fact(summary, "Command", "%s", launch->command);
    add_fact(summary, "Ran", "for %s on %s",
             cp_amount_time((double)(profile->end_ns - profile->start_ns)).text, hosts);
    add_fact(summary, "I/O", "read %.0f bytes and wrote %.0f", read_bytes, written_bytes);
    if (launch->rate_hz > 0)
        add_fact(summary, "Samples", "%" G_GUINT64_FORMAT " at %d Hz, of %s", profile->samples,
                 launch->rate_hz, launch->all_cpus ? "all CPUs" : "the command");
    if (names->len > 1 && profile->clocks)
        add_fact(summary, "Clocks", "%s", cp_clocks_describe(profile->clocks));
}

CpProfileSummary *cp_profile_summarise(CpProfile *profile, guint rows)
{
    CpProfileSummary *summary = g_new0(CpProfileSummary, 1);
    summary->findings = cp_findings_new();
    summary->facts = g_ptr_array_new_with_free_func(g_free);
    for (int view = 0; view < CP_VIEWS; view++)
        summary->tables[view] = cp_tables_new();
    for (gsize i = 0; i < G_N_ELEMENTS(contents); i++) {
        g_autoptr(CpTable) table = contents[i].tabulate(profile);
        if (cp_table_rows(table) > 0)
            g_ptr_array_add(summary->tables[contents[i].view],
                            keep_greatest(table, contents[i].order, rows));
    }
    add_facts(summary, profile);
    cp_verdict_add(profile, summary->findings);
    if ((summary->iteration = cp_iteration_find(profile)))
        add_iteration(summary, profile);
    cp_warnings_add(profile, summary->findings);
    return summary;
}

void cp_profile_summary_free(CpProfileSummary *summary)
{
    if (!summary)
        return;
    g_ptr_array_unref(summary->findings);
    g_ptr_array_unref(summary->facts);
    for (int view = 0; view < CP_VIEWS; view++)
        g_ptr_array_unref(summary->tables[view]);
    cp_iteration_free(summary->iteration);
    g_free(summary);
}

void cp_profile_summary_print(const CpProfileSummary *summary, FILE *out)
{
    for (guint i = 0; i < summary->facts->len; i += 2)
        fprintf(out, "%-8s %s\n", (char *)summary->facts->pdata[i],
                (char *)summary->facts->pdata[i + 1]);
    for (int view = 0; view < CP_VIEWS; view++) {
        for (guint i = 0; i < summary->tables[view]->len; i++) {
            const CpTable *table = summary->tables[view]->pdata[i];
            g_autoptr(CpTable) narrow = copy_frame(table);
            for (guint row = 0; row < cp_table_rows(table); row++)
                copy_row(narrow, table, row, TERMINAL_CELL_LETTERS);
            fputc('\n', out);
            cp_table_print(narrow, out);
        }
    }
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (guint i = summary->findings->len; i-- > 1;)
        g_ptr_array_add(others, summary->findings->pdata[i]);
    fputc('\n', out);
    cp_findings_print(others, out);
    fprintf(out, "Verdict: %s\n", ((const CpFinding *)summary->findings->pdata[0])->message);
}

/* "Command's peak" gives "commands_peak". */
static char *name_key(const char *heading)
{
    GString *key = g_string_new(NULL);
    for (const char *letter = heading; *letter; letter++)
        if (g_ascii_isalnum(*letter) || *letter == ' ')
            g_string_append_c(key, *letter == ' ' ? '_' : g_ascii_tolower(*letter));
    return g_string_free(key, FALSE);
}

static json_t *describe_cell(const CpCell *cell)
{
    if (!isfinite(cell->value))
        return *cell->text ? json_string(cell->text) : json_null();
    return cell->value == floor(cell->value) && fabs(cell->value) < 0x1p62
               ? json_integer((json_int_t)cell->value)
               : json_real(cell->value);
}

static void add_table(json_t *all, const CpTable *table)
{
    json_t *rows = json_array();
    for (guint row = 0; row < cp_table_rows(table); row++) {
        json_t *cells = json_object();
        for (guint column = 0; column < table->headings->len; column++) {
            g_autofree char *key = name_key(table->headings->pdata[column]);
            json_object_set_new(cells, key, describe_cell(cp_table_cell(table, row, column)));
        }
        json_array_append_new(rows, cells);
    }
    g_autofree char *key = name_key(table->title);
    json_object_set_new(all, key, rows);
}

void cp_profile_summary_print_json(const CpProfileSummary *summary, FILE *out)
{
    json_t *tables = json_object();
    for (int view = 0; view < CP_VIEWS; view++)
        for (guint i = 0; i < summary->tables[view]->len; i++)
            add_table(tables, summary->tables[view]->pdata[i]);
    cp_findings_print_json(summary->findings, tables, out);
    json_decref(tables);
}
