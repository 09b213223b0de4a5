/* What an analysis has to show, as a part of a report. */
#pragma once
#include "analysis/outcome.h"
#include "report/document.h"

/* Copies the findings and the tables. */
void cp_section_add_outcome(CpSection *section, const CpOutcome *outcome);

/* A report with the outcome's summary as its verdict. The caller frees it. */
CpDocument *cp_document_of_outcome(const CpOutcome *outcome);
