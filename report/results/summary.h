/* The first page of a report. */
#pragma once
#include "report/results/survey.h"

/* Adds the verdict, the summary, and a section for what does not fit on its page, which it
 * returns. */
CpSection *cp_summary_add(CpDocument *document, const CpSurvey *survey);

/* What ran, when, and on what. */
void cp_summary_add_facts(CpSection *section, const CpResults *results);

/* Peak bandwidth and latency of the runs that passed: a row for each benchmark and, if `by_scale`,
 * for each scale, system and direction. */
CpTable *cp_summary_peaks(const CpSurvey *survey, gboolean by_scale);
