/* Benchmark results as the sections of a report: see docs/report.md. */
#pragma once
#include "analysis/check/hardware.h"
#include "report/document.h"
#include "report/results/plot_config.h"
#include "results/set.h"

/* All but `results` may be NULL. */
typedef struct {
    const CpResults *results;
    const CpResults *baseline;  /* drawn beside the results, as BASE and NEW */
    const CpHardware *hardware; /* gives the charts their ceilings */
    const CpPlotConfig *config; /* without one, whatever varies becomes the curves */
} CpReportRequest;

/* The verdict, the summary and the charts. */
void cp_report_add_results(CpDocument *document, const CpReportRequest *request);

/* The charts alone, a section for each benchmark. */
void cp_report_add_charts(CpDocument *document, const CpReportRequest *request);
