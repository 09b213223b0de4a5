#include "config.h"
#include "analysis/finding.h"

static void free_finding(gpointer data)
{
    CpFinding *finding = data;
    g_free(finding->kind);
    g_free(finding->subject);
    g_free(finding->message);
    json_decref(finding->facts);
    g_free(finding);
}

CpFindings *cp_findings_new(void)
{
    return g_ptr_array_new_with_free_func(free_finding);
}

CpFinding *cp_findings_add(CpFindings *findings, CpSeverity severity, const char *kind,
                           const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    CpFinding *finding = g_new(CpFinding, 1);
    *finding = (CpFinding){severity, g_strdup(kind), g_utf8_make_valid(subject ? subject : "", -1),
                           g_utf8_make_valid(message, -1), json_object()};
    g_ptr_array_add(findings, finding);
    return finding;
}

gboolean cp_findings_have_failure(const CpFindings *findings)
{
    for (guint i = 0; i < findings->len; i++)
        if (((const CpFinding *)findings->pdata[i])->severity == CP_SEVERITY_FAILURE)
            return TRUE;
    return FALSE;
}

const char *cp_severity_name(CpSeverity severity)
{
    static const char *const names[] = {"note", "warning", "failure"};
    return names[severity];
}

char *cp_printable(const char *text)
{
    char *line = g_utf8_make_valid(text, -1), *end = line;
    for (const char *c = line, *next; *c; c = next) {
        next = g_utf8_next_char(c);
        if (g_ascii_isprint(*c)) {
            *end++ = *c;
            continue;
        }
        gunichar letter = g_utf8_get_char(c);
        gboolean banned = g_unichar_iscntrl(letter) || letter == 0xfffe || letter == 0xffff;
        end += g_unichar_to_utf8(banned ? ' ' : letter, end);
    }
    *end = '\0';
    return line;
}

void cp_findings_print(const CpFindings *findings, FILE *out)
{
    for (guint i = 0; i < findings->len; i++) {
        const CpFinding *finding = findings->pdata[i];
        g_autofree char *line = cp_printable(finding->message);
        fprintf(out, "%s: %s\n", cp_severity_name(finding->severity), line);
    }
}

void cp_findings_print_json(const CpFindings *findings, json_t *more, FILE *out)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const CpFinding *finding = findings->pdata[i];
        json_t *item =
            json_pack("{ssssssss}", "kind", finding->kind, "subject", finding->subject, "severity",
                      cp_severity_name(finding->severity), "message", finding->message);
        json_object_update_missing(item, finding->facts);
        json_array_append_new(list, item);
    }
    json_auto_t *document = json_pack("{so}", "findings", list);
    if (more)
        json_object_update_missing(document, more);
    json_dumpf(document, out, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', out);
}
