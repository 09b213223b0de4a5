#include "config.h"
#include "analysis/outcome.h"

#include <math.h>

/* The gravest first. */
static const CpSeverity severities[] = {CP_SEVERITY_FAILURE, CP_SEVERITY_WARNING, CP_SEVERITY_NOTE};

CpOutcome *cp_outcome_new(const char *title)
{
    CpOutcome *outcome = g_new(CpOutcome, 1);
    *outcome = (CpOutcome){.title = title,
                           .findings = cp_findings_new(),
                           .items = cp_findings_new(),
                           .tables = cp_tables_new(),
                           .details = json_object()};
    return outcome;
}

void cp_outcome_free(CpOutcome *outcome)
{
    if (!outcome)
        return;
    g_free(outcome->summary);
    g_ptr_array_unref(outcome->findings);
    g_ptr_array_unref(outcome->items);
    g_ptr_array_unref(outcome->tables);
    json_decref(outcome->details);
    g_free(outcome);
}

gboolean cp_outcome_passed(const CpOutcome *outcome)
{
    return !cp_findings_have_failure(outcome->findings) &&
           !cp_findings_have_failure(outcome->items);
}

void cp_outcome_add_table(CpOutcome *outcome, CpTable *table)
{
    if (cp_table_rows(table) > 0)
        g_ptr_array_add(outcome->tables, table);
    else
        cp_table_free(table);
}

void cp_json_set_text(json_t *object, const char *key, const char *value)
{
    g_autofree char *valid = value ? g_utf8_make_valid(value, -1) : NULL;
    if (valid)
        json_object_set_new(object, key, json_string(valid));
}

void cp_json_set_real(json_t *object, const char *key, double value)
{
    if (isfinite(value))
        json_object_set_new(object, key, json_real(value));
}

void cp_json_set_integer(json_t *object, const char *key, gint64 value)
{
    if (value != CP_NO_INTEGER)
        json_object_set_new(object, key, json_integer(value));
}

void cp_json_set_labels(json_t *object, const CpLabels *labels)
{
    json_t *members = json_object();
    for (guint i = 0; i < labels->len; i++)
        cp_json_set_text(members, cp_labels_at(labels, i)->name, cp_labels_at(labels, i)->value);
    json_object_set_new(object, "labels", members);
}

static void print_line(const char *prefix, const char *text, gboolean markdown, FILE *out)
{
    g_autofree char *line = cp_printable(text);
    fputs(prefix, out);
    if (markdown)
        cp_markdown_print_text(line, out);
    else
        fputs(line, out);
    fputc('\n', out);
}

static void print_findings(const CpFindings *findings, gboolean markdown, FILE *out)
{
    for (gsize s = 0; s < G_N_ELEMENTS(severities); s++) {
        g_autofree char *prefix =
            g_strdup_printf(markdown ? "- **%s:** " : "%s: ", cp_severity_name(severities[s]));
        for (guint i = 0; i < findings->len; i++) {
            const CpFinding *finding = findings->pdata[i];
            if (finding->severity == severities[s])
                print_line(prefix, finding->message, markdown, out);
        }
    }
    if (findings->len > 0)
        fputc('\n', out);
}

void cp_outcome_print(const CpOutcome *outcome, FILE *out)
{
    for (guint i = 0; i < outcome->tables->len; i++) {
        if (i == outcome->tables->len - 1 && outcome->ends_with_table)
            break;
        cp_table_print(outcome->tables->pdata[i], out);
        fputc('\n', out);
    }
    print_findings(outcome->findings, FALSE, out);
    if (outcome->ends_with_table && outcome->tables->len > 0) {
        cp_table_print(outcome->tables->pdata[outcome->tables->len - 1], out);
        fputc('\n', out);
    }
    print_line("", outcome->summary, FALSE, out);
}

void cp_outcome_print_markdown(const CpOutcome *outcome, FILE *out)
{
    print_line("## ", outcome->title, TRUE, out);
    print_line("\n", outcome->summary, TRUE, out);
    fputc('\n', out);
    print_findings(outcome->findings, TRUE, out);
    for (guint i = 0; i < outcome->tables->len; i++) {
        cp_table_print_markdown(outcome->tables->pdata[i], out);
        fputc('\n', out);
    }
}

static char *xml_text(const char *text)
{
    g_autofree char *line = cp_printable(text);
    return g_markup_escape_text(line, -1);
}

static void print_case(const CpFinding *finding, FILE *out)
{
    g_autofree char *kind = xml_text(finding->kind);
    g_autofree char *subject = xml_text(finding->subject);
    g_autofree char *message = xml_text(finding->message);
    fprintf(out, "    <testcase classname=\"%s\" name=\"%s\">", kind, subject);
    if (finding->severity == CP_SEVERITY_FAILURE)
        fprintf(out, "<failure type=\"%s\" message=\"%s\"/>", kind, message);
    else if (finding->severity == CP_SEVERITY_WARNING)
        fprintf(out, "<skipped message=\"%s\"/>", message);
    else
        fprintf(out, "<system-out>%s</system-out>", message);
    fputs("</testcase>\n", out);
}

/* The findings, and the items of that severity or a graver one. Borrows them all. */
static GPtrArray *findings_and_items(const CpOutcome *outcome, CpSeverity least)
{
    GPtrArray *all = g_ptr_array_new();
    g_ptr_array_extend(all, outcome->findings, NULL, NULL);
    for (guint i = 0; i < outcome->items->len; i++)
        if (((const CpFinding *)outcome->items->pdata[i])->severity >= least)
            g_ptr_array_add(all, outcome->items->pdata[i]);
    return all;
}

void cp_outcome_print_junit(const CpOutcome *outcome, FILE *out)
{
    g_autoptr(GPtrArray) cases = findings_and_items(outcome, CP_SEVERITY_NOTE);
    guint counts[G_N_ELEMENTS(severities)] = {0};
    for (guint i = 0; i < cases->len; i++)
        counts[((const CpFinding *)cases->pdata[i])->severity]++;
    g_autofree char *title = xml_text(outcome->title);
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"%s\" tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\">\n",
            title, cases->len, counts[CP_SEVERITY_FAILURE], counts[CP_SEVERITY_WARNING]);
    for (guint i = 0; i < cases->len; i++)
        print_case(cases->pdata[i], out);
    fputs("  </testsuite>\n</testsuites>\n", out);
}

void cp_outcome_print_json(const CpOutcome *outcome, FILE *out)
{
    g_autoptr(GPtrArray) findings = findings_and_items(outcome, CP_SEVERITY_FAILURE);
    json_auto_t *more = json_pack("{sb}", "passed", cp_outcome_passed(outcome));
    cp_json_set_text(more, "summary", outcome->summary);
    json_object_update(more, outcome->details);
    cp_findings_print_json(findings, more, out);
}
