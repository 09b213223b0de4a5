#include "config.h"
#include "report/outcome.h"

void cp_section_add_outcome(CpSection *section, const CpOutcome *outcome)
{
    cp_section_add_findings(section, outcome->findings);
    for (guint i = 0; i < outcome->tables->len; i++)
        cp_section_add_table(section, cp_table_copy(outcome->tables->pdata[i]));
}

CpDocument *cp_document_of_outcome(const CpOutcome *outcome)
{
    CpDocument *document = cp_document_new(outcome->title);
    CpSeverity severity = cp_outcome_passed(outcome) ? CP_SEVERITY_NOTE : CP_SEVERITY_FAILURE;
    for (guint i = 0; i < outcome->findings->len; i++)
        severity = MAX(severity, ((const CpFinding *)outcome->findings->pdata[i])->severity);
    cp_document_add_verdict(document, severity, "%s", outcome->summary);
    cp_section_add_outcome(cp_document_add_section(document, "Summary"), outcome);
    return document;
}
