#include "config.h"
#include "analysis/diagnose/evidence.h"

#include <math.h>

enum { CLAUSES_SHOWN = 6 };

struct CpEvidence {
    CpFindings *subjects; /* their messages stay empty; the clauses are the fact "evidence" */
    GHashTable *by_title;
    const char *source;
};

CpEvidence *cp_evidence_new(void)
{
    CpEvidence *evidence = g_new0(CpEvidence, 1);
    evidence->subjects = cp_findings_new();
    evidence->by_title = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return evidence;
}

void cp_evidence_free(CpEvidence *evidence)
{
    g_ptr_array_unref(evidence->subjects);
    g_hash_table_unref(evidence->by_title);
    g_free(evidence);
}

void cp_evidence_set_source(CpEvidence *evidence, const char *source)
{
    evidence->source = source;
}

void cp_evidence_list(json_t *facts, const char *key, const char *name)
{
    if (!json_object_get(facts, key))
        json_object_set_new(facts, key, json_array());
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_array_append_new(json_object_get(facts, key), json_string(valid));
}

json_t *cp_evidence_add(CpEvidence *evidence, CpSeverity severity, const char *kind,
                        const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(GString) clause = g_string_new(evidence->source);
    g_string_append_vprintf(clause, format, arguments);
    va_end(arguments);

    g_autofree char *title = g_strconcat(kind, " ", subject, NULL);
    CpFinding *finding = g_hash_table_lookup(evidence->by_title, title);
    if (!finding) {
        finding = cp_findings_add(evidence->subjects, severity, kind, subject, "%s", "");
        g_hash_table_insert(evidence->by_title, g_steal_pointer(&title), finding);
    }
    finding->severity = MAX(finding->severity, severity);
    if (severity == CP_SEVERITY_FAILURE && strcmp(kind, "node") == 0)
        cp_evidence_list(finding->facts, "exclude", subject);
    cp_evidence_list(finding->facts, "evidence", clause->str);
    return finding->facts;
}

json_t *cp_evidence_leave_open(json_t *facts)
{
    json_object_set_new(facts, "open", json_true());
    return facts;
}

double cp_evidence_percent_slower(double speed, double healthy)
{
    return -100 * expm1(speed - healthy);
}

void cp_evidence_slowdown(json_t *facts, double speed, double healthy)
{
    double percent = round(10 * cp_evidence_percent_slower(speed, healthy)) / 10;
    if (percent > json_real_value(json_object_get(facts, "slower_percent")))
        json_object_set_new(facts, "slower_percent", json_real(percent));
}

gboolean cp_evidence_is_disturbed(const CpRun *run)
{
    return run->warnings && strstr(run->warnings, " core");
}

/* Any member that is an array holds texts, of which the first of equal ones stays. */
static void drop_repeats(json_t *facts)
{
    const char *key;
    json_t *list;
    json_object_foreach(facts, key, list)
    {
        json_auto_t *all = json_is_array(list) ? json_copy(list) : NULL, *seen = json_object();
        json_array_clear(list);
        for (size_t i = 0; i < json_array_size(all); i++) {
            json_t *text = json_array_get(all, i);
            if (!json_object_get(seen, json_string_value(text)))
                json_array_append(list, text);
            json_object_set(seen, json_string_value(text), text);
        }
    }
}

static void conclude_subject(const CpFinding *subject, CpFindings *findings)
{
    drop_repeats(subject->facts);
    json_t *clauses = json_object_get(subject->facts, "evidence");
    size_t count = json_array_size(clauses);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, CLAUSES_SHOWN); i++)
        g_string_append_printf(text, "%s%s", i ? "; " : "",
                               json_string_value(json_array_get(clauses, i)));
    if (count > CLAUSES_SHOWN)
        g_string_append_printf(text, "; and %zu more in --json", count - CLAUSES_SHOWN);
    CpFinding *finding =
        cp_findings_add(findings, subject->severity, subject->kind, subject->subject, "%s%s%s: %s.",
                        subject->kind, *subject->subject ? " " : "", subject->subject, text->str);
    json_object_update(finding->facts, subject->facts);
}

void cp_evidence_conclude(const CpEvidence *evidence, CpFindings *findings)
{
    for (int severity = CP_SEVERITY_FAILURE; severity >= CP_SEVERITY_NOTE; severity--) {
        for (guint i = 0; i < evidence->subjects->len; i++) {
            const CpFinding *subject = evidence->subjects->pdata[i];
            if ((int)subject->severity == severity)
                conclude_subject(subject, findings);
        }
    }
}
