/* Shares tracks out among charts, and gives them their names and styles. */
#pragma once
#include "report/results/survey.h"
#include "report/results/track.h"

typedef struct {
    const CpSurvey *survey;
    const char *subject; /* ends the titles: "bus bandwidth" */
    const char *note;    /* may be NULL */
    CpAxis x, y;
    gboolean as_bars; /* each track has one point */
    gboolean label_peaks;
    /* Names of labels, ending with NULL; each may be NULL. A chart has one value of each of
     * `split`. If `combine` is given, a chart is split further only when its legend is full. */
    const char *const *split, *const *combine;
} CpPlan;

/* Reorders `tracks`, and leaves out the empty ones. */
void cp_layout_add_charts(CpSection *section, GPtrArray *tracks, const CpPlan *plan);

/* Lets the HTML page's filters select by those of the labels that vary in the report. */
void cp_layout_tag(const CpSurvey *survey, CpFields *tags, const CpLabels *labels);
