/* A trace's part of a report. */
#pragma once
#include "recording/recording.h"
#include "report/document.h"
#include "results/set.h"

/* Adds the sections and the verdict. Results of the same work among `benchmarks`, which may be
 * NULL, are shown beside the job's. */
void cp_report_trace(CpDocument *document, CpRecording *recording, const CpResults *benchmarks);
